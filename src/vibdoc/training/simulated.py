"""Simulated machines as the networks meet them: in every form, with or without a machine file, unit and baseline."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from tqdm import tqdm

from vibdoc.core.labels import Condition, Severity
from vibdoc.core.processes import process_pool
from vibdoc.detectors.bearing import LOCATED
from vibdoc.machine.components import Machine, MountedBearing, Sensor
from vibdoc.recordings.measurement import Measurement, measure
from vibdoc.recordings.recording import Recording
from vibdoc.recordings.settings import Settings
from vibdoc.simulation.ageing import random_age
from vibdoc.simulation.machines import Case, machine_for, random_case
from vibdoc.simulation.parts import log_uniform
from vibdoc.simulation.scene import Collector
from vibdoc.simulation.signatures import SIGNATURES
from vibdoc.simulation.trains import Layout, Train
from vibdoc.training.judge_examples import SIMULATED, Form, forms_of, in_form
from vibdoc.training.sightings import GRADES, Sighting, regained, sighted

# `abnormal` is what is left when nothing can be named, so no network learns it. Nor does one learn a fault that only
# two directions of one housing tell from unbalance, since few of the examples have both.
FAULTS = [label for label, each in SIGNATURES.items() if label != Condition.ABNORMAL and len(each.needs) < 2]
MOST_SENSORS = 6
# Shares of the examples.
SOUND, WITH_BASELINE, WITH_UNIT, ROUTE_COLLECTOR = 0.3, 0.4, 0.75, 0.2
ALSO_IN = {Form.SPECTRA: 0.3, Form.WIRELESS: 0.1}
ONE_SPECTRUM = 0.3  # of the routes: they store only the velocity or only the envelope
# Faults too faint to see are taught too, so that a probability says how often such a signal is a fault's.
FAINTEST = -0.3
_LONE_SAMPLES, _FIRST_LONE_SEED = 32_768, 2**20
_COMMON = (*LOCATED[:3], "unbalance", "misalignment", "looseness")


@dataclass(frozen=True)
class Truth:
    """A measurement, its fault, and the channels where that is; None for all of them."""

    measurement: Measurement
    label: str
    grade: Severity
    channels: list[str] | None = None

    def sighted(self, machine: str) -> list[Sighting]:
        return sighted(machine, self.measurement, self.label, self.grade, self.channels)


def _collector(rng: np.random.Generator) -> Collector:
    if rng.random() < ROUTE_COLLECTOR:
        return Collector.route(float(rng.choice([1000, 2000, 5000])), int(rng.choice([4096, 8192, 16_384])))
    rate_hz = float(rng.choice([10_000, 12_000, 20_000, 25_600]))
    return Collector(rate_hz, min(log_uniform(rng, 0.8, 8), 80_000 / rate_hz))


def in_some_forms(
    rng: np.random.Generator, now: Recording, before: Recording | None, machine: Machine
) -> Iterator[Measurement]:
    """As it is, and now and then also as a route's spectra or a wireless sensor's message."""
    for form in forms_of(now):
        if rng.random() < ALSO_IN.get(form, 1):
            signals = in_form(form, now, machine, before).signals
            if form == Form.SPECTRA and rng.random() < ONE_SPECTRUM:
                is_envelope = rng.random() < 0.5
                signals = tuple(each for each in signals if each.channel.envelope == is_envelope)
            yield Measurement(signals)


def _as_told(rng: np.random.Generator, case: Case) -> Machine:
    """Many users give only the bearing, or nothing."""
    machine, told = case.machine, rng.random()
    if told < 0.55 or (case.label in LOCATED and len({each.shaft.ratio for each in machine.bearings}) > 1):
        return machine
    own = [each for each in machine.bearings if case.defect and each.place == case.defect.point]
    flagged = [MountedBearing("bearing", each.bearing) for each in (own or machine.bearings)[:1]]
    return Machine(bearings=tuple(flagged) if told < 0.85 else ())


def drawn_fault(rng: np.random.Generator) -> tuple[str, float]:
    """A label, which may be `healthy`, and a size."""
    weights = np.array([3 if label in _COMMON else 1 for label in FAULTS])
    label = "healthy" if rng.random() < SOUND else str(rng.choice(FAULTS, p=weights / weights.sum()))
    return label, rng.uniform(FAINTEST, 1)


def simulated_truths(seed: int) -> Iterator[Truth]:
    """One random machine: its waveforms, and now and then another form of them."""
    rng = np.random.default_rng([seed, 4])
    label, size = drawn_fault(rng)
    case = random_case(seed, label, size=size, collector=_collector(rng), age=random_age(rng))
    another_day = replace(case, duty=replace(case.duty, load=rng.uniform(0.4, 1)))
    before = another_day.baseline if rng.random() < WITH_BASELINE else None
    return truths_of(rng, case, case.recording, before)


def truths_of(rng: np.random.Generator, case: Case, now: Recording, before: Recording | None) -> Iterator[Truth]:
    """A recording of a case and its baseline, as users might give them."""
    keep_unit, gain = rng.random() < WITH_UNIT, rng.lognormal(0, 0.2)
    # A sensor is never mounted twice alike.
    before = before and regained(before, gain * rng.lognormal(0, 0.15), keep_unit=keep_unit)
    now, machine = regained(now, gain, keep_unit=keep_unit), _as_told(rng, case)
    near = [s.channel for s in case.machine.sensors if not case.defect or any(map(s.sits_on, case.defect.points))]
    names = sorted(rng.permutation([each.name for each in now.channels]), key=lambda name: name not in near)
    grade = GRADES[int(np.searchsorted([0.25, 0.65], case.defect.size if case.defect else 0))]
    is_unplaced = not machine.sensors and rng.random() < 0.7  # nor do their channels' names say where the sensors are
    for measurement in in_some_forms(rng, now, before, machine):
        signals = sorted(measurement.signals, key=lambda signal: names.index(signal.channel.name))[:MOST_SENSORS]
        if is_unplaced:
            signals = [replace(each, sensor=Sensor(str(names.index(each.channel.name)))) for each in signals]
        yield Truth(Measurement(tuple(signals)), case.label, grade, near)


def _lone_bearing(seed: int) -> Iterator[Truth]:
    """A short reading of one sensor, mostly on a damaged race or element. It costs a third of a whole machine."""
    rng = np.random.default_rng([seed, 5])
    label, collector = "healthy" if rng.random() < SOUND else str(rng.choice(LOCATED[:3])), _collector(rng)
    collector = replace(collector, duration_s=min(collector.duration_s, _LONE_SAMPLES / collector.rate_hz))
    size, age = rng.uniform(FAINTEST, 1), random_age(rng)
    case = random_case(_FIRST_LONE_SEED + seed, label, size=size, layout=Layout.ONE, collector=collector, age=age)
    return truths_of(rng, case, case.recording, case.baseline if rng.random() < WITH_BASELINE else None)


def _sightings(draw: Callable[[int], Iterator[Truth]], seed: int) -> list[Sighting]:
    return [sighting for truth in draw(seed) for sighting in truth.sighted(SIMULATED)]


def simulated_sightings(seeds: Sequence[int], *, lone_bearings: bool = False) -> list[Sighting]:
    """Of a random machine for each seed, or of one bearing of it."""
    sightings = partial(_sightings, _lone_bearing if lone_bearings else simulated_truths)
    with process_pool() as pool:
        each = tqdm(pool.map(sightings, seeds, chunksize=25), "simulating", len(seeds), mininterval=5)
        return [sighting for found in each for sighting in found]


def one_machine_again(seed: int, recordings: int) -> list[Sighting]:
    """One pump on many days, sound and with each fault that it can have, as the paper's one rig is."""
    simulated, rng = machine_for([], seed, train=Train.PUMP, layout=Layout.ROUTE), np.random.default_rng(seed)
    sightings = []
    for label in ("healthy", *(fault for fault in FAULTS if simulated.sites(fault))):
        for day in range(recordings):
            defects = [] if label == "healthy" else [simulated.defect(label, rng.uniform(0.3, 0.9))]
            measurement = measure(simulated.record(defects, seed=day), Settings(machine=simulated.machine))
            near = [s.channel for s in simulated.machine.sensors if all(s.sits_on(each.point) for each in defects)]
            sightings += sighted(SIMULATED, measurement, label, Severity.MODERATE, near)
    return sightings
