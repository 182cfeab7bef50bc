"""Overall values against their limits, bands against the baseline, and orders over a run-up."""

from collections.abc import Mapping

import numpy as np

from vibdoc.core.quantities import UNKNOWN_UNIT
from vibdoc.recordings.profile import BANDS_HZ
from vibdoc.reports.charts.chart import Axis, Chart, Role, Trace, limit_rules
from vibdoc.table.changing_speed import SpeedChange
from vibdoc.table.point import Point


def velocity_bars(velocities_mm_s: Mapping[str, float], alert: float | None, danger: float | None) -> Chart:
    bars = Trace("", list(velocities_mm_s), list(velocities_mm_s.values()), Role.BARS)
    height = Axis("Velocity", "mm/s RMS", at_least=alert)
    return Chart("Overall velocity", Axis(), height, [bars], rules=limit_rules(alert, danger, "mm/s"), height=210)


def bands_chart(point: Point) -> Chart | None:
    """Where in frequency the level has changed, which a spectrum's tallest lines hide."""
    if point.baseline is None or point.is_envelope or point.is_probe:
        return None
    traces = []
    for name, bands, role in (
        ("This reading", point.bands, Role.MEASURED),
        ("Baseline", point.baseline.bands, Role.EARLIER),
    ):
        known = np.flatnonzero(bands > 0)
        edges = np.column_stack([BANDS_HZ[known], BANDS_HZ[known + 1]]).ravel()
        traces.append(Trace(name, edges, bands[known].repeat(2), role))
    height = Axis("Acceleration", "g RMS" if point.calibrated else "uncalibrated", log=True)
    return Chart(
        f"Third-octave bands against the baseline · {point.signal.name}",
        Axis("Frequency", "Hz", log=True),
        height,
        traces,
        height=210,
    )


def run_up_chart(change: SpeedChange) -> Chart | None:
    """A resonance shows as a hump where an order passes it."""
    traces = [Trace(f"{curve.order:g}×", curve.rpm, curve.velocity, Role.READINGS) for curve in change.curves]
    unit = "uncalibrated" if change.unit == UNKNOWN_UNIT else f"{change.unit} RMS"
    return Chart("Orders over the speed", Axis("Speed", "rpm"), Axis("Velocity", unit), traces) if traces else None
