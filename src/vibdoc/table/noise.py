"""The random noise at a point: how loud it is, how far down it reaches, and what it swells with."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vibdoc.core.evidence import Evidence, Sentences
from vibdoc.core.quantities import Quantity, hertz, ratio
from vibdoc.dsp.combs import NOISE_SIGMAS
from vibdoc.machine.components import Link
from vibdoc.table.change import is_steady, roughness_rise
from vibdoc.table.family import vane_rates_hz
from vibdoc.table.gauge import gauge_of, scaled_g, usual_g_at
from vibdoc.table.point import HIGH_FREQUENCY_HZ, Point, once_per_point
from vibdoc.table.thresholds import ALERT_G

LOW_NOISE_BAND_HZ = 500.0, 2000.0
SHAFT_BAND_HZ = 10.0, 100.0
SURGE_BANDS_HZ = (1.0, 8.0), (80.0, 160.0)


@dataclass(frozen=True)
class Roughness(Evidence):
    kind = "roughness"
    method = "acceleration above 1 kHz without its tones, against a limit for this speed and kind of machine"

    level: Quantity | None
    alert_limit: Quantity | None
    rise: Quantity | None

    @classmethod
    def of(cls, point: Point) -> "Roughness":
        rise = roughness_rise(point)
        return cls(
            Quantity(point.roughness_g, "g", "RMS") if point.calibrated else None,
            Quantity(ALERT_G * usual_g_at(point), "g", "RMS") if point.calibrated else None,
            None if rise is None else Quantity(rise, "times"),
        )

    def sentences(self) -> Sentences:
        if self.level and self.alert_limit:
            side = "above" if self.level.value > self.alert_limit.value else "below"
            yield (
                "roughness",
                f"The high-frequency noise is {self.level}, {side} its alert limit of {self.alert_limit}.",
            )
        if self.rise:
            yield "roughness", f"The high-frequency noise is {self.rise} that of the baseline."


@dataclass(frozen=True)
class PulsingNoise(Evidence):
    kind = "pulsing"
    method = "the line at vane pass in the squared envelope spectrum of the loudest bands"

    frequency: Quantity
    modulation_depth: Quantity

    def sentences(self) -> Sentences:
        yield "roughness", f"The noise swells at vane pass, {self.frequency}, with a depth of {self.modulation_depth}."


@once_per_point
def pulsing_of(point: Point) -> PulsingNoise | None:
    """The deepest swell at a vane pass. A quiet band swells with the vanes on any pump, so only loud ones count."""
    if point.envelopes is None or not (rates_hz := vane_rates_hz(point)):
        return None
    density = point.noise_shares(point.envelopes.bands_hz) / np.diff(point.envelopes.bands_hz)[:, 0]
    depths = point.envelopes.spectra.read(np.array(rates_hz), 0.004).amplitude(NOISE_SIGMAS)
    depths = depths[density > 0.5 * density.max()].mean(axis=0)
    return PulsingNoise(hertz(rates_hz[depths.argmax()]), ratio(depths.max()))


def surge_of(point: Point) -> float:
    """How many times as high the envelope's noise is at a few hertz as at a hundred."""
    if point.envelopes is None:
        return 0.0
    return point.envelopes.spectra.tilt(int(point.ringing_shares.argmax()), *SURGE_BANDS_HZ)


def low_noise_share(point: Point) -> float:
    """The noise from 500 Hz to 2 kHz, over that above 1 kHz."""
    return point.noise("g", *LOW_NOISE_BAND_HZ) / (point.roughness_g or np.inf)


@once_per_point
def shaking_of(point: Point) -> float:
    """The velocity between the lines, as a share of the alert limit."""
    gauge = gauge_of(point)
    return point.noise(gauge.unit, *point.floor_band_hz) / gauge.alert if gauge else 0.0


def floor_over_lines(point: Point) -> float:
    """The velocity between the lines, over that of the lines."""
    floor = point.noise("mm/s", *point.floor_band_hz)
    return floor / max(point.velocity_level**2 - floor**2, 1e-30) ** 0.5


def over_its_twin(point: Point, points: Sequence[Point]) -> float:
    """Its noise over that of its shaft's other bearing, or 0 where that was not measured."""
    sensor = point.signal.sensor
    twins = [each for each in points if point.machine.link_between(sensor, each.signal.sensor) == Link.SHAFT]
    return point.roughness_g / (max((each.roughness_g for each in twins), default=0) or np.inf)


def rise_of_lower_bands(point: Point) -> float:
    """The rise from 100 Hz to 1 kHz over that above, where the shaft's band has risen too, as with more load."""
    if is_steady(point.rise_within(*SHAFT_BAND_HZ)) or scaled_g(point, point.roughness_g) >= ALERT_G:
        return 0.0
    low, high = point.rise_within(SHAFT_BAND_HZ[1], HIGH_FREQUENCY_HZ), point.rise_within(HIGH_FREQUENCY_HZ)
    return low / high if low and high else 0.0
