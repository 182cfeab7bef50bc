"""Which fault family explains the lines of an envelope spectrum, where several could."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from vibdoc.dsp import combs
from vibdoc.dsp.combs import BALL, BROAD, CAGE, INNER, NOISE_SIGMAS, OUTER, UNLOCATED, WIDTHS, Comb
from vibdoc.dsp.lines import LineSpectra
from vibdoc.dsp.speed import Speed

# Below this strength nothing is reported, so there is nothing to explain away.
NEGLIGIBLE = 0.08
# Sound test rigs have lines on whole orders up to two thirds of this depth.
LOAD_ZONE_DEPTH = 0.6


@dataclass(frozen=True, eq=False)
class Search:
    """Envelope spectra with the orders to look for in them. `slack` widens the search where those are estimates."""

    spectra: LineSpectra
    speed: Speed
    orders: dict[str, float]
    slack: float = 0.0

    def find(self, spectra: LineSpectra, labels: Collection[str], widths: np.ndarray = WIDTHS) -> dict[str, Comb]:
        """The best comb of each label."""
        orders = {label: self.orders[label] for label in labels if label != UNLOCATED}
        found = combs.fault_combs(spectra, orders, self.speed, widths, self.slack) if orders else []
        if UNLOCATED in labels:
            found.append(combs.strongest_comb(spectra, self.speed.shaft_hz, widths))
        return {comb.label: comb for comb in found}


def find_families(search: Search) -> list[Comb]:
    """A comb for each fault of the bearing and one at any order, the leading one first.

    The others are measured once the leader's lines are taken out, since families overlap: on a 6205,
    3 × BPFO is within 0.7% of 2 × BPFI.
    """
    spectra, speed = search.spectra, search.speed
    clean = combs.without_shaft_comb(spectra, speed.shaft_hz) if speed.confirmed else spectra
    found = search.find(clean, [*search.orders, UNLOCATED])
    named, other = {label: _whole_if_its_own(search, clean, found[label]) for label in search.orders}, found[UNLOCATED]
    leader = _leader(search, named, other) if named else other
    rest = [comb for comb in (*named.values(), other) if comb.label != leader.label]
    if leader.strength > NEGLIGIBLE and any(comb.strength > NEGLIGIBLE for comb in rest):
        spacings_hz = {CAGE: leader.hz, BALL: speed.shaft_hz * search.orders.get(CAGE, 1)}
        clean = combs.without_family(clean, leader, spacings_hz.get(leader.label, speed.shaft_hz))
        # Wide windows would gather what is left of a strong leader.
        widths = WIDTHS[:2] if leader.strength > 4 * NEGLIGIBLE else WIDTHS
        again = search.find(clean, [comb.label for comb in rest if comb.strength > NEGLIGIBLE], widths)
        rest = [again.get(comb.label, comb) for comb in rest]
    return [leader, *sorted(rest, key=lambda comb: -comb.strength)]


def _whole_if_its_own(search: Search, clean: LineSpectra, comb: Comb) -> Comb:
    """Taking out the shaft's comb also harms a fault's line beside it, so a line measurably off it is read whole."""
    label, order, shaft_hz = comb.label, search.orders[comb.label], search.speed.shaft_hz
    if clean is search.spectra or label == CAGE or abs(order - round(order)) > 0.02 * order:
        return comb
    whole = search.find(search.spectra, [label], WIDTHS[:2])[label]
    off_hz = abs(whole.hz - round(whole.hz / shaft_hz) * shaft_hz)
    distinct = off_hz > max((0.002 + whole.width) * whole.hz, 0.5 * clean.resolution_hz)
    its_own = distinct or has_load_zone(search.spectra, whole, shaft_hz)
    return whole if its_own and whole.strength > comb.strength else comb


def _multiple(high: Comb, low: Comb) -> int | None:
    """Which harmonic of `low` the comb `high` lies on, if any."""
    multiple = max(round(high.hz / low.hz), 1)
    return multiple if abs(high.hz / low.hz / multiple - 1) < 0.004 + high.width + low.width else None


def _leader(search: Search, named: dict[str, Comb], other: Comb) -> Comb:
    """The strongest of the bearing's combs, unless it is only a part of a family at another order."""
    spectra, shaft_hz, cage = search.spectra, search.speed.shaft_hz, named[CAGE]
    best = max((comb for comb in named.values() if comb is not cage), key=lambda comb: comb.score)
    if _cage_explains_all(spectra, cage, best, other):
        return cage
    if best.strength > NEGLIGIBLE:
        rivals = [comb for comb in named.values() if _multiple(comb, best) == 1 and comb.strength > 0.6 * best.strength]
        if len(rivals) > 1:
            best = _ball_or_race(search, rivals)
    if _is_balls_half_rate(other, best):
        return best
    if _outweighs(other, best, shaft_hz):
        return other
    if best.strength <= NEGLIGIBLE:
        return best
    if best.label != INNER and (carrier := _carrier_of(spectra, best, shaft_hz)):
        return carrier
    if fundamental := _fundamental_of(spectra, best):
        return cage if cage.strength > 0.7 * best.strength else fundamental
    return best


def _cage_explains_all(spectra: LineSpectra, cage: Comb, best: Comb, other: Comb) -> bool:
    """Impacts at the cage's rate make every multiple of it, BPFO among them.

    A fault that merely rides with the cage swells at that rate, but its own lines stay the stronger.
    """
    if cage.strength <= max(0.5 * best.strength, NEGLIGIBLE):
        return False
    if cage.strength <= 0.95 * max(best.strength, other.strength):
        return best.label == OUTER and _stands_among_equals(spectra, best, cage.hz)
    goes_on = _in_band_of(spectra, cage, cage.hz, np.arange(3, 7)).strength > 0.6 * best.strength
    return goes_on or cage.strength > 1.4 * best.strength


def _stands_among_equals(spectra: LineSpectra, comb: Comb, spacing_hz: float) -> bool:
    """Whether the two lines on either side are all nearly as deep as its first, as no sidebands are."""
    return bool(combs.sideband_depths(spectra, comb, spacing_hz).min() > 0.75 * comb.depths[0])


def _is_balls_half_rate(other: Comb, best: Comb) -> bool:
    """A rolling element strikes its two races unequally, so it also shows at half its impact rate."""
    return best.label == BALL and _multiple(best, other) == 2 and best.strength > 0.5 * other.strength


def _outweighs(other: Comb, best: Comb, shaft_hz: float) -> bool:
    """An inner race defect that strikes only in the load zone has sidebands as tall as its own lines."""
    apart = (other.hz - best.hz) / shaft_hz
    own_sideband = best.label == INNER and abs(apart - round(apart)) < 0.035
    is_its_harmonic = best.strength > 0 and _multiple(other, best) is not None  # an empty comb lies anywhere
    return not is_its_harmonic and other.strength > (2 if own_sideband else 1.15) * best.strength


def _carrier_of(spectra: LineSpectra, comb: Comb, shaft_hz: float) -> Comb | None:
    """The stronger family that a line is a sideband of, on a bearing other than the one that was named."""
    centres = comb.hz + shaft_hz * np.array([-2, -1, 1, 2])
    widths = np.array([comb.width])
    carrier = combs.best_comb(spectra.band(comb.band), UNLOCATED, centres[centres > 1.5 * shaft_hz], widths=widths)
    return replace(carrier, band=comb.band) if carrier.strength > comb.strength else None


def _fundamental_of(spectra: LineSpectra, comb: Comb) -> Comb | None:
    """The family at a half or a third of the comb's rate, where the harmonics in between are as strong."""
    for divisor in (3,) if comb.label == BALL else (2, 3):
        between = np.array([harmonic for harmonic in range(1, 9) if harmonic % divisor][:4])
        if _in_band_of(spectra, comb, comb.hz / divisor, between).strength > 0.8 * comb.strength:
            return combs.best_comb(spectra, UNLOCATED, np.array([comb.hz / divisor]))
    return None


def _in_band_of(spectra: LineSpectra, comb: Comb, hz: float, harmonics: np.ndarray) -> Comb:
    """Other harmonics, read in a comb's own band."""
    widths = np.array([comb.width])
    return combs.best_comb(spectra.band(comb.band), UNLOCATED, np.array([hz]), widths=widths, harmonics=harmonics)


def rides_with_cage(spectra: LineSpectra, line: Comb, shaft_hz: float, cage_hz: float) -> bool:
    """A rolling element's line has the cage's sidebands and a line at half its rate. A race's has the shaft's."""
    band, width = spectra.band(line.band), min(line.width, BROAD / 3)

    def depth(*hz: float) -> float:
        return float(band.read(np.array(hz), width).amplitude(NOISE_SIGMAS).mean())

    with_cage = max(depth(line.hz - cage_hz, line.hz + cage_hz), depth(line.hz / 2), depth(cage_hz) / 2)
    with_shaft = depth(line.hz - shaft_hz, line.hz + shaft_hz)
    return with_cage > max(with_shaft, 0.2 * line.depths[0])


def has_both_sidebands(spectra: LineSpectra, line: Comb, spacing_hz: float, least: float = 0.3) -> bool:
    sides = spectra.band(line.band).read(line.hz + spacing_hz * np.array([-1, 1]), min(line.width, BROAD / 3))
    return bool(sides.amplitude(NOISE_SIGMAS).min() > least * line.depths[0])


def has_load_zone(spectra: LineSpectra, comb: Comb, shaft_hz: float) -> bool:
    """Whether a comb is an inner race's even on a whole order, as slip often puts a 63-series bearing's.

    Its impacts swell once a turn far more than pistons' do. A knock once a turn has those sidebands too, but no
    trough between the first two harmonics.
    """
    halfway = round(comb.hz / shaft_hz) // 2
    if comb.label not in (INNER, UNLOCATED) or comb.depths[0] < LOAD_ZONE_DEPTH or not 2 <= halfway <= 6:
        return False
    between_hz = np.array([comb.hz + halfway * shaft_hz, 2 * comb.hz - halfway * shaft_hz])
    trough = spectra.band(comb.band).read(between_hz, comb.width).amplitude().max()
    return bool(trough < 0.75 * comb.depths[1]) and has_both_sidebands(spectra, comb, shaft_hz, least=0.5)


def _ball_or_race(search: Search, rivals: list[Comb]) -> Comb:
    """Where 2 × BSF falls on a race's frequency, only what surrounds the line tells them apart."""
    line, shaft_hz = max(rivals, key=lambda comb: comb.strength), search.speed.shaft_hz
    is_ball = rides_with_cage(search.spectra, line, shaft_hz, search.orders[CAGE] * shaft_hz)
    return replace(line, label=next((comb.label for comb in rivals if (comb.label == BALL) == is_ball), line.label))
