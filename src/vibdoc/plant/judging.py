"""One round of one machine, judged against each point's past. It needs no store, so any worker can do it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from statistics import median

from vibdoc.core.labels import Condition
from vibdoc.detectors.bearing import BearingFault
from vibdoc.detectors.registry import coverage
from vibdoc.diagnosis.diagnose import Examination, conclude, examine_measurement
from vibdoc.diagnosis.finding import Finding, inconclusive
from vibdoc.diagnosis.lasting import LastingRise, Warming
from vibdoc.diagnosis.overall import METER_TOP_HZ
from vibdoc.diagnosis.remainder import Reshaping
from vibdoc.diagnosis.sweep import SensorResult
from vibdoc.machine.limits import limits_for
from vibdoc.models.folder import Model, load_model
from vibdoc.plant import outlook
from vibdoc.plant.baselines import (
    bearing_levels,
    is_on_standby,
    is_too_quiet,
    joins_baseline,
    shows_new_normal,
    usual_levels,
)
from vibdoc.plant.findings.subjects import is_echo
from vibdoc.plant.learning.voting import Voter, is_voted
from vibdoc.plant.past import Past, Trace
from vibdoc.plant.points import PointKey
from vibdoc.plant.records import Forecast, Sign, Source
from vibdoc.plant.sensors import KnownSensor, Parts, known_sensors
from vibdoc.recordings.history import BEARING_LEVEL
from vibdoc.recordings.measurement import Measurement, Signal
from vibdoc.recordings.profile import Profile
from vibdoc.table.gauge import SINE_SWING, gauge_of
from vibdoc.table.thresholds import GRAVE_RISE

UNDECIDED = (Condition.STOPPED, Condition.INCONCLUSIVE)


@dataclass(frozen=True)
class Judged:
    """A sensor's reading, ready to be stored."""

    key: PointKey
    name: str
    channel: str
    trace: Trace
    findings: tuple[Sign, ...]
    limits: dict[str, float]
    landmark: bool
    decided: bool  # it can clear an earlier finding, of those that it covers
    not_checked: tuple[str, ...] = ()
    covered: Sequence[str] = ()  # the faults that could have shown, and the acceleration if it was measured
    bearings_hidden: bool = False
    usual: dict[str, float] = field(default_factory=dict)  # its baseline's overall levels
    forecast: Forecast | None = None
    kind: str = ""  # equal for like machines
    in_baseline: bool = False
    profile: bytes | None = None
    learnt_model: int | None = None  # the one that changed its findings
    unaided: tuple[Sign, ...] = ()  # the findings without that model


@dataclass(frozen=True)
class JudgedRound:
    """All are by the id of their source. `baselines` say which readings each was compared with."""

    examination: Examination
    readings: dict[int, list[Judged]]
    signals: dict[int, list[Signal]]
    baselines: dict[int, str]
    unaided: "JudgedRound | None" = None  # the round as it was before a learnt model changed it

    def part(self, source: Source) -> Examination:
        """What one row showed, with the knowledge of the whole round."""
        whole, own = self.examination, self.signals[source.id]
        if len(self.signals) == 1:
            return whole
        return conclude(Measurement(tuple(own)), whole.model, [each for each in whole.results if each.signal in own])


def judge(
    parts: Parts,
    pasts: Mapping[str, Past],
    directions: Mapping[str, str],
    start: datetime,
    *,
    in_walk: bool,
    voter: Voter | None = None,
) -> JudgedRound:
    """`in_walk` says that the rows' points are not known, so that they have no baseline and serve as none."""
    model = load_model(parts[0][0].settings.model)
    sensors, examination = _examined(known_sensors(parts, pasts, directions), model, in_walk=in_walk)
    # A model of one machine judges all its sensors together, so each has the machine's findings.
    heard = [
        each if model.for_any_machine else replace(each, findings=examination.findings) for each in examination.results
    ]
    traces = [_trace(each, sensors[each.signal], start, in_walk=in_walk) for each in heard]
    placed = [sensors[each.signal] for each in heard]
    results, judged = [], []
    for result, sensor, taken in zip(heard, placed, traces, strict=True):
        forms = [trace for other, trace in zip(placed, traces, strict=True) if other.key == sensor.key]
        is_doubtful = is_too_quiet(taken, sensor.past) or is_on_standby(forms, sensor.past)
        own, trace = _doubted(result, taken) if is_doubtful else (result, taken)
        forecast = _forecast(own, sensor, trace)
        results.append(_with_warning(own, forecast))
        judged.append(_judged(results[-1], result.profile, sensor, trace, forecast))
    if model.for_any_machine and results != examination.results:
        examination = conclude(examination.measurement, model, results)
    judged = [_with_echoes(reading, result, examination) for result, reading in zip(results, judged, strict=True)]
    unaided = _round(parts, sensors, examination, results, judged)
    if not (voter and model.for_any_machine and (votes := voter.findings(results, judged, pasts))):
        return unaided
    results = [replace(each, findings=votes.get(place, each.findings)) for place, each in enumerate(results)]
    examination = conclude(examination.measurement, model, results)
    for place, result in enumerate(results):
        reading = _voted(judged[place], result, sensors[result.signal], voter.lesson.number)
        judged[place] = _with_echoes(reading, result, examination)
    return replace(_round(parts, sensors, examination, results, judged), unaided=unaided)


def _voted(reading: Judged, result: SensorResult, sensor: KnownSensor, model: int) -> Judged:
    """A round that a learnt model has changed is no plain sound state, and joins no baseline."""
    findings = tuple(_stored(finding, sensor) for finding in result.findings)
    trace = replace(reading.trace, label=findings[0].label, severity=findings[0].severity)
    in_baseline = reading.in_baseline and trace.epoch == trace.time
    return replace(
        reading, trace=trace, findings=findings, in_baseline=in_baseline, learnt_model=model, unaided=reading.findings
    )


def _round(
    parts: Parts,
    sensors: Mapping[Signal, KnownSensor],
    examination: Examination,
    results: Sequence[SensorResult],
    judged: Sequence[Judged],
) -> JudgedRound:
    readings = {source.id: list[Judged]() for source, _ in parts}
    for result, reading in zip(results, judged, strict=True):
        readings[sensors[result.signal].source.id].append(reading)
    signals = {number: [signal for signal, own in sensors.items() if own.source.id == number] for number in readings}
    baselines = {
        own.source.id: _baseline_text(own.baseline_traces)
        for signal, own in sensors.items()
        if isinstance(signal.baseline, Profile)
    }
    return JudgedRound(examination, readings, signals, baselines)


def _with_past(signal: Signal, sensor: KnownSensor) -> Signal:
    past, conditions = sensor.past, sensor.conditions
    history = past.history(conditions, sensor.source.time)
    return replace(signal, baseline=signal.baseline or past.baseline(conditions), history=history)


def _examined(
    known: dict[Signal, KnownSensor], model: Model, *, in_walk: bool, speed_found: bool = False
) -> tuple[dict[Signal, KnownSensor], Examination]:
    """With each point's baseline. A drive's speed shows only in the examination, and may call for another baseline."""
    given = {signal: signal if in_walk else _with_past(signal, own) for signal, own in known.items()}
    examination = examine_measurement(Measurement(tuple(given.values())), model)
    speeds = {result.signal: result.profile.rpm for result in examination.results if result.profile}
    found = {signal: own.at_speed(speeds.get(given[signal])) for signal, own in known.items()}
    if speed_found or all(found[signal].baseline_traces == own.baseline_traces for signal, own in known.items()):
        return {given[signal]: own for signal, own in known.items()}, examination
    return _examined(found, model, in_walk=in_walk, speed_found=True)


def _baseline_text(traces: Sequence[Trace]) -> str:
    first, last = traces[0].time.isoformat(), traces[-1].time.isoformat()
    return f"the median of {len(traces)} readings, {first} to {last}" if len(traces) > 1 else f"the reading of {first}"


def _with_echoes(reading: Judged, result: SensorResult, whole: Examination) -> Judged:
    findings = tuple(
        replace(stored, echo=is_echo(found, whole.findings))
        for stored, found in zip(reading.findings, result.findings, strict=True)
    )
    return replace(reading, findings=findings)


def _trace(result: SensorResult, sensor: KnownSensor, start: datetime, *, in_walk: bool) -> Trace:
    """Of the reading as it stands alone."""
    profile = result.profile
    indicators = {**result.signal.stated_levels, **profile.indicators} if profile else {}
    return Trace(
        time=sensor.source.time,
        round=start,
        epoch=sensor.past.epoch,
        label=result.findings[0].label,
        rpm=round(profile.rpm, 1) if profile and profile.rpm else None,
        rate_hz=sensor.conditions.rate_hz,
        calibrated=profile.calibrated if profile else False,
        indicators={name: float(f"{value:.4g}") for name, value in indicators.items()},
        usable=not in_walk and _is_usable(result),
        form=sensor.conditions.form or "",
        fmax_hz=sensor.conditions.fmax_hz,
        envelope_unit=_envelope_unit(result) if "envelope" in indicators else "",
    )


def _envelope_unit(result: SensorResult) -> str:
    if result.analysed and result.analysed.is_envelope:
        return result.analysed.unit or ""
    return next((each.level.unit for each in result.signal.recording.overalls if each.is_envelope), "")


def _doubted(result: SensorResult, trace: Trace) -> tuple[SensorResult, Trace]:
    """A reading from a point that is too quiet, as `inconclusive` unless it shows a fault."""
    reshaped = any(isinstance(each, Reshaping) for each in result.findings[0].support)
    shows_nothing = trace.usable and (
        reshaped or trace.label in (Condition.HEALTHY, Condition.NO_FAULT_SEEN, Condition.INCONCLUSIVE)
    )
    if not shows_nothing:
        return result, trace
    doubt = inconclusive(
        "Its levels are far below its baseline, as on standby, or from a loose sensor or a wrong unit.",
        "Check that it ran, the sensor and the unit. If the machine is now that quiet, start a new baseline.",
        *result.findings[0].support,
        signal=result.signal,
    )
    return replace(result, findings=[doubt]), replace(trace, label=doubt.label, usable=False)


def _forecast(result: SensorResult, sensor: KnownSensor, trace: Trace) -> Forecast | None:
    """No standard limits a bearing's acceleration, so its limit is a severe rise over the baseline."""
    if not trace.usable:
        return None
    limits = {trace.motion: own["danger"]} if (own := _motion_limits(result, trace)) else {}
    if levels := bearing_levels(sensor.past.baseline_traces(trace.conditions)):
        limits[BEARING_LEVEL] = float(f"{GRAVE_RISE * median(levels):.3g}")
    return outlook.forecast_of(sensor.name, trace, sensor.past, limits)


def _with_warning(result: SensorResult, forecast: Forecast | None) -> SensorResult:
    """A reading that shows nothing is still watched if its level is bound for a limit."""
    warning = outlook.warning_of(result.signal, forecast)
    return replace(result, findings=[warning]) if warning and warning.rank > result.findings[0].rank else result


def _judged(
    result: SensorResult, profile: Profile | None, sensor: KnownSensor, trace: Trace, forecast: Forecast | None
) -> Judged:
    findings = tuple(_stored(finding, sensor) for finding in result.findings)
    trace, usual = (
        replace(trace, label=findings[0].label, severity=findings[0].severity),
        usual_levels(trace, sensor.past),
    )
    baseline = sensor.past.baseline_traces(trace.conditions)
    if trace.usable and shows_new_normal(trace, sensor.past, baseline):
        trace, baseline = replace(trace, epoch=trace.time), []
    covered = coverage([result.analysed] if result.analysed else [])
    return Judged(
        key=sensor.key,
        name=sensor.name,
        channel=result.signal.channel.name,
        trace=trace,
        findings=findings,
        limits=_motion_limits(result, trace),
        landmark=trace.usable and sensor.past.is_landmark(trace.time),
        # A meter, or a short record, is inconclusive every time, but it does show whether its levels have come down.
        decided=trace.label not in UNDECIDED or (trace.usable and BearingFault.UNLOCATED not in covered.faults),
        not_checked=covered.not_checked,
        covered=sorted({*map(str, covered.faults), *({BEARING_LEVEL} & trace.indicators.keys())}),
        bearings_hidden=covered.bearings_hidden,
        usual=usual,
        forecast=forecast,
        kind=_kind(result.signal),
        in_baseline=joins_baseline(trace, sensor.past, baseline),
        profile=profile.to_bytes() if profile else None,
    )


def _is_usable(result: SensorResult) -> bool:
    blinded = result.analysed and any(problem.blinding for problem in result.analysed.sensor_problems)
    return result.profile is not None and result.findings[0].label != Condition.STOPPED and not blinded


def _stored(finding: Finding, sensor: KnownSensor) -> Sign:
    said = [
        text
        for each in finding.support
        if isinstance(each, LastingRise | Warming | outlook.Outlook)
        for _, text in each.sentences()
    ]
    if not isinstance(finding.label, Condition):  # what names the fault comes before how it has grown
        said.insert(0, finding.reason)
    return Sign(
        label=finding.label,
        severity=finding.severity,
        point=sensor.name,
        reason=finding.reason if is_voted(finding) else " ".join(said) or finding.reason,
        action=finding.action,
        component=finding.component,
        suspect=finding.suspect,
        confidence=finding.confidence and round(finding.confidence, 3),
        excess=round(float(finding.excess), 3),
        urgency=finding.urgency,
    )


def _motion_limits(result: SensorResult, trace: Trace) -> dict[str, float]:
    """Those of its velocity or, for a probe, of its displacement."""
    if (gauge := gauge_of(result.analysed) if result.analysed else None) and gauge.unit == "µm":
        return {"alert": round(SINE_SWING * gauge.alert, 1), "danger": round(SINE_SWING * gauge.danger, 1)}
    if not (trace.calibrated and "velocity" in trace.indicators):
        return {}
    limits = result.analysed.limits if result.analysed else limits_for(result.signal.machine, trace.rpm, METER_TOP_HZ)
    return {"alert": limits.alert_mm_s, "danger": limits.danger_mm_s}


def _kind(signal: Signal) -> str:
    machine = signal.machine
    bearings = [round(mounted.bearing.bpfo, 2) for mounted in machine.bearings]
    return f"{machine.kind} {machine.power_kw} {bearings}" if bearings or machine.power_kw else ""
