"""What a spectrum shows at first: which of the machine's lines are marked, and how far its axis reaches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vibdoc.core.labels import Label
from vibdoc.core.quantities import Quantity
from vibdoc.detectors.bearing import BearingFault
from vibdoc.detectors.interface import Line, View
from vibdoc.detectors.peaks import PEAK_HEIGHT, Curve, match_of
from vibdoc.reports.charts.chart import Mark

SHAFT_LINE = "1×"
# Where the shaft's harmonics can be told apart, and where a bearing's first four lie.
_USUAL_TOP_ORDER = {View.VELOCITY: 12.5, View.ENVELOPE: 24.5, View.ACCELERATION: np.inf}
LOWEST_ORDER = 0.2  # below any cage
_TOP_WITH_NO_SPEED_HZ = {View.VELOCITY: 1000.0}  # the top of the band that limits are given for
_HARMONICS_IN_VIEW = 4.4
_HIGH_ORDER = 12  # meshes and rotor bars lie above it, and bearings below
_LEAST_TOP_ORDER = 2.4
_TALL, _VISIBLE = 0.3, 0.03  # of the tallest
_MARGIN = 1.15  # beyond the last peak that has to show
_BINS_FOR_A_FLOOR = 2000
_IMPACT_HARMONICS = 8
_USUAL_SLIP = 0.02
_MOST_OFF_LINE = 0.2  # how far an estimated geometry and an error of the speed can put a defect's rate from its line
_PEAK_SCATTER = 0.005  # of the harmonics, about their common rate


@dataclass(frozen=True)
class MeasuredLine(Line):
    """At the rate that a finding measured, where no calculated line lies. It may stand for one at `calculated_hz`."""

    calculated_hz: float | None = None


def with_impacts(lines: Sequence[Line], fault: Label, rate_hz: float) -> list[Line]:
    """The lines, such that a finding's own peaks are marked and named."""

    def reaching(line: Line) -> Line:
        off = abs(rate_hz - line.hz) / rate_hz
        if line.fault != fault or off > _MOST_OFF_LINE:
            return line
        if off <= _USUAL_SLIP:
            return replace(line, tolerance=max(line.tolerance, off + _PEAK_SCATTER))
        if not isinstance(fault, BearingFault):
            return line
        return MeasuredLine(line.name, rate_hz, fault, line.harmonics, line.sideband_hz, _PEAK_SCATTER, line.hz)

    if all(line.fault != fault for line in lines):
        return [*lines, MeasuredLine("impacts", rate_hz, fault, _IMPACT_HARMONICS)]
    return [reaching(line) for line in lines]


def _height(curve: Curve, line: Line, harmonics: int) -> float:
    """The tallest bin on a line's first harmonics."""
    centres_hz = line.hz * np.arange(1, min(line.harmonics, harmonics) + 1)
    half_hz = np.maximum(line.tolerance * centres_hz, 0.51 * (curve.hz[1] - curve.hz[0]))
    spans = np.searchsorted(curve.hz, np.column_stack([centres_hz - half_hz, centres_hz + half_hz])).tolist()
    return max(float(curve.amplitudes[low:high].max(initial=0)) for low, high in spans)


def leading_lines(curve: Curve, lines: Sequence[Line], fault: Label | None) -> list[Line]:
    """The fault's lines. Of several shafts or gears that could have it, only those whose lines are tall."""
    heights = {line: _height(curve, line, 3) for line in lines if fault and line.fault == fault}
    return [line for line, height in heights.items() if height >= _TALL * max(heights.values())]


def above_drift(curve: Curve, view: View, shaft_hz: float, leading: Sequence[Line] = ()) -> Curve:
    """Drift and integrated noise tower at the lowest frequencies, and would flatten every line of a smooth machine."""
    lowest_hz = min([LOWEST_ORDER * shaft_hz, *(line.hz / _MARGIN for line in leading)])
    start = 0 if view == View.ACCELERATION else np.searchsorted(curve.hz[:-2], lowest_hz)
    return replace(curve, hz=curve.hz[start:], amplitudes=curve.amplitudes[start:])


def top_hz(curve: Curve, view: View, shaft_hz: float | None, leading: Sequence[Line], reach_hz: float) -> float:
    """Far enough for the first harmonics of the leading lines, for a velocity's tall peaks, and for `reach_hz`."""
    tallest = float(curve.amplitudes.max())
    if view == View.VELOCITY:
        reach_hz = max(reach_hz, float(curve.hz[np.flatnonzero(curve.amplitudes >= _TALL * tallest)[-1]]))
        leading = [line for line in leading if _height(curve, line, 3) >= _VISIBLE * tallest]
    if shaft_hz is None:
        wanted_hz = _TOP_WITH_NO_SPEED_HZ.get(view, np.inf)
    elif _frames(view, shaft_hz, leading):
        own_hz = (line.hz * min(line.harmonics + 0.4, _HARMONICS_IN_VIEW) for line in leading)
        wanted_hz = max(_LEAST_TOP_ORDER * shaft_hz, *own_hz)
    else:
        wanted_hz = _USUAL_TOP_ORDER[view] * shaft_hz
    return min(max(wanted_hz, _MARGIN * reach_hz), float(curve.hz[-1]))


def _frames(view: View, shaft_hz: float, leading: Sequence[Line]) -> bool:
    """Whether the leading lines set the span. A shaft's need the usual one, and a bearing rings far above its own."""
    if view == View.ACCELERATION:
        return any(line.hz > _HIGH_ORDER * shaft_hz for line in leading)
    return any(line.name != SHAFT_LINE for line in leading)


def _explaining(curve: Curve, line: Line, lines: Sequence[Line], least: float) -> Line | None:
    """The best match of the peak on this line, if one is above `least`. Vane pass can lie within BPFI's slip."""
    step_hz = float(curve.hz[1] - curve.hz[0])
    half_hz = max(line.tolerance * line.hz, 0.51 * step_hz)
    low, high = curve.hz.searchsorted([line.hz - half_hz, line.hz + half_hz]).tolist()
    near = curve.amplitudes[low:high]
    if not near.size or near.max() < least:
        return None
    match = match_of(float(curve.hz[low + near.argmax()]), list(lines), step_hz)
    return match.line if match and match.harmonic == 1 and not match.sideband else line


def marks_of(
    curve: Curve, view: View, lines: Sequence[Line], leading: Sequence[Line], unit: str, per_hz: float
) -> list[Mark]:
    """The leading lines in full. Others show where they explain a tall peak, and a reader can switch on the rest."""
    some = curve.amplitudes[:: 1 + len(curve.amplitudes) // _BINS_FOR_A_FLOOR]
    marks, floor = [], np.sort(some)[len(some) // 2]
    least = max(_TALL * curve.amplitudes.max(), PEAK_HEIGHT * floor)
    own_shaft = next((line for line in lines if line.name.endswith(SHAFT_LINE)), None)
    for line in lines:
        is_shaft, explaining = line is own_shaft, _explaining(curve, line, lines, least)
        explains = line.fault is not None and explaining == line
        origin = "" if is_shaft else ", measured" if isinstance(line, MeasuredLine) else ", calculated"
        legend = f"{line.name}{origin}: {Quantity(line.hz * per_hz, unit)}"
        mark = Mark(line.name, line.hz * per_hz, line.harmonics, legend=legend)
        if line in leading:
            mark = replace(mark, leading=True, sideband=line.sideband_hz and line.sideband_hz * per_hz)
        elif view == View.ENVELOPE:
            # With no fault to prove, it shows that nothing stands where a bearing's defect would.
            is_clear = explaining is None and isinstance(line.fault, BearingFault)
            mark = replace(mark, harmonics=1, shown=is_shaft or (not leading and (is_clear or explains)))
        else:
            mark = replace(mark, shown=explains or (is_shaft and view == View.VELOCITY))
        marks.append(mark)
    return sorted(marks, key=lambda mark: (not mark.leading, not mark.shown))
