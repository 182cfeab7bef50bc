"""The spectrum of one block of samples, computed once and shared by checks, levels, envelopes and charts."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from vibdoc.dsp.fourier import fast_length_within, rfft
from vibdoc.dsp.lines import HANN_BANDWIDTH_BINS, LineSpectra, line_spectra, noise_floor

FLOOR_BLOCKS = 128
SEGMENTS = 7

# Once a block this large has been freed, glibc keeps smaller ones for reuse. Otherwise it maps each array of an
# analysis anew, and the page faults take a third of the time.
np.empty(30 * 2**20, np.uint8)


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The FFT of a signal scaled to zero mean and unit RMS; `rms` restores the recording's unit."""

    signal: np.ndarray
    bins: np.ndarray
    rate_hz: float
    rms: float
    step_hz: float

    @cached_property
    def magnitude(self) -> np.ndarray:
        return np.abs(self.bins)

    @cached_property
    def kurtosis(self) -> float:
        squared = self.signal * self.signal
        return float(np.vecdot(squared, squared)) / len(squared)

    def _squared_segments(self) -> np.ndarray:
        return np.square(self.signal[: len(self.signal) // SEGMENTS * SEGMENTS]).reshape(SEGMENTS, -1)

    @cached_property
    def lasting_kurtosis(self) -> float:
        """The median over some segments, which a few knocks do not raise."""
        squared = self._squared_segments()
        each = np.vecdot(squared, squared) * squared.shape[1] / (squared.sum(axis=1) ** 2 + 1e-30)
        return float(np.sort(each)[SEGMENTS // 2])

    @property
    def quiet_share(self) -> float:
        """The RMS of the second quietest segment, over the whole signal's."""
        return float(np.sqrt(np.sort(self._squared_segments().mean(axis=1))[1]))

    @cached_property
    def floor(self) -> np.ndarray:
        """The local median of `magnitude`: resonances without tones."""
        return noise_floor(self.magnitude[None], max(len(self.bins) // FLOOR_BLOCKS, 32))[0]

    @cached_property
    def used_bins(self) -> int:
        """Bins up to where the signal ends, so that an oversampled recording is analysed like its original."""
        block = max(len(self.bins) // FLOOR_BLOCKS, 1)
        level = self.floor[block // 2 :: block][: len(self.bins) // block]
        alive = np.flatnonzero(level > 3e-4 * np.sort(level)[-min(4, len(level))])
        return int(max(alive[-1] + 1 if len(alive) else 0, len(level) // 16 + 1)) * block

    @cached_property
    def amplitude(self) -> np.ndarray:
        """Peak amplitude per bin under a Hann window, in the recording's unit divided by `rms`."""
        windowed = self.bins.copy()
        windowed[1:-1] -= 0.5 * (self.bins[:-2] + self.bins[2:])
        windowed[0] = 0
        return np.abs(windowed) * np.float32(2 * self.step_hz / self.rate_hz)

    @cached_property
    def _power_sums(self) -> np.ndarray:
        return np.cumsum(sums := np.square(self.amplitude).astype(np.float64), out=sums)

    def _sums_of(self, derivative: int, bins: int) -> np.ndarray:
        """The running sum of the squared `amplitude`. A derivative's leaves out the drift in the first two bins."""
        if not derivative:
            return self._power_sums[:bins]
        sums = np.zeros(bins)
        amplitude = self.amplitude[2:bins] * (2 * np.pi * self.step_hz * np.arange(2, max(bins, 2))) ** derivative
        np.cumsum(amplitude * amplitude, out=sums[2:])
        return sums

    def power_below(self, hz: np.ndarray, *, derivative: int = 0) -> np.ndarray:
        """The mean square up to each frequency, whose differences are the powers of many bands."""
        position = (hz / self.step_hz - 0.5).clip(0, len(self.bins) - 1.001)
        below = position.astype(np.intp)
        sums = self._sums_of(derivative, int(below.max()) + 2)
        total = sums[below] + (position - below) * (sums[below + 1] - sums[below])
        return total * (self.rms**2 / (2 * HANN_BANDWIDTH_BINS))

    def band_rms(self, low_hz: float, high_hz: float, *, derivative: int = 0) -> float:
        """RMS within a band, of the signal or of a derivative over time. The derivative −1 is the integral."""
        low, high = max(round(low_hz / self.step_hz), 1), min(round(high_hz / self.step_hz) + 1, len(self.bins))
        amplitude = self.amplitude[low:high]
        if derivative:
            amplitude = amplitude * (2 * np.pi * self.step_hz * np.arange(low, max(high, low))) ** derivative
        return self.rms * math.sqrt(np.vecdot(amplitude, amplitude) / (2 * HANN_BANDWIDTH_BINS))

    def noise_rms(self, low_hz: float, high_hz: float, *, derivative: int = 0) -> float:
        """As `band_rms`, of the floor alone. The median of Rayleigh noise is √ln 2 of its RMS."""
        low, high = max(round(low_hz / self.step_hz), 1), min(round(high_hz / self.step_hz) + 1, len(self.bins))
        stride = max((high - low) // 512, 1)
        floor = self.floor[low:high:stride] * (2 * np.pi * self.step_hz * np.arange(low, high, stride)) ** derivative
        return self.rms * self.step_hz / self.rate_hz * float(np.sqrt(2 * stride * np.sum(floor**2) / np.log(2)))

    def noise_powers(self, bands_hz: np.ndarray, *, derivative: int = 0) -> np.ndarray:
        """The floor's power in each of many bands, shape (bands, 2). Only their ratios have a meaning."""
        stride = max(self.used_bins // 1024, 1)
        hz = np.arange(1, self.used_bins, stride) * self.step_hz
        sums = np.cumsum((self.floor[1 : self.used_bins : stride] * hz**derivative) ** 2)
        low, high = np.interp(bands_hz.T, hz, sums)
        return np.maximum(high - low, 0)

    def phasor(self, hz: float) -> complex:
        """The Hann-windowed bin at a frequency. Its angle compares between sensors that were sampled together."""
        centre = round(hz / self.step_hz)
        return complex(self.bins[centre] - 0.5 * (self.bins[centre - 1] + self.bins[centre + 1]))

    def lines(self, top_hz: float, floor_hz: float) -> LineSpectra:
        """The squared `amplitude` up to `top_hz`, with a floor taken over `floor_hz`."""
        power = self.amplitude[None, : max(int(top_hz / self.step_hz), 16)] ** 2
        return line_spectra(power, step_hz=self.step_hz, floor_hz=floor_hz)


@lru_cache(maxsize=8)
def hann(points: int) -> np.ndarray:
    """In single precision, which is several times faster than NumPy's own. Callers share the array."""
    return np.square(np.sin(np.linspace(0, np.pi, points, dtype=np.float32)))


def spectrum_of(samples: np.ndarray, rate_hz: float) -> Spectrum:
    """Finite, not constant samples, of which a few at the end are left out to reach a fast FFT length."""
    centred = samples - samples.mean(dtype=np.float64).astype(np.result_type(samples.dtype, np.float32))
    peak = max(float(centred.max()), -float(centred.min())) or 1.0
    centred *= 1 / peak
    signal = centred.astype(np.float32, copy=False)
    rms = float(np.sqrt(np.mean(signal * signal))) or 1.0
    signal *= np.float32(1 / rms)
    length = fast_length_within(len(signal))
    # Fading both ends keeps the jump between them from reading as an impact.
    fade = hann(2 * (length // 200) + 2)[: length // 200 + 1]
    faded = signal[:length].copy()
    faded[: len(fade)] *= fade
    faded[-len(fade) :] *= fade[::-1]
    return Spectrum(signal, rfft(faded), rate_hz, rms * peak, rate_hz / length)


def spectrum_of_lines(hz: np.ndarray, amplitudes: np.ndarray) -> Spectrum:
    """An analyser's spectrum of RMS amplitudes, taken as Hann-windowed. It has no signal, and its bins no phase."""
    step_hz = float(np.median(np.diff(hz)))
    positions = np.rint(hz / step_hz).astype(np.intp)
    peaks = np.zeros(positions[-1] + 1, np.float32)
    np.maximum.at(peaks, positions, np.sqrt(2) * amplitudes)
    peaks[0] = 0
    # A list of peaks has no window's skirts, which every level here counts on.
    beside = np.pad(peaks, 1)
    if max(beside[peaks.argmax()], beside[peaks.argmax() + 2]) < 0.25 * peaks.max():
        peaks = np.maximum(peaks, 0.5 * np.maximum(beside[:-2], beside[2:]))
    rms = float(np.sqrt(np.sum(peaks.astype(float) ** 2) / (2 * HANN_BANDWIDTH_BINS))) or 1.0
    rate_hz = 2 * step_hz * len(peaks)
    bins = peaks * np.float32(len(peaks) / rms / np.sqrt(HANN_BANDWIDTH_BINS))
    spectrum = Spectrum(np.empty(0, np.float32), bins, rate_hz, rms, step_hz)
    vars(spectrum)["amplitude"] = peaks / np.float32(rms)
    return spectrum


def peaks_kept(values: np.ndarray, points: int) -> np.ndarray:
    """Indices of the largest value in each of at most `points` runs, for a plot that loses no peak."""
    run = -(-len(values) // points)
    if run == 1:
        return np.arange(len(values))
    padded = np.append(values, np.full(-len(values) % run, -np.inf, values.dtype))
    return padded.reshape(-1, run).argmax(axis=1) + np.arange(0, len(padded), run)
