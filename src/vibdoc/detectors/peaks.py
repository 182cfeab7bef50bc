"""The peaks of a point's spectra, and which of the machine's lines each one matches."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from vibdoc.core.labels import Label
from vibdoc.core.quantities import Quantity, hertz
from vibdoc.detectors.bearing import BearingFault
from vibdoc.detectors.interface import Line, View
from vibdoc.dsp.combs import Comb
from vibdoc.dsp.envelope import raw_envelope
from vibdoc.dsp.lines import hann_offset
from vibdoc.table.gauge import line_height
from vibdoc.table.point import Point

SIDEBANDS = (0, -1, 1, -2, 2)
# A peak is this many times the median of its neighbourhood; noise reaches that in one bin of 60,000.
PEAK_HEIGHT = 4.0
PROBE_UNIT = "µm"
HUMP = "top of a hump"
_HUMPS_LISTED = 3
_FAINTEST_LISTED = 0.005  # of the tallest, for a peak on no known line
_NEIGHBOURHOOD = 64
_SLIPPING = 0.01  # the tolerance of a line that slips
_UNSUSPECTED_HARMONICS = 4
_WIDTH, _BEARING_WIDTH = 0.004, 0.003  # over which the detectors sum a line


@dataclass(frozen=True, eq=False)
class Curve:
    """A spectrum: RMS amplitudes in `unit`, or with no unit the modulation depths of `band_hz`."""

    hz: np.ndarray
    amplitudes: np.ndarray
    unit: str
    band_hz: tuple[float, float] | None = None


@dataclass(frozen=True)
class Match:
    name: str  # such as "harmonic 3 of BPFO"
    line: Line
    harmonic: int
    sideband: int


@dataclass(frozen=True)
class Peak:
    """`match` names the line that it lies on, and `fault` the fault that raises that line."""

    frequency: Quantity
    order: Quantity
    amplitude: Quantity
    match: str | None
    fault: Label | None
    stands_out: bool = True


def views_of(point: Point) -> tuple[View, ...]:
    """The charts that its form of data can fill."""
    if point.is_envelope:
        return (View.ENVELOPE,) if point.signal.exported else (View.ENVELOPE, View.WAVEFORM)
    if point.is_probe:  # its acceleration is only its noise, differentiated twice
        return (View.VELOCITY, View.WAVEFORM) if point.has_waveform else (View.VELOCITY,)
    return tuple(View) if point.has_waveform else (View.VELOCITY, View.ACCELERATION)


def _comb_of(point: Point, fault: Label | None) -> Comb:
    """A bearing's leading comb or, for another fault, the deepest of all, since teeth and vanes strike without slip."""
    leader, locked = point.analysis.leader, point.analysis.locked
    is_another = fault and not isinstance(fault, BearingFault)
    return max((leader, *locked), key=lambda comb: comb.strength) if is_another else leader


def curve_of(point: Point, view: View, band_hz: tuple[float, float] | None = None, fault: Label | None = None) -> Curve:
    """The envelope is that of `band_hz`, or else of the band in which the comb of `fault` shows best."""
    if view != View.ENVELOPE and not point.is_envelope:
        unit = "mm/s" if view == View.VELOCITY else "g"
        amplitudes = point.amplitudes(unit)
        # Integration blows up the drift below the velocity band.
        amplitudes[point.hz < min(2.0, 0.2 * point.shaft_hz)] = 0
        return Curve(point.hz, amplitudes, unit if point.calibrated else "units")
    envelopes, band = point.analysis.envelopes, _comb_of(point, fault).band
    if point.is_envelope:
        return Curve(point.hz, point.spectrum.amplitude * (point.spectrum.rms / np.sqrt(2)), point.unit or "units")
    if band_hz is None:
        spectra, (low_hz, high_hz) = envelopes.spectra.band(band), envelopes.bands_hz[band]
    else:
        low_hz, high_hz = band_hz[0], min(band_hz[1], point.spectrum.rate_hz / 2)
        top_hz = min(envelopes.spectra.top_hz, high_hz - low_hz)
        spectra = raw_envelope(point.spectrum, np.array([low_hz, high_hz]), shaft_hz=point.shaft_hz, top_hz=top_hz)
    depths = np.sqrt(spectra.power[0])
    return Curve(np.arange(len(depths)) * spectra.step_hz, depths, "", (float(low_hz), float(high_hz)))


def shown_curve(
    point: Point, view: View, band_hz: tuple[float, float] | None = None, fault: Label | None = None
) -> Curve:
    """The curve for a chart or a list of peaks. A probe is judged by its displacement, and so shows that."""
    curve = curve_of(point, view, band_hz, fault)
    if point.is_probe and view == View.VELOCITY:
        return Curve(curve.hz, np.where(curve.amplitudes > 0, point.amplitudes(PROBE_UNIT), 0), PROBE_UNIT)
    return curve


def match_of(hz: float, lines: list[Line], resolution_hz: float, prefer: Label | None = None) -> Match | None:
    """The nearest line that has the frequency within its tolerance. A sideband is named only where no line fits.

    Lines that slip lie only roughly where they are calculated, so among those the fault `prefer` goes first.
    """
    fitting = list(_matches(hz, lines, resolution_hz, prefer))
    if any(_slips(match.line) and match.line.fault == prefer for _, match in fitting):
        fitting = [(off, match) for off, match in fitting if not _slips(match.line) or match.line.fault == prefer]

    def rank(bins_off: float, match: Match) -> tuple[int, ...]:
        # Of two lines that the spectrum cannot tell apart, the lower harmonic says more.
        return abs(match.sideband), round(bins_off), _slips(match.line), match.line.fault != prefer, match.harmonic

    return min(fitting, key=lambda each: rank(*each))[1] if fitting else None


def _slips(line: Line) -> bool:
    return line.tolerance >= _SLIPPING


def _matches(hz: float, lines: list[Line], resolution_hz: float, prefer: Label | None) -> Iterator[tuple[float, Match]]:
    """Each harmonic or sideband that a frequency may be, with its distance in bins."""
    for line in lines:
        # A bearing's harmonics and sidebands together lie so densely that they would match almost anything.
        in_full = line.fault == prefer or not _slips(line)
        harmonics = line.harmonics if in_full else min(line.harmonics, _UNSUSPECTED_HARMONICS)
        for sideband in SIDEBANDS if in_full and line.sideband_hz else (0,):
            centre_hz = hz - sideband * (line.sideband_hz or 0)
            harmonic = round(centre_hz / line.hz)
            off_hz = abs(centre_hz - harmonic * line.hz)
            if 1 <= harmonic <= harmonics and off_hz <= max(line.tolerance * centre_hz, 0.6 * resolution_hz):
                yield off_hz / resolution_hz, Match(_name(line, harmonic, sideband), line, harmonic, sideband)


def _name(line: Line, harmonic: int, sideband: int) -> str:
    if line.name.endswith("1×"):
        return f"{line.name.removesuffix('1×')}{harmonic}×"
    name = line.name if harmonic == 1 else f"harmonic {harmonic} of {line.name}"
    return f"{name}, sideband {sideband:+d}" if sideband else name


def peak_near(point: Point, curve: Curve, hz: float, lines: list[Line], prefer: Label | None = None) -> Peak:
    """The tallest bin within 1% of a frequency, whether or not it `stands_out` from the noise."""
    step_hz = float(curve.hz[1] - curve.hz[0])
    centre, half = int(np.clip(round(hz / step_hz), 1, len(curve.hz) - 2)), max(round(0.01 * hz / step_hz), 1)
    low = max(centre - half, 1)
    return _peak(
        point,
        curve,
        low + int(curve.amplitudes[low : min(centre + half + 1, len(curve.hz) - 1)].argmax()),
        lines,
        prefer,
    )


def tallest_peaks(
    point: Point,
    curve: Curve,
    lines: list[Line],
    count: int = 8,
    range_hz: tuple[float, float] = (0, np.inf),
    prefer: Label | None = None,
) -> list[Peak]:
    """The tallest first. `lines` are the point's `expected_lines`."""
    values, hz = curve.amplitudes, curve.hz[1:-1]
    inside = (hz >= range_hz[0]) & (hz <= range_hz[1])
    tops = np.flatnonzero((values[1:-1] > values[:-2]) & (values[1:-1] >= values[2:]) & inside) + 1
    peaks: list[Peak] = []
    for top in tops[np.argsort(-values[tops])[: 40 * count]].tolist():
        # A smeared line has several tops.
        smear_hz = max(0.004 * curve.hz[top], 2.5 * point.spectrum.step_hz)
        if all(abs(curve.hz[top] - peak.frequency.value) > smear_hz for peak in peaks) and _stands_out(values, top):
            peaks.append(_peak(point, curve, top, lines, prefer))
        if len(peaks) == count:
            break
    return peaks


def listed_peaks(
    point: Point, curve: Curve, lines: list[Line], count: int, range_hz: tuple[float, float], prefer: Label | None
) -> list[Peak]:
    """`tallest_peaks`, after the top of each hump that is taller than them all: a list must not leave those out."""
    peaks = tallest_peaks(point, curve, lines, count, range_hz, prefer)
    if not peaks:
        return []
    values, (low, high) = curve.amplitudes, np.searchsorted(curve.hz, range_hz)
    tallest = max(peak.amplitude.value for peak in peaks)
    peaks = [peak for peak in peaks if peak.match or peak.amplitude.value >= _FAINTEST_LISTED * tallest]
    taller = low + np.flatnonzero(line_height(1.0, curve.unit).value * values[low:high] > tallest)
    tops = [
        top
        for top in taller[np.argsort(-values[taller])[: 40 * count]].tolist()
        if 0 < top < len(values) - 1 and values[top] == _around(values, top).max() and not _stands_out(values, top)
    ]
    humps = [replace(_peak(point, curve, top, [], None), match=HUMP) for top in tops[:_HUMPS_LISTED]]
    return [*humps, *peaks][:count]


def _around(values: np.ndarray, top: int) -> np.ndarray:
    return values[max(top - _NEIGHBOURHOOD, 0) : top + _NEIGHBOURHOOD]


def _stands_out(values: np.ndarray, top: int) -> bool:
    around = np.sort(_around(values, top))
    return bool(values[top] > PEAK_HEIGHT * around[len(around) // 2])


def _peak(point: Point, curve: Curve, top: int, lines: list[Line], prefer: Label | None) -> Peak:
    """Between bins a Hann window reads a line up to 15% low. Its neighbours tell by how much."""
    step_hz, resolution_hz = float(curve.hz[1] - curve.hz[0]), point.spectrum.step_hz
    below, height, above = curve.amplitudes[top - 1 : top + 2].tolist()
    offset = hann_offset(below, height, above)
    if step_hz < 0.9 * resolution_hz:
        offset = 0.0  # an oversampled spectrum has a bin near the top already
    hz = float(curve.hz[top]) + step_hz * offset
    amplitude = height * (1 - offset**2) / float(np.sinc(offset))
    match, is_envelope = match_of(hz, lines, resolution_hz, prefer), curve.band_hz or point.is_envelope
    # What the table has measured already keeps that value, so that no page shows two.
    is_shafts = match and match.line.name.endswith("1×") and point.speed.confirmed
    known_hz = [comb.hz for comb in (point.analysis.leader, *point.analysis.locked)] if is_envelope else []
    known_hz += [match.harmonic * match.line.hz] if match and is_shafts else []
    hz = next((each for each in known_hz if abs(each - hz) < resolution_hz / 2), hz)
    is_findings = match and prefer and match.line.fault == prefer and not match.sideband
    if (is_shafts or is_findings) and not is_envelope and point.calibrated:
        width = _BEARING_WIDTH if match and _slips(match.line) else _WIDTH
        amplitude = float(point.lines(np.array([hz]), curve.unit, width)[0]) or amplitude
    return Peak(
        hertz(hz),
        Quantity(hz / point.shaft_hz, "×"),
        line_height(amplitude, curve.unit),
        match.name if match else None,
        match.line.fault if match else None,
        _stands_out(curve.amplitudes, top),
    )
