import numpy as np
from helpers import RATE, RPM, simulated

from vibdoc.models.recipes import sensors
from vibdoc.recordings.manifest import write_manifest
from vibdoc.training.real import labelled_recordings
from vibdoc.training.real_sightings import with_simulated_faults


def test_simulated_faults_lie_over_a_real_machines_lines_and_count_as_that_machines(tmp_path):
    samples = simulated().samples
    seventh = 20 * samples.std() * np.sin(2 * np.pi * 7 * RPM / 60 * np.arange(len(samples)) / RATE)
    np.save(tmp_path / "sound.npy", samples + seventh)
    row = {"file": "sound.npy", "rate_hz": RATE, "rpm": RPM, "unit": "g", "label": "healthy"}
    (sound,) = labelled_recordings([write_manifest(tmp_path, [row])])
    sightings = with_simulated_faults(sound, 6)
    assert {each.machine for each in sightings} == {sound.machine} and len({each.label for each in sightings}) > 1
    # Each line's share of the signal, at the loudest sensor.
    shares = [each.inputs.reshape(len(each.inputs), 3, -1, 8)[:, 2, :, 2].max(axis=0) for each in sightings]
    assert sensors.SHAFT_ORDERS[np.median(shares, axis=0)[: len(sensors.SHAFT_ORDERS)].argmax()] == 7
