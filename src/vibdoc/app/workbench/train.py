"""The layout of a machine's drawing: its units from the driver on, and the bearing housings along them."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from vibdoc.machine.components import Link, Machine, MachineKind, Sensor
from vibdoc.machine.places import DIRECTIONS, place_named
from vibdoc.machine.stages import Stage, stages_of

# In the units of templates/train.html, whose shapes are drawn to fit them.
_UNIT_WIDTH, _STAGE_WIDTH = 200, 128
_LINK_WIDTHS = {Link.COUPLING: 44, Link.BELT: 88}
_HOUSING_X = 26  # from either end of a unit
_PIN_WIDTH = 50  # Where a unit's pins would overlap, its housings are only listed.
_NAMED_SHAFTS = (MachineKind.MOTOR, MachineKind.TURBINE, MachineKind.GENERATOR)  # each is drawn as a unit
_MOTOR_NUMBERS = ("1", "2")  # ISO 13373-1 counts bearings from the motor's free end


@dataclass(frozen=True)
class Spot:
    """One point and direction on the drawing. `state` is a class of the stylesheet, and `rank` orders the states."""

    name: str
    state: str
    rank: tuple[float, ...] = ()
    text: str = ""
    address: str = ""
    share: float | None = None  # of a network's attribution

    @property
    def direction(self) -> str:
        return place_named(self.name).direction

    @property
    def initial(self) -> str:
        """H, V or A, as on a route sheet, or the letter that ends its name, such as a probe's X."""
        last = self.name.rpartition(" ")[2]
        return (self.direction[:1] or (last if len(last) == 1 and last.isalpha() else "")).upper()


@dataclass
class Housing:
    name: str
    bearing: str = ""
    spots: list[Spot] = field(default_factory=list)
    number: int = 0
    x: float | None = None

    @property
    def worst(self) -> Spot | None:
        return max(self.spots, key=lambda spot: spot.rank, default=None)


@dataclass(frozen=True)
class Unit:
    kind: MachineKind
    x: int
    housings: list[Housing]
    link: Link | None  # from the unit before it
    stages: Sequence[Stage] = ()  # of a gearbox

    @property
    def width(self) -> int:
        return _UNIT_WIDTH + _STAGE_WIDTH * max(len(self.stages) - 1, 0)


@dataclass(frozen=True)
class Train:
    units: list[Unit]

    @property
    def width(self) -> int:
        return self.units[-1].x + self.units[-1].width

    @property
    def housings(self) -> list[Housing]:
        return [housing for unit in self.units for housing in unit.housings]

    @property
    def spots(self) -> list[Spot]:
        return [spot for housing in self.housings for spot in housing.spots]


def train_of(machine: Machine, spots: Iterable[Spot] = ()) -> Train:
    """From the machine file as far as it says, and else from the points' names."""
    stages = stages_of(machine)
    geared = [stage for stage in stages if stage.link == Link.MESH]
    by_kind: dict[MachineKind, list[Housing]] = {kind: [] for kind in _known_kinds(machine, bool(geared))}
    for housing in _housings(machine, spots):
        by_kind.setdefault(_kind_at(housing.name, machine), []).append(housing)
    kinds = sorted(by_kind or [MachineKind.OTHER], key=lambda kind: _position(kind, by_kind))
    links = _links(kinds, stages, machine)
    units: list[Unit] = []
    for kind, link in zip(kinds, links, strict=True):
        x = units[-1].x + units[-1].width + _LINK_WIDTHS[link] if link else 0
        own = geared if kind == MachineKind.GEARBOX else []
        units.append(Unit(kind, x, by_kind.get(kind, []), link, own))
        _place_housings(units[-1], machine, drives=kind == MachineKind.MOTOR or (not link and len(kinds) > 1))
    train = Train(units)
    for number, housing in enumerate(train.housings, start=1):
        housing.number = number
    return train


def _links(kinds: Sequence[MachineKind], stages: Sequence[Stage], machine: Machine) -> list[Link | None]:
    """To each unit from the one before. A belt lies after the first unit or, behind gears, before the last."""
    links: list[Link | None] = [None, *[Link.COUPLING] * (len(kinds) - 1)]
    order = [stage.link for stage in stages] or [Link.BELT for shaft in machine.shafts if shaft.belt_order]
    for number, link in enumerate(order):
        if link == Link.BELT and len(kinds) > 1:
            links[-1 if Link.MESH in order[:number] else 1] = link
    return links


def _known_kinds(machine: Machine, is_geared: bool) -> list[MachineKind]:
    kinds = [machine.kind] if machine.kind else []
    kinds += [MachineKind(unit) for each in machine.shafts if (unit := place_named(each.name).unit) in _NAMED_SHAFTS]
    if machine.motor:
        kinds.append(MachineKind.MOTOR)
    if is_geared or machine.has_gears:
        kinds.append(MachineKind.GEARBOX)
    return kinds


def _position(kind: MachineKind, kinds: Collection[MachineKind]) -> int:
    driver = MachineKind.MOTOR if MachineKind.MOTOR in kinds else MachineKind.TURBINE
    return {driver: 0, MachineKind.GEARBOX: 1}.get(kind, 2)


def _housings(machine: Machine, spots: Iterable[Spot]) -> list[Housing]:
    bearings: Mapping[str, str] = {each.place: each.bearing.name for each in machine.bearings} | {
        each.place: "sleeve" for each in machine.sleeves
    }
    housings = {place_named(place).housing: Housing(place, name) for place, name in bearings.items()}
    under = {place_named(sensor.place).housing: sensor.bearing for sensor in machine.sensors if sensor.bearing}
    for spot in sorted(spots, key=_listed_order):
        place = place_named(spot.name)
        key = next((place_named(each).housing for each in bearings if place.is_on(place_named(each))), place.housing)
        key = place_named(under[key]).housing if key in under else key
        name = spot.name.removesuffix(f" {spot.direction}") if spot.direction else spot.name
        housings.setdefault(key, Housing(name)).spots.append(spot)
    return list(housings.values())


def _listed_order(spot: Spot) -> tuple[int, list[int]]:
    """By direction, and then by number, so that channel 10 comes after channel 9."""
    numbers = [int(number) for number in re.findall(r"\d+", spot.name)]
    return DIRECTIONS.index(spot.direction) if spot.direction else 0, numbers


def _kind_at(name: str, machine: Machine) -> MachineKind:
    place = place_named(name)
    shaft = next((each.shaft for each in machine.bearings if each.place == name), None)
    unit = place.unit or (place_named(shaft.name).unit if shaft else "")
    if unit == MachineKind.COMPRESSOR and machine.kind == MachineKind.RECIPROCATING:
        return MachineKind.RECIPROCATING
    if unit:
        return MachineKind(unit)
    if place.housing.endswith("driven") and machine.kind in (MachineKind.MOTOR, MachineKind.TURBINE):
        return MachineKind.OTHER
    if machine.motor and place.housing in _MOTOR_NUMBERS:
        return MachineKind.MOTOR
    return machine.kind or MachineKind.OTHER


def _place_housings(unit: Unit, machine: Machine, *, drives: bool) -> None:
    """By their shafts in turn. A drive end faces the coupling: on a driver's right, and on any other's left."""
    sides = {"NDE" if drives and unit.kind != MachineKind.GEARBOX else "DE": 0.0, "": 0.5}

    def side(housing: Housing) -> float:
        return sides.get(place_named(housing.name).end, 1.0)

    def shaft_number(housing: Housing) -> int:
        shaft = machine.known_shaft_at(Sensor("", housing.name))
        return machine.shafts.index(shaft) if shaft in machine.shafts and unit.stages else 0

    unit.housings.sort(key=lambda housing: (shaft_number(housing), side(housing)))
    count, length, x = len(unit.housings), unit.width - 2 * _HOUSING_X, -math.inf
    for index, housing in enumerate(unit.housings if count <= unit.width // _PIN_WIDTH else []):
        along = index / (count - 1) if count > 1 else side(housing)
        if unit.stages and machine.shafts[1:]:
            along = shaft_number(housing) / (len(machine.shafts) - 1)
        # As near to its place as the pins before and after it allow.
        x = min(max(along * length, x + _PIN_WIDTH), length - (count - 1 - index) * _PIN_WIDTH)
        housing.x = unit.x + _HOUSING_X + x
