"""What is too high, or far above its baseline, and is no named fault's."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from vibdoc.core.evidence import Evidence, Sentences
from vibdoc.core.labels import Condition, Fault, Label, Severity
from vibdoc.core.quantities import Quantity, hertz
from vibdoc.detectors.bearing import SurfaceFault
from vibdoc.detectors.interface import View
from vibdoc.detectors.level import Change, levels_of
from vibdoc.detectors.peaks import Peak, curve_of, peak_near, tallest_peaks
from vibdoc.detectors.registry import expected_lines
from vibdoc.detectors.sizes import (
    NOISE,
    WATCHED,
    Scale,
    Size,
    impacts_g,
    size_of_acceleration,
    size_of_envelope,
    size_of_motion,
)
from vibdoc.diagnosis import lasting
from vibdoc.diagnosis.finding import Finding
from vibdoc.diagnosis.grading import grade, is_alarming
from vibdoc.diagnosis.judge import concluded
from vibdoc.dsp.levels import conversion
from vibdoc.machine.components import MachineKind
from vibdoc.recordings.profile import BANDS_HZ, VELOCITY_ORDERS, centres
from vibdoc.recordings.recording import Recording
from vibdoc.table import thresholds as at
from vibdoc.table.change import baseline_lines, gain_of
from vibdoc.table.gauge import gauge_of, is_on_the_motor, scaled_g
from vibdoc.table.point import RINGING_HZ, Point

DOMINANT_PEAKS = 3
# vibdoc's own: a part that has grown matters once it is this share of the overall level.
NOTABLE_SHARE = 0.2
LINE_DRIFT = 0.02
# A band with fewer bins than this is mostly chance.
BAND_BINS = 12
SHAPE_FROM_HZ, SHAPE_BANDS = 150.0, 9
A_PART = Scale("only a part of the spectrum has grown", watch=0, minor=1)


@dataclass(frozen=True)
class DominantPeaks(Evidence):
    kind = "peaks"
    method = "the tallest peaks of the spectrum, beside the machine's lines"

    peaks: list[Peak]

    def sentences(self) -> Sentences:
        for peak in self.peaks:
            match = f"matches “{peak.match}”" if peak.match else "matches no known line"
            yield "lines", f"A peak of {peak.amplitude} stands at {peak.frequency}, {peak.order}, and {match}."
        if not self.peaks:
            yield "lines", "The vibration is random, with no dominant peak."


@dataclass(frozen=True)
class Growth(Evidence):
    kind = "growth"
    method = "the line or third-octave band that has grown most over the baseline"

    part: str
    frequency: Quantity
    rise: Quantity

    def sentences(self) -> Sentences:
        yield "change", f"The {self.part} at {self.frequency} is {self.rise} that of the baseline."


@dataclass(frozen=True)
class Reshaping(Evidence):
    kind = "reshaping"
    method = "each third-octave band over the baseline's, against the median of them"

    mean_change: Quantity

    def sentences(self) -> Sentences:
        yield "change", f"Against each other, the bands have risen or fallen by {self.mean_change} on average."


@dataclass(frozen=True)
class Excess:
    size: Size
    reason: str
    view: View = View.VELOCITY
    growth: Growth | Reshaping | lasting.LastingRise | None = None
    suspect: Label | None = None


def _of_motion(point: Point) -> Iterator[Excess]:
    gauge = gauge_of(point)
    name, now = ("displacement", point.swing_um) if point.is_probe else ("velocity", point.velocity_level)
    rise = point.rise_of(name, now)
    rise = rise and rise / gain_of(point)
    if size := size_of_motion(gauge, gauge.overall if gauge else now, rise):
        yield Excess(size, f"The vibration is {_state(rise, 'high')}, and no fault's pattern fits it.")


def _state(rise: float | None, otherwise: str) -> str:
    if rise is None or rise < at.STEADY_RISE:
        return otherwise
    return "far above the baseline's" if rise >= at.NOTABLE_RISE else "above the baseline's"


def _of_acceleration(point: Point) -> Iterator[Excess]:
    rise, machine = point.rise_within(), point.machine
    rise = rise and rise / gain_of(point)
    level = max(scaled_g(point, point.acceleration_g) / at.TONE_ALLOWANCE, scaled_g(point, point.roughness_g))
    if not (machine.has_gears or machine.has_drive):
        # Nothing is known to whine here, so loud tones are worth a look as well.
        level = max(level, min(scaled_g(point, point.high_frequency_g), at.HIGH_G))
    size = size_of_acceleration(level, rise)
    if rise is None:
        # With no history, a loud machine of unknown make may be loud by design.
        size = Size(excess=size.excess).measured(replace(NOISE, moderate=math.inf), level)
    if size:
        reason = f"The acceleration is {_state(rise, 'high for this speed')}, and no fault's pattern fits it."
        yield Excess(size, reason, View.ACCELERATION)
    elif gain_of(point) >= at.SUSPECT_GAIN:
        reason = "The whole spectrum has risen alike, as it does with another gain or sensor."
        yield Excess(WATCHED, reason, View.ACCELERATION)


def _of_envelope(point: Point) -> Iterator[Excess]:
    """A dry bearing is the usual cause, and on a pump cavitation is the next."""
    if size := size_of_envelope(impacts_g(point), point.rise):
        reason = f"The envelope is {_state(point.rise, 'high for this speed')}, with no comb of a bearing's part."
        if point.machine.kind == MachineKind.PUMP and not is_on_the_motor(point):
            reason += " If greasing does not lower it, the pump may be cavitating."
        yield Excess(size, reason, View.ENVELOPE, suspect=SurfaceFault.LUBRICATION)


def _size_of_part(rise: float, *, harmful: bool) -> Size:
    return Size(excess=rise / at.PART_ALARM_RISE / 4).measured(A_PART, harmful)


def _mm_s_per_g(hz: np.ndarray) -> np.ndarray:
    return conversion("g", "mm/s").at(hz)


def _of_a_line(point: Point) -> Iterator[Excess]:
    hz = centres(VELOCITY_ORDERS) * point.shaft_hz
    now = np.sqrt(np.convolve(np.nan_to_num(point.velocity_by_order) ** 2, np.ones(3), "same"))
    overall = point.velocity_level
    in_g = now / _mm_s_per_g(hz)
    notable = now > max(NOTABLE_SHARE * overall, 2 * at.FAINT_MM_S if point.calibrated else 0)
    notable |= in_g > 2 * NOTABLE_SHARE * point.acceleration_g
    # Below this, integration turns the sensor's own noise into velocity.
    notable &= hz > max(0.3 * point.shaft_hz, 5 * point.spectrum.step_hz, 3.0)
    hz, now = hz[notable], now[notable]
    # A line that slips, or that follows another shaft, moves a little between readings.
    around = baseline_lines(point, hz * (1 + np.arange(-LINE_DRIFT, LINE_DRIFT + 1e-9, 0.002))[:, None])
    assert around is not None and point.baseline is not None
    # Unbalance grows with up to the cube of the speed, and other lines move on or off a resonance.
    allowance = max(point.shaft_hz / point.baseline.shaft_hz, point.baseline.shaft_hz / point.shaft_hz) ** 3
    rises = now / (allowance * around.max(axis=0) + 1e-30)
    if rises.max(initial=0) >= at.PART_RISE:
        top = int(np.argmax(now * (rises >= at.PART_RISE)))
        peak = peak_near(point, curve_of(point, View.VELOCITY), hz[top], [])
        harmful = (
            now[top] > at.HARMLESS_MM_S
            if point.calibrated
            else rises[top] >= at.PART_ALARM_RISE and now[top] > at.MAIN_SHARE * overall
        )
        size = _size_of_part(rises[top], harmful=harmful)
        growth = Growth("line", peak.frequency, Quantity(float(rises[top]), "times"))
        if peak.stands_out:
            yield Excess(size, "One line has grown far above the baseline's.", View.VELOCITY, growth)


def _of_a_band(point: Point) -> Iterator[Excess]:
    assert point.baseline is not None
    before = np.pad(np.nan_to_num(point.baseline.bands, nan=np.inf), 1)
    # A tone near a band's edge crosses it when the speed changes.
    beside = np.nan_to_num(np.maximum(before[:-2], before[2:]), posinf=0)
    before = np.maximum(before[1:-1], 0.5 * beside) * gain_of(point)
    now = np.nan_to_num(point.bands)
    notable = (now > NOTABLE_SHARE * point.acceleration_g) & (np.diff(BANDS_HZ) > BAND_BINS * point.spectrum.step_hz)
    if point.calibrated:  # a low band is mostly one line, which moves with the speed and the flow
        hz = centres(BANDS_HZ)
        notable &= (hz > RINGING_HZ) | (now * _mm_s_per_g(hz) > at.HARMLESS_MM_S)
    rises = np.where(notable, now / (before + 1e-30), 0)
    top = int(rises.argmax())
    if rises[top] >= at.PART_RISE:
        harmful = rises[top] >= at.PART_ALARM_RISE and scaled_g(point, now[top]) > 0.5 * at.HIGH_G
        size = _size_of_part(rises[top], harmful=harmful)
        growth = Growth("band", hertz(round(centres(BANDS_HZ)[top])), Quantity(float(rises[top]), "times"))
        yield Excess(size, "One band has grown far above the baseline's.", View.ACCELERATION, growth)


def _of_shape(point: Point) -> Iterator[Excess]:
    """A structure that has cracked or come loose may grow quieter. So may a sensor that no longer sits well."""
    assert point.baseline is not None
    rises = (point.bands / (point.baseline.bands + 1e-30))[BANDS_HZ[:-1] > SHAPE_FROM_HZ]
    log_rises = np.log(rises[rises > 0])
    if len(log_rises) < SHAPE_BANDS:
        return
    rise = float(np.exp(np.median(log_rises)))
    change = float(np.exp(np.abs(log_rises - np.log(rise)).mean()))
    if change >= at.RESHAPED:
        reason = "The spectrum has another shape than the baseline's, as after a change of the structure or the mount."
        yield Excess(WATCHED, reason, View.ACCELERATION, Reshaping(Quantity(change, "times")))
    elif point.calibrated and rise < at.TOO_QUIET and isinstance(point.signal.baseline, Recording):
        # A plant judges such a fall itself, by more than one earlier reading.
        reason = "The whole spectrum has fallen alike, as it does with another gain, unit or sensor."
        yield Excess(WATCHED, reason, View.ACCELERATION)


def _of_history(point: Point) -> Iterator[Excess]:
    for each in lasting.lasting_at(point)[:1]:
        yield Excess(each.size, lasting.REASON, each.view, each.evidence, each.indicator.fault)


def _suspect(peaks: list[Peak]) -> Label | None:
    return peaks[0].fault if peaks and peaks[0].match and not peaks[0].match.endswith("×") else None


def _excesses(point: Point) -> list[Excess]:
    if point.is_envelope:
        return list(_of_envelope(point))
    if any(each.problem == "settling" and each.blinding for each in point.sensor_problems):
        return []  # its levels are mostly drift
    # A probe's acceleration is only its noise, differentiated twice.
    measures = [_of_motion] if point.is_probe else [_of_motion, _of_acceleration]
    if point.baseline:
        measures += [_of_a_line] if point.is_probe else [_of_a_line, _of_a_band, _of_shape]
    return [each for measure in measures for each in measure(point)]


def remainder(point: Point, findings: list[Finding]) -> Finding | None:
    """The gravest excess that the point's own `findings` do not answer for. Their suspect is its suspect."""
    excesses = [*_excesses(point), *(() if any(each.is_alarm for each in findings) else _of_history(point))]
    excess = max(excesses, key=lambda each: (each.size.step, each.growth is not None), default=None)
    if excess is None or any(_answers_for(finding, excess) for finding in findings):
        return None
    curve, lines = curve_of(point, excess.view), expected_lines(point)
    peaks = tallest_peaks(point, curve, lines, DOMINANT_PEAKS, (0.3 * point.own_shaft_hz, np.inf))
    if isinstance(excess.growth, Growth) and excess.growth.part == "line":
        grown = peak_near(point, curve, excess.growth.frequency.value, lines)
        peaks = [grown, *(peak for peak in peaks if peak != grown)][:DOMINANT_PEAKS]
    if _are_a_named_faults(point, peaks, excess, findings):
        return None
    change = excess.growth or Change.of(point)
    suspected = (each for each in findings if each.suspect and not each.is_alarm)
    watched = max(suspected, key=lambda each: each.excess, default=None)
    finding = Finding(
        Condition.ABNORMAL,
        Severity.NONE,
        excess.reason,
        signal=point.signal,
        next_step=(excess.suspect or Condition.ABNORMAL).test,
        support=(*filter(None, [change]), DominantPeaks(peaks), levels_of(point)),
        suspect=excess.suspect or _suspect(peaks) or (watched.suspect if watched else None),
        view=excess.view,
    )
    return concluded(finding, excess.size)


def _are_a_named_faults(point: Point, peaks: list[Peak], excess: Excess, findings: list[Finding]) -> bool:
    """Tall lines raise the acceleration too, and their fault is graded by their velocity."""
    named = {type(finding.label) for finding in findings if finding.is_alarm and isinstance(finding.label, Fault)}
    lines_g = math.hypot(*(peak.amplitude.value for peak in peaks if type(peak.fault) in named))
    return excess.view == View.ACCELERATION and lines_g >= at.MAIN_SHARE * point.acceleration_g


def _answers_for(finding: Finding, excess: Excess) -> bool:
    """A named alarm answers for all but a graver level, since that would be a second fault's."""
    if not finding.is_alarm:
        return not is_alarming(excess.size)
    if excess.view != View.VELOCITY and finding.view != View.VELOCITY:
        return True
    graded = grade(excess.size)
    return (finding.severity.rank, finding.must_stop) >= (graded.severity.rank, graded.must_stop)
