"""One sensor over one block of time. Each spectrum and level is computed once, and shared by all who need it."""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property, wraps
from typing import Any, TypeVar

import numpy as np

from vibdoc.core.evidence import Evidence
from vibdoc.core.units import Dimension, dimension_of, factor
from vibdoc.dsp.envelope import Envelopes
from vibdoc.dsp.levels import SLOW_HZ, band_level, conversion, is_motion, velocity_band_hz
from vibdoc.dsp.lines import HANN_BANDWIDTH_BINS, LineSpectra
from vibdoc.dsp.spectra import Spectrum
from vibdoc.dsp.speed import USUAL_MAINS_HZ, Speed
from vibdoc.machine.components import Machine, MountedBearing, Shaft
from vibdoc.machine.limits import BAND_TOP_HZ, Limits, limits_for
from vibdoc.recordings.checks import Problem
from vibdoc.recordings.measurement import Signal
from vibdoc.recordings.profile import BANDS_HZ, VELOCITY_ORDERS, Profile
from vibdoc.table.analysis import Analysis, sorted_out

# Readings within this share of each other's speed can be compared.
LIKE_SPEED = 0.15
HIGH_FREQUENCY_HZ = 1000.0
CLAIMED_WIDTH = 0.006  # of its frequency, to either side of a line that a fault explains
RINGING_HZ = 500.0  # below this a machine moves as a whole
_LINE_SIGMAS = 4.0
_SWING_QUANTILES = 0.001, 0.999  # so that a scratch on the shaft or a spike does not count
Result = TypeVar("Result")


class SpeedSource(StrEnum):
    STATED = "stated"
    ESTIMATED = "estimated"
    TRACKED = "tracked"  # it changed, and the samples were taken anew at even angles of the shaft
    UNKNOWN = "unknown"  # a nominal speed stands in, and only levels can be judged


def machine_mains_hz(machine: Machine) -> tuple[float, ...]:
    return (machine.mains_hz,) if machine.mains_hz else USUAL_MAINS_HZ


@dataclass(frozen=True, eq=False)
class Point:
    """`speed` is the machine's, which a shaft's ratio multiplies. An exported spectrum has no `envelopes`.

    A collector's envelope has nothing but them: its `spectrum` is the envelope's, in the collector's unit.
    """

    signal: Signal
    span: slice
    spectrum: Spectrum
    line_spectrum: LineSpectra
    envelopes: Envelopes | None
    speed: Speed
    speed_source: SpeedSource = SpeedSource.STATED
    sensor_problems: tuple[Problem, ...] = ()
    notes: tuple[Evidence, ...] = ()
    earlier: Profile | None = field(default=None, repr=False)
    _remembered: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def machine(self) -> Machine:
        return self.signal.machine

    @property
    def unit(self) -> str | None:
        return self.signal.channel.unit

    @cached_property
    def calibrated(self) -> bool:
        return is_motion(self.unit) and not self.is_envelope

    @property
    def is_envelope(self) -> bool:
        return self.signal.channel.envelope

    @property
    def has_waveform(self) -> bool:
        """Whether it has the samples of the vibration itself."""
        return self.envelopes is not None and not self.is_envelope

    @cached_property
    def is_probe(self) -> bool:
        """Whether it is a shaft's displacement, as any is that is not known to be of a rolling bearing's housing."""
        return dimension_of(self.unit) is Dimension.DISPLACEMENT and not self.mounts

    @cached_property
    def mounts(self) -> tuple[MountedBearing, ...]:
        """The rolling bearings that it may be on."""
        return self.machine.bearings_at(self.signal.sensor)

    @cached_property
    def own_shaft(self) -> Shaft:
        return self.machine.shaft_at(self.signal.sensor)

    @property
    def shaft_hz(self) -> float:
        return self.speed.shaft_hz

    @cached_property
    def own_shaft_hz(self) -> float:
        """The speed of the shaft under the sensor."""
        return self.shaft_hz * self.own_shaft.ratio

    @property
    def revolutions(self) -> float:
        return self.own_shaft_hz / self.spectrum.step_hz

    @cached_property
    def top_hz(self) -> float:
        """Where the signal ends, which a filter may put far below half the rate."""
        if not self.has_waveform:
            return self.spectrum.rate_hz / 2
        return min(self.spectrum.used_bins * self.spectrum.step_hz, self.spectrum.rate_hz / 2)

    @cached_property
    def known_hz(self) -> list[float]:
        return list(self.machine.known_lines_hz(self.shaft_hz).values())

    @cached_property
    def locked_rates_hz(self) -> list[float]:
        """The rates of all that strikes without slip: the shafts, the machine's own lines and the mains."""
        mains = [2 * hz for hz in machine_mains_hz(self.machine)]
        if not self.speed.exact:
            return [*(hz for hz in self.known_hz if hz > self.shaft_hz), *mains]
        # The multiples of a slow shaft or a belt lie so close together that any comb would be on one.
        return [self.own_shaft_hz, *(hz for hz in (self.shaft_hz, *self.known_hz) if hz >= self.own_shaft_hz), *mains]

    @cached_property
    def analyses(self) -> list[tuple[MountedBearing | None, Analysis]]:
        """One for each kind of bearing that the sensor may hear, at the speed of that bearing's shaft."""
        assert self.envelopes is not None, "an exported spectrum has no envelope"
        distinct: dict[object, MountedBearing | None] = {}
        for each in self.mounts:
            distinct.setdefault((each.bearing, each.shaft.ratio), each)
        found = []
        for mount in distinct.values() or [None]:
            ratio = mount.shaft.ratio if mount else self.own_shaft_hz / self.shaft_hz
            speed = replace(self.speed, shaft_hz=ratio * self.shaft_hz, stated_hz=ratio * self.speed.stated_hz)
            bearing = mount.bearing if mount else None
            found.append((mount, sorted_out(self.spectrum, self.envelopes, speed, bearing, self.locked_rates_hz)))
        # What one bearing cannot place, another of the machine's may.
        return sorted(found, key=lambda each: each[1].located_strength, reverse=True)

    @property
    def mount(self) -> MountedBearing | None:
        return self.analyses[0][0]

    @property
    def analysis(self) -> Analysis:
        return self.analyses[0][1]

    @cached_property
    def hz(self) -> np.ndarray:
        return np.arange(len(self.spectrum.bins)) * self.spectrum.step_hz

    def amplitudes(self, unit: str) -> np.ndarray:
        """The RMS amplitude of a line at each of `hz`, in any unit of motion."""
        return self.spectrum.amplitude * (self.spectrum.rms / np.sqrt(2)) * conversion(self.unit, unit).at(self.hz)

    def lines(self, hz: np.ndarray, unit: str, width: float = 0.004) -> np.ndarray:
        """The RMS amplitude of the lines within `width` of some low frequencies, less the noise under them."""
        peaks = self.line_spectrum.read(hz, width).amplitude(1.0)[0]
        return peaks * (self.spectrum.rms / np.sqrt(2)) * conversion(self.unit, unit).at(hz)

    def phase_to(self, other: "Point", hz: float) -> float | None:
        """Radians between their lines at a frequency, or None unless both were sampled together."""
        recording = self.signal.recording
        if recording is not other.signal.recording or not recording.simultaneous or self.span != other.span:
            return None
        return (
            cmath.phase(self.spectrum.phasor(hz) * other.spectrum.phasor(hz).conjugate()) if self.has_waveform else None
        )

    def level(self, unit: str, low_hz: float, high_hz: float) -> float:
        return band_level(self.spectrum, self.unit, unit, low_hz, high_hz)

    def _band_levels(self, unit: str, edges_hz: np.ndarray) -> np.ndarray:
        """RMS between each two edges, and NaN where the signal has ended."""
        converted, step_hz = conversion(self.unit, unit), self.spectrum.step_hz
        if self.is_envelope:
            return np.full(len(edges_hz) - 1, np.nan)
        total = self.spectrum.power_below(np.maximum(edges_hz, 1.5 * step_hz), derivative=converted.derivative)
        total[edges_hz / step_hz > int(self.top_hz / step_hz) - 0.5] = np.nan
        return converted.scale * np.sqrt(np.maximum(np.diff(total), 0))

    @cached_property
    def bands(self) -> np.ndarray:
        """As in a `Profile`."""
        return self._band_levels("g", BANDS_HZ)

    @cached_property
    def velocity_by_order(self) -> np.ndarray:
        """As in a `Profile`."""
        return self._band_levels("mm/s", VELOCITY_ORDERS * self.shaft_hz)

    @cached_property
    def velocity_band_hz(self) -> tuple[float, float]:
        """By the speed of its own shaft, or of the slowest where that is not known."""
        own = self.machine.known_shaft_at(self.signal.sensor)
        ratio = own.ratio if own else min([1.0, *(shaft.ratio for shaft in self.machine.shafts)])
        return velocity_band_hz(self.spectrum, ratio * self.shaft_hz)

    @cached_property
    def velocity_level(self) -> float:
        """In mm/s RMS, or with no unit in what compares with its like.

        A spectrum that ends below the standard's band cannot outweigh the sensor's own overall value.
        """
        is_partial = self.calibrated and self.signal.exported is not None and self.top_hz < BAND_TOP_HZ
        return max(self._velocity_in_band, self.signal.stated_velocity_mm_s if is_partial else 0.0)

    @property
    def _velocity_in_band(self) -> float:
        (low_hz, high_hz), step_hz = self.velocity_band_hz, self.spectrum.step_hz
        if low_hz >= SLOW_HZ or conversion(self.unit, "mm/s").derivative >= 0:
            return self.level("mm/s", low_hz, high_hz)
        # Below 10 Hz, integration turns a sensor's own noise into velocity, so only lines count there.
        slow = np.arange(max(round(low_hz / step_hz), 1), round(SLOW_HZ / step_hz))
        slow = slow[self.line_spectrum.read(slow * step_hz, 0.0).significance[0] > _LINE_SIGMAS]
        lines = float(np.linalg.norm(self.amplitudes("mm/s")[slow])) / HANN_BANDWIDTH_BINS**0.5
        return math.hypot(lines, self.level("mm/s", SLOW_HZ, high_hz))

    @property
    def floor_band_hz(self) -> tuple[float, float]:
        """Where the velocity between the lines is the machine's."""
        return SLOW_HZ, self.velocity_band_hz[1]

    @cached_property
    def displacement_um(self) -> float:
        return self.level("µm", 0.2 * self.own_shaft_hz, self.top_hz)

    @cached_property
    def swing_um(self) -> float:
        """A probe's displacement, peak to peak. That of a spectrum is a sine's of the same RMS."""
        if not self.has_waveform:
            return 2 * np.sqrt(2) * self.displacement_um
        low, high = np.quantile(self.spectrum.signal, _SWING_QUANTILES)
        return float(high - low) * self.spectrum.rms * factor(str(self.unit), "µm")

    @cached_property
    def velocity_mm_s(self) -> float | None:
        """None with no unit, or from a sensor that was still settling."""
        settling = any(problem.problem == "settling" for problem in self.sensor_problems)
        return self.velocity_level if self.calibrated and not settling else None

    @cached_property
    def limits(self) -> Limits:
        rpm = None if self.speed_source == SpeedSource.UNKNOWN else 60 * self.shaft_hz
        return limits_for(self.machine, rpm, self.spectrum.rate_hz / 2)

    @cached_property
    def acceleration_g(self) -> float:
        return self.level("g", self.velocity_band_hz[0], self.top_hz)

    @cached_property
    def high_frequency_g(self) -> float:
        return 0.0 if self.is_envelope else self.level("g", HIGH_FREQUENCY_HZ, self.top_hz)

    @property
    def ringing_level(self) -> float:
        """Of the high frequencies in g, or of an envelope in its own unit. It compares only with its like."""
        return self.spectrum.rms if self.is_envelope else self.high_frequency_g

    def noise(self, unit: str, low_hz: float, high_hz: float) -> float:
        """A band without its tones: friction, flow and impacts, but no gears or drives."""
        converted = conversion(self.unit, unit)
        return converted.scale * self.spectrum.noise_rms(low_hz, high_hz, derivative=converted.derivative)

    def noise_shares(self, bands_hz: np.ndarray) -> np.ndarray:
        """The power of the acceleration's noise in each band, over that in the loudest of them."""
        powers = self.spectrum.noise_powers(bands_hz, derivative=conversion(self.unit, "g").derivative)
        return powers / (powers.max() or 1.0)

    @cached_property
    def ringing_shares(self) -> np.ndarray:
        """Of each band of the envelopes. A depth times its band's share is the depth in all the ringing together."""
        assert self.envelopes is not None, "an exported spectrum has no envelope"
        if self.is_envelope:
            return np.ones(1)
        return self.noise_shares(np.maximum(self.envelopes.bands_hz, min(RINGING_HZ, self.top_hz / 4)))

    @cached_property
    def roughness_g(self) -> float:
        return min(self.noise("g", HIGH_FREQUENCY_HZ, self.top_hz), self.high_frequency_g)

    @cached_property
    def baseline(self) -> Profile | None:
        """The earlier profile, where it is in a like unit and ran at a like speed."""
        earlier = self.earlier
        if earlier is None or (earlier.calibrated != self.calibrated and not self.is_envelope):
            return None
        return earlier if abs(earlier.shaft_hz / self.shaft_hz - 1) <= LIKE_SPEED else None

    def rise_within(self, low_hz: float = 0, high_hz: float = np.inf) -> float | None:
        """The acceleration over the baseline's, in the bands that both cover."""
        if self.baseline is None:
            return None
        shared = (BANDS_HZ[1:] > low_hz) & (BANDS_HZ[:-1] < high_hz) & np.isfinite(self.bands + self.baseline.bands)
        before = float(np.linalg.norm(self.baseline.bands[shared]))
        return float(np.linalg.norm(self.bands[shared])) / before if before else None

    @cached_property
    def rise(self) -> float | None:
        """Over the baseline's: an envelope's level, a probe's swing, or else the acceleration."""
        if self.is_envelope:
            return self.rise_of("envelope", self.spectrum.rms)
        return self.rise_of("displacement", self.swing_um) if self.is_probe else self.rise_within()

    def rise_of(self, indicator: str, level: float) -> float | None:
        before = self.baseline.indicators.get(indicator) if self.baseline else None
        return level / before if before else None

    def without(self, hz: np.ndarray) -> "Point":
        """The same point with some lines of its plain spectrum lowered to the floor. Its levels stay as they are."""
        rest = replace(self, line_spectrum=self.line_spectrum.without(hz, CLAIMED_WIDTH * hz))
        for name, value in vars(self).items():
            vars(rest).setdefault(name, value)
        return rest


def once_per_point(measure: Callable[[Point], Result]) -> Callable[[Point], Result]:
    """For what a detector's finding, evidence and trend all need. It lives only as long as the point.

    The result must not refer to the point: in a cycle, the spectra of every block would wait for the collector.
    """

    @wraps(measure)
    def remembered(point: Point) -> Result:
        if measure not in point._remembered:
            point._remembered[measure] = measure(point)
        return point._remembered[measure]

    return remembered


def share_a_housing(one: Point, other: Point) -> bool:
    """Whether they do or may, as any two may whose places are not known."""
    here, there = one.signal.sensor, other.signal.sensor
    return here.where.housing == there.where.housing or not (here.is_placed or there.is_placed)
