"""The controls above a reading's spectrum, and the chart, the cursors and the peaks that they ask for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

from vibdoc.app.workbench.bench import Opened, Workbench
from vibdoc.app.workbench.forms import FormError, blaming
from vibdoc.app.workbench.history import baseline_read_again, earlier_readings, read_again
from vibdoc.core.errors import VibdocError
from vibdoc.core.labels import Label
from vibdoc.core.numbers import parse_number
from vibdoc.core.wording import quoted
from vibdoc.detectors.interface import Line, View
from vibdoc.detectors.peaks import Curve, Peak, listed_peaks, peak_near, shown_curve, views_of
from vibdoc.plant.field_tests import natural_frequencies_hz
from vibdoc.recordings.profile import NOMINAL_RPM, Profile
from vibdoc.reports.charts.chart import Chart, Mark, Role, Span, Trace
from vibdoc.reports.charts.framing import above_drift
from vibdoc.reports.charts.signals import (
    Display,
    Frequency,
    Shap,
    known_lines,
    profile_chart,
    signal_chart,
    waterfall_chart,
    waterfall_of,
)
from vibdoc.reports.figures import shap_by_view
from vibdoc.reports.peak_list import at_own_shaft, counted_shaft
from vibdoc.table.point import Point

PEAKS_LISTED = 10
HARMONICS_MARKED = 40
_EARLIER_OVERLAID = 3
_WATERFALL_READINGS = 16
_NARROWEST_BAND_BINS = 64
_HEIGHT = 320
_UNITS = {"hz": Frequency.HZ, "cpm": Frequency.CPM, "rpm": Frequency.CPM, "x": Frequency.ORDERS, "×": Frequency.ORDERS}


class Compare(StrEnum):
    BASELINE = "baseline"
    EARLIER = "earlier"
    WATERFALL = "waterfall"
    NOTHING = "nothing"


@dataclass(frozen=True)
class Controls:
    """As the form in reading.html has them. The span is in Hz, so that it outlasts a change of unit."""

    view: View | None = None  # the one that shows the finding
    frequency: Frequency = Frequency.HZ
    log: bool = False
    compare: Compare = Compare.BASELINE
    shap: bool = False
    from_hz: float | None = None
    to_hz: float | None = None
    band_low: str = ""
    band_high: str = ""
    cursor: str = ""
    sidebands: bool = False
    spacing: str = ""
    fault: str = ""  # which of several findings at the point to show, in place of the leading one
    pick_hz: float | None = None  # a click, which puts the cursor on the nearest peak


class Scope:
    """With the reading's file, it shows the true spectra. Without, those that the plant has kept."""

    def __init__(self, bench: Workbench, opened: Opened, controls: Controls) -> None:
        self._bench, self._opened, self.controls = bench, opened, controls
        self.reading, result = opened.reading, opened.result
        finding = max(self.reading.findings, key=lambda each: each.fault == controls.fault)
        self.fault: Label | None = finding.fault
        own = sorted(result.findings, key=lambda each: each.label != finding.label) if result else []
        shows_finding = own[0].view if own else View.VELOCITY
        self.view = controls.view or (View.ACCELERATION if shows_finding == View.WAVEFORM else shows_finding)
        self.point: Point | None = None
        self.views = tuple(View)
        if result and result.analysed:
            self.point, self.views = result.analysed, views_of(result.analysed)
            self.view = self.view if self.view in self.views else self.views[0]
        self.shaft_hz = self.point.shaft_hz if self.point else (self.reading.rpm or NOMINAL_RPM) / 60
        self.own_shaft_hz = self.point.own_shaft_hz if self.point else self.shaft_hz  # which orders count
        self._lines = known_lines(self.point, self.fault, own[0].rate_hz if own else None) if self.point else []
        self.counted_shaft = counted_shaft(self.point) if self.point else None
        self.per_hz = controls.frequency.per_hz(self.own_shaft_hz)

    @cached_property
    def chart(self) -> Chart | None:
        span_hz, controls = self._span_hz, self.controls
        span = (span_hz[0] * self.per_hz, span_hz[1] * self.per_hz) if span_hz else None
        order_ratio = self.own_shaft_hz / self.shaft_hz
        display = Display(controls.frequency, controls.log, span=span, band_hz=self._band_hz, order_ratio=order_ratio)
        if controls.compare == Compare.WATERFALL and self._band_hz:
            return waterfall_of(self._demodulated_history(), self.view, self.shaft_hz, display)
        if controls.compare == Compare.WATERFALL:
            return waterfall_chart(self._history(_WATERFALL_READINGS, with_this=True), self.view, display)
        chart: Chart | None = None
        if self.point:
            chart = self._point_chart(self.point, display)
        elif profile := self.reading.profile:
            chart = profile_chart(profile, self.view, display, fault=self.fault, overlays=self._kept_overlays)
        if chart is None:
            return None
        note = " ".join([chart.note, *self._lacks(chart)]).strip()
        return replace(chart, height=_HEIGHT, note=note, marks=[*chart.marks, *self._natural_frequencies()])

    def _natural_frequencies(self) -> Iterator[Mark]:
        """As the machine's field tests measured them. An envelope's frequencies are rates of impacts, and have none."""
        tests = self._bench.plant.field_tests(self.reading.source.asset) if self.view != View.ENVELOPE else []
        for hz in natural_frequencies_hz(tests):
            yield Mark("Natural", hz * self.per_hz, legend=f"Natural frequency {hz:.4g} Hz")

    def _lacks(self, chart: Chart) -> Iterator[str]:
        """What was asked for, and is not in the chart or is not plain from it."""
        if self.counted_shaft and self.controls.frequency == Frequency.ORDERS:
            yield f"Orders count the turns of {quoted(self.counted_shaft)}."
        if self.controls.shap and not self._shap:
            yield "No network relied on this spectrum for the verdict."
        if self.controls.compare == Compare.NOTHING or any(trace.role == Role.EARLIER for trace in chart.traces):
            return
        if self._kept_overlays:
            yield "Earlier readings cannot be laid behind this spectrum without files of a like rate and unit."
        else:
            yield "This point has nothing earlier to compare with."

    @property
    def _span_hz(self) -> Span | None:
        low, high = self.controls.from_hz, self.controls.to_hz
        return (max(low, 0), high) if low is not None and high is not None and high > max(low, 0) else None

    @cached_property
    def _band_hz(self) -> Span | None:
        typed = {"band_low": self.controls.band_low, "band_high": self.controls.band_high}
        if self.view != View.ENVELOPE or not (self.point and self.point.has_waveform) or not any(typed.values()):
            return None
        spectrum = self.point.spectrum
        top_hz = spectrum.rate_hz / 2
        low, high = (self._hertz(name, text, Frequency.HZ) for name, text in typed.items())
        low, high = low or 0, min(high or top_hz, top_hz)
        if high - low < _NARROWEST_BAND_BINS * spectrum.step_hz:
            narrowest = f"{_NARROWEST_BAND_BINS * spectrum.step_hz:.3g} Hz"
            raise FormError({"band_low": f"A band is at least {narrowest} wide, and lies below {top_hz:,.0f} Hz."})
        return low, high

    def _history(self, count: int, *, with_this: bool = False) -> dict[str, Profile]:
        readings = earlier_readings(self._bench, self.reading, count, with_this=with_this)
        return {name: each.profile for name, each in readings.items() if each.profile}

    def _has_the_band(self, point: Point) -> bool:
        return not self._band_hz or (point.envelopes is not None and point.spectrum.rate_hz / 2 >= self._band_hz[1])

    def _demodulated_history(self) -> dict[str, Curve]:
        """The plant keeps one envelope of each reading, so that of another band comes from the files."""
        readings = earlier_readings(self._bench, self.reading, _WATERFALL_READINGS, with_this=True)
        points = {name: each for name, each in read_again(self._bench, readings).items() if self._has_the_band(each)}
        curves = {name: shown_curve(each, self.view, self._band_hz) for name, each in points.items()}
        return {name: above_drift(curve, self.view, self.shaft_hz) for name, curve in curves.items()}

    @cached_property
    def _kept_overlays(self) -> dict[str, Profile]:
        if self.controls.compare == Compare.EARLIER:
            return self._history(_EARLIER_OVERLAID)
        if self.controls.compare != Compare.BASELINE:
            return {}
        baseline = self.point.baseline if self.point else self._bench.plant.baseline(self.reading)
        return {"Baseline": baseline} if baseline else {}

    def _true_overlays(self, point: Point, display: Display) -> Iterator[Trace]:
        earlier: dict[str, Point] = {}
        if self.controls.compare == Compare.EARLIER:
            earlier = read_again(self._bench, earlier_readings(self._bench, self.reading, _EARLIER_OVERLAID))
        elif self.controls.compare == Compare.BASELINE:
            earlier = baseline_read_again(self._bench, self._opened, point)
        for name, each in earlier.items():
            if self._has_the_band(each) and (each.calibrated, each.is_envelope) == (
                point.calibrated,
                point.is_envelope,
            ):
                (trace,) = signal_chart(each, self.view, display, lines=(), overlays={}).traces
                yield replace(trace, name=name, role=Role.EARLIER)

    def _point_chart(self, point: Point, display: Display) -> Chart:
        """The plant keeps acceleration only in third octaves, and one envelope's depths. The files give the rest."""
        needs_files = self.view == View.ACCELERATION or self._band_hz or point.is_envelope
        kept = {} if needs_files else self._kept_overlays
        chart = signal_chart(
            point, self.view, display, lines=self._lines, fault=self.fault, overlays=kept, shap=self._shap
        )
        if not needs_files:
            return chart
        return replace(chart, traces=[*chart.traces, *self._true_overlays(point, replace(display, span=chart.x.span))])

    @cached_property
    def _shap(self) -> Shap | None:
        case, result = self._opened.case, self._opened.result
        if not (self.controls.shap and case and result):
            return None
        return shap_by_view(result, case.own_attribution(case.examination.findings[0])).get(self.view)

    def _hertz(self, field: str, text: str, usual: Frequency) -> float | None:
        """From "107.3", "2k", "6440 cpm" or "3.05x"."""
        number, kilo, unit = re.findall(r"^(.*?)\s*(k?)\s*(hz|cpm|rpm|x|×|)$", text.strip().lower(), re.DOTALL)[0]
        if not number:
            return None
        with blaming(field):
            if (value := parse_number(number)) < 0:
                raise VibdocError("A frequency is above zero.")
        return (1000 if kilo else 1) * value / _UNITS.get(unit, usual).per_hz(self.own_shaft_hz)

    @cached_property
    def cursor_hz(self) -> float | None:
        if (picked := self.controls.pick_hz) is None:
            return self._hertz("cursor", self.controls.cursor, self.controls.frequency)
        return self._peak_near(picked).frequency.value if self.point else picked

    def cursors(self) -> list[Mark]:
        if not self.cursor_hz:
            return []
        if not self.controls.sidebands:
            return [Mark("Cursor", self.cursor_hz * self.per_hz, HARMONICS_MARKED)]
        spacing_hz = self._hertz("spacing", self.controls.spacing, self.controls.frequency) or self.own_shaft_hz
        return [Mark("Cursor", self.cursor_hz * self.per_hz, sideband=spacing_hz * self.per_hz)]

    @cached_property
    def _curve_and_lines(self) -> tuple[Curve, list[Line]]:
        assert self.point
        return shown_curve(self.point, self.view, self._band_hz, self.fault), self._lines

    def _peak_near(self, hz: float) -> Peak:
        assert self.point
        curve, lines = self._curve_and_lines
        peak = peak_near(self.point, curve, min(hz, float(curve.hz[-1])), lines, self.fault)
        return at_own_shaft(self.point, peak)

    def at_cursor(self) -> Peak | None:
        return self._peak_near(self.cursor_hz) if self.point and self.cursor_hz else None

    def peaks(self) -> list[Peak]:
        """The tallest of those in view."""
        if not (self.point and self.chart and self.chart.x.span):
            return []
        low, high = self.chart.x.span
        span_hz = low / self.per_hz, high / self.per_hz
        peaks = listed_peaks(self.point, *self._curve_and_lines, PEAKS_LISTED, span_hz, self.fault)
        peaks = [at_own_shaft(self.point, peak) for peak in peaks]
        return sorted(peaks, key=lambda peak: peak.amplitude.value, reverse=True)
