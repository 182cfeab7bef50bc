"""Real machines as the networks learn them: whole, in excerpts, and as the background of simulated faults."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, cycle
from zlib import crc32

import numpy as np
from scipy.signal import resample_poly
from tqdm import tqdm

from vibdoc.core.labels import Condition, Severity
from vibdoc.core.processes import process_pool
from vibdoc.recordings.recording import Recording
from vibdoc.simulation.ageing import random_age
from vibdoc.simulation.machines import Case, machine_for
from vibdoc.simulation.scene import Collector, Duty
from vibdoc.training.judge_examples import forms_of, in_form
from vibdoc.training.real import Labelled, recording_of
from vibdoc.training.sightings import GRADES, Sighting, first_points, regained, sighted
from vibdoc.training.simulated import WITH_BASELINE, drawn_fault, in_some_forms, truths_of

EXCERPTS, SOUND_EXCERPTS = 12, 36  # sound recordings are few
_GRADES = {"light": Severity.MINOR, "very_light": Severity.MINOR, "heavy": Severity.SEVERE} | {
    str(grade): grade for grade in GRADES
}
BACKGROUNDS = 80  # simulated machines that are laid over each real one's sound recordings
_BACKGROUND_SAMPLES = 32_768


def _excerpts(rng: np.random.Generator, recordings: list[Recording]) -> list[Recording]:
    """A stretch of each, all with the same length, bandwidth, added noise and gain, and now and then with no unit."""
    revolutions, noise, about_hz = rng.uniform(25, 150), rng.choice([0, 0.05, 0.3]), rng.choice([12e3, 25e3, np.inf])
    gain, keep_unit, excerpts = rng.lognormal(0, 0.3), rng.random() < 0.75, []
    for recording in recordings:
        length = min(int(revolutions * 60 / (recording.rpm or 1500) * recording.rate_hz), recording.length)
        start, decimation = rng.integers(recording.length - length + 1), max(round(recording.rate_hz / about_hz), 1)
        channels = []
        for channel in recording.channels:
            samples = channel.samples[start : start + length].astype(np.float32)
            samples += noise * samples.std() * rng.standard_normal(length, np.float32) - samples.mean()
            channels.append(replace(channel, samples=resample_poly(samples, 1, decimation)))
        rpm = recording.rpm and recording.rpm * (1 + rng.normal(0, 0.005))
        cut = replace(recording, channels=tuple(channels), rate_hz=recording.rate_hz / decimation, rpm=rpm)
        excerpts.append(regained(cut, gain, keep_unit=keep_unit))
    return excerpts


def _sightings(labelled: Labelled) -> list[Sighting]:
    """The whole recording in every form, then excerpts, with and without a baseline and the geometry."""
    whole, label, rng = labelled.measured(), labelled.label, np.random.default_rng(labelled.row.line)
    stated = _GRADES.get(labelled.row.cells.get("severity", ""))
    recording, is_sound = whole.recordings[0], label == Condition.HEALTHY
    found = [
        replace(each, whole=form)
        for form in forms_of(recording)
        for each in sighted(labelled.machine, in_form(form, recording, whole.machine), label, stated or GRADES[1])
    ]
    # To learn what no change looks like, another stretch of a sound recording will do.
    twin = recording_of(labelled.twin) if labelled.twin else recording if is_sound else None
    for _ in range(SOUND_EXCERPTS if is_sound else EXCERPTS):
        now, *before = _excerpts(rng, [recording, twin] if twin and rng.random() < 0.5 else [recording])
        machine = whole.machine if rng.random() < 0.8 else replace(whole.machine, bearings=())
        for measurement in in_some_forms(rng, now, before[0] if before else None, machine):
            found += sighted(labelled.machine, measurement, label, stated or GRADES[rng.integers(len(GRADES))])
    return found


def _over_a_background(rng: np.random.Generator, simulated: Recording, real: Recording, gain: float) -> Recording:
    """Each simulated channel with a stretch of a real one added, times `gain`."""
    start, channels = rng.integers(real.length - simulated.length + 1), []
    for channel, other in zip(simulated.channels, cycle(real.channels)):
        stretch = np.asarray(other.samples[start : start + simulated.length], np.float32)
        channels.append(replace(channel, samples=channel.samples + gain * (stretch - stretch.mean())))
    return replace(simulated, channels=tuple(channels))


def with_simulated_faults(labelled: Labelled, count: int) -> list[Sighting]:
    """A sound recording under random machines, sound or not, and about as loud as they are when sound.

    Each is sampled so that both shafts turn together: the real one's harmonics then fall where a shaft's should.
    """
    whole, rng = labelled.measured(), np.random.default_rng([labelled.row.line, crc32(labelled.machine.encode())])
    real, points, found = whole.recordings[0], first_points(whole), list[Sighting]()
    for _ in range(count if points and real.channels else 0):
        (label, size), rpm, duty = drawn_fault(rng), 60 * points[0].shaft_hz, Duty(rng.uniform(0.4, 1))
        simulated = replace(machine_for([label], int(rng.integers(2**31)), rpm=round(rpm)), age=random_age(rng))
        rate_hz = real.rate_hz * simulated.true_rpm(duty) / rpm
        collector = Collector(rate_hz, (min(real.length, _BACKGROUND_SAMPLES) - 1) / rate_hz)
        case = Case(simulated, None if label == Condition.HEALTHY else simulated.defect(label, size), collector, duty)
        gain = rng.lognormal(0, 0.5) * case.baseline.channels[0].samples.std() / real.channels[0].samples.std()
        now, before = (_over_a_background(rng, each, real, gain) for each in (case.recording, case.baseline))
        for truth in truths_of(rng, case, now, before if rng.random() < WITH_BASELINE else None):
            found += [replace(each, is_overlaid=True) for each in truth.sighted(labelled.machine)]
    return found


def real_sightings(recordings: Sequence[Labelled]) -> list[Sighting]:
    sound = [each for each in recordings if each.label == Condition.HEALTHY]
    of_machine = Counter(each.machine for each in sound)
    counts = [-(-BACKGROUNDS // of_machine[each.machine]) for each in sound]
    with process_pool() as pool:
        groups = chain(pool.map(_sightings, recordings), pool.map(with_simulated_faults, sound, counts))
        each = tqdm(groups, "real recordings", len(recordings) + len(sound), mininterval=5)
        return [sighting for found in each for sighting in found]
