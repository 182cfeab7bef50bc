"""Every detector, and what follows from them: the labels, the indicators, the lines, and what was not checked."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pkgutil import iter_modules

from vibdoc.core.labels import Condition, Heat, Label, Severity
from vibdoc.detectors import faults, gear, level
from vibdoc.detectors.faults.impacts import EARLY
from vibdoc.detectors.interface import Detector, Line
from vibdoc.table.point import Point, SpeedSource, once_per_point

# The shaft's comes first, since its lines and trends are the ones that an analyst looks for first.
_MODULES = sorted((each.name for each in iter_modules(faults.__path__)), key=lambda name: name != "shaft")
DETECTORS: tuple[Detector, ...] = (
    level.DETECTOR,
    *(each for name in _MODULES for each in import_module(f"{faults.__name__}.{name}").DETECTORS),
)
PATTERNS = {pattern.name: pattern for detector in DETECTORS for pattern in detector.patterns}
FAULTS = tuple(dict.fromkeys(fault for detector in DETECTORS for fault in detector.faults))
LABELS: dict[str, Label] = {str(label): label for label in (*Condition, *FAULTS, *gear.ToothState, *Heat)}
INDICATORS = {name: indicator for detector in DETECTORS for name, indicator in detector.indicators.items()}


def label_named(text: str) -> Label:
    """An unknown name is a class of a user's own model."""
    return LABELS.get(text) or Label(text)


def split_class(name: str) -> tuple[Label, Severity]:
    """A model's class as label and severity: "ball:minor" states both, a plain label only the first."""
    label, _, severity = name.rpartition(":")
    if label and severity in list(Severity):
        return label_named(label), Severity(severity)
    return label_named(name), Severity.NONE if name == Condition.HEALTHY else Severity.UNKNOWN


@once_per_point
def indicators_of(point: Point) -> dict[str, float]:
    """The numbers that a plant trends, by the names in `INDICATORS`."""
    own = (
        each for each in DETECTORS if each.applies(point.machine) and (each.reads_envelopes or not point.is_envelope)
    )
    return {name: value for detector in own for name, value in detector.trend(point).items()}


def expected_lines(point: Point) -> list[Line]:
    """The lines of every component that the machine has, whether or not its faults could be checked."""
    if point.speed_source == SpeedSource.UNKNOWN:
        return []
    return [line for detector in DETECTORS if detector.applies(point.machine) for line in detector.lines(point)]


@dataclass(frozen=True)
class Coverage:
    checked: tuple[str, ...] = ()
    not_checked: tuple[str, ...] = ()  # each with its cause
    faults: frozenset[Label] = frozenset()  # those that could have shown
    bearings_hidden: bool = False  # by too little bandwidth, or for lack of a waveform


def hides_bearings(point: Point) -> bool:
    return EARLY.applies(point.machine) and not EARLY.can_check(point)


def coverage(points: Sequence[Point]) -> Coverage:
    """A check is made where any point meets all its needs."""
    if not points:
        return Coverage(not_checked=("any part of the machine (no waveform or spectrum to analyse)",))
    checked, not_checked, shown = [], [], set()
    for detector in DETECTORS:
        own = [point for point in points if detector.applies(point.machine)]
        if any(map(detector.can_check, own)):
            checked.append(detector.subject)
            shown |= set(detector.faults)
        elif own:
            lack = detector.lack_at(min(own, key=lambda point: point.is_envelope))
            not_checked.append(f"{detector.subject} ({lack})")
    return Coverage(tuple(checked), tuple(not_checked), frozenset(shown), all(map(hides_bearings, points)))
