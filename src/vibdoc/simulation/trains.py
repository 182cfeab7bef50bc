"""Random machine trains, as a plant has them: a motor, what it drives, and the sensors on both."""

from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from math import gcd

import numpy as np

from vibdoc.machine.bearings import Bearing, from_geometry, from_orders
from vibdoc.machine.components import (
    Gear,
    Machine,
    MachineKind,
    Motor,
    MountedBearing,
    PlanetaryStage,
    Sensor,
    SensorKind,
    Shaft,
    Sleeve,
)
from vibdoc.simulation.parts import log_uniform
from vibdoc.simulation.structure import AXES, housings_of

TACHOMETER = Sensor("tachometer", kind=SensorKind.TACHOMETER)
_MOTOR = Shaft("motor")
_SLIP = (0.007, 0.035)  # of an induction motor at its rated load


class Train(StrEnum):
    MOTOR = "motor"
    PUMP = "pump"
    FAN = "fan"
    GEARBOX = "gearbox"
    PLANETARY = "planetary"
    SLEEVE = "sleeve"
    SCREW = "screw"
    PISTON = "piston"


class Layout(StrEnum):
    ONE = "one"  # a single radial sensor
    ROUTE = "route"  # horizontal at every bearing, and axial at each drive end
    TRIAXIAL = "triaxial"  # three directions at every bearing
    SOME = "some"  # two to eight, anywhere


# A train's components, and its housings from the motor's free end onwards, each with its shaft.
Design = tuple[Machine, dict[str, Shaft]]


def random_machine(
    rng: np.random.Generator,
    train: Train,
    layout: Layout,
    *,
    rpm: float | None = None,
    bearing: Bearing | None = None,
    variable_speed: bool = False,
) -> Machine:
    """`rpm` is the motor's nameplate speed, and `bearing` is fitted everywhere; both are random unless given."""
    machine, housings = _DESIGNS[train](rng)
    motor_shaft = machine.shafts[0]
    housings = {"MNDE": motor_shaft, "MDE": motor_shaft} | housings
    if train == Train.SLEEVE:
        machine = replace(machine, sleeves=tuple(Sleeve(place, shaft) for place, shaft in housings.items()))
    else:
        fitted = [MountedBearing(place, bearing or _bearing(rng, place), shaft) for place, shaft in housings.items()]
        machine = replace(machine, bearings=tuple(fitted))

    mains_hz, poles, on_mains_rpm = _supply(rng, train, rpm)
    needs_drive = variable_speed or on_mains_rpm is None
    rotor_bars = int(rng.integers(14, 36)) * 2
    power_kw = round(log_uniform(rng, 320, 3000) if train == Train.SLEEVE else log_uniform(rng, 3, 500), 1)
    machine = replace(
        machine,
        name=f"simulated {train}",
        rpm=rpm or on_mains_rpm,
        mains_hz=mains_hz,
        motor=Motor(poles, rotor_bars, bool(rng.random() < 0.25) or needs_drive, motor_shaft),
        power_kw=power_kw,
        iso_support=str(rng.choice(["rigid", "flexible"], p=[0.7, 0.3])),
    )
    return replace(machine, sensors=_sensors(rng, machine, layout))


def _supply(rng: np.random.Generator, train: Train, rpm: float | None) -> tuple[float, int, float | None]:
    """The mains, the poles, and the speed that they give. That is None where no motor on the mains runs at `rpm`."""
    if rpm is None:
        mains_hz, poles = float(rng.choice([50, 60])), int(rng.choice([2, 4, 6, 8], p=[0.3, 0.45, 0.18, 0.07]))
        if train in (Train.SLEEVE, Train.SCREW):  # these are built to run fast
            poles = 2 if poles != 4 else 4
        return mains_hz, poles, float(round(120 * mains_hz / poles * (1 - log_uniform(rng, *_SLIP))))
    for mains_hz in (50.0, 60.0):
        for poles in (2, 4, 6, 8):
            if 0 < 1 - rpm * poles / (120 * mains_hz) < 2 * _SLIP[1]:
                return mains_hz, poles, rpm
    return 50.0, 2 if rpm > 2200 else 4, None


def random_bearing(rng: np.random.Generator) -> Bearing:
    elements = int(np.rint(log_uniform(rng, 6.6, 24)))
    ratio = min(rng.uniform(1.4, 2.3) / elements, 0.32)
    angle = rng.choice([0, 0, 0, 15, 30])
    return from_geometry("random", elements=elements, element_diameter=ratio, pitch_diameter=1, contact_angle_deg=angle)


def _bearing(rng: np.random.Generator, place: str) -> Bearing:
    drawn = random_bearing(rng)
    return from_orders([round(order, 4) for order in (drawn.bpfo, drawn.bpfi, drawn.bsf, drawn.ftf)], place)


def _sensors(rng: np.random.Generator, machine: Machine, layout: Layout) -> tuple[Sensor, ...]:
    everywhere = [(housing.place, axis) for housing in housings_of(machine) for axis in AXES]
    if layout == Layout.ONE:
        radial = [(place, axis) for place, axis in everywhere if axis != "axial"]
        chosen = [radial[rng.integers(len(radial))]]
    elif layout == Layout.ROUTE:
        chosen = [
            (place, axis)
            for place, axis in everywhere
            if axis == "horizontal" or (axis == "axial" and place[1:] == "DE")
        ]
    elif layout == Layout.SOME:
        count = rng.integers(2, min(len(everywhere), 8) + 1)
        chosen = [everywhere[index] for index in sorted(rng.choice(len(everywhere), count, replace=False))]
    else:
        chosen = everywhere
    return tuple(Sensor(f"{place}-{axis[0].upper()}", place, axis, bearing=place) for place, axis in chosen)


def _motor(rng: np.random.Generator) -> Design:
    return Machine(kind=MachineKind.MOTOR, shafts=(_MOTOR,)), {}


def _driven(kind: MachineKind, shaft: Shaft, motor: Shaft = _MOTOR) -> Design:
    initial = shaft.name[0].upper()
    return Machine(kind=kind, shafts=(motor, shaft)), {f"{initial}DE": shaft, f"{initial}NDE": shaft}


def _belt_driven(rng: np.random.Generator, kind: MachineKind, shaft: Shaft) -> Design:
    # The belt is two and a half to five times as long as the way round the larger pulley.
    belt_order = round(min(shaft.ratio, 1) / rng.uniform(2.5, 5), 4)
    return _driven(kind, shaft, replace(_MOTOR, belt_order=belt_order))


def _pump(rng: np.random.Generator) -> Design:
    return _driven(MachineKind.PUMP, Shaft("pump", vanes=int(rng.integers(3, 10))))


def _fan(rng: np.random.Generator) -> Design:
    ratio = rng.uniform(0.55, 0.9) if rng.random() < 0.8 else rng.uniform(1.1, 1.4)
    return _belt_driven(rng, MachineKind.FAN, Shaft("fan", round(ratio, 4), vanes=int(rng.integers(6, 17))))


def _sleeve(rng: np.random.Generator) -> Design:
    return _driven(MachineKind.COMPRESSOR, Shaft("compressor", vanes=int(rng.integers(11, 20))))


def _screw(rng: np.random.Generator) -> Design:
    return _driven(MachineKind.COMPRESSOR, Shaft("compressor", vanes=int(rng.integers(4, 7))))


def _piston(rng: np.random.Generator) -> Design:
    crank = Shaft("pump", vanes=int(rng.choice([2, 3, 3, 5])))
    if rng.random() < 0.5:
        return _driven(MachineKind.RECIPROCATING, crank)
    return _belt_driven(rng, MachineKind.RECIPROCATING, replace(crank, ratio=round(rng.uniform(0.35, 0.6), 4)))


def _reduction(rng: np.random.Generator, shaft: Shaft, onto: str, prefix: str, most: float) -> tuple[Gear, Gear]:
    """A pinion and its wheel. Designers avoid a common factor, so that every tooth meets every other."""
    pinion = int(rng.integers(15, 38))
    wheel = round(pinion * rng.uniform(1.4, most))
    while gcd(pinion, wheel) > 1:
        wheel += 1
    driven = Shaft(onto, shaft.ratio * pinion / wheel)
    return Gear(f"{prefix}pinion", pinion, shaft), Gear(f"{prefix}wheel", wheel, driven)


def _gearbox(rng: np.random.Generator) -> Design:
    first = Shaft("input")
    gears: tuple[Gear, ...]
    if rng.random() < 0.7:
        gears = _reduction(rng, first, "output", "", 4.5)
        housings = {"GDE": first, "GNDE": first, "GOUT": gears[1].shaft}
    else:
        gears = _reduction(rng, first, "intermediate", "first ", 2.6)
        gears += _reduction(rng, gears[1].shaft, "output", "second ", 2.6)
        housings = {"GDE": first, "GMID": gears[1].shaft, "GOUT": gears[3].shaft}
    shafts = (_MOTOR, *dict.fromkeys(housings.values()))
    return Machine(kind=MachineKind.GEARBOX, shafts=shafts, gears=gears), housings


def _planetary(rng: np.random.Generator) -> Design:
    first, planets = Shaft("input"), int(rng.choice([3, 3, 4, 5]))
    sun = int(rng.integers(17, 33))
    planet = round(sun * rng.uniform(0.8, {3: 2.2, 4: 1.5, 5: 1.0}[planets]))
    while planet == sun or 2 * (sun + planet) % planets:  # evenly spaced planets must divide sun + ring
        planet += 1
    stage = PlanetaryStage("stage 1", sun, planet, sun + 2 * planet, planets, first)
    carrier = Shaft("output", stage.carrier_order)
    machine = Machine(kind=MachineKind.GEARBOX, shafts=(_MOTOR, first, carrier), planetary=(stage,))
    return machine, {"GDE": first, "GOUT": carrier}


_DESIGNS: dict[Train, Callable[[np.random.Generator], Design]] = {
    Train.MOTOR: _motor,
    Train.PUMP: _pump,
    Train.FAN: _fan,
    Train.GEARBOX: _gearbox,
    Train.PLANETARY: _planetary,
    Train.SLEEVE: _sleeve,
    Train.SCREW: _screw,
    Train.PISTON: _piston,
}
