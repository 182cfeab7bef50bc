"""Local defects of a rolling bearing, from the combs of its envelope, where a young one shows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from vibdoc.core.evidence import Evidence
from vibdoc.detectors.bearing import LOCATED, BearingFault, component_at
from vibdoc.detectors.comb_evidence import ImpactLevel, comb_evidence, fault_frequencies, locked_evidence, sideband_hz
from vibdoc.detectors.interface import Candidate, Detector, Indicator, Line, Need, Symptoms, View
from vibdoc.detectors.needs import ENVELOPE, REVOLUTIONS, SPEED
from vibdoc.detectors.signs import AS_BEFORE, BURSTS, LASTING, NEAR_WHOLE, NETWORKS, Pattern, Sign
from vibdoc.detectors.sizes import size_of_defect
from vibdoc.dsp.combs import Comb
from vibdoc.dsp.families import has_load_zone
from vibdoc.machine.bearings import FREQUENCY_NAMES
from vibdoc.table.gauge import scaled_g
from vibdoc.table.history import may_be_chance
from vibdoc.table.impacts import (
    Impacts,
    RaceTones,
    can_hear_impacts,
    emergence_of,
    further_combs,
    hears_an_element,
    impacts_of,
    leading_impacts,
    may_have_rolling_bearings,
    tones_of,
)
from vibdoc.table.locked import SHARP_IMPULSIVENESS, SOUND_IMPULSIVENESS, SOUND_KURTOSIS, fits_a_drive, locked_depth
from vibdoc.table.point import Point, share_a_housing
from vibdoc.table.rows import haystack_of
from vibdoc.table.thresholds import CLEAR, DANGER_G, DEEP, FAINT, GRAVE_G, GROWN_G, HIGH_G

# The Fmax that analysts' guides ask for, to hear a housing ring from a young defect.
EARLY_DAMAGE_HZ = 5000.0

DEPTH = Sign("depth", "a comb stands at one of the bearing's own rates", FAINT, 1.2, "depth in its best band")
# Sound bearings have deep combs in their quiet bands, so these two are depths in all the ringing together.
OUTER_RINGING = Sign("outer_ringing", "all the ringing swells at BPFO", 0.05, 1.2, "depth")
RINGING = Sign("ringing", "all the ringing swells at that rate", 0.2, 1.2, "depth")
KURTOSIS = Sign("kurtosis", "the impacts stand out in the waveform", SOUND_KURTOSIS, 15, "its kurtosis")
IRREGULAR = Sign("irregular", "there are impacts throughout", SHARP_IMPULSIVENESS, 12, "the envelope's kurtosis")
ONCE_A_TURN = Sign("once_a_turn", "something deeper strikes in step with a shaft", 1, 8, "times the comb's depth")
LEVEL = Sign("level", "the high frequencies are loud", GROWN_G, DANGER_G, "g, as on a motor at 1,800 rpm")
DROWNED = Sign("drowned", "a loud bearing has a comb that its noise nearly drowns", HIGH_G, GRAVE_G, LEVEL.unit)
GROWTH = Sign("growth", "the impacts have grown", 1, 6, "times the baseline's")
EMERGED = Sign("emerged", "its line has risen out of the baseline's noise", 1.8, 8, "times the baseline's")
SMOOTH_ROW = Sign("smooth_row", "the comb is only the beat of a row of tones", 0.25, 0.5, "their share of the power")
RACE_TONES = Sign("race_tones", "the race's harmonics are much of the signal", 0.25, 0.6, "share of its level")
# Impacts make every harmonic, and a sound race's waviness only some. An inner race's go partly into sidebands.
FULL_ROW = Sign("full_row", "nearly every harmonic of the race's rate stands clear", 0.75, 0.9, "share of them")
WHOLE_DEPTH = Sign("whole_depth", "those tones add up to impacts", 0.15, 0.5, "depth, with the tones left whole")
TOWERING = Sign("towering", "the comb towers over the envelope's floor", 0.2, 2, "depth")

_OF_IMPACTS: dict[Sign, float] = {
    DEPTH: 6.5,
    OUTER_RINGING: 7.7,
    RINGING: 7.3,
    KURTOSIS: 3.5,
    IRREGULAR: 4.8,
    BURSTS: 2.2,
    ONCE_A_TURN: -12.5,
    LEVEL: 3.8,
    DROWNED: 2.5,
    GROWTH: 1.8,
    EMERGED: 4,
    AS_BEFORE: -30,
    LASTING: 3,
    NETWORKS: 2.5,
}
OF_A_WAVEFORM = Pattern("impacts", -4.2, _OF_IMPACTS | {SMOOTH_ROW: -5}, fitted=True)
# Below the ringing, a row of tones is all that a defect leaves.
OF_A_NARROW_BAND = Pattern(
    "narrow_impacts", -4.5, _OF_IMPACTS | {RACE_TONES: 5, FULL_ROW: 3, WHOLE_DEPTH: 5}, fitted=True
)
OF_AN_ENVELOPE = Pattern(
    "collected_impacts",
    -4,
    {
        DEPTH: 7,
        OUTER_RINGING: 4,
        TOWERING: 9,
        NEAR_WHOLE: -2,
        ONCE_A_TURN: -8,
        GROWTH: 2.5,
        EMERGED: 4,
        AS_BEFORE: -30,
        LASTING: 3,
    },
    fitted=True,
)
NARROW_HZ = 2400.0  # below this, the housings of real test rigs ring no more
# The harmonics and sidebands that a part's impacts explain, where those are more than five and two.
SPREAD = {BearingFault.CAGE: (29, 0), BearingFault.INNER_RACE: (5, 3)}
PLACED_ADVANTAGE = 2.0  # between sensors, a comb that fits its bearing outweighs one this much louder that does not
_MISFIT_TEST = "Check the speed and the bearing that was given, and whether another bearing is near this point."


def _pattern_at(point: Point) -> Pattern:
    if point.is_envelope:
        return OF_AN_ENVELOPE
    return OF_A_NARROW_BAND if point.top_hz < NARROW_HZ else OF_A_WAVEFORM


def _signs(point: Point, impacts: Impacts) -> dict[Sign, float]:
    part, depth = impacts.part, impacts.depth
    # An inner race defect passes through the load zone once a turn.
    in_load_zone = has_load_zone(point.analysis.envelopes.spectra, impacts.comb, point.analysis.speed.shaft_hz)
    allowed = 1.0 if (part == BearingFault.INNER_RACE and depth >= DEEP) or in_load_zone else 0.5
    is_smooth = depth >= FAINT and point.has_waveform and point.analysis.envelopes.impulsiveness < SHARP_IMPULSIVENESS
    row = haystack_of(point) if is_smooth else None
    has_tones = (
        _pattern_at(point) is OF_A_NARROW_BAND and part in LOCATED[:2] and (depth or impacts.comb.strength < FAINT)
    )
    tones = tones_of(point, impacts.comb) if has_tones else RaceTones()
    order = impacts.comb.hz / point.analysis.speed.shaft_hz
    near = 0.008 * order + 0.25 / point.revolutions
    return {
        RACE_TONES: tones.share,
        FULL_ROW: tones.fullness if part == BearingFault.OUTER_RACE else 0,
        WHOLE_DEPTH: tones.depth,
        TOWERING: depth,
        NEAR_WHOLE: part == BearingFault.UNLOCATED and not in_load_zone and abs(order - round(order)) < near,
        DEPTH: 0 if part == BearingFault.UNLOCATED else depth,
        OUTER_RINGING if part == BearingFault.OUTER_RACE else RINGING: impacts.ringing,
        KURTOSIS: impacts.kurtosis,
        IRREGULAR: impacts.irregular,
        BURSTS: impacts.bursts,
        ONCE_A_TURN: locked_depth(point) / max(depth, CLEAR) / allowed,
        LEVEL: scaled_g(point, point.high_frequency_g) if depth >= FAINT else 0,
        DROWNED: scaled_g(point, point.roughness_g) if part in LOCATED[:2] and depth >= 1.5 * FAINT else 0,
        GROWTH: impacts.growth,
        EMERGED: emergence_of(point, impacts.comb),
        SMOOTH_ROW: row.share.value if row else 0,
        AS_BEFORE: impacts.is_as_before,
    }


def _doubt(point: Point, fault: BearingFault, comb: Comb) -> str:
    """Why a comb is no alarm until it is loud or has grown, or "" if it is one."""
    if may_be_chance(point, fault, comb.strength):
        return "this point has shown as much before, when it was sound"
    # A collector keeps no ringing, by which a drive's tones could be told from impacts.
    if point.is_envelope and point.machine.has_drive and fits_a_drive(point, comb.hz):
        return "the drive beats at that rate too"
    return ""


def _reason(impacts: Impacts, fault: BearingFault, doubt: str) -> str:
    if doubt:
        return f"The harmonics of {fault.phrase} show, but {doubt}."
    if impacts.irregular and impacts.comb.strength < CLEAR:
        return "There are impacts throughout, but at no steady rate."
    if fault == BearingFault.UNLOCATED:
        return "There are repeated impacts like a bearing's, but they cannot be tied to one of its parts."
    if impacts.is_swell:
        return "The vibration swells with each turn of the cage, as it does when a damaged element rides with it."
    return f"The envelope has the harmonics of {fault.phrase}, and no other family explains them."


def _candidate(point: Point, impacts: Impacts) -> Candidate:
    fault, comb = BearingFault(impacts.part), impacts.comb
    located, has_rate = fault != BearingFault.UNLOCATED, comb.strength >= 0.7 * CLEAR
    doubt = _doubt(point, fault, comb)
    # Its half, its harmonics and their sidebands can each lead at another sensor.
    harmonics, sidebands = SPREAD.get(fault, (5, 2))
    beside_hz = sideband_hz(point.analysis, fault) * np.arange(-sidebands, sidebands + 1)
    hz = np.append(np.add.outer(comb.hz * np.arange(1, harmonics + 1), beside_hz), comb.hz / 2)

    def support() -> Iterator[Evidence]:
        yield comb_evidence(point, comb)
        yield ImpactLevel.of(point, impacts.baseline_depth)
        yield from (each for each in fault_frequencies(point) if each.estimated)

    return Candidate(
        fault,
        point,
        _pattern_at(point),
        _signs(point, impacts),
        size_of_defect(point, comb.strength, is_sure=not doubt),
        rests_on=Symptoms(rates_hz=[comb.hz], noise=not (located and has_rate)),
        explains=Symptoms(
            hz[hz > 2.5 * point.own_shaft_hz] if has_rate and fault != BearingFault.CAGE else (), hz, noise=True
        ),
        loudness=point.ringing_level * min(max(comb.strength, CLEAR), 3 * DEEP) * (PLACED_ADVANTAGE if located else 1),
        component=component_at(point.mount),
        reason=_reason(impacts, fault, doubt),
        support=support,
        view=View.ENVELOPE,
        test=_MISFIT_TEST if not located and impacts.depth >= FAINT and point.analysis.bearing else "",
        alike=BearingFault.CAGE if impacts.is_swell else None,
    )


def _propose(points: Sequence[Point]) -> Iterator[Candidate]:
    for point in points:
        leader = leading_impacts(point)
        housing = (each for each in points if share_a_housing(each, point))
        if leader.irregular and leader.part == BearingFault.UNLOCATED and any(map(hears_an_element, housing)):
            leader = replace(leader, part=BearingFault.BALL)
        yield _candidate(point, leader)
        for comb in further_combs(point):
            if comb.label != leader.part:
                yield _candidate(point, impacts_of(point, comb.label, comb, comb.strength))


def _measure(point: Point) -> Iterator[Evidence]:
    analysis = point.analysis
    yield from fault_frequencies(point)
    for comb in analysis.combs:
        if comb.label != BearingFault.UNLOCATED or comb is analysis.leader:
            yield comb_evidence(point, comb)
    yield from (locked_evidence(point, comb) for comb in analysis.locked if comb.strength >= CLEAR)


def _lines(point: Point) -> Iterator[Line]:
    mounts = point.mounts
    if mounts and can_hear_impacts(point) and point.mount and point.analysis.bearing:
        mounts = (replace(point.mount, bearing=point.analysis.bearing),)
    for mount in mounts[:1]:
        shaft_hz = mount.shaft.ratio * point.shaft_hz
        sidebands_hz = {BearingFault.INNER_RACE: shaft_hz, BearingFault.BALL: mount.bearing.ftf * shaft_hz}
        for fault in LOCATED:
            hz, harmonics = mount.bearing.impact_orders[fault] * shaft_hz, 4 if fault == BearingFault.CAGE else 8
            tolerance = 0.03 if mount.bearing.estimated else 0.015
            yield Line(FREQUENCY_NAMES[fault], hz, fault, harmonics, sidebands_hz.get(fault), tolerance)


def _trend(point: Point) -> dict[str, float]:
    own = {"envelope": point.spectrum.rms} if point.is_envelope else {}
    if not can_hear_impacts(point):
        return own
    own |= {comb.label: comb.strength for comb in point.analysis.combs} | {"locked": locked_depth(point)}
    return own | ({"impulsiveness": point.analysis.envelopes.impulsiveness} if point.has_waveform else {})


IMPACTS = Detector(
    subject="bearing impacts",
    faults=(BearingFault.UNLOCATED,),
    propose=_propose,
    patterns=(OF_A_WAVEFORM, OF_A_NARROW_BAND, OF_AN_ENVELOPE),
    reads_envelopes=True,
    applies=may_have_rolling_bearings,
    needs=(SPEED, ENVELOPE, REVOLUTIONS),
    measure=_measure,
    lines=_lines,
    indicators={str(fault): Indicator(fault.heading, "", fault, FAINT / 2) for fault in BearingFault}
    | {
        "locked": Indicator("Impacts in step with the shaft", "", floor=CLEAR),
        "impulsiveness": Indicator("Envelope kurtosis", "", floor=SOUND_IMPULSIVENESS),
        "envelope": Indicator("Envelope", ""),  # in the collector's unit
    },
    trend=_trend,
)
EARLY = Detector(
    subject="early bearing damage",
    faults=(),
    reads_envelopes=True,
    applies=may_have_rolling_bearings,
    needs=(
        ENVELOPE,
        REVOLUTIONS,
        Need("it rings above this bandwidth", lambda point: point.is_envelope or point.top_hz >= 0.9 * EARLY_DAMAGE_HZ),
    ),
)
DETECTORS = (IMPACTS, EARLY)
