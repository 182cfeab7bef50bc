"""Phase: one order's vector at each sensor, and what their pattern says of the rotor."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum
from itertools import combinations, permutations
from typing import Annotated, Any

import numpy as np
from langchain_core.tools import tool

from vibdoc.core.errors import VibdocError
from vibdoc.core.evidence import Sentences, parameter
from vibdoc.core.quantities import Quantity
from vibdoc.core.wording import quoted
from vibdoc.dsp import phase
from vibdoc.machine.components import Link
from vibdoc.recordings.measurement import Signal
from vibdoc.reports.charts.field import vectors_chart
from vibdoc.tools.field import common
from vibdoc.tools.field.common import Positive, Result, Scale, Turning, about, name_of
from vibdoc.tools.interface import ByNumber, Limit, OpenCase, Reply, said

NEAR_DEG = 30  # of 0°, 90° or 180°, as analysts read a phase
STEADY = 0.9  # a phase that scatters by 26° RMS falls to this
_ABOVE_NOISE = 3.0
_SAME_SPEED = 0.05
_LEAST_SHARE = 0.15  # of the greatest reading; a smaller one may be only what its sensor hears sideways
_HARMONICS, _HIGH_HARMONICS = (2, 3, 4), 0.5  # and their share of the greatest 1×
_RIGHT_ANGLES = ({"horizontal", "vertical"}, {"x", "y"}, {"radial", "tangential"})


class Pattern(Enum):
    """What two sensors' 1× may show: its meaning, the faults that it supports, and those that it speaks against."""

    ROTATING = "the force turns with the shaft, as an unbalance does", ("unbalance",), ("looseness",)
    DIRECTIONAL = (
        "the bearing moves along a line, as with looseness, an eccentric pulley or a resonance",
        ("looseness", "eccentric_pulley", "resonance"),
        ("unbalance",),
    )
    STATIC = "both ends move together, as with static unbalance, which one plane corrects", ("unbalance",), ()
    COUPLE = "the ends move against each other, as with couple unbalance, which needs two planes", ("unbalance",), ()
    DYNAMIC = "an unbalance would be part static and part couple, and need two planes", (), ()
    BENT = "the ends rock against each other along the shaft, as with a bent shaft", ("bent_shaft",), ("unbalance",)
    STRAIGHT = "the rotor moves along its axis as one, which a bent shaft would not", (), ("bent_shaft",)
    MISALIGNED = "the two sides of the coupling move against each other, as with misalignment", ("misalignment",), ()
    ALIGNED = "the two sides of the coupling move together, which speaks against misalignment", (), ("misalignment",)


_QUESTIONS = (
    (Pattern.ROTATING, Pattern.DIRECTIONAL),
    (Pattern.STATIC, Pattern.COUPLE, Pattern.DYNAMIC),
    (Pattern.BENT, Pattern.STRAIGHT),
    (Pattern.MISALIGNED, Pattern.ALIGNED),
)


@dataclass(frozen=True, eq=False)
class Reading:
    """One sensor's `vector`, in the unit that it is shown in."""

    signal: Signal
    vector: complex
    shaft_hz: float
    shows: bool
    is_steady: bool
    speed_changed: bool
    harmonics: float  # the next orders together, in the same unit

    @property
    def scale(self) -> Scale:
        return Scale(self.signal.channel.unit)

    @property
    def direction(self) -> str:
        sensor = self.signal.sensor
        return (sensor.direction or sensor.where.direction).lower()

    @property
    def is_clear(self) -> bool:
        return self.shows and self.is_steady


@dataclass(frozen=True)
class Vector:
    point: str
    amplitude: Quantity
    lag: Quantity | None
    remark: str


@dataclass(frozen=True)
class Phases(Result):
    kind = "phase"
    method = "one order of the shaft, taken against its angle under a Hann window"

    order: Quantity
    speed: Quantity
    reference: str = parameter()
    vectors: tuple[Vector, ...] = ()

    def sentences(self) -> Sentences:
        start = (
            f"a positive peak at {quoted(self.reference)}" if self.reference else "the tachometer pulse's leading edge"
        )
        yield (
            "phase",
            f"At {self.speed}, the phase of the {self.order} is its lag from {start} to its next positive peak.",
        )
        for each in self.vectors:
            angle = f" at {each.lag}" if each.lag else f", and {each.remark}"
            yield "row", f"{quoted(each.point)} has {each.amplitude}{angle}."

    def summary(self) -> str:
        return " ".join(each.text for each in self.statements()[1:5])

    def rows(self) -> list[dict[str, Any]]:
        return [{"Point": v.point, "Amplitude": v.amplitude, "Phase lag": v.lag or v.remark} for v in self.vectors]


@dataclass(frozen=True)
class Compared(Result):
    kind = "phase_pattern"
    method = "the angle between two sensors' 1×, with both pointing the same way"

    points: tuple[str, str]
    apart: Quantity
    meaning: str
    supports: tuple[str, ...] = ()
    against: tuple[str, ...] = ()

    def sentences(self) -> Sentences:
        one, other = map(quoted, self.points)
        yield "pattern", f"{one} and {other} are {self.apart} apart: {self.meaning}."


def reading_of(signal: Signal, turning: Turning, order: float) -> Reading:
    turning.check_holds(order)
    samples = turning.part(signal)
    line = phase.track(samples, turning.rate_hz, turning.turns, order)
    noise = phase.noise_beside(samples, turning.rate_hz, turning.turns, order)
    shown = replace(line, vectors=Scale(signal.channel.unit).shown(line.vectors, order * line.shaft_hz))
    shows = np.abs(line.vectors).mean() > _ABOVE_NOISE * noise
    # A small line that noise shakes about in each block is still sure in the mean of many.
    blocks = (turning.turns[-1] - turning.turns[0]) / phase.BLOCK_TURNS
    is_faint = not shows and abs(line.mean) > 2 * _ABOVE_NOISE * noise / np.sqrt(blocks)
    is_steady, speed_changed = (
        is_faint or line.steadiness > STEADY,
        np.ptp(line.shaft_hz) > _SAME_SPEED * turning.shaft_hz,
    )
    seen = bool(shows or is_faint), bool(is_steady), bool(speed_changed)
    return Reading(signal, shown.mean, turning.shaft_hz, *seen, _harmonics(signal, turning) if order == 1 else 0.0)


def _harmonics(signal: Signal, turning: Turning) -> float:
    samples, scale = turning.part(signal), Scale(signal.channel.unit)
    orders = [order for order in _HARMONICS if (order + 0.5) * turning.shaft_hz < turning.rate_hz / 2]
    lines = {order: phase.track(samples, turning.rate_hz, turning.turns, order).mean for order in orders}
    return float(np.linalg.norm([scale.shown(line, order * turning.shaft_hz) for order, line in lines.items()]))


def _are_across(one: Reading, other: Reading) -> bool:
    """On one bearing, at right angles to the shaft and to each other."""
    link = one.signal.machine.link_between(one.signal.sensor, other.signal.sensor)
    return link is Link.HOUSING and {one.direction, other.direction} in _RIGHT_ANGLES


def _pattern(one: Reading, other: Reading) -> Pattern | None:
    apart = phase.apart_deg(one.vector, other.vector)
    together, opposed = apart < NEAR_DEG, apart > 180 - NEAR_DEG
    link = one.signal.machine.link_between(one.signal.sensor, other.signal.sensor)
    if _are_across(one, other):
        return Pattern.ROTATING if abs(apart - 90) < NEAR_DEG else Pattern.DIRECTIONAL if together or opposed else None
    if not one.direction or one.direction != other.direction:
        return None
    if link is Link.SHAFT and one.signal.sensor.is_axial:
        return Pattern.BENT if opposed else Pattern.STRAIGHT if together else None
    if link is Link.SHAFT:
        return Pattern.STATIC if together else Pattern.COUPLE if opposed else Pattern.DYNAMIC
    if link is Link.COUPLING and "NDE" not in (one.signal.sensor.where.end, other.signal.sensor.where.end):
        return Pattern.MISALIGNED if opposed else Pattern.ALIGNED if together else None
    return None


def _matters(reading: Reading, readings: list[Reading]) -> bool:
    alike = (abs(each.vector) for each in readings if each.is_clear and each.scale.unit == reading.scale.unit)
    return abs(reading.vector) > _LEAST_SHARE * max(alike, default=0)


def _patterns(readings: list[Reading]) -> Iterator[Compared]:
    """Of the pairs that answer one question, only the loudest speaks for or against a fault."""
    clear = [each for each in readings if each.is_clear and _matters(each, readings)]
    pairs = [pair for pair in combinations(clear, 2) if pair[0].scale.unit == pair[1].scale.unit]
    found = {pair: pattern for pair in pairs if (pattern := _pattern(*pair))}
    for (one, other), pattern in found.items():
        (question,) = (each for each in _QUESTIONS if pattern in each)
        alike = (pair for pair in found if found[pair] in question)
        loudest = max(alike, key=lambda pair: abs(pair[0].vector) + abs(pair[1].vector))
        points = name_of(one.signal), name_of(other.signal)
        compared = Compared(points, common.degrees(phase.apart_deg(one.vector, other.vector)), *pattern.value)
        yield compared if loudest == (one, other) else replace(compared, supports=(), against=())


def _one_way(readings: list[Reading]) -> Iterator[Limit]:
    """Beside a much greater reading, a small one's phase means nothing. Sound machines move like that too."""
    for one, other in permutations(readings, 2):
        are_a_pair = one.scale.unit == other.scale.unit and _are_across(one, other)
        if (
            are_a_pair
            and one.is_clear
            and _matters(one, readings)
            and abs(other.vector) <= _LEAST_SHARE * abs(one.vector)
        ):
            small, great = (quoted(name_of(each.signal)) for each in (other, one))
            moves = "the bearing moves one way only, as at a resonance or on a support that is soft that way"
            yield Limit(f"{small} is too small beside {great} to compare: {moves}. A bump test tells which.")


def _without_verdicts(compared: Compared) -> Compared:
    """Where harmonics are high, the 1× is not the trouble: its pattern rules nothing out, and shows no unbalance."""
    return replace(compared, supports=tuple(each for each in compared.supports if each != "unbalance"), against=())


def _vector(reading: Reading) -> Vector:
    remark = "is too small to have a phase" if not reading.shows else "" if reading.is_steady else "its phase wanders"
    lag = None if remark else common.bearing_deg(reading.vector)
    return Vector(name_of(reading.signal), reading.scale.amplitude(reading.vector), lag, remark)


def _against_sensor(signals: list[Signal], reference: Signal, order: float) -> list[Reading]:
    if any(each.recording is not reference.recording for each in signals) or not reference.recording.simultaneous:
        raise VibdocError("Sensors that were not sampled together compare only by a tachometer with one pulse a turn.")
    if len(signals) == 1:
        raise VibdocError("Phase needs a tachometer with one pulse a turn, or a second sensor that was sampled along.")
    turning = common.by_tachometer(reference)
    turning = common.following(reference, turning, order) if turning else common.by_line(reference, order)
    zero = reading_of(reference, turning, order).vector
    readings = [reading_of(each, turning, order) for each in signals]
    return [replace(each, vector=each.vector * abs(zero) / zero) for each in readings]


@tool
def measure_phase(
    case: OpenCase,
    order: Annotated[Positive, about("the multiple of the shaft's speed"), ByNumber("×")] = 1,
    reference: Annotated[str | None, about("the sensor at 0° (default: the tachometer, or else the first)")] = None,
    flipped: Annotated[list[str] | None, about("a sensor that points the opposite way to its fellows")] = None,
) -> Reply:
    """Give the phase of an order at each sensor, and what the pattern means: unbalance, misalignment, a bend."""
    signals = common.waveforms(case)
    turnings = {each.recording: common.by_tachometer(each) for each in {s.recording: s for s in signals}.values()}
    marked = {recording: each for recording, each in turnings.items() if each and each.is_marked}
    # The mark recurs at the same point of the cycle only for a whole order.
    if reference is None and len(marked) == len(turnings) and float(order).is_integer():
        zero, readings = "", [reading_of(each, marked[each.recording], order) for each in signals]
    else:
        first = common.signals_called(signals, reference)[0] if reference else signals[0]
        zero, readings = name_of(first), _against_sensor(signals, first, order)
    turned = [each for name in flipped or () for each in common.signals_called(signals, name)]
    readings = [replace(each, vector=-each.vector) if each.signal in turned else each for each in readings]

    speed = common.rpm_of(float(np.mean([each.shaft_hz for each in readings])))
    phases = Phases(Quantity(order, "×"), speed, zero, tuple(map(_vector, readings)))
    patterns = list(_patterns(readings)) if order == 1 else []
    one_way = list(_one_way(readings)) if order == 1 else []
    limits = [*one_way]
    tallest = max(abs(each.vector) for each in readings)
    if patterns and max(each.harmonics for each in readings) > _HIGH_HARMONICS * tallest:
        patterns = list(map(_without_verdicts, patterns))
        limits.append(Limit("The shaft's harmonics are high too, so this pattern rules no fault out."))
    if any(each.shows and not each.is_steady and _matters(each, readings) for each in readings):
        limits.append(Limit("A phase wanders with looseness, a rub, a changing speed, or another machine's beat."))
    if any(each.speed_changed for each in readings):
        limits.append(Limit("The speed changed during the recording, so these are means over its speeds."))
    if patterns:
        limits.append(Limit("Phase tells what kind of force there is, and not whether it is too great."))
    elif order == 1 and len(signals) > 1 and not one_way:
        limits.append(Limit("No pair of sensors shows a pattern. That takes clear phases, at named points."))
    drawn = {name_of(each.signal): each.vector for each in readings if each.is_clear}
    units = {each.scale.unit for each in readings}
    chart = vectors_chart(f"{order:g}× vectors", drawn, units.pop() if len(units) == 1 else "")
    return Reply(said(phases, *patterns, *limits), {"vectors": chart} if drawn else {})
