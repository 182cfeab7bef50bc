"""The recipe `contrasted_lines`: one sensor's envelope spectra, read where each family of faults would show.

The axis is the same for every bearing, speed and rate, so a network cannot learn the rig from it. Nothing here is
judged or chosen: every family is read in every band, whatever the detectors make of it. There are 7 families of
4 harmonics with 8 readings each, and as many values again for the level. A harmonic is one stride of the network's
stem, and a family one stride of its first block.

The second row is what the first is held against: the baseline, the strongest line and the sensor's surroundings.
A real defect fills every family with lines, and a sound bearing has deep ones in its quiet bands. So a depth tells
little until it is set beside the others and beside all the ringing.

A spectrum that came with no envelope is read in an envelope's place. The last values of the level say which form it is.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vibdoc.dsp.combs import BROAD, LOWEST_IMPACT_ORDER, NOISE_SIGMAS, SLIP_TOLERANCE, UNCONFIRMED_SPEED_TOLERANCE
from vibdoc.dsp.envelope import collected_envelope
from vibdoc.dsp.lines import LineSpectra
from vibdoc.dsp.speed import USUAL_MAINS_HZ
from vibdoc.models.card import RecipeName
from vibdoc.models.recipes.recipe import Recipe, Sight
from vibdoc.models.recipes.sums import BandSums
from vibdoc.models.recipes.surroundings import SURROUNDINGS, surroundings_of
from vibdoc.recordings.profile import BANDS_HZ, ENVELOPE_ORDERS
from vibdoc.table.analysis import Analysis
from vibdoc.table.point import Point, once_per_point

ANY_ORDER = "impacts at any order"
FAMILIES = ("outer race", "inner race", "rolling elements", "cage", ANY_ORDER, "shaft", "gear teeth")
NODES = (*FAMILIES, "level")
HARMONICS = np.arange(1, 5)
READINGS, BASELINE_READINGS = 8, 4
NODE_STEPS = len(HARMONICS) * READINGS
LENGTH = len(NODES) * NODE_STEPS
NARROW = 0.003
FAINT = 0.1  # a depth that noise can reach
TWICE_MAINS_HZ = [2.0 * hz for hz in USUAL_MAINS_HZ]

# On a logarithmic axis, each harmonic lies a fixed number of cells above its fundamental.
_CELL = 0.002
_ORDERS = 0.2 * np.exp(_CELL * np.arange(2700))
_HARMONIC_CELLS = np.rint(np.log(HARMONICS) / _CELL).astype(np.intp)
_CANDIDATES = _ORDERS[: -_HARMONIC_CELLS[-1]]
_ON_SHAFT_HARMONIC = np.abs(_ORDERS / np.maximum(np.rint(_ORDERS), 1) - 1) < NARROW


@dataclass(frozen=True, eq=False)
class PointLines:
    """The query and the baseline's readings, shape (2, LENGTH), and the frequency of each."""

    values: np.ndarray
    hz: np.ndarray
    sums: BandSums


@once_per_point
def lines_of(point: Point) -> PointLines:
    ringing, sums = _with_an_envelope(point), BandSums(point)
    analysis = ringing.analysis
    spectra, shaft_hz = analysis.envelopes.spectra, analysis.speed.shaft_hz
    hz = _fundamentals_hz(ringing)[:, None] * HARMONICS
    cage_hz = analysis.cage_hz
    around = np.abs(hz + np.array([0, 0, -shaft_hz, shaft_hz, -cage_hz, cage_hz])[:, None, None])
    further = hz + hz[:, -1:]  # the next four harmonics, which only sharp impacts reach
    reading = spectra.read(np.append(around, [further], axis=0), np.array([BROAD, *6 * [NARROW]])[:, None, None])
    depths = reading.amplitude(NOISE_SIGMAS)
    deepest = depths.max(axis=0)
    query = [
        *_depth_readings(deepest),
        _scaled(depths[:, 1].mean(axis=0)),
        0.5 * np.log1p(np.maximum(reading.significance[:, 1].max(axis=0) - 3, 0)),
        _locked(ringing, hz),
        sums.prominence(hz, sums.half_width_hz(hz, NARROW)),
    ]
    values = np.zeros((2, len(NODES), len(HARMONICS), READINGS), np.float32)
    values[0, :-1] = np.stack(query, axis=2)
    if point.baseline:
        before = _depth_readings(_baseline_depths(point.baseline.envelope, around / point.shaft_hz))
        values[1, :-1, :, :BASELINE_READINGS] = np.stack(before, axis=2)
    in_all_ringing = (depths[:, 1] * ringing.ringing_shares[:, None, None]).max(axis=0)
    values[1, :-1, :, BASELINE_READINGS:] = np.stack(_contrasts(deepest, in_all_ringing), axis=2)
    values[:, :-1] *= (hz > 0)[:, :, None]
    levels, form = _levels(point, analysis), _form(point)
    values[0, -1].flat[: len(levels)] = levels
    values[0, -1].flat[-len(form) :] = form
    values[1, -1].flat[:SURROUNDINGS] = surroundings_of(point)
    return PointLines(values.reshape(2, LENGTH), np.pad(np.repeat(hz.ravel(), READINGS), (0, NODE_STEPS)), sums)


def _with_an_envelope(point: Point) -> Point:
    """The point itself, or one whose envelope is its plain spectrum over that spectrum's floor."""
    if point.envelopes:
        return point
    lines = point.line_spectrum
    level = LineSpectra(lines.power / lines.floor, np.ones_like(lines.floor), lines.step_hz)
    return replace(point, envelopes=collected_envelope(level))


def _form(point: Point) -> list[float]:
    """Whether it is a plain spectrum or a collector's envelope, and that envelope's rise. All 0 for a waveform."""
    rise = point.is_envelope and point.rise
    return [point.envelopes is None, point.is_envelope, np.clip(np.log(rise or 1), -1.5, 2.5)]


def _scaled(depths: np.ndarray) -> np.ndarray:
    return 0.5 * np.log1p(depths / 0.05)


def _depth_readings(depths: np.ndarray) -> list[np.ndarray]:
    """The line read broadly and narrowly, then its sidebands at the shaft's rate and at the cage's."""
    return list(_scaled(np.array([depths[0], depths[1], depths[2:4].mean(axis=0), depths[4:6].mean(axis=0)])))


def _contrasts(deepest: np.ndarray, in_all_ringing: np.ndarray) -> list[np.ndarray]:
    """The line in all the ringing; then the line, read narrowly and broadly, and a further one, over the strongest."""
    strongest = deepest[1, : FAMILIES.index("shaft")].max() + FAINT
    return [_scaled(in_all_ringing), *np.minimum(1.5 * deepest[[1, 0, -1]] / strongest, 2.5)]


def _baseline_depths(envelope: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """The deepest of the three nearest cells, since slip changes from one reading to the next."""
    cells = np.searchsorted(ENVELOPE_ORDERS, orders)[..., None] + np.arange(-2, 1)
    return np.fmax(np.append(envelope, 0).take(cells, mode="clip"), 0).max(axis=-1)


def _locked(point: Point, hz: np.ndarray) -> np.ndarray:
    """1 on a multiple of the shaft's rate, of the mains or of another known line, and 0 clear of them."""
    rates = np.array([point.analysis.speed.shaft_hz, *TWICE_MAINS_HZ, *point.known_hz])[:, None, None]
    off_hz = np.abs(hz - rates * np.maximum(np.rint(hz / rates), 1)).min(axis=0)
    return np.exp(-np.square(off_hz / (0.002 * hz + 0.3 * point.spectrum.step_hz)))


def _comb_heights(spectra: LineSpectra, shaft_hz: float) -> np.ndarray:
    """How far the harmonics of each of `_CANDIDATES` stand over the noise, in all bands together."""
    heights = (spectra.power / spectra.floor).max(axis=0)
    starts = np.rint(_ORDERS * (shaft_hz / spectra.step_hz / np.exp(_CELL / 2))).astype(np.intp)
    inside = starts[starts < len(heights)]
    cells = np.zeros(len(_ORDERS))
    cells[: len(inside)] = np.log1p(np.maximum.reduceat(heights, inside) / 4) * (inside > 3 * spectra.oversampling)
    # The shaft's own comb must not pull a family that lies beside it.
    cells[_ON_SHAFT_HARMONIC] *= 0.6
    return sum((cells[above : above + len(_CANDIDATES)] for above in _HARMONIC_CELLS), cells[: len(_CANDIDATES)])


def _fundamentals_hz(point: Point) -> np.ndarray:
    """Each family's frequency, allowing for slip; 0 for one that the machine does not have."""
    analysis = point.analysis
    shaft_hz, bearing = analysis.speed.shaft_hz, analysis.bearing
    heights = _comb_heights(analysis.envelopes.spectra, shaft_hz)
    slip = SLIP_TOLERANCE if analysis.speed.confirmed else UNCONFIRMED_SPEED_TOLERANCE

    def cells_near(order: float, tolerance: float) -> slice:
        return slice(*np.searchsorted(_CANDIDATES, (order * (1 - tolerance), order * (1 + tolerance))))

    def centred(order: float) -> float:
        near = cells_near(order, slip)
        candidates = _CANDIDATES[near]
        nearness = 1 - 0.1 * np.abs(candidates / order - 1) / slip
        return candidates[np.argmax((heights[near] + 1e-6) * nearness)] if len(candidates) else order

    known = [centred(order) for order in bearing.impact_orders.values()] if bearing else [0.0] * 4
    unclaimed = heights * (_CANDIDATES > LOWEST_IMPACT_ORDER)
    for order in known[:3] if bearing else ():
        for multiple in (0.5, 1, 2, 3):
            unclaimed[cells_near(multiple * order, 0.01)] = 0
    teeth = [order * point.shaft_hz / shaft_hz for order in _tooth_orders(point)]
    tooth = max(teeth, key=lambda order: heights[cells_near(order, NARROW)].max(initial=0), default=0)
    return shaft_hz * np.array([*known, _CANDIDATES[unclaimed.argmax()], 1, tooth])


def _tooth_orders(point: Point) -> list[float]:
    """The rates at which one damaged tooth would strike."""
    planetary = [order for stage in point.machine.planetary for order in stage.tooth_orders.values()]
    return [*(gear.shaft.ratio for gear in point.machine.gears), *planetary]


def _levels(point: Point, analysis: Analysis) -> np.ndarray:
    """What is known of the sensor, its levels where it has a unit, and their change where it has a baseline."""
    sensor = point.signal.sensor
    facts = [
        point.calibrated,
        point.baseline is not None,
        analysis.bearing is not None,
        analysis.speed.confirmed,
        sensor.is_axial,
        sensor.is_radial,
        point.machine.sleeve_at(sensor) is not None,
        0.5 * np.log(analysis.speed.shaft_hz / 25),
        0.5 * np.log(point.revolutions / 100),
        np.log(max(analysis.envelopes.impulsiveness / 2, 1)),
    ]
    bands_g = np.nan_to_num(point.bands)
    # Every sensor for bearings reaches 5 kHz. What lies above would tell one recorder from another.
    wide_g = [np.linalg.norm(bands_g[(BANDS_HZ[:-1] >= low) & (BANDS_HZ[1:] < 5200)]) for low in (10, 1000)]
    levels = 0.5 * np.log1p(np.array([point.velocity_mm_s or 0, *wide_g]) / (1, 0.1, 0.1)) * point.calibrated
    rises = np.zeros(0)
    if point.baseline:
        shared = np.isfinite(point.baseline.bands + point.bands)
        now, before = (np.where(shared, g, 0).reshape(-1, 3) ** 2 for g in (bands_g, point.baseline.bands))
        now, before = (np.append(power.sum(axis=1), power.sum()) + 1e-30 for power in (now, before))
        rises = np.clip(0.5 * np.log(now / before), -1.5, 2.5)
    return np.concatenate([np.array(facts, float), levels, rises])


def without_contrasts(values: np.ndarray) -> np.ndarray:
    """As the model folders of release 0.2.0 were trained: their second row has only the baseline."""
    kept = values.reshape(2, len(NODES), len(HARMONICS), READINGS).copy()
    kept[1, :, :, BASELINE_READINGS:] = kept[1, -1] = 0
    return kept.reshape(values.shape)


class Lines(Recipe):
    name: RecipeName = "contrasted_lines"
    node_kind, node_count = "family", len(NODES)

    def values_of(self, point: Point) -> np.ndarray:
        return lines_of(point).values

    def look(self, points: Sequence[Point]) -> list[Sight]:
        return [
            Sight(
                self.values_of(point),
                NODES,
                lines_of(point).hz.reshape(len(NODES), -1),
                point.spectrum.step_hz,
                in_envelope=point.envelopes is not None,
                signals=[point.signal] * len(NODES),
            )
            for point in points
        ]


class PlainLines(Lines):
    name = "lines"

    def values_of(self, point: Point) -> np.ndarray:
        return without_contrasts(lines_of(point).values)
