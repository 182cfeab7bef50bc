"""Tools on the verdict: what it is, how sure and how bad, why, and where."""

import math
from dataclasses import dataclass
from typing import Annotated

from langchain_core.tools import tool

from vibdoc.core.evidence import Evidence, Sentences, Statement, statements_on
from vibdoc.core.labels import Condition, Label, Severity
from vibdoc.core.quantities import Quantity, mm_per_s
from vibdoc.core.wording import listed, quoted
from vibdoc.detectors.registry import label_named
from vibdoc.diagnosis.contests import SAME_RATE
from vibdoc.diagnosis.finding import Finding
from vibdoc.diagnosis.sweep import SensorResult
from vibdoc.explain.attribution import Shares
from vibdoc.kb.topics import criteria_of
from vibdoc.reports.standings import standing_of, standings_of
from vibdoc.tools.case import Case
from vibdoc.tools.interface import (
    ByWords,
    Limit,
    OpenCase,
    Premise,
    Reply,
    concluded,
    in_brief,
    of_kind,
    on_finding,
    said,
    sentence,
    yes_or_no,
)
from vibdoc.tools.stages import stage_of

_ON_GAPS = ByWords({True: r"\bnot\b|cannot|miss|skip|unable|overlook|blind|gaps?\b|hid"})
MOST_REASONS, MOST_SENSORS, MOST_GAPS = 4, 8, 6


@dataclass(frozen=True)
class Soundness(Evidence):
    kind = "soundness"
    method = "the verdict, as an answer to the question"

    fault_label: Label
    premise: Premise
    stale: bool = False

    def sentences(self) -> Sentences:
        if self.fault_label.is_alarm:
            yield "soundness", f"{yes_or_no(self.premise, faulty=True)}something is wrong."
        elif self.fault_label == Condition.HEALTHY:
            looks = "looked sound when it was last measured" if self.stale else "looks sound"
            yield "soundness", f"{yes_or_no(self.premise, faulty=False)}it {looks}."
        elif self.fault_label == Condition.NO_FAULT_SEEN:
            yield "soundness", "Nothing shows, but the reading could check only a part of the machine."


@dataclass(frozen=True)
class SensorFinding(Evidence):
    kind = "sensor"
    method = "the leading finding at one sensor"

    place: str
    fault_label: Label
    severity: Severity
    velocity: Quantity | None
    is_echo: bool  # of a defect that lies at another sensor

    def sentences(self) -> Sentences:
        grade = f" ({self.severity})" if self.fault_label.is_alarm else ""
        level = f", at {self.velocity}" if self.velocity else ""
        shows = "only hears it" if self.is_echo else f"shows {self.fault_label.phrase}{grade}"
        yield "sensor", f"{quoted(self.place)} {shows}{level}."


@dataclass(frozen=True)
class Summary(Evidence):
    kind = "summary"
    method = "the verdict in plain words"

    machine: str
    fault_label: Label
    severity: Severity
    in_bearing: bool
    action: str
    further: tuple[Label, ...]

    def sentences(self) -> Sentences:
        machine, label = quoted(self.machine) if self.machine else "the machine", self.fault_label
        if label.is_alarm:
            fault = f"a bearing problem ({label.phrase})" if self.in_bearing else label.phrase
            also = f", and also {listed([each.phrase for each in self.further])}" if self.further else ""
            grade = "" if self.severity == Severity.UNKNOWN else f", which is {self.severity} at present"
            yield "summary", sentence(f"{machine} has {fault}{grade}{also}")
        else:
            yield "summary", sentence(f"the vibration check of {machine} found {label.phrase}")
        more = "".join(f", and {each.task}" for each in self.further)
        yield "action", f"We should {self.action[0].lower()}{self.action[1:-1]}{more}."


@dataclass(frozen=True)
class Gaps(Evidence):
    kind = "gaps"
    method = "the checks that could not be made"

    not_checked: tuple[str, ...]  # each with its cause in brackets

    def sentences(self) -> Sentences:
        subjects = [gap.partition(" (")[0] for gap in self.not_checked]
        if subjects:
            yield "coverage", f"Not checked: {listed(subjects[:MOST_GAPS] + ['more'] * bool(subjects[MOST_GAPS:]))}."


def unchecked(case: Case) -> list[Statement]:
    return said(Gaps(tuple(case.verdict.not_checked)))


def _supporting(case: Case) -> list[Statement]:
    return said(*case.verdict.conclusions[0].support)[:MOST_REASONS]


def _attribution(case: Case, label: Label) -> list[Shares]:
    attribution = case.attribution(label)
    return [attribution.evidence] if attribution else []


def _sensor_finding(result: SensorResult, of_machine: list[Finding]) -> SensorFinding:
    finding, velocity_mm_s = result.findings[0], result.analysed and result.analysed.velocity_mm_s
    rates_elsewhere = [each.rate_hz for each in of_machine if each.rate_hz and each.signal is not result.signal]
    is_own = any(each.signal is result.signal for each in of_machine)
    is_echo = not is_own and any(math.isclose(finding.rate_hz or 0, hz, rel_tol=SAME_RATE) for hz in rates_elsewhere)
    return SensorFinding(
        result.signal.name, finding.label, finding.severity, mm_per_s(velocity_mm_s) if velocity_mm_s else None, is_echo
    )


@tool
def diagnose(case: OpenCase, premise: Premise | None = None) -> Reply:
    """Tell what is wrong with the machine, or that nothing is."""
    label = case.verdict.fault_label
    direct = said(Soundness(label, premise)) if premise else []
    place = concluded(case, "place")[-1:] if len(case.examination.measurement.signals) > 1 and label.is_alarm else []
    # Where nothing is named, the reader must know why, and what could have been missed.
    doubts = [] if label.is_alarm else statements_on(("check",), case.verdict.evidence)[:2] + unchecked(case)
    rest = concluded(case, "reason", "severity", "further") + doubts + concluded(case, "action")
    return Reply(direct + concluded(case, "fault") + place + rest, background=case.verdict.evidence)


@tool
def assess_confidence(case: OpenCase) -> Reply:
    """Tell how sure the verdict is, and whether the signal was good enough."""
    evidence = case.verdict.evidence
    sureness = concluded(case, "confidence") or said(Limit("No confidence is fitted for this verdict, so I give none."))
    grounds = concluded(case, "fault", "reason") + statements_on(("classifier", "check"), evidence)
    limits = concluded(case, "next_step") + ([] if case.verdict.fault_label.is_alarm else unchecked(case))
    return Reply(sureness + grounds + limits, background=evidence)


@tool
def list_checks(case: OpenCase, gaps_first: Annotated[bool, _ON_GAPS] = False) -> Reply:
    """Tell which checks were made, and which could not be."""
    coverage, skipped = concluded(case, "coverage"), len(case.verdict.not_checked)
    none_skipped = said(Limit("No check was left out, but vibration does not show every fault."))
    made, gaps = (coverage[:-skipped], coverage[-skipped:]) if skipped else (coverage, none_skipped)
    return Reply((gaps + made if gaps_first else made + gaps) + statements_on(("check",), case.verdict.evidence))


@tool
def explain(case: OpenCase, fault: str | None = None) -> Reply:
    """Give the reasons for the verdict: the physical evidence and the SHAP attribution."""
    further = [each for each in case.verdict.conclusions[1:] if each.fault_label == fault]
    attribution = _attribution(case, label_named(fault or case.verdict.fault_label))
    if further:
        reasons = statements_on(("further", "finding_reason"), further) + said(*further[0].support)[:MOST_REASONS]
    else:
        reasons = concluded(case, "fault", "reason") + _supporting(case)
    return Reply(reasons + statements_on(("attribution",), attribution)[:1], background=list(attribution))


@tool
def locate_sensor(case: OpenCase) -> Reply:
    """Tell which sensor, bearing or place shows the finding, and what each of the others shows."""
    examination = case.examination
    sensors = [_sensor_finding(result, examination.findings) for result in examination.results[:MOST_SENSORS]]
    alone = [Limit("With one sensor, the place cannot be compared with others.")] if len(sensors) == 1 else []
    by_sensor = [each for each in _attribution(case, case.verdict.fault_label) if each.node_kind == "sensor"]
    nodes = [] if alone else statements_on(("node",), by_sensor)[:1]
    return Reply(said(sensors[0]) + concluded(case, "place")[:-1] + said(*sensors[1:], *alone) + nodes)


@tool
def assess_severity(case: OpenCase, fault: str | None = None, stage: bool = False) -> Reply:
    """Tell how bad or urgent the fault is, and on what that grade rests; or the `stage` of a bearing's damage."""
    if stage:
        return Reply(said(*stage_of(case)) + concluded(case, "fault", "severity"))
    levels = of_kind(case.verdict.evidence, "levels", "change")
    if fault in [each.fault_label for each in case.verdict.conclusions[1:]]:
        return Reply(on_finding(case, fault, "fault", "severity", "grade", "action"))
    grade = concluded(case, "grade") or concluded(case, "severity")
    support = _supporting(case)[:1] if case.verdict.fault_label.is_alarm else []
    measured = statements_on(("velocity",), levels) + statements_on(("change",), levels)[:1]
    return Reply(grade + in_brief(case) + support + measured + concluded(case, "action"))


@tool
def summarise(case: OpenCase) -> Reply:
    """Say the verdict in two plain sentences, for a manager or an operator."""
    verdict, name = case.verdict, case.examination.measurement.machine.name
    in_bearing = "bearing" in verdict.component and "bearing" not in verdict.fault_label.phrase
    further = tuple(each.fault_label for each in verdict.conclusions[1:] if each.fault_label.is_alarm)
    return Reply(
        said(Summary(name, verdict.fault_label, verdict.severity, in_bearing, verdict.maintenance_action, further))
    )


@tool
def assess_reliability(case: OpenCase) -> Reply:
    """Give each network's test scores, and the five metrics that tell whether its explanations can be trusted."""
    standings = standings_of(case.examination) or [standing_of(case.examination.model)]
    unmet = [metric.name for each in standings for metric in each.reliability.metrics if not metric.passed]
    scores = [each.performance for each in standings] + [each.reliability for each in standings]
    return Reply(said(*scores, *(criteria_of(unmet[0])[:1] if unmet else [])))
