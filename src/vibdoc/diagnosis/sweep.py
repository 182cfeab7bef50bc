"""A whole measurement, block by block: what stands at each sensor, and what they find together."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from vibdoc.core.evidence import Evidence
from vibdoc.core.labels import Condition, Label, Severity
from vibdoc.core.quantities import Quantity
from vibdoc.diagnosis.blockwise import blinded_by, examine_block
from vibdoc.diagnosis.context import ShownBlock
from vibdoc.diagnosis.field_tests import beside_a_test, tests_in
from vibdoc.diagnosis.finding import Finding
from vibdoc.diagnosis.opinions import Opinion
from vibdoc.diagnosis.overall import judge_overalls, profile_of_overalls
from vibdoc.diagnosis.panel import Networks, Panel, heard_by_networks
from vibdoc.diagnosis.profiles import baseline_profiles, points_with_baselines, profile_of
from vibdoc.recordings.measurement import Measurement, Signal
from vibdoc.recordings.profile import Profile
from vibdoc.table.blocks import Unusable, blocks_of
from vibdoc.table.point import Point

# Many blocks are many chances for a fluke, so a finding must be in this share of them, or be a sure alarm.
STANDING_SHARE, SURE_CONFIDENCE, SURE_BLOCKS = 0.25, 0.85, 3


@dataclass(frozen=True, eq=False)
class SensorResult:
    """The findings at one sensor, the leading one first. `analysed` is the block that shows it, if there is one."""

    signal: Signal
    findings: list[Finding]
    analysed: Point | None = None
    panel: Panel | None = field(default=None, repr=False)
    notes: tuple[Evidence, ...] = ()

    @property
    def point(self) -> Point | None:
        """`analysed`, where it has an envelope."""
        return self.analysed if self.analysed and self.analysed.envelopes else None

    @property
    def opinions(self) -> tuple[Opinion, ...]:
        """The networks', which run now unless the judge has asked them already."""
        return self.panel.opinions_at(self.signal) if self.panel else ()

    @property
    def rank(self) -> tuple[float, ...]:
        return *self.findings[0].rank, self.analysed.acceleration_g if self.analysed else 0

    @cached_property
    def profile(self) -> Profile | None:
        if self.signal.is_overall:
            return profile_of_overalls(self.signal)
        return profile_of(self.analysed) if self.analysed else None


def sweep(measurement: Measurement, networks: Networks | None) -> list[SensorResult]:
    """A result for each sensor."""
    # Only the worst block of each label is kept, so memory does not grow with the recording.
    worst: dict[Signal, dict[Label, SensorResult]] = {signal: {} for signal in measurement.signals}
    counts: dict[Signal, Counter[Label]] = {signal: Counter() for signal in measurement.signals}
    for result in _block_results(measurement, networks):
        label, own = result.findings[0].label, worst[result.signal]
        counts[result.signal][label] += 1
        own[label] = max(own.get(label, result), result, key=lambda each: each.rank)
    return [_standing(worst[signal], counts[signal]) for signal in measurement.signals]


def _block_results(measurement: Measurement, networks: Networks | None) -> Iterator[SensorResult]:
    earlier, running = baseline_profiles(measurement.signals), []
    tests = tests_in(measurement.signals)
    for signal in measurement.signals:
        if signal.recording.rpm == 0:
            stopped = Finding(Condition.STOPPED, Severity.UNKNOWN, "The stated speed is zero.", signal=signal)
            yield SensorResult(signal, [stopped])
        elif signal.is_overall:
            yield SensorResult(signal, [judge_overalls(signal, earlier.get(signal))])
        else:
            running.append(signal)
    for block in blocks_of(running):
        for each in block:
            if isinstance(each, Unusable):
                yield SensorResult(each.signal, [blinded_by(each.problem, each.signal)])
        points = points_with_baselines(block, earlier)
        panel = Panel(networks, heard_by_networks(points)) if networks else None
        for point, own in examine_block(points, panel.beliefs if panel else None).items():
            test = tests.get(point.signal.recording)
            if test and not (own := beside_a_test(test, point, own)):  # its levels are no reading of the machine
                yield SensorResult(point.signal, [blinded_by(test, point.signal)])
            else:
                yield SensorResult(point.signal, own, point, panel)


def _standing(worst: dict[Label, SensorResult], counts: Counter[Label]) -> SensorResult:
    if counts.total() == 1:
        return next(iter(worst.values()))

    def stands(result: SensorResult) -> bool:
        finding = result.findings[0]
        sure = (finding.confidence or 0) >= SURE_CONFIDENCE or counts[finding.label] >= SURE_BLOCKS
        return counts[finding.label] >= STANDING_SHARE * counts.total() or (finding.is_alarm and sure)

    standing = sorted(filter(stands, worst.values()), key=lambda each: each.rank, reverse=True) or list(worst.values())
    leader = replace(standing[0], findings=merged(result.findings for result in standing))
    if leader.point is None:
        return leader
    span, rate_hz = leader.point.span, leader.signal.recording.rate_hz
    start, end = Quantity(span.start / rate_hz, "s"), Quantity(span.stop / rate_hz, "s")
    shown = ShownBlock(start, end, Quantity(counts.total()), Quantity(counts[leader.findings[0].label]))
    return replace(leader, notes=(*leader.notes, shown))


def merged(groups: Iterable[list[Finding]]) -> list[Finding]:
    """Each fault of each component once, the most urgent first. With no alarm, the first group's leading finding."""
    findings = [finding for group in groups for finding in group]
    kept: list[Finding] = []
    for finding in sorted(findings, key=lambda each: each.rank, reverse=True):
        if finding.is_alarm and not any(_answers_for(graver, finding) for graver in kept):
            kept.append(finding)
    return kept or findings[:1]


def _answers_for(graver: Finding, finding: Finding) -> bool:
    """A level that fits no fault is taken for that of a graver one at another sensor."""
    is_a_level = finding.label == Condition.ABNORMAL and finding.rate_hz is None and finding.signal is not graver.signal
    return is_a_level or (graver.label, graver.component) == (finding.label, finding.component)
