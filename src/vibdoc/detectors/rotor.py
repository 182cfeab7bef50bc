"""What all the faults that raise a shaft's own lines have in common."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from vibdoc.core.evidence import Evidence, Sentences
from vibdoc.core.labels import Label
from vibdoc.core.quantities import Quantity
from vibdoc.detectors.interface import Candidate, Symptoms
from vibdoc.detectors.level import levels_of
from vibdoc.detectors.signs import ROW, Pattern, Sign
from vibdoc.detectors.sizes import Size, size_of_harmonics, size_of_lines
from vibdoc.table.gauge import gauge_of, line_height
from vibdoc.table.harmonics import Harmonics, harmonics_of, shafts_of
from vibdoc.table.point import Point
from vibdoc.table.shape import Shape


@dataclass(frozen=True)
class ShaftLines(Evidence):
    kind = "shaft"
    method = "the lines at the shaft's harmonics"

    velocity_1x: Quantity
    velocity_2x: Quantity
    velocity_3x: Quantity

    @classmethod
    def of(cls, lines: Harmonics) -> "ShaftLines":
        if gauge := gauge_of(lines.point):
            return cls(*(line_height(lines.by_order[order], gauge.unit) for order in (1, 2, 3)))
        total = lines.family.total or 1
        return cls(*(Quantity(100 * lines.by_order[order] / total, "%") for order in (1, 2, 3)))

    def sentences(self) -> Sentences:
        first, second, third = self.velocity_1x, self.velocity_2x, self.velocity_3x
        of_what = " of all its lines together" if first.unit == "%" else ""
        yield "shaft", f"The shaft's 1× line is {first}, 2× line is {second} and 3× line is {third}{of_what}."


@dataclass(frozen=True, eq=False)
class Rotor:
    """One shaft's shape, with its lines and their size at each sensor."""

    shape: Shape
    sizes: list[tuple[Harmonics, Size]]

    @property
    def is_raised(self) -> bool:
        return any(size for _, size in self.sizes)

    def candidates(
        self,
        fault: Label,
        pattern: Pattern,
        signs: Mapping[Sign, float],
        reason: str,
        *,
        support: Sequence[Evidence] = (),
        component: str = "",
        test: str = "",
        knocks: bool = False,
    ) -> Iterator[Candidate]:
        """One at each sensor whose lines are high or have grown. A fault that `knocks` explains noise too."""
        if self.shape.grown:
            reason = f"In what has grown since the baseline, {reason[0].lower()}{reason[1:]}"
        row_hz = self.shape.hz * np.arange(1, 17) if self.shape.row > ROW.none or knocks else ()
        for lines, size in self.sizes:
            if size:
                family = lines.risen if self.shape.grown and lines.risen else lines.family
                yield Candidate(
                    fault,
                    lines.point,
                    pattern,
                    signs,
                    size,
                    rests_on=Symptoms([family.tallest_hz]),
                    explains=Symptoms(np.append(lines.family.hz, row_hz), noise=knocks),
                    loudness=size.excess,
                    component=component or self._shaft_at(lines.point),
                    reason=reason,
                    support=lambda lines=lines: _support(lines, support),  # type: ignore[misc]
                    test=test,
                )

    def _shaft_at(self, point: Point) -> str:
        name = self.shape.shaft.name if len(shafts_of(point.machine)) > 1 else point.own_shaft.name
        return name if "shaft" in name.casefold() else f"{name} shaft"


def _support(lines: Harmonics, own: Sequence[Evidence]) -> list[Evidence]:
    change = [(lines.risen or lines.family).evidence()] if lines.point.baseline else []
    return [ShaftLines.of(lines), *own, *change, levels_of(lines.point)]


def rotors_at(points: Sequence[Point]) -> Iterator[Rotor]:
    """One for each speed of the machine. What was always there says nothing of a fault, so growth has its own shape."""
    for shaft in shafts_of(points[0].machine):
        sensors = [harmonics_of(point, shaft) for point in points if shaft in shafts_of(point.machine)]
        sizes = [(each, size_of_harmonics(each)) for each in sensors]
        loudest, _ = max(sizes, key=lambda each: (each[1].step, each[1].excess))
        grown = bool(loudest.risen and size_of_lines(loudest.risen))
        yield Rotor(
            Shape(shaft, [each.growth() for each in sensors] if grown else sensors, loudest.point, grown), sizes
        )
