"""Impellers and their flow: a high vane pass line, and cavitation."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from vibdoc.core.labels import Fault
from vibdoc.detectors.interface import Candidate, Detector, Indicator, Line, Need, Symptoms, View
from vibdoc.detectors.needs import HIGH_FREQUENCIES, LEVEL_OR_BASELINE, ON_A_HOUSING, SPEED
from vibdoc.detectors.signs import NETWORKS, OWN_COMB, PROMINENT, REACHES_LOW, Pattern, Sign
from vibdoc.detectors.sizes import WATCHED, Scale, overall_size, size_of_lines, size_of_noise
from vibdoc.machine.components import Machine, MachineKind
from vibdoc.table.family import Family, vane_rates_hz
from vibdoc.table.gauge import gauge_of, is_on_the_motor, scaled_g
from vibdoc.table.impacts import own_comb_depth
from vibdoc.table.noise import Roughness, low_noise_share, over_its_twin, pulsing_of, shaking_of, surge_of
from vibdoc.table.point import Point, once_per_point
from vibdoc.table.thresholds import FAINT_MM_S, GROWN_G, HARMLESS_MM_S, MAIN_SHARE

HARMONICS = np.arange(1, 4)
# Bubbles collapse as each vane passes, and their noise reaches far lower than a dry bearing's hiss.
PULSING = Sign("pulsing", "the noise swells at vane pass", 0.11, 0.2, "depth")
ONE_END = Sign("one_end", "only one bearing of the shaft is loud", 2.2, 4, "times the other's noise")
# Their clouds also come and go at random, which is worth watching before it is loud.
SURGING = Scale(watch=5.0)
VANE_PASS = Pattern("vane_pass", 2, {PROMINENT: 5})
BUBBLES = Pattern("cavitation", -1, {PULSING: 9, REACHES_LOW: 5, ONE_END: -5, OWN_COMB: -4, NETWORKS: 2})


class FlowFault(Fault):
    VANE_PASS = (
        "vane_pass",
        "a high vane pass line",
        "check the operating point and the impeller's clearances",
        "Change the flow: a hydraulic line changes with it. If it stays, bump-test the pipes for a resonance.",
        r"(?:vane|blade)[- ]?pass|\bvpf\b|impeller (?:fault|problem|damage)",
    )
    CAVITATION = (
        "cavitation",
        "cavitation",
        "check the suction pressure, the strainer and the flow",
        "Throttle the discharge a little or raise the suction pressure: cavitation fades at once.",
        r"cavitat",
    )


@once_per_point
def _vane_lines(point: Point) -> Family:
    width = 0.004 if point.speed.confirmed else 0.02
    families = (Family(point, "vane pass", hz * HARMONICS, width, hz) for hz in vane_rates_hz(point))
    return max(families, key=lambda family: family.total)


def _propose_vane_pass(points: Sequence[Point]) -> Iterator[Candidate]:
    for point in points:
        family = _vane_lines(point)
        # It doubles with the flow on a sound pump, so a harmless line means nothing.
        is_harmless = point.velocity_mm_s is not None and not point.is_probe and family.total <= HARMLESS_MM_S
        if not is_harmless and (size := size_of_lines(family)):
            # Lobes and pistons deliver in pulses by design.
            if point.machine.is_positive_displacement and point.limits.assumed and point.baseline is None:
                size = replace(WATCHED, excess=size.excess)
            reason = "The line at vane pass is high."
            found = Candidate.of_lines(
                FlowFault.VANE_PASS,
                family,
                VANE_PASS,
                {PROMINENT: family.share},
                size,
                component="impeller",
                reason=reason,
            )
            # No two vanes pulse alike, which gives sidebands at the impeller's speed.
            turns_hz = [
                shaft.ratio * point.shaft_hz * side
                for shaft in point.machine.shafts
                if shaft.vanes
                for side in (-1, 0, 1)
            ]
            yield replace(found, explains=Symptoms(np.add.outer(family.hz, turns_hz).ravel()))


def _pumps(machine: Machine) -> bool:
    return machine.kind == MachineKind.PUMP or (machine.kind is None and any(each.vanes for each in machine.shafts))


def _propose_cavitation(points: Sequence[Point]) -> Iterator[Candidate]:
    return filter(None, (_cavitation(point, points) for point in points if not is_on_the_motor(point)))


def _cavitation(point: Point, points: Sequence[Point]) -> Candidate | None:
    size, gauge = size_of_noise(point), gauge_of(point)
    is_first_and_audible = point.baseline is None and scaled_g(point, point.roughness_g) >= GROWN_G
    if not (size or is_first_and_audible):
        return None
    pulsing = pulsing_of(point)
    depth = pulsing.modulation_depth.value if pulsing else 0.0
    pulses = PULSING.strength(depth) > 0.5
    if not (size := size.measured(SURGING, surge_of(point) if pulses and is_first_and_audible else None)):
        return None
    if gauge and shaking_of(point) * gauge.alert > MAIN_SHARE * gauge.overall:
        size += overall_size(point)
    signs = {
        PULSING: depth,
        REACHES_LOW: low_noise_share(point),
        ONE_END: over_its_twin(point, points),
        OWN_COMB: own_comb_depth(point),
    }
    return Candidate(
        FlowFault.CAVITATION,
        point,
        BUBBLES,
        signs,
        size,
        rests_on=Symptoms(noise=True),
        explains=Symptoms(np.outer(vane_rates_hz(point), HARMONICS).ravel(), noise=True),
        loudness=point.roughness_g,
        component="impeller",
        reason="The pump has loud, random noise over a wide band, as collapsing bubbles make it.",
        support=lambda: [Roughness.of(point), *([pulsing] if pulsing and pulses else [])],
        view=View.ACCELERATION,
    )


VANES = Detector(
    subject="vane pass",
    faults=(FlowFault.VANE_PASS,),
    propose=_propose_vane_pass,
    patterns=(VANE_PASS,),
    applies=lambda machine: (
        machine.kind not in (MachineKind.MOTOR, MachineKind.GEARBOX) or any(s.vanes for s in machine.shafts)
    ),
    needs=(Need("no vanes in a machine file", lambda point: bool(vane_rates_hz(point))), SPEED, LEVEL_OR_BASELINE),
    lines=lambda point: (Line("vane pass", hz, FlowFault.VANE_PASS, len(HARMONICS)) for hz in vane_rates_hz(point)),
    indicators={"vane_pass": Indicator("Velocity at vane pass", "mm/s", FlowFault.VANE_PASS, floor=FAINT_MM_S)},
    trend=lambda point: {"vane_pass": _vane_lines(point).total} if vane_rates_hz(point) else {},
)
CAVITATION = Detector(
    subject="cavitation",
    faults=(FlowFault.CAVITATION,),
    propose=_propose_cavitation,
    patterns=(BUBBLES,),
    applies=lambda machine: machine.kind in (None, MachineKind.PUMP),
    needs=(
        Need("no pump in a machine file", lambda point: _pumps(point.machine)),
        ON_A_HOUSING,
        HIGH_FREQUENCIES,
        LEVEL_OR_BASELINE,
    ),
)
DETECTORS = (VANES, CAVITATION)
