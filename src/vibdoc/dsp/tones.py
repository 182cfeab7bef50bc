"""Rows of evenly spaced tones in the plain spectrum.

Impacts with no slip, and a fluted race, are nothing but such tones. The envelope spectra clip tones, and so
hardly show them.
"""

from dataclasses import dataclass

import numpy as np

from vibdoc.dsp.combs import SLIP_TOLERANCE, best_comb
from vibdoc.dsp.envelope import TONE_CEILING, raw_envelope
from vibdoc.dsp.spectra import Spectrum

_LOUDEST = 32
_TRIED = 6


@dataclass(frozen=True)
class ToneRow:
    spacing_hz: float
    tones: int
    centre_hz: float
    tallest_hz: float
    share: float  # of the power in the band that was searched


def tone_row(spectrum: Spectrum, near_hz: float, low_hz: float, high_hz: float) -> ToneRow | None:
    """The loudest row whose spacing is near `near_hz`, whether or not it lies on whole multiples of it."""
    band = slice(int(low_hz / spectrum.step_hz), int(high_hz / spectrum.step_hz))
    magnitude, near = spectrum.magnitude[band], near_hz / spectrum.step_hz
    tones = np.flatnonzero(magnitude > TONE_CEILING * spectrum.floor[band])
    if len(tones) < 2:
        return None
    # The loudest bin within each eighth of the spacing stands for a tone, however it is smeared.
    by_level = tones[np.argsort(-magnitude[tones])]
    firsts = np.unique((by_level * 8 / near).astype(np.intp), return_index=True)[1]
    loudest = by_level[np.sort(firsts)[:_LOUDEST]]
    upper, lower = np.nonzero(np.abs((loudest[:, None] - loudest) / near - 1) < SLIP_TOLERANCE + 1 / near)
    power, total = magnitude[tones].astype(float) ** 2, float(np.vecdot(magnitude, magnitude))
    rows: list[ToneRow] = []
    tried: list[tuple[float, float]] = []
    for anchor, spacing in zip(loudest[upper[:_TRIED]], (loudest[upper] - loudest[lower])[:_TRIED], strict=True):
        if any(_is_on_row(anchor - first, step, spacing) for first, step in tried):
            continue
        spacing = _refined(loudest - anchor, float(spacing))
        tried.append((float(anchor), spacing))
        steps = (tones - anchor) / spacing
        own = np.abs(steps - np.rint(steps)) < min(0.03 + 1.5 / spacing, 0.1)
        if own.any():
            centre = band.start + float(tones[own] @ power[own] / power[own].sum())
            count = len(set(np.rint(steps[own]).tolist()))
            tallest, step_hz = band.start + int(tones[own][power[own].argmax()]), spectrum.step_hz
            rows.append(
                ToneRow(spacing * step_hz, count, centre * step_hz, tallest * step_hz, power[own].sum() / total)
            )
    return max(rows, key=lambda row: row.share, default=None)


def ripple(spectrum: Spectrum, near_hz: float, low_hz: float, high_hz: float) -> tuple[float, float]:
    """The rate near `near_hz` at whose multiples a band peaks most, and how many times its usual height they are.

    The loud part of the band counts most. Slip may have smeared each peak until none stands out as a tone.
    """
    last = min(int(high_hz / spectrum.step_hz), len(spectrum.bins)) - 2
    floor, magnitude = spectrum.floor + 1e-30, spectrum.magnitude
    heights = np.log(np.clip(magnitude / floor, 1 / TONE_CEILING, 2 * TONE_CEILING))
    rates = near_hz / spectrum.step_hz * (1 + np.arange(-SLIP_TOLERANCE, SLIP_TOLERANCE, 1 / last))
    bins = np.rint(rates[:, None] * np.arange(np.ceil(low_hz / near_hz), last // rates[-1] + 1)).astype(np.intp)
    if not bins.size:
        return near_hz, 1.0
    mean_heights = np.average(heights[bins], axis=1, weights=floor[bins].astype(float) ** 2)
    best = int(mean_heights.argmax())
    return float(rates[best] * spectrum.step_hz), float(np.exp(mean_heights[best] - mean_heights.mean()))


def row_depth(spectrum: Spectrum, row: ToneRow, shaft_hz: float) -> float:
    """The comb in the row's own envelope, unclipped. Tones in phase make a deep one, as the impacts that they are."""
    band_hz = np.clip(row.centre_hz + 6.5 * row.spacing_hz * np.array([-1, 1]), 4.5 * shaft_hz, spectrum.rate_hz / 2)
    envelope = raw_envelope(spectrum, band_hz, shaft_hz=shaft_hz, top_hz=4.5 * row.spacing_hz)
    return best_comb(envelope, "row", np.array([row.spacing_hz])).strength


def _is_on_row(offset: float, row_spacing: float, spacing: float) -> bool:
    """Whether a pair of tones, in bins, belongs to a row that has been tried."""
    return abs(spacing - row_spacing) < 1.5 and abs(offset - row_spacing * round(offset / row_spacing)) < 1.5


def _refined(offsets: np.ndarray, spacing: float) -> float:
    """The spacing that fits the nearby tones best. One pair gives it only to a bin."""
    steps = np.rint(offsets / spacing)
    own = (np.abs(offsets / spacing - steps) < 0.12) & (np.abs(steps) <= 6)
    return float(offsets[own] @ steps[own] / (steps[own] @ steps[own]))
