"""When two signs, calls or findings are about the same fault of the same component."""

from collections.abc import Sequence
from enum import IntEnum

from vibdoc.core.labels import Condition, Label
from vibdoc.detectors.registry import INDICATORS
from vibdoc.diagnosis.finding import Finding
from vibdoc.machine.places import place_named
from vibdoc.plant.records import LEVEL_UNITS, Sign, Subject

_BEARING_DAMAGE = frozenset(
    ("outer_race", "inner_race", "ball", "cage", "bearing_unlocated", "bearing_wear", "fluting")
)
_OF_A_BEARING = _BEARING_DAMAGE | {"lubrication"}
_OF_A_SHAFT = frozenset(
    ("unbalance", "misalignment", "bent_shaft", "looseness", "rub", "resonance", "eccentric_pulley")
)
_SHAKING = ("velocity", "displacement")
_RINGING = tuple(name for name in LEVEL_UNITS if name not in _SHAKING)
HIGH_FREQUENCY = "high_frequency"


class Closeness(IntEnum):
    NONE = 0
    KIN = 1  # faults that readings mistake for each other, or that turn into each other
    UNNAMED = 2  # one of the two names no fault
    FAULT = 3  # the same fault, in a place that may have been misjudged
    SAME = 4


def is_of_a_bearing(*faults: Label | None) -> bool:
    return not _OF_A_BEARING.isdisjoint(faults)


def is_bearing_damage(fault: Label) -> bool:
    return fault in _BEARING_DAMAGE


def rings(*faults: Label | None) -> bool:
    """Whether it shows in the high frequencies, and not as a shaking of the whole machine."""
    return is_of_a_bearing(*faults) or any(_family(each) in ("gear", "cavitation") for each in faults if each)


def level_names(subject: Subject) -> tuple[str, ...]:
    """The overall levels that follow its fault."""
    if not subject.faults:
        return *_SHAKING, *_RINGING
    return _RINGING if rings(*subject.faults) else _SHAKING


def finer_levels(fault: Label | None) -> list[str]:
    """Those that can show a fault's growth while other lines fill the overall levels."""
    own = [name for name, indicator in INDICATORS.items() if fault and indicator.fault == fault and indicator.unit]
    return [*own, HIGH_FREQUENCY] if rings(fault) else own


def housing_of(component: str) -> str:
    """The housing that a name such as "bearing pump DE" stands for, or "" where it says no place."""
    place = place_named(component.casefold().replace("bearing", " "))
    return place.housing if place.end or place.unit else ""


def subject_of(sign: Sign, housing: str) -> Subject:
    """`housing` is where it was measured. A bearing that the sign names may lie at another."""
    own = is_of_a_bearing(sign.fault) and housing_of(sign.component)
    return Subject((sign.fault,) if sign.fault else (), own or housing, sign.component, sign.gravity)


def _family(fault: Label) -> str:
    if fault in _BEARING_DAMAGE:
        return "bearing"
    if fault in _OF_A_SHAFT:
        return "shaft"
    return "gear" if fault.startswith("gear_") else str(fault)


def are_kin(one: Label, other: Label) -> bool:
    """Whether readings mistake them for each other."""
    return _family(one) == _family(other)


def closeness(one: Subject, other: Subject) -> Closeness:
    """A bearing's fault belongs to its housing. Any other shakes the whole machine, and may show best anywhere."""
    together = one.housing == other.housing or "" in (one.housing, other.housing)
    is_local = is_of_a_bearing(*one.faults, *other.faults)
    if set(one.faults) & set(other.faults):
        if together if is_local else one.component == other.component:
            return Closeness.SAME
        return Closeness.FAULT if not is_local or 0 in (one.gravity, other.gravity) else Closeness.NONE
    if is_local and not together:
        return Closeness.NONE
    if not (one.faults and other.faults):
        return Closeness.UNNAMED
    related = {*map(_family, one.faults)} & {*map(_family, other.faults)}
    return Closeness.KIN if related else Closeness.NONE


def is_echo(found: Finding, verdict: Sequence[Finding]) -> bool:
    """An alarm that the round's verdict leaves out, or a watch for what is, or may be, an alarm at another point."""
    if found.is_alarm:
        return not any(found is each for each in verdict)
    elsewhere = [each.label for each in verdict if each.is_alarm and each.signal is not found.signal]
    suspect = None if found.suspect == "bearing_unlocated" else found.suspect  # impacts that may be anything's
    may_be_one = any(suspect is None or are_kin(suspect, each) for each in elsewhere)
    return found.label == Condition.WATCH and (found.is_echo or may_be_one)
