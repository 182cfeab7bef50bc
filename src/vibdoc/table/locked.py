"""Impacts without slip, from vanes, pistons, teeth and drives, which must not pass for a bearing's."""

import numpy as np

from vibdoc.dsp.combs import BALL, HARMONICS, NOISE_SIGMAS, UNLOCATED, WIDTHS, Comb, best_comb, strength_of
from vibdoc.dsp.families import has_both_sidebands, has_load_zone
from vibdoc.dsp.speed import peak_hz
from vibdoc.table.analysis import impacts_at, is_locked
from vibdoc.table.family import belt_rates_hz
from vibdoc.table.point import Point, SpeedSource, once_per_point
from vibdoc.table.supply import SLIP_RANGE
from vibdoc.table.thresholds import DEEP

# The kurtosis of a sound bearing's envelope and waveform. Noise has 2 and 3.
SOUND_IMPULSIVENESS, SOUND_KURTOSIS = 2.5, 3.3
SHARP_IMPULSIVENESS = 1.4 * SOUND_IMPULSIVENESS  # tones that beat stay below it
# A band is all tones where its noise is under this share of its level.
TONAL = 0.7
BELT_CREEP = 0.02
# From this many revolutions, the speed is known more finely than a bearing slips.
PRECISE_REVOLUTIONS = 60
# An envelope's kurtosis from which something knocks, and from which the knocks are few and far between.
KNOCKING, SPARSE = 4.0, 20.0
CAGE_ORDERS = 0.34, 0.48


def gear_rates_hz(point: Point) -> set[float]:
    orders = {gear.shaft.ratio for gear in point.machine.gears}
    orders |= {order for stage in point.machine.planetary for order in stage.tooth_orders.values()}
    return {order * point.shaft_hz for order in orders}


def _slow_knock_hz(point: Point) -> set[float]:
    """A gear that nobody named knocks at the lowest of many tall lines. The cage's rate is left to the bearing."""
    assert point.envelopes is not None
    spectra = point.envelopes.spectra
    if point.envelopes.impulsiveness < SPARSE or point.machine.has_gears:
        return set()
    first = 3 * spectra.oversampling
    power = spectra.power[:, first : int(1.5 * point.own_shaft_hz / spectra.step_hz)].max(axis=0, initial=0)
    if not len(power):
        return set()
    hz = peak_hz(spectra, (first + int(np.argmax(power > 0.5 * power.max()))) * spectra.step_hz)
    return set() if CAGE_ORDERS[0] < hz / point.own_shaft_hz < CAGE_ORDERS[1] else {hz}


@once_per_point
def _impacts_by_rate(point: Point) -> dict[float, Comb]:
    assert point.envelopes is not None
    if point.has_waveform and point.envelopes.impulsiveness < SOUND_IMPULSIVENESS:
        return {}
    rates_hz = {point.own_shaft_hz / turns for turns in (1, 2, 3)} | gear_rates_hz(point) | _slow_knock_hz(point)
    return {hz: impacts_at(point.envelopes.spectra, hz) for hz in sorted(rates_hz, reverse=True)}


def turn_impacts(point: Point) -> list[Comb]:
    """Impacts in each turn of a shaft or a gear, or in every second or third."""
    return list(_impacts_by_rate(point).values())


def locked_depth(point: Point) -> float:
    """The depth of all that strikes in step with a shaft or the mains."""
    return max((comb.strength for comb in (*turn_impacts(point), *point.analysis.locked)), default=0.0)


def depth_in_all_ringing(point: Point, comb: Comb) -> float:
    """A comb's depth in all the ringing together. In a quiet band it may be deep, and still be little of it."""
    depths = point.analysis.envelopes.spectra.read(comb.hz * HARMONICS, comb.width).amplitude(NOISE_SIGMAS)
    return float((strength_of(depths) * point.ringing_shares).max())


def locked_ringing(point: Point) -> float:
    """As `locked_depth`, in all the ringing together."""
    combs = (*turn_impacts(point), *point.analysis.locked)
    return max((min(comb.strength, depth_in_all_ringing(point, comb)) for comb in combs), default=0.0)


def scrapes_in_step(point: Point) -> bool:
    """A rub lasts too long for the high harmonics of an impact. It still accounts for an uneven envelope."""
    rates_hz = point.own_shaft_hz / np.array([2, 3, 4])
    return best_comb(point.analysis.envelopes.spectra, "scrapes", rates_hz, widths=WIDTHS[:1]).strength >= DEEP


def fits_a_drive(point: Point, hz: float) -> bool:
    """A drive beats two, four or six times in each cycle of its output, which is a little ahead of the shaft."""
    motor = point.machine.motor
    if motor and not motor.drive:
        return False
    poles = np.array([motor.poles] if motor and motor.poles else [2, 4, 6])
    speeds_hz = point.shaft_hz * (motor.shaft.ratio if motor else 1) * poles * np.array([[1], [2], [3]])
    slips = 1 - speeds_hz / hz
    return bool(np.any((slips > 0) & (slips < SLIP_RANGE[1])))


def _is_a_drives(point: Point, comb: Comb) -> bool:
    """It strikes so steadily that its ringing is all tones. Where no drive is known, a race is the likelier."""
    unlikely = point.machine.motor is None and comb.label not in (UNLOCATED, BALL)
    if unlikely or not fits_a_drive(point, comb.hz):
        return False
    analysis = point.analysis
    if comb.label == BALL and (point.machine.has_drive or point.speed_source == SpeedSource.TRACKED):
        return not has_both_sidebands(analysis.envelopes.spectra, comb, analysis.cage_hz)
    if point.speed_source == SpeedSource.TRACKED:
        return analysis.envelopes.impulsiveness < SHARP_IMPULSIVENESS  # following the speed has smeared its tones
    if point.is_envelope:
        return point.machine.has_drive and comb.label == UNLOCATED  # its ringing was not kept
    band_hz = analysis.envelopes.bands_hz[comb.band]
    return point.noise("g", *band_hz) < TONAL * point.level("g", *band_hz)


def unsure_vane_rates_hz(point: Point) -> list[float]:
    """Vanes and pistons strike a little off their calculated rate beyond a belt, and where the speed is only stated."""
    unsure = [
        shaft
        for shaft in point.machine.shafts
        if not point.speed.confirmed or (belt_rates_hz(point) and shaft.ratio != 1)
    ]
    return [shaft.vanes * shaft.ratio * point.shaft_hz for shaft in unsure if shaft.vanes]


def _is_vane_pass(point: Point, comb: Comb) -> bool:
    """Some high multiple of their rate lies near any frequency, so the harmonics below it must be there too."""
    for rate_hz in unsure_vane_rates_hz(point):
        multiple = max(round(comb.hz / rate_hz), 1)
        if abs(comb.hz - multiple * rate_hz) <= BELT_CREEP * comb.hz:
            pulses = best_comb(point.analysis.envelopes.spectra, "pulses", np.array([comb.hz / multiple]))
            if multiple == 1 or pulses.strength > 0.4 * comb.strength:
                return True
    return False


def is_borrowed(point: Point, comb: Comb) -> bool:
    """Whether a comb is only what is left of a deep locked one, or some harmonics of impacts once a turn."""
    analysis = point.analysis
    if any(comb.strength < 0.3 * each.strength for each in analysis.locked):
        return True
    if has_load_zone(analysis.envelopes.spectra, comb, analysis.speed.shaft_hz):
        return False
    if _is_a_drives(point, comb) or _is_vane_pass(point, comb):
        return True
    return any(
        impacts.strength > 0.8 * comb.strength and _lends(point, hz, impacts, comb)
        for hz, impacts in _impacts_by_rate(point).items()
    )


def _lends(point: Point, rate_hz: float, impacts: Comb, comb: Comb) -> bool:
    """An inner race swells once a turn too, so at the shaft's rate only a comb on its very harmonics is borrowed."""
    order = rate_hz / point.own_shaft_hz
    # The shaft's own harmonics are those of its fractions too.
    fraction = abs(1 / order - round(1 / order)) < 0.01
    if order < 1 and not fraction and not CAGE_ORDERS[0] < order < CAGE_ORDERS[1]:
        return True  # so slow a knock has a harmonic near every frequency
    precise = point.speed.exact and point.revolutions > PRECISE_REVOLUTIONS
    return is_locked(comb, rate_hz if precise else impacts.hz, point.spectrum.step_hz)
