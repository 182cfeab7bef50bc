"""The orbit of a shaft between a pair of probes, and which way each part of it goes round."""

from dataclasses import dataclass
from itertools import combinations
from typing import Annotated, Any, Literal

import numpy as np
from langchain_core.tools import tool

from vibdoc.core.errors import MissingSettingError, VibdocError
from vibdoc.core.evidence import Evidence, Sentences, parameter
from vibdoc.core.quantities import Quantity, hertz
from vibdoc.core.units import Dimension, dimension_of
from vibdoc.core.wording import quoted
from vibdoc.dsp import orbits
from vibdoc.dsp.levels import is_motion
from vibdoc.recordings.measurement import Signal
from vibdoc.reports.charts.field import full_spectrum_chart, orbit_chart
from vibdoc.tools.field import common
from vibdoc.tools.field.common import Result, Turning, about, name_of
from vibdoc.tools.interface import Limit, OpenCase, Reply, said

WHIRL_ORDERS = (0.38, 0.49)  # the oil's mean speed, just under half the shaft's
_SAMPLES_A_CYCLE = 2.56
_BAND_ORDERS = (0.2, 12)
_FLAT = 0.1  # an ellipse's width over its length, below which it has no direction
_PRESSED = 0.3  # the same, of a shaft that is held to one side
_TURNS_DRAWN = 12
Sense = Literal["x-to-y", "y-to-x"]


@dataclass(frozen=True)
class Orbit(Evidence):
    kind = "orbit"
    method = "two probes at right angles, without their gap"

    probes: tuple[str, str]
    speed: Quantity
    size: Quantity
    rotation: str = parameter()

    def sentences(self) -> Sentences:
        x, y = map(quoted, self.probes)
        yield "orbit", f"At {self.speed}, the orbit between {x} and {y} is {self.size} across at its widest."
        start, end = (x, y) if self.rotation == "x-to-y" else (y, x)
        yield "orbit", f"Forward is the way that the shaft turns, which is taken to be from {start} to {end}."


@dataclass(frozen=True)
class Precession(Result):
    kind = "precession"
    method = "the full spectrum, which parts forward from reverse motion"

    order: Quantity
    frequency: Quantity
    long_axis: Quantity
    short_axis: Quantity
    direction: str
    meaning: str = ""
    supports: tuple[str, ...] = ()

    def sentences(self) -> Sentences:
        axes = f"{self.long_axis} long and {self.short_axis} wide"
        yield "row", f"The ellipse at {self.order}, or {self.frequency}, is {axes}, and runs {self.direction}."
        if self.meaning:
            yield "orbit", f"The motion at {self.order} {self.meaning}."

    def rows(self) -> list[dict[str, Any]]:
        cells = self.order, self.frequency, self.long_axis, self.short_axis, self.direction
        return [dict(zip(("Order", "Frequency", "Long axis", "Short axis", "Precession"), cells, strict=True))]


@dataclass(frozen=True)
class NoWhirl(Result):
    kind = "no_whirl"
    method = Precession.method

    against: tuple[str, ...] = ("oil_whirl",)

    def sentences(self) -> Sentences:
        yield "orbit", "The shaft has no motion slower than its own speed, which speaks against oil whirl."


def _sees_the_shaft(pair: tuple[Signal, Signal], turning: Turning) -> bool:
    """A casing may hide a whirl, and a few turns cannot part one from the 1×."""
    are_probes = all(dimension_of(each.channel.unit) is Dimension.DISPLACEMENT for each in pair)
    return are_probes and turning.turns[-1] - turning.turns[0] >= 2 * _TURNS_DRAWN


def _across(size: float) -> Quantity:
    return Quantity(float(size), "µm", "peak-to-peak")


def _precession(ellipse: orbits.Ellipse, shaft_hz: float, rotation: Sense) -> Precession:
    order, width = ellipse.hz / shaft_hz, ellipse.minor / ellipse.major
    is_forward = (ellipse.x_to_y > ellipse.y_to_x) == (rotation == "x-to-y")
    direction = "to and fro" if width < _FLAT else "forward" if is_forward else "in reverse"
    meaning, supports = "", ()  # type: tuple[str, tuple[str, ...]]
    if WHIRL_ORDERS[0] < order < WHIRL_ORDERS[1] and direction == "forward":
        meaning, supports = "runs forward at just under half the speed, as oil whirl does", ("oil_whirl",)
    elif any(abs(order * parts - 1) < 0.02 for parts in (2, 3, 4)):
        meaning, supports = "is locked to a fraction of the speed, as with a rub or looseness", ("rub", "looseness")
    elif round(order, 1) == 1 and width < _PRESSED:
        meaning, supports = "is pressed flat, as by misalignment or another side load", ("misalignment",)
    elif round(order, 1) == 1 and not is_forward:
        meaning = "runs in reverse, as with a rub or between two critical speeds. Check the way that the shaft turns"
    sizes = _across(ellipse.major), _across(ellipse.minor)
    return Precession(Quantity(round(order, 2), "×"), hertz(ellipse.hz), *sizes, direction, meaning, supports)


def _pair(signals: list[Signal], x: str | None, y: str | None) -> tuple[Signal, Signal]:
    """As named, or else the first two on one bearing, or the only two radial sensors unless they are on two."""
    radial = [each for each in signals if not each.sensor.is_axial]
    together = [pair for pair in combinations(radial, 2) if len({each.sensor.where.housing for each in pair}) == 1]
    is_the_only_pair = len(radial) == 2 and not all(each.sensor.where.end for each in radial)
    if x and y:
        pair = [common.signals_called(signals, name)[0] for name in (x, y)]
    elif not (x or y) and (together or is_the_only_pair):
        pair = sorted(together[0] if together else radial, key=_is_y)
    else:
        raise VibdocError(f"Name two probes at right angles with --x and --y. There is {common.names_of(signals)}.")
    if pair[0] is pair[1] or pair[0].recording is not pair[1].recording or not pair[0].recording.simultaneous:
        raise VibdocError("An orbit needs two probes that were sampled together.")
    return pair[0], pair[1]


def _is_y(signal: Signal) -> bool:
    sensor = signal.sensor
    return (sensor.direction or sensor.where.direction or name_of(signal)[-1:]).lower() in ("y", "vertical")


@tool
def plot_orbit(
    case: OpenCase,
    x: Annotated[str | None, about("the first probe (default: of the first pair)")] = None,
    y: Annotated[str | None, about("the probe at right angles to it")] = None,
    rotation: Annotated[Sense, about("the shorter way in which the shaft turns past the probes")] = "x-to-y",
) -> Reply:
    """Draw the orbit of a pair of probes, and tell the size and the direction of precession of each of its parts."""
    pair = _pair(common.waveforms(case), x, y)
    if not all(is_motion(each.channel.unit) for each in pair):
        raise MissingSettingError("An orbit needs the samples' unit. Give it with --unit.", "unit")
    turning: Turning = common.by_tachometer(pair[0]) or common.by_line(pair[0])
    turning.check_holds(1)
    shaft_hz, rate_hz = turning.shaft_hz, turning.rate_hz
    low_hz, high_hz = (order * shaft_hz for order in _BAND_ORDERS)
    across, up = (orbits.displacement(turning.part(s), rate_hz, str(s.channel.unit), low_hz, high_hz) for s in pair)

    inner = slice(len(across) // 8, -len(across) // 8)
    path, turns = (across + 1j * up)[inner], turning.turns[inner]
    widest = max(np.ptp((path * np.exp(1j * angle)).real) for angle in np.radians(np.arange(0, 180, 5)))
    names = name_of(pair[0]), name_of(pair[1])
    step = max(int(rate_hz / (_SAMPLES_A_CYCLE * high_hz)), 1)  # nothing is left above the band to alias
    thinned = across[::step], up[::step], rate_hz / step
    parts = [_precession(each, shaft_hz, rotation) for each in orbits.ellipses(*thinned)]
    evidence = [Orbit(names, common.rpm_of(shaft_hz), _across(widest), rotation), *parts]
    if _sees_the_shaft(pair, turning) and not any(each.order.value < 0.9 for each in parts):
        evidence.append(NoWhirl())
    evidence.append(Limit("A scratch or runout under the probes reads as motion, and has not been taken out."))

    shown = turns < turns[0] + _TURNS_DRAWN
    marks = np.interp(np.arange(np.ceil(turns[0]), turns[shown][-1]), turns, path) if turning.is_marked else path[:0]
    hz, *radii = orbits.full_spectrum(*thinned)
    forward, reverse = radii if rotation == "x-to-y" else radii[::-1]
    charts = {
        "orbit": orbit_chart(names, path[shown], marks),
        "full-spectrum": full_spectrum_chart(hz / shaft_hz, forward, reverse),
    }
    return Reply(said(*evidence), charts)
