"""What a plant tells of its machines. Times are naive, on the plant's clock."""

import math
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from vibdoc.core.labels import Condition, Label, Severity, Urgency
from vibdoc.machine.tested import Tested
from vibdoc.recordings.profile import Profile
from vibdoc.recordings.recording import OverallValue
from vibdoc.recordings.settings import Settings

ROUND_SPAN = timedelta(hours=6)
DAY = timedelta(days=1)
# A reading's overall levels.
LEVEL_UNITS = {
    "velocity": "mm/s RMS",
    "acceleration": "g RMS",
    "envelope": "in the collector's unit",
    "displacement": "µm peak to peak",
}


def motion_among(indicators: dict[str, float]) -> str:
    """The level that a machine's limits are for: a probe's displacement, or else the velocity."""
    return "displacement" if "displacement" in indicators and "velocity" not in indicators else "velocity"


class State(StrEnum):
    """From the most to the least urgent. Only `OK` may be shown in green."""

    ALARM = "alarm"
    WATCH = "watch"
    FAILED = "failed"  # a file of its latest round could not be used
    UNKNOWN = "unknown"  # inconclusive, not examined yet, not measured since a repair, or a sensor is silent
    OVERDUE = "overdue"  # sound when last measured, but the machine or one of its points is late
    STOPPED = "stopped"
    PARTIAL = "partial"  # no fault shows, but its readings could not have shown every kind
    OK = "ok"


@dataclass(frozen=True)
class Forecast:
    """When a trend reaches its limit, in days from the reading at `start`. `low` to `high` is an 80% range."""

    point: str
    indicator: str  # a name in `detectors.registry.INDICATORS`
    unit: str
    start: datetime
    level: float
    limit: float
    rate_per_day: float
    low: float
    likely: float
    high: float

    @property
    def is_of_motion(self) -> bool:
        """Whether its limit is the machine's danger limit, and not a multiple of a bearing's baseline."""
        return self.indicator in ("velocity", "displacement")

    def date(self, days: float) -> datetime:
        return self.start + days * DAY

    def lasts_until(self, time: datetime) -> bool | None:
        """Whether the trend stays below its limit until then. None where that time lies within the range."""
        days = (time - self.start) / DAY
        return True if days < self.low else False if days > self.high else None


def gravity_of(label: Label, severity: Severity) -> int:
    """0 for a watch, and more for each severity of an alarm."""
    return max(severity.rank, 1) if label.is_alarm else 0


def priority_of(label: Label, severity: Severity, urgency: Urgency) -> int:
    """From 1, the most urgent, to 4 for a watch. Greasing is due within days, but outranks no severe fault."""
    if not label.is_alarm:
        return 4
    if severity == Severity.SEVERE or (urgency.rank >= Urgency.DAYS.rank and not label.needs_no_stop):
        return 1
    return 2 if urgency.rank >= Urgency.WEEKS.rank else 3


@dataclass(frozen=True)
class Sign:
    """What one reading shows. An `echo` is only what its point hears of a fault that shows better at another."""

    label: Label
    severity: Severity
    point: str
    reason: str
    action: str
    component: str = ""
    suspect: Label | None = None
    confidence: float | None = None
    excess: float = 0.0
    echo: bool = False
    urgency: Urgency = Urgency.NONE
    measure: str = ""  # the trended measure whose limit it has passed, if that is all that it shows
    since: datetime | None = None  # only a `PlantFinding` has one

    @property
    def is_flagged(self) -> bool:
        return self.label.is_alarm or self.label == Condition.WATCH

    @property
    def rank(self) -> tuple[int, int, float]:
        return *self.label.rank(self.severity), self.excess

    @property
    def gravity(self) -> int:
        return gravity_of(self.label, self.severity)

    @property
    def fault(self) -> Label | None:
        """The fault that it names or suspects."""
        return self.suspect if isinstance(self.label, Condition) else self.label


@dataclass(frozen=True)
class Subject:
    """Which fault of which component something is about, and how grave that was."""

    faults: tuple[Label, ...]  # the names that it goes by; none for a level that no fault explains
    housing: str
    component: str
    gravity: int


class Stage(StrEnum):
    """Where a finding and its work stand."""

    OPEN = "open"
    PLANNED = "planned"
    DONE = "done"  # repaired, and no reading has checked that yet
    VERIFIED = "verified"
    FAILED = "failed"  # its repair did. It is open again, or closed if the repair left another fault instead
    CLEARED = "cleared"  # by readings, with no repair recorded
    DISMISSED = "dismissed"


@dataclass(frozen=True)
class Step:
    """A line of a finding's history, and how the finding stood after it. An `event` or a `test` has a `note`."""

    time: datetime
    text: str
    label: Label
    severity: Severity
    stage: Stage
    is_open: bool
    due: datetime | None
    by: str
    note: str
    event: int | None
    test: int | None = None


@dataclass(frozen=True)
class Repair:
    """With the overall levels at the finding's point: `before` it, when the machine was `sound`, and `after` it."""

    time: datetime
    called: Label | None  # the fault that vibdoc had named
    found: Label | None
    before: dict[str, float]
    sound: dict[str, float]
    after: dict[str, float] = field(default_factory=dict)
    checked: datetime | None = None
    passed: bool | None = None
    readings: tuple[int, ...] = field(default=(), compare=False)  # the ids of those before and after


@dataclass(frozen=True, kw_only=True)
class PlantFinding(Sign):
    """One fault of one component, from its first sign until it is closed. It follows a person's call, if any."""

    number: str = field(compare=False)  # its work order's too
    asset: str
    stage: Stage
    closed: datetime | None
    due: datetime | None
    due_basis: str = ""  # what set that date, as the end of a sentence
    late: bool = False
    new: bool  # nobody has acknowledged it, as grave as it is
    order: str  # its number in the maintenance system
    heard_at: tuple[str, ...]  # other points that hear it
    reading: int | None = field(compare=False)  # the id of the last reading that showed it
    last_shown: datetime | None
    own_view: str  # what vibdoc makes of it, where a person has named or graded it
    called: Label | None  # the fault that vibdoc names or suspects
    repairs: tuple[Repair, ...]
    history: tuple[Step, ...]
    tested: bool | None = None  # whether field tests support its fault or refute it, where one has spoken of it

    @property
    def is_open(self) -> bool:
        """Whether it calls for work or for watching."""
        return self.closed is None and self.stage != Stage.DONE

    @property
    def is_pressing(self) -> bool:
        return self.urgency.rank >= Urgency.DAYS.rank

    @property
    def priority(self) -> int:
        return priority_of(self.label, self.severity, self.urgency)

    def step_at(self, time: datetime) -> Step | None:
        """How it stood then, or None before it began."""
        return next((step for step in reversed(self.history) if step.time <= time), None)


@dataclass(frozen=True)
class Source:
    """A manifest's row: a file, or overall values with no `path`. `error` says why it gave no reading."""

    id: int
    asset: str
    time: datetime
    time_stated: bool  # else it is taken from the neighbouring rows, or from the file
    point: str
    direction: str
    file: str  # as the manifest has it
    path: Path | None
    checksum: str
    settings: Settings
    overalls: tuple[OverallValue, ...]
    error: str = ""
    report: str = ""  # relative to the plant's folder
    temperature_c: float | None = None  # as its row states it


@dataclass(frozen=True)
class Reading:
    """What one sensor showed at one time. `findings` has the leading one first."""

    id: int
    source: Source
    point: str  # with its direction
    channel: str
    findings: tuple[Sign, ...]
    not_checked: tuple[str, ...]
    rpm: float | None
    calibrated: bool
    indicators: dict[str, float]
    limits: dict[str, float]  # "alert" and "danger" of the velocity or, for a probe, of the displacement
    forecast: Forecast | None
    in_baseline: bool
    packed_profile: bytes | None
    form: str = ""  # "overall" or "envelope", where it is one

    @property
    def time(self) -> datetime:
        return self.source.time

    @property
    def label(self) -> Label:
        return self.findings[0].label

    @property
    def severity(self) -> Severity:
        return self.findings[0].severity

    @property
    def levels(self) -> dict[str, float]:
        """The overall levels that it has, if its unit is known."""
        names = LEVEL_UNITS if self.calibrated else ()
        return {name: self.indicators[name] for name in names if name in self.indicators}

    @cached_property
    def profile(self) -> Profile | None:
        return Profile.from_bytes(self.packed_profile) if self.packed_profile else None

    @property
    def is_envelope(self) -> bool:
        return self.form == "envelope"

    @property
    def bandwidth(self) -> int:
        """How many third octaves it covers."""
        return sum(map(math.isfinite, self.profile.bands)) if self.profile else 0


@dataclass(frozen=True)
class Round:
    """One visit to a machine. `findings` is its verdict, from all its points, with the leading finding first."""

    time: datetime
    findings: tuple[Sign, ...]
    readings: tuple[Reading, ...]
    failures: tuple[Source, ...]

    @property
    def report(self) -> str:
        """That of the leading reading, or "" where none was written."""
        leading = max(self.readings, key=lambda reading: reading.findings[0].rank, default=None)
        return leading.source.report if leading else ""


@dataclass(frozen=True)
class Trend:
    """One indicator of one point over time, oldest first. Readings of a stopped machine are only in `stops`."""

    point: str
    indicator: str
    title: str
    unit: str
    times: tuple[datetime, ...]
    values: tuple[float, ...]
    stops: tuple[datetime, ...] = ()
    baseline: float | None = None
    alert: float | None = None
    danger: float | None = None
    forecast: Forecast | None = None


@dataclass(frozen=True)
class PointState:
    """How one point stands: with the open findings that lie there or that it hears, or else as its last reading."""

    name: str
    findings: tuple[Sign, ...]
    reading: int  # the id of the reading that has the leading finding
    last_measured: datetime
    missing: bool  # the machine's latest round left it out
    velocity_mm_s: float | None
    acceleration_g: float | None
    displacement_um: float | None = None


@dataclass(frozen=True)
class Asset:
    """How a machine stands. `findings` has its open ones, the leading one first, or else one sign that says why not."""

    name: str
    area: str
    state: State
    findings: tuple[Sign, ...]
    points: tuple[PointState, ...]
    last_measured: datetime | None
    due: datetime | None  # the next round
    overdue: bool
    failures: tuple[str, ...]  # the errors of its latest round
    waiting: int  # rows that an unfinished batch has not examined yet
    new: bool  # it has an alarm or a watch that nobody has acknowledged
    forecast: Forecast | None
    remarks: tuple[str, ...]  # sentences on what qualifies the state
    report: str
    machine: Path | None  # its machine file
    recent: tuple[float, ...]  # the leading point's last levels, for a sparkline
    description: str = ""  # this and the next three come from an asset list
    criticality: str = ""  # from A, the most critical, to E
    maintenance_number: str = ""  # the machine's number in the maintenance system
    type: str = ""  # machines of one type share a set-up
    interval_days: float | None = None  # between its rounds, where that was set
    dismissals: tuple[str, ...] = ()  # the `remarks` on alarms that still show, and that a person has dismissed
    awaits_check: bool = False  # it has not been measured since a repair
    silent: tuple[str, ...] = ()  # the points whose live sensors have stopped reporting

    @property
    def leading_point(self) -> PointState | None:
        """That of the leading finding, or else the first."""
        named = [point for point in self.points if point.name == self.findings[0].point]
        return next(iter(named or self.points), None)

    @property
    def label(self) -> Label:
        return self.findings[0].label

    @property
    def severity(self) -> Severity:
        return self.findings[0].severity

    @property
    def since(self) -> datetime | None:
        return self.findings[0].since

    @property
    def action(self) -> str:
        return "Measure it." if self.state == State.OVERDUE else self.findings[0].action

    @property
    def open_findings(self) -> list[PlantFinding]:
        return [each for each in self.findings if isinstance(each, PlantFinding)]


@dataclass(frozen=True)
class Added:
    """`computed` counts the rows that were new or changed. Each error comes with its row's file."""

    rows: int
    computed: int
    sources: tuple[int, ...]  # the id of each row
    errors: tuple[tuple[str, str], ...]
    notes: tuple[str, ...]


class EventKind(StrEnum):
    ACKNOWLEDGE = "acknowledge"
    COMMENT = "comment"
    CALL = "call"  # a person confirms, dismisses, renames or regrades a finding
    ADD = "add"  # a finding of their own, which renames no other
    PLAN = "plan"  # its work is in the maintenance system
    REPAIR = "repair"
    INSPECTION = "inspection"  # something was looked at, and nothing changed
    BASELINE = "baseline"  # the readings from this time on are the new normal, as after a change of duty


@dataclass(frozen=True)
class Event:
    """With no `point`, it is about the whole machine. `found`, `severity` and `due` are a person's call.

    `about` holds the findings that it meant, and `knew` the time of the last round that its author could know.
    """

    id: int
    asset: str
    kind: EventKind
    time: datetime
    text: str
    by: str
    point: str
    found: Label | None
    finding: str = ""  # the number that was given
    severity: Severity | None = None
    due: datetime | None = None
    order: str = ""  # in the maintenance system
    about: tuple[Subject, ...] = ()
    knew: datetime | None = None


@dataclass(frozen=True)
class FieldResult:
    """A field test as findings know it. `about` holds the one that it was made for, and `severity` its own grade."""

    id: int
    time: datetime
    title: str
    summary: str
    said: Tested
    severity: Severity | None = None
    about: tuple[Subject, ...] = ()

    @property
    def name(self) -> str:
        return f"The {self.title.lower().removesuffix(' test')} test"


@dataclass(frozen=True)
class WorkOrder:
    """Priority 1 is the most urgent, and 4 the least."""

    number: str  # the same for as long as the finding lasts
    asset: str
    area: str
    point: str
    component: str
    label: Label
    severity: Severity
    priority: int
    since: datetime | None
    due: datetime | None
    task: str
    test: str  # how to confirm it first
    evidence: tuple[str, ...]
    parts: tuple[str, ...]
    stage: Stage
    late: bool
    order: str  # its number in the maintenance system
    maintenance_number: str  # the machine's, in that system
    criticality: str
