"""A wide-band recording as other instruments would have stored it."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
from scipy import signal

from vibdoc.dsp.levels import conversion, is_motion
from vibdoc.recordings.recording import Channel, ExportedSpectrum, Recording

FMAX_HZ, LINES = 1000.0, 1600  # a usual route's spectrum
ENVELOPE_BAND_HZ = 500.0, 10_000.0
WIRELESS_RATE_HZ, WIRELESS_SAMPLES = 3200, 4096


def _averaged(samples: np.ndarray, rate_hz: float) -> tuple[np.ndarray, np.ndarray]:
    """RMS amplitudes up to `FMAX_HZ`, from up to four Hann windows that overlap by half."""
    length = min(round(rate_hz * LINES / FMAX_HZ), len(samples))
    hz, power = signal.welch(samples[: int(2.5 * length)], rate_hz, nperseg=length, scaling="spectrum")
    return hz[hz <= FMAX_HZ], np.sqrt(power[hz <= FMAX_HZ])


def _velocity(channel: Channel, rate_hz: float) -> ExportedSpectrum:
    hz, amplitudes = _averaged(np.asarray(channel.samples, float), rate_hz)
    if not is_motion(channel.unit):
        return ExportedSpectrum(channel.name, hz, amplitudes, None, channel.number)
    velocity = amplitudes * conversion(channel.unit, "mm/s").at(hz) * (hz >= 2)
    return ExportedSpectrum(channel.name, hz, velocity, "mm/s", channel.number)


def _envelope(channel: Channel, rate_hz: float, band_hz: tuple[float, float]) -> ExportedSpectrum:
    band = signal.butter(4, (band_hz[0], min(band_hz[1], 0.45 * rate_hz)), "band", fs=rate_hz, output="sos")
    ringing = signal.sosfilt(band, np.asarray(channel.samples, float) - np.mean(channel.samples))
    hz, amplitudes = _averaged(np.abs(signal.hilbert(ringing)), rate_hz)
    unit = "gE" if channel.unit == "g" else None
    return ExportedSpectrum(channel.name, hz, amplitudes, unit, channel.number, envelope=True)


def velocity_spectra(recording: Recording) -> Recording:
    """A velocity spectrum for each channel. With no unit, it is that of the samples as they are."""
    return Recording((), 0.0, recording.rpm, spectra=tuple(_velocity(c, recording.rate_hz) for c in recording.channels))


def envelope_spectra(recording: Recording, band_hz: tuple[float, float] = ENVELOPE_BAND_HZ) -> Recording:
    """The spectrum of each channel's rectified ringing, as a collector demodulates it."""
    spectra = tuple(_envelope(channel, recording.rate_hz, band_hz) for channel in recording.channels)
    return Recording((), 0.0, recording.rpm, spectra=spectra)


def wireless(recording: Recording) -> Recording:
    """The short, narrow waveform of a battery sensor."""
    up, down = Fraction(WIRELESS_RATE_HZ / recording.rate_hz).limit_denominator(1000).as_integer_ratio()

    def taken(channel: Channel) -> Channel:
        samples = np.asarray(channel.samples[: 2 * WIRELESS_SAMPLES * down // up], float)
        return replace(channel, samples=signal.resample_poly(samples - samples.mean(), up, down)[:WIRELESS_SAMPLES])

    return Recording(tuple(map(taken, recording.channels)), recording.rate_hz * up / down, recording.rpm)
