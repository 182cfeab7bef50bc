"""Whether a recording could have shown a fault at all. `healthy` is a claim too, and needs one that could."""

import numpy as np

from vibdoc.core.quantities import Quantity, hertz
from vibdoc.detectors.faults.impacts import EARLY_DAMAGE_HZ
from vibdoc.dsp.spectra import Spectrum
from vibdoc.dsp.speed import MAX_SPEED_ERROR
from vibdoc.recordings.checks import Problem
from vibdoc.table.gauge import scaled_g
from vibdoc.table.impacts import COMB_REVOLUTIONS, can_hear_impacts, may_have_rolling_bearings
from vibdoc.table.locked import SHARP_IMPULSIVENESS, SOUND_IMPULSIVENESS
from vibdoc.table.point import Point, SpeedSource, once_per_point
from vibdoc.table.thresholds import CLEAR, HIGH_G, STOPPED_G, STOPPED_MM_S, STOPPED_SHARE

# The cage turns four times in these, which is the least that shows a swell with it.
HEALTHY_REVOLUTIONS = 10
ADVISED_REVOLUTIONS = 30
# Below this the housings of real test rigs ring no more, and most of their clear defects leave no trace.
BEARING_TOP_HZ = 2400.0
# Up to this a quarter of them still hide, which only a baseline of the same point makes up for.
FIRST_READING_TOP_HZ = 3500.0
# Analysers sample at this many times their Fmax.
SAMPLES_PER_CYCLE = 2.56
_SLOW_HZ = 15.0  # a slower machine may be quieter than a stopped one's limits
# A structure has resonances. A floor that keeps this close to a straight line, in dB, has none.
FEATURELESS_DB = 1.5
# Noise this loud is never an instrument's own.
ROARING_G = 3.0
# With this kurtosis, a waveform's few knocks are plain to see. More of them than this have a rate.
KNOCKED_KURTOSIS, FEW_KNOCKS = 15.0, 5
ONLY_NOISE, TOO_NARROW = "only_noise", "rate_too_low"
# A wireless sensor's own noise stays below this, in g RMS.
SENSOR_NOISE_G = 0.05


@once_per_point
def problems_of(point: Point) -> list[Problem]:
    found = [*point.sensor_problems, _no_speed(point), _too_short(point), too_narrow(point), _only_noise(point)]
    return [problem for problem in found if problem]


def _no_speed(point: Point) -> Problem | None:
    if point.speed_source != SpeedSource.UNKNOWN:
        return None
    reason = "The speed is not stated, and the spectrum does not show it, so only the level could be judged."
    return Problem("no_speed", reason, "Give the shaft speed (rpm), and diagnose again.")


def _too_short(point: Point) -> Problem | None:
    if point.revolutions >= HEALTHY_REVOLUTIONS or point.speed_source == SpeedSource.UNKNOWN:
        return None
    # Measuring again helps only where a longer reading would clear the bearings.
    could_clear = point.has_waveform and may_have_rolling_bearings(point.machine) and not too_narrow(point)
    blinding = could_clear or point.revolutions < COMB_REVOLUTIONS
    if point.signal.exported:
        return Problem(
            "too_few_revolutions",
            "The spectrum is too coarse to part the shaft's lines from those beside them.",
            "Take more lines, or a lower Fmax.",
            blinding=blinding,
            revolutions=Quantity(point.revolutions),
        )
    return Problem(
        "too_few_revolutions",
        "The recording is too short: its few revolutions show only its levels and the clearest faults.",
        "Measure again for longer.",
        blinding=blinding,
        revolutions=Quantity(point.revolutions),
        duration_needed=Quantity(float(f"{ADVISED_REVOLUTIONS / point.own_shaft_hz:.2g}"), "s"),
    )


def too_narrow(point: Point) -> Problem | None:
    """A slow shaft's defects are so far apart that they show in any band which is many times their rate."""
    if not may_have_rolling_bearings(point.machine) or point.is_envelope or point.is_probe:
        return None
    mounts = point.mounts
    fastest_hz = max((m.bearing.bpfi * m.shaft.ratio * point.shaft_hz for m in mounts), default=5 * point.own_shaft_hz)
    ringing_hz = FIRST_READING_TOP_HZ if point.baseline is None else BEARING_TOP_HZ
    if point.top_hz >= max(min(ringing_hz, 100 * fastest_hz), 4 * fastest_hz):
        return None
    needed_hz = max(EARLY_DAMAGE_HZ, round(4 * fastest_hz, -3) + 1000)
    return Problem(
        TOO_NARROW,
        "The bandwidth is too narrow to show a bearing defect before it has grown.",
        "To check the bearings, take an envelope or a higher Fmax.",
        blinding=False,
        bandwidth=hertz(round(point.top_hz)),
        bandwidth_needed=hertz(needed_hz),
        rate_needed=hertz(SAMPLES_PER_CYCLE * needed_hz),
    )


def _has_a_line(spectrum: Spectrum, bins: slice) -> bool:
    """Rayleigh noise passes this many times its median in fewer than one of a hundred recordings."""
    heights = spectrum.magnitude[bins]
    return bool(np.any(heights > 1.1 * np.sqrt(np.log2(100 * len(heights) + 1)) * spectrum.floor[bins]))


def _only_noise(point: Point) -> Problem | None:
    if point.speed.confirmed or point.is_envelope:
        return None
    spectrum, turns = point.spectrum, point.revolutions
    at_its_speed = slice(int(turns * (1 - MAX_SPEED_ERROR)), int(turns * (1 + MAX_SPEED_ERROR)) + 2)
    if _has_a_line(spectrum, slice(16, spectrum.used_bins)) or _has_a_line(spectrum, at_its_speed):
        return None
    reason = "The recording holds only noise, with no line of a turning machine."
    return Problem(ONLY_NOISE, reason, "Check the sensor's mount and that the machine runs, and measure again.")


def has_only_noise(point: Point) -> bool:
    return any(problem.problem == ONLY_NOISE for problem in problems_of(point))


def is_instrument_noise(point: Point) -> bool:
    """No line, no resonance and no impact: whatever its level, it did not come through a machine."""
    if not has_only_noise(point) or point.envelopes is None:
        return False
    spectrum = point.spectrum
    bins = np.geomspace(max(spectrum.used_bins // 16, 1), spectrum.used_bins - 1, 24)
    floor_db = 20 * np.log10(spectrum.floor[bins.astype(np.intp)] + 1e-30)
    straight_db = np.polyval(np.polyfit(np.log(bins), floor_db, 1), np.log(bins))
    roaring = point.calibrated and point.roughness_g > ROARING_G
    steady = point.envelopes.impulsiveness < 1.5 * SOUND_IMPULSIVENESS
    return float(np.std(floor_db - straight_db)) < FEATURELESS_DB and steady and not roaring


def has_stray_knocks(point: Point) -> bool:
    """A few knocks, as on the sensor or its cable, that lift the level of an otherwise quiet signal."""
    if not can_hear_impacts(point) or not point.has_waveform or point.spectrum.kurtosis < KNOCKED_KURTOSIS:
        return False
    comb = point.analysis.leader
    repeats = comb.strength >= CLEAR and comb.hz > FEW_KNOCKS * point.spectrum.step_hz
    loud_anyway = scaled_g(point, point.roughness_g) * point.spectrum.quiet_share >= HIGH_G
    return not (repeats or loud_anyway or point.analysis.envelopes.lasting_impulsiveness > SHARP_IMPULSIVENESS)


def _is_silent(point: Point) -> bool:
    """Whether its rolling bearings make no noise. What shakes it then comes through the floor."""
    could_hear = point.mounts and point.top_hz >= FIRST_READING_TOP_HZ and point.own_shaft_hz >= _SLOW_HZ
    return bool(could_hear) and scaled_g(point, point.high_frequency_g) < STOPPED_G


def is_stopped(point: Point) -> bool:
    """Whether it is far quieter than a running machine or than its baseline, with no harmonics of its own shaft."""
    is_still = point.velocity_mm_s is not None and point.velocity_mm_s < STOPPED_MM_S
    if is_still and _is_silent(point):
        return True
    if point.is_envelope:
        return (point.rise or 1) < STOPPED_SHARE and not point.speed.confirmed
    if point.speed.confirmed:
        return False
    if point.calibrated and point.acceleration_g < SENSOR_NOISE_G and has_only_noise(point):
        return is_still or is_instrument_noise(point)
    if point.rise:
        return point.rise < STOPPED_SHARE
    return is_still and point.acceleration_g < STOPPED_G * min(1.0, point.own_shaft_hz / _SLOW_HZ)
