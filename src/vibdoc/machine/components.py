"""A machine and its parts: shafts, bearings, gears, the motor and the sensors."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from vibdoc.machine.bearings import Bearing
from vibdoc.machine.places import AXIAL, DRIVEN, RADIAL_DIRECTIONS, Place, direction_named, place_named, with_direction
from vibdoc.machine.tested import Tested

SEU = "seu"  # the name of the shipped machine file
# Ratios in a machine file are rounded: speeds within this share of each other are the same.
SAME_SPEED = 0.01
_PLANET_SIDEBANDS = 6  # carrier orders to either side of a mesh harmonic, within which its lines lie
_MOST_LOBES = 6  # a compressor with more `vanes` has an impeller, not screws or lobes


class MachineKind(StrEnum):
    MOTOR = "motor"
    PUMP = "pump"
    FAN = "fan"
    COMPRESSOR = "compressor"
    RECIPROCATING = "reciprocating"
    GEARBOX = "gearbox"
    TURBINE = "turbine"
    GENERATOR = "generator"
    CONVEYOR = "conveyor"
    MILL = "mill"
    MIXER = "mixer"
    CRUSHER = "crusher"
    CENTRIFUGE = "centrifuge"
    OTHER = "other"


WIDEST_BELT_RATIO = 4.0
_OFTEN_GEARED = (MachineKind.GEARBOX, MachineKind.CONVEYOR, MachineKind.MILL, MachineKind.MIXER, MachineKind.OTHER)


class SensorKind(StrEnum):
    VIBRATION = "vibration"
    TACHOMETER = "tachometer"
    TORQUE = "torque"
    TEMPERATURE = "temperature"
    CURRENT = "current"
    PRESSURE = "pressure"
    OTHER = "other"


class Link(StrEnum):
    """How vibration passes between two sensors."""

    HOUSING = "same housing"
    SHAFT = "same shaft"
    COUPLING = "coupling"
    BELT = "belt"
    MESH = "mesh"


@dataclass(frozen=True)
class Shaft:
    name: str = "shaft"
    ratio: float = 1.0  # to the shaft whose speed is stated
    vanes: int | None = None  # or blades, lobes or pistons
    belt_order: float | None = None  # trips of the belt in one turn of this shaft


@dataclass(frozen=True)
class Motor:
    poles: int | None = None
    rotor_bars: int | None = None
    drive: bool = False  # fed by a variable-frequency drive, so its supply is not at the mains' frequency
    shaft: Shaft = Shaft()


@dataclass(frozen=True)
class MountedBearing:
    place: str
    bearing: Bearing
    shaft: Shaft = Shaft()


@dataclass(frozen=True)
class Sleeve:
    place: str
    shaft: Shaft = Shaft()


@dataclass(frozen=True)
class Gear:
    name: str
    teeth: int
    shaft: Shaft = Shaft()

    @property
    def mesh_order(self) -> float:
        """In multiples of the machine's stated speed."""
        return self.teeth * self.shaft.ratio

    def meshes_with(self, other: "Gear") -> bool:
        return self.shaft != other.shaft and math.isclose(self.mesh_order, other.mesh_order, rel_tol=SAME_SPEED)


@dataclass(frozen=True)
class PlanetaryStage:
    """The sun is on `shaft` and the ring is fixed. Orders are multiples of the machine's stated speed."""

    name: str
    sun: int
    planet: int
    ring: int
    planets: int
    shaft: Shaft = Shaft()

    @property
    def carrier_order(self) -> float:
        return self.shaft.ratio * self.sun / (self.sun + self.ring)

    @property
    def mesh_order(self) -> float:
        return self.ring * self.carrier_order

    def carrier_orders_near(self, harmonic: int) -> list[int]:
        """The lines that stand for a harmonic of the mesh, in multiples of the carrier's speed.

        A fixed sensor hears the planets pass in turn, and their sum keeps only the orders that their count divides.
        So the mesh's own line is often missing.
        """
        centre = harmonic * self.ring
        return [k for k in range(centre - _PLANET_SIDEBANDS, centre + _PLANET_SIDEBANDS + 1) if k % self.planets == 0]

    def drives(self, shaft: Shaft) -> bool:
        """Whether that shaft is the carrier's."""
        return math.isclose(self.carrier_order, shaft.ratio, rel_tol=SAME_SPEED)

    @property
    def tooth_orders(self) -> dict[str, float]:
        """How often one tooth of each gear comes into mesh. A planet's meets the sun and the ring once each a turn."""
        return {
            "sun": self.planets * self.mesh_order / self.sun,
            "planet": self.mesh_order / self.planet,
            "ring": self.planets * self.mesh_order / self.ring,
        }


@dataclass(frozen=True)
class Sensor:
    """`is_axial` and `is_radial` are both false where neither `direction` nor the point's name tells."""

    channel: str
    place: str = ""
    direction: str = ""
    kind: SensorKind = SensorKind.VIBRATION
    bearing: str = ""
    pulses: int = 1  # of a tachometer, in one turn

    def __post_init__(self) -> None:
        object.__setattr__(self, "direction", direction_named(self.direction))

    @property
    def name(self) -> str:
        return with_direction(self.place, self.direction) or f"channel {self.channel}"

    @property
    def where(self) -> Place:
        return place_named(self.place or self.bearing or self.channel)

    @property
    def is_placed(self) -> bool:
        """Whether anything says where it is, beyond a channel's number or an arbitrary name."""
        return bool(self.place or self.bearing or self.where.unit or self.where.end or self.where.direction)

    @property
    def measures_vibration(self) -> bool:
        return self.kind == SensorKind.VIBRATION

    @property
    def is_tachometer(self) -> bool:
        return self.kind == SensorKind.TACHOMETER

    @property
    def is_axial(self) -> bool:
        return (self.direction or self.where.direction) == AXIAL

    @property
    def is_radial(self) -> bool:
        return (self.direction or self.where.direction) in RADIAL_DIRECTIONS

    def sits_on(self, bearing_place: str) -> bool:
        if self.bearing:
            return self.bearing == bearing_place
        return self.where.is_on(place_named(bearing_place))


@dataclass(frozen=True)
class Machine:
    name: str = ""
    kind: MachineKind | None = None
    power_kw: float | None = None
    rpm: float | None = None
    mains_hz: float | None = None
    motor: Motor | None = None
    shafts: tuple[Shaft, ...] = ()
    bearings: tuple[MountedBearing, ...] = ()  # the rolling ones
    sleeves: tuple[Sleeve, ...] = ()
    gears: tuple[Gear, ...] = ()
    planetary: tuple[PlanetaryStage, ...] = ()
    sensors: tuple[Sensor, ...] = ()
    links: tuple[tuple[int, int], ...] = ()  # positions in `sensors`
    iso_group: int | None = None
    iso_support: str | None = None
    iso_category: int | None = None  # of a pump, in ISO 10816-7
    alarms: Mapping[str, float] = field(default_factory=dict)
    natural_hz: tuple[float, ...] = ()  # a plant adds those that its field tests have measured
    tested: tuple[Tested, ...] = ()  # and what they have lately said of its faults, oldest first

    @property
    def main_shaft(self) -> Shaft:
        """The shaft whose speed is stated."""
        return next((shaft for shaft in self.shafts if shaft.ratio == 1), Shaft())

    @property
    def has_gears(self) -> bool:
        return bool(self.gears or self.planetary)

    @property
    def may_have_gears(self) -> bool:
        """It has some, or is of a kind that often has, though its file lists none."""
        return self.has_gears or self.kind is None or self.kind in _OFTEN_GEARED

    @property
    def may_have_a_belt(self) -> bool:
        """It has one, or is a fan at another speed than its motor's, with no gears and a ratio that pulleys give."""
        ratios = [shaft.ratio for shaft in self.shafts] or [1.0]
        is_belted_fan = self.kind == MachineKind.FAN and 1 < max(ratios) / min(ratios) <= WIDEST_BELT_RATIO
        return any(shaft.belt_order for shaft in self.shafts) or (is_belted_fan and not self.has_gears)

    @property
    def has_drive(self) -> bool:
        return bool(self.motor and self.motor.drive)

    @property
    def geared_shafts(self) -> list[Shaft]:
        return [gear.shaft for gear in self.gears] + [stage.shaft for stage in self.planetary]

    @property
    def runs_smoothly(self) -> bool:
        """Nothing knocks in a sound machine of these kinds."""
        return self.kind in (MachineKind.MOTOR, MachineKind.PUMP, MachineKind.FAN)

    @property
    def is_positive_displacement(self) -> bool:
        """Pistons, screws and lobes pulse and strike by nature."""
        lobed = any(shaft.vanes and shaft.vanes <= _MOST_LOBES for shaft in self.shafts)
        return self.kind == MachineKind.RECIPROCATING or (self.kind == MachineKind.COMPRESSOR and lobed)

    def bearings_at(self, sensor: Sensor | None) -> tuple[MountedBearing, ...]:
        """The rolling bearings that the sensor sits on, or else those that are not known to be on another shaft."""
        if sensor is None:
            return self.bearings
        own = tuple(mounted for mounted in self.bearings if sensor.sits_on(mounted.place))
        if own or self.sleeve_at(sensor):
            return own
        shaft, unit = self.known_shaft_at(sensor), sensor.where.unit
        return tuple(
            mounted
            for mounted in self.bearings
            if shaft in (None, mounted.shaft) or mounted.shaft not in self.shafts
            if not unit or place_named(mounted.place).unit in ("", unit)
        )

    def sleeve_at(self, sensor: Sensor) -> Sleeve | None:
        return next((sleeve for sleeve in self.sleeves if sensor.sits_on(sleeve.place)), None)

    def shaft_at(self, sensor: Sensor | None) -> Shaft:
        """The shaft under the sensor, by its bearing or else by its place's name. Failing both, the main shaft."""
        return (self.known_shaft_at(sensor) if sensor else None) or self.main_shaft

    def known_shaft_at(self, sensor: Sensor) -> Shaft | None:
        supports: list[MountedBearing | Sleeve] = [*self.bearings, *self.sleeves]
        by_bearing = [support.shaft for support in supports if sensor.sits_on(support.place)]
        names = (sensor.where.housing, sensor.where.unit, DRIVEN if sensor.where.is_driven else None)
        by_name = [shaft for shaft in self.shafts if place_named(shaft.name).housing in names]
        return next(iter(by_bearing + by_name), None)

    def link_between(self, first: Sensor, second: Sensor) -> Link | None:
        """From the machine file as far as it says, and else a guess from names such as MDE, MNDE and PDE."""
        here, there = first.where, second.where
        if here.housing == there.housing or (first.bearing and first.bearing == second.bearing):
            return Link.HOUSING
        one, other = self.known_shaft_at(first), self.known_shaft_at(second)
        if one and other and one != other:
            link = self._link_of_shafts(one, other)
        elif here.unit and there.unit and here.unit != there.unit and not self.links:
            link = Link.BELT if any(shaft.belt_order for shaft in self.shafts) else Link.COUPLING
        elif (one and other) or (here.unit == there.unit and here.end and there.end):
            link = Link.SHAFT
        else:
            link = None
        listed = [{self.sensors[a].channel, self.sensors[b].channel} for a, b in self.links]
        return link or (Link.COUPLING if {first.channel, second.channel} in listed else None)

    def _link_of_shafts(self, one: Shaft, other: Shaft) -> Link | None:
        if any(a.shaft == one and b.shaft == other and a.meshes_with(b) for a in self.gears for b in self.gears):
            return Link.MESH
        for sun, carrier in ((one, other), (other, one)):
            if any(stage.shaft == sun and stage.drives(carrier) for stage in self.planetary):
                return Link.MESH
        if one.belt_order or other.belt_order:
            return Link.BELT
        return Link.COUPLING if math.isclose(one.ratio, other.ratio, rel_tol=SAME_SPEED) else None

    def known_lines_hz(self, shaft_hz: float) -> dict[str, float]:
        """Lines that this machine makes when it is sound: mesh, vane pass, belt, rotor bar pass and mains."""
        meshing: list[Gear | PlanetaryStage] = [*self.gears, *self.planetary]
        orders = {f"{gear.name} mesh": gear.mesh_order for gear in meshing}
        orders |= {f"{stage.name} planet pass": stage.planets * stage.carrier_order for stage in self.planetary}
        for shaft in self.shafts:
            if shaft.ratio != 1:
                orders[f"{shaft.name} 1×"] = shaft.ratio
            if shaft.vanes:
                orders[f"{shaft.name} vane pass"] = shaft.vanes * shaft.ratio
            if shaft.belt_order:
                orders[f"{shaft.name} belt"] = shaft.belt_order * shaft.ratio
        if self.motor and self.motor.rotor_bars:
            orders["rotor bar pass"] = self.motor.rotor_bars * self.motor.shaft.ratio
        lines = {name: order * shaft_hz for name, order in orders.items()}
        if self.mains_hz:
            lines |= {"mains": self.mains_hz, "twice mains": 2 * self.mains_hz}
        return lines
