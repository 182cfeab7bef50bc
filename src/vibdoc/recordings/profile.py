"""What is kept of a reading once its samples are gone: enough to trend it, to draw it and to serve as a baseline."""

import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

# The edges of the bins. Spectra are kept by order, so that readings at slightly different speeds line up.
VELOCITY_ORDERS = (np.arange(1025) + 0.5) / 16
ENVELOPE_ORDERS = (np.arange(769) + 0.5) / 32
BANDS_HZ = 10 * 2 ** (np.arange(37) / 3)
# The order of a machine whose speed is unknown.
NOMINAL_RPM = 1500.0
_LINE_SCATTER = 3  # bins
_STEPS_PER_DECADE = 32  # a byte a value: eight decades in steps of 7%
_SHARES = np.append(10 ** (-np.arange(255) / _STEPS_PER_DECADE), np.nan).astype(np.float32)  # of the largest, by byte


@dataclass(frozen=True, eq=False)
class Profile:
    """An array holds NaN where the reading says nothing, such as above its bandwidth.

    Unless `calibrated`, the samples had no unit and were taken as g: it compares only with its like.
    """

    rpm: float | None
    calibrated: bool
    indicators: Mapping[str, float]  # by the names in `detectors.registry.INDICATORS`
    velocity: np.ndarray  # mm/s RMS between each two `VELOCITY_ORDERS`
    envelope: np.ndarray  # the deepest modulation between each two `ENVELOPE_ORDERS`
    bands: np.ndarray  # g RMS between each two `BANDS_HZ`
    readings: int = 1  # how many it is the median of

    @property
    def shaft_hz(self) -> float:
        return (self.rpm or NOMINAL_RPM) / 60

    @classmethod
    def typical(cls, profiles: Sequence["Profile"]) -> "Profile":
        """The median of some readings of one sensor, at a like speed."""
        names = dict.fromkeys(name for each in profiles for name in each.indicators)
        speeds = [each.rpm for each in profiles if each.rpm]
        return cls(
            median(speeds) if speeds else None,
            profiles[0].calibrated,
            {name: median(p.indicators[name] for p in profiles if name in p.indicators) for name in names},
            _median_of_lines([each.velocity for each in profiles]),
            median_of([each.envelope for each in profiles]),
            median_of([each.bands for each in profiles]),
            len(profiles),
        )

    def to_bytes(self) -> bytes:
        """A line of JSON, then a byte for each value: its distance below its array's largest, on a log scale."""
        arrays = (self.velocity, self.envelope, self.bands)
        tops = [float(np.fmax.reduce(array, initial=1e-30)) for array in arrays]
        indicators = {name: float(f"{value:.5g}") for name, value in self.indicators.items()}
        head = json.dumps([self.rpm, self.calibrated, indicators, self.readings, tops], separators=(",", ":"))
        return head.encode() + b"\n" + b"".join(map(_packed, arrays, tops))

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Profile":
        stream = io.BytesIO(stored)
        rpm, calibrated, indicators, readings, tops = json.loads(stream.readline())
        velocity, envelope, bands = (
            _unpacked(stream.read(len(edges) - 1), top)
            for edges, top in zip((VELOCITY_ORDERS, ENVELOPE_ORDERS, BANDS_HZ), tops, strict=True)
        )
        return cls(rpm, calibrated, indicators, velocity, envelope, bands, readings)


def centres(edges: np.ndarray) -> np.ndarray:
    return (edges[1:] + edges[:-1]) / 2


def _median_of_lines(spectra: list[np.ndarray]) -> np.ndarray:
    """A high order falls into another bin in each reading, where a plain median would erase it.

    So a line counts at its mean power wherever most readings have one nearby.
    """
    stacked = np.array(spectra)
    nearby = np.fmax.reduce([np.roll(stacked, shift, axis=1) for shift in range(-_LINE_SCATTER, _LINE_SCATTER + 1)])
    return np.fmax(median_of(spectra), np.minimum(np.sqrt(np.mean(stacked**2, axis=0)), median_of(list(nearby))))


def median_of(arrays: list[np.ndarray]) -> np.ndarray:
    """Of the values that are there. Sorting puts NaN last, and is many times faster than `np.nanmedian`."""
    ordered = np.sort(arrays, axis=0)
    count, columns = np.count_nonzero(~np.isnan(ordered), axis=0), np.arange(ordered.shape[1])
    return (ordered[np.maximum(count - 1, 0) // 2, columns] + ordered[count // 2, columns]) / 2


def _packed(array: np.ndarray, top: float) -> bytes:
    steps = np.rint(-_STEPS_PER_DECADE * np.log10(np.maximum(array / top, 1e-12)))
    return np.fmin(np.minimum(steps, 254), 255).astype(np.uint8).tobytes()  # NaN becomes 255


def _unpacked(stored: bytes, top: float) -> np.ndarray:
    return top * _SHARES.take(np.frombuffer(stored, np.uint8))
