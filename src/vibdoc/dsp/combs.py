"""Combs of harmonics in envelope spectra: finding them, and measuring how strong they are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vibdoc.dsp.lines import LineSpectra
from vibdoc.dsp.spectra import peaks_kept
from vibdoc.dsp.speed import Speed, peak_hz

# The families of a rolling bearing, named as the faults that make them.
OUTER, INNER, BALL, CAGE, UNLOCATED = "outer_race", "inner_race", "ball", "cage", "bearing_unlocated"
HARMONICS = np.arange(1, 5)
SHARP, BROAD = 0.001, 0.012
# Slip and drift smear a line, a rolling element's most of all.
WIDTHS = np.array([SHARP, 0.004, BROAD])
SLIP_TOLERANCE = 0.02
UNCONFIRMED_SPEED_TOLERANCE = 0.045
# Depth counts only above what noise reaches at this many standard deviations.
NOISE_SIGMAS = 2.5
LOWEST_IMPACT_ORDER = 1.6
# A wide window also gathers strangers, so it has to win clearly.
_WIDTH_COST = 12
_STAND_IN = 0.4  # what a neighbour counts for, in place of a missing second harmonic


@dataclass(frozen=True, eq=False)
class Comb:
    """Harmonics of `hz` in the envelope spectrum of one band."""

    label: str
    hz: float
    band: int
    width: float
    depths: np.ndarray
    strength: float

    @property
    def score(self) -> float:
        return self.strength * (1 - _WIDTH_COST * self.width)


def strength_of(depths: np.ndarray) -> np.ndarray:
    """The geometric mean depth of three harmonics. Impacts make many, while a smooth modulation makes one.

    A neighbour stands in for a harmonic that is missing, at a discount; nothing stands in for the first.
    """
    first, second, third, fourth = (depths[..., index] for index in range(4))
    third = np.maximum(np.maximum(third, fourth), 0.3 * np.minimum(first, second))
    return np.cbrt(first * np.maximum(second, _STAND_IN * depths[..., 2]) * third)


def best_combs(
    spectra: LineSpectra,
    labels: Sequence[str],
    candidates_hz: np.ndarray,
    *,
    preference: np.ndarray | float = 1.0,
    widths: np.ndarray = WIDTHS,
    harmonics: np.ndarray = HARMONICS,
) -> list[Comb]:
    """For each label, the strongest comb over every band, line width and one row of candidate fundamentals.

    `harmonics` are four for all the labels, or a row of four for each.
    """
    lines_hz = candidates_hz[:, None, :, None] * harmonics.reshape(-1, 1, 1, 4)
    depths = spectra.read(lines_hz, widths[:, None, None]).amplitude(NOISE_SIGMAS)
    if np.count_nonzero(beyond := lines_hz[..., 1] > spectra.top_hz):
        # An envelope that ends below the second harmonic does not speak against it.
        depths[..., 1] += beyond * np.float32(_STAND_IN) * depths[..., 0]
    strength = strength_of(depths)  # bands × labels × widths × candidates
    # Lone lines break ties between empty combs.
    score = (strength + 0.02 * depths[..., 0] + 1e-4) * preference * (1 - _WIDTH_COST * widths[:, None])
    combs = []
    for row, label in enumerate(labels):
        band, rest = divmod(int(score[:, row].argmax()), score[0, 0].size)
        width, candidate = divmod(rest, score.shape[-1])
        hz, found = float(candidates_hz[row, candidate]), (band, row, width, candidate)
        combs.append(Comb(label, hz, band, float(widths[width]), depths[found], float(strength[found])))
    return combs


def best_comb(
    spectra: LineSpectra,
    label: str,
    candidates_hz: np.ndarray,
    *,
    widths: np.ndarray = WIDTHS,
    harmonics: np.ndarray = HARMONICS,
) -> Comb:
    """The strongest comb over every band, line width and candidate fundamental."""
    return best_combs(spectra, [label], candidates_hz[None], widths=widths, harmonics=harmonics)[0]


def fault_combs(
    spectra: LineSpectra, orders: Mapping[str, float], speed: Speed, widths: np.ndarray = WIDTHS, slack: float = 0.0
) -> list[Comb]:
    """The best comb near each fault order, allowing for slip, an unsure speed and the `slack` of an unsure order."""
    tolerance = slack + (SLIP_TOLERANCE if speed.confirmed else UNCONFIRMED_SPEED_TOLERANCE)
    offsets, order = np.arange(-tolerance, tolerance + 1e-9, 0.001), np.array([*orders.values()])[:, None]
    candidates, preference = order * speed.shaft_hz * (1 + offsets), 1 - 0.05 * np.abs(offsets) / tolerance
    if abs(speed.shaft_hz / speed.stated_hz - 1) > 0.01:
        # The refinement may have followed another shaft's harmonics.
        near = np.abs(offsets) < 0.01
        candidates = np.concatenate([candidates, order * speed.stated_hz * (1 + offsets[near])], axis=1)
        preference = np.concatenate([preference, 0.8 * preference[near]])
    combs = best_combs(spectra, list(orders), candidates, preference=preference, widths=widths)
    return [_kept_within(spectra, _centred(spectra, comb), own) for comb, own in zip(combs, candidates, strict=True)]


def _kept_within(spectra: LineSpectra, comb: Comb, candidates_hz: np.ndarray) -> Comb:
    """The comb, or a narrower one where its window has reached a stranger beyond the candidates.

    With eight balls, BPFI less 2× lies 3% below BPFO.
    """
    if comb.width < BROAD or not comb.strength or np.abs(candidates_hz / comb.hz - 1).min() < BROAD / 2:
        return comb
    return _centred(spectra, best_comb(spectra, comb.label, candidates_hz, widths=WIDTHS[:2]))


def strongest_comb(spectra: LineSpectra, shaft_hz: float, widths: np.ndarray = WIDTHS) -> Comb:
    """The best comb at any order, tried at the tallest peaks and at their halves."""
    bins = spectra.power.shape[1]
    searched = slice(min(int(LOWEST_IMPACT_ORDER * shaft_hz / spectra.step_hz), bins // 4), bins // 2)
    excess = (spectra.power[:, searched] - 4 * spectra.floor[:, searched]).max(axis=0)
    # One peak in each quarter of an order, so that a single smeared line does not take every place.
    peaks = peaks_kept(excess, -(-len(excess) // max(int(0.25 * shaft_hz / spectra.step_hz), 1)))
    tallest = (peaks[np.argsort(excess[peaks])[-12:]] + searched.start) * spectra.step_hz
    tallest = np.concatenate([tallest, tallest[tallest > 2 * LOWEST_IMPACT_ORDER * shaft_hz] / 2])
    candidates = (tallest[:, None] + np.array([-0.4, 0, 0.4]) * spectra.step_hz).ravel()
    return _centred(spectra, best_comb(spectra, UNLOCATED, candidates, widths=widths))


def _centred(spectra: LineSpectra, comb: Comb) -> Comb:
    """At the mean of its harmonics' peaks, weighted by their power."""
    weights = {harmonic: depth**2 for harmonic, depth in enumerate(comb.depths.tolist(), 1) if depth > 0}
    if not weights:
        return comb
    band = spectra.band(comb.band)
    total_hz = sum(weight * peak_hz(band, comb.hz * h, 1.5 * comb.width) / h for h, weight in weights.items())
    return replace(comb, hz=total_hz / sum(weights.values()))


def sideband_depths(spectra: LineSpectra, comb: Comb, spacing_hz: float) -> np.ndarray:
    """Of the two lines on either side of a comb's first, in its own band, from the lowest to the highest."""
    hz = comb.hz + spacing_hz * np.array([-2, -1, 1, 2])
    return spectra.band(comb.band).read(hz, comb.width).amplitude(NOISE_SIGMAS)[0]


def without_shaft_comb(spectra: LineSpectra, shaft_hz: float) -> LineSpectra:
    """Lower each shaft harmonic by what its neighbours hold, so that a fault locked on one still stands out."""
    hz = shaft_hz * np.arange(1, spectra.top_hz / shaft_hz + 1)
    reading = spectra.read(hz, 0.002)
    peaks = np.zeros((len(spectra.power), len(hz) + 2), np.float32)
    peaks[:, 1:-1] = reading.amplitude(1.0) ** 2
    return spectra.without(hz, 0.003 * hz, explained=1.5 * np.maximum(peaks[:, :-2], peaks[:, 2:]))


def without_family(spectra: LineSpectra, comb: Comb, sideband_hz: float) -> LineSpectra:
    """Take out a comb's harmonics and their sidebands."""
    harmonics = comb.hz * np.arange(0, spectra.top_hz / comb.hz + 2)[:, None]
    # A defect that stays in the load zone is hardly modulated. Taking out more would hide a second fault.
    sidebands = 2 if comb.label == OUTER else 6
    hz = np.abs(harmonics + sideband_hz * np.arange(-sidebands, sidebands + 1))
    half_width_hz = np.broadcast_to(harmonics * max(1.3 * comb.width, 0.002), hz.shape)
    return spectra.without(hz.ravel(), half_width_hz.ravel())
