"""Local defects of a rolling bearing, from their lines in the plain spectrum, where a grown one shows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from vibdoc.detectors.bearing import LOCATED, BearingFault, component_at, component_under
from vibdoc.detectors.interface import Candidate, Detector, Symptoms
from vibdoc.detectors.needs import GEOMETRY, ON_A_HOUSING, REVOLUTIONS, SPEED
from vibdoc.detectors.signs import AS_BEFORE, NEAR_WHOLE, PROMINENT, Pattern, Sign
from vibdoc.detectors.sizes import Scale, size_of_lines
from vibdoc.dsp.combs import SLIP_TOLERANCE, UNCONFIRMED_SPEED_TOLERANCE
from vibdoc.machine.bearings import FREQUENCY_NAMES
from vibdoc.machine.components import MountedBearing
from vibdoc.table.change import is_steady
from vibdoc.table.family import Family, apart_from
from vibdoc.table.gauge import gauge_of
from vibdoc.table.impacts import CLEAR_SIGMAS, may_have_rolling_bearings
from vibdoc.table.point import Point
from vibdoc.table.supply import twice_supply_hz
from vibdoc.table.thresholds import BEARING_LINES_SHARE, FAINT_MM_S, HARMLESS_MM_S

HARMONICS = np.arange(1, 6)
ANY_ORDER = np.exp(np.arange(np.log(2.5), np.log(13), 0.001))  # the races of usual bearings
# One line may be a stranger's, or have met a resonance. So these leave the tallest out.
HARMONIC_COUNT = Sign("harmonic_count", "several of its harmonics stand in the velocity", 1, 4, "harmonics")
EVEN = Sign("even_harmonics", "its harmonics are of a like height", 0.15, 0.5, "the others over the tallest")
SIDEBANDS = Sign("sidebands", "they have the sidebands of the load zone", 0.1, 0.3, "of the lines' height")
UNMODULATED = Sign("unmodulated", "a part that turns through the load zone would have sidebands")
UNPLACED = Sign("unplaced", "its rate is no known part's")
PATTERN = Pattern(
    "bearing_lines",
    -6,
    {
        HARMONIC_COUNT: 5,
        EVEN: 2,
        SIDEBANDS: 3,
        PROMINENT: 4.5,
        UNMODULATED: -1.5,
        UNPLACED: -3,
        NEAR_WHOLE: -2,
        AS_BEFORE: -12,
    },
)
REACHED = "it has reached the velocity spectrum"


def _near(point: Point, mount: MountedBearing, fault: BearingFault) -> np.ndarray:
    """The rates that a part's defect may have, with slip, an unsure speed and an estimated geometry."""
    bearing = mount.bearing
    tolerance = bearing.tolerance + (SLIP_TOLERANCE if point.speed.confirmed else UNCONFIRMED_SPEED_TOLERANCE)
    orders = [each.impact_orders[fault] for each in (bearing, *bearing.neighbours)]
    return np.outer(orders, 1 + np.arange(-tolerance, tolerance, 0.001)).ravel() * mount.shaft.ratio * point.shaft_hz


def _best_family(point: Point, rates_hz: np.ndarray) -> tuple[float, np.ndarray]:
    """The rate with the most lines of its own, and those harmonics."""
    hz = rates_hz[:, None] * HARMONICS
    others_hz = [point.own_shaft_hz, point.shaft_hz, *point.locked_rates_hz, *twice_supply_hz(point)]
    own = apart_from(hz, others_hz, 0.8 * point.spectrum.step_hz, 0.003)
    sigmas = point.line_spectrum.tops.read(hz, 0.002).significance[0]
    scores = (np.log1p(np.maximum(sigmas - 3, 0)) * own).sum(axis=1)
    # Several neighbouring rates take in the same peaks, and the middle one lies on them.
    alike = np.flatnonzero(scores == scores.max())
    best = alike[len(alike) // 2]
    clear = sigmas[best] > CLEAR_SIGMAS
    return float(rates_hz[best]), HARMONICS[clear & own[best]]


def _candidate(point: Point, mount: MountedBearing | None, fault: BearingFault) -> Candidate | None:
    shaft_hz = mount.shaft.ratio * point.shaft_hz if mount else point.own_shaft_hz
    rate_hz, harmonics = _best_family(point, _near(point, mount, fault) if mount else ANY_ORDER * shaft_hz)
    if len(harmonics) < 2:
        return None
    lines = Family(point, FREQUENCY_NAMES.get(fault, "the defect"), rate_hz * harmonics, 0.003, rate_hz)
    spacing_hz = shaft_hz * (mount.bearing.ftf if mount and fault == BearingFault.BALL else 1)
    beside_hz = lines.hz + spacing_hz * np.array([[-1], [1]])
    paired = Family(point, "sidebands", beside_hz, 0.003).amplitudes.min(axis=0)
    swells = fault != BearingFault.OUTER_RACE
    *others, tallest = np.sort(lines.amplitudes).tolist()
    rest = float(np.linalg.norm(others))
    size = size_of_lines(lines)
    if gauge := gauge_of(point):
        grown = min(BEARING_LINES_SHARE * gauge.alert, HARMLESS_MM_S)
        size = size.measured(
            Scale(REACHED, watch=FAINT_MM_S, minor=grown * 0.7, moderate=grown), min(2 * rest, lines.total)
        )
    if not size:
        return None
    order, sidebands = rate_hz / shaft_hz, float(np.linalg.norm(paired)) / (lines.total or np.inf)
    signs = {
        HARMONIC_COUNT: len(harmonics),
        EVEN: rest / (tallest or np.inf),
        SIDEBANDS: swells and sidebands,
        UNMODULATED: fault in LOCATED[1:3] and sidebands < SIDEBANDS.none,
        UNPLACED: mount is None,
        PROMINENT: lines.share,
        NEAR_WHOLE: abs(order / round(order) - 1) < SLIP_TOLERANCE,
        AS_BEFORE: is_steady(lines.rise),
    }
    reason = f"The harmonics of {fault.phrase} stand in the velocity spectrum, as they do once it has grown."
    found = Candidate.of_lines(
        fault,
        lines,
        PATTERN,
        signs,
        size,
        component=component_at(mount) if mount else component_under(point),
        reason=reason,
    )
    rates_hz = rate_hz * HARMONICS
    explained_hz = np.append(rates_hz, beside_hz if swells else ())
    return replace(found, explains=Symptoms(explained_hz, rates_hz, noise=True))


def _has_velocity(point: Point) -> bool:
    gauge = gauge_of(point)
    return not point.is_envelope and (gauge.overall >= FAINT_MM_S if gauge else point.baseline is not None)


def _propose(points: Sequence[Point]) -> Iterator[Candidate]:
    for point in filter(_has_velocity, points):
        yield from filter(None, (_candidate(point, mount, fault) for mount in point.mounts for fault in LOCATED[:3]))


def _propose_unplaced(points: Sequence[Point]) -> Iterator[Candidate]:
    """A waveform has its envelope for this."""
    spectra = (each for each in points if each.signal.exported and not each.mounts and _has_velocity(each))
    return filter(None, (_candidate(point, None, BearingFault.UNLOCATED) for point in spectra))


DETECTORS = (
    Detector(
        subject="each part of the bearing",
        faults=LOCATED,
        propose=_propose,
        patterns=(PATTERN,),
        reads_envelopes=True,  # there the impacts tell the parts apart
        applies=may_have_rolling_bearings,
        needs=(SPEED, GEOMETRY, REVOLUTIONS),
    ),
    Detector(
        subject="lines at no known rate",
        faults=(),
        propose=_propose_unplaced,
        applies=lambda machine: may_have_rolling_bearings(machine) and not machine.bearings,
        needs=(SPEED, ON_A_HOUSING, REVOLUTIONS),
    ),
)
