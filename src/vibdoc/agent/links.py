"""How two findings of one machine bear on each other, and which to mend first."""

from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple

from vibdoc.core.evidence import Evidence, Sentences
from vibdoc.core.labels import Label, Severity
from vibdoc.core.wording import quoted
from vibdoc.reports.subject import Subject


class Effect(NamedTuple):
    """What some faults can do, and the faults that may follow. Few reach beyond the shaft that they show on."""

    causes: str
    does: str
    results: str
    crosses_shafts: bool = False


_BEARING_DAMAGE = "outer_race inner_race ball cage bearing_unlocated bearing_wear"
_GEAR_DAMAGE = "gear_wear gear_tooth_damage"
# The general rules of the knowledge's "How faults bear on each other", and of each fault's causes.
EFFECTS = (
    Effect("unbalance looseness bent_shaft", "overload a bearing", _BEARING_DAMAGE),
    Effect("misalignment eccentric_pulley", "overload a bearing", _BEARING_DAMAGE, crosses_shafts=True),
    Effect("lubrication", "let metal touch metal", _BEARING_DAMAGE),
    Effect("unbalance misalignment", "shake a joint", "looseness"),
    Effect("misalignment", "unload a bearing", "oil_whirl", crosses_shafts=True),
    Effect("misalignment bent_shaft", "put the gears out of line", _GEAR_DAMAGE),
    Effect("unbalance misalignment bent_shaft", "use up a clearance", "rub"),
    Effect("cavitation", "erode the impeller", "unbalance"),
    Effect("eccentric_pulley", "strain the belt in each turn", "belt", crosses_shafts=True),
)
_SPOILT_BY_LOOSENESS = ("unbalance", "misalignment")


def _the(label: Label) -> str:
    return f"the {label.heading[0].lower()}{label.heading[1:]}"


def _opening(label: Label) -> str:
    return f"T{_the(label)[1:]}"


@dataclass(frozen=True)
class Further(Evidence):
    kind = "further"
    method = "another finding of the same verdict"

    fault_label: Label
    severity: Severity
    place: str

    def sentences(self) -> Sentences:
        place = f" at {quoted(self.place)}" if self.place else ""
        yield "together", f"A further finding is {self.fault_label.phrase}{place}, of {self.severity} severity."


@dataclass(frozen=True)
class Link(Evidence):
    kind = "link"
    method = "a general rule of what one fault can do; vibration cannot tell whether it did"

    cause: Label
    does: str
    result: Label

    def sentences(self) -> Sentences:
        yield "together", f"{_opening(self.cause)} may have caused {_the(self.result)}, since it can {self.does}."
        yield "order", f"{_opening(self.result)} can return unless {_the(self.cause)} is mended too."


@dataclass(frozen=True)
class NoLink(Evidence):
    kind = "no_link"
    method = "the general rules of what one fault can do, and the shafts on which the two show"

    one: Label
    other: Label

    def sentences(self) -> Sentences:
        yield "together", f"No usual link joins {_the(self.one)} and {_the(self.other)}, so each needs its own remedy."


@dataclass(frozen=True)
class Precedence(Evidence):
    kind = "precedence"
    method = "the findings' deadlines, and the rule to tighten before balancing or aligning"

    first: Label
    then: Label
    is_more_urgent: bool

    def sentences(self) -> Sentences:
        first, then = _opening(self.first), _the(self.then)
        if self.is_more_urgent:
            yield "order", f"{first} comes first, because it is more urgent than {then}."
        elif self.first == "looseness" and self.then in _SPOILT_BY_LOOSENESS:
            yield "order", f"{first} comes first, because it can spoil the work on {then}."
        else:
            yield "order", f"{first} and {then} have the same deadline, so mend them together."


def _are_on_two_shafts(one: Subject, other: Subject) -> bool:
    mounts = (each.result.point.mount for each in (one, other) if each.result.point)
    return len({mount.shaft for mount in mounts if mount}) > 1


def link_between(one: Subject, other: Subject) -> Link | NoLink:
    """Whether either finding may have caused the other."""
    within_reach = [each for each in EFFECTS if each.crosses_shafts or not _are_on_two_shafts(one, other)]
    for cause, result in permutations((one.label, other.label)):
        for effect in within_reach:
            if cause in effect.causes.split() and result in effect.results.split():
                return Link(cause, effect.does, result)
    return NoLink(one.label, other.label)


def precedence_of(one: Subject, other: Subject) -> Precedence:
    """Which of two findings to mend first."""
    first, then = sorted((one, other), key=lambda each: -each.conclusion.urgency.rank)
    if then.label == "looseness" and first.label in _SPOILT_BY_LOOSENESS:
        return Precedence(then.label, first.label, is_more_urgent=False)
    return Precedence(first.label, then.label, first.conclusion.urgency != then.conclusion.urgency)
