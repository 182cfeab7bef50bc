"""Tools on overall levels: their values, and how they changed since an earlier recording."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from langchain_core.tools import tool

from vibdoc.core.errors import MissingSettingError, VibdocError
from vibdoc.core.evidence import Evidence, Sentences, parameter, statements_on
from vibdoc.core.labels import Label
from vibdoc.core.quantities import UNKNOWN_UNIT, Quantity, hertz
from vibdoc.core.wording import quoted
from vibdoc.detectors.interface import Line, View
from vibdoc.detectors.level import levels_of
from vibdoc.detectors.peaks import curve_of, tallest_peaks
from vibdoc.detectors.registry import expected_lines
from vibdoc.table.point import HIGH_FREQUENCY_HZ, LIKE_SPEED, Point
from vibdoc.tools.amplitudes import USUAL_UNITS, motion_of, of_sine
from vibdoc.tools.case import Case, case_for
from vibdoc.tools.interface import Amplitude, Limit, OpenCase, Reply, of_kind, point_of, said, sentence
from vibdoc.tools.points import narrowed
from vibdoc.tools.spectra import VELOCITY_TOP_HZ, lines_named, reading_at, view_of

LevelName = Literal["overall", "velocity", "acceleration", "displacement", "peak", "kurtosis", "crest_factor", "noise"]
# Two readings of an unchanged machine differ by about this share.
REPEATABILITY = 0.1
NEW = 20  # a line that has grown this many times was noise before
MOST_CHANGES = 5
_USUAL: list[LevelName] = ["velocity", "acceleration", "peak", "kurtosis", "crest_factor"]


@dataclass(frozen=True)
class Level(Evidence):
    kind = "level"
    method = "time-domain statistics, or the RMS of a band of the spectrum"

    name: str
    level: Quantity
    band: tuple[Quantity, ...] | None = parameter(default=None)

    def sentences(self) -> Sentences:
        band = f", from {self.band[0]} to {self.band[1]}" if self.band else ""
        derived = ", as the RMS of a sine wave would give" if self.band and self.level.amplitude != "RMS" else ""
        yield "level", f"The {self.name} is {self.level}{band}{derived}."


@dataclass(frozen=True)
class Difference(Evidence):
    kind = "difference"
    method = "the same measurement on both recordings"

    name: str
    before: Quantity
    now: Quantity
    ratio: Quantity

    @classmethod
    def of(cls, name: str, before: Quantity, now: Quantity) -> "Difference":
        return cls(name, before, now, Quantity(round(now.value / max(before.value, 1e-12), 2), "times"))

    @property
    def matters(self) -> bool:
        return abs(self.ratio.value - 1) > REPEATABILITY

    def sentences(self) -> Sentences:
        if self.ratio.value > NEW and self.name.startswith("the line"):
            yield "change", sentence(f"{self.name} is new: it rose from {self.before} to {self.now}")
        elif self.matters:
            way = "rose" if self.ratio.value > 1 else "fell"
            yield "change", sentence(f"{self.name} {way} from {self.before} to {self.now} ({self.ratio})")
        else:
            yield "change", sentence(f"{self.name} is about the same: {self.before} then, {self.now} now")


@dataclass(frozen=True)
class TwoVerdicts(Evidence):
    kind = "verdicts"
    method = "the verdict on each recording"

    earlier: str
    before: Label
    now: Label

    def sentences(self) -> Sentences:
        yield (
            "change",
            f"{quoted(self.earlier)} showed {self.before.phrase}, and this recording shows {self.now.phrase}.",
        )


def level_of(point: Point, name: str, unit: str | None = None, band_hz: tuple[float, float] | None = None) -> Level:
    if name in ("peak", "kurtosis", "crest_factor"):
        value: Quantity | None = getattr(levels_of(point), name)
        if value is None:
            raise VibdocError(f"The {name.replace('_', ' ')} needs a waveform, and this is a spectrum alone.")
        convertible = unit and motion_of(unit) == motion_of(value.unit) and name == "peak"
        return Level(
            "largest swing" if name == "peak" else name.replace("_", " "),
            value.to(unit) if unit and convertible else value,
        )
    if name == "noise":
        if point.top_hz <= HIGH_FREQUENCY_HZ:
            raise VibdocError(
                f"The recording reaches only {hertz(point.top_hz)}, too low to show the noise of a bearing."
            )
        noise = Quantity(point.roughness_g, "g" if point.calibrated else UNKNOWN_UNIT, "RMS")
        return Level("broadband noise", noise, (hertz(HIGH_FREQUENCY_HZ), hertz(point.top_hz)))
    if not point.calibrated:
        rms = point.level("g", *(band_hz or (0, point.spectrum.rate_hz / 2)))
        return Level("level, with no unit known,", Quantity(rms, UNKNOWN_UNIT, "RMS"))
    unit = unit if unit and motion_of(unit) == name else USUAL_UNITS[name]
    low_hz, high_hz = band_hz or (
        (point.velocity_band_hz[0], point.top_hz) if name == "acceleration" else point.velocity_band_hz
    )
    if name != "acceleration":
        low_hz = max(low_hz, 2.0)  # integration blows up the drift below
    level = Quantity(point.level(unit, low_hz, high_hz), unit, "RMS")
    if name == "velocity" and band_hz is None:
        level = Quantity(point.velocity_level, "mm/s", "RMS").to(unit)
    return Level(name, level, (hertz(low_hz), hertz(high_hz)))


def _levels_meant(levels: Sequence[str] | None, unit: str | None, low_hz: float) -> list[str]:
    """An overall level is of the motion that is named beside it, or else velocity and acceleration."""
    motion = motion_of(unit)
    motions = [name for name in levels or () if name in USUAL_UNITS]
    overall = motions or ([motion] if motion else ["acceleration"] if low_hz >= VELOCITY_TOP_HZ else list(_USUAL[:2]))
    if not levels:
        return list(overall if motion or low_hz else _USUAL)
    return list(dict.fromkeys(each for name in levels for each in (overall if name == "overall" else [name])))


@tool
def measure(
    case: OpenCase,
    levels: list[LevelName] | None = None,
    low_hz: float = 0.0,
    high_hz: float | None = None,
    in_unit: str | None = None,
    amplitude: Amplitude | None = None,
) -> Reply:
    """Give overall levels: velocity, acceleration, displacement, peak, kurtosis and crest factor, of any band."""
    evidence = case.verdict.evidence
    if all(each.analysed is None or each.analysed.is_envelope for each in case.examination.results):
        return Reply(statements_on(("velocity", "levels"), evidence) or said(Limit(case.verdict.reason)))
    point = point_of(case, plain=True)
    top_hz = point.spectrum.rate_hz / 2
    if low_hz >= top_hz:
        raise VibdocError(f"The recording reaches only {hertz(top_hz)}. Record at a higher rate.")
    band_hz = (low_hz, min(high_hz or top_hz, top_hz)) if low_hz or high_hz else None
    names = _levels_meant(levels or (None if point.envelopes else ["overall"]), in_unit, low_hz)
    found = [level_of(point, name, in_unit, band_hz) for name in names]
    found = [replace(each, level=of_sine(each.level, 1, None, amplitude)) if each.band else each for each in found]
    several = statements_on(("recording",), of_kind(evidence, "recording"))[1:]
    if not (levels or band_hz or in_unit):
        several += statements_on(("velocity", "speed", "frequencies"), evidence)
    return Reply(
        said(*found) + several, background=of_kind(evidence, "recording", "speed", "frequencies", "levels", "gear")
    )


def _earlier_case(case: Case) -> Case:
    """The baseline, examined like the recording. What it does not state itself, it takes from the recording."""
    settings, recording = case.settings, point_of(case).signal.recording
    if not isinstance(settings.baseline, str | Path):
        raise MissingSettingError("A comparison needs the earlier recording as its baseline.", "baseline")
    own = replace(settings, baseline=None, rpm=settings.baseline_rpm, rate_hz=settings.baseline_rate_hz)
    own = replace(
        own, unit=settings.baseline_unit or settings.unit, baseline_rpm=None, baseline_rate_hz=None, baseline_unit=None
    )
    try:
        stated = case_for(Path(settings.baseline), own).examination.measurement.recordings[0]
        return case_for(Path(settings.baseline), replace(own, rpm=own.rpm if stated.rpm else recording.rpm))
    except MissingSettingError:
        own = replace(own, rate_hz=own.rate_hz or recording.rate_hz, rpm=own.rpm or recording.rpm)
        return case_for(Path(settings.baseline), own)


def _line_difference(then: Point, now: Point, line: Line) -> Difference:
    """Read at the same order, since the speed may differ a little."""
    view = view_of(line, now)
    before = reading_at(then, view, line.hz * then.shaft_hz / now.shaft_hz).peak.amplitude
    name = (
        f"the modulation depth at {line.name}"
        if view == View.ENVELOPE
        else f"the line at {line.name or hertz(line.hz)}"
    )
    return Difference.of(name, before, reading_at(now, view, line.hz).peak.amplitude)


def _telling_lines(point: Point, fault: Label) -> list[Line]:
    lines = expected_lines(point)
    peaks = tallest_peaks(point, curve_of(point, View.VELOCITY), lines, 4, (0, VELOCITY_TOP_HZ))
    tallest = [
        Line(peak.match if peak.match and peak.match.endswith("×") else "", peak.frequency.value) for peak in peaks
    ]
    return [line for line in lines if line.fault == fault and line.name != "1×"][:1] + tallest


@tool
def compare(
    case: OpenCase,
    levels: list[LevelName] | None = None,
    at_hz: list[float] | None = None,
    at_orders: list[float] | None = None,
    lines: list[str] | None = None,
) -> Reply:
    """Compare the recording with an earlier one, the baseline: what rose or fell, and by how much."""
    earlier, now = _earlier_case(case), point_of(case)
    then = point_of(narrowed(earlier, now.signal.name) if len(earlier.examination.results) > 1 else earlier)
    wanted = [Line("", hz) for hz in at_hz or ()] + [
        Line(f"{order:g}×", order * now.shaft_hz) for order in at_orders or ()
    ]
    wanted += [line for name in lines or () for line in lines_named(now, name)]
    chosen = bool(levels or wanted)
    names = _levels_meant(levels, None, 0) if levels else [] if chosen else ["velocity", "acceleration"]
    pairs = [(level_of(then, name), level_of(now, name)) for name in names]
    changes = [Difference.of(f"the {after.name}", before.level, after.level) for before, after in pairs]
    changes += [
        _line_difference(then, now, line)
        for line in (wanted if chosen else _telling_lines(now, case.verdict.fault_label))
    ]
    evidence: list[Evidence] = list(changes)
    if not chosen:
        largest = sorted((each for each in changes[1:] if each.matters), key=lambda each: -each.ratio.value)
        verdicts = TwoVerdicts(earlier.name, earlier.verdict.fault_label, case.verdict.fault_label)
        evidence = [verdicts, changes[0], *largest[:MOST_CHANGES]]
    if abs(then.shaft_hz / now.shaft_hz - 1) > LIKE_SPEED:
        evidence.append(Limit("The two ran at different speeds, which changes the levels by itself."))
    return Reply(said(*evidence), background=of_kind(case.verdict.evidence, "change", "verdict"))
