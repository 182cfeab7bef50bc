"""The amplitude and phase of an order of the shaft.

A vector is `peak amplitude × exp(i × lag)`, for a vibration of `amplitude × cos(2π × order × turns − lag)`. So the lag
runs from the shaft's mark to the next positive peak, in degrees of the order's own cycle.
"""

from dataclasses import dataclass

import numpy as np

from vibdoc.dsp.fourier import fast_length_from
from vibdoc.dsp.levels import conversion
from vibdoc.dsp.orders import Rotation, from_pulses

BLOCK_TURNS = 6  # a Hann window over these parts whole orders from the half orders between them
FEWEST_TURNS = BLOCK_TURNS + 2
_STEPS = 4  # in each turn
_MOST_PADDED = 2**20  # a longer recording has fine enough bins of its own


@dataclass(frozen=True, eq=False)
class Track:
    """An order's `vectors` over overlapping blocks, with the `turns` and the `shaft_hz` at the middle of each."""

    turns: np.ndarray
    shaft_hz: np.ndarray
    vectors: np.ndarray

    @property
    def mean(self) -> complex:
        return complex(self.vectors.mean())

    @property
    def steadiness(self) -> float:
        """From 1, where the phase stands still, to 0, where it takes every value."""
        return abs(self.mean) / (float(np.abs(self.vectors).mean()) or 1.0)


def lag_deg(vector: complex) -> float:
    """From 0 to 360."""
    return float(np.angle(vector, deg=True) % 360)


def apart_deg(one: complex, other: complex) -> float:
    """The angle between two vectors, from 0 to 180."""
    return abs(float(np.angle(one * other.conjugate(), deg=True)))


def from_mark(tachometer: np.ndarray, rate_hz: float, pulses: int = 1) -> Rotation | None:
    """The shaft's angle, with a whole turn at the leading edge of a pulse, whether pulses go up or down."""
    samples = np.asarray(tachometer, np.float32)
    low, middle, high = np.nanpercentile(samples, [0.05, 50, 99.95])
    goes_down = high - middle < middle - low and np.mean(samples > (low + high) / 2) > 0.6
    return from_pulses(-samples if goes_down else samples, rate_hz, pulses)


def turns_of(rotation: Rotation, rate_hz: float) -> np.ndarray:
    """The shaft's angle at each sample of the rotation's span."""
    span = rotation.span(rate_hz)
    return np.maximum.accumulate(rotation.turns_at(np.arange(span.start, span.stop) / rate_hz))


def track(samples: np.ndarray, rate_hz: float, turns: np.ndarray, order: float, block: int = BLOCK_TURNS) -> Track:
    """One order, under a Hann window of `block` turns. `turns` is the shaft's angle at each sample."""
    baseband = (samples - samples.mean()) * np.exp(2j * np.pi * order * turns)
    integral = np.append(0, np.cumsum((baseband[1:] + baseband[:-1]) / 2 * np.diff(turns)))
    edges = np.arange(turns[0], turns[-1], 1 / _STEPS)
    window = np.hanning(block * _STEPS + 1)[1:-1]
    window /= window.sum()
    vectors = 2 * _STEPS * np.convolve(np.diff(np.interp(edges, turns, integral)), window, "valid")
    periods_s = _STEPS * np.diff(np.interp(edges, turns, np.arange(len(turns)) / rate_hz))
    middles = edges[0] + (np.arange(len(vectors)) + len(window) / 2) / _STEPS
    return Track(middles, 1 / np.convolve(periods_s, window, "valid"), vectors)


def noise_beside(samples: np.ndarray, rate_hz: float, turns: np.ndarray, order: float) -> float:
    """The usual length of a block's vector half an order away, on the quieter side: what noise alone gives."""
    sides = [each for each in (order - 0.5, order + 0.5) if each > 0.25]
    return min(float(np.median(np.abs(track(samples, rate_hz, turns, each).vectors))) for each in sides)


def as_motion(vectors: np.ndarray | complex, hz: np.ndarray | float, unit: str | None, target: str) -> np.ndarray:
    """Vectors in another unit of motion. Each integration adds 90° of lag."""
    converted = conversion(unit, target)
    return np.asarray(vectors * converted.at(hz) * (-1j) ** converted.derivative)


def line_near(samples: np.ndarray, rate_hz: float, hz: float, share: float) -> float:
    """The frequency of the tallest line within a share of `hz`."""
    length = fast_length_from(max(min(4 * len(samples), _MOST_PADDED), len(samples)))
    spectrum = np.abs(np.fft.rfft((samples - samples.mean()) * np.hanning(len(samples)), length))
    low, high = (round(hz * (1 + side * share) * length / rate_hz) for side in (-1, 1))
    return (low + int(spectrum[low : high + 1].argmax())) * rate_hz / length


def locked(samples: np.ndarray, rate_hz: float, turns: np.ndarray, order: float) -> np.ndarray:
    """A rough angle, mended so that one order's lag is zero throughout. That line then serves as the tachometer."""
    line = track(samples, rate_hz, turns, order)
    late = np.unwrap(np.angle(line.vectors)) / (2 * np.pi * order)
    # No block is centred near either end, where the error is taken to drift as it does on the whole.
    drift = np.polyfit(line.turns, late, 1)[0] * turns
    return turns - drift - np.interp(turns, line.turns, late - np.interp(line.turns, turns, drift))
