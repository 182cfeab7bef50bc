"""Shafts: unbalance, misalignment, a bend, looseness and a rub, where their lines are high or have grown."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from vibdoc.detectors.interface import Candidate, Detector, Indicator, Line, Need
from vibdoc.detectors.needs import LEVEL_OR_BASELINE, SPEED
from vibdoc.detectors.rotor import Rotor, ShaftLines, rotors_at
from vibdoc.detectors.shaft import ShaftFault
from vibdoc.detectors.signs import AXIAL, DIRECTIONAL, FIRST_ORDER, NETWORKS, OVER_A_FLOOR, ROW, Pattern, Sign
from vibdoc.detectors.sizes import WATCHED, Scale, Size
from vibdoc.machine.components import Link
from vibdoc.table.gauge import gauge_of
from vibdoc.table.harmonics import Harmonics, own_harmonics, shafts_of
from vibdoc.table.locked import locked_ringing
from vibdoc.table.noise import floor_over_lines
from vibdoc.table.point import Point, once_per_point
from vibdoc.table.shape import Shape, first_share
from vibdoc.table.thresholds import DEEP, FAINT, FAINT_MM_S, ODD_SHARE

SECOND_ORDER = Sign("second_order", "the 2× line is high beside the 1× line", 0.4, 0.75, "2× over 1×")
TOWERING_SECOND = Sign("towering_second", "the 2× line towers over the rest", 1.3, 2.2, "times the next tallest")
AXIAL_SECOND = Sign("axial_second", "the 2× line is raised beside an axial 1× line", 0.25, 0.5, "2× over 1×")
ALONE = Sign("alone", "the 1× line stands alone where it is highest", 0.88, 0.96, "1× over all the lines")
FRACTION = Sign("fraction", "lines stand at fractions of the speed", 0.13, 0.3, "of the tallest line")
UNDER_A_ROW = Sign("under_a_row", "the fractions stay below the harmonics", 0.8, 1.25, "harmonics over fractions")
GAPS = Sign("gaps", "the row is only the multiples of one higher order", 0.65, 0.85, "their share of its power")
KNOCKING_ROW = Sign("knocking_row", "something lands in each turn", 0.35, 0.65, "depth")
TOUCH = Sign("touch", "something knocks in every second, third or fourth turn", 0.35, 0.65, "depth")
OPPOSED_ENDS = Sign("opposed_ends", "the shaft's two ends move against each other", 100, 140, "degrees")
OPPOSED_SIDES = Sign("opposed_sides", "the coupling's two sides move against each other", 100, 140, "degrees")
OVERHUNG = Sign("overhung", "all bearings move together along the shaft, as with an overhung rotor", 0.5, 1, AXIAL.unit)

UNBALANCE = Pattern(
    "unbalance",
    -2.5,
    {
        FIRST_ORDER: 6.5,
        ALONE: 1.5,
        OVERHUNG: 6,
        SECOND_ORDER: -3,
        DIRECTIONAL: -2,
        AXIAL: -4.5,
        ROW: -1,
        FRACTION: -3,
        OVER_A_FLOOR: -5,
        NETWORKS: 0.5,
    },
)
MISALIGNMENT = Pattern(
    "misalignment",
    -3,
    {
        SECOND_ORDER: 7,
        AXIAL: 3.5,
        AXIAL_SECOND: 3.5,
        OPPOSED_SIDES: 4,
        OPPOSED_ENDS: -7,
        ROW: -2,
        OVER_A_FLOOR: -5,
    },
)
BEND = Pattern(
    "bent_shaft",
    -4,
    {FIRST_ORDER: 3, AXIAL: 4, OPPOSED_ENDS: 4, OPPOSED_SIDES: -4, OVERHUNG: -2, OVER_A_FLOOR: -5},
)
LOOSENESS = Pattern(
    "looseness", -3, {ROW: 8.5, KNOCKING_ROW: 8, TOWERING_SECOND: -4, GAPS: -10, ALONE: -4.5, OVER_A_FLOOR: -5}
)
RUB = Pattern("rub", -4, {FRACTION: 11, TOUCH: 12, UNDER_A_ROW: -5})

IN_PHASE_DEGREES = 45
LOW_ROW = 0.3  # a lower row is enough where something lands in each turn
# With no unit, a shape is worth watching where the lines beside 1× make this share of a signal that reaches this far.
# Sound real machines reach 0.45, and more in a narrower band. Their 1× line alone can be all of the signal.
DOMINANT_SHARE, WIDE_BAND_HZ = 0.55, 3500.0
KNOCKS = Scale("it knocks, but is still below the alert limit", watch=0, minor=DEEP)
ALIGNMENT_TEST = "Measure the alignment of the stopped machine with a laser or dial gauges."
RUNOUT_TEST = "Turn the stopped shaft against a dial gauge."


def _signs(shape: Shape) -> dict[Sign, float]:
    ends, sides, any_two = (shape.widest_phase(link) for link in (Link.SHAFT, Link.COUPLING, None))
    together = any_two is not None and any_two.degrees.value < IN_PHASE_DEGREES
    is_axial, first = shape.axial_share > AXIAL.none, shape.first
    is_raised, driven = is_axial or shape.second > SECOND_ORDER.none, shape.driven
    # A bow puts its far end against everything beyond the coupling too.
    is_bowed = is_axial and ends is not None and ends.degrees.value > OPPOSED_ENDS.full
    return {
        FIRST_ORDER: first,
        ALONE: first_share(driven.by_order) if first > 0.75 and not driven.point.signal.sensor.is_axial else 0,
        SECOND_ORDER: shape.second,
        TOWERING_SECOND: shape.second,
        AXIAL: shape.axial_share if first > FIRST_ORDER.none else 0,
        AXIAL_SECOND: is_axial and shape.second,
        OPPOSED_ENDS: ends.degrees.value if ends and is_axial else 0,
        OPPOSED_SIDES: sides.degrees.value if sides and is_raised and not is_bowed else 0,
        OVERHUNG: shape.axial_share if together and shape.axial_share < 1 else 0,
        OVER_A_FLOOR: floor_over_lines(shape.loudest),
        DIRECTIONAL: shape.directional,
        ROW: shape.row,
        GAPS: shape.one_orders_share,
        KNOCKING_ROW: shape.knock() if shape.row > LOW_ROW else 0,
        FRACTION: shape.fraction,
        # A loose part can have half orders too, but they stay below its harmonics.
        UNDER_A_ROW: 1 / (shape.fractions_over_harmonics or 1e-30) if shape.row > ROW.none else 0,
        TOUCH: shape.touch,
    }


def _odd_size(lines: Harmonics, rotor: Rotor) -> Size:
    """With no history, some shapes are worth a second reading below any limit, and an alarm where they knock too."""
    point, gauge = lines.point, gauge_of(lines.point)
    if point.baseline or gauge is None or lines.family.total < ODD_SHARE * gauge.alert:
        return Size()
    shape = Shape(rotor.shape.shaft, [lines], point)
    if ROW.strength(shape.row) < 0.5 and FRACTION.strength(shape.fraction) < 0.5:
        return Size()
    return Size().measured(KNOCKS, max(shape.knock(), shape.touch) if point.machine.runs_smoothly else 0)


@once_per_point
def _dominates(point: Point) -> bool:
    """Whether the shaft's lines beside 1× are most of the signal, which can be told with no unit."""
    if point.top_hz < WIDE_BAND_HZ or point.machine.is_positive_displacement or not point.speed.exact:
        return False
    least_g = DOMINANT_SHARE * point.acceleration_g
    # Their whole band is quicker to read, and rules out most machines.
    if point.level("g", 1.2 * point.own_shaft_hz, 10.2 * point.own_shaft_hz) < least_g:
        return False
    lines = own_harmonics(point)
    beside_g = np.linalg.norm(point.lines(lines.family.hz[1:], "g"))
    return bool(beside_g >= least_g) and first_share(lines.by_order) < FIRST_ORDER.full


def _with_odd_shapes(rotor: Rotor) -> Rotor:
    sizes = []
    for lines, size in rotor.sizes:
        dominates = not LEVEL_OR_BASELINE.is_met(lines.point) and lines.point.own_shaft.ratio == rotor.shape.shaft.ratio
        sizes.append((lines, size + (WATCHED if dominates else _odd_size(lines, rotor))))
    return replace(rotor, sizes=sizes)


def _propose(points: Sequence[Point]) -> Iterator[Candidate]:
    """Sound machines have a strong 1× too, so only a high level or a rise makes its shape a fault."""
    for rotor in map(_with_odd_shapes, rotors_at(points)):
        if not rotor.is_raised:
            continue
        shape = rotor.shape
        signs, axial = _signs(shape), shape.axial_evidence()
        reason = "The shaft's 1× line is high, and far above its harmonics."
        for unbalance in rotor.candidates(ShaftFault.UNBALANCE, UNBALANCE, signs, reason, support=axial):
            yield unbalance if shape.axial else replace(unbalance, alike=ShaftFault.BENT_SHAFT)
        yield from _misalignment(rotor, signs)
        ends = shape.widest_phase(Link.SHAFT) if OPPOSED_ENDS.strength(signs[OPPOSED_ENDS]) > 0.5 else None
        reason = "The 1× line is high along the shaft."
        support, test = ([*axial, ends], RUNOUT_TEST) if ends else (axial, "")
        yield from rotor.candidates(ShaftFault.BENT_SHAFT, BEND, signs, reason, support=support, test=test)
        reason = "The shaft has a long row of high harmonics."
        knocks = signs[KNOCKING_ROW] > KNOCKING_ROW.none and locked_ringing(shape.loudest) > FAINT
        yield from rotor.candidates(ShaftFault.LOOSENESS, LOOSENESS, signs, reason, knocks=knocks)
        reason = "The shaft's motion repeats only after two to four turns, as it does when the rotor touches."
        yield from rotor.candidates(ShaftFault.RUB, RUB, signs, reason, knocks=True)


def _misalignment(rotor: Rotor, signs: dict[Sign, float]) -> Iterator[Candidate]:
    fault, axial = ShaftFault.MISALIGNMENT, rotor.shape.axial_evidence()
    by_second = SECOND_ORDER.strength(signs[SECOND_ORDER]) >= 0.5 or not axial
    reason = "The shaft's 2× line is high beside its 1× line." if by_second else "The 1× line is high along the shaft."
    sides = rotor.shape.widest_phase(Link.COUPLING)
    if sides and OPPOSED_SIDES.strength(signs[OPPOSED_SIDES]) > 0.5:
        support = [*axial, sides]
        return rotor.candidates(
            fault, MISALIGNMENT, signs, reason, support=support, component="coupling", test=ALIGNMENT_TEST
        )
    return rotor.candidates(fault, MISALIGNMENT, signs, reason, support=axial)


def _lines(point: Point) -> Iterator[Line]:
    for shaft in sorted(shafts_of(point.machine), key=lambda shaft: shaft.ratio != 1):
        name = "1×" if shaft.ratio == 1 else f"{shaft.name} 1×"
        yield Line(name, shaft.ratio * point.shaft_hz, ShaftFault.UNBALANCE, 16)


def _trend(point: Point) -> dict[str, float]:
    first, second, *higher = point.lines(np.arange(1, 11) * point.own_shaft_hz, "mm/s").tolist()
    return {"1x": first, "2x": second, "harmonics": math.hypot(*higher)}


SHAFT = Detector(
    subject="the shaft",
    faults=tuple(ShaftFault),
    propose=_propose,
    patterns=(UNBALANCE, MISALIGNMENT, BEND, LOOSENESS, RUB),
    needs=(SPEED, Need(LEVEL_OR_BASELINE.lack, lambda point: LEVEL_OR_BASELINE.is_met(point) or _dominates(point))),
    measure=lambda point: [ShaftLines.of(own_harmonics(point))],
    lines=_lines,
    indicators={
        "1x": Indicator("Velocity at 1×", "mm/s", ShaftFault.UNBALANCE, floor=FAINT_MM_S),
        "2x": Indicator("Velocity at 2×", "mm/s", ShaftFault.MISALIGNMENT, floor=FAINT_MM_S),
        "harmonics": Indicator("Velocity at 3× to 10×", "mm/s", ShaftFault.LOOSENESS, floor=FAINT_MM_S),
    },
    trend=_trend,
)
DETECTORS = (SHAFT,)
