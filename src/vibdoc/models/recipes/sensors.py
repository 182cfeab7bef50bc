"""The recipe `contrasted_sensors`: every sensor of a measurement as a node, with its spectra aligned by order.

A node holds the envelope's lines and the levels as in `contrasted_lines`, its phases, and 32 lines of the velocity
spectrum with 8 readings each. A step means the same on every machine: the second line of the mesh is always there,
whatever the gear.
"""

from collections.abc import Sequence
from itertools import combinations, permutations

import numpy as np

from vibdoc.machine.components import Link, Machine, Sensor
from vibdoc.models.card import RecipeName
from vibdoc.models.recipes import lines
from vibdoc.models.recipes.lines import NARROW, TWICE_MAINS_HZ, lines_of
from vibdoc.models.recipes.recipe import Recipe, Sight
from vibdoc.models.recipes.sums import BandSums
from vibdoc.recordings.profile import VELOCITY_ORDERS
from vibdoc.table.point import Point

# A link's number is its place here. 0 is for the padding of a batch.
LINK_KINDS = ("no sensor", "itself", "none known", *Link)
SHAFT_ORDERS = np.array([1, 2, 3, 4, 5, 6, 7, 8, 1 / 3, 0.5, 1.5, 2.5])
# Broad bands, in orders: oil whirl, then what lies between and above the lines.
BANDS = np.array([(0.38, 0.48), (0.55, 0.9), (1.1, 4.5), (4.5, 10.5), (10.5, 20.5), (20.5, 40.5), (40.5, 64)])
BELT_WIDTH = 0.02  # belts slip
LIKELY_TEETH = np.arange(12, 121)
PHASE_LINKS = (Link.HOUSING, Link.SHAFT, Link.COUPLING)
PHASES = 2 * len(PHASE_LINKS)
LENGTH = 3 * lines.LENGTH
_IN_ENVELOPE = np.arange(LENGTH) < 2 * lines.LENGTH


def links_between(machine: Machine, sensors: Sequence[Sensor]) -> np.ndarray:
    links = np.full((len(sensors), len(sensors)), LINK_KINDS.index("itself"), np.int64)
    for first, second in combinations(range(len(sensors)), 2):
        link = machine.link_between(sensors[first], sensors[second]) or "none known"
        links[first, second] = links[second, first] = LINK_KINDS.index(link)
    return links


def _strongest(sums: BandSums, candidates_hz: Sequence[float] | np.ndarray) -> float:
    hz = np.array(candidates_hz)
    half_hz = sums.half_width_hz(hz, NARROW)
    return float(hz[sums.power(hz - half_hz, hz + half_hz).argmax()]) if len(hz) else 0.0


def _machine_lines(point: Point, sums: BandSums) -> np.ndarray:
    """Rows of frequency, width as a share of it, and sideband spacing. The frequency is 0 for a part that is absent."""
    machine, shaft_hz, motor = point.machine, point.shaft_hz, point.machine.motor
    own_hz = point.own_shaft_hz
    belt_hz = next((shaft.belt_order * shaft.ratio * shaft_hz for shaft in machine.shafts if shaft.belt_order), 0)
    vane_hz = next((shaft.vanes * shaft.ratio * shaft_hz for shaft in machine.shafts if shaft.vanes), 0)
    meshes = [*(gear.mesh_order for gear in machine.gears), *(stage.mesh_order for stage in machine.planetary)]
    mesh_hz = _strongest(sums, shaft_hz * np.array(meshes or LIKELY_TEETH))
    other_hz = _strongest(sums, [hz for s in machine.shafts if abs((hz := s.ratio * shaft_hz) / own_hz - 1) > 0.02])
    twice_mains_hz = 2 * machine.mains_hz if machine.mains_hz else _strongest(sums, TWICE_MAINS_HZ)
    bar_hz = pole_pass_hz = 0.0
    if motor:
        bar_hz = (motor.rotor_bars or 0) * motor.shaft.ratio * shaft_hz
        slip_hz = twice_mains_hz - (motor.poles or 0) * motor.shaft.ratio * shaft_hz
        pole_pass_hz = slip_hz if 0 < slip_hz < 0.1 * twice_mains_hz else 0.0
    return np.array(
        [
            *((order * own_hz, 2 * NARROW, pole_pass_hz) for order in SHAFT_ORDERS),
            *((harmonic * belt_hz, BELT_WIDTH, 0) for harmonic in (1, 2, 3, 4)),
            *((harmonic * vane_hz, NARROW, own_hz) for harmonic in (1, 2)),
            *((harmonic * mesh_hz, NARROW, own_hz) for harmonic in (1, 2, 3)),
            (other_hz, 2 * NARROW, 0),
            (twice_mains_hz, 0, pole_pass_hz),
            (2 * twice_mains_hz, 0, pole_pass_hz),
            (bar_hz, NARROW, twice_mains_hz),
            *((own_hz * (low + high) / 2, (high - low) / (high + low), 0) for low, high in BANDS),
        ]
    )


def _change(point: Point, low_hz: np.ndarray, high_hz: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each band's velocity over the baseline's, and its growth as a share of all the baseline's; both as logs."""
    if point.baseline is None:
        return np.zeros(len(low_hz)), np.zeros(len(low_hz))
    edges_hz = VELOCITY_ORDERS * point.shaft_hz
    cells = np.array([point.velocity_by_order, point.baseline.velocity])
    cells = np.where(np.isfinite(cells).all(axis=0), cells, 0)
    totals = np.zeros((2, len(edges_hz)))
    totals[:, 1:] = np.cumsum(cells**2, axis=1)
    first, last = np.clip(np.searchsorted(edges_hz, [low_hz, high_hz]) - [[1], [0]], 0, len(edges_hz) - 1)
    now, before = np.sqrt(np.maximum(totals[:, last] - totals[:, first], 0))
    from_1x = np.searchsorted(VELOCITY_ORDERS, 0.8)
    overall = np.sqrt(max(totals[1, -1] - totals[1, from_1x], 0)) + 1e-30
    faint = 0.003 * overall
    return np.clip(np.log((now + faint) / (before + faint)), -1.5, 2.5), np.log1p(
        np.clip(now - before, 0, None) / overall
    )


def _velocity_lines(point: Point, sums: BandSums) -> tuple[np.ndarray, np.ndarray]:
    """The readings of each line, shape (lines, 8), and its frequency."""
    hz, width, spacing_hz = _machine_lines(point, sums).T
    hz = np.where((hz < sums.top_hz) & (not point.is_envelope), hz, 0)  # an envelope has no velocity
    around = np.abs(hz + np.multiply.outer([0, -1, 1], spacing_hz))
    half_hz = np.broadcast_to(sums.half_width_hz(hz, width), around.shape)
    velocity, *sidebands = sums.level("mm/s", around - half_hz, around + half_hz)
    prominence = sums.prominence(around, half_hz)
    has_sidebands = spacing_hz > 2 * half_hz[0]
    overall = point.velocity_mm_s or point.level("mm/s", *point.velocity_band_hz)
    readings = [
        0.5 * np.log1p(velocity / 0.5) * point.calibrated,
        np.minimum(velocity / (overall + 1e-30), 1.5),
        np.sqrt(sums.power(hz - half_hz[0], hz + half_hz[0])) / point.spectrum.rms,
        prominence[0],
        prominence[1:].mean(axis=0) * has_sidebands,
        np.minimum(np.add(*sidebands) / (velocity + 1e-30), 1.5) * has_sidebands * (prominence[0] > 0.3),
        *_change(point, hz - half_hz[0], hz + half_hz[0]),
    ]
    return np.minimum(np.stack(readings, axis=1), 3) * (hz > 0)[:, None], hz


def _phases(points: Sequence[Point]) -> np.ndarray:
    """Each sensor's 1× against that of a like sensor over each of `PHASE_LINKS`, as a cosine and an unsigned sine.

    Only sensors that were sampled together have one.
    """
    phases = np.zeros((len(points), len(PHASE_LINKS), 2))
    for (row, point), (_, other) in permutations(enumerate(points), 2):
        one, two = point.signal.sensor, other.signal.sensor
        if one.is_axial != two.is_axial or (link := point.machine.link_between(one, two)) not in PHASE_LINKS:
            continue
        alike = (link == Link.HOUSING) == (one.direction != two.direction)
        if alike and (angle := point.phase_to(other, point.own_shaft_hz)) is not None:
            phases[row, PHASE_LINKS.index(link)] = np.cos(angle), abs(np.sin(angle))
    return phases.reshape(len(points), PHASES)


class Sensors(Recipe):
    """The network has an output for a sound machine, then one for each fault at each sensor."""

    name: RecipeName = "contrasted_sensors"
    architecture, node_kind = "stgcn", "sensor"

    def envelope_values(self, points: Sequence[Point]) -> np.ndarray:
        values = np.array([lines_of(point).values for point in points])
        values[:, 1, -PHASES:] = _phases(points)
        return values

    def look(self, points: Sequence[Point]) -> list[Sight]:
        inputs, hz = np.empty((len(points), LENGTH), np.float32), np.empty((len(points), LENGTH))
        for row, (point, values) in enumerate(zip(points, self.envelope_values(points), strict=True)):
            envelope = lines_of(point)
            readings, lines_hz = _velocity_lines(point, envelope.sums)
            inputs[row] = np.concatenate([values.ravel(), readings.ravel()])
            hz[row] = np.concatenate([envelope.hz, envelope.hz, np.repeat(lines_hz, lines.READINGS)])
        signals = [point.signal for point in points]
        links = links_between(points[0].machine, [signal.sensor for signal in signals])
        resolution_hz = max(point.spectrum.step_hz for point in points)
        in_envelope = np.outer([point.envelopes is not None for point in points], _IN_ENVELOPE)
        return [Sight(inputs, [signal.name for signal in signals], hz, resolution_hz, in_envelope, signals, links)]

    def by_class(self, outputs: np.ndarray, classes: int) -> np.ndarray:
        faults = outputs[1:].reshape(-1, classes - 1).T
        return np.vstack([np.full(faults.shape[1], outputs[0] / faults.shape[1]), faults])

    def output_of(self, class_index: int, way: int, classes: int) -> int:
        return class_index + way * (classes - 1) if class_index else 0

    def background_like(self, background: np.ndarray, sample: np.ndarray) -> np.ndarray:
        """The stored machines' sensors, repeated until there are as many as the sample has."""
        return background.take(np.arange(len(sample)), axis=1, mode="wrap")


class PlainSensors(Sensors):
    name = "sensors"

    def envelope_values(self, points: Sequence[Point]) -> np.ndarray:
        return np.array([lines.without_contrasts(lines_of(point).values) for point in points])
