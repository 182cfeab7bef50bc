"""Recordings of a follow-up test, whose ringing or peak must not pass for a fault."""

from collections.abc import Sequence

from vibdoc.detectors.interface import View
from vibdoc.diagnosis.finding import Finding
from vibdoc.dsp.bumps import is_bump_test
from vibdoc.dsp.criticals import critical_passed
from vibdoc.recordings.checks import Problem
from vibdoc.recordings.measurement import Signal
from vibdoc.recordings.recording import Recording
from vibdoc.table.blocks import has_sharp_shaft_line
from vibdoc.table.changing_speed import measured_rotation
from vibdoc.table.point import Point

BUMP_TEST = Problem(
    "bump_test",
    "The recording is a bump test: a machine at rest is struck, and rings.",
    "Run `vibdoc resonance` on it for the natural frequencies, and measure again with the machine running.",
)
RUN_UP = Problem(
    "run_up",
    "The recording is a run-up or a coast-down through a critical speed, whose peak is no fault of the shaft.",
    "Run `vibdoc resonance` on it for the critical speeds, and measure again at a steady speed.",
)
MOST_SAMPLES = 2**22  # of the start of a recording


def _test_in(signal: Signal) -> Problem | None:
    recording, span = signal.recording, slice(0, MOST_SAMPLES)
    samples, rpm = signal.channel.samples[span], recording.rpm or signal.machine.rpm
    stated_hz = rpm / 60 if rpm else None
    if is_bump_test(samples, recording.rate_hz, stated_hz):
        return BUMP_TEST
    rotation, _ = measured_rotation(signal, span) or (None, "")
    return RUN_UP if critical_passed(samples, recording.rate_hz, rotation, signal.channel.unit, stated_hz) else None


def tests_in(signals: Sequence[Signal]) -> dict[Recording, Problem]:
    """The test that each recording is, where any of its waveforms shows one."""
    waveforms = (each for each in signals if len(each.channel.samples) and not each.channel.envelope)
    return {each.recording: test for each in waveforms if (test := _test_in(each))}


def beside_a_test(test: Problem, point: Point, findings: list[Finding]) -> list[Finding]:
    """What stands of a point's findings. A bearing strikes in a run-up too, and a shaft that turns is not at rest."""
    if test is BUMP_TEST and has_sharp_shaft_line(point):
        return findings
    return [each for each in findings if test is RUN_UP and each.is_alarm and each.view == View.ENVELOPE]
