"""One block of a measurement: the judge's findings, what they leave over, and what each signal's quality allows."""

from collections.abc import Sequence
from dataclasses import replace

from vibdoc.core.labels import Condition, Severity
from vibdoc.detectors.gear import GearFault
from vibdoc.detectors.interface import View
from vibdoc.detectors.level import levels_of
from vibdoc.detectors.needs import LEVEL_OR_BASELINE
from vibdoc.detectors.registry import hides_bearings
from vibdoc.diagnosis.finding import Finding, inconclusive
from vibdoc.diagnosis.judge import Beliefs, judge
from vibdoc.diagnosis.quality import (
    has_only_noise,
    has_stray_knocks,
    is_instrument_noise,
    is_stopped,
    problems_of,
    too_narrow,
)
from vibdoc.diagnosis.remainder import remainder
from vibdoc.diagnosis.strikes import strikes
from vibdoc.diagnosis.weights import in_use
from vibdoc.recordings.checks import Problem
from vibdoc.recordings.measurement import Signal
from vibdoc.table.point import Point, SpeedSource, share_a_housing

ESTIMATED_SPEED = "a fault at an estimated speed"
SPECIAL_RULES = STRIKES, STRAY_KNOCKS = "strikes", "stray_knocks"  # what decides beside the signs


def _is_on(rule: str) -> bool:
    return rule not in in_use().switched_off


def blinded_by(problem: Problem, signal: Signal | None = None) -> Finding:
    return inconclusive(problem.reason, problem.remedy, problem, signal=signal)


def examine_block(points: Sequence[Point], beliefs: Beliefs | None = None) -> dict[Point, list[Finding]]:
    """Each point's findings, the leading one first. It has at least one."""
    found, settled = judge(points, beliefs), {}
    for point in points:
        own = [finding for finding in found if finding.signal is point.signal]
        if _is_on(STRIKES) and not any(finding.view == View.ENVELOPE for finding in own):
            own += filter(None, [strikes(point)])
        own += filter(None, [remainder(point, own)])
        settled[point] = [_rated(point, each) for each in _settled(point, own or [_clearance(point, points)])]
    return {point: _at_a_standstill(point, settled) or own for point, own in settled.items()}


def _at_a_standstill(point: Point, settled: dict[Point, list[Finding]]) -> list[Finding] | None:
    """An envelope that shows nothing cannot tell whether the machine ran. Another form from its housing can."""
    label = settled[point][0].label
    if not (point.is_envelope and (label.is_clear or label == Condition.INCONCLUSIVE)):
        return None
    there = [each for each in settled if share_a_housing(each, point) and not each.is_envelope]
    if there and all(settled[each][0].label == Condition.STOPPED or has_only_noise(each) for each in there):
        return [replace(each, signal=point.signal) for each in settled[there[0]] if not each.is_alarm]
    return None


def _clearance(point: Point, points: Sequence[Point]) -> Finding:
    """`healthy` needs both the bearing and the shaft covered, by any form of data from that housing."""
    there = [each for each in points if share_a_housing(each, point)]
    label, reason = Condition.NO_FAULT_SEEN, "No fault's pattern stands out"
    if not any(LEVEL_OR_BASELINE.is_met(each) for each in there if not each.is_envelope):
        lack = "an envelope alone does not show" if point.is_envelope else "with no unit nothing can be said of"
        reason = f"No bearing's pattern stands out, but {lack} the level and the shaft."
    elif all(map(too_narrow, there)):
        reason += ", but the bandwidth is too narrow to show a bearing defect before it has grown."
    elif all(
        too_narrow(each) or (each.envelopes is None and hides_bearings(each) and not each.is_probe) for each in there
    ):
        reason += ", but a spectrum alone does not show a bearing defect before it has grown."
    else:
        label = Condition.HEALTHY
        reason += ", and nothing has grown much since the baseline." if point.baseline else "."
    return Finding(label, Severity.NONE, reason, signal=point.signal, support=(levels_of(point),))


def reliability_key(point: Point, finding: Finding) -> str:
    """What a finding's confidence depends on beyond its own signs, if anything."""
    if finding.label.is_clear:
        return f"{finding.label} {'with' if point.baseline else 'without'} a baseline"
    if not finding.confidence:
        return ""
    return ESTIMATED_SPEED if point.speed_source == SpeedSource.ESTIMATED else str(finding.label)


def _rated(point: Point, finding: Finding) -> Finding:
    share = in_use().reliability.get(reliability_key(point, finding))
    return finding if share is None else replace(finding, confidence=(finding.confidence or 1.0) * share)


def _rests_on_ringing(finding: Finding) -> bool:
    """A slow gear's tooth knocks only a few times too, but its knocks are timed by the mesh."""
    return finding.view != View.VELOCITY and not isinstance(finding.label, GearFault)


def _knocked(point: Point) -> Finding:
    return Finding(
        Condition.WATCH,
        Severity.MINOR,
        "A few isolated knocks lift the high frequencies, as a bumped sensor or cable does.",
        signal=point.signal,
        next_step="Secure the sensor and its cable, and measure again. If the knocks stay, look for their source.",
        support=(levels_of(point),),
        view=View.ACCELERATION,
    )


def _settled(point: Point, findings: list[Finding]) -> list[Finding]:
    """A poor signal cannot be called healthy, but it hides no clear fault."""
    if _is_on(STRAY_KNOCKS) and any(map(_rests_on_ringing, findings)) and has_stray_knocks(point):
        findings = [_knocked(point) if _rests_on_ringing(each) else each for each in findings]
    findings = sorted(findings, key=lambda finding: finding.rank, reverse=True)
    blinding = [problem for problem in problems_of(point) if problem.blinding]
    if dead := [problem for problem in blinding if problem.problem == "dead_sensor"]:
        return [blinded_by(dead[0], point.signal)]
    if is_stopped(point) and not (findings[0].is_alarm and findings[0].view == View.ENVELOPE):
        reason = "The level is far below a running machine's, and the shaft's harmonics are absent."
        return [Finding(Condition.STOPPED, Severity.UNKNOWN, reason, signal=point.signal, support=(levels_of(point),))]
    if is_instrument_noise(point):
        return [blinded_by(blinding[-1], point.signal)]
    if alarms := [finding for finding in findings if finding.is_alarm]:
        return alarms
    if blinding and findings[0].label != Condition.WATCH:
        return [blinded_by(blinding[0], point.signal)]
    return findings[:1]
