"""What a language model is given to compose a report's page from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from vibdoc.agent.prompts import Task
from vibdoc.agent.writers import Brief
from vibdoc.core.evidence import Evidence, Sentences, Statement, statements_on
from vibdoc.core.labels import Label, Severity
from vibdoc.core.wording import quoted
from vibdoc.kb.topics import Aspect, chunks_on, knowledge_on
from vibdoc.reports.cover import Cover, day_of
from vibdoc.reports.pages import MAIN, Page
from vibdoc.reports.subject import Subject

# Each sentence costs a small model about a second, and more of them make it ramble.
MOST_PROOFS, MOST_FURTHER_FINDINGS = 3, 2


@dataclass(frozen=True)
class Course(Evidence):
    kind = "course"
    method = "the finding's history in the plant"

    first_day: str
    first_severity: Severity

    def sentences(self) -> Sentences:
        grade = f", when it was {self.first_severity}" if self.first_severity.rank > Severity.UNKNOWN.rank else ""
        yield "history", f"It was first seen on {self.first_day}{grade}."


@dataclass(frozen=True)
class Precedence(Evidence):
    kind = "precedence"
    method = "the order of the verdict's findings, by urgency and severity"

    first: Label
    then: Label
    severity: Severity
    place: str

    def sentences(self) -> Sentences:
        place = f" at {quoted(self.place)}" if self.place else ""
        yield "together", f"A further finding is {self.then.phrase}{place}, of {self.severity} severity."
        yield "together", f"The main finding is {self.first.phrase}, and {self.then.phrase} comes second."


def _course(leader: Subject, cover: Cover) -> Iterator[Statement]:
    """Of the plant's one open finding of this fault. An earlier reading's report knows nothing of today's."""
    own = [each for each in cover.findings if each.is_open and each.label == leader.label and each.history]
    if len(own) == 1 and not cover.is_earlier and len(own[0].history) > 1:
        first = own[0].history[0]
        yield from Course(day_of(first.time), first.severity).statements()


def _together(subjects: Sequence[Subject]) -> Iterator[Statement]:
    leader, *others = subjects
    further = [each.conclusion for each in others if each.label.is_alarm and each.label != leader.label]
    for each in further[:MOST_FURTHER_FINDINGS]:
        yield from Precedence(leader.label, each.fault_label, each.severity, each.place).statements()
    for chunk in chunks_on("How faults bear on each other") if further else ():
        yield from (replace(said, topic="together") for said in chunk.statements())


def _why(subject: Subject, proofs: int) -> list[Statement]:
    proof = [said for each in subject.support for said in each.statements() if said.topic not in ("why", "networks")]
    return [*subject.says("fault", "reason"), *proof[:proofs], *statements_on(("why",), subject.support)]


def _told(page: Page, *topics: str) -> list[Statement]:
    return [each for each in page.statements if each.topic in topics]


def brief_for(page: Page, cover: Cover) -> Brief:
    """The main report's sums up the machine, and a sub-report's gives the grounds of one finding."""
    subject = page.subject
    if page.name == MAIN:
        changed = [*_told(page, "history"), *_course(subject, cover)] or _told(page, "change")
        said = [*_why(subject, 1), *_together(page.subjects), *changed, *_told(page, "like_case")]
        said += subject.says("grade", "action")
        said += _told(page, "networks")[:1] + _told(page, "assessment")[:1] if subject.networks_counted else []
        return Brief(said, page.knowledge, Task.SUMMARY)
    causes = knowledge_on(subject.label, Aspect.CAUSES) if subject.label.is_alarm else []
    said = [*_why(subject, MOST_PROOFS), *_told(page, "node", "attribution"), *subject.says("next_step")]
    said += [replace(each, topic="causes") for chunk in causes for each in chunk.statements()]
    return Brief(said, page.knowledge, Task.FINDING)
