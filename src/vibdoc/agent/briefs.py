"""What a language model is given to compose a report's page from: a few facts for each of the prompt's questions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple, Self

from vibdoc.agent.links import Further, link_between, precedence_of
from vibdoc.agent.prompts import Task
from vibdoc.agent.verification.numbers import figures_in
from vibdoc.agent.writers import Brief
from vibdoc.core.evidence import Evidence, Sentences, Statement, statements_on
from vibdoc.core.labels import Condition, Fault, Severity, Urgency
from vibdoc.plant.records import PlantFinding
from vibdoc.reports.cover import Cover, day_of
from vibdoc.reports.in_plant import tracked
from vibdoc.reports.pages import MAIN, Page
from vibdoc.reports.subject import Subject

# A small model garbles a sentence that has to hold more.
MOST_FURTHER_PROOFS, MOST_FIGURES = 2, 4
_NO_PROOF = ("why", "networks", "levels")


@dataclass(frozen=True)
class Course(Evidence):
    kind = "course"
    method = "the finding's history in the plant"

    first_day: str
    first_severity: Severity

    def sentences(self) -> Sentences:
        grade = f", when it was {self.first_severity}" if self.first_severity.rank > Severity.UNKNOWN.rank else ""
        yield "change", f"It was first seen on {self.first_day}{grade}."


def _on(topic: str, statements: Iterable[Statement]) -> list[Statement]:
    return [replace(each, topic=topic) for each in statements]


def _told(page: Page, *topics: str) -> list[Statement]:
    return [each for each in page.statements if each.topic in topics]


class _Measured(NamedTuple):
    """What a finding rests on: its pattern, its levels against their limits, and its rises over the baseline."""

    proofs: list[Statement]
    levels: list[Statement]
    rises: list[Statement]

    @classmethod
    def of(cls, subject: Subject) -> Self:
        said = [one for each in subject.support for one in each.statements() if one.topic not in _NO_PROOF]
        levels = [each for each in said if "limit" in each.text]
        compared = [each for each in said if "baseline" in each.text]
        proofs = [
            each for each in said if each not in (*levels, *compared) and len(figures_in(each.text)) <= MOST_FIGURES
        ]
        return cls(proofs, levels, [each for each in compared if "times" in each.text])


def _diagnosis(subject: Subject, proofs: Sequence[Statement]) -> list[Statement]:
    """Why it is this fault, and not the runner-up."""
    headline, *doubts = subject.says("fault")
    reason, decision = subject.says("reason"), statements_on(("why",), subject.support)
    is_named = any(subject.label.phrase in each.text for each in reason)
    why = _on("why", [*reason, *proofs[:1], *([] if is_named else [headline])])
    rival = [each for each in decision if each.evidence.values.get("runner_up")]
    if not isinstance(subject.label, Condition):
        return [*why, *_on("rival", [*rival, *doubts])]
    return [*why, *_on("why", doubts), *_on("rival", rival)]  # where no fault is named, the suspect is no rival


def _state(page: Page, measured: _Measured) -> list[Statement]:
    """How bad it is, and what has changed."""
    velocity = _told(page, "velocity") if "limit" in page.subject.conclusion.basis else []
    graded = [*page.subject.says("grade"), *(measured.levels or velocity)[:1]]
    history = _told(page, "history")
    changed = history or measured.rises or _told(page, "change")
    return [*_on("grade", graded), *_on("change", changed[:1]), *_on("forecast", history[1:])]


def _course(in_plant: PlantFinding | None, cover: Cover) -> list[Statement]:
    """An earlier reading's report knows nothing of today's history."""
    if in_plant and in_plant.is_open and len(in_plant.history) > 1 and not cover.is_earlier:
        first = in_plant.history[0]
        return Course(day_of(first.time), first.severity).statements()
    return []


def _with_the_next(leader: Subject, other: Subject) -> Iterator[Statement]:
    yield from Further(other.label, other.conclusion.severity, other.conclusion.place).statements()
    yield from precedence_of(leader, other).statements()
    if all(isinstance(each.label, Fault) and each.label != Condition.ABNORMAL for each in (leader, other)):
        yield from link_between(leader, other).statements()


def _work(subjects: Sequence[Subject]) -> list[Statement]:
    """What the banners' actions leave unsaid. Nothing comes before a stop that is due now."""
    leader, *others = subjects
    further = [each for each in others if each.label.is_alarm and each.label != leader.label]
    said = list(_with_the_next(leader, further[0])) if further else []
    if leader.conclusion.urgency == Urgency.NOW:
        return [*(each for each in said if each.topic != "order"), *_on("order", leader.says("action"))]
    return said or _on("test", leader.says("next_step"))


def _is_upheld(subject: Subject, in_plant: PlantFinding | None) -> bool:
    """Whether its plant holds the finding as this reading does, and it is not late. Else its action stands alone."""
    if in_plant is None:
        return True
    own = subject.conclusion
    is_pending = in_plant.is_open and not in_plant.late
    return is_pending and (in_plant.label, in_plant.severity) == (own.fault_label, own.severity)


def brief_for(page: Page, cover: Cover) -> Brief:
    """The main report's sums up the machine, and a sub-report's gives the grounds of one finding."""
    subject, measured = page.subject, _Measured.of(page.subject)
    said = _diagnosis(subject, measured.proofs)
    if page.name != MAIN:
        said += [*_on("proof", measured.proofs[1:][:MOST_FURTHER_PROOFS]), *_on("change", measured.rises[:1])]
        return Brief([*said, *_on("shap", _told(page, "node", "attribution")[:2])], page.knowledge, Task.FINDING)
    in_plant = tracked([each.conclusion for each in page.subjects], cover.findings, cover.time or datetime.min)
    said += [*_course(in_plant[0], cover), *_state(page, measured), *_told(page, "like_case")[:1]]
    said += _work(page.subjects) if all(map(_is_upheld, page.subjects, in_plant)) else []
    said += _on(
        "trust", [*_told(page, "networks")[:1], *_told(page, "assessment")[:1]] if subject.networks_counted else []
    )
    return Brief(said, page.knowledge, Task.SUMMARY)
