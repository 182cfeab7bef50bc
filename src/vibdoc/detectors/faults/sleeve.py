"""Sleeve bearings: oil whirl, from a line a little below half the shaft's speed."""

from collections.abc import Iterator, Sequence

import numpy as np

from vibdoc.core.labels import Fault
from vibdoc.detectors.interface import Candidate, Detector, Indicator, Line, Need
from vibdoc.detectors.needs import LEVEL_OR_BASELINE, SPEED
from vibdoc.detectors.signs import SHARED_LINE, Pattern, Sign
from vibdoc.detectors.sizes import Scale, Size, size_of_lines
from vibdoc.dsp.speed import peak_hz
from vibdoc.machine.components import Machine
from vibdoc.table.change import is_steady
from vibdoc.table.family import Family, apart_from
from vibdoc.table.gauge import gauge_of
from vibdoc.table.point import Point, once_per_point
from vibdoc.table.thresholds import FAINT_MM_S

# The oil film turns at a little under half the shaft's speed. Exactly half is a rub or looseness.
WHIRL_ORDERS = np.arange(0.38, 0.4851, 0.0025)
# Analysts' usual rule: a whirl as tall as the 1× line is an instability, whatever the overall level.
UNSTABLE = Scale("a whirl as tall as the 1× line is unstable", watch=0.4, moderate=1.0, severe=2.5)
# Below these shares of the alert limit, a line may be the building's own motion, or a neighbour's.
LEAST_EXCESS, LEAST_ALARMING = 0.15, 0.3
# With fewer revolutions than the first it may be ½×, and than the second it cannot be measured.
RESOLVING_REVOLUTIONS, LEAST_REVOLUTIONS = 25, 12
# Two housings' levels differ by this much through their sensors' directions and mounts alone.
ALIKE = 0.7
SLEEVES = Sign("sleeves", "the machine has sleeve bearings")
PATTERN = Pattern("oil_whirl", 3, {SLEEVES: 3, SHARED_LINE: -5})


class SleeveFault(Fault):
    OIL_WHIRL = (
        "oil_whirl",
        "oil whirl",
        "check the oil's temperature and pressure and the bearing's clearance",
        "Change the oil's temperature or the load a little: a whirl comes and goes with them, and follows the speed.",
        r"whirl|\bwhip\b",
    )


def _may_have_sleeves(machine: Machine) -> bool:
    return bool(machine.sleeves) or not machine.bearings


@once_per_point
def _whirl(point: Point) -> Family | None:
    shaft_hz, step_hz = point.own_shaft_hz, point.spectrum.step_hz
    hz = WHIRL_ORDERS * shaft_hz
    hz = hz[apart_from(hz, [known for known in point.known_hz if known < shaft_hz], step_hz)]
    sigmas = point.line_spectrum.read(hz, 0.01).significance[0]
    if not len(hz) or sigmas.max() < 5:
        return None
    whirl_hz = peak_hz(point.line_spectrum, hz[sigmas.argmax()], 0.02)
    return Family(point, "the whirl", np.array([whirl_hz]), 0.02) if whirl_hz < 0.49 * shaft_hz else None


def _size(family: Family) -> Size:
    point, gauge, size = family.point, gauge_of(family.point), size_of_lines(family)
    if gauge is None or size.excess < LEAST_EXCESS or is_steady(family.rise):
        return size
    share = family.total / (Family(point, "1×", np.array([point.own_shaft_hz])).total or 1e-30)
    alarming = size.excess >= LEAST_ALARMING and point.machine.sleeves
    return size.measured(UNSTABLE if alarming else Scale(watch=UNSTABLE.watch), share)


def _component(family: Family, whirls: list[Family]) -> str:
    """The whole rotor whirls, so a bearing at its other end that moves nearly as much may be the unstable one."""
    machine = family.point.machine
    if (own := machine.sleeve_at(family.point.signal.sensor)) is None:
        return "bearing"
    alike = (machine.sleeve_at(each.point.signal.sensor) for each in whirls if each.total > ALIKE * family.total)
    places = [own.place, *(sleeve.place for sleeve in alike if sleeve and sleeve.shaft == own.shaft)]
    return f"bearing {' or '.join(dict.fromkeys(places))}"


def _propose(points: Sequence[Point]) -> Iterator[Candidate]:
    whirls = list(filter(None, map(_whirl, points)))
    for family in whirls:
        if size := _size(family):
            point, reason = (
                family.point,
                "A line stands a little below half the shaft's speed, where the oil film turns.",
            )
            signs = {SLEEVES: bool(point.machine.sleeves), SHARED_LINE: point.revolutions < RESOLVING_REVOLUTIONS}
            fault, component = SleeveFault.OIL_WHIRL, _component(family, whirls)
            yield Candidate.of_lines(fault, family, PATTERN, signs, size, component=component, reason=reason)


def _lines(point: Point) -> Iterator[Line]:
    if point.machine.sleeves:
        yield Line("oil whirl", 0.435 * point.own_shaft_hz, SleeveFault.OIL_WHIRL, tolerance=0.125)


WHIRL = Detector(
    subject="oil whirl in sleeve bearings",
    faults=tuple(SleeveFault),
    propose=_propose,
    patterns=(PATTERN,),
    applies=_may_have_sleeves,
    needs=(
        SPEED,
        LEVEL_OR_BASELINE,
        Need("too few revolutions", lambda point: point.revolutions >= LEAST_REVOLUTIONS),
    ),
    lines=_lines,
    indicators={"whirl": Indicator("Velocity just below ½×", "mm/s", SleeveFault.OIL_WHIRL, floor=FAINT_MM_S)},
    trend=lambda point: (
        {"whirl": point.level("mm/s", *(WHIRL_ORDERS[[0, -1]] * point.own_shaft_hz))} if point.machine.sleeves else {}
    ),
)
DETECTORS = (WHIRL,)
