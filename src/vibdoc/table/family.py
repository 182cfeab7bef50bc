"""A family of lines in the plain spectrum: its level, its share of the whole, and its rise."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vibdoc.core.evidence import Evidence, Sentences
from vibdoc.core.quantities import Quantity, hertz, ratio
from vibdoc.core.wording import percent
from vibdoc.dsp.lines import hann_offset
from vibdoc.table.change import rise_of_lines
from vibdoc.table.gauge import gauge_of, line_height
from vibdoc.table.point import Point


@dataclass(frozen=True)
class LineLevel(Evidence):
    kind = "lines"
    method = "a family of lines in the spectrum, against the overall level and the baseline"

    name: str
    frequency: Quantity
    order: Quantity  # of the first line, in turns of the shaft under the sensor
    amplitude: Quantity | None
    share: Quantity
    rise: Quantity | None
    harmonic: int | None = None  # which one the tallest line is, where it is not the first
    first: Quantity | None = None

    def sentences(self) -> Sentences:
        if self.harmonic:
            yield "lines", f"The lines of {self.name} are spaced at {self.first}, which is {self.order} shaft speed."
            yield "lines", f"The tallest line of {self.name} is its harmonic {self.harmonic}, at {self.frequency}."
        else:
            yield "lines", f"The tallest line of {self.name} is at {self.frequency}, which is {self.order} shaft speed."
        share = f"{percent(self.share.value)} of the overall level"
        yield (
            "lines",
            f"The lines of {self.name} reach {f'{self.amplitude}, which is ' if self.amplitude else ''}{share}.",
        )
        if self.rise:
            yield "lines", f"The lines of {self.name} are {self.rise} those of the baseline."


@dataclass(frozen=True, eq=False)
class Family:
    """Some lines that one fault raises, at one point."""

    point: Point
    name: str
    hz: np.ndarray
    width: float = 0.004
    rate_hz: float | None = None  # where they are the harmonics of one

    @property
    def _unit(self) -> str:
        gauge = gauge_of(self.point)
        return gauge.unit if gauge else "mm/s"

    @cached_property
    def amplitudes(self) -> np.ndarray:
        return self.point.lines(self.hz, self._unit, self.width)

    @cached_property
    def total(self) -> float:
        return float(np.linalg.norm(self.amplitudes))

    @property
    def share(self) -> float:
        overall = self.point.displacement_um if self._unit == "µm" else self.point.velocity_level
        return min(self.total / (overall or np.inf), 1.0)

    @cached_property
    def rise(self) -> float | None:
        if self.point.baseline is None:
            return None
        return rise_of_lines(self.point, self.hz, self.point.lines(self.hz, "mm/s", self.width))

    @property
    def tallest_hz(self) -> float:
        return float(self.hz[self.amplitudes.argmax()])

    def _measured_hz(self, hz: float) -> float:
        """Where the peak of a line that is expected at a frequency lies."""
        amplitudes, step_hz = self.point.amplitudes(self._unit), self.point.spectrum.step_hz
        half = max(round(self.width * hz / step_hz), 1)
        near = np.clip(round(hz / step_hz) + np.arange(-half, half + 1), 1, len(amplitudes) - 2)
        top = int(near[amplitudes[near].argmax()])
        peak_hz = step_hz * (top + hann_offset(*amplitudes[top - 1 : top + 2].tolist()))
        # The speed was measured from all of the shaft's harmonics, and so places each better than its own peak does.
        harmonic_hz = self.point.own_shaft_hz * round(peak_hz / self.point.own_shaft_hz)
        return harmonic_hz if self.point.speed.confirmed and abs(harmonic_hz - peak_hz) < step_hz / 2 else peak_hz

    def evidence(self) -> LineLevel:
        tallest_hz, rise = self._measured_hz(self.tallest_hz), self.rise
        harmonic = round(self.tallest_hz / self.rate_hz) if self.rate_hz else 1
        return LineLevel(
            self.name,
            hertz(tallest_hz),
            Quantity(tallest_hz / harmonic / self.point.own_shaft_hz, "×"),
            line_height(self.total, self._unit) if gauge_of(self.point) else None,
            ratio(self.share),
            None if rise is None else Quantity(rise, "times"),
            harmonic if harmonic > 1 else None,
            hertz(tallest_hz / harmonic) if harmonic > 1 else None,
        )


def apart_from(hz: np.ndarray, rates_hz: list[float], step_hz: float, tolerance: float = 0.002) -> np.ndarray:
    """Which frequencies a spectrum can tell from every multiple of some rates."""
    apart = np.ones(hz.shape, bool)
    for rate_hz in rates_hz:
        apart &= np.abs(hz - rate_hz * np.maximum(np.rint(hz / rate_hz), 1)) > tolerance * hz + 1.5 * step_hz
    return apart


def vane_rates_hz(point: Point) -> list[float]:
    return [shaft.vanes * shaft.ratio * point.shaft_hz for shaft in point.machine.shafts if shaft.vanes]


def belt_rates_hz(point: Point) -> list[float]:
    return [shaft.belt_order * shaft.ratio * point.shaft_hz for shaft in point.machine.shafts if shaft.belt_order]
