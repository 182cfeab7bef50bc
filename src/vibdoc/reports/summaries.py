"""Evidence that a report draws from what is already known: a grade, the checks, a round's points and a trend."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from vibdoc.core.evidence import Evidence, Sentences, parameter
from vibdoc.core.labels import Condition, Label, Severity
from vibdoc.core.quantities import Quantity, hertz, mm_per_s, ratio
from vibdoc.core.wording import listed, percent, quoted
from vibdoc.detectors.level import levels_of
from vibdoc.detectors.registry import Coverage
from vibdoc.diagnosis.diagnose import Examination
from vibdoc.diagnosis.finding import Finding
from vibdoc.diagnosis.sweep import SensorResult
from vibdoc.diagnosis.verdict import Conclusion
from vibdoc.kb.chunks import Chunk
from vibdoc.kb.topics import advice_on
from vibdoc.plant.findings.subjects import is_echo
from vibdoc.plant.records import Trend
from vibdoc.reports.charts.trends import measure_of
from vibdoc.reports.cover import day_of
from vibdoc.table.gauge import gauge_of


@dataclass(frozen=True, kw_only=True)
class Grade(Evidence):
    """The parts of an action, so that `verify` can check it whatever a later release would prescribe."""

    kind = "grade"
    method = "the fault sets the task, and the urgency sets the deadline"

    fault_label: Label
    severity: Severity
    basis: str
    deadline: str
    task: str  # empty where the action is the remedy for a poor signal
    remedies: tuple[Chunk, ...] = parameter()  # the knowledge that prescribes the task

    @classmethod
    def of(cls, finding: Conclusion) -> Self:
        label = finding.fault_label
        has_task = label != Condition.INCONCLUSIVE and label.task.casefold() in finding.maintenance_action.casefold()
        return cls(
            fault_label=label,
            severity=finding.severity,
            basis=finding.basis,
            deadline=label.deadline(finding.urgency),
            task=label.task if has_task else "",
            remedies=tuple(advice_on(label)) if has_task else (),
        )


@dataclass(frozen=True)
class OffLine(Evidence):
    kind = "off_line"
    method = "the measured rate of the impacts, beside the calculated one"

    line: str
    calculated: Quantity
    off: Quantity
    side: str

    @classmethod
    def of(cls, line: str, measured_hz: float, calculated_hz: float) -> Self:
        off = measured_hz / calculated_hz - 1
        return cls(line, hertz(calculated_hz), ratio(abs(off)), "above" if off > 0 else "below")

    def sentences(self) -> Sentences:
        where = f"{percent(self.off.value, 1)} {self.side} the calculated {self.line} of {self.calculated}"
        yield "off_line", f"The measured rate lies {where}, so the bearing's geometry or the speed is a little off."


@dataclass(frozen=True)
class Checks(Evidence):
    kind = "checks"
    method = "what each check needs, beside what the reading has"

    checked: tuple[str, ...]
    not_checked: dict[str, list[str]]  # by what was lacking

    @classmethod
    def of(cls, coverage: Coverage) -> Self:
        return cls(coverage.checked, _by_lack(coverage.not_checked))

    def sentences(self) -> Sentences:
        if self.checked:
            yield "coverage", f"The checks covered {listed(list(self.checked))}."
        if self.not_checked:
            yield "gaps", f"The checks could not cover {_listed_by_lack(self.not_checked)}."


def gaps_of(not_checked: Sequence[str]) -> str:
    """The checks that were not made as one list, in which those that lacked the same say so once."""
    return _listed_by_lack(_by_lack(not_checked))


def _by_lack(not_checked: Sequence[str]) -> dict[str, list[str]]:
    by_lack = defaultdict(list)
    for each in not_checked:
        subject, _, lack = each.partition(" (")
        by_lack[lack.removesuffix(")")].append(subject)
    return dict(by_lack)


def _listed_by_lack(by_lack: dict[str, list[str]]) -> str:
    return "; ".join(listed(own) + (f" ({lack})" if lack else "") for lack, own in by_lack.items())


@dataclass(frozen=True)
class PointRow:
    point: str
    fault_label: Label
    severity: Severity
    remark: str
    velocity: Quantity | None
    acceleration: Quantity | None
    above_limit: bool
    echo: bool = False  # it only hears a fault that lies at another point
    displacement: Quantity | None = None  # a probe's
    envelope: Quantity | None = None  # a collector's


_LEVELS = ("velocity", "acceleration", "displacement", "envelope")


def _as_one(forms: list[PointRow]) -> PointRow:
    """A point that was taken in several forms has the state of the gravest, and each level of the widest."""
    gravest = max(forms, key=lambda row: (row.fault_label.rank(row.severity), not row.echo))
    taken = {name: [level for row in forms if (level := getattr(row, name))] for name in _LEVELS}
    levels: dict[str, Any] = {name: max(own, key=lambda each: each.value, default=None) for name, own in taken.items()}
    return replace(gravest, above_limit=any(row.above_limit for row in forms), **levels)


@dataclass(frozen=True)
class Points(Evidence):
    kind = "points"
    method = "each point's own findings and overall levels"

    points: tuple[PointRow, ...]

    @classmethod
    def of(cls, examination: Examination) -> Self:
        """In the order in which they were measured."""
        by_signal = {result.signal: result for result in examination.results}
        results = (by_signal[each] for each in examination.measurement.signals if each in by_signal)
        forms = defaultdict(list)
        for result in results:
            forms[result.signal.name].append(_with_echo(result, examination))
        return cls(tuple(map(_as_one, forms.values())))

    @property
    def levels(self) -> dict[str, Quantity]:
        """One value of each level that some point has, which tells its unit."""
        return {name: level for name in _LEVELS for row in self.points if (level := getattr(row, name))}

    def sentences(self) -> Sentences:
        for name in ("velocity", "displacement"):
            if len(rows := [row for row in self.points if getattr(row, name)]) > 1:
                row = max(rows, key=lambda each: getattr(each, name).value)
                above = ", which is above its limit" if row.above_limit else ""
                yield "points", f"The {name} is highest at {quoted(row.point)}, with {getattr(row, name)}{above}."


def _remark(findings: list[Finding], verdict_reason: str) -> str:
    """What the state and the first page leave unsaid."""
    first = findings[0]
    if first.is_alarm:
        return ", ".join(dict.fromkeys(each.label.heading for each in findings if each.is_alarm))
    if first.suspect:
        return f"Possibly {first.suspect.phrase}"
    return "" if first.label.is_clear or first.reason == verdict_reason else first.reason


def _point_row(result: SensorResult, verdict_reason: str) -> PointRow:
    velocity, acceleration = None, None
    if result.analysed and result.analysed.calibrated and not result.analysed.is_probe:
        velocity, acceleration = result.analysed.velocity_mm_s, result.analysed.acceleration_g
    elif result.analysed is None and result.profile and result.profile.calibrated:
        velocity, acceleration = map(result.profile.indicators.get, ("velocity", "acceleration"))
    point, stated = result.analysed, (each.level for each in result.signal.overalls if each.is_envelope)
    gauge = gauge_of(point) if point else None
    return PointRow(
        result.signal.name,
        result.findings[0].label,
        result.findings[0].severity,
        _remark(result.findings, verdict_reason),
        None if velocity is None else mm_per_s(velocity),
        None if acceleration is None else Quantity(float(acceleration), "g", "RMS"),
        above_limit=bool(gauge and gauge.overall > gauge.alert),
        displacement=levels_of(point).displacement if point else None,
        envelope=levels_of(point).rms if point and point.is_envelope and point.unit else next(stated, None),
    )


def _with_echo(result: SensorResult, examination: Examination) -> PointRow:
    row, named = _point_row(result, examination.verdict.reason), examination.findings
    if any(each.signal in (result.signal, None) for each in named) or not is_echo(result.findings[0], named):
        return row
    source = next((each for each in named if each.label == row.fault_label), named[0]).signal
    return replace(row, echo=True, remark=f"It hears the fault that shows best at {source.name}." if source else "")


@dataclass(frozen=True)
class History(Evidence):
    kind = "history"
    method = "the plant's readings of this point"

    point: str
    indicator: str
    readings: int
    first_day: str
    first: Quantity
    last: Quantity
    limit: Quantity | None
    days_to_limit: tuple[Quantity, ...] | None  # low, likely and high

    @classmethod
    def of(cls, trend: Trend) -> Self:
        ahead = trend.forecast
        ends = (trend.values[0], trend.values[-1])
        first, last = (Quantity(each, trend.unit) if trend.unit else ratio(each) for each in ends)
        return cls(
            trend.point,
            f"{trend.title}: {measure.lower()}" if (measure := measure_of(trend)) else trend.title,
            len(trend.values),
            day_of(trend.times[0]),
            first,
            last,
            Quantity(ahead.limit, trend.unit) if ahead else None,
            tuple(Quantity(round(days)) for days in (ahead.low, ahead.likely, ahead.high)) if ahead else None,
        )

    def sentences(self) -> Sentences:
        span = f"Over {self.readings} readings since {self.first_day}"
        yield "history", f"{span}, the indicator {quoted(self.indicator)} went from {self.first} to {self.last}."
        if self.days_to_limit and self.days_to_limit[1].value > 0:
            low, likely, high = self.days_to_limit
            days = f"{likely} day{'' if likely.value == 1 else 's'}"
            yield "history", f"At this rate it reaches its limit of {self.limit} in about {days} ({low} to {high})."
