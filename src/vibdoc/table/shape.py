"""The shape of one shaft's vibration at all sensors together: its harmonics, directions and phases."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from statistics import median

from vibdoc.core.evidence import Evidence, Sentences
from vibdoc.core.quantities import Quantity
from vibdoc.core.wording import quoted
from vibdoc.machine.components import Link, Shaft
from vibdoc.table.analysis import impacts_at
from vibdoc.table.harmonics import FRACTIONS, ORDERS, Harmonics, row_of
from vibdoc.table.point import Point

PHASED_SHARE = 0.3  # of the tallest axial line: the phase of a lower one may be anything's


@dataclass(frozen=True)
class AxialShare(Evidence):
    kind = "direction"
    method = "the 1× line along the shaft and across it"

    axial_over_radial: Quantity

    def sentences(self) -> Sentences:
        yield "shaft", f"The axial 1× line is {self.axial_over_radial} the radial one."


@dataclass(frozen=True)
class Phase(Evidence):
    kind = "phase"
    method = "the 1× line of two axial sensors that were sampled together, taken to point the same way"

    first: str
    second: str
    link: Link
    degrees: Quantity

    def sentences(self) -> Sentences:
        yield "shaft", f"At 1×, {quoted(self.first)} and {quoted(self.second)} are {self.degrees} degrees apart."


def link_of(one: Point, other: Point) -> Link | None:
    return one.machine.link_between(one.signal.sensor, other.signal.sensor)


def _tallest_first(sensors: Sequence[Harmonics]) -> float:
    return max((each.by_order[1] for each in sensors), default=0.0)


def first_share(lines: dict[float, float]) -> float:
    """The 1× line over all the lines together."""
    return lines[1] / (math.hypot(*lines.values()) or math.inf)


@dataclass(frozen=True, eq=False)
class Shape:
    """It says nothing of whether the level is high. With `grown`, it is that of what has grown since the baseline."""

    shaft: Shaft
    sensors: list[Harmonics]
    loudest: Point
    grown: bool = False

    @property
    def hz(self) -> float:
        return self.shaft.ratio * self.loudest.shaft_hz

    @cached_property
    def lines(self) -> dict[float, float]:
        return {order: math.hypot(*(each.by_order[order] for each in self.sensors)) for order in ORDERS}

    @cached_property
    def axial(self) -> list[Harmonics]:
        return [each for each in self.sensors if each.point.signal.sensor.is_axial]

    @cached_property
    def radial(self) -> list[Harmonics]:
        return [each for each in self.sensors if each not in self.axial]

    @property
    def driven(self) -> Harmonics:
        """Where the 1× line is tallest."""
        return max(self.sensors, key=lambda each: each.by_order[1])

    @property
    def first(self) -> float:
        return first_share(self.lines)

    @property
    def second(self) -> float:
        """The 2× line over the 1× line, or over the tallest where that is another."""
        return self.lines[2] / (max(self.lines[1], self._tallest_other) or math.inf)

    @property
    def _tallest_other(self) -> float:
        return max(height for order, height in self.lines.items() if order > 2 or order % 1)

    @cached_property
    def row(self) -> float:
        return row_of(self.lines)

    @property
    def one_orders_share(self) -> float:
        """The largest share of the power from 3× to 10× that the multiples of 3×, 4× or 5× hold."""
        powers = {order: self.lines[order] ** 2 for order in range(3, 11)}
        of_one = max(sum(powers[order] for order in range(step, 11, step)) for step in (3, 4, 5))
        return of_one / (sum(powers.values()) or math.inf)

    @property
    def fraction(self) -> float:
        """The tallest fraction of the speed, over the tallest line. Past ½× and ⅓×, only a pair of lines counts."""
        lines = self.lines
        halves, thirds = ([lines[order] for order in orders] for orders in ((1.5, 2.5, 3.5), (2 / 3, 4 / 3, 5 / 3)))
        tallest = max(lines[1 / 2], lines[1 / 3], median(halves), median(thirds), min(lines[1 / 4], lines[3 / 4]))
        return tallest / (max(lines.values()) or math.inf)

    @property
    def fractions_over_harmonics(self) -> float:
        fractions, harmonics = (math.hypot(*map(self.lines.__getitem__, each)) for each in (FRACTIONS, range(2, 11)))
        return fractions / (harmonics or 1e-30)

    @property
    def axial_share(self) -> float:
        """The tallest axial 1× line over the tallest radial one."""
        return _tallest_first(self.axial) / (_tallest_first(self.radial) or 1e-30)

    def axial_evidence(self) -> list[Evidence]:
        """Of the lines as measured, whether or not only their growth was judged."""
        along, across = (max((e.family.amplitudes[0] for e in each), default=0.0) for each in (self.axial, self.radial))
        return [AxialShare(Quantity(float(along / across), "times"))] if along and across else []

    @cached_property
    def phases(self) -> list[Phase]:
        """Between the axial sensors of one shaft, and across a coupling."""
        strong = [each.point for each in self.axial if each.by_order[1] > PHASED_SHARE * _tallest_first(self.axial)]
        found = []
        for one, other in combinations(strong, 2):
            link, angle = link_of(one, other), one.phase_to(other, self.hz)
            if link in (Link.SHAFT, Link.COUPLING) and angle is not None:
                found.append(Phase(one.signal.name, other.signal.name, link, Quantity(round(abs(math.degrees(angle))))))
        return found

    def widest_phase(self, link: Link | None = None) -> Phase | None:
        own = (each for each in self.phases if link in (None, each.link))
        return max(own, key=lambda each: each.degrees.value, default=None)

    def crosswise(self) -> Iterator[Harmonics]:
        """The other radial directions on the housing where the 1× line is tallest."""
        driven = self.driven
        if not driven.point.signal.sensor.is_axial:
            for each in self.radial:
                on_it = link_of(each.point, driven.point) == Link.HOUSING
                if on_it and each is not driven and each.point.signal.sensor.is_radial:
                    yield each

    @property
    def directional(self) -> float:
        """The tallest 1× line over that in the other radial direction, or 0 where that was not measured."""
        return max((self.driven.by_order[1] / (each.by_order[1] or 1e-30) for each in self.crosswise()), default=0.0)

    def knock(self, turns: int = 1) -> float:
        """The depth of sharp impacts once in so many turns. At a gear's rate, they are left to its teeth."""
        point, hz = self.loudest, self.hz / turns
        geared = any(math.isclose(hz, shaft.ratio * point.shaft_hz) for shaft in point.machine.geared_shafts)
        return 0.0 if geared or point.envelopes is None else impacts_at(point.envelopes.spectra, hz).strength

    @cached_property
    def touch(self) -> float:
        """The deepest knock in every second, third or fourth turn."""
        return max(self.knock(turns) for turns in (2, 3, 4))
