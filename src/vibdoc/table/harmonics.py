"""A shaft's own lines at one point, and how much each has grown since the baseline."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vibdoc.machine.components import Machine, Shaft
from vibdoc.table.change import baseline_lines
from vibdoc.table.family import Family, apart_from, belt_rates_hz
from vibdoc.table.point import Point, once_per_point
from vibdoc.table.supply import CLEAR_SIGMAS, RESOLVED_BINS, is_electrical
from vibdoc.table.thresholds import NOTABLE_RISE

FRACTIONS = (1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 4, 4 / 3, 1.5, 5 / 3, 2.5, 3.5)
ORDERS = (*range(1, 11), *FRACTIONS)
# A row has this many harmonics above the second, each this share of the tallest line (ISO 13373-3's charts).
MANY_HARMONICS, PRESENT = 3, 0.12
RESONANT = 2.0  # a harmonic counts up to this many times the next tallest
# Below this, integration turns an accelerometer's drift into tall, random peaks.
LOWEST_FRACTION_HZ = 3.0
STANDING_OUT, _NEAR_BINS = 3.5, 10  # a fraction's line over the median of the bins to either side
# Beyond this change of speed, a single line may rise only because it has moved onto a resonance.
SAME_SPEED = 0.02


def shafts_of(machine: Machine) -> list[Shaft]:
    """One for each speed: a spectrum cannot part coupled shafts."""
    return list({shaft.ratio: shaft for shaft in (*reversed(machine.shafts), machine.main_shaft)}.values())


@dataclass(frozen=True, eq=False)
class Harmonics:
    """`orders` are those of the family's lines. `by_order` has all of `ORDERS`, with 0 for another part's line."""

    family: Family
    orders: list[float]
    by_order: dict[float, float]

    @property
    def point(self) -> Point:
        return self.family.point

    def _kept_shares(self) -> np.ndarray:
        """The share of each line that the baseline had already, and 0 where it says nothing."""
        point, hz = self.point, self.family.hz
        if (before := baseline_lines(point, hz)) is None:
            return np.zeros(len(hz))
        return np.nan_to_num(before, posinf=0) / (point.lines(hz, "mm/s", self.family.width) + 1e-30)

    @cached_property
    def risen(self) -> Family | None:
        """The lines that have grown, whose rise a tall and steady 1× line would hide in the whole family's."""
        point = self.point
        if point.baseline is None or abs(point.baseline.shaft_hz / point.shaft_hz - 1) > SAME_SPEED:
            return None
        kept = self._kept_shares()
        risen = (kept > 0) & (kept <= 1 / NOTABLE_RISE)
        # A floor that has risen, or the skirt of another line, lifts a reading too.
        peaks = point.line_spectrum.tops.read(self.family.hz, self.family.width).significance[0] > CLEAR_SIGMAS
        hz = self.family.hz[risen & peaks]
        return replace(self.family, name="the shaft's new vibration", hz=hz) if len(hz) else None

    def growth(self) -> "Harmonics":
        """With only what each line has gained."""
        gained = self.family.amplitudes * np.maximum(1 - self._kept_shares(), 0)
        return replace(self, by_order=_by_order(self.orders, gained))


def harmonics_of(point: Point, shaft: Shaft) -> Harmonics:
    hz, orders, by_order = _own_lines(point)[shaft.ratio]
    return Harmonics(_family(point, hz), orders, by_order)


def own_harmonics(point: Point) -> Harmonics:
    return harmonics_of(point, point.own_shaft)


def row_of(lines: dict[float, float]) -> float:
    """The higher harmonics together, over 1× or 2×. It is 0 unless several show: one on a resonance makes no row."""
    *others, top = sorted(lines[order] for order in ORDERS if order > 2)
    higher, tallest = [*others, min(top, RESONANT * max(others[-1], lines[2]))], max(lines.values())
    if sum(line > PRESENT * tallest for line in higher) < MANY_HARMONICS:
        return 0.0
    return math.hypot(*higher) / (max(lines[1], 1.2 * lines[2]) or tallest)


def _stand_out(point: Point, hz: np.ndarray) -> np.ndarray:
    """Against the nearest bins: at the lowest frequencies, noise falls too steeply for a floor to follow it."""
    bins = np.rint(hz / point.spectrum.step_hz).astype(np.intp)[:, None] + np.arange(-_NEAR_BINS, _NEAR_BINS + 1)
    near = point.spectrum.amplitude.take(np.abs(bins), mode="clip")
    return near[:, _NEAR_BINS - 1 : _NEAR_BINS + 2].max(axis=1) > STANDING_OUT * np.sort(near)[:, _NEAR_BINS]


def _clear_of_slower_parts(point: Point, hz: np.ndarray, shaft: Shaft) -> np.ndarray:
    """The first harmonics of a belt or a slower shaft lie among the fractions, and may be far taller."""
    slower_hz = [each.ratio * point.shaft_hz for each in point.machine.shafts if each.ratio < shaft.ratio]
    lines_hz = np.append(np.outer(belt_rates_hz(point), np.arange(1, 7)), np.outer(slower_hz, (1, 2)))
    apart_hz = np.abs(hz[:, None] - lines_hz).min(axis=1, initial=np.inf)
    return apart_hz > 0.02 * hz + RESOLVED_BINS * point.spectrum.step_hz


def _family(point: Point, hz: np.ndarray) -> Family:
    return Family(point, "the shaft", hz, _width(point))


def _width(point: Point) -> float:
    return 0.004 if point.speed.confirmed else 0.02


def _by_order(orders: list[float], amplitudes: np.ndarray) -> dict[float, float]:
    return dict.fromkeys(ORDERS, 0.0) | dict(zip(orders, amplitudes.tolist(), strict=True))


@once_per_point
def _own_lines(point: Point) -> dict[float, tuple[np.ndarray, list[float], dict[float, float]]]:
    """By each shaft's ratio. A higher order that lies on another part's line, such as vane pass, is left out."""
    machine, step_hz, found = point.machine, point.spectrum.step_hz, {}
    for shaft in shafts_of(machine):
        shaft_hz = shaft.ratio * point.shaft_hz
        others = [hz for hz in point.known_hz if hz > 1.01 * shaft_hz and hz != machine.mains_hz]
        others += [point.shaft_hz] if shaft.ratio < 1 else []
        orders = np.array(ORDERS)
        own = apart_from(orders * shaft_hz, others, step_hz) | (orders == 1)
        # Twice the supply frequency is a rival cause of a high 2×, and takes it only where the peak is its own.
        own[1] |= not any(each.vanes == 2 for each in machine.shafts)
        own[1] &= not is_electrical(point, 2 * shaft_hz, _width(point))
        own &= (orders % 1 == 0) | _clear_of_slower_parts(point, orders * shaft_hz, shaft)
        # Fractions of a short recording's orders cannot be told from the orders themselves.
        own &= (orders % 1 == 0) | ((shaft_hz / 3 > 4 * step_hz) & (orders * shaft_hz > LOWEST_FRACTION_HZ))
        # Quarters lie closer still to the thirds.
        own &= (orders % 0.5 != 0.25) | (shaft_hz / 12 > 3 * step_hz)
        family, orders = _family(point, orders[own] * shaft_hz), orders[own]
        amplitudes = family.amplitudes
        if amplitudes[orders % 1 > 0].max(initial=0) > PRESENT * amplitudes.max():
            real = (orders % 1 == 0) | _stand_out(point, family.hz)
            orders, amplitudes = orders[real], amplitudes[real]
        found[shaft.ratio] = orders * shaft_hz, orders.tolist(), _by_order(orders.tolist(), amplitudes)
    return found
