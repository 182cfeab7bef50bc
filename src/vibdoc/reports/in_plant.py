"""What a plant knows of a report's findings: how each stands now, and what people have said of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from vibdoc.core.labels import Condition, Label, Urgency
from vibdoc.diagnosis.verdict import Conclusion
from vibdoc.plant.findings.subjects import Closeness, closeness, subject_of
from vibdoc.plant.findings.tracks import named
from vibdoc.plant.points import PointKey
from vibdoc.plant.records import ROUND_SPAN, Event, EventKind, PlantFinding, Sign, Stage, Subject
from vibdoc.reports.cover import day_of, with_days
from vibdoc.reports.filters import sentence_case
from vibdoc.reports.states import state_of

COMMENTS_SHOWN = 3
_ENDS = {
    Stage.DONE: "Its repair is recorded. Measure the machine to check it.",
    Stage.VERIFIED: "None: it was repaired, and the repair has passed its check.",
    Stage.FAILED: "None for this fault: its repair left another instead.",
    Stage.CLEARED: "None: later readings no longer show it.",
    Stage.DISMISSED: "None: it was dismissed.",
}


@dataclass(frozen=True)
class Comment:
    call: str  # such as "Confirmed: unbalance."
    text: str
    by: str
    time: datetime | None = None


@dataclass(frozen=True)
class Notice:
    """An open finding of the plant, as a report's banner shows it."""

    headline: str
    state: str
    action: str
    reason: str
    facts: dict[str, str]

    @classmethod
    def of(cls, finding: PlantFinding) -> Self:
        facts = {
            "Component": sentence_case(finding.component),
            "Point": finding.point,
            "Deadline": deadline_of(finding),
            "In the plant": summary_of(finding),
        }
        state, known = state_of(finding.label, finding.severity), {name: text for name, text in facts.items() if text}
        reason = with_days(finding.reason)
        return cls(headline_of(finding.label, finding.suspect), state, action_of(finding), reason, known)


def headline_of(label: Label, suspect: Label | None) -> str:
    return f"Watch: possibly {suspect.phrase}" if label == Condition.WATCH and suspect else label.heading


def _subject(finding: Conclusion | PlantFinding, label: Label, suspect: Label | None) -> Subject:
    sign = Sign(label, finding.severity, finding.point, "", "", finding.component, suspect)
    return subject_of(sign, PointKey.of(finding.point, "").place)


def _subject_of(conclusion: Conclusion) -> Subject | None:
    label = conclusion.fault_label
    return _subject(conclusion, label, conclusion.suspect) if label.is_alarm or label == Condition.WATCH else None


def tracked(
    conclusions: Sequence[Conclusion], findings: Sequence[PlantFinding], time: datetime
) -> list[PlantFinding | None]:
    """For each conclusion of a round, the plant's finding that it is a sign of."""
    shown_then = [
        (each, _subject(each, each.called or Condition.ABNORMAL, None))
        for each in findings
        if each.since and each.last_shown and each.since - ROUND_SPAN <= time <= each.last_shown + ROUND_SPAN
    ]
    found: list[PlantFinding | None] = []
    for own in map(_subject_of, conclusions):
        fits = [(closeness(own, other), each) for each, other in shown_then if own and each not in found]
        close, best = max(fits, key=lambda fit: fit[0], default=(Closeness.NONE, None))
        found.append(best if close else None)
    return found


def action_of(finding: PlantFinding) -> str:
    """What is to be done now."""
    if not finding.is_open:
        return _ENDS[finding.stage]
    return with_days(finding.action)


def deadline_of(finding: PlantFinding) -> str:
    if not finding.is_open:
        return ""
    if finding.due and finding.urgency != Urgency.NOW:
        return day_of(finding.due) + (", and it is late" if finding.late else "")
    return sentence_case(finding.label.deadline(finding.urgency))


def summary_of(finding: PlantFinding) -> str:
    """Such as "WO-1A2B3C4D, unbalance (moderate), planned as 4711"."""
    planned = f", planned as {finding.order}" if finding.order else ""
    return f"{finding.number}, {named(finding.label, finding.severity, finding.suspect)}{planned}"


def comments_on(conclusions: Sequence[Conclusion], events: Sequence[Event], time: datetime) -> list[Comment]:
    """The latest words of people: on these findings since their last repair, or on the machine since this round."""
    own = [subject for subject in map(_subject_of, conclusions) if subject]
    repairs = (each.time for each in events if each.kind == EventKind.REPAIR and each.time < time)
    repaired = max(repairs, default=datetime.min)

    def bears_on_it(event: Event) -> bool:
        is_about = any(closeness(one, other) >= Closeness.FAULT for one in own for other in event.about)
        # A call that is typed in late speaks of the last round that was in the plant then.
        spoke_of = min(event.time, event.knew + ROUND_SPAN) if event.knew and event.about else event.time
        return spoke_of.date() >= time.date() or (is_about and spoke_of > repaired)

    said = [each for each in events if (each.text or (each.by and _call(each))) and bears_on_it(each)]
    said.sort(key=lambda each: (each.time, each.id))
    return [Comment(_call(each), each.text, each.by, each.time) for each in said[-COMMENTS_SHOWN:]]


def _call(event: Event) -> str:
    if event.kind == EventKind.REPAIR:
        return "Repaired."
    if event.kind == EventKind.BASELINE:
        return "Taken as normal."
    if event.found == Condition.HEALTHY:
        return "Dismissed."
    if event.found:
        is_confirmed = any(event.found in each.faults for each in event.about)
        return f"{'Confirmed' if is_confirmed else 'Found'}: {event.found.phrase}."
    return f"Graded {event.severity}." if event.severity else ""
