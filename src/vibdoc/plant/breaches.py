"""A round's examination held to the plant's own limits, so that its pages and its report say what its findings do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from vibdoc.core.evidence import Evidence, Sentences
from vibdoc.core.labels import Condition, worst
from vibdoc.core.quantities import Quantity
from vibdoc.detectors.registry import INDICATORS
from vibdoc.diagnosis.diagnose import conclude
from vibdoc.diagnosis.finding import Finding
from vibdoc.diagnosis.sweep import SensorResult
from vibdoc.plant.judging import JudgedRound
from vibdoc.plant.limits import Breach, Limit, breaches, limits_for_reading


@dataclass(frozen=True)
class PassedLimit(Evidence):
    kind = "own_limit"
    method = "comparison with the plant's own limit"

    measure: str
    level: Quantity
    limit_name: str
    limit: Quantity

    def sentences(self) -> Sentences:
        yield "level", f"{self.measure}: {self.level}, above {self.limit_name} of {self.limit}."


def held_to(judged: JudgedRound, limits: Sequence[Limit]) -> JudgedRound:
    """Its readings stay as they are: they are held to the limits whenever they are read, so limits may change."""
    whole, passed, envelope_units = judged.examination, {}, {}
    for source, signals in judged.signals.items():
        readings = {reading.channel: reading for reading in judged.readings[source]}
        for signal in (each for each in signals if each.channel.name in readings):
            reading = readings[signal.channel.name]
            own = limits_for_reading(limits, reading.key, is_sure=reading.decided and reading.trace.calibrated)
            passed[signal] = breaches(reading.trace.indicators, own, reading.usual)
            envelope_units[signal] = reading.trace.envelope_unit
    if not (any(passed.values()) and whole.model.for_any_machine):
        return judged
    results = [
        _with_breaches(result, passed.get(result.signal, []), envelope_units.get(result.signal, ""))
        for result in whole.results
    ]
    return replace(judged, examination=conclude(whole.measurement, whole.model, results))


def _with_breaches(result: SensorResult, passed: Sequence[Breach], envelope_unit: str) -> SensorResult:
    findings = list(result.findings)
    for breach in passed:
        title, unit = INDICATORS[breach.measure].title, INDICATORS[breach.measure].unit
        unit = envelope_unit if breach.measure == "envelope" else unit
        evidence = PassedLimit(title, Quantity(breach.level, unit), breach.limit_name, Quantity(breach.limit, unit))
        if breach.grades_a_fault and (leading := findings[0]).is_alarm:
            basis = (
                leading.basis if leading.severity.rank >= breach.severity.rank else f"it is above {breach.limit_name}"
            )
            severity = worst(leading.severity, breach.severity)
            findings[0] = replace(leading, severity=severity, basis=basis, support=(*leading.support, evidence))
            continue
        reason = f"{'Its temperature' if not breach.grades_a_fault else 'A level'} is above {breach.limit_name}."
        own = Finding(
            breach.label, breach.severity, reason, signal=result.signal, support=(evidence,), suspect=breach.suspect
        )
        others = [each for each in findings if each.is_alarm or (not own.is_alarm and each.label == Condition.WATCH)]
        findings = sorted([*others, own], key=lambda each: each.rank, reverse=True)
    return replace(result, findings=findings)
