"""A damaged tooth, from the harmonics of its gear's turn in a collector's envelope."""

from collections.abc import Iterator, Sequence

import numpy as np

from vibdoc.detectors.comb_evidence import locked_evidence
from vibdoc.detectors.gear import GearFault, gear_name
from vibdoc.detectors.interface import Candidate, Symptoms, View
from vibdoc.detectors.signs import AS_BEFORE, Pattern, Sign
from vibdoc.detectors.sizes import size_of_defect
from vibdoc.dsp.combs import Comb
from vibdoc.machine.meshes import Member, meshes_of
from vibdoc.table.analysis import impacts_at
from vibdoc.table.point import Point
from vibdoc.table.thresholds import CLEAR, DEEP, STEADY_RISE

# Runout swells the mesh smoothly, so only a knock reaches the higher harmonics.
KNOCKS = Sign("gear_knocks", "the envelope has a long row at one gear's turn", CLEAR, 1.5 * DEEP, "depth")
PATTERN = Pattern("tooth_in_an_envelope", -2, {KNOCKS: 6, AS_BEFORE: -12})
HARMONICS = np.arange(1, 41)


def _knocks(point: Point) -> Iterator[tuple[Member, Comb]]:
    """Of each gear that the sensor may sit beside."""
    shaft = point.machine.known_shaft_at(point.signal.sensor)
    for mesh in meshes_of(point.machine):
        for gear in mesh.members if shaft in (None, *mesh.shafts) else ():
            yield gear, impacts_at(point.analysis.envelopes.spectra, mesh.order * point.shaft_hz / gear.period)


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
