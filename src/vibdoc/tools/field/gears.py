"""A gear's time-synchronous average, and the cepstrum."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from langchain_core.tools import tool

from vibdoc.core.errors import VibdocError
from vibdoc.core.evidence import Evidence, Sentences, parameter
from vibdoc.core.quantities import UNKNOWN_UNIT, Quantity, hertz
from vibdoc.core.wording import listed, quoted
from vibdoc.detectors.bearing import component_at
from vibdoc.dsp import cepstrum, synchronous
from vibdoc.machine.components import Gear, Machine, Shaft
from vibdoc.recordings.measurement import Signal
from vibdoc.reports.charts import field as charts
from vibdoc.reports.charts.chart import Chart
from vibdoc.tools.field import common
from vibdoc.tools.field.common import Count, Positive, Result, Turning, about, name_of
from vibdoc.tools.interface import Limit, OpenCase, Reply, said

STANDS_OUT = 4.5  # the residual's kurtosis; noise gives 3
_FEWEST_TURNS = 16
_FEWEST_BINS = 256
_LONGEST_S = 30  # of a cepstrum's samples; over more, the speed's wander smears the lines
_SAME_SPACING = 0.02
# A family at the cage's rate names no part: BPFO is a multiple of it, and it spaces the sidebands of other defects.
BEARING_FAULTS = {"BPFO": "outer_race", "BPFI": "inner_race", "2×BSF": "ball"}
TOOTH_FAULTS = ("gear_tooth_damage", "gear_chipped_tooth", "gear_missing_tooth", "gear_root_crack")


@dataclass(frozen=True)
class MeanTurn(Result):
    kind = "synchronous_average"
    method = "the mean of a gear's turns at even angles, less the mesh and its first sidebands"

    point: str
    gear: str
    turns: int
    kurtosis: Quantity
    angle: Quantity | None
    tooth: int | None
    limit: Quantity = parameter()
    supports: tuple[str, ...] = ()
    part: str = ""

    def sentences(self) -> Sentences:
        mean = f"At {quoted(self.point)}, the mean of {self.turns} turns of {quoted(self.gear)}"
        shows = "one place on it stands out, as a damaged tooth does" if self.supports else "no tooth stands out"
        yield "average", f"{mean} leaves a kurtosis of {self.kurtosis}, against a limit of {self.limit}: {shows}."
        if self.angle:
            yield (
                "average",
                f"It meshes {self.angle} after the pulse: near tooth {self.tooth}, from the one then in mesh.",
            )


@dataclass(frozen=True)
class Family(Result):
    kind = "cepstrum"
    method = "the transform of the log spectrum, in which evenly spaced lines make one peak"

    point: str
    spacing: Quantity
    quefrency: Quantity
    ripple: Quantity
    match: str
    supports: tuple[str, ...] = ()
    part: str = ""

    def sentences(self) -> Sentences:
        match = f", as {quoted(self.match)} would make" if self.match else ""
        lines = f"{quoted(self.point)} has a family of lines {self.spacing} apart{match}"
        yield "row", f"{lines}: peaks of up to {self.ripple} at multiples of {self.quefrency}."

    def rows(self) -> list[dict[str, Any]]:
        cells = self.point, self.spacing, self.quefrency, self.ripple, self.match or "–"
        return [dict(zip(("Point", "Spacing", "Quefrency", "Ripple", "Matches"), cells, strict=True))]


def _gears(machine: Machine, gear: str | None, teeth: int | None, ratio: float) -> list[Gear]:
    if teeth:
        return [Gear(gear or "the gear", teeth, Shaft(ratio=ratio))]
    if gears := [each for each in machine.gears if gear is None or each.name.casefold() == gear.casefold()]:
        return gears
    known = f", or as --gear one of {listed([quoted(each.name) for each in machine.gears])}" if machine.gears else ""
    raise VibdocError(f"Give the gear's --teeth{known or ', or a machine file with its gears'}.")


def _turning_of(signal: Signal, gear: Gear) -> Turning:
    """A ratio is rounded, and would smear the mean. So a gear on another shaft is followed by its mesh."""
    turning = common.by_tachometer(signal)
    if turning is None:
        return common.by_line(signal, gear.teeth, gear.shaft)
    if gear.shaft.ratio == 1:
        return turning
    rough = replace(turning, turns=turning.turns * gear.shaft.ratio)
    rough.check_holds(gear.teeth, _FEWEST_TURNS)
    return common.following(signal, rough, gear.teeth)


@tool
def average_gear(
    case: OpenCase,
    gear: Annotated[str | None, about("one gear of the machine file (default: each)")] = None,
    teeth: Annotated[Count | None, about("the gear's teeth, with no machine file")] = None,
    ratio: Annotated[Positive, about("that gear's speed over the tachometer's or the stated one")] = 1,
) -> Reply:
    """Give the time-synchronous average of a gear, and tell whether one tooth stands out, and which."""
    evidence: list[Evidence] = []
    drawn: dict[str, Chart] = {}
    for signal in common.waveforms(case):
        for each in _gears(signal.machine, gear, teeth, ratio):
            turning = _turning_of(signal, each)
            turning.check_holds(each.teeth, _FEWEST_TURNS)
            average, turns = synchronous.synchronous_average(turning.part(signal), turning.turns)
            residual = synchronous.without_mesh(average, each.teeth)
            kurtosis, share = synchronous.kurtosis(residual), float(np.abs(residual).argmax() / len(residual))
            is_located = kurtosis > STANDS_OUT and turning.is_marked
            angle, tooth = (common.degrees(360 * share), int(share * each.teeth) + 1) if is_located else (None, None)
            supports = TOOTH_FAULTS if kurtosis > STANDS_OUT else ()
            name, unit = name_of(signal), signal.channel.unit or UNKNOWN_UNIT
            found = MeanTurn(name, each.name, turns, Quantity(kurtosis), angle, tooth, Quantity(STANDS_OUT), supports)
            evidence.append(found if teeth else replace(found, part=each.name))
            drawn[f"average-{len(evidence)}"] = charts.average_chart(f"{each.name} · {name}", average, residual, unit)
    if not any(isinstance(each, MeanTurn) and each.supports for each in evidence):
        evidence.append(Limit("This does not clear a gear: a damaged tooth need not knock."))
    return Reply(said(*evidence), drawn)


def _repeating_hz(signal: Signal) -> dict[str, float]:
    """What may space a family: each shaft, belt and vane pass, and each bearing's faults."""
    turning = common.by_tachometer(signal)
    if not (shaft_hz := turning.shaft_hz if turning else (signal.recording.rpm or 0) / 60):
        return {}
    rates = {"1×": shaft_hz} | signal.machine.known_lines_hz(shaft_hz)
    for mounted in signal.machine.bearings_at(signal.sensor):
        bearing = mounted.bearing
        orders = {"BPFO": bearing.bpfo, "BPFI": bearing.bpfi, "2×BSF": 2 * bearing.bsf, "FTF": bearing.ftf}
        rates |= {f"{mounted.place} {name}": order * mounted.shaft.ratio * shaft_hz for name, order in orders.items()}
    return rates


@tool
def read_cepstrum(
    case: OpenCase,
    low_hz: Annotated[Positive | None, about("where the band begins")] = None,
    high_hz: Annotated[Positive | None, about("where it ends (default: the recording's Fmax)")] = None,
) -> Reply:
    """Give the cepstrum, with the spacing of each family of harmonics or sidebands and the part that it matches."""
    evidence: list[Evidence] = []
    drawn: dict[str, Chart] = {}
    for number, signal in enumerate(common.waveforms(case), start=1):
        rate_hz, name = signal.recording.rate_hz, name_of(signal)
        samples = common.samples_of(signal.channel)[: int(_LONGEST_S * rate_hz)]
        low, high = low_hz or 0.0, min(high_hz or rate_hz / 2.56, rate_hz / 2)
        if (high - low) * len(samples) / rate_hz < _FEWEST_BINS:
            raise VibdocError(f"From {low:g} to {high:g} Hz there are too few lines. Widen the band, or record longer.")
        found, rates = cepstrum.cepstrum_of(samples, rate_hz, low, high), _repeating_hz(signal)
        spacings = cepstrum.spacings_in(found)
        for each in spacings:
            near = {part: off for part, hz in rates.items() if (off := abs(each.hz / hz - 1)) < _SAME_SPACING}
            sizes = hertz(each.hz), Quantity(1000 / each.hz, "ms"), Quantity(each.ripple_db, "dB")
            match = min(near, key=near.__getitem__, default="")
            supports = tuple(fault for line, fault in BEARING_FAULTS.items() if match.endswith(f" {line}"))
            mounts = (mount for mount in signal.machine.bearings if match.rpartition(" ")[0] == mount.place)
            part = component_at(next(mounts, None)) if supports else ""
            evidence.append(Family(name, *sizes, match, supports, part))
        if not spacings:
            evidence.append(Limit(f"{quoted(name)} has no family of evenly spaced lines."))
        drawn[f"cepstrum-{number}"] = charts.cepstrum_chart(name, found, spacings)
    return Reply(said(*evidence), drawn)
