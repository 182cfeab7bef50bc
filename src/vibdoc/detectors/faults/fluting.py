"""A row of high tones at the rate of a race: current has fluted it, or a defect strikes with no slip."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from vibdoc.detectors.bearing import BearingFault, SurfaceFault, component_under
from vibdoc.detectors.interface import Candidate, Detector, Symptoms, View
from vibdoc.detectors.needs import GEOMETRY, HIGH_FREQUENCIES, SPEED
from vibdoc.detectors.signs import AS_BEFORE, IN_PHASE_TONES, NETWORKS, RIPPLE, Pattern, Sign
from vibdoc.detectors.sizes import size_of_defect
from vibdoc.table.change import high_frequency_rise, is_steady
from vibdoc.table.gauge import scaled_g
from vibdoc.table.impacts import may_have_rolling_bearings
from vibdoc.table.locked import fits_a_drive
from vibdoc.table.point import Point
from vibdoc.table.rows import Haystack, Ripple, haystack_of, ripple_of
from vibdoc.table.thresholds import ALERT_G, DEEP, GROWN_G, NOTABLE_RISE

# The rows of sound rigs reach a share of 0.39.
DOMINANT = Sign("dominant_row", "the row is much of the high frequencies", 0.25, 0.5, "share of their power")
# The tones of a drive are unrelated, and beat at no one rate.
RELATED = Sign("related_tones", "the tones beat at the race's rate", 0.1, 0.2, "depth in their own envelope")
LOUD = Sign(
    "loud_row", "the row is loud, or has grown", 0.8, 1.25, "times a grown defect's level, or twice the baseline"
)
LIKE_A_DRIVE = Sign("like_a_drive", "a drive's tones could be spaced so")
SHARP = Sign("sharp", "some sensor hears sharp impacts", 3.2, 4.5, "the envelope's kurtosis")
FLUTES = Pattern(
    "fluting",
    -9.5,
    {
        DOMINANT: 6,
        RELATED: 5,
        LOUD: 3,
        LIKE_A_DRIVE: -4.5,
        IN_PHASE_TONES: -4,
        SHARP: -8,
        AS_BEFORE: -12,
        NETWORKS: 2,
    },
)
UNSLIPPING = Pattern("row_of_a_race", -8, {DOMINANT: 5, IN_PHASE_TONES: 7, LIKE_A_DRIVE: -4.5, AS_BEFORE: -12})
RIPPLED = Pattern("ripple_of_a_race", -7, {RIPPLE: 6, LOUD: 6, AS_BEFORE: -12})
SPACING_BINS = 30  # with fewer, the spacing is too coarse to tell a race from a drive


def _loudness(point: Point, least_g: float) -> float:
    return max(scaled_g(point, point.high_frequency_g) / least_g, (high_frequency_rise(point) or 0) / NOTABLE_RISE)


def _sharpest(points: Sequence[Point], hz: float) -> float:
    """On their way to a far sensor, the impacts of a local defect blur into a row of tones."""
    struck = (each for each in points if each.envelopes and abs(each.analysis.leader.hz / hz - 1) < 0.01)
    return max((each.analysis.envelopes.impulsiveness for each in struck if not each.analysis.locked), default=0.0)


def _candidates(point: Point, row: Haystack, points: Sequence[Point]) -> list[Candidate]:
    hz, depth = row.spacing.value, row.modulation_depth.value
    doubtful = fits_a_drive(point, hz) or hz < SPACING_BINS * point.spectrum.step_hz
    signs = {
        DOMINANT: row.share.value,
        RELATED: depth if point.has_waveform else point.machine.has_drive * RELATED.full,
        LOUD: _loudness(point, GROWN_G / 2),
        LIKE_A_DRIVE: doubtful and _loudness(point, ALERT_G) < 1,
        IN_PHASE_TONES: depth,
        SHARP: _sharpest(points, hz),
        AS_BEFORE: is_steady(high_frequency_rise(point)),
    }
    fluting = Candidate(
        SurfaceFault.FLUTING,
        point,
        FLUTES,
        signs,
        size_of_defect(point, DEEP),
        rests_on=Symptoms(rates_hz=[hz]),
        explains=Symptoms(rates_hz=hz * np.arange(1, 5), noise=True),
        loudness=2 * point.high_frequency_g * DEEP,
        component=component_under(point),
        reason="A row of high-frequency tones is spaced at the rate at which the elements pass a point of a race.",
        support=lambda: [row],
        view=View.ACCELERATION,
    )
    race = replace(fluting, fault=BearingFault(row.family), pattern=UNSLIPPING, size=size_of_defect(point, 2 * DEEP))
    return [fluting, race]


def _rippled(point: Point, ripple: Ripple) -> Candidate:
    hz, fault = ripple.spacing.value, BearingFault(ripple.family)
    return Candidate(
        fault,
        point,
        RIPPLED,
        {
            RIPPLE: ripple.height.value,
            LOUD: _loudness(point, 1.5 * GROWN_G),
            AS_BEFORE: is_steady(high_frequency_rise(point)),
        },
        size_of_defect(point, DEEP),
        rests_on=Symptoms(rates_hz=[hz]),
        explains=Symptoms(hz * np.arange(1, 9), hz * np.arange(1, 5), noise=True),
        loudness=2 * point.high_frequency_g * DEEP,
        component=component_under(point),
        reason=f"The high frequencies are a row of peaks, spaced as the impacts of {fault.phrase} make them.",
        support=lambda: [ripple],
        view=View.ACCELERATION,
    )


def _propose(points: Sequence[Point]) -> Iterator[Candidate]:
    for point in points:
        # Sharp impacts leave tones too, but their own envelope tells more.
        is_sharp = point.envelopes is not None and point.envelopes.lasting_impulsiveness > SHARP.full
        if not is_sharp and (row := haystack_of(point)):
            yield from _candidates(point, row, points)
        if (ripple := ripple_of(point)) and ripple.height.value > RIPPLE.none:
            yield _rippled(point, ripple)


DETECTORS = (
    Detector(
        subject="fluting",
        faults=(SurfaceFault.FLUTING,),
        propose=_propose,
        patterns=(FLUTES, UNSLIPPING, RIPPLED),
        applies=may_have_rolling_bearings,
        needs=(SPEED, HIGH_FREQUENCIES, GEOMETRY),
    ),
)
