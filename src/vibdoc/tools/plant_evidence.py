"""A plant's records as evidence."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from vibdoc.core.evidence import Evidence, Sentences
from vibdoc.core.labels import Condition, Label, Severity
from vibdoc.core.quantities import Quantity, mm_per_s
from vibdoc.core.wording import listed, quoted
from vibdoc.detectors.registry import INDICATORS
from vibdoc.plant.records import Asset, Event, Forecast, Round, Sign, State, Trend, WorkOrder
from vibdoc.reports.cover import day_of
from vibdoc.tools.levels import REPEATABILITY

DAYS_A_MONTH = 30.4
READINGS_SAID = 12
_STATES = {
    State.ALARM: "in alarm",
    State.WATCH: "to watch",
    State.FAILED: "with a failed file",
    State.UNKNOWN: "unknown",
    State.OVERDUE: "healthy but overdue",
    State.STOPPED: "stopped",
    State.PARTIAL: "partly checked",
    State.OK: "healthy",
}


def day_or_nothing(time: datetime | None) -> str:
    return day_of(time) if time else ""


def _with_days(text: str) -> str:
    """With its dates written as the rest of an answer has them."""
    return re.sub(r"\b\d{4}-\d\d-\d\d\b", lambda found: day_of(datetime.fromisoformat(found[0])), text)


def _title(indicator: str) -> str:
    title = INDICATORS[indicator].title
    # The "1 kHz" of a title would pass for a measured number.
    is_plain = INDICATORS[indicator].unit and "Hz" not in title
    return title[0].lower() + title[1:] if is_plain else f"indicator {quoted(title)}"


def graded(label: Label, severity: Severity) -> str:
    return f"{label.phrase} ({severity})" if label.is_alarm else label.phrase


@dataclass(frozen=True, kw_only=True)
class AssetState(Evidence):
    kind = "asset"
    method = "the plant's latest round of the machine, against its history"

    asset: str
    fault_label: Label
    severity: Severity
    suspect: Label | None
    point: str
    since: str
    further: tuple[str, ...]
    velocity: Quantity | None
    last_measured: str
    due: str
    overdue: bool
    failures: int
    remarks: tuple[str, ...]
    action: str
    silent: tuple[str, ...]
    awaits_check: bool

    @classmethod
    def of(cls, asset: Asset, finding: Sign | None = None) -> "AssetState":
        finding = finding or asset.findings[0]
        velocities = [point.velocity_mm_s for point in asset.points if point.velocity_mm_s]
        others = [each for each in asset.findings if each is not finding and each.label.is_alarm]
        return cls(
            asset=asset.name,
            fault_label=finding.label,
            severity=finding.severity,
            suspect=finding.suspect,
            point=finding.point if finding.is_flagged else "",
            since=day_or_nothing(finding.since) if finding.is_flagged else "",
            further=tuple(f"{graded(each.label, each.severity)} at {quoted(each.point)}" for each in others),
            velocity=mm_per_s(max(velocities)) if velocities else None,
            last_measured=day_or_nothing(asset.last_measured),
            due=day_or_nothing(asset.due),
            overdue=asset.overdue or asset.state == State.OVERDUE,
            failures=len(asset.failures),
            remarks=tuple(map(_with_days, asset.remarks)),
            action=_with_days(asset.action if finding is asset.findings[0] else finding.action),
            silent=asset.silent,
            awaits_check=asset.awaits_check,
        )

    def sentences(self) -> Sentences:
        name, place = quoted(self.asset), f" at {quoted(self.point)}" if self.point else ""
        suspect = (
            f" (suspected: {self.suspect.phrase})" if self.suspect and isinstance(self.fault_label, Condition) else ""
        )
        shows = f"{name} shows {graded(self.fault_label, self.severity)}{suspect}{place}"
        shows = f"{name} has been repaired, and awaits a reading" if self.awaits_check else shows
        since = f", since {self.since}" if self.since else ""
        yield "state", f"{shows}{since}."
        yield "rank", f"{shows}{since}{f': {self.action[0].lower()}{self.action[1:-1]}' if self.since else ''}."
        yield "onset", f"Since {self.since}, {shows}." if self.since else f"{shows}, so there is no onset to give."
        if self.further:
            yield "further", f"{name} also shows {listed(list(self.further))}."
        if self.velocity:
            yield "level", f"The highest velocity of {name} is {self.velocity}, measured on {self.last_measured}."
        measured = f"was last measured on {self.last_measured}" if self.last_measured else "has no reading yet"
        failed = f"; {self.failures} of its files could not be used" if self.failures else ""
        failed += f"; its sensor at {listed(list(map(quoted, self.silent)))} is silent" if self.silent else ""
        yield "measured", f"{name} {measured}{', and is overdue' * self.overdue}{failed}."
        if self.due:
            yield "due", f"The next round of {name} {'was' if self.overdue else 'is'} due on {self.due}."
        # The causes of what was not checked are left for whoever asks.
        yield from (("remark", re.sub(r" \(.*?\)", "", remark)) for remark in self.remarks)
        yield "action", self.action


@dataclass(frozen=True)
class Census(Evidence):
    """`picked` says which of the plant's machines were counted, if not all."""

    kind = "census"
    method = "a count of the plant's machines by state"

    states: dict[str, int]
    machines: int
    picked: str

    @classmethod
    def of(cls, assets: Sequence[Asset], picked: str = "") -> "Census":
        return cls(dict(Counter(_STATES[asset.state] for asset in assets)), len(assets), picked)

    def sentences(self) -> Sentences:
        counts = listed([f"{count} {state}" for state, count in self.states.items()])
        machines = f"{self.machines} machine{'s' * (self.machines != 1)} {self.picked}".strip()
        yield "census", f"The plant has {machines}{': ' * bool(counts)}{counts}."


@dataclass(frozen=True)
class Outlook(Evidence):
    kind = "forecast"
    method = "the trend carried forward, with an 80% range"

    asset: str
    point: str
    indicator: str
    rise_a_month: Quantity
    limit: Quantity
    dates: tuple[str, ...]  # the earliest, the likely and the latest; none where the limit is reached already

    @classmethod
    def of(cls, asset: str, forecast: Forecast, limit_mm_s: float | None = None) -> "Outlook":
        """For another limit, the days are scaled by how far there is to go."""
        limit = limit_mm_s if limit_mm_s and forecast.unit == "mm/s" else forecast.limit
        share = (limit - forecast.level) / (forecast.limit - forecast.level) if forecast.limit > forecast.level else 0
        days = (forecast.low, forecast.likely, forecast.high) if share > 0 else ()
        rise = Quantity(float(f"{forecast.rate_per_day * DAYS_A_MONTH:.2g}"), forecast.unit)
        dates = tuple(day_or_nothing(forecast.date(share * each)) for each in days)
        return cls(asset, forecast.point, forecast.indicator, rise, Quantity(limit, forecast.unit), dates)

    def sentences(self) -> Sentences:
        subject = f"The {_title(self.indicator)} of {quoted(self.asset)} at {quoted(self.point)}"
        yield "rate", f"{subject} rises by about {self.rise_a_month} a month."
        if self.dates:
            low, likely, high = self.dates
            yield (
                "forecast",
                f"{quoted(self.asset)} is likely to reach {self.limit} around {likely}, between {low} and {high}.",
            )
        else:
            yield "forecast", f"{quoted(self.asset)} has reached {self.limit} already."


@dataclass(frozen=True)
class Course(Evidence):
    kind = "trend"
    method = "the plant's readings of one point"

    asset: str
    point: str
    indicator: str
    days: tuple[str, ...]  # of the first reading, and the latest few
    levels: tuple[Quantity, ...]

    @classmethod
    def of(cls, asset: str, trend: Trend) -> "Course":
        readings = list(zip(trend.times, trend.values, strict=True))
        said = readings[:1] + readings[1:][1 - READINGS_SAID :]
        days, levels = (
            tuple(day_or_nothing(time) for time, _ in said),
            tuple(Quantity(value, trend.unit) for _, value in said),
        )
        return cls(asset, trend.point, trend.indicator, days, levels)

    def sentences(self) -> Sentences:
        subject = f"The {_title(self.indicator)} of {quoted(self.asset)} at {quoted(self.point)}"
        days, values = self.days, self.levels
        if len(days) < 2:
            only = f"one reading: {values[0]} on {days[0]}" if days else "no reading"
            yield "trend", f"{subject} has {only}."
            return
        growth = values[-1].value / max(values[0].value, 1e-12) - 1
        way = "has changed little" if abs(growth) <= 2 * REPEATABILITY else "has risen" if growth > 0 else "has fallen"
        yield "trend", f"{subject} {way}, from {values[0]} on {days[0]} to {values[-1]} on {days[-1]}."
        if len(days) > 2:
            readings = listed([f"{value} on {day}" for day, value in zip(days, values, strict=True)])
            yield "readings", f"Its readings are {readings}."


@dataclass(frozen=True)
class RoundChange(Evidence):
    kind = "round_change"
    method = "the last two rounds of a machine, point by point"

    asset: str
    days: tuple[str, ...]
    findings: tuple[str, ...]
    point: str
    indicator: str
    levels: tuple[Quantity, ...]  # of the indicator that moved most
    stands_as: str

    @classmethod
    def of(cls, asset: str, before: Round, now: Round, *, stands: Sign | None = None) -> "RoundChange":
        """`stands` is the machine's finding, which a test or a person's call may have made another than the round's."""
        earlier = {reading.point: reading.indicators for reading in before.readings}
        moves = [
            (reading.point, name, earlier[reading.point][name], reading.indicators[name])
            for name in ("velocity", "acceleration")
            for reading in now.readings
            if reading.indicators.get(name) and earlier.get(reading.point, {}).get(name)
        ]
        # The velocity is what is reported, unless the acceleration alone has moved, or alone has risen.
        moves.sort(key=lambda move: _precedence(*move[1:]), reverse=True)
        point, name, *levels = moves[0] if moves else ("", "")
        findings = tuple(graded(each.findings[0].label, each.findings[0].severity) for each in (before, now))
        quantities = tuple(Quantity(float(level), INDICATORS[name].unit) for level in levels)
        days = day_or_nothing(before.time), day_or_nothing(now.time)
        is_other = (
            stands and stands.label != now.findings[0].label and (stands.is_flagged or now.findings[0].is_flagged)
        )
        stands_as = graded(stands.label, stands.severity) if stands and is_other else ""
        return cls(asset, days, findings, point, name, quantities, stands_as)

    @property
    def matters(self) -> bool:
        return self.findings[0] != self.findings[1] or bool(self.levels and _moved(*(q.value for q in self.levels)))

    def sentences(self) -> Sentences:
        before, now = self.findings
        finding = f"still shows {now}" if before == now else f"went from {before} to {now}"
        level = ""
        if self.levels:
            way = "rose" if self.levels[1].value > self.levels[0].value else "fell"
            level = (
                f", and its {_title(self.indicator)} at {quoted(self.point)} {way} from "
                f"{self.levels[0]} to {self.levels[1]}"
            )
        yield "change", f"From {self.days[0]} to {self.days[1]}, {quoted(self.asset)} {finding}{level}."
        if self.stands_as:
            yield "change", f"By its history, tests and calls, {quoted(self.asset)} stands as {self.stands_as}."


def _precedence(indicator: str, before: float, now: float) -> tuple[bool, bool, float]:
    moved = _moved(before, now)
    return moved and now > before, moved and indicator == "velocity", abs(now / before - 1)


def _moved(before: float, now: float) -> bool:
    return abs(now / before - 1) > REPEATABILITY * 0.75


@dataclass(frozen=True)
class OpenWork(Evidence):
    kind = "open_work"
    method = "the plant's work orders"

    number: str
    asset: str
    priority: int
    fault_label: Label
    task: str
    due: str

    @classmethod
    def of(cls, order: WorkOrder) -> "OpenWork":
        return cls(
            order.number, order.asset, order.priority, order.label, _with_days(order.task), day_or_nothing(order.due)
        )

    def sentences(self) -> Sentences:
        due = f", due {self.due}" if self.due else ""
        order = f"The work order {quoted(self.number)} on {quoted(self.asset)} is for {self.fault_label.phrase}"
        yield "work", f"{order}, with priority {self.priority}{due}: {self.task.rstrip('.')}."


@dataclass(frozen=True)
class Happening(Evidence):
    kind = "event"
    method = "the plant's log"

    asset: str
    event: str
    day: str
    text: str

    @classmethod
    def of(cls, event: Event) -> "Happening":
        return cls(event.asset, event.kind, day_or_nothing(event.time), event.text)

    def sentences(self) -> Sentences:
        text = f": {quoted(self.text)}" if self.text else ""
        yield "event", f"On {self.day}, the log of {quoted(self.asset)} has the entry “{self.event}”{text}."
