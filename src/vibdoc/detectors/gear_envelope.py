"""A damaged tooth, from the harmonics of its gear's turn in a collector's envelope."""

from collections.abc import Iterator, Sequence

import numpy as np

from vibdoc.detectors.comb_evidence import locked_evidence
from vibdoc.detectors.gear import GearFault, gear_name
from vibdoc.detectors.interface import Candidate, Symptoms, View
from vibdoc.detectors.signs import AS_BEFORE, Pattern, Sign
from vibdoc.detectors.sizes import size_of_defect
from vibdoc.dsp.combs import WIDTHS, Comb, best_comb
from vibdoc.machine.meshes import Member, meshes_of
from vibdoc.table.analysis import impacts_at
from vibdoc.table.meshes import CONFIRMED_TOLERANCE, STATED_TOLERANCE
from vibdoc.table.point import Point
from vibdoc.table.thresholds import CLEAR, DEEP, STEADY_RISE

# Runout swells the mesh smoothly, so only a knock reaches the higher harmonics.
KNOCKS = Sign("gear_knocks", "the envelope has a long row at one gear's turn", CLEAR, 1.5 * DEEP, "depth")
PATTERN = Pattern("tooth_in_an_envelope", -2, {KNOCKS: 6, AS_BEFORE: -12})
HARMONICS = np.arange(1, 41)
_HIGHER = np.arange(5, 9)  # they tell the rate more finely than the first


def _knocks(point: Point) -> Iterator[tuple[Member, Comb]]:
    """Of each gear that the sensor may sit beside."""
    shaft = point.machine.known_shaft_at(point.signal.sensor)
    spectra, tolerance = (
        point.analysis.envelopes.spectra,
        CONFIRMED_TOLERANCE if point.speed.exact else STATED_TOLERANCE,
    )
    speeds_hz = point.shaft_hz * (1 + np.arange(-tolerance, tolerance, 0.001))
    for mesh in meshes_of(point.machine):
        for gear in mesh.members if shaft in (None, *mesh.shafts) else ():
            row = best_comb(spectra, "row", speeds_hz * mesh.order / gear.period, widths=WIDTHS[:1], harmonics=_HIGHER)
            yield gear, impacts_at(spectra, row.hz)


def _candidate(point: Point, gear: Member, comb: Comb) -> Candidate:
    before = point.baseline.indicators.get("locked", 0) if point.baseline else 0
    return Candidate(
        GearFault.TOOTH_DAMAGE,
        point,
        PATTERN,
        {KNOCKS: comb.strength, AS_BEFORE: comb.strength < STEADY_RISE * before},
        size_of_defect(point, comb.strength),
        rests_on=Symptoms(rates_hz=[comb.hz]),
        explains=Symptoms(rates_hz=comb.hz * HARMONICS, noise=True),
        loudness=point.ringing_level * comb.strength,
        component=gear_name(point.machine, gear),
        reason="The envelope has a long row of harmonics at the rate at which one tooth of a gear meshes.",
        support=lambda: [locked_evidence(point, comb)],
        view=View.ENVELOPE,
    )


def damaged_teeth(points: Sequence[Point]) -> Iterator[Candidate]:
    """Only the deepest row is named, since the gears' rates share harmonics."""
    heard = [(point, gear, comb) for point in points for gear, comb in _knocks(point) if comb.strength > KNOCKS.none]
    if heard:
        yield _candidate(*max(heard, key=lambda each: each[2].strength))
