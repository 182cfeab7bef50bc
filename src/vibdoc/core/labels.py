"""Labels and severities. Each detector's module lists its own faults as a `Fault` enumeration."""

from enum import ReprEnum, StrEnum
from typing import Self

from vibdoc.core.wording import quoted


class Urgency(StrEnum):
    """How soon to act, from the least to the most urgent."""

    NONE = "none"
    PLANNED = "planned"
    WEEKS = "weeks"
    DAYS = "days"
    NOW = "now"

    @property
    def rank(self) -> int:
        return _URGENCIES.index(self)

    @property
    def deadline(self) -> str:
        return _DEADLINES[self]


_URGENCIES = list(Urgency)
_DEADLINES = {
    Urgency.NONE: "",
    Urgency.PLANNED: "at the next planned stop",
    Urgency.WEEKS: "within two weeks",
    Urgency.DAYS: "as soon as the machine can be stopped safely",
    Urgency.NOW: "now",
}
THIS_WEEK = "this week"  # the deadline of `DAYS`, for a task that needs no stop
NEEDS_NO_STOP = True


class Severity(StrEnum):
    """From the least to the most urgent."""

    NONE = "none"
    MINOR = "minor"
    UNKNOWN = "unknown"
    MODERATE = "moderate"
    SEVERE = "severe"

    @property
    def rank(self) -> int:
        return _SEVERITIES.index(self)

    @property
    def deadline(self) -> str:
        return _USUAL_URGENCY[self].deadline


_SEVERITIES = list(Severity)
_USUAL_URGENCY = {
    Severity.NONE: Urgency.NONE,
    Severity.MINOR: Urgency.PLANNED,
    Severity.UNKNOWN: Urgency.WEEKS,
    Severity.MODERATE: Urgency.WEEKS,
    Severity.SEVERE: Urgency.DAYS,
}


def worst(*severities: Severity) -> Severity:
    return max(severities, key=lambda severity: severity.rank)


class Label(str):
    """A verdict's label, such as "outer_race", with its wording.

    `phrase` names it in a sentence, `task` is the maintenance that it calls for, `test` confirms it, and `words` is
    a regular expression for how people name it.
    """

    phrase: str
    task: str
    test: str
    words: str
    needs_no_stop: bool

    def __new__(
        cls, text: str, phrase: str = "", task: str = "", test: str = "", words: str = "", needs_no_stop: bool = False
    ) -> Self:
        """With no wording, it is a class of a user's own model."""
        label = str.__new__(cls, text)
        label.phrase = phrase or f"the class {quoted(text)}"
        label.task = task or "inspect the machine"
        label.test, label.words, label.needs_no_stop = test, words, needs_no_stop
        return label

    @property
    def is_alarm(self) -> bool:
        return self not in _NO_ALARM

    @property
    def is_clear(self) -> bool:
        """Whether a running machine showed nothing wrong, in all or a part of what can be checked."""
        return self in (Condition.HEALTHY, Condition.NO_FAULT_SEEN)

    @property
    def heading(self) -> str:
        if not isinstance(self, Fault):
            return str(self)
        name = self.replace("_", " ") if self.is_clear else self.phrase.removeprefix("an ").removeprefix("a ")
        return name[0].upper() + name[1:]

    def rank(self, severity: Severity) -> tuple[int, int]:
        """Which finding leads: an alarm, then doubt, then health; within those the most urgent."""
        return len(_NO_ALARM) if self.is_alarm else _NO_ALARM.index(self), severity.rank

    def urgency(self, severity: Severity) -> Urgency:
        """The least urgency at that severity. A task that needs no stop does not wait for one."""
        if not self.is_alarm:
            return Urgency.WEEKS if self == Condition.WATCH else Urgency.NONE
        return Urgency.DAYS if self.needs_no_stop else _USUAL_URGENCY[severity]

    def deadline(self, urgency: Urgency) -> str:
        """By when to do the task, as the end of a sentence. The task of a `watch` has its own."""
        if not self.is_alarm:
            return ""
        return THIS_WEEK if self.needs_no_stop and urgency == Urgency.DAYS else urgency.deadline

    def action(self, urgency: Urgency) -> str:
        """What to do, and by when."""
        if self.is_alarm and urgency == Urgency.NOW:
            return f"Stop the machine now, then {self.task}."
        return f"{self.task[0].upper()}{self.task[1:]} {self.deadline(urgency)}".strip() + "."


class Fault(Label, ReprEnum):
    """The base of each detector's enumeration. A member's value is the arguments of `Label`."""


class Condition(Fault):
    """The labels that belong to no component."""

    HEALTHY = (
        "healthy",
        "no fault",
        "continue routine monitoring",
        "",
        r"healthy|(?:is|it's|everything's|are) (?:all )?(?:fine|ok|okay)\b|nothing(?: is|'s)? wrong"
        r"|no (?:fault|problem)",
    )
    NO_FAULT_SEEN = "no_fault_seen", "no fault in what could be checked", "continue routine monitoring"
    STOPPED = "stopped", "a stopped machine", "measure again with the machine running"
    INCONCLUSIVE = "inconclusive", "an inconclusive result", "measure again"
    WATCH = "watch", "an early sign to watch", "measure again within two weeks, and compare"
    ABNORMAL = (
        "abnormal",
        "abnormal vibration",
        "inspect the machine and find the source",
        "Check the unit and the sensor's mount, then measure at every bearing in all three directions.",
    )


class Heat(Fault):
    """What a plant finds from a temperature and its limits. No vibration shows it."""

    OVERHEATING = (
        "overheating",
        "overheating",
        "check the lubricant, the cooling and the load",
        "Measure the housing with a second thermometer, and compare it with the other bearings.",
    )


_NO_ALARM = (Condition.STOPPED, Condition.NO_FAULT_SEEN, Condition.HEALTHY, Condition.INCONCLUSIVE, Condition.WATCH)
