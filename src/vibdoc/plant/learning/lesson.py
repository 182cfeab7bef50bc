"""What was learnt of one type of machine, and how it votes on a round."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vibdoc.core.labels import Condition, Label
from vibdoc.detectors.bearing import BearingFault
from vibdoc.plant.findings.subjects import is_bearing_damage
from vibdoc.plant.learning.change import Change, Changes
from vibdoc.plant.learning.visits import Levels, Visit, name_of
from vibdoc.plant.records import Sign
from vibdoc.table.thresholds import LASTING_RISE

LEAST_LIKENESS = 0.6  # below it, a round is unlike all that was seen
CLOSE_LIKENESS = 0.85
REACH = 1.75  # times the distance at which a fault's own cases usually lie from its others
MOST_ASKED = 0.9  # of a round, however alike a fault's cases are
OUTVOTING_LEAD = 0.15  # of another fault's support over that of the name that a case was given
QUIETING_LIKENESS, QUIETING_GROWTH = 0.8, 1.5  # a miss costs more than a needless look


@dataclass(frozen=True, eq=False)
class Example:
    """A round whose truth is known: from the call or repair `event`, or with none from the sound history.

    `mistaken` has what the shipped judge wrongly said, each with its gravity. `known` is the last round that the
    event's author knew. Examples of one `group` are no independent evidence. One that is `outvoted` was given
    another name, and has the `label` of the cases that it is like.
    """

    change: Change
    label: Label
    asset: int
    time: datetime
    known: datetime
    group: int
    event: int = 0
    mistaken: Mapping[str, int] = field(default_factory=dict)
    outvoted: bool = False


class Claim(NamedTuple):
    """A label's two nearest cases, by their places among the examples, and the `support` that they give a round."""

    label: Label
    places: list[int]
    support: float


@dataclass(frozen=True)
class Vote:
    """`label` takes the place of the signs in `replaces`, or is added if there are none. `healthy` quiets them."""

    label: Label
    likeness: float
    nearest: Example
    replaces: tuple[Sign, ...]
    claim: Claim


@dataclass(frozen=True, eq=False)
class Lesson:
    """Only the labels in `voting` have a vote. The others' examples still keep it from claiming their like.

    `usual` has the sound levels of its machines, and `names` what they are called, each by its id.
    """

    examples: Sequence[Example]
    usual: Sequence[tuple[int, Levels]]
    voting: frozenset[str]
    number: int = 0
    names: Mapping[int, str] = field(default_factory=dict)

    @cached_property
    def changes(self) -> Changes:
        return Changes([each.change for each in self.examples])

    @cached_property
    def _is_case(self) -> np.ndarray:
        return np.array([each.event != 0 for each in self.examples])

    @cached_property
    def _from_cases(self) -> dict[int, np.ndarray]:
        """The likeness of each case's largest round to every example, by its place."""
        by_size = sorted(enumerate(self.examples), key=lambda each: each[1].change.size)
        largest = {example.event: place for place, example in by_size if example.event}
        return {place: self.changes.likeness(self.examples[place].change) for place in largest.values()}

    def faulty_rounds(self, asset: int) -> set[datetime]:
        """They are no part of the sound state, though the shipped judge may have taken them into a baseline."""
        return {each.time for each in self.examples if each.asset == asset and each.label.is_alarm}

    def usual_without(self, asset: int) -> list[Levels]:
        return [levels for other, levels in self.usual if other != asset]

    def places_for(self, visit: Visit, without: int | None = None) -> dict[Label, list[int]]:
        """Those of the examples that may speak on a round, by label. The group `without` is left out."""
        places = defaultdict(list)
        for place, example in enumerate(self.examples):
            if _may_speak(example, visit, without):
                places[example.label].append(place)
        return places

    def claim(self, likeness: np.ndarray, own: Sequence[int]) -> Claim:
        """The mean likeness of a label's two nearest cases. One that is lacking or unlike counts as the least.

        So one case is of use, and two that agree outvote a wrong call.
        """
        nearest: dict[int, int] = {}
        for place in sorted(own, key=lambda each: -likeness[each]):
            nearest.setdefault(self.examples[place].event or -place, place)
            if len(nearest) == 2:
                break
        first, *others = nearest.values()
        places = [first, *(each for each in others if likeness[each] > LEAST_LIKENESS)]
        second = likeness[places[1]] if len(places) > 1 else LEAST_LIKENESS
        return Claim(self.examples[first].label, places, float(likeness[first] + second) / 2)

    def least_support(self, own: Sequence[int]) -> float:
        """A fault's name reaches as far as its cases on different machines differ, and somewhat farther."""
        if not self.examples[own[0]].label.is_alarm:
            return LEAST_LIKENESS
        supports = []
        for place in self._from_cases.keys() & own:
            if others := [each for each in own if self.examples[each].asset != self.examples[place].asset]:
                supports.append(self.claim(self._from_cases[place], others).support)
        return float(np.clip(1 - REACH * (1 - np.median(supports or [0])), LEAST_LIKENESS, MOST_ASKED))

    def outvoting(self, visit: Visit, case: Example) -> Claim | None:
        """The claim of two cases of another fault, where a called round is far more like them than its own name's.

        The only case of a name is outvoted only by a close likeness, since it may be the first of a new fault.
        """
        places, likeness = self.places_for(visit, case.group), self.changes.likeness(visit.change)
        claims = {label: self.claim(likeness, own) for label, own in places.items()}
        best = max(claims.values(), key=lambda each: each.support, default=None)
        if best is None or not best.label.is_alarm or len(best.places) < 2:
            return None
        needed = claims[case.label].support + OUTVOTING_LEAD if case.label in claims else CLOSE_LIKENESS
        return best if best.support >= max(needed, self.least_support(places[best.label])) else None

    def vote(self, visit: Visit, without: int | None = None) -> Vote | None:
        """How it would change the shipped judge's verdict, if at all. The group `without` is left out.

        The label with the most support speaks, or else that of the one nearest case, if the round is within its reach.
        """
        if not (visit.is_notable and self.examples):
            return None
        likeness = self.changes.likeness(visit.change)
        if likeness[self._is_case].max(initial=0) < LEAST_LIKENESS or not (places := self.places_for(visit, without)):
            return None
        claims = [self.claim(likeness, own) for own in places.values()]
        rivals = max(claims, key=lambda each: each.support), max(claims, key=lambda each: likeness[each.places[0]])
        claim = next((each for each in rivals if each.support >= self.least_support(places[each.label])), None)
        if claim is None or claim.label not in self.voting:
            return None
        own = places[claim.label]
        if claim.label.is_alarm:
            replaces = _renamed(visit, [self.examples[each] for each in own], likeness[claim.places[0]])
        else:
            own = [each for each in own if self.examples[each].mistaken and likeness[each] >= QUIETING_LIKENESS]
            replaces = _quieted(visit, [self.examples[each] for each in own])
            claim = self.claim(likeness, own) if own else claim
        told = [each for each in own if not self.examples[each].outvoted]
        if replaces is None or not told:
            return None
        nearest = max(told, key=lambda each: likeness[each])
        return Vote(claim.label, float(likeness[nearest]), self.examples[nearest], replaces, claim)


def _may_speak(example: Example, visit: Visit, without: int | None) -> bool:
    if example.change.borrowed and not (example.event or visit.change.borrowed):
        return False  # it shows how machines differ, and not how a sound one changes
    if without is not None:
        return example.group != without
    return example.asset != visit.asset or example.known < visit.time  # else it would be hindsight


def _renamed(visit: Visit, cases: Sequence[Example], likeness: float) -> tuple[Sign, ...] | None:
    """A fault that the judge has named is renamed only if it has made that mistake before, or the likeness is close."""
    label, leading = cases[0].label, visit.leading.label
    if label in visit.alarms:
        return None
    if not leading.is_alarm:  # machines differ too much to raise an alarm on another's baseline
        return None if visit.change.borrowed else ()
    is_vague = leading == Condition.ABNORMAL or (leading == BearingFault.UNLOCATED and is_bearing_damage(label))
    # A bearing's new defect changes few measures, so it could hide in a close likeness.
    is_close = likeness >= CLOSE_LIKENESS and (is_bearing_damage(label) or not is_bearing_damage(leading))
    renamed = {each for each in visit.alarms if any(each in case.mistaken for case in cases)}
    if is_vague or (is_close and not renamed):
        renamed.add(leading)
    return tuple(sign for sign in visit.signs if sign.label in renamed) or None


def _has_outgrown(visit: Visit, dismissed: Example) -> bool:
    """On its own machine, at the rise that ends a dismissal. Another's levels compare only roughly."""
    if visit.asset == dismissed.asset:
        return visit.change.growth_over(dismissed.change) >= LASTING_RISE
    return visit.change.size > QUIETING_GROWTH * dismissed.change.size


def _quieted(visit: Visit, dismissed: Sequence[Example]) -> tuple[Sign, ...] | None:
    """Only what was dismissed, and no graver or much larger than it was then."""
    if visit.dangerous:
        return None
    excused = [each.mistaken for each in dismissed if not _has_outgrown(visit, each)]

    def is_excused(sign: Sign, mistaken: Mapping[str, int]) -> bool:
        is_unnamed = name_of(sign) in (Condition.WATCH, Condition.ABNORMAL)
        return (is_unnamed or name_of(sign) in mistaken) and sign.gravity <= max(mistaken.values())

    return tuple(sign for sign in visit.signs if sign.is_flagged and any(is_excused(sign, m) for m in excused)) or None
