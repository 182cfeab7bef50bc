"""A row of high tones that is spaced at the rate of a race."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from vibdoc.core.evidence import Evidence, Sentences
from vibdoc.core.quantities import Quantity, hertz, ratio
from vibdoc.core.wording import percent
from vibdoc.dsp.combs import INNER, OUTER
from vibdoc.dsp.tones import ToneRow, ripple, row_depth, tone_row
from vibdoc.machine.bearings import FREQUENCY_NAMES
from vibdoc.machine.components import Gear, PlanetaryStage
from vibdoc.table.family import apart_from
from vibdoc.table.locked import BELT_CREEP, gear_rates_hz, unsure_vane_rates_hz
from vibdoc.table.point import HIGH_FREQUENCY_HZ, Point, SpeedSource, once_per_point

# A row needs this many tones, with this share of the high-frequency power.
ROW_TONES, FAINT_SHARE = 5, 0.08
RIPPLE_BINS = 6  # between two peaks, for a trough to show
MESH_SIDEBANDS_SHARE = 0.8  # a mesh's own sidebands stay below it
BESIDE_A_MESH = 0.06  # of its frequency, which takes in a gear's first sidebands


@dataclass(frozen=True)
class Haystack(Evidence):
    kind = "tones"
    method = "a row of evenly spaced tones in the acceleration spectrum"

    family: str
    spacing: Quantity
    tones: Quantity
    centre: Quantity
    share: Quantity
    modulation_depth: Quantity

    def sentences(self) -> Sentences:
        spaced = f"spaced at {FREQUENCY_NAMES[self.family]}, {self.spacing}"
        yield "comb", f"The spectrum has a row of {self.tones} tones around {self.centre}, {spaced}."
        yield "comb", f"The row holds {percent(self.share.value)} of the high-frequency power."


@dataclass(frozen=True)
class Ripple(Evidence):
    kind = "tones"
    method = "the spectrum at the multiples of one rate, over that at the rates beside it"

    family: str
    spacing: Quantity
    height: Quantity

    def sentences(self) -> Sentences:
        yield "comb", f"The high frequencies peak at each multiple of {FREQUENCY_NAMES[self.family]}, {self.spacing}."


@once_per_point
def ripple_of(point: Point) -> Ripple | None:
    """The tallest at the rate of a race, where that is no other part's. A waveform's envelope tells more."""
    if point.envelopes is not None or point.machine.has_gears or point.speed_source == SpeedSource.UNKNOWN:
        return None
    found = []
    for mount in point.mounts:
        for geometry, fault in product((mount.bearing, *mount.bearing.neighbours), (OUTER, INNER)):
            hz = geometry.impact_orders[fault] * mount.shaft.ratio * point.shaft_hz
            best, height = ripple(point.spectrum, hz, HIGH_FREQUENCY_HZ, point.top_hz)
            is_own = apart_from(np.array(best), [*point.locked_rates_hz, *unsure_vane_rates_hz(point)], 0.0, 0.003)
            if is_own and best > RIPPLE_BINS * point.spectrum.step_hz:
                found.append(Ripple(fault, hertz(best), Quantity(height, "times")))
    return max(found, key=lambda each: each.height.value, default=None)


def _is_around_a_mesh(point: Point, row: ToneRow) -> bool:
    """A mesh's harmonics have rows of sidebands of their own."""
    meshing: list[Gear | PlanetaryStage] = [*point.machine.gears, *point.machine.planetary]
    harmonics = [row.tallest_hz / (each.mesh_order * point.shaft_hz) for each in meshing]
    on_one = any(abs(each - round(each)) < BESIDE_A_MESH and each < 4.5 for each in harmonics)
    at_a_gears_rate = not apart_from(np.array(row.spacing_hz), list(gear_rates_hz(point)), 0.0, 0.004)
    return on_one and at_a_gears_rate and row.share < MESH_SIDEBANDS_SHARE


def _is_anothers(point: Point, row: ToneRow) -> bool:
    locked = not apart_from(np.array(row.spacing_hz), point.locked_rates_hz, 0.0, 0.004)
    pulsed = any(abs(row.spacing_hz / hz - 1) < BELT_CREEP for hz in unsure_vane_rates_hz(point))
    return locked or pulsed or _is_around_a_mesh(point, row)


@once_per_point
def haystack_of(point: Point) -> Haystack | None:
    """The loudest such row that is no other part's."""
    # Such a row needs tones, and most readings have too few to be worth the search.
    if point.roughness_g**2 >= (1 - FAINT_SHARE) * point.high_frequency_g**2:
        return None
    rows: list[tuple[str, ToneRow]] = []
    for mount in point.mounts:
        for geometry, fault in product((mount.bearing, *mount.bearing.neighbours), (OUTER, INNER)):
            spacing_hz = geometry.impact_orders[fault] * mount.shaft.ratio * point.shaft_hz
            row = tone_row(point.spectrum, spacing_hz, HIGH_FREQUENCY_HZ, point.top_hz)
            if row and not _is_anothers(point, row):
                rows.append((fault, row))
    if not rows:
        return None
    fault, row = max(rows, key=lambda each: each[1].share)
    if row.tones < ROW_TONES or row.share < FAINT_SHARE:
        return None
    depth = row_depth(point.spectrum, row, point.shaft_hz) if point.envelopes else 0.0
    return Haystack(
        fault, hertz(row.spacing_hz), Quantity(row.tones), hertz(round(row.centre_hz)), ratio(row.share), ratio(depth)
    )
