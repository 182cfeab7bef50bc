"""The tallest peaks of a spectrum as evidence, each measured one beside the calculated line that it matches."""

from dataclasses import dataclass, replace
from typing import Self

from vibdoc.core.evidence import Evidence, Sentences
from vibdoc.core.labels import Label
from vibdoc.core.quantities import Quantity, hertz
from vibdoc.core.wording import quoted
from vibdoc.detectors.interface import Line, View
from vibdoc.detectors.peaks import HUMP, Peak, listed_peaks, match_of, shown_curve
from vibdoc.reports.charts.framing import SHAFT_LINE, MeasuredLine, leading_lines
from vibdoc.reports.charts.signals import motion_of
from vibdoc.table.point import Point

PEAKS = 8
_A_RANGE = 0.1  # a line as loose as this, such as oil whirl, has no one calculated frequency


def at_own_shaft(point: Point, peak: Peak) -> Peak:
    """With its order in turns of the shaft under the sensor, as a bearing's are given."""
    return replace(peak, order=Quantity(peak.frequency.value / point.own_shaft_hz, "×"))


def counted_shaft(point: Point) -> str | None:
    """The name of the shaft under the sensor, where it turns at another speed than the main one."""
    return point.own_shaft.name if point.own_shaft.ratio != 1 else None


@dataclass(frozen=True)
class PeakRow:
    measured: Quantity
    order: Quantity | None
    amplitude: Quantity
    match: str | None
    calculated: Quantity | None
    of_finding: bool


@dataclass(frozen=True)
class PeakList(Evidence):
    kind = "peak_list"
    method = "the tallest peaks of a spectrum, matched to the machine's calculated lines"

    spectrum: str
    peaks: tuple[PeakRow, ...]  # by frequency
    orders_of: str | None = None  # the shaft, where it is not the main one

    @classmethod
    def of(cls, point: Point, view: View, span_hz: tuple[float, float], lines: list[Line], fault: Label | None) -> Self:
        rows, curve = [], shown_curve(point, view, fault=fault)
        leading = leading_lines(curve, lines, fault)
        for peak in listed_peaks(point, curve, lines, PEAKS, span_hz, fault):
            calculated = None
            match = match_of(peak.frequency.value, lines, point.spectrum.step_hz, fault) if peak.stands_out else None
            if match and not isinstance(match.line, MeasuredLine) and match.line.tolerance < _A_RANGE:
                calculated = hertz(match.harmonic * match.line.hz + match.sideband * (match.line.sideband_hz or 0))
            # Every shaft has harmonics, so they do not count for the fault that raises its 1×.
            is_first = match and (match.harmonic == 1 or not match.line.name.endswith(SHAFT_LINE))
            own = bool(match and match.line in leading and is_first)
            listed = at_own_shaft(point, peak)
            order = listed.order if lines else None
            rows.append(PeakRow(peak.frequency, order, peak.amplitude, listed.match, calculated, own))
        rows.sort(key=lambda row: row.measured.value)
        return cls(motion_of(view, curve.unit), tuple(rows), counted_shaft(point))

    def sentences(self) -> Sentences:
        if not self.peaks:
            yield "peaks", f"No peak stands out of the {self.spectrum} spectrum."
            return
        top = max(self.peaks, key=lambda row: row.amplitude.value)
        line = f"matches {quoted(top.match)}" if top.match and top.match != HUMP else "matches no known line"
        yield "peaks", f"The tallest peak of the {self.spectrum} spectrum is measured at {top.measured}, and {line}."
