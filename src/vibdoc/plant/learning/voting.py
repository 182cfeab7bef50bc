"""A learnt model's vote on a round that is being judged, as findings with their evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from vibdoc.core.evidence import Evidence, Sentences
from vibdoc.core.labels import Condition, Label, Severity
from vibdoc.core.quantities import Quantity, ratio
from vibdoc.core.wording import listed, percent, quoted
from vibdoc.diagnosis.decision import Decision
from vibdoc.diagnosis.finding import Finding
from vibdoc.diagnosis.sweep import SensorResult
from vibdoc.explain.attribution import NodeShare
from vibdoc.plant.findings.subjects import is_of_a_bearing
from vibdoc.plant.learning.arriving import arriving
from vibdoc.plant.learning.keeping import lesson_for
from vibdoc.plant.learning.lesson import Lesson, Vote
from vibdoc.plant.learning.measures import NAMES
from vibdoc.plant.learning.reasons import shap_values
from vibdoc.plant.learning.visits import Visit
from vibdoc.plant.past import Past
from vibdoc.plant.store import Store

if TYPE_CHECKING:
    from vibdoc.plant.judging import Judged


REASONS = 3


@dataclass(frozen=True)
class Reason:
    """A measure at a point, its `level` over the baseline's, and its `share` of all the SHAP values."""

    point: str
    measure: str
    level: Quantity
    share: Quantity

    @property
    def phrase(self) -> str:
        share, level = percent(self.share.value), f"{self.level} its baseline"
        return f"{quoted(self.measure)} at {quoted(self.point)} ({share}, at {level})"


@dataclass(frozen=True)
class LearntVote(Evidence):
    kind = "learnt"
    method = "the change from the baseline, against that of the plant's own cases"

    model: Quantity
    likeness: Quantity
    machine: str
    day: str
    found: Label
    unaided: Label  # the shipped judge's own verdict
    sensors: list[NodeShare]  # of the SHAP values, the largest first
    reasons: list[Reason]

    @property
    def reason(self) -> str:
        outcome = f"where {self.found.phrase} was found" if self.found.is_alarm else "which was dismissed"
        case = f"{quoted(self.machine)} on {self.day}, {outcome}"
        likeness = percent(self.likeness.value)
        said = f"The plant's learnt model {self.model.value:.0f} finds this round {likeness} like that of {case}."
        return f"{said} Without that model, the verdict is {self.unaided.phrase}."

    def sentences(self) -> Sentences:
        yield "reason", self.reason
        if len(self.sensors) > 1:
            top = self.sensors[0]
            yield "why", f"By SHAP, the sensor {quoted(top.name)} gives {percent(top.share.value)} of that likeness."
        if self.reasons:
            yield "why", f"The likeness comes most from {listed([each.phrase for each in self.reasons])}."
        yield "networks", "No network counted towards this finding."


def is_voted(finding: Finding) -> bool:
    return any(isinstance(each, LearntVote) for each in finding.support)


@dataclass(frozen=True)
class Voter:
    """A lesson, and the machine on whose rounds it votes."""

    lesson: Lesson
    asset: int

    def findings(
        self, results: Sequence[SensorResult], readings: Sequence["Judged"], pasts: Mapping[str, Past]
    ) -> dict[int, list[Finding]]:
        """The new findings of each sensor whose verdict it changes, by its place among the results."""
        usual, faulty = self.lesson.usual_without(self.asset), self.lesson.faulty_rounds(self.asset)
        visit, heard = arriving(self.asset, readings, pasts, usual, faulty)
        if (vote := self.lesson.vote(visit)) is None:
            return {}
        nearest = vote.nearest
        case = self.lesson.names[nearest.asset], f"{nearest.time:%Y-%m-%d}", vote.label
        model, likeness = Quantity(self.lesson.number), ratio(round(vote.likeness, 2))
        names = {each.levels.point: each.name for each in heard.values()}
        evidence = LearntVote(model, likeness, *case, visit.leading.label, *self._reasons(vote, visit, names))
        if not vote.replaces:
            place = max(heard, key=lambda each: visit.change.sizes.get(heard[each].levels.point, 0))
            return {place: [_named(results[place].findings[0], evidence)]}
        return {
            place: _voted(results[place], readings[place], vote, evidence)
            for place in heard
            if any(sign in vote.replaces for sign in readings[place].findings)
        }

    def _reasons(self, vote: Vote, visit: Visit, names: Mapping[str, str]) -> tuple[list[NodeShare], list[Reason]]:
        values, points = shap_values(self.lesson, vote.claim, visit.change), list(visit.change.points)
        shares = values / np.abs(values).sum()
        by_sensor = np.abs(shares).sum(axis=1)
        sensors = [NodeShare(names[points[row]], ratio(round(by_sensor[row], 2))) for row in np.argsort(-by_sensor)]
        reasons = []
        for row, column in zip(*np.unravel_index(np.argsort(-shares, axis=None)[:REASONS], shares.shape), strict=True):
            level = Quantity(float(f"{np.exp(visit.change.points[points[row]][column]):.2g}"), "times")
            reasons.append(Reason(names[points[row]], NAMES[column], level, ratio(round(shares[row, column], 2))))
        return sensors, [each for each in reasons if each.share.value > 0]


def voter_for(store: Store, asset: int) -> Voter | None:
    return Voter(lesson, asset) if (lesson := lesson_for(store, asset)) else None


def _named(own: Finding, evidence: LearntVote) -> Finding:
    """An alarm keeps its grade. What was none is minor, since no level or change is high enough for more."""
    same_part = is_of_a_bearing(own.label) and is_of_a_bearing(evidence.found)
    return replace(
        own,
        label=evidence.found,
        severity=own.severity if own.is_alarm else Severity.MINOR,
        basis=own.basis if own.is_alarm else "",
        reason=evidence.reason,
        confidence=None,
        next_step=evidence.found.test,
        support=(evidence, *(each for each in own.support if not isinstance(each, Decision))),  # of another label
        component=own.component if same_part else "",
        suspect=None,
    )


def _voted(result: SensorResult, reading: "Judged", vote: Vote, evidence: LearntVote) -> list[Finding]:
    pairs = [(own, sign in vote.replaces) for own, sign in zip(result.findings, reading.findings, strict=True)]
    if vote.label.is_alarm:
        first = next(own for own, is_meant in pairs if is_meant)  # the gravest stands for all that it renames
        return [_named(own, evidence) if is_meant else own for own, is_meant in pairs if own is first or not is_meant]
    is_covered = reading.trace.calibrated and not reading.bearings_hidden
    label = Condition.HEALTHY if is_covered else Condition.NO_FAULT_SEEN
    quiet = Finding(label, Severity.NONE, evidence.reason, signal=result.signal, support=(evidence,))
    return [own for own, is_meant in pairs if not is_meant] or [quiet]
