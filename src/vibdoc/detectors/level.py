"""The machine as a whole: its overall levels against their limits and against the baseline."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from vibdoc.core.evidence import Evidence, Sentences
from vibdoc.core.labels import Heat
from vibdoc.core.quantities import UNKNOWN_UNIT, Quantity, hertz, mm_per_s
from vibdoc.core.units import Dimension, dimension_of
from vibdoc.detectors.interface import Detector, Indicator
from vibdoc.detectors.needs import LEVEL_OR_BASELINE
from vibdoc.dsp.levels import SLOW_HZ
from vibdoc.machine.limits import Limits
from vibdoc.table.gauge import SINE_SWING, gauge_of
from vibdoc.table.point import HIGH_FREQUENCY_HZ, Point, once_per_point
from vibdoc.table.thresholds import FAINT_MM_S


@dataclass(frozen=True, kw_only=True)
class Levels(Evidence):
    kind = "levels"
    method = "time-domain statistics; velocity by integration in the frequency domain"

    rms: Quantity
    peak: Quantity | None = None
    kurtosis: Quantity | None = None
    crest_factor: Quantity | None = None
    velocity: Quantity | None = None
    velocity_band: tuple[Quantity, ...] | None = None
    alert_limit: Quantity | None = None
    danger_limit: Quantity | None = None
    assumed_limit: Quantity | None = None  # the alert limit, where the machine's own is not known
    zone: str | None = None
    standard: str | None = None
    zone_boundaries: tuple[Quantity, ...] | None = None
    displacement: Quantity | None = None  # a probe's, to which the limits then belong
    strictest_limit: Quantity | None = None  # the alert limit that may apply, since `undecided` is not known
    undecided: str | None = None

    def sentences(self) -> Sentences:
        if self.velocity:
            zone = f", in zone {self.zone} of {self.standard}" if self.zone else ""
            is_widened = self.velocity_band and self.velocity_band[0].value < SLOW_HZ
            band = f" from {self.velocity_band[0]} up" if self.velocity_band and is_widened else ""
            yield "velocity", f"The velocity{band} is {self.velocity}{zone}{self._against_limits(self.velocity)}."
        if self.displacement:
            yield "velocity", f"The displacement is {self.displacement}{self._against_limits(self.displacement)}."
        if self.strictest_limit:
            yield (
                "velocity",
                f"The machine's {self.undecided} is not given, and the strictest limit that may apply is "
                f"{self.strictest_limit}.",
            )
        # Else it would read as a second value of the velocity or the acceleration, which are those of a band.
        overall = f"The overall level{' with no filter' if self.velocity else ''} is {self.rms}"
        if self.peak:
            yield "levels", f"{overall}, and the largest swing is {self.peak}."
            yield "levels", f"The kurtosis is {self.kurtosis}, and the crest factor is {self.crest_factor}."
        elif self.rms != self.velocity:
            yield "levels", f"{overall}."

    def _against_limits(self, velocity: Quantity) -> str:
        """The highest limit that it passes, or else the lowest."""
        named = {"the danger": self.danger_limit, "the alert": self.alert_limit, "an assumed": self.assumed_limit}
        limits = [(name, limit) for name, limit in named.items() if limit]
        if passed := [(name, limit) for name, limit in limits if velocity.value > limit.value]:
            return f", above {passed[0][0]} limit of {passed[0][1]}"
        return f", below {limits[-1][0]} limit of {limits[-1][1]}" if limits else ""

    def with_velocity(self, velocity_mm_s: float, limits: Limits) -> "Levels":
        return replace(
            self,
            velocity=mm_per_s(velocity_mm_s),
            alert_limit=None if limits.assumed else mm_per_s(limits.alert_mm_s),
            danger_limit=None if limits.assumed else mm_per_s(limits.danger_mm_s),
            assumed_limit=mm_per_s(limits.alert_mm_s) if limits.assumed else None,
            strictest_limit=mm_per_s(limits.strictest_alert_mm_s) if limits.strictest_alert_mm_s else None,
            undecided=limits.undecided or None,
            zone=limits.zone(velocity_mm_s),
            standard=limits.standard or None,
            zone_boundaries=tuple(map(mm_per_s, limits.zone_boundaries)) if limits.zone_boundaries else None,
        )


@dataclass(frozen=True)
class Change(Evidence):
    kind = "change"
    method = "comparison with the baseline"

    level_ratio: Quantity
    motion: str | None = None  # where a page gives the levels of several

    @classmethod
    def of(cls, point: Point) -> "Change | None":
        """In the motion that was recorded."""
        is_velocity = dimension_of(point.unit) is Dimension.VELOCITY and not point.is_envelope
        rise = point.rise_of("velocity", point.velocity_level) if is_velocity else point.rise
        motion = "velocity" if is_velocity else "acceleration"
        return cls(Quantity(rise, "times"), motion if levels_of(point).velocity else None) if rise else None

    def sentences(self) -> Sentences:
        yield "change", f"The overall {self.motion or 'level'} is {self.level_ratio} that of the baseline."


@dataclass(frozen=True)
class UnusedBaseline(Evidence):
    kind = "change"
    method = "comparison with the baseline"

    cause: str

    def sentences(self) -> Sentences:
        yield "change", f"The baseline could not be compared with, because {self.cause}."


@once_per_point
def levels_of(point: Point) -> Levels:
    spectrum, unit = point.spectrum, point.unit or UNKNOWN_UNIT
    levels = Levels(rms=Quantity(spectrum.rms, unit, "RMS"))
    if point.has_waveform:
        crest_factor = float(max(spectrum.signal.max(), -spectrum.signal.min()))
        peak = Quantity(spectrum.rms * crest_factor, unit, "peak")
        levels = replace(levels, peak=peak, kurtosis=Quantity(spectrum.kurtosis), crest_factor=Quantity(crest_factor))
    gauge = gauge_of(point)
    if gauge is None:
        return levels
    if gauge.unit != "mm/s":
        swings = (
            Quantity(SINE_SWING * rms, gauge.unit, "peak-to-peak") for rms in (gauge.overall, gauge.alert, gauge.danger)
        )
        displacement, alert, danger = swings
        return replace(levels, displacement=displacement, alert_limit=alert, danger_limit=danger)
    return replace(levels, velocity_band=tuple(map(hertz, point.velocity_band_hz))).with_velocity(
        gauge.overall, point.limits
    )


def _measure(point: Point) -> Iterator[Evidence]:
    if change := Change.of(point):
        yield change
    elif point.earlier and not point.baseline:
        same_unit = point.earlier.calibrated == point.calibrated
        yield UnusedBaseline("it ran at another speed" if same_unit else "only one of the two has a unit")


def _trend(point: Point) -> dict[str, float]:
    if point.is_probe:
        return {"displacement": point.swing_um}
    levels = {"velocity": point.velocity_level, "acceleration": point.acceleration_g}
    if point.top_hz > 1.5 * HIGH_FREQUENCY_HZ:
        levels |= {"high_frequency": point.high_frequency_g}
    return levels


# What is too high and fits no fault is found last, as the judge's remainder.
DETECTOR = Detector(
    subject="the overall level",
    faults=(),
    needs=(LEVEL_OR_BASELINE,),
    measure=_measure,
    indicators={
        "velocity": Indicator("Velocity", "mm/s", floor=FAINT_MM_S),
        "acceleration": Indicator("Acceleration", "g"),
        "high_frequency": Indicator("Acceleration above 1 kHz", "g"),
        "displacement": Indicator("Displacement, peak to peak", "µm"),
        "temperature": Indicator("Temperature", "°C", Heat.OVERHEATING),  # a plant adds it, where a sensor sends one
    },
    trend=_trend,
)
