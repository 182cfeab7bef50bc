"""Reading lines off power spectra, against their noise floor."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

HANN_BANDWIDTH_BINS = 1.5
# Below the median, since a dense comb in a short recording fills half the bins.
_FLOOR_QUANTILE = 0.35
_TOP_HEIGHT = 3  # over the floor


@dataclass(frozen=True, eq=False)
class Reading:
    """Mean power and floor around some frequencies, shape (rows, *frequencies.shape)."""

    power: np.ndarray
    floor: np.ndarray
    spread: np.ndarray  # the window's width, in widths of one pure line

    @property
    def _freedom(self) -> np.ndarray:
        return 5.4 + self.spread * (9 / 1.3)

    def rows(self, indices: list[int]) -> "Reading":
        return Reading(self.power[indices], self.floor[indices], self.spread)

    @property
    def significance(self) -> np.ndarray:
        """Standard deviations above noise, by the Wilson–Hilferty cube root of a gamma variable."""
        freedom = self._freedom
        return (np.cbrt(self.power / self.floor) + (1 / freedom - 1)) * np.sqrt(freedom)

    def amplitude(self, sigmas: float = 0.0) -> np.ndarray:
        """Amplitude of each line however far it is smeared, less what noise reaches at `sigmas`."""
        root = 1 + sigmas / np.sqrt(self._freedom)
        noise = root * root * root
        excess = np.maximum(self.power - noise * self.floor, 0)
        excess *= self.spread
        return np.sqrt(excess, out=excess)


@dataclass(frozen=True, eq=False)
class LineSpectra:
    """Hann-windowed power spectra, shape (rows, bins), with `oversampling` bins per resolved frequency."""

    power: np.ndarray
    floor: np.ndarray
    step_hz: float
    oversampling: int = 1

    @property
    def top_hz(self) -> float:
        return (self.power.shape[1] - 1) * self.step_hz

    @property
    def resolution_hz(self) -> float:
        return self.step_hz * self.oversampling

    @cached_property
    def _sums(self) -> np.ndarray:
        return np.cumsum(sums := self.power.astype(np.float64), axis=1, out=sums)

    def read(self, hz: np.ndarray, width: float | np.ndarray) -> Reading:
        """The power within ±`width` × hz, and at least ±1 bin. Outside the spectrum there is only noise."""
        last = self.power.shape[1] - 1
        position = hz / self.step_hz
        centre = np.minimum(np.maximum(np.rint(position).astype(np.intp), 1), last)
        half = np.maximum(1, np.rint(position * width).astype(np.intp))
        below, high = np.maximum(centre - half - 1, 0), np.minimum(centre + half, last)
        count = (high - below).astype(np.float32)
        power = (self._sums.take(high, axis=1) - self._sums.take(below, axis=1)).astype(np.float32)
        power /= count
        floor = self.floor.take(centre.reshape((1,) * (half.ndim - centre.ndim) + centre.shape), axis=1)
        outside = (position < 3 * self.oversampling) | (position > last)
        if np.count_nonzero(outside):
            np.copyto(power, floor, where=outside)
        return Reading(power, floor, count / (HANN_BANDWIDTH_BINS * self.oversampling))

    def tilt(self, row: int, slow_hz: tuple[float, float], fast_hz: tuple[float, float]) -> float:
        """A row's median power in one range over that in another, or 0 where it does not reach both."""
        hz = np.arange(self.power.shape[1]) * self.step_hz
        slow, fast = (self.power[row, (hz >= low) & (hz < high)] for low, high in (slow_hz, fast_hz))
        return float(np.median(slow) / (np.median(fast) + 1e-30)) if len(slow) and len(fast) else 0.0

    def band(self, row: int) -> "LineSpectra":
        """One row, sharing this one's memory."""
        chosen = LineSpectra(self.power[row, None], self.floor[row, None], self.step_hz, self.oversampling)
        vars(chosen)["_sums"] = self._sums[row, None]
        return chosen

    @cached_property
    def tops(self) -> "LineSpectra":
        """Only each peak's top bin, so that the skirt of a tall line cannot pass for a line beside it."""
        power, inner = np.minimum(self.power, self.floor), self.power[:, 1:-1]
        is_top = (inner >= self.power[:, :-2]) & (inner > self.power[:, 2:])
        np.copyto(
            power[:, 1:-1],
            inner * np.float32(HANN_BANDWIDTH_BINS),
            where=is_top & (inner > _TOP_HEIGHT * self.floor[:, 1:-1]),
        )
        return replace(self, power=power)

    def without(self, hz: np.ndarray, half_width_hz: np.ndarray, explained: np.ndarray | None = None) -> "LineSpectra":
        """The spectra with these lines lowered to the floor, or only by `explained`, shape (rows, lines)."""
        half = np.maximum(1.8 * self.oversampling, half_width_hz / self.step_hz)
        position = hz / self.step_hz
        low, high = np.clip([np.ceil(position - half), position + half + 1], 0, self.power.shape[1]).astype(np.intp)
        line = np.repeat(np.arange(len(hz)), high - low)
        bins = low[line] + np.arange(len(line)) - np.searchsorted(line, line)
        before, floor = self.power[:, bins], self.floor[:, bins]
        power = self.power.copy()
        power[:, bins] = np.minimum(
            before, floor if explained is None else np.maximum(before - explained[:, line], floor)
        )
        return replace(self, power=power)


def hann_offset(below: float, height: float, above: float) -> float:
    """How far a line lies from its top bin, in bins, from three amplitudes. Exact for a steady line."""
    return min(max(2 * (above - below) / (below + 2 * height + above + 1e-30), -0.5), 0.5)


def noise_floor(rows: np.ndarray, block: int, quantile: float = 0.5) -> np.ndarray:
    """Each row's quantile over blocks of about `block` bins, joined by straight lines."""
    length = rows.shape[1]
    count = max(length // block, 1)
    block = length // count
    sample = rows[:, : count * block].reshape(len(rows), count, block)[:, :, :: max(block // 160, 1)]
    levels = np.sort(sample, axis=2)[:, :, int(sample.shape[2] * quantile)]
    ramp = np.arange(block, dtype=np.float32) / np.float32(block)
    floor = np.empty_like(rows)
    start, stop = block // 2, block // 2 + (count - 1) * block
    floor[:, :start], floor[:, stop:] = levels[:, :1], levels[:, -1:]
    floor[:, start:stop] = (levels[:, :-1, None] + np.diff(levels)[:, :, None] * ramp).reshape(len(rows), -1)
    return floor


def line_spectra(power: np.ndarray, *, step_hz: float, floor_hz: float, oversampling: int = 1) -> LineSpectra:
    """Attach the mean noise power over about `floor_hz`. Of exponential noise, quantile q is −ln(1 − q) of the mean."""
    floor = noise_floor(power, max(int(floor_hz / step_hz), 64 * oversampling), _FLOOR_QUANTILE)
    floor *= np.float32(-1 / np.log(1 - _FLOOR_QUANTILE))
    floor += np.float32(1e-16)
    return LineSpectra(power, floor, step_hz, oversampling)
