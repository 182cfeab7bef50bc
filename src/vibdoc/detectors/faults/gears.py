"""Gears: a damaged tooth, from a knock in one gear's turn, and wear, from the harmonics of the mesh."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vibdoc.core.evidence import Evidence, Sentences
from vibdoc.core.quantities import Quantity, hertz, ratio
from vibdoc.core.wording import quoted
from vibdoc.detectors import gear_envelope
from vibdoc.detectors.gear import GearFault, gear_name
from vibdoc.detectors.interface import Candidate, Detector, Indicator, Line, Need, Symptoms, View
from vibdoc.detectors.needs import ENVELOPE, SPEED
from vibdoc.detectors.signs import Pattern, Sign
from vibdoc.detectors.sizes import NOISE, WATCHED, Scale, Size, overall_size
from vibdoc.dsp.combs import INNER, OUTER
from vibdoc.machine.meshes import Member, meshes_of
from vibdoc.table.change import gain_of, is_steady
from vibdoc.table.gauge import scaled_g
from vibdoc.table.impacts import can_hear_impacts, leading_impacts
from vibdoc.table.meshes import HARMONICS, MeshReading, readings_of
from vibdoc.table.point import Point, once_per_point
from vibdoc.table.thresholds import ALERT_G, CLEAR, HIGH_G, NOTABLE_RISE, SIGNIFICANT_RISE, STEADY_RISE
from vibdoc.table.unlisted_mesh import is_a_tooths

# vibdoc's own. A knock's lead over the rest of the turn stays below the first on a real, sound, rattling gearbox.
CLEAR_LEAD, FAINT_LEAD = 10.0, 8.0
FAINT_HEIGHT, MODERATE_HEIGHT = 1.4, 4.0
# A quiet housing further off can show a gear's knock nearly as well as the gearbox does.
FAR_WEIGHT = 0.8
# Flanks wear on both sides of the pitch line, which raises the second and third harmonics towards the first and
# beyond. That is the analysts' common rule; the figures are vibdoc's own, set on simulated gearboxes.
WORN_HARMONICS = 0.6
WORN_SIDEBANDS = 0.15
# Of the overall acceleration. A quieter mesh's harmonics are mostly what the casing's resonances make of them.
MESH_SHARE = 0.5
# A sound gearbox can show the pattern of wear too. So without a baseline it is an alarm only where the mesh is this
# loud, as `scaled_g`, or where this many sensors all show it, since each has resonances of its own.
LOUD_MESH_G, AGREEING_SENSORS, AGREEING_SHARE = HIGH_G / 2, 3, 0.8
FAINT_G = 0.02
LIST_THE_GEARS = "Add the gears' tooth counts to the machine file."

LEAD = Sign("lead", "one moment of a gear's turn knocks", FAINT_LEAD, 1.5 * CLEAR_LEAD, "times the next strongest")
SHARP_LEAD = Sign("sharp_lead", "that knock towers over the rest", 1.5 * CLEAR_LEAD, 60, "times the next strongest")
WORN_SHAPE = Sign("worn_shape", "a loud mesh has high upper harmonics and sidebands", 0.8, 1.2, "times what wear gives")
TOOTH = Pattern("gear_tooth_damage", -1.5, {LEAD: 7, SHARP_LEAD: 4})
FLANKS = Pattern("gear_wear", -5, {WORN_SHAPE: 11})

KNOCK = Scale("the knock is clear but small", minor=0)
TALL_KNOCK = Scale("the knock stands far above the rest of the vibration", moderate=MODERATE_HEIGHT)
MESH_LEVEL = Scale("the mesh is still below the alert limit for this speed", watch=0, minor=LOUD_MESH_G)
# Load moves the harmonics too, but hardly by this much.
MESH_RISE = Scale(
    "the mesh's harmonics have risen above the baseline's",
    watch=STEADY_RISE,
    minor=NOTABLE_RISE,
    moderate=SIGNIFICANT_RISE**2,
)


@dataclass(frozen=True)
class GearCondition(Evidence):
    kind = "gear"
    method = "mesh harmonics and their sidebands, with the speed's wander taken out"

    gear: str
    mesh_frequency: Quantity
    mesh_level: Quantity | None
    harmonic_ratios: tuple[Quantity, ...]  # the second and the third, over the first
    sideband_ratio: Quantity
    rise: Quantity | None

    @classmethod
    def of(cls, reading: MeshReading) -> "GearCondition":
        rise = _rise(reading.point, "gear_harmonics")
        return cls(
            reading.mesh.name,
            hertz(reading.hz),
            Quantity(reading.level_g, "g", "RMS") if reading.point.calibrated else None,
            tuple(ratio(float(each / reading.harmonics[0])) for each in reading.harmonics[1:] if reading.harmonics[0]),
            ratio(reading.sideband_ratio),
            None if rise is None else Quantity(rise, "times"),
        )

    def sentences(self) -> Sentences:
        mesh = f"mesh of {quoted(self.gear)}"
        yield "gear", f"The {mesh} is at {self.mesh_frequency}, with a sideband ratio of {self.sideband_ratio}."
        if self.mesh_level:
            yield "gear", f"The harmonics of the {mesh} reach {self.mesh_level}."
        for name, share in zip(("second", "third"), self.harmonic_ratios, strict=False):
            yield "gear", f"The {name} harmonic of the {mesh} has a ratio of {share} to the first."
        if self.rise:
            yield "gear", f"The upper mesh harmonics are {self.rise} those of the baseline."


@dataclass(frozen=True)
class ToothKnock(Evidence):
    kind = "tooth"
    method = "the median envelope over the turns of one gear, timed by the mesh"

    gear: str
    frequency: Quantity
    height: Quantity
    rise: Quantity | None

    def sentences(self) -> Sentences:
        yield "gear", f"A knock comes at {self.frequency}, the rate at which one tooth of {quoted(self.gear)} meshes."
        yield "gear", f"The knock is {self.height} as high as the vibration between knocks."
        if self.rise:
            yield "gear", f"The knock is {self.rise} that of the baseline."


@once_per_point
def _indicators(point: Point) -> dict[str, float]:
    """Over all the meshes, since a point's history keeps one number under each name."""
    if point.is_envelope or not SPEED.is_met(point) or (not LISTED.is_met(point) and _rings_from_a_race(point)):
        return {}
    readings, values = readings_of(point), {}
    if not LISTED.is_met(point):
        readings = [each for each in readings if any(_knocks(each, gear) for gear in each.knocks)]
    if any(len(reading.harmonics) > 1 for reading in readings):
        values["gear_harmonics"] = float(np.linalg.norm(np.concatenate([each.harmonics[1:] for each in readings])))
        values["gear_sidebands"] = float(np.linalg.norm([each.sidebands_g for each in readings]))
    if readings and point.has_waveform:
        knocks = [knock for reading in readings for knock in reading.knocks.values()]
        values["gear_knock"] = max(knocks, key=lambda knock: knock.lead).height
    return values


def _rise(point: Point, name: str) -> float | None:
    before, now = point.baseline.indicators.get(name) if point.baseline else None, _indicators(point).get(name)
    if not before or now is None:
        return None
    return now / before if name == "gear_knock" else now / before / gain_of(point)


def _by_mesh(points: Sequence[Point]) -> list[list[MeshReading]]:
    """Each mesh as all the points hear it."""
    meshes: dict[object, list[MeshReading]] = {}
    for point in points:
        for reading in readings_of(point):
            meshes.setdefault(reading.mesh, []).append(reading)
    return list(meshes.values())


def _knocks(reading: MeshReading, gear: Member) -> bool:
    """Uneven wear swells once in each turn too, so beside its pattern only a far sharper knock counts."""
    knock = reading.knocks[gear]
    listed = LISTED.is_met(reading.point)
    if not listed and not is_a_tooths(reading.point, reading.hz / gear.period, reading.share, reading.sideband_ratio):
        return False
    least_lead = FAINT_LEAD if listed and not _looks_worn(reading) else 2 * CLEAR_LEAD
    return knock.lead >= least_lead and knock.height >= FAINT_HEIGHT


def _damaged_teeth(points: Sequence[Point]) -> Iterator[Candidate]:
    """Only the clearest knock is named: in a short recording, one gear's knocks leak into another's few turns."""
    heard = [
        (reading, gear, [each.point for each in readings if each.is_near and _knocks(each, gear)])
        for readings in _by_mesh(points)
        for gear in readings[0].mesh.members
        if (reading := _source_of_knock(readings, gear))
    ]
    if heard:
        yield _damaged_tooth(*max(heard, key=lambda each: each[0].knocks[each[1]].lead))


def _source_of_knock(readings: list[MeshReading], gear: Member) -> MeshReading | None:
    """None where there is none, or it is loudest away from the gear: a loose or rubbing motor knocks too."""
    heard = [reading for reading in readings if _knocks(reading, gear)]
    loudest = max(heard, key=lambda each: each.knocks[gear].height * (1 if each.is_near else FAR_WEIGHT), default=None)
    if loudest is None or loudest.is_near:
        return loudest
    own_turn = np.isclose(loudest.hz / gear.period, loudest.point.own_shaft_hz, rtol=0.02)
    return None if own_turn or any(reading.is_near for reading in readings) else loudest


def _damaged_tooth(reading: MeshReading, gear: Member, struck: list[Point]) -> Candidate:
    point, knock, rise = reading.point, reading.knocks[gear], _rise(reading.point, "gear_knock")
    size = replace(WATCHED, excess=knock.height / MODERATE_HEIGHT)
    if reading.is_near and not is_steady(rise):
        size = size.measured(TALL_KNOCK, knock.height).measured(KNOCK, knock.height)
        size = sum(map(_levels_at, struck), size)
    name = gear_name(point.machine, gear)
    hz, times = reading.hz / gear.period, None if rise is None else Quantity(rise, "times")
    # Its knock raises the shaft's first lines a little too. Above the alert limit they need a cause of their own.
    turns_hz = hz * np.arange(1, 5)
    lines_hz = _mesh_hz(reading) if overall_size(point) else np.append(_mesh_hz(reading), turns_hz)
    return Candidate(
        GearFault.TOOTH_DAMAGE,
        point,
        TOOTH,
        {LEAD: knock.lead, SHARP_LEAD: knock.lead},
        size,
        rests_on=Symptoms(rates_hz=[hz]),
        explains=Symptoms(lines_hz, turns_hz, noise=True),
        loudness=point.high_frequency_g * knock.height,
        component=name,
        reason="A knock comes each time that one tooth of a gear meshes.",
        support=lambda: [ToothKnock(name, hertz(hz), Quantity(knock.height, "times"), times)],
        view=View.ENVELOPE,
        test=_test(GearFault.TOOTH_DAMAGE, point),
    )


def _mesh_hz(reading: MeshReading) -> np.ndarray:
    return reading.hz * np.array(HARMONICS)


def _test(fault: GearFault, point: Point) -> str:
    return "" if LISTED.is_met(point) else f"{fault.test} {LIST_THE_GEARS}"


def _levels_at(point: Point, mesh_level: float = 0.0) -> Size:
    """High levels make a named fault graver."""
    return overall_size(point).measured(NOISE, max(mesh_level, scaled_g(point, point.roughness_g)))


def _wear_of(reading: MeshReading, least_share: float = MESH_SHARE) -> float:
    """The weakest of wear's three marks, each 1 where it is just met. A sound planetary stage has sidebands already."""
    if len(reading.harmonics) < 2:
        return 0.0
    first, *upper = reading.harmonics
    uneven = np.inf if reading.mesh.stage else reading.sideband_ratio / WORN_SIDEBANDS
    return float(min(min(upper) / (WORN_HARMONICS * first or 1e-30), uneven, reading.share / least_share))


def _looks_worn(reading: MeshReading) -> bool:
    return _wear_of(reading) >= 1


def _all_agree(readings: list[MeshReading]) -> bool:
    """Rough flanks also hiss, so at some of the sensors the mesh may be only a part of the level."""
    agreeing = sum(_wear_of(each, MESH_SHARE / 2) >= 1 for each in readings)
    return agreeing >= max(AGREEING_SENSORS, AGREEING_SHARE * len(readings))


def _wear_size(reading: MeshReading, all_agree: bool) -> Size:
    """Of a mesh that is not listed the baseline kept nothing, so the bands of its upper harmonics stand in."""
    point, listed = reading.point, LISTED.is_met(reading.point)
    level, rise = scaled_g(point, reading.level_g), _rise(point, "gear_harmonics")
    if not listed and (rise := point.rise_within(1.9 * reading.hz, 3.1 * reading.hz)):
        rise /= gain_of(point)
    size = Size(excess=level / ALERT_G)
    if rise is not None:
        size = size.measured(MESH_RISE, rise)
    elif listed:
        size = size.measured(replace(MESH_LEVEL, minor=FAINT_G) if all_agree else MESH_LEVEL, level)
    else:
        size += WATCHED
    return size + _levels_at(point, level) if size.step > WATCHED.step else size


def _worn_flanks(points: Sequence[Point]) -> Iterator[Candidate]:
    for readings in _by_mesh(points):
        readings = [reading for reading in readings if len(reading.harmonics) > 1]
        near = [reading for reading in readings if reading.is_near] or readings
        all_agree = _all_agree(near)
        gear = _worn_gear(max(near, key=lambda each: each.level_g)) if near else ""
        for reading in near:
            if size := _wear_size(reading, all_agree):
                yield _worn(reading, gear, size, all_agree)


def _worn(reading: MeshReading, gear: str, size: Size, all_agree: bool) -> Candidate:
    point = reading.point
    signs = {WORN_SHAPE: _wear_of(reading, MESH_SHARE / 2 if all_agree else MESH_SHARE)}
    return Candidate(
        GearFault.WEAR,
        point,
        FLANKS,
        signs,
        size,
        rests_on=Symptoms([reading.hz]),
        explains=Symptoms(_mesh_hz(reading), noise=True),
        loudness=reading.level_g,
        component=gear,
        reason="The upper harmonics of a gear mesh are high beside the first.",
        support=lambda: [GearCondition.of(reading)],
        view=View.ACCELERATION,
        test=_test(GearFault.WEAR, point),
    )


def _worn_gear(reading: MeshReading) -> str:
    """The one whose sidebands clearly lead, or else the whole mesh."""
    leader, *others = sorted(reading.sidebands, key=lambda gear: -reading.sidebands[gear])
    clear = all(reading.sidebands[leader] > 2 * reading.sidebands[gear] for gear in others)
    return leader.name if clear and reading.sideband_ratio >= WORN_SIDEBANDS else reading.mesh.name


def _rings_from_a_race(point: Point) -> bool:
    """The tones of a damaged race would pass for a mesh that nobody listed."""
    impacts = leading_impacts(point) if can_hear_impacts(point) else None
    return bool(impacts and impacts.part in (OUTER, INNER) and impacts.depth >= CLEAR)


def _unlisted(point: Point) -> list[Candidate]:
    """Each sensor finds a mesh of its own."""
    if LISTED.is_met(point) or point.is_envelope or not SPEED.is_met(point) or _rings_from_a_race(point):
        return []
    worn = [each for each in _worn_flanks([point]) if each.signs[WORN_SHAPE] >= 1]
    return [*_damaged_teeth([point]), *worn]


def _propose(points: Sequence[Point]) -> Iterator[Candidate]:
    yield from _damaged_teeth([point for point in points if LISTED.is_met(point) and point.has_waveform])
    yield from gear_envelope.damaged_teeth([point for point in points if point.is_envelope])
    for point in points:
        yield from _unlisted(point)


def _tooth_lines(point: Point) -> Iterator[Line]:
    """A shaft's own 1× is the shaft's line. Only a planetary stage's teeth have rates of their own."""
    for stage in point.machine.planetary:
        for gear, order in stage.tooth_orders.items():
            yield Line(f"{stage.name} {gear} tooth", order * point.shaft_hz, GearFault.TOOTH_DAMAGE, harmonics=5)


def _mesh_lines(point: Point) -> Iterator[Line]:
    for mesh in meshes_of(point.machine):
        hz = mesh.order * point.shaft_hz
        periods = [mesh.stage.ring] if mesh.stage else [gear.period for gear in mesh.members]
        yield Line(f"{mesh.name} mesh", hz, GearFault.WEAR, len(HARMONICS), sideband_hz=hz / min(periods))


LISTED = Need("none in a machine file", lambda point: point.machine.has_gears)
SECOND_HARMONIC = Need(
    "the recording ends below twice the mesh frequency",
    lambda point: any(len(reading.harmonics) > 1 for reading in readings_of(point)),
)
TEETH = Detector(
    subject="the gears",
    faults=(GearFault.TOOTH_DAMAGE,),
    propose=_propose,
    patterns=(TOOTH, gear_envelope.PATTERN),
    reads_envelopes=True,
    applies=lambda machine: machine.may_have_gears,
    needs=(Need(LISTED.lack, lambda point: LISTED.is_met(point) or bool(_unlisted(point))), SPEED, ENVELOPE),
    lines=_tooth_lines,
    indicators={"gear_knock": Indicator("Knock in a gear's turn", "times", GearFault.TOOTH_DAMAGE, floor=FAINT_HEIGHT)},
    trend=lambda point: {name: value for name, value in _indicators(point).items() if name == "gear_knock"},
)
WEAR = Detector(
    subject="the gears' flanks",
    faults=(GearFault.WEAR,),
    propose=_worn_flanks,
    patterns=(FLANKS,),
    applies=lambda machine: machine.has_gears,
    needs=(SPEED, SECOND_HARMONIC),
    measure=lambda point: [GearCondition.of(reading) for reading in readings_of(point) if reading.level_g],
    lines=_mesh_lines,
    indicators={
        "gear_harmonics": Indicator("Upper gear mesh harmonics", "g", GearFault.WEAR, floor=FAINT_G),
        "gear_sidebands": Indicator("Gear mesh sidebands", "g", GearFault.WEAR, floor=FAINT_G),
    },
    trend=lambda point: {name: value for name, value in _indicators(point).items() if name != "gear_knock"},
)
DETECTORS = (TEETH, WEAR)
