"""What repeats in step with a gear. A line of the spectrum serves as the tachometer."""

from dataclasses import dataclass

import numpy as np

from vibdoc.dsp.fourier import fast_length_from
from vibdoc.dsp.lines import LineSpectra, line_spectra
from vibdoc.dsp.spectra import Spectrum, hann

_PHASE_POINTS = 256
_OCTAVES = 4
_TONE_CEILING = 3.0  # times the floor: tones are levelled, and impacts survive in the phases
_FEWEST_PERIODS = 4
_STEPS = (20, 96)  # the fewest and the most in one period
_KNOCK_SHARE = 0.1  # of the period, to either side: what a local fault and its ringing may take


@dataclass(frozen=True, eq=False)
class Clock:
    """The `cycles` of something at even steps over a spectrum's duration."""

    cycles: np.ndarray

    def at(self, shares: np.ndarray) -> np.ndarray:
        return np.asarray(np.interp(shares, np.linspace(0, 1, len(self.cycles)), self.cycles))

    def shares_at(self, cycles: np.ndarray) -> np.ndarray:
        return np.asarray(np.interp(cycles, self.cycles, np.linspace(0, 1, len(self.cycles))))

    @classmethod
    def steady(cls, spectrum: Spectrum, hz: float) -> "Clock":
        return cls(np.array([0, hz / spectrum.step_hz]))

    @classmethod
    def of_line(cls, spectrum: Spectrum, line_hz: float, half_width_hz: float, multiple: float) -> "Clock":
        """From the phase of a line that lies at `multiple` times the clock's rate."""
        centre, half = round(line_hz / spectrum.step_hz), max(round(half_width_hz / spectrum.step_hz), 3)
        band = spectrum.bins[centre - half : centre + half + 1]
        baseband = np.fft.ifft(band, max(_PHASE_POINTS, 8 * half))
        shares = np.arange(len(baseband)) / len(baseband)
        cycles = np.unwrap(np.angle(baseband)) / (2 * np.pi) + (centre - half) * shares
        # An FFT joins the end to the start, which bends the phase near both. There the speed is taken as steady.
        edge = min(len(shares) // half, len(shares) // 6)
        inner, rate = slice(edge, -edge), (cycles[-edge] - cycles[edge]) / (shares[-edge] - shares[edge])
        even = np.linspace(0, 1, _PHASE_POINTS)
        return cls((np.interp(even, shares[inner], cycles[inner] - rate * shares[inner]) + rate * even) / multiple)


def zoomed(
    spectrum: Spectrum, centre_hz: float, half_width_hz: float, wander: Clock | None
) -> tuple[LineSpectra, float]:
    """The lines around a frequency, and the frequency at which they start.

    `wander` counts the cycles at `centre_hz`. Taking it out makes a smeared line and its sidebands sharp.
    """
    centre, half = round(centre_hz / spectrum.step_hz), round(half_width_hz / spectrum.step_hz) + 8
    band = slice(max(centre - half, 0), centre + half)
    amplitudes = spectrum.amplitude[band]
    if wander is not None:
        points = fast_length_from(len(amplitudes) + 16)
        shares = np.arange(points) / points
        error = wander.at(shares) - shares * centre_hz / spectrum.step_hz
        baseband = np.fft.ifft(spectrum.bins[band], points) * np.exp(-2j * np.pi * error) * hann(points)
        amplitudes = np.abs(np.fft.fft(baseband)[: len(amplitudes)]) * (4 * spectrum.step_hz / spectrum.rate_hz)
    power = np.square(amplitudes, dtype=np.float32)[None]
    return line_spectra(power, step_hz=spectrum.step_hz, floor_hz=half_width_hz), band.start * spectrum.step_hz


def octave_energies(spectrum: Spectrum) -> list[np.ndarray]:
    """The running sum of the energy over time in each of the top octaves, with resonances and tones levelled."""
    top = min(spectrum.used_bins, len(spectrum.bins))
    level = np.maximum(spectrum.floor[:top], spectrum.magnitude[:top] / _TONE_CEILING) + np.float32(1e-12)
    bins = spectrum.bins[:top] / level
    bands = [bins[top >> (octave + 1) : top >> octave] for octave in range(_OCTAVES)]
    envelopes = [np.abs(np.fft.ifft(band, fast_length_from(len(band)))) for band in bands if len(band)]
    return [np.append(0, np.cumsum(np.square(envelope), dtype=np.float64)) for envelope in envelopes]


@dataclass(frozen=True)
class Knock:
    """The strongest moment in the typical period of an envelope."""

    height: float = 1.0  # its amplitude, over that of the rest of the period
    lead: float = 0.0  # its excess energy, over that of the strongest other moment


def _median(rows: np.ndarray) -> np.ndarray:
    """Along the last axis. Sorting is several times faster than `np.median`."""
    ordered, count = np.sort(rows), rows.shape[-1]
    return (ordered[..., (count - 1) // 2] + ordered[..., count // 2]) / 2


def knock_in(energies: list[np.ndarray], clock: Clock, period: float, *, twice: bool = False) -> Knock:
    """What comes at one moment of every `period` cycles of the clock. With `twice`, it may come half-way again.

    The typical period is the median one, so that neither a stray bump nor the knocks of another gear enter it.
    """
    periods, steps = int((clock.cycles[-1] - clock.cycles[0]) / period), int(np.clip(period, *_STEPS))
    if periods < _FEWEST_PERIODS:
        return Knock()
    edges = clock.shares_at(clock.cycles[0] + np.arange(periods * steps + 1) * period / steps)
    best = Knock()
    for energy in energies:
        each = np.diff(np.interp(edges * (len(energy) - 1), np.arange(len(energy)), energy))
        # In pairs of steps, since a knock may fall on the border between two.
        typical = _median((each + np.roll(each, -1)).reshape(periods, steps).T)
        excess = np.roll(typical / (_median(typical) + 1e-30) - 1, -int(typical.argmax()))
        repeat = steps / 2 if twice else steps
        away = np.abs((np.arange(steps) + repeat / 2) % repeat - repeat / 2) > _KNOCK_SHARE * steps
        # However smooth the rest happens to be, chance alone would make it vary by this much.
        chance = 2 / np.sqrt(len(energy) / steps)
        knock = Knock(float(np.sqrt(1 + excess[0])), float(excess[0] / max(excess[away].max(), chance)))
        best = max(best, knock, key=lambda each: each.lead)
    return best
