"""How large a fault is: measures of level and change, each on the scale that it is graded by."""

import math
from dataclasses import dataclass, replace
from math import inf

import numpy as np

from vibdoc.dsp.levels import SLOW_HZ
from vibdoc.table import thresholds as at
from vibdoc.table.change import high_frequency_rise, is_steady, roughness_rise
from vibdoc.table.family import Family
from vibdoc.table.gauge import Gauge, gauge_of, scaled_g, usual_g_at
from vibdoc.table.harmonics import Harmonics
from vibdoc.table.history import pace_of
from vibdoc.table.point import Point


@dataclass(frozen=True)
class Scale:
    """The values from which a measure is to be watched, has each severity, and stops the machine.

    `basis` is a clause that says why it is an alarm, and `severe_basis` why it is severe.
    """

    basis: str = ""
    severe_basis: str = ""
    watch: float = inf
    minor: float = inf
    moderate: float = inf
    severe: float = inf
    stop: float = inf

    def step(self, value: float) -> int:
        """The highest of those five that a value reaches, counted from 1, or 0 where it is in order."""
        steps = (self.watch, self.minor, self.moderate, self.severe, self.stop)
        return max((number for number, least in enumerate(steps, 1) if value >= least), default=0)


@dataclass(frozen=True)
class Size:
    """The worst of its measures counts. `excess` ranks the faults of one severity, and is 1 at the alert limit."""

    measures: tuple[tuple[Scale, float], ...] = ()
    excess: float = 0.0

    @property
    def step(self) -> int:
        return max((scale.step(value) for scale, value in self.measures), default=0)

    def __bool__(self) -> bool:
        """Whether it is at least to be watched."""
        return self.step > 0

    def __add__(self, other: "Size") -> "Size":
        return Size((*self.measures, *other.measures), max(self.excess, other.excess))

    def measured(self, scale: Scale, value: float | None) -> "Size":
        return self if value is None else replace(self, measures=(*self.measures, (scale, value)))


_RISEN = "the vibration has risen well above the baseline's"
ENVELOPES_IN_G = ("g", "gE")
_OVER_STRICTEST = "the vibration is above the strictest alert limit that may apply"
WATCHED = Size(((Scale(watch=0), 0.0),))
RISE = Scale(_RISEN, watch=at.NOTABLE_RISE, minor=at.SIGNIFICANT_RISE)
HARMLESS_RISE = Scale(watch=at.NOTABLE_RISE)
INCREASE = Scale(watch=at.SIGNIFICANT_INCREASE)
NOISE = Scale(
    "the acceleration is above the alert limit for this speed",
    "the acceleration is above the danger limit for this speed",
    watch=at.HIGH_G,
    moderate=at.ALERT_G,
    severe=at.DANGER_G,
    stop=at.STOP_FACTOR * at.DANGER_G,
)
# Load and temperature move high frequencies far more than they move velocity.
NOISE_RISE = Scale(_RISEN, watch=at.NOTABLE_RISE, minor=2 * at.NOTABLE_RISE, moderate=4 * at.NOTABLE_RISE)
LOUD_NOISE_RISE = replace(NOISE_RISE, minor=at.PART_RISE)
IMPACTS = Scale(
    "the acceleration is high for this speed",
    "the acceleration is very high for a defect at this speed",
    moderate=at.GROWN_G,
    severe=at.GRAVE_G,
    stop=at.STOP_FACTOR * at.DANGER_G,
)
IMPACTS_RISE = Scale(
    "the high frequencies have risen well above the baseline's",
    "the high frequencies are many times the baseline's",
    moderate=at.NOTABLE_RISE,
    severe=at.SIGNIFICANT_RISE**2,
)
DEEP_IMPACTS = Scale("the impacts stand far above the rolling noise", moderate=2 * at.DEEP)
BORNE_OUT = Scale("the level is high, and the networks find the same fault", minor=0.75)  # their probability
ANY_DEFECT = Scale("the impacts are still weak", watch=0, minor=1)  # true or false
LASTING_RISE = Scale("it has stayed well above its baseline", watch=0, minor=1)  # true or false
WARMING = Scale("the bearing has also grown hot", moderate=2, severe=3)  # the step that it has without the heat
PACE = Scale(severe_basis="its level is high, and has risen by half within two days", severe=at.RACING_RISE)


def limits_of(gauge: Gauge) -> Scale:
    """A machine's alert and danger limits."""
    above = f"the vibration is above {'an assumed' if gauge.assumed else 'its'}"
    alert, danger = math.nextafter(gauge.alert, inf), math.nextafter(gauge.danger, inf)
    return Scale(f"{above} alert limit", f"{above} danger limit", inf, inf, alert, danger, at.STOP_FACTOR * danger)


def overall_size(point: Point) -> Size:
    """The overall level against its limits, for a fault that shakes the whole machine."""
    gauge = gauge_of(point)
    return Size().measured(limits_of(gauge), gauge.overall) if gauge else Size()


def size_of_motion(gauge: Gauge | None, value: float, rise: float | None, *, main: bool = True) -> Size:
    """Of some part of the velocity or the displacement. A `main` part answers for the overall level."""
    if gauge is None:
        return Size(excess=(rise or 0) / at.SIGNIFICANT_RISE / 4).measured(RISE, rise if main else None)
    level, limits = max(gauge.overall, value) if main else value, limits_of(gauge)
    size = Size(excess=value / gauge.alert)
    if is_steady(rise) and not gauge.own:
        # It was like this when it was sound. That lessens an alert, but the baseline may have had the fault.
        return size.measured(replace(limits, watch=limits.moderate, moderate=inf), level)
    near = at.NEAR_SHARE if main and rise is None else 1.0
    watched = at.ASSUMED_SHARE * gauge.alert if gauge.assumed else near * gauge.strictest
    size = size.measured(replace(limits, watch=watched), level)
    if not gauge.assumed:
        size = size.measured(Scale(_OVER_STRICTEST, minor=math.nextafter(gauge.strictest, inf)), level)
    if rise is None:
        return size
    harmless = at.HARMLESS_MM_S if gauge.unit == "mm/s" else at.SIGNIFICANT_INCREASE * gauge.alert
    if value > harmless:
        risen = replace(RISE, moderate=at.GRAVE_RISE) if level >= at.NEAR_SHARE * gauge.alert else RISE
        return size.measured(risen, rise).measured(INCREASE, (value - value / rise) / gauge.strictest)
    return size.measured(HARMLESS_RISE, rise if main and value > harmless / 4 else None)


def size_of_lines(family: Family) -> Size:
    return size_of_motion(gauge_of(family.point), family.total, family.rise, main=family.share >= at.MAIN_SHARE)


def size_of_harmonics(lines: Harmonics) -> Size:
    """Of all a shaft's lines and of those that have risen. A slow shaft is also held to how far it moves."""
    size, gauge, shaft_hz = size_of_lines(lines.family), gauge_of(lines.point), float(lines.family.hz[0])
    if lines.risen:
        size += size_of_lines(lines.risen)
    if gauge and gauge.unit == "mm/s" and not (gauge.own or lines.point.baseline) and shaft_hz < SLOW_HZ:
        size = size.measured(Scale(watch=gauge.alert), lines.by_order[1] * SLOW_HZ / shaft_hz)
    return size


def size_of_acceleration(level: float, rise: float | None) -> Size:
    """Of a `scaled_g` level. Its limits are only rules of thumb, so a baseline as loud lifts all but the last."""
    size = Size(excess=level / at.ALERT_G or (rise or 0) / at.SIGNIFICANT_RISE / 4)
    if is_steady(rise):
        return size.measured(replace(NOISE, watch=inf, moderate=inf), level)
    return size.measured(NOISE, level).measured(LOUD_NOISE_RISE if level >= at.HIGH_G else NOISE_RISE, rise)


def size_of_noise(point: Point) -> Size:
    return size_of_acceleration(scaled_g(point, point.roughness_g), roughness_rise(point))


def envelope_g(level: float, unit: str | None) -> float:
    """The RMS of the ringing behind a collector's envelope, or 0 where its unit does not tell it."""
    return level / at.ENVELOPE_GAIN if unit in ENVELOPES_IN_G else 0.0


def size_of_envelope(level: float, rise: float | None) -> Size:
    """Of a scaled `envelope_g`. Collectors' gains differ, so it is an alarm only once it has risen, and never stops."""
    return size_of_acceleration(min(level, at.DANGER_G if (rise or 0) >= at.NOTABLE_RISE else at.HIGH_G), rise)


def impacts_g(point: Point) -> float:
    """The level of the ringing, as on a motor at 1,800 rpm, or 0 where the unit does not tell it."""
    if point.is_envelope:
        return envelope_g(point.spectrum.rms, point.unit) / usual_g_at(point)
    return scaled_g(point, max(point.high_frequency_g, 0.5 * point.acceleration_g))


def size_of_defect(point: Point, depth: float, *, is_sure: bool = True) -> Size:
    """Of a bearing's damage, at least minor where it `is_sure`. With no unit, only the depth and the rise can speak."""
    level = impacts_g(point)
    rise = point.rise if point.is_envelope else high_frequency_rise(point)
    grown = level >= at.GROWN_G or not level
    loudness = level or point.ringing_level / (1 + point.ringing_level)
    size = Size(excess=loudness * min(max(depth, at.CLEAR), 3 * at.DEEP) / at.GROWN_G)
    # Collectors' gains differ too much for an envelope to stop a machine.
    size = size.measured(replace(IMPACTS, stop=inf) if point.is_envelope else IMPACTS, level)
    size = size.measured(IMPACTS_RISE if grown else replace(IMPACTS_RISE, severe=inf), rise)
    size = size.measured(DEEP_IMPACTS, depth if grown or level >= at.GROWN_G / 2 else None)
    size = size.measured(ANY_DEFECT, is_sure).measured(PACE, pace_of(point))
    if (gauge := gauge_of(point)) is None or gauge.overall <= gauge.alert:
        return size
    # The velocity at other parts' lines is their doing.
    others = Family(point, "other parts", np.array([*(np.arange(1, 11) * point.own_shaft_hz), *point.known_hz]))
    return size.measured(limits_of(gauge), math.sqrt(max(gauge.overall**2 - others.total**2, 0)))
