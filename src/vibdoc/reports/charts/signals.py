"""Spectra and waveforms, from a point or from the profiles that a plant keeps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from vibdoc.core.labels import Label
from vibdoc.core.quantities import UNKNOWN_UNIT, Quantity
from vibdoc.core.units import Dimension, dimension_of, factor
from vibdoc.detectors.interface import Line, View
from vibdoc.detectors.peaks import PROBE_UNIT, Curve, shown_curve
from vibdoc.detectors.registry import expected_lines
from vibdoc.dsp.levels import conversion
from vibdoc.dsp.spectra import peaks_kept
from vibdoc.recordings.profile import BANDS_HZ, ENVELOPE_ORDERS, VELOCITY_ORDERS, Profile, centres
from vibdoc.reports.charts import framing
from vibdoc.reports.charts.chart import Axis, Chart, Role, Span, Steps, Trace
from vibdoc.reports.charts.framing import SHAFT_LINE
from vibdoc.table.gauge import line_height
from vibdoc.table.point import Point

# A spectrum keeps this many points within the span shown, and a quarter as many on either side of it.
SPECTRUM_POINTS = 4096
WAVEFORM_SAMPLES = 2**17
SHAP_BARS = 160
# The least top of an envelope's axis, so that a sound bearing's noise looks like noise.
_QUIET_DEPTH = 0.35
_QUIET_FLOORS = 8  # the same for a collector's envelope, in times its median
_INCH_UNITS = {Dimension.VELOCITY: "in/s", Dimension.DISPLACEMENT: "mil"}
_TITLES = {
    View.VELOCITY: "Velocity spectrum",
    View.ACCELERATION: "Acceleration spectrum",
    View.ENVELOPE: "Envelope spectrum",
    View.WAVEFORM: "Waveform",
}


class Frequency(StrEnum):
    HZ = "Hz"
    CPM = "CPM"
    ORDERS = "orders"

    def per_hz(self, shaft_hz: float) -> float:
        return {Frequency.HZ: 1.0, Frequency.CPM: 60.0, Frequency.ORDERS: 1 / shaft_hz}[self]


@dataclass(frozen=True)
class Display:
    """`span` is in the unit of `frequency`, or in seconds for a waveform. `band_hz` is the band to demodulate.

    With no span, a spectrum shows its fault's first harmonics and its tall peaks, and reaches at least `reach_hz`.
    """

    frequency: Frequency = Frequency.HZ
    log: bool = False
    inch: bool = False
    span: Span | None = None
    band_hz: Span | None = None
    reach_hz: float = 0.0
    order_ratio: float = 1.0  # of the shaft whose turns the orders count, to the main one

    def per_hz(self, shaft_hz: float) -> float:
        return self.frequency.per_hz(self.order_ratio * shaft_hz)


@dataclass(frozen=True, eq=False)
class Shap:
    """The share of a network's attribution, from 0 to 1, at each of some frequencies."""

    hz: np.ndarray
    shares: np.ndarray


AS_USUAL = Display()


def signal_chart(
    point: Point,
    view: View,
    display: Display = AS_USUAL,
    *,
    lines: Sequence[Line] | None = None,
    fault: Label | None = None,
    overlays: Mapping[str, Profile] | None = None,
    shap: Shap | None = None,
) -> Chart:
    """One view of a point, with the lines of `fault` to the fore. With no `overlays`, its baseline is laid behind."""
    if view == View.WAVEFORM:
        return _waveform_chart(point, display)
    if overlays is None:
        overlays = {"Baseline": point.baseline} if point.baseline else {}
    if point.is_envelope:
        overlays = {}  # a profile keeps depths, and this curve is in the collector's unit
    curve, lines = shown_curve(point, view, display.band_hz, fault), known_lines(point) if lines is None else lines
    return spectrum_chart(curve, view, point.shaft_hz, display, lines=lines, fault=fault, overlays=overlays, shap=shap)


def motion_of(view: View, unit: str) -> str:
    """What a spectrum in some unit is a spectrum of."""
    return "displacement" if view == View.VELOCITY and unit == PROBE_UNIT else str(view)


def known_lines(point: Point, fault: Label | None = None, rate_hz: float | None = None) -> list[Line]:
    """The machine's lines, with the 1× of the shaft under the sensor first. A `fault`'s impacts come at `rate_hz`."""
    lines = expected_lines(point)
    if point.own_shaft.ratio != 1:
        main = next((shaft.name for shaft in point.machine.shafts if shaft.ratio == 1), "main shaft")
        lines = [replace(each, name=f"{main} {each.name}") if each.name == SHAFT_LINE else each for each in lines]
        lines.sort(key=lambda each: each.name != f"{point.own_shaft.name} {SHAFT_LINE}")
    return framing.with_impacts(lines, fault, rate_hz) if fault and rate_hz else lines


def profile_chart(
    profile: Profile,
    view: View,
    display: Display = AS_USUAL,
    *,
    lines: Sequence[Line] | None = None,
    fault: Label | None = None,
    overlays: Mapping[str, Profile] | None = None,
) -> Chart | None:
    """A spectrum of a reading whose samples are gone, or None where the profile has none of that view."""
    curve = _profile_curve(profile, view, profile.shaft_hz)
    if curve is None:
        return None
    if lines is None:
        lines = [Line(SHAFT_LINE, profile.shaft_hz, harmonics=8)] if profile.rpm else []
    return spectrum_chart(curve, view, profile.shaft_hz, display, lines=lines, fault=fault, overlays=overlays)


def spectrum_chart(
    curve: Curve,
    view: View,
    shaft_hz: float,
    display: Display = AS_USUAL,
    *,
    lines: Sequence[Line] = (),
    fault: Label | None = None,
    overlays: Mapping[str, Profile] | None = None,
    shap: Shap | None = None,
) -> Chart:
    per_hz = display.per_hz(shaft_hz)
    leading = framing.leading_lines(curve, lines, fault)
    curve = framing.above_drift(curve, view, shaft_hz, leading)
    top_hz = framing.top_hz(curve, view, shaft_hz if lines else None, leading, display.reach_hz)
    span = display.span or (0.0, per_hz * top_hz)
    (unit, scale), height = _shown_unit(curve.unit, display), line_height(1.0, curve.unit)
    scale *= height.value
    x = curve.hz * per_hz
    kept = _kept(x, curve.amplitudes, span)
    traces = [Trace("This reading", x[kept], curve.amplitudes[kept] * scale)]
    # Profiles are kept by order, so they are laid at this reading's speed. Their third octaves are no lines.
    for name, profile in (overlays or {}).items() if view != View.ACCELERATION else ():
        if earlier := _profile_curve(profile, view, shaft_hz):
            to_unit = conversion("mm/s", PROBE_UNIT).at(earlier.hz) if curve.unit == PROBE_UNIT else 1.0
            traces.append(Trace(name, earlier.hz * per_hz, earlier.amplitudes * to_unit * scale, Role.EARLIER))
    if shap:
        traces.append(_shap_bars(shap.hz * per_hz, shap.shares, span))
    return Chart(
        f"{motion_of(view, curve.unit).capitalize()} spectrum{_of_band(curve)}",
        Axis("Frequency", str(display.frequency), span),
        _amplitude_axis(motion_of(view, curve.unit), unit, height.amplitude, display, traces[0]),
        traces,
        framing.marks_of(curve, view, lines, leading, str(display.frequency), per_hz),
    )


def waterfall_chart(profiles: Mapping[str, Profile], view: View, display: Display = AS_USUAL) -> Chart | None:
    """Readings by name, the oldest first, from what a plant keeps. All are laid at the last one's speed."""
    shaft_hz = [*profiles.values()][-1].shaft_hz if profiles else 0.0
    curves = {name: curve for name, each in profiles.items() if (curve := _profile_curve(each, view, shaft_hz))}
    return waterfall_of(curves, view, shaft_hz, display)


def waterfall_of(curves: Mapping[str, Curve], view: View, shaft_hz: float, display: Display) -> Chart | None:
    """Spectra by name, the oldest first, each raised above the one before."""
    if not curves:
        return None
    per_hz, last = display.per_hz(shaft_hz), [*curves.values()][-1]
    unit, scale = _shown_unit(last.unit, display)
    top_hz = framing.top_hz(last, view, shaft_hz, (), display.reach_hz)
    tallest = scale * max(float(curve.amplitudes.max()) for curve in curves.values())
    floors = {name: number * tallest / 4 for number, name in enumerate(curves)}
    traces = [
        Trace(name, curve.hz * per_hz, curve.amplitudes * scale, floor=floors[name]) for name, curve in curves.items()
    ]
    return Chart(
        f"{_TITLES[view]}{_of_band(last)} over time",
        Axis("Frequency", str(display.frequency), display.span or (0.0, per_hz * top_hz)),
        Axis(unit=f"{unit} RMS" if unit else "", ticks=floors),
        traces,
        note=f"The tallest line {'is' if unit else 'has a modulation depth of'} {Quantity(tallest, unit)}.",
        height=420,
    )


def _of_band(curve: Curve) -> str:
    return f" of the band {curve.band_hz[0]:,.0f} to {curve.band_hz[1]:,.0f} Hz" if curve.band_hz else ""


def _profile_curve(profile: Profile, view: View, shaft_hz: float) -> Curve | None:
    if view == View.VELOCITY:
        hz, amplitudes, unit = centres(VELOCITY_ORDERS) * shaft_hz, profile.velocity, "mm/s"
    elif view == View.ACCELERATION:
        hz, amplitudes, unit = centres(BANDS_HZ), profile.bands, "g"
    elif view == View.ENVELOPE:
        hz, amplitudes, unit = centres(ENVELOPE_ORDERS) * shaft_hz, profile.envelope, ""
    else:
        return None
    known = ~np.isnan(amplitudes)
    if known.sum() < 2:
        return None
    unit = unit if profile.calibrated or not unit else UNKNOWN_UNIT
    return framing.above_drift(Curve(hz[known], amplitudes[known], unit), view, shaft_hz)


def _kept(x: np.ndarray, values: np.ndarray, span: Span) -> np.ndarray:
    low, high = np.searchsorted(x, span).tolist()
    parts = ((0, low, SPECTRUM_POINTS // 4), (low, high, SPECTRUM_POINTS), (high, len(x), SPECTRUM_POINTS // 4))
    return np.concatenate([start + peaks_kept(values[start:stop], most) for start, stop, most in parts if stop > start])


def _shown_unit(unit: str, display: Display) -> tuple[str, float]:
    dimension = dimension_of(unit)
    if display.inch and dimension in _INCH_UNITS:
        return _INCH_UNITS[dimension], factor(unit, _INCH_UNITS[dimension])
    return unit, 1.0


def _amplitude_axis(motion: str, unit: str, amplitude: str, display: Display, trace: Trace) -> Axis:
    if not unit:
        return Axis("Modulation depth", log=display.log, at_least=_QUIET_DEPTH)
    quiet = _QUIET_FLOORS * float(np.median(np.asarray(trace.y, float))) if motion == View.ENVELOPE else None
    shown = "uncalibrated" if unit == UNKNOWN_UNIT else f"{unit} {amplitude}"
    return Axis(motion.capitalize(), shown, log=display.log, at_least=quiet)


def _shap_bars(x: np.ndarray, shares: np.ndarray, span: Span) -> Trace:
    """Each bar stands at the centre of the attribution that it sums, so that it meets the peak that earned it."""
    x, shares = x.ravel(), np.abs(shares).ravel()
    inside = (x > span[0]) & (x <= span[1])
    totals = np.histogram(x[inside], SHAP_BARS, span, weights=shares[inside])[0]
    moments = np.histogram(x[inside], SHAP_BARS, span, weights=(shares * x)[inside])[0]
    used = totals > 0
    return Trace("SHAP attribution", moments[used] / totals[used], 100 * totals[used], Role.SHAP)


def _waveform_chart(point: Point, display: Display) -> Chart:
    """The recorded samples. A span with too many of them shows their outline, and no span an excerpt."""
    samples, rate_hz, note = point.signal.channel.samples, point.spectrum.rate_hz, ""
    if display.span:
        start = int(np.clip(display.span[0] * rate_hz, 0, len(samples) - 2))
        stop = int(np.clip(display.span[1] * rate_hz + 2, start + 2, len(samples)))
    else:
        largest = point.span.start + int(np.abs(point.spectrum.signal).argmax())
        start = max(min(largest - WAVEFORM_SAMPLES // 2, point.span.stop - WAVEFORM_SAMPLES), point.span.start)
        stop = min(start + WAVEFORM_SAMPLES, point.span.stop)
        if stop - start < len(samples):
            note = f"{(stop - start) / rate_hz:.3g} s of {len(samples) / rate_hz:.4g} s, around the largest swing."
    unit, scale = _shown_unit(point.unit or UNKNOWN_UNIT, display)
    offset = np.nanmean(samples[point.span], dtype=np.float64)
    swing = np.nan_to_num(samples[start:stop] - offset).astype(np.float32)  # a missing sample is drawn at rest
    times: np.ndarray | Steps = Steps(start / rate_hz, 1 / rate_hz)
    if len(swing) > WAVEFORM_SAMPLES:
        kept = np.sort(np.concatenate([peaks_kept(swing, SPECTRUM_POINTS), peaks_kept(-swing, SPECTRUM_POINTS)]))
        times, swing = (start + kept) / rate_hz, swing[kept]
    step = float(np.abs(swing).max()) / np.iinfo(np.int16).max or 1.0
    return Chart(
        _TITLES[View.WAVEFORM],
        Axis("Time", "s", display.span or (start / rate_hz, stop / rate_hz)),
        Axis("Amplitude", "uncalibrated" if unit == UNKNOWN_UNIT else unit),
        [Trace("This reading", times, np.rint(swing / step).astype(np.int16), scale=step * scale)],
        note=note,
        height=210,
    )
