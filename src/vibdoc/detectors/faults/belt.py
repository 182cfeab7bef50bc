"""Belts: wear, slack or damage, from the first harmonics of the belt's own rate."""

from collections.abc import Iterator, Sequence

import numpy as np

from vibdoc.core.labels import Fault
from vibdoc.detectors.interface import Candidate, Detector, Indicator, Line, Need
from vibdoc.detectors.needs import LEVEL_OR_BASELINE, SPEED
from vibdoc.detectors.signs import PROMINENT, SHARED_LINE, Pattern, Sign
from vibdoc.detectors.sizes import size_of_lines
from vibdoc.table.family import Family, apart_from, belt_rates_hz
from vibdoc.table.point import Point, once_per_point
from vibdoc.table.supply import CLEAR_SIGMAS
from vibdoc.table.thresholds import FAINT_MM_S

# A flaw passes each of two pulleys, so the second harmonic is often the tallest.
HARMONICS = np.arange(1, 5)
# A belt creeps, and its pitch length is seldom known exactly.
TOLERANCE = 0.03
ANY_ORDER = np.exp(np.arange(np.log(0.15), np.log(0.8), 0.002))  # of the slower pulley's speed
SKIRT_BINS = 3  # a line is read over one bin each way, and a Hann window spreads a shaft's over two
PATTERN = Pattern("belt", 2.5, {PROMINENT: 5, SHARED_LINE: -1.5})


class BeltFault(Fault):
    BELT = (
        "belt",
        "a belt fault",
        "inspect the belts and pulleys and set the tension",
        "Freeze the belt with a strobe at its own rate, and look for cracks, lumps and flapping.",
        r"\bbelts?\b(?![- ]driven)|(?<!eccentric )(?:pulley|sheave)",
    )


def _family(point: Point, rate_hz: float) -> Family:
    """A harmonic that lies on a shaft's line is left out."""
    shafts_hz = [point.shaft_hz, *(shaft.ratio * point.shaft_hz for shaft in point.machine.shafts)]
    hz = rate_hz * (1 + np.arange(-TOLERANCE, TOLERANCE, 0.001))[:, None] * HARMONICS
    own = apart_from(hz, shafts_hz, SKIRT_BINS * point.spectrum.step_hz)
    best = int(np.square(point.lines(hz, "mm/s") * own).sum(axis=1).argmax())
    return Family(point, "the belt", hz[best, own[best]])


def _sought_hz(point: Point) -> list[float]:
    """Where the belt's length is not given: a rate below the slower pulley's with three harmonics of its own."""
    shafts_hz = [shaft.ratio * point.shaft_hz for shaft in point.machine.shafts]
    hz = min(shafts_hz) * ANY_ORDER[:, None] * HARMONICS
    fractions_hz = [each / turns for each in shafts_hz for turns in (2, 3, 4)]  # a rub's or a loose part's
    own = apart_from(hz, shafts_hz, SKIRT_BINS * point.spectrum.step_hz)
    own &= apart_from(hz[:, :1], fractions_hz, 0.0, 0.01) & (hz[:, :1] > SKIRT_BINS * point.spectrum.step_hz)
    lines = (point.line_spectrum.tops.read(hz, 0.002).significance[0] > CLEAR_SIGMAS) & own
    heights = np.sqrt(point.lines(hz, "mm/s") * lines).sum(axis=1) * (lines.sum(axis=1) >= 3)
    return [float(hz[heights.argmax(), 0])] if heights.any() else []


@once_per_point
def _rates_hz(point: Point) -> list[float]:
    return belt_rates_hz(point) or (_sought_hz(point) if point.machine.may_have_a_belt else [])


@once_per_point
def _tallest(point: Point) -> Family:
    return max((_family(point, hz) for hz in _rates_hz(point)), key=lambda family: family.total)


def _on_a_shafts_line(point: Point) -> Family:
    """The harmonics that the spectrum cannot tell from a shaft's 1× line."""
    hz = np.outer(belt_rates_hz(point), HARMONICS).ravel()
    shafts_hz = np.array([shaft.ratio for shaft in point.machine.shafts]) * point.shaft_hz
    gaps_hz = np.abs(hz[:, None] - shafts_hz).min(axis=1)
    return Family(point, "the belt", hz[gaps_hz < SKIRT_BINS * point.spectrum.step_hz])


def _propose(points: Sequence[Point]) -> Iterator[Candidate]:
    for point in points:
        for family, shared in ((_tallest(point), False), (_on_a_shafts_line(point), True)):
            if size := size_of_lines(family):
                reason = "The harmonics of the belt's rate are high."
                signs: dict[Sign, float] = {SHARED_LINE: True} if shared else {PROMINENT: family.share}
                yield Candidate.of_lines(BeltFault.BELT, family, PATTERN, signs, size, component="belt", reason=reason)


BELT = Detector(
    subject="the belts",
    faults=tuple(BeltFault),
    propose=_propose,
    patterns=(PATTERN,),
    needs=(SPEED, Need("none in a machine file", lambda point: bool(_rates_hz(point))), LEVEL_OR_BASELINE),
    applies=lambda machine: not machine.shafts or machine.may_have_a_belt,
    lines=lambda point: (
        Line("belt", hz, BeltFault.BELT, len(HARMONICS), tolerance=0.02) for hz in belt_rates_hz(point)
    ),
    indicators={"belt": Indicator("Velocity at the belt's harmonics", "mm/s", BeltFault.BELT, floor=FAINT_MM_S)},
    trend=lambda point: {"belt": _tallest(point).total} if belt_rates_hz(point) else {},
)
DETECTORS = (BELT,)
