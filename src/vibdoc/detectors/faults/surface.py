"""Rolling bearings whose whole surface is at fault: a lack of lubricant, and spread wear."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from vibdoc.detectors.bearing import BearingFault, SurfaceFault, component_under
from vibdoc.detectors.interface import Candidate, Detector, Indicator, Symptoms, View
from vibdoc.detectors.level import levels_of
from vibdoc.detectors.needs import HIGH_FREQUENCIES, LEVEL_OR_BASELINE, ON_A_HOUSING
from vibdoc.detectors.signs import BURSTS, IN_STEP, NETWORKS, OWN_COMB, REACHES_LOW, RIPPLE, Pattern, Sign
from vibdoc.detectors.sizes import PACE, Scale, Size, overall_size, size_of_defect, size_of_motion, size_of_noise
from vibdoc.machine.components import MachineKind
from vibdoc.table.change import gain_of
from vibdoc.table.gauge import gauge_of, scaled_g
from vibdoc.table.history import pace_of
from vibdoc.table.impacts import (
    can_hear_impacts,
    hears_an_element,
    leading_impacts,
    may_have_rolling_bearings,
    own_comb_depth,
)
from vibdoc.table.locked import locked_depth, locked_ringing
from vibdoc.table.noise import (
    Roughness,
    floor_over_lines,
    low_noise_share,
    over_its_twin,
    rise_of_lower_bands,
    shaking_of,
)
from vibdoc.table.point import Point, share_a_housing
from vibdoc.table.rows import ripple_of
from vibdoc.table.thresholds import CLEAR, FAINT, GROWN_G, HIGH_G, MAIN_SHARE, TWIN_RATIO

# Worn races shake the machine at random down into the velocity band, where a dry bearing only hisses.
SHAKING = Sign("shaking", "the noise shakes the machine", 0.38, 0.65, "its velocity over the alert limit")
CRUNCHING = Sign("crunching", "the noise is rough", 3.9, 5.2, "the waveform's kurtosis")
ALL_ROUND = Sign("all_round", "there are impacts at no rate of the bearing's", 3.5, 7, "the envelope's kurtosis")
MORE_LOAD = Sign(
    "more_load", "the low frequencies have risen too, as with more load", 0.4, 0.6, "their rise over the high's"
)
AN_ELEMENT = Sign("an_element", "the impacts come with a rolling element's lines")
UNKNOWN_MACHINE = Sign("unknown_machine", "nothing says how loud this machine is when sound")

DRY = Pattern(
    "lubrication",
    3,
    {
        CRUNCHING: -1,
        SHAKING: -1,
        REACHES_LOW: -0.5,
        IN_STEP: -9,
        MORE_LOAD: -7,
        OWN_COMB: -4,
        RIPPLE: -10,
        UNKNOWN_MACHINE: -4.5,
        NETWORKS: 0.5,
    },
)
WORN = Pattern(
    "bearing_wear",
    0.2,
    {
        CRUNCHING: 4,
        SHAKING: 4.5,
        ALL_ROUND: 5,
        BURSTS: -6,
        AN_ELEMENT: -6,
        IN_STEP: -12,
        MORE_LOAD: -4,
        OWN_COMB: -7,
        RIPPLE: -10,
        UNKNOWN_MACHINE: -7,
        NETWORKS: 0.5,
    },
)
# Flow and a failing sensor raise that floor too, so it only makes a suspect.
RAISED_FLOOR = Pattern("raised_floor", 0, {})
BESIDE_ITS_TWIN = Scale("it is several times as loud as the shaft's other bearing", watch=GROWN_G, minor=HIGH_G)


def _size(point: Point, points: Sequence[Point]) -> Size:
    """With no history, the other bearing of the same shaft is the nearest thing to a baseline."""
    size, level = size_of_noise(point), scaled_g(point, point.roughness_g)
    if point.baseline is None and level >= GROWN_G and over_its_twin(point, points) > TWIN_RATIO:
        # The flow is louder at the impeller's end.
        size = size.measured(Scale(watch=GROWN_G) if point.own_shaft.vanes else BESIDE_ITS_TWIN, level)
    return size


def _signs(point: Point, housing: Sequence[Point]) -> dict[Sign, float]:
    impacts = leading_impacts(point) if can_hear_impacts(point) else None
    machine, unplaced = point.machine, impacts is not None and impacts.part == BearingFault.UNLOCATED
    return {
        SHAKING: shaking_of(point),
        CRUNCHING: point.spectrum.lasting_kurtosis if point.has_waveform else 0,
        REACHES_LOW: low_noise_share(point),
        ALL_ROUND: impacts.irregular if impacts and unplaced and impacts.comb.strength < 0.7 * CLEAR else 0,
        BURSTS: impacts.bursts if impacts else 0,
        AN_ELEMENT: any(map(hears_an_element, housing)),
        IN_STEP: locked_depth(point) if impacts and locked_ringing(point) > FAINT else 0,
        MORE_LOAD: rise_of_lower_bands(point),
        RIPPLE: ripple.height.value if (ripple := ripple_of(point)) else 0,
        OWN_COMB: own_comb_depth(point),
        UNKNOWN_MACHINE: machine.kind in (None, MachineKind.OTHER) and not (machine.motor or point.baseline),
    }


def _candidates(point: Point, points: Sequence[Point]) -> Iterator[Candidate]:
    size, level = _size(point, points), scaled_g(point, point.roughness_g)
    if not size and not (level >= GROWN_G and point.mounts):
        return
    housing = [each for each in points if share_a_housing(each, point)]
    signs = _signs(point, housing)
    dry = Candidate(
        SurfaceFault.LUBRICATION,
        point,
        DRY,
        signs,
        size,
        rests_on=Symptoms(noise=True),
        explains=Symptoms(noise=True),
        loudness=point.roughness_g,
        component=component_under(point),
        reason="The bearing has loud, random noise at high frequencies, as metal rubbing on metal makes it.",
        support=lambda: [Roughness.of(point), levels_of(point)],
        view=View.ACCELERATION,
    )
    if size:
        yield dry
    # Impacts all round are damage however quiet the noise is, and wear answers for what it shakes.
    if ALL_ROUND.strength(signs[ALL_ROUND]) > 0.5 and CRUNCHING.strength(signs[CRUNCHING]) > 0.5:
        size += replace(size_of_defect(point, 0.0), excess=0.0)
    shakes = SHAKING.strength(signs[SHAKING]) > 0.5
    if size:
        reason = "The noise is high and rough over the whole spectrum, as it is once damage has spread."
        explains = Symptoms(
            point.own_shaft_hz * np.arange(1, 11) if min(map(floor_over_lines, housing)) > 0.5 else (), noise=True
        )
        size = size.measured(PACE, pace_of(point)) + (overall_size(point) if shakes else Size())
        yield replace(dry, fault=SurfaceFault.WEAR, pattern=WORN, size=size, reason=reason, explains=explains)


def _raised_floor(point: Point) -> Candidate | None:
    """In a spectrum that ends below the ringing, wear shows only as a floor that is most of the velocity."""
    gauge = gauge_of(point)
    if gauge is None or HIGH_FREQUENCIES.is_met(point) or floor_over_lines(point) < MAIN_SHARE:
        return None
    before = point.baseline.indicators.get("velocity") if point.baseline else None
    size = size_of_motion(gauge, gauge.overall, gauge.overall / before / gain_of(point) if before else None)
    return Candidate(
        SurfaceFault.WEAR,
        point,
        RAISED_FLOOR,
        {},
        size,
        rests_on=Symptoms(noise=True),
        explains=Symptoms(noise=True),
        loudness=size.excess,
        component=component_under(point),
        reason="The floor between the lines is high, as it is once a bearing's damage has spread.",
        support=lambda: [levels_of(point)],
    )


SURFACES = Detector(
    subject="lubrication and wear",
    faults=(SurfaceFault.LUBRICATION, SurfaceFault.WEAR),
    propose=lambda points: (each for point in points for each in _candidates(point, points)),
    patterns=(DRY, WORN),
    applies=may_have_rolling_bearings,
    needs=(ON_A_HOUSING, HIGH_FREQUENCIES, LEVEL_OR_BASELINE),
    measure=lambda point: [Roughness.of(point)],
    indicators={"roughness": Indicator("Noise above 1 kHz", "g", SurfaceFault.LUBRICATION)},
    trend=lambda point: {"roughness": point.roughness_g} if HIGH_FREQUENCIES.is_met(point) else {},
)
FLOOR = Detector(
    subject="the floor of the spectrum",
    faults=(),
    propose=lambda points: filter(None, map(_raised_floor, points)),
    patterns=(RAISED_FLOOR,),
    applies=may_have_rolling_bearings,
    needs=(ON_A_HOUSING, LEVEL_OR_BASELINE),
)
DETECTORS = (SURFACES, FLOOR)
