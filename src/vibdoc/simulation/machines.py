"""Whole simulated machines, which can be recorded again and again, sound or with faults of any size."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vibdoc.core.errors import VibdocError
from vibdoc.machine.bearings import Bearing
from vibdoc.machine.components import Machine, MountedBearing, Sensor, Shaft
from vibdoc.recordings.recording import Channel, Recording
from vibdoc.simulation import parts
from vibdoc.simulation.ageing import add_age
from vibdoc.simulation.scene import Collector, Duty, Scene
from vibdoc.simulation.signatures import SIGNATURES, Site
from vibdoc.simulation.sound import add_sound_machine
from vibdoc.simulation.structure import Structure, housings_of, seeded
from vibdoc.simulation.trains import TACHOMETER, Layout, Train, random_machine

HEALTHY = "healthy"
FULL_BAND = Collector()
USUAL_DUTY = Duty()
_RATES_HZ = (12_800.0, 16_384.0, 20_480.0, 25_600.0)  # of a random case, which has `_SAMPLES` at any of them
_SAMPLES = 65_536
_MOST_DRAWS = 200


@dataclass(frozen=True)
class Defect:
    """`size` runs from 0, barely showing, to 1, grave. Below 0 the fault fades into the machine's own noise."""

    label: str
    site: Site
    size: float = 0.5

    @property
    def component(self) -> str:
        return self.site.component

    @property
    def point(self) -> str:
        return self.site.housing.place

    @property
    def points(self) -> tuple[str, ...]:
        """Every point that it would be right to name: both ends of a rotor, or both sides of a coupling."""
        return tuple(housing.place for housing in self.site.housings)


@dataclass(frozen=True)
class SimulatedMachine:
    """Any machine with a speed, bearings and sensors. `seed` fixes its structure, levels and harmless trouble.

    At an `age` of 0 it and its faults are as clean as a textbook's, and at 1 as rough as a test rig in daily use.
    """

    machine: Machine
    seed: int = 0
    age: float = 0.0

    def __post_init__(self) -> None:
        if not (self.machine.rpm and housings_of(self.machine) and self.machine.sensors):
            raise VibdocError("A machine needs an rpm, a bearing and a sensor to be simulated.")

    @cached_property
    def structure(self) -> Structure:
        return Structure(self.machine, self.seed, self.age)

    def sites(self, label: str) -> list[Site]:
        """Where this machine can have the fault with a sensor there that would show it."""
        if label not in SIGNATURES:
            raise VibdocError(f"Cannot simulate {label!r}. Choose from: {HEALTHY}, {', '.join(SIGNATURES)}.")
        signature = SIGNATURES[label]
        sensors = [sensor for sensor in self.machine.sensors if sensor.measures_vibration]

        def shows(site: Site) -> bool:
            there = [sensor for sensor in sensors if sensor.sits_on(site.housing.place)]
            directions = {sensor.direction or sensor.where.direction for sensor in there}
            return directions >= set(signature.needs) if signature.needs else any(not s.is_axial for s in there)

        return list(filter(shows, signature.sites(self.machine)))

    def defect(self, label: str, size: float = 0.5, *, at: str = "") -> Defect:
        """The fault at the point or component `at`, or else at one of the machine's own choice."""
        sites = [site for site in self.sites(label) if at in ("", site.housing.place, site.component)]
        if not sites:
            raise VibdocError(f"The {self.machine.name} has no measured place{at and ' ' + at} that can have {label}.")
        return Defect(label, sites[seeded(self.seed, "site", label).integers(len(sites))], size)

    def record(
        self,
        defects: Iterable[Defect] = (),
        *,
        collector: Collector = FULL_BAND,
        duty: Duty = USUAL_DUTY,
        seed: int = 0,
    ) -> Recording:
        """Another `seed` is another day. The stated speed is the nameplate's or the drive's, not the true one."""
        scene = Scene(self.machine, self.structure, collector, duty, (self.seed, seed))
        add_sound_machine(scene)
        if self.age:
            add_age(scene)
        for defect in defects:
            scene.begin(defect.label, defect.component, defect.point)
            SIGNATURES[defect.label].add(scene, defect.site, defect.size)
        channels = tuple(
            Channel(sensor.channel, samples, collector.unit)
            for sensor, samples in zip(scene.sensors, scene.signals(), strict=True)
        )
        rpm = round((self.machine.rpm or 0) * duty.speed, 1) if duty.final_speed is None else None
        tachometer = next((_pulses(scene, sensor) for sensor in self.machine.sensors if sensor.is_tachometer), None)
        return Recording(channels, collector.rate_hz, rpm, tachometer=tachometer)

    def true_rpm(self, duty: Duty = USUAL_DUTY) -> float:
        """With the slip at that load. On a ramp, it is the top speed."""
        return 60 * Scene(self.machine, self.structure, Collector(duration_s=0.01), duty, (self.seed, 0)).shaft_hz


def _pulses(scene: Scene, tachometer: Sensor) -> Channel:
    volts = 5 * np.clip((parts.wave(scene.turns * tachometer.pulses + 0.25) - 0.9) / 0.05, 0, 1)
    return Channel(tachometer.channel, volts[: scene.samples], "V")


@dataclass(frozen=True)
class Case:
    """A simulated machine with one fault or none, and how it was run and recorded."""

    simulated: SimulatedMachine
    defect: Defect | None
    collector: Collector
    duty: Duty

    @property
    def machine(self) -> Machine:
        return self.simulated.machine

    @property
    def label(self) -> str:
        return self.defect.label if self.defect else HEALTHY

    @cached_property
    def recording(self) -> Recording:
        return self.again(self.defect.size if self.defect else None, seed=0)

    @cached_property
    def baseline(self) -> Recording:
        """The same machine on another day, when it was sound."""
        return self.again(None, seed=1)

    def again(self, size: float | None, *, seed: int) -> Recording:
        """On another day, with the fault at this size, or sound for None."""
        defects = [replace(self.defect, size=size)] if self.defect and size is not None else []
        return self.simulated.record(defects, collector=self.collector, duty=self.duty, seed=seed)


def machine_for(
    labels: Iterable[str],
    seed: int,
    *,
    train: Train | None = None,
    layout: Layout | None = None,
    rpm: float | None = None,
    bearing: Bearing | None = None,
    tachometer: bool = False,
) -> SimulatedMachine:
    """A random machine that can have all these faults. What is not given is drawn without regard to them."""
    faults = [label for label in labels if label != HEALTHY]
    rng = seeded(seed, "machine", *faults)
    for _ in range(_MOST_DRAWS):
        machine = random_machine(
            rng,
            Train(train or rng.choice(list(Train))),
            Layout(layout or rng.choice(list(Layout), p=[0.2, 0.35, 0.1, 0.35])),
            rpm=rpm,
            bearing=bearing,
            variable_speed=tachometer,
        )
        if tachometer:
            machine = replace(machine, sensors=(*machine.sensors, TACHOMETER))
        simulated = SimulatedMachine(machine, int(rng.integers(2**31)))
        if all(simulated.sites(label) for label in faults):
            return simulated
    raise VibdocError(
        f"No such {train or 'machine'} with these sensors can have {' and '.join(faults)}. "
        "Choose another train or other sensors, or leave them open."
    )


def plain_machine(bearing: Bearing, rpm: float, seed: int = 0) -> SimulatedMachine:
    """Two coupled shafts and one sensor, of which a user would give only the speed and the bearing."""
    driver, driven = Shaft("driver"), Shaft("driven")
    bearings = MountedBearing("MDE", bearing, driver), MountedBearing("PDE", bearing, driven)
    sensor = Sensor("acceleration", "MDE", "horizontal", bearing="MDE")
    return SimulatedMachine(Machine(rpm=rpm, shafts=(driver, driven), bearings=bearings, sensors=(sensor,)), seed)


def random_case(
    seed: int,
    label: str = HEALTHY,
    *,
    size: float | None = None,
    train: Train | None = None,
    layout: Layout | None = None,
    collector: Collector | None = None,
    ramp: bool = False,
    age: float = 0.0,
) -> Case:
    """A random machine with this fault. With `ramp`, its speed changes by 10 to 50%, and it has a tachometer."""
    simulated = replace(machine_for([label], seed, train=train, layout=layout, tachometer=ramp), age=age)
    rng = seeded(simulated.seed, "case")
    drawn_size, load, speed, rate_hz = rng.random(), rng.uniform(0.4, 1), rng.uniform(0.55, 1), rng.choice(_RATES_HZ)
    if ramp:
        ends = rng.permutation([1, rng.uniform(0.5, 0.9)])
        duty = Duty(load, float(ends[0]), float(ends[1]))
    else:
        duty = Duty(load, speed if simulated.machine.has_drive else 1.0)
    defect = None if label == HEALTHY else simulated.defect(label, drawn_size if size is None else size)
    return Case(simulated, defect, collector or Collector(float(rate_hz), _SAMPLES / float(rate_hz)), duty)
