"""Squared envelope spectra of many bands, from one FFT of the signal.

Power is squared modulation depth: a line of depth 1 swings the band's power by its own mean. That makes
every figure independent of gain and unit.
"""

from dataclasses import dataclass

import numpy as np

from vibdoc.dsp.fourier import fast_length_from, ifft, rfft
from vibdoc.dsp.lines import HANN_BANDWIDTH_BINS, LineSpectra, line_spectra
from vibdoc.dsp.spectra import SEGMENTS, Spectrum, hann

MAX_BANDS = 8
MAX_OCTAVES = 5
# A short recording needs bins between its resolved frequencies. In a long one, slip already smears a line wider.
FINE_REVOLUTIONS = 140
# Tones beat with each other and make combs in an envelope that are no impacts. So no bin may exceed the
# local median by more than this factor; impacts are broadband, and survive in the phases.
TONE_CEILING = 5.0
STRICT_TONE_CEILING = 1.5
# A collector does not say how wide the ringing was that it demodulated. A housing's is about this wide.
COLLECTED_BAND_HZ = 3000.0
_STEADIEST = 0.4  # the reach of noise after many averages, over that after none
_COLLECTED_RANGE = 300  # the tallest line over the floor, at most


@dataclass(frozen=True, eq=False)
class Envelopes:
    bands_hz: np.ndarray  # shape (bands, 2)
    spectra: LineSpectra
    impulsiveness: float  # the highest band's median envelope kurtosis; 2 for Gaussian noise
    # As much of that as five of the seven segments reach. Four stray knocks can raise a median.
    lasting_impulsiveness: float

    def nearest_band(self, low_hz: float, high_hz: float) -> int:
        return int(np.abs(self.bands_hz - (low_hz, high_hz)).sum(axis=1).argmin())


def envelope_spectra(spectrum: Spectrum, *, shaft_hz: float, top_hz: float) -> Envelopes:
    """Envelope spectra up to `top_hz` of equal bands, of their unions, and of octaves within the lowest."""
    used = slice(spectrum.used_bins)
    floor = spectrum.floor[used] + np.float32(1e-12)
    # Half-way levelling lets a quiet resonance be heard beside a loud one, and still favours resonances.
    bins = spectrum.bins[used] * (np.sqrt(floor) / np.maximum(floor, spectrum.magnitude[used] / TONE_CEILING))
    top = max(int(min(top_hz / spectrum.step_hz, 0.6 * len(bins))), 4)
    count = int(np.clip(len(bins) // (1.3 * top), 1, MAX_BANDS))
    width = len(bins) // count
    oversampling = _oversampling(spectrum, shaft_hz)
    equal, kurtosis = _squared_envelope_spectra(bins[: count * width].reshape(count, width), top, oversampling)

    # A union's squared envelope is close to the sum of its bands', which saves an FFT for each.
    spans = {(start, start + size) for size in (1, 2, 4) for start in range(0, count - size + 1, size)}
    spans = spans | {(0, count), (count // 2, count), (min(1, count - 1), count)}
    spectra = {
        (start * width, stop * width): equal[start:stop].sum(axis=0) * np.float32(1 / (stop - start))
        for start, stop in sorted(spans)
    }

    # Slow machines ring far below a fast sensor's range.
    for low in (width >> octave for octave in range(1, MAX_OCTAVES + 1)):
        if low >= 0.7 * top and low * spectrum.step_hz >= 300:
            spectra[low, 2 * low] = _squared_envelope_spectra(bins[None, low : 2 * low], top, oversampling)[0][0]

    bands_hz = np.array(list(spectra)) * spectrum.step_hz
    lasting, median = kurtosis[:, SEGMENTS // 2 - 1 : SEGMENTS // 2 + 1].max(axis=0).tolist()
    return Envelopes(bands_hz, _as_lines(np.array([*spectra.values()]), spectrum, shaft_hz), median, lasting)


def collected_envelope(lines: LineSpectra) -> Envelopes:
    """A collector's envelope spectrum as depths of modulation, which its floor gives the scale of.

    The noise of a band B wide has a squared depth of 4 × 1.5 × step / B in each bin of a Hann window.
    """
    # A list of peaks has no floor.
    floor = np.maximum(lines.floor, lines.power.max() / _COLLECTED_RANGE**2)
    noise = 4 * HANN_BANDWIDTH_BINS * lines.step_hz / COLLECTED_BAND_HZ
    scale = np.float32(noise / np.median(floor))
    # Averaging steadies the noise, so that a lower line stands out of it. A fifth of the bins show how high it reaches.
    reach = np.clip(np.quantile(lines.power / floor, 0.8) / np.log(5), _STEADIEST, 1)
    spectra = LineSpectra(lines.power * scale, floor * (scale * np.float32(reach)), lines.step_hz)
    return Envelopes(np.array([[0.0, COLLECTED_BAND_HZ]]), spectra, 2.0, 2.0)


def whitened_envelope(spectrum: Spectrum, band_hz: np.ndarray, *, shaft_hz: float, top_hz: float) -> LineSpectra:
    """One band's envelope spectrum with every tone and resonance levelled, which only impacts survive."""
    band = _bins_of(spectrum, band_hz)
    level = np.maximum(spectrum.floor[band], spectrum.magnitude[band] / STRICT_TONE_CEILING) + np.float32(1e-12)
    return _one_envelope(spectrum.bins[band] / level, spectrum, shaft_hz, top_hz)


def raw_envelope(spectrum: Spectrum, band_hz: np.ndarray, *, shaft_hz: float, top_hz: float) -> LineSpectra:
    """One band's envelope spectrum with its tones left whole."""
    return _one_envelope(spectrum.bins[_bins_of(spectrum, band_hz)], spectrum, shaft_hz, top_hz)


def _bins_of(spectrum: Spectrum, band_hz: np.ndarray) -> slice:
    return slice(*np.rint(band_hz / spectrum.step_hz).astype(int))


def _one_envelope(bins: np.ndarray, spectrum: Spectrum, shaft_hz: float, top_hz: float) -> LineSpectra:
    top = max(int(top_hz / spectrum.step_hz), 4)
    depths, _ = _squared_envelope_spectra(bins[None], top, _oversampling(spectrum, shaft_hz))
    return _as_lines(depths, spectrum, shaft_hz)


def _oversampling(spectrum: Spectrum, shaft_hz: float) -> int:
    return 2 if shaft_hz / spectrum.step_hz < FINE_REVOLUTIONS else 1


def _as_lines(depths: np.ndarray, spectrum: Spectrum, shaft_hz: float) -> LineSpectra:
    power = np.square(np.abs(depths))
    oversampling = _oversampling(spectrum, shaft_hz)
    return line_spectra(
        power, step_hz=spectrum.step_hz / oversampling, floor_hz=1.5 * shaft_hz, oversampling=oversampling
    )


def _squared_envelope_spectra(bands: np.ndarray, top: int, oversampling: int) -> tuple[np.ndarray, np.ndarray]:
    """Each band's complex spectrum of modulation depth, and the kurtosis of its envelope's segments, sorted."""
    # Room for `top` more bins keeps the square from aliasing into them. Summing runs of samples then decimates.
    run = max(1, (bands.shape[1] + top) // (4 * top))
    points = fast_length_from(max(-(-(bands.shape[1] + top) // run), 2 * top))
    run = fast_length_from(run)
    squared = np.square(np.abs(ifft(bands, run * points)))
    squared /= squared.mean(axis=1, keepdims=True) + np.float32(1e-30)

    segments = squared[:, : squared.shape[1] // SEGMENTS * SEGMENTS]
    segments = segments.reshape(len(bands), SEGMENTS, -1)
    kurtosis = np.vecdot(segments, segments) * segments.shape[2] / (segments.sum(axis=2) ** 2 + 1e-30)

    envelope = squared if run == 1 else sum(squared[:, offset::run] for offset in range(run))
    window = hann(points)
    level = np.vecdot(envelope, window)[:, None] + np.float32(1e-30)
    swing = (envelope * (2 / level) - 2 / window.sum()) * window
    return rfft(swing, oversampling * points)[:, : oversampling * top], np.sort(kurtosis)
