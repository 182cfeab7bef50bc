"""Deep impacts that are no named fault's. They are harmless only where the machine has their source."""

from dataclasses import replace

import numpy as np

from vibdoc.core.labels import Condition, Severity
from vibdoc.detectors.bearing import LOCATED, BearingFault
from vibdoc.detectors.comb_evidence import comb_evidence, locked_evidence
from vibdoc.detectors.interface import View
from vibdoc.detectors.sizes import WATCHED, size_of_defect
from vibdoc.diagnosis.finding import Finding
from vibdoc.diagnosis.judge import concluded
from vibdoc.dsp.combs import SLIP_TOLERANCE, Comb
from vibdoc.table.change import high_frequency_rise
from vibdoc.table.family import apart_from
from vibdoc.table.gauge import scaled_g
from vibdoc.table.impacts import can_hear_impacts, leading_impacts
from vibdoc.table.locked import SHARP_IMPULSIVENESS, fits_a_drive, locked_depth, turn_impacts
from vibdoc.table.point import Point, machine_mains_hz
from vibdoc.table.thresholds import CLEAR, DEEP, HIGH_G, NOTABLE_RISE, STEADY_RISE

_STRIKES_TEST = (
    "Check the speed, and name the machine's vanes, pistons or gears. If it has none, look for a rub or a loose part."
)


def strikes(point: Point) -> Finding | None:
    """A `watch`, or an `abnormal` where they are new or loud at the rate of a race."""
    return (_slipping(point) or _in_step(point)) if can_hear_impacts(point) else None


def _slipping(point: Point) -> Finding | None:
    """A deep comb that fits nothing, or something else as well, is seldom this bearing's. But it may be."""
    impacts = leading_impacts(point)
    fault, suspect = BearingFault(impacts.part), None
    if fault in LOCATED[:2] and impacts.comb.strength >= DEEP and impacts.is_as_before:
        is_deep = impacts.ringing > CLEAR
        reason = f"The harmonics of {fault.phrase} are deep, but no deeper than in the baseline."
    elif fault in LOCATED[:2] and impacts.comb.strength >= DEEP:
        is_deep, reason = (
            True,
            f"Impacts come at the rate of {fault.phrase}, but something else could strike at it too.",
        )
    else:
        least = 1.4 * CLEAR if point.analysis.bearing else DEEP
        is_deep = fault == BearingFault.UNLOCATED and impacts.depth >= least
        is_deep |= impacts.irregular >= 2 * SHARP_IMPULSIVENESS
        # Drives, vanes and neighbours show on whole orders.
        order = impacts.comb.hz / point.own_shaft_hz
        is_deep &= (
            impacts.depth >= 1.5 * DEEP or bool(impacts.irregular) or abs(order - round(order)) > SLIP_TOLERANCE * order
        )
        is_deep &= not impacts.is_as_before and locked_depth(point) < impacts.depth / 2 + CLEAR / 2
        reason, suspect = "There are impacts like a bearing's, but too few of its signs to be sure.", fault
    if not is_deep:
        return None
    support = (comb_evidence(point, impacts.comb),)
    found = Finding(Condition.ABNORMAL, Severity.NONE, reason, signal=point.signal, support=support, view=View.ENVELOPE)
    return concluded(replace(found, suspect=suspect, next_step=fault.test), WATCHED)


def _in_step(point: Point) -> Finding | None:
    combs = [comb for comb in (*point.analysis.locked, *turn_impacts(point)) if comb.strength >= 1.5 * DEEP]
    leader = leading_impacts(point)
    # At a wrong speed, a race's comb can pass for the shaft's harmonics or a drive's.
    if not (point.speed.exact or point.machine.has_drive or leader.depth) and leader.comb.strength >= DEEP:
        combs.append(leader.comb)
    rates_hz = [hz for hz in point.known_hz if hz > 1.5 * point.own_shaft_hz]
    before = point.baseline.indicators.get("locked", 0) if point.baseline else 0
    for comb in combs:
        if (
            apart_from(np.array(comb.hz), rates_hz, 0.2 * point.spectrum.step_hz)
            and comb.strength >= STEADY_RISE * before
        ):
            return _finding(point, comb, is_new=before < CLEAR and (high_frequency_rise(point) or 0) >= NOTABLE_RISE)
    return None


def _finding(point: Point, comb: Comb, *, is_new: bool) -> Finding:
    finding = Finding(
        Condition.ABNORMAL,
        Severity.NONE,
        "Something strikes in step with the shaft or the mains, as vanes, pistons, teeth and drives do.",
        signal=point.signal,
        next_step=_STRIKES_TEST,
        support=(locked_evidence(point, comb),),
        view=View.ENVELOPE,
    )
    if not (is_new or _is_loud_with_no_source(point, comb)) or not (race := _race_near(point, comb.hz)):
        return concluded(finding, WATCHED)
    impacts = "Impacts have appeared since the baseline" if is_new else "There are loud impacts"
    reason = f"{impacts}, in step with the shaft and at the rate of {race.phrase}."
    finding = replace(finding, reason=reason, suspect=race, next_step=race.test, rate_hz=comb.hz)
    return concluded(finding, size_of_defect(point, comb.strength))


def _race_near(point: Point, hz: float) -> BearingFault | None:
    bearing, order = point.analysis.bearing, hz / point.analysis.speed.shaft_hz
    near = (race for race in LOCATED[:2] if bearing and abs(order / bearing.impact_orders[race] - 1) < SLIP_TOLERANCE)
    return next(near, None)


def _is_loud_with_no_source(point: Point, comb: Comb) -> bool:
    """A drive's spikes can be of any size, since they are no vibration."""
    loud = scaled_g(point, point.roughness_g) >= HIGH_G
    off_mains = apart_from(np.array(comb.hz), list(machine_mains_hz(point.machine)), 0.2 * point.spectrum.step_hz)
    electrical = fits_a_drive(point, comb.hz) or not off_mains
    return loud and point.machine.runs_smoothly and point.baseline is None and not electrical
