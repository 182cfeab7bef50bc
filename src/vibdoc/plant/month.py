"""A plant's month, as a manager asks about it. All of it follows from the findings' histories and the rounds' times."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from itertools import pairwise

from vibdoc.core.errors import VibdocError
from vibdoc.core.labels import Condition, Severity, worst
from vibdoc.plant.plant import Plant
from vibdoc.plant.records import DAY, Asset, Event, EventKind, PlantFinding, Repair, Stage, Step
from vibdoc.plant.standing import USUAL_INTERVAL
from vibdoc.plant.status import LATE
from vibdoc.plant.store import opened

_INSTANT = timedelta(microseconds=1)
YEAR = 365 * DAY


class Health(StrEnum):
    """How a machine stood on some day."""

    ALARM = "alarm"
    WATCH = "watch"
    UNKNOWN = "unknown"  # not measured in time, not running when it was, or not since a repair
    NO_FAULT = "no fault"


class Outcome(StrEnum):
    """What people found where vibdoc had raised an alarm, or where it had not."""

    SAME = "the fault that vibdoc named"
    OTHER = "a fault, but another or one that vibdoc had not named"
    NONE = "no fault"
    MISSED = "a fault for which vibdoc had raised no alarm"


@dataclass(frozen=True)
class Burden:
    """What a machine's alarms came to in a year."""

    asset: Asset
    days: float
    findings: int
    severity: Severity


@dataclass(frozen=True)
class Month:
    """From `start` to `end`, which is now while the month runs. Each finding comes with how it stood at the end."""

    start: datetime
    end: datetime
    assets: Sequence[Asset]
    health: dict[str, Health]
    health_before: dict[str, Health]
    new: list[tuple[PlantFinding, Step]]
    closed: list[tuple[PlantFinding, Step]]
    late: list[tuple[PlantFinding, Step]]
    open_alarms: Counter[Severity]
    repairs: list[tuple[PlantFinding, Repair]]  # those that were checked in the month, or still awaited that
    due: list[str]  # the machines whose round fell due
    missed: list[str]
    burdens: list[Burden]
    outcomes: Counter[Outcome]  # of the year that ends with it

    def result_of(self, repair: Repair) -> bool | None:
        """Whether it had passed or failed by the month's end."""
        return repair.passed if repair.checked and repair.checked <= self.end else None

    def repairs_with(self, result: bool | None) -> int:
        return sum(self.result_of(repair) is result for _, repair in self.repairs)


def month_of(plant: Plant, day: datetime) -> Month:
    """The calendar month that holds a day."""
    start = datetime(day.year, day.month, 1)
    following = (start + 32 * DAY).replace(day=1)
    end, before = min(following - _INSTANT, plant.now()), start - _INSTANT
    if end < start:
        raise VibdocError(f"{start:%B %Y} has not begun. Give an earlier month, such as {end:%Y-%m}.")
    assets, findings = plant.assets(), plant.findings(closed=True)
    standing = [(each, step) for each in findings if (step := each.step_at(end))]
    standing.sort(key=lambda pair: pair[1].label.rank(pair[1].severity), reverse=True)
    rounds, rounds_before = _last_rounds(plant, end), _last_rounds(plant, before)
    measured = {name for name, (time, _) in rounds.items() if time >= start}
    due = [each.name for each in assets if each.name in measured or _is_due(each, rounds_before, end)]
    late = [(each, step) for each, step in standing if step.is_open and step.due and step.due.date() < end.date()]
    return Month(
        start=start,
        end=end,
        assets=assets,
        health=_health(assets, findings, rounds, end),
        health_before=_health(assets, findings, rounds_before, before),
        new=[(each, step) for each, step in standing if _is_new(each, step, start)],
        closed=[(each, step) for each, step in standing if each.closed and start <= each.closed <= end],
        late=sorted(late, key=lambda pair: (-pair[1].severity.rank, pair[1].due or end)),
        open_alarms=Counter(step.severity for _, step in standing if step.is_open and step.label.is_alarm),
        repairs=[
            (each, repair)
            for each, _ in sorted(standing, key=lambda pair: pair[1].stage != Stage.FAILED)
            for repair in each.repairs
            if repair.time <= end and (repair.checked or each.closed or end) >= start
        ],
        due=due,
        missed=[name for name in due if name not in measured],
        burdens=_burdens(assets, findings, end),
        outcomes=Counter(_outcomes(findings, plant.events(), end)),
    )


def _is_new(finding: PlantFinding, now: Step, start: datetime) -> bool:
    """It began in the month, turned from a watch into an alarm, or came back after it was dismissed or cleared."""
    if (before := finding.step_at(start - _INSTANT)) is None:
        return True
    was_open = any(step.is_open and start <= step.time <= now.time for step in finding.history)
    came_back = before.stage in (Stage.DISMISSED, Stage.CLEARED) and was_open
    return came_back or (now.label.is_alarm and not before.label.is_alarm)


def _last_rounds(plant: Plant, until: datetime) -> dict[str, tuple[datetime, bool]]:
    """The time of each machine's last reading by then, and whether its round could tell anything."""
    last = "(SELECT max(time) FROM readings WHERE point = p.id AND time <= ?1 {})"
    with opened(plant.folder) as store:
        rows = store.execute(
            f"SELECT a.name, max({last.format('')}), max({last.format('AND decided')})"
            " FROM assets a JOIN points p ON p.asset = a.id GROUP BY a.id",
            (until.isoformat(),),
        ).fetchall()
    return {
        name: (datetime.fromisoformat(time), bool(decided) and decided[:10] == time[:10])
        for name, time, decided in rows
        if time
    }


def _interval(asset: Asset) -> timedelta:
    return asset.due - asset.last_measured if asset.due and asset.last_measured else USUAL_INTERVAL


def _is_due(asset: Asset, earlier: dict[str, tuple[datetime, bool]], end: datetime) -> bool:
    return asset.due is not None and asset.name in earlier and earlier[asset.name][0] + _interval(asset) <= end


def _health(
    assets: Sequence[Asset], findings: Sequence[PlantFinding], rounds: dict[str, tuple[datetime, bool]], time: datetime
) -> dict[str, Health]:
    steps = [(each, step) for each in findings if (step := each.step_at(time))]
    alarms = {each.asset for each, step in steps if step.is_open and step.label.is_alarm}
    watches = {each.asset for each, step in steps if step.is_open}
    awaiting = {each.asset for each, step in steps if step.stage == Stage.DONE and each.reading}
    health = {}
    for asset in assets:
        last, could_tell = rounds.get(asset.name, (time, False))
        is_current = could_tell and time - last <= max(LATE * _interval(asset), _interval(asset) + DAY)
        if asset.name in watches:
            health[asset.name] = Health.ALARM if asset.name in alarms else Health.WATCH
        else:
            health[asset.name] = Health.NO_FAULT if is_current and asset.name not in awaiting else Health.UNKNOWN
    return health


def _alarm_spans(finding: PlantFinding, end: datetime) -> Iterator[tuple[datetime, datetime, Severity]]:
    """Within the year before `end`. What was dismissed was no fault, and counts for nothing."""
    steps = sorted((step for step in finding.history if step.time <= end), key=lambda step: step.time)
    if not steps or steps[-1].stage == Stage.DISMISSED:
        return
    for step, (begun, until) in zip(steps, pairwise([*(step.time for step in steps), end]), strict=True):
        if step.is_open and step.label.is_alarm and until > end - YEAR:
            yield max(begun, end - YEAR), until, step.severity


def _burdens(assets: Sequence[Asset], findings: Sequence[PlantFinding], end: datetime) -> list[Burden]:
    """The machines that were longest on alarm first."""
    spans: dict[str, list] = {}
    for finding in findings:
        if own := list(_alarm_spans(finding, end)):
            spans.setdefault(finding.asset, []).append(own)
    burdens = []
    for asset in (each for each in assets if each.name in spans):
        every, total, reached = sorted(span for own in spans[asset.name] for span in own), timedelta(), datetime.min
        for begun, until, _ in every:  # two alarms at once count once
            total, reached = total + max(until - max(begun, reached), timedelta()), max(reached, until)
        burdens.append(Burden(asset, total / DAY, len(spans[asset.name]), worst(*(span[2] for span in every))))
    return sorted(burdens, key=lambda each: (-each.days, each.asset.name))


def _outcomes(findings: Sequence[PlantFinding], events: Sequence[Event], end: datetime) -> Iterator[Outcome]:
    """One for each finding of which a person has said what it was. Their last word counts, unless it came back."""
    said = {
        event.id: event.found or Condition.HEALTHY
        for event in events
        if end - YEAR < event.time <= end and (event.found or event.kind == EventKind.BASELINE)
    }
    for finding in findings:
        stands_dismissed = (last := finding.step_at(end)) and last.stage == Stage.DISMISSED
        holding = (step for step in finding.history if step.stage != Stage.DISMISSED or stands_dismissed)
        words = [said[step.event] for step in holding if step.event in said]
        if not words:
            continue
        # What vibdoc says after a call may have been learnt from it.
        before = [step.label for step in _before_any_call(finding, set(said))]
        alarms = [label for label in before if label.is_alarm]
        if not words[-1].is_alarm:
            yield from [Outcome.NONE] * bool(alarms)
        elif alarms:
            yield Outcome.SAME if words[-1] == alarms[-1] else Outcome.OTHER
        else:
            yield Outcome.SAME if before and words[-1] == finding.called else Outcome.MISSED


def _before_any_call(finding: PlantFinding, calls: set[int]) -> Iterator[Step]:
    for step in finding.history:
        if step.event in calls:
            return
        yield step
