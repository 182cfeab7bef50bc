"""The speed that spectra show, where none is stated or the stated one is suspect."""

from dataclasses import replace

from vibdoc.dsp.levels import band_level
from vibdoc.dsp.spectra import Spectrum
from vibdoc.dsp.speed import MAX_SPEED_ERROR, Decoys, estimate_speed, speed_on_drive
from vibdoc.recordings.measurement import Signal
from vibdoc.recordings.profile import NOMINAL_RPM
from vibdoc.table.point import SpeedSource, machine_mains_hz

OVERSPEED = 1.25  # of the nameplate's speed: a drive can feed a 50 Hz motor with 60 Hz
_OUTWEIGHED = 0.35  # a rub's own 1× line is at least this share of the line at half its speed


def _plain(spectra: dict[Signal, Spectrum]) -> list[Spectrum]:
    """The tallest family of an envelope is no shaft's."""
    return [spectrum for signal, spectrum in spectra.items() if not signal.channel.envelope]


def _sought(spectra: dict[Signal, Spectrum]) -> float | None:
    """The speed that explains the most of the machine's lines, among those that its nameplate allows."""
    machine, plain = next(iter(spectra)).machine, _plain(spectra)
    if not (plain and machine.rpm):
        return None
    orders = sorted({*replace(machine, mains_hz=None).known_lines_hz(1.0).values()})
    return speed_on_drive(plain, OVERSPEED * machine.rpm / 60, orders, Decoys(mains_hz=machine_mains_hz(machine)))


def estimated_speed(spectra: dict[Signal, Spectrum]) -> tuple[float, SpeedSource]:
    """The speed that the spectra show, or else a nominal one."""
    machine = next(iter(spectra)).machine
    if machine.has_drive and machine.rpm:
        found = _sought(spectra)
    else:
        # Another sensor may hear only a multiple of the speed, so the lowest estimate counts.
        found = min(filter(None, map(estimate_speed, _plain(spectra))), default=None)
    return (found, SpeedSource.ESTIMATED) if found else ((machine.rpm or NOMINAL_RPM) / 60, SpeedSource.UNKNOWN)


def _is_near(hz: float, other_hz: float) -> bool:
    return abs(hz / other_hz - 1) < MAX_SPEED_ERROR


def speed_in_place_of(stated_hz: float, spectra: dict[Signal, Spectrum]) -> float | None:
    """The speed that the spectra show where the stated one is suspect, and they contradict it.

    On the mains, any but the nameplate's is suspect. On a drive only that is, since collectors copy it into each file.
    """
    first = next(iter(spectra))
    machine, nameplate_hz = first.machine, (first.machine.rpm or 0) / 60
    if not nameplate_hz or first.recording.tachometer or _is_near(stated_hz, nameplate_hz) != machine.has_drive:
        return None
    found_hz = _sought(spectra)
    if found_hz is None or _is_near(found_hz, stated_hz):
        return None
    if not machine.has_drive:
        return found_hz if _is_near(found_hz, nameplate_hz) else None
    at_stated, at_found = (
        max(
            band_level(own, signal.channel.unit, "mm/s", 0.97 * hz, 1.03 * hz)
            for signal, own in spectra.items()
            if not signal.channel.envelope
        )
        for hz in (stated_hz, found_hz)
    )
    return found_hz if at_stated < _OUTWEIGHED * at_found else None
