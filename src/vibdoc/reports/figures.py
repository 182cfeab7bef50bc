"""Which charts a page shows of a sensor, a round and a trend."""

from collections.abc import Collection, Sequence
from dataclasses import fields, is_dataclass, replace

import numpy as np

from vibdoc.core.evidence import Evidence
from vibdoc.core.labels import Label
from vibdoc.core.quantities import Quantity
from vibdoc.detectors.bearing import BearingFault, SurfaceFault
from vibdoc.detectors.interface import Line, View
from vibdoc.detectors.level import Levels
from vibdoc.detectors.peaks import views_of
from vibdoc.detectors.registry import INDICATORS
from vibdoc.diagnosis.sweep import SensorResult
from vibdoc.explain.attribution import Attribution
from vibdoc.plant.records import Trend
from vibdoc.reports.charts.chart import Chart
from vibdoc.reports.charts.levels import run_up_chart, velocity_bars
from vibdoc.reports.charts.signals import AS_USUAL, Display, Shap, signal_chart
from vibdoc.reports.summaries import Points
from vibdoc.table.changing_speed import SpeedChange

CLOSE_UP_REVOLUTIONS = 8
LEAST_SHAP_SHARE = 0.05


def sensor_chart(
    result: SensorResult,
    view: View,
    fault: Label | None,
    display: Display = AS_USUAL,
    *,
    lines: Sequence[Line] | None = None,
    shap: Shap | None = None,
) -> Chart | None:
    """None where the reading has no such view, as an overall value has none."""
    point = result.analysed
    if point is None or view not in views_of(point):
        return None
    chart = signal_chart(point, view, display, lines=lines, fault=fault, shap=shap)
    return replace(chart, title=f"{chart.title} · {result.signal.name}")


def reach_hz(support: object) -> float:
    """The highest `frequency` that some evidence names, at any depth. The chart that proves it has to get there."""
    if isinstance(support, list | tuple):
        return max(map(reach_hz, support), default=0.0)
    if not is_dataclass(support) or isinstance(support, Quantity):
        return 0.0
    own = getattr(support, "frequency", None)
    return (
        own.value if isinstance(own, Quantity) else reach_hz([getattr(support, each.name) for each in fields(support)])
    )


def run_up(evidence: Sequence[Evidence]) -> Chart | None:
    return next((run_up_chart(each) for each in evidence if isinstance(each, SpeedChange)), None)


def overall_velocities(points: Points, evidence: Sequence[Evidence]) -> Chart | None:
    """For readings that have no spectrum. The limits are those of the levels among the evidence."""
    velocities = {row.point: row.velocity.value for row in points.points if row.velocity}
    levels = next((each for each in evidence if isinstance(each, Levels)), None)
    if not velocities or levels is None:
        return None
    alert, danger = levels.alert_limit or levels.assumed_limit, levels.danger_limit
    return velocity_bars(velocities, alert.value if alert else None, danger.value if danger else None)


def close_up(result: SensorResult) -> Chart | None:
    """A few turns of the shaft around the largest swing, in which single impacts can be counted."""
    if (point := result.analysed) is None or View.WAVEFORM not in views_of(point):
        return None
    rate_hz, length_s = point.spectrum.rate_hz, CLOSE_UP_REVOLUTIONS / point.shaft_hz
    largest_s = (point.span.start + int(np.abs(point.spectrum.signal).argmax())) / rate_hz
    first_s, last_s = point.span.start / rate_hz, point.span.stop / rate_hz
    start_s = max(min(largest_s - length_s / 2, last_s - length_s), first_s)
    stop_s = min(start_s + length_s, last_s)
    chart = sensor_chart(result, View.WAVEFORM, None, Display(span=(start_s, stop_s)))
    turns = (stop_s - start_s) * point.shaft_hz
    return chart and replace(chart, note=f"{turns:.0f} turns of the shaft, around the largest swing.")


def shap_by_view(result: SensorResult, attribution: Attribution | None) -> dict[View, Shap]:
    """The attribution on each of a sensor's spectra that has enough of it to be worth a chart."""
    found, own = {}, [each for each in attribution.bands if each.signal in (result.signal, None)] if attribution else []
    for view in View:
        bands = [each for each in own if each.view == view]
        if sum(each.weight for each in bands) >= LEAST_SHAP_SHARE:
            found[view] = Shap(np.array([each.hz for each in bands]), np.array([each.weight for each in bands]))
    return found


def telling_trend(trends: Sequence[Trend], fault: Label | None, passed: Collection[str] = ()) -> Trend | None:
    """The first that there is: one that has `passed` a limit, one with a forecast, the fault's own, the velocity.

    A probe's displacement and a collector's envelope come before the fault's own, since their readers know them.
    """
    is_bearings = isinstance(fault, BearingFault | SurfaceFault)

    def merit(trend: Trend) -> tuple[bool, ...]:
        indicator = INDICATORS.get(trend.indicator)
        is_own = bool(fault and indicator and indicator.fault == fault)
        is_known = trend.indicator == "displacement" or (trend.indicator == "envelope" and is_bearings)
        return trend.indicator in passed, trend.forecast is not None, is_known, is_own

    return max((trend for trend in trends if len(trend.values) > 1), key=merit, default=None)
