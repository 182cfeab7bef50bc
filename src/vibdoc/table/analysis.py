"""The envelope spectra of one block of one channel, sorted into the families of one bearing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from vibdoc.dsp.combs import BALL, INNER, OUTER, SLIP_TOLERANCE, UNLOCATED, WIDTHS, Comb, best_combs
from vibdoc.dsp.envelope import Envelopes, envelope_spectra, whitened_envelope
from vibdoc.dsp.families import Search, find_families, has_both_sidebands, has_load_zone, rides_with_cage
from vibdoc.dsp.lines import LineSpectra
from vibdoc.dsp.spectra import Spectrum
from vibdoc.dsp.speed import Decoys, Speed, refine_speed
from vibdoc.machine.bearings import Bearing

BLOCK_S = 12.0
BLOCK_REVOLUTIONS = 80
MAX_BLOCK_SAMPLES = 2**24
TOP_ORDER = 32
TYPICAL_CAGE_ORDER = 0.4
SPIN_SLACK = 0.15  # an estimate from a bearing's size came within 13% of each published BSF
# Makers fill one size of bearing with balls that differ by this much. That hardly moves BPFO, but it moves BSF.
MAKERS_SPIN_SLACK = 0.08
# A fainter comb hides nothing, so it is not worth searching again without it.
_MASKING = 0.1
_MAX_LOCKED = 3


@dataclass(frozen=True, eq=False)
class Analysis:
    """`combs` has the leading one first. `locked` are those of vanes, pistons, teeth or drives, taken out before."""

    spectrum: Spectrum
    speed: Speed
    bearing: Bearing | None
    envelopes: Envelopes
    combs: list[Comb]
    locked: tuple[Comb, ...] = ()

    @property
    def leader(self) -> Comb:
        return self.combs[0]

    @property
    def located_strength(self) -> float:
        return 0.0 if self.leader.label == UNLOCATED else self.leader.strength

    @property
    def cage_hz(self) -> float:
        return self.speed.shaft_hz * (self.bearing.ftf if self.bearing else TYPICAL_CAGE_ORDER)

    @cached_property
    def whitened(self) -> LineSpectra:
        """The envelope spectrum of the leading comb's band, with every tone levelled."""
        band_hz, top_hz = self.envelopes.bands_hz[self.leader.band], self.envelopes.spectra.top_hz
        return whitened_envelope(self.spectrum, band_hz, shaft_hz=self.speed.shaft_hz, top_hz=top_hz)

    def impacts_at(self, hz: float) -> Comb:
        return impacts_at(self.envelopes.spectra, hz)


def impacts_at(spectra: LineSpectra, hz: float) -> Comb:
    """Sharp impacts at a slow, known rate. They reach the 5th to 8th harmonics, which a swell does not."""
    candidates = hz * (1 + np.arange(-0.003, 0.0031, 0.0005))
    rows, harmonics = np.array([candidates, candidates]), np.array([[1, 2, 3, 4], [5, 6, 7, 8]])
    low_and_high = best_combs(spectra, ["impacts"] * 2, rows, widths=WIDTHS[:2], harmonics=harmonics)
    return min(low_and_high, key=lambda comb: comb.strength)


def envelopes_for(spectrum: Spectrum, shaft_hz: float, bearings: Sequence[Bearing]) -> Envelopes:
    """Up to past the fourth harmonic of the fastest fault."""
    top_order = max([TOP_ORDER, *(4.4 * bearing.bpfi for bearing in bearings)])
    return envelope_spectra(spectrum, shaft_hz=shaft_hz, top_hz=shaft_hz * top_order)


def analyse(spectrum: Spectrum, stated_hz: float, bearing: Bearing | None) -> Analysis:
    """One channel on its own, with nothing known of its machine but a bearing."""
    envelopes = envelopes_for(spectrum, stated_hz, [bearing] if bearing else [])
    orders = bearing.impact_orders if bearing else {}
    lines = spectrum.lines(10 * stated_hz, stated_hz)
    speed = refine_speed([lines], [envelopes.spectra], stated_hz, Decoys(list(orders.values())))
    return Analysis(spectrum, speed, bearing, envelopes, find_families(Search(envelopes.spectra, speed, orders)))


def sorted_out(
    spectrum: Spectrum, envelopes: Envelopes, speed: Speed, bearing: Bearing | None, rates_hz: Sequence[float]
) -> Analysis:
    """A bearing slips, so a comb on a multiple of one of `rates_hz` is none of its own. It may hide one that is."""
    spectra = envelopes.spectra
    locked: list[Comb] = []
    fitting, combs = _families(spectra, speed, bearing)
    while combs[0].strength > _MASKING and len(locked) < _MAX_LOCKED:
        sources_hz = [hz for hz in rates_hz if is_locked(combs[0], hz, spectra.resolution_hz)]
        # Unequal lobes swell once a turn too, so only the cage's sidebands speak against a known part.
        is_a_parts = combs[0].label != BALL and max(sources_hz, default=0) > 1.5 * speed.shaft_hz
        if not sources_hz or (not is_a_parts and _swells_as_a_defect(spectra, combs[0], speed.shaft_hz, fitting)):
            break
        locked.append(combs[0])
        rate_hz = sources_hz[0]
        multiples_hz = rate_hz * np.arange(1, spectra.top_hz / rate_hz + 1)
        spectra = spectra.without(multiples_hz, max(combs[0].width, 0.002) * multiples_hz)
        fitting, combs = _families(spectra, speed, bearing)
    return Analysis(spectrum, speed, fitting, envelopes, combs, tuple(locked))


def is_locked(comb: Comb, rate_hz: float, resolution_hz: float) -> bool:
    """Whether a comb lies on a multiple of a rate, as closely as the two can be measured."""
    multiple = round(comb.hz / rate_hz)
    return multiple >= 1 and abs(comb.hz - multiple * rate_hz) < max(0.0015 * comb.hz, 0.15 * resolution_hz)


def _swells_as_a_defect(spectra: LineSpectra, comb: Comb, shaft_hz: float, bearing: Bearing | None) -> bool:
    """A defect's rate can meet a locked one by chance. But it passes through a load zone, or rides with the cage."""
    if bearing and comb.label == BALL:
        return has_both_sidebands(spectra, comb, bearing.ftf * shaft_hz)
    return has_load_zone(spectra, comb, shaft_hz)


def _is_an_elements(spectra: LineSpectra, comb: Comb, shaft_hz: float, bearing: Bearing) -> bool:
    """Near its spin or twice that, and with the cage's sidebands."""
    order = comb.hz / shaft_hz
    if not bearing.estimated and (comb.label != UNLOCATED or abs(order - round(order)) < SLIP_TOLERANCE * order):
        return False
    spins = order / bearing.bsf
    near = min(abs(spins - 1), abs(spins / 2 - 1)) < (SPIN_SLACK if bearing.estimated else MAKERS_SPIN_SLACK)
    return near and rides_with_cage(spectra, comb, shaft_hz, bearing.ftf * shaft_hz)


def _families(spectra: LineSpectra, speed: Speed, bearing: Bearing | None) -> tuple[Bearing | None, list[Comb]]:
    """With an estimated geometry, a strong comb that fits no race is tried with an element more or fewer."""
    if bearing is None:
        return None, find_families(Search(spectra, speed, {}))
    search = Search(spectra, speed, bearing.impact_orders, bearing.tolerance)
    combs = find_families(search)
    leader, shaft_hz = combs[0], speed.shaft_hz
    if leader.strength <= _MASKING or leader.label in (OUTER, INNER):
        return bearing, combs
    if _is_an_elements(spectra, leader, shaft_hz, bearing):
        return bearing, [
            replace(leader, label=BALL),
            *(replace(c, label=leader.label) if c.label == BALL else c for c in combs[1:]),
        ]
    for neighbour in bearing.neighbours:
        tried = find_families(replace(search, orders=neighbour.impact_orders))
        if tried[0].label in (OUTER, INNER) and tried[0].strength > 0.9 * leader.strength:
            return neighbour, tried
    return bearing, combs


def blocks(length: int, rate_hz: float, shaft_hz: float | None) -> Iterator[slice]:
    """Equal blocks, short enough to bound memory and speed drift and to catch a fault that comes and goes."""
    seconds = max(BLOCK_S, BLOCK_REVOLUTIONS / shaft_hz if shaft_hz else 0)
    count = -(-length // int(min(seconds * rate_hz, MAX_BLOCK_SAMPLES)))
    return (slice(start, stop) for start, stop in pairwise(length * index // count for index in range(count + 1)))
