"""The combs of a point's envelope, each with its measures of pattern and change."""

import math
from dataclasses import dataclass, replace

import numpy as np

from vibdoc.dsp.combs import (
    BALL,
    CAGE,
    INNER,
    OUTER,
    SLIP_TOLERANCE,
    UNLOCATED,
    Comb,
    best_comb,
)
from vibdoc.dsp.envelope import raw_envelope
from vibdoc.machine.components import Machine
from vibdoc.recordings.profile import ENVELOPE_ORDERS
from vibdoc.table.analysis import Analysis
from vibdoc.table.change import high_frequency_rise
from vibdoc.table.family import apart_from, vane_rates_hz
from vibdoc.table.locked import SHARP_IMPULSIVENESS, depth_in_all_ringing, is_borrowed, locked_depth, scrapes_in_step
from vibdoc.table.point import Point, SpeedSource, once_per_point
from vibdoc.table.thresholds import CLEAR, DEEP, FAINT, STEADY_RISE

STRIKING = 4.0  # a waveform's kurtosis from which its impacts are plain to see
STEADY_SWING = 4.0  # what single knocks at random reach, by the length of their ringing
CAGE_SHARE = 0.7  # of a comb's depth: a sound cage rattles in its pockets
COMB_REVOLUTIONS = 3.5  # with fewer, a comb has too few impacts to be measured
CLEAR_SIGMAS = 5.0
TONES, FEWEST_TONES = 13, 6  # harmonics: a shorter row is easily whole by chance


@dataclass(frozen=True, eq=False)
class Impacts:
    """A comb as the impacts of one `part` of the bearing, which is named as its fault is."""

    part: str
    comb: Comb
    depth: float  # as much of the comb as can be this part's own
    ringing: float  # that depth in all the ringing together
    kurtosis: float  # of the waveform, where nothing else accounts for it
    irregular: float  # the envelope's kurtosis, where it strikes throughout with no comb or gears to account for it
    bursts: float  # how far such impacts come and go over many turns
    baseline_depth: float | None
    growth: float
    is_as_before: bool  # it was there when the machine was sound
    is_swell: bool = False  # with the cage, and with no sharp impacts


@dataclass(frozen=True)
class RaceTones:
    """The tones at a comb's harmonics in the plain spectrum."""

    share: float = 0.0  # of the signal's level, but for the tallest tone, which may be anything's
    fullness: float = 0.0  # the share of the harmonics within the bandwidth that stand clear
    depth: float = 0.0  # of the comb, with the tones left whole


def may_have_rolling_bearings(machine: Machine) -> bool:
    return bool(machine.bearings) or not machine.sleeves


def can_hear_impacts(point: Point) -> bool:
    has_speed = point.speed_source != SpeedSource.UNKNOWN
    enough = point.envelopes is not None and point.revolutions >= COMB_REVOLUTIONS
    return has_speed and enough and may_have_rolling_bearings(point.machine)


@once_per_point
def leading_impacts(point: Point) -> Impacts:
    analysis = point.analysis
    comb, by_part = analysis.leader, {each.label: each for each in analysis.combs}
    if comb.label == CAGE:
        if analysis.impacts_at(comb.hz).strength >= max(1.5 * FAINT, 0.3 * comb.strength):
            return impacts_of(point, CAGE, comb, CAGE_SHARE * comb.strength)
        # No sharp impacts but a swell: a damaged element that rides with the cage, or a sound cage's rattle.
        depth = max(by_part[BALL].strength, 0.4 * comb.strength)
        return replace(impacts_of(point, BALL, comb, depth), is_swell=True)
    if comb.strength < 0.7 * CLEAR and analysis.envelopes.impulsiveness > SHARP_IMPULSIVENESS:
        # So faint a comb cannot be what strikes. Of a bearing's parts, only an element strikes at no steady rate.
        is_a_ball = analysis.bearing and (_has_element_lines(analysis) or _slow_swing(point) > 1.5 * STEADY_SWING)
        part = BALL if is_a_ball else UNLOCATED
        return impacts_of(point, part, by_part[part], by_part[part].strength)
    return impacts_of(point, comb.label, comb, comb.strength)


def hears_an_element(point: Point) -> bool:
    """Whether it has impacts at no steady rate, with the lines of a rolling element."""
    impacts = leading_impacts(point) if can_hear_impacts(point) else None
    return bool(impacts and impacts.irregular and impacts.part == BALL)


def own_comb_depth(point: Point) -> float:
    """The depth of the leading comb, where it is a race's or an element's and nothing else's."""
    if not can_hear_impacts(point):
        return 0.0
    impacts = leading_impacts(point)
    return 0.0 if impacts.is_as_before or (impacts.part == UNLOCATED and impacts.depth < CLEAR) else impacts.depth


def further_combs(point: Point) -> list[Comb]:
    """Those of races and elements that stand on their own once the leader's lines are taken out."""
    leader, *others = point.analysis.combs
    found = []
    for comb in others:
        # One defect also makes lines at halves and thirds of its rate, where the elements differ.
        parts = comb.hz / leader.hz * np.array([2, 3])
        related = bool(np.any(np.abs(parts - np.rint(parts)) < [0.016, 0.024]))
        # An outer race defect does not, and BPFI lies near 1.5 × BPFO on many bearings.
        related &= (leader.label, comb.label) != (OUTER, INNER)
        needed = max(1.1 * CLEAR, leader.strength * (0.55 if related else 0.25))
        stands = comb.strength >= needed or (leader.strength < CLEAR and emergence_of(point, comb) > STEADY_RISE)
        if comb.label not in (UNLOCATED, CAGE) and stands:
            found.append(comb)
    return found


def impacts_of(point: Point, part: str, comb: Comb, depth: float) -> Impacts:
    envelopes, locked = point.analysis.envelopes, locked_depth(point)
    borrowed = comb.strength >= FAINT and is_borrowed(point, comb)
    depth = 0.0 if borrowed else depth
    are_its_own = point.has_waveform and not borrowed and locked < max(0.8 * CLEAR, 1.5 * depth)
    rattles = point.machine.has_gears or part == CAGE
    unaccounted = not (borrowed or rattles) and depth < 1.5 * CLEAR and locked < 0.8 * CLEAR
    tumbles = unaccounted and envelopes.lasting_impulsiveness > SHARP_IMPULSIVENESS and not scrapes_in_step(point)
    before = _baseline_depth(point, comb)
    growth = 0.0 if before is None else _growth(point, comb.strength if depth else 0.0, before, are_its_own)
    # A baseline with a deep comb at a fault's own rate, whose impacts stand out in the waveform, was no sound one.
    stands_out = point.is_envelope or point.spectrum.lasting_kurtosis > STRIKING
    was_sound = before is not None and not (part != UNLOCATED and before > DEEP and stands_out)
    return Impacts(
        part,
        comb,
        depth,
        ringing=min(depth, depth_in_all_ringing(point, comb)) if depth >= FAINT else 0.0,
        kurtosis=point.spectrum.lasting_kurtosis if are_its_own else 0.0,
        irregular=envelopes.impulsiveness if tumbles else 0.0,
        bursts=_slow_swing(point) if tumbles else 0.0,
        baseline_depth=before,
        growth=growth,
        is_as_before=was_sound and growth < STEADY_RISE and emergence_of(point, comb) < 2 * STEADY_RISE,
    )


def tones_of(point: Point, comb: Comb) -> RaceTones:
    """Those of a race's comb. Below the ringing, a defect's impacts are nearly all tones, which the envelopes clip."""
    spectrum, top_hz = point.spectrum, point.top_hz
    rates_hz = comb.hz * (1 + np.arange(-SLIP_TOLERANCE, SLIP_TOLERANCE, 0.0005))
    hz, lines = np.outer(rates_hz, np.arange(1, TONES + 1)), spectrum.lines(top_hz, point.own_shaft_hz)
    own = apart_from(hz, point.locked_rates_hz, 0.5 * spectrum.step_hz, 0.001)
    own &= apart_from(hz, vane_rates_hz(point), 0.0, 0.004)  # vanes make just such a row
    sigmas = lines.tops.read(hz, 0.001).significance[0] * own
    best = int(np.log1p(np.maximum(sigmas - 3, 0)).sum(axis=1).argmax())
    tones = np.sort(lines.read(hz[best, sigmas[best] > CLEAR_SIGMAS], 0.002).amplitude(1.0)[0])
    whole = raw_envelope(spectrum, np.array([top_hz / 3, top_hz]), shaft_hz=point.shaft_hz, top_hz=top_hz / 2)
    return RaceTones(
        share=float(np.linalg.norm(tones[:-1])) / 2**0.5,
        fullness=len(tones) / max(int(np.count_nonzero(hz[best] < top_hz)), FEWEST_TONES),
        depth=best_comb(whole, comb.label, rates_hz[best, None]).strength,
    )


def emergence_of(point: Point, comb: Comb) -> float:
    """A part's first line over the baseline's, where it is clear and its own. Under loud gears it stays faint."""
    if point.baseline is None or comb.label in (UNLOCATED, CAGE) or comb.depths[0] < FAINT / 2:
        return 0.0
    near = point.baseline.envelope[np.abs(ENVELOPE_ORDERS[1:] * point.shaft_hz / comb.hz - 1) < SLIP_TOLERANCE]
    reading = point.analysis.envelopes.spectra.band(comb.band).read(np.array(comb.hz), comb.width)
    if not np.isfinite(near).any() or reading.significance[0] < CLEAR_SIGMAS:
        return 0.0
    if not apart_from(np.array(comb.hz), point.locked_rates_hz, 0.0) or is_borrowed(point, comb):
        return 0.0
    return float(comb.depths[0]) / max(float(np.nanmax(near)), point.baseline.indicators.get(comb.label, 0), 1e-9)


def _growth(point: Point, depth: float, before: float, are_its_own: bool) -> float:
    """Of the comb or of the impacts' sharpness, and more where the high frequencies have risen too."""
    assert point.baseline is not None
    growth = max(depth, FAINT) / max(before, 1.5 * FAINT)
    if are_its_own:
        sharper = point.analysis.envelopes.impulsiveness / point.baseline.indicators.get("impulsiveness", math.inf)
        growth = max(growth, sharper)
    return growth * math.sqrt(max(high_frequency_rise(point) or 1, 1))


def _baseline_depth(point: Point, comb: Comb) -> float | None:
    """A named family is looked up as it was measured, and any other rate in the baseline's envelope spectrum."""
    if point.baseline is None or np.isnan(point.baseline.envelope).all():
        return None
    if comb.label != UNLOCATED and comb.label in point.baseline.indicators:
        return point.baseline.indicators[comb.label]
    orders = comb.hz / point.shaft_hz * np.arange(1, 4)
    near = np.abs(ENVELOPE_ORDERS[1:] / orders[:, None] - 1) < 0.01 + comb.width + 0.04 / orders[:, None]
    tallest = (near * np.nan_to_num(point.baseline.envelope)).max(axis=1)
    depth = float(np.exp(np.log(tallest[tallest > 0]).mean())) if tallest.any() else 0.0
    # A smeared line holds more than its tallest bin shows.
    strongest = point.baseline.indicators.get(UNLOCATED, 0)
    return strongest if depth > 0.3 * strongest else depth


@once_per_point
def _slow_swing(point: Point) -> float:
    """The noise of the most uneven band's envelope below 1.5×, over that from 8× to 16×."""
    spectra, hz = point.analysis.envelopes.spectra, point.own_shaft_hz
    return spectra.tilt(int(spectra.power.sum(axis=1).argmax()), (0, 1.5 * hz), (8 * hz, 16 * hz))


def _has_element_lines(analysis: Analysis) -> bool:
    if analysis.bearing is None:
        return False
    orders = np.array([analysis.bearing.ftf, 2 * analysis.bearing.ftf, 2 * analysis.bearing.bsf])
    return bool(analysis.envelopes.spectra.read(orders * analysis.speed.shaft_hz, 0.012).significance.max() > 4)
