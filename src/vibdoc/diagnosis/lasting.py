"""The indicators of a reading that have stayed above their baseline over several readings."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from vibdoc.core.evidence import Evidence, Sentences
from vibdoc.core.quantities import Quantity
from vibdoc.detectors.interface import Indicator, View
from vibdoc.detectors.registry import INDICATORS, indicators_of
from vibdoc.detectors.sizes import LASTING_RISE, WARMING, Size
from vibdoc.diagnosis.finding import Finding
from vibdoc.diagnosis.grading import is_alarming
from vibdoc.diagnosis.quality import HEALTHY_REVOLUTIONS
from vibdoc.recordings.history import History
from vibdoc.table.history import Rise, depth_rise, level_rise, warming_of
from vibdoc.table.point import Point, SpeedSource, once_per_point
from vibdoc.table.thresholds import GRAVE_RISE

REASON = "An indicator has stayed above its baseline over several readings."


@dataclass(frozen=True)
class LastingRise(Evidence):
    kind = "growth"
    method = "the last readings of this point against its baseline"

    indicator: str
    readings: Quantity
    rise: Quantity | None

    def sentences(self) -> Sentences:
        change = f"now {self.rise} its baseline, and raised" if self.rise else "not in the baseline, and seen"
        yield "change", f"{self.indicator}: {change} over the last {self.readings}."


@dataclass(frozen=True)
class Warming(Evidence):
    kind = "warming"
    method = "this point's temperature against its baseline's"

    temperature: Quantity
    rise: Quantity

    def sentences(self) -> Sentences:
        yield "change", f"The temperature is {self.temperature}, which is {self.rise} above its baseline."


@dataclass(frozen=True)
class Lasting:
    name: str
    rise: Rise

    @property
    def indicator(self) -> Indicator:
        return INDICATORS[self.name]

    @property
    def evidence(self) -> LastingRise:
        times = Quantity(round(self.rise.now, 1), "times") if self.rise.now else None
        return LastingRise(self.indicator.title, Quantity(self.rise.readings, "readings"), times)

    @property
    def view(self) -> View:
        return {"mm/s": View.VELOCITY, "g": View.ACCELERATION}.get(self.indicator.unit, View.ENVELOPE)

    @property
    def size(self) -> Size:
        """A level that stays high is an alarm. A comb is only watched, but it is a sign of its fault."""
        is_alarming = self.rise.is_significant and bool(self.indicator.unit)
        return Size(excess=min(self.rise.times / GRAVE_RISE, 1)).measured(LASTING_RISE, is_alarming)


def _rise(name: str, now: float, rpm: float | None, history: History) -> Rise | None:
    indicator = INDICATORS[name]
    if indicator.fault and not indicator.unit:
        return depth_rise(name, now, history.at_any_speed, indicator.floor)
    readings = history.in_any_form if name == "velocity" else history.alike
    return level_rise(name, now, rpm if indicator.unit else None, readings, indicator.floor)


def lasting_among(indicators: Mapping[str, float], rpm: float | None, history: History) -> list[Lasting]:
    """The gravest first, and of equals one that points to a fault."""
    rises = ((name, _rise(name, now, rpm, history)) for name, now in sorted(indicators.items()))
    found = [Lasting(name, rise) for name, rise in rises if rise]
    return sorted(found, key=lambda each: (each.size.step, bool(each.indicator.fault), each.size.excess), reverse=True)


@once_per_point
def lasting_at(point: Point) -> list[Lasting]:
    """As `lasting_among`. A poor signal has none."""
    if point.signal.history is None or any(problem.blinding for problem in point.sensor_problems):
        return []
    rpm = None if point.speed_source == SpeedSource.UNKNOWN else 60 * point.shaft_hz
    found = lasting_among(indicators_of(point), rpm, point.signal.history)
    # In a few revolutions, noise makes combs as deep as an early defect's.
    return [each for each in found if each.indicator.unit or point.revolutions >= HEALTHY_REVOLUTIONS]


def with_warming(finding: Finding, size: Size) -> tuple[Finding, Size]:
    """An alarm of the high frequencies is one grade graver where its point has also grown hot."""
    if not (finding.signal and finding.view != View.VELOCITY and is_alarming(size)):
        return finding, size
    if (degrees := warming_of(finding.signal)) is None:
        return finding, size
    warming = Warming(Quantity(finding.signal.recording.temperature_c or 0, "°C"), Quantity(round(degrees), "°C"))
    return replace(finding, support=(*finding.support, warming)), size.measured(WARMING, size.step)
