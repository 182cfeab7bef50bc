"""What a point's levels are held against: the limits of its motion, and the acceleration that is usual there."""

import math
from dataclasses import dataclass

from vibdoc.core.quantities import Quantity
from vibdoc.machine.components import Machine, MachineKind
from vibdoc.machine.limits import Limits
from vibdoc.table.point import Point, once_per_point
from vibdoc.table.thresholds import SHAFT_ALERT, SHAFT_DANGER

SINE_SWING = 2 * math.sqrt(2)  # peak to peak, over RMS
_REFERENCE_HZ, _SPEED_EXPONENT, _SLOWEST_SCALE = 30.0, 0.75, 0.15
_LOUDNESS = {
    MachineKind.PUMP: 1.3,
    MachineKind.COMPRESSOR: 2.0,
    MachineKind.GEARBOX: 2.0,
    MachineKind.RECIPROCATING: 4.0,
}


@dataclass(frozen=True)
class Gauge:
    """An overall level beside its limits, all RMS in `unit`. `own` limits are the user's.

    `strictest` is the alert limit of the strictest class that the machine may be in.
    """

    unit: str
    overall: float
    alert: float
    danger: float
    strictest: float
    assumed: bool = False
    own: bool = False

    @classmethod
    def of_velocity(cls, velocity_mm_s: float, limits: Limits, machine: Machine) -> "Gauge":
        alert, strictest = limits.alert_mm_s, limits.strictest_alert_mm_s or limits.alert_mm_s
        return cls("mm/s", velocity_mm_s, alert, limits.danger_mm_s, strictest, limits.assumed, bool(machine.alarms))


@once_per_point
def gauge_of(point: Point) -> Gauge | None:
    """A housing's velocity, or a probe's swing as the RMS of a sine that swings as far. None with no unit."""
    if point.is_probe and not point.machine.alarms:
        to_rms = 1 / (math.sqrt(60 * point.own_shaft_hz) * SINE_SWING)
        alert = SHAFT_ALERT * to_rms
        return Gauge("µm", point.swing_um / SINE_SWING, alert, SHAFT_DANGER * to_rms, alert)
    if point.velocity_mm_s is None:
        return None
    return Gauge.of_velocity(point.velocity_mm_s, point.limits, point.machine)


def usual_g(machine: Machine, shaft_hz: float, *, on_motor: bool = False) -> float:
    """What 1 g on a motor at 1,800 rpm amounts to on this machine, at this speed."""
    loudness = _LOUDNESS.get(machine.kind or MachineKind.OTHER, 1.0)
    if machine.has_gears:
        loudness = max(loudness, _LOUDNESS[MachineKind.GEARBOX])
    if on_motor:
        loudness **= 0.5  # a coupling passes on only a part
    return loudness * max((shaft_hz / _REFERENCE_HZ) ** _SPEED_EXPONENT, _SLOWEST_SCALE)


def is_on_the_motor(point: Point) -> bool:
    """Whether it is on the motor of a train whose driven machine has a shaft of its own."""
    machine, own = point.machine, point.own_shaft
    geared = own in machine.geared_shafts
    return bool(machine.motor and own == machine.motor.shaft and len(machine.shafts) > 1 and not (own.vanes or geared))


@once_per_point
def usual_g_at(point: Point) -> float:
    return usual_g(point.machine, point.own_shaft_hz, on_motor=is_on_the_motor(point))


def scaled_g(point: Point, level_g: float) -> float:
    """An acceleration as it would be on a motor at 1,800 rpm. With no unit, or from a probe, it is 0."""
    return level_g / usual_g_at(point) if point.calibrated and not point.is_probe else 0.0


def line_height(rms: float, unit: str) -> Quantity:
    """A line's amplitude as analysts read it: a probe's peak to peak, and any other's as RMS."""
    if unit == "µm":
        return Quantity(SINE_SWING * rms, unit, "peak-to-peak")
    return Quantity(rms, unit, "RMS" if unit else "")
