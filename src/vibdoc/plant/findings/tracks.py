"""A finding as the rules carry it from one round or event to the next."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from vibdoc.core.labels import Condition, Label, Severity, Urgency
from vibdoc.machine.tested import Tested, borne_out
from vibdoc.plant.findings.rounds import Showing
from vibdoc.plant.findings.subjects import are_kin
from vibdoc.plant.points import PointKey
from vibdoc.plant.records import DAY, Event, FieldResult, Repair, Sign, Stage, Step, Subject, gravity_of

_TIME_TO_ACT = {Urgency.NOW: 0 * DAY, Urgency.DAYS: DAY, Urgency.WEEKS: 14 * DAY}
_TIME_WITH_NO_STOP = 7 * DAY
_DAYS_AT_MOST = 2 * DAY  # a date this near is as urgent as a severe fault


@dataclass(frozen=True)
class Call:
    """What a person has said of a finding. `saw` is what the readings had shown by then."""

    by: str
    reason: str
    point: str
    saw: Showing | None
    label: Label | None = None
    severity: Severity | None = None
    sets_due: bool = False


@dataclass(frozen=True)
class Track:
    """`own` is vibdoc's view: the latest showing that was as grave as any. It is None if only a person has seen it."""

    since: datetime
    own: Showing | None = None
    latest: Showing | None = None
    call: Call | None = None
    heard_at: tuple[PointKey, ...] = ()
    milder_rounds: int = 0  # since `own`
    clear_rounds: int = 0  # since `latest`
    stage: Stage = Stage.OPEN
    closed: datetime | None = None
    may_return: bool = True  # once closed, a new sign opens this finding again, and no new one
    urgency: Urgency = Urgency.NONE
    due: datetime | None = None
    due_basis: str = ""  # what set that date, as the end of a sentence
    acknowledged: int = -1  # the gravity that people know of
    order: str = ""
    repairs: tuple[Repair, ...] = ()
    history: tuple[Step, ...] = ()
    tests: tuple[FieldResult, ...] = ()  # those that hold: until a repair, or until it outgrows `tested_on`
    tested_on: Showing | None = None

    @property
    def view(self) -> Sign | None:
        """What the readings and the field tests show together."""
        if self.own and self.tests:
            return _as_tested(self.own.sign, [each.said for each in self.tests])
        return self.own.sign if self.own else None

    @property
    def fault(self) -> Label | None:
        """The one that it is taken for, or suspected to be."""
        if not isinstance(self.label, Condition):
            return self.label
        return view.fault if (view := self.view) else None

    @property
    def label(self) -> Label:
        if self.call and self.call.label:
            return self.call.label
        return view.label if (view := self.view) else Condition.ABNORMAL

    @property
    def severity(self) -> Severity:
        if self.call and self.call.severity:
            return self.call.severity
        return self.own.sign.severity if self.own else Severity.UNKNOWN

    @property
    def gravity(self) -> int:
        return gravity_of(self.label, self.severity)

    @property
    def plainest(self) -> Showing | None:
        """The latest showing at its own point."""
        is_there = self.own and self.latest and self.latest.observation.key == self.own.observation.key
        return self.latest if is_there else self.own

    @property
    def is_open(self) -> bool:
        """Whether it calls for work or for watching."""
        return self.closed is None and self.stage != Stage.DONE

    @property
    def is_vouched_for(self) -> bool:
        """Whether a person has confirmed it or planned its work, so that no reading closes it."""
        return bool(self.call and self.call.label) or self.stage == Stage.PLANNED

    @property
    def subject(self) -> Subject:
        """It answers to vibdoc's name for it, and to a person's."""
        named = () if isinstance(self.label, Condition) else (self.label,)
        if self.own is None:
            return Subject(named, PointKey.of(self.call.point if self.call else "", "").place, "", self.gravity)
        own = self.own.subject
        return replace(own, faults=tuple(dict.fromkeys((*own.faults, *named))), gravity=self.gravity)

    def noting(self, time: datetime, text: str, event: Event | None = None, test: FieldResult | None = None) -> Self:
        """With a line in its history, which holds how it stands now."""
        step = Step(time, text, self.label, self.severity, self.stage, self.is_open, self.due, "", "", None)
        step = replace(step, by=event.by, note=event.text, event=event.id) if event else step
        step = replace(step, note=test.summary, test=test.id) if test else step
        return replace(self, history=(*self.history, step))

    def due_for(self, urgency: Urgency, time: datetime) -> Self:
        """With the deadline that an urgency sets from a time on, unless it has a nearer one."""
        if not self.label.is_alarm:
            return self
        track = replace(self, urgency=max(self.urgency, urgency, key=lambda each: each.rank))
        if urgency not in _TIME_TO_ACT:
            return track
        needs_no_stop = self.label.needs_no_stop and urgency == Urgency.DAYS
        due = time + (_TIME_WITH_NO_STOP if needs_no_stop else _TIME_TO_ACT[urgency])
        if self.due and self.due <= due:
            return track
        grade = "found" if self.severity == Severity.UNKNOWN else self.severity
        return replace(track, due=due, due_basis=f"as it was {grade} on {time:%Y-%m-%d}")

    def due_by(self, due: datetime, time: datetime, basis: str) -> Self:
        """With a date that was set at a time, and as urgent as that makes it, unless it has a nearer one."""
        if self.due and self.due <= due:
            return self
        left = due - time
        weeks = Urgency.WEEKS if left <= _TIME_TO_ACT[Urgency.WEEKS] else Urgency.PLANNED
        urgency = max(self.urgency, Urgency.DAYS if left <= _DAYS_AT_MOST else weeks, key=lambda each: each.rank)
        return replace(self, due=due, urgency=urgency, due_basis=basis)


def _as_tested(sign: Sign, tests: Sequence[Tested]) -> Sign:
    """A name gives way to its runner-up if tests support only that. Refuted, it gives way to any that they support."""

    def view(fault: Label | None) -> bool | None:
        return borne_out(tests, fault, sign.component)

    fault, suspect = sign.fault, None if view(sign.suspect) is False else sign.suspect
    if fault and (view(fault) or (view(fault) is None and not view(suspect))):
        return replace(sign, suspect=suspect)
    kin = {each for test in tests for each in test.supports if view(each) and (not fault or are_kin(each, fault))}
    instead = suspect if suspect in kin else kin.pop() if len(kin) == 1 else None
    if isinstance(sign.label, Condition):  # a sound machine has a pattern too, so a test alone names nothing
        return replace(sign, suspect=instead)
    unnamed = replace(sign, label=Condition.ABNORMAL, suspect=suspect, confidence=None)
    return replace(unnamed, label=instead, suspect=None) if instead else unnamed


def named(label: Label, severity: Severity, suspect: Label | None = None) -> str:
    """Such as "an outer race defect (severe)"."""
    if label.is_alarm:
        return f"{label.phrase} ({'not graded' if severity == Severity.UNKNOWN else severity})"
    return f"an early sign of {suspect.phrase}" if suspect else label.phrase
