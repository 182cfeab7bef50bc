"""How a batch grows with its size and its workers, and what an hour at 51.2 kHz costs. All data is simulated."""

import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
from timing import VIBDOC, process_cost

from vibdoc.machine.bearings import from_catalogue
from vibdoc.recordings.manifest import write_manifest
from vibdoc.simulation.machines import plain_machine
from vibdoc.simulation.scene import Collector

FLAGS = ["--rpm", "1797", "--bearing", "6205"]


def samples_of(seed: int, collector: Collector, *, faulty: bool) -> np.ndarray:
    machine = plain_machine(from_catalogue("6205"), 1797, seed)
    return machine.record([machine.defect("outer_race")] if faulty else [], collector=collector).samples


def batches(folder: Path) -> None:
    for n in range(20):
        np.save(folder / f"{n}.npy", samples_of(n, Collector(12_000, 10), faulty=n % 2 == 1))
    for rows, workers in ((1000, 1), (1000, 2), (5000, 2)):
        manifest = write_manifest(folder, [{"file": f"{n % 20}.npy", "asset": n} for n in range(rows)])
        out = folder / f"out-{rows}-{workers}"
        flags = ["--verdicts-only", "--workers", workers, "--rate", 12_000, *FLAGS]
        cost = process_cost([*VIBDOC, "batch", manifest, "--out", out, *flags])
        stored = sum(file.stat().st_size for file in out.iterdir()) / rows / 1000
        print(
            f"{rows} verdicts, {workers} workers: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB, "
            f"{stored:.0f} kB each on disk"
        )


def long_recordings(folder: Path) -> None:
    minute = Collector(51_200, 60)
    healthy, faulty = samples_of(5, minute, faulty=False), samples_of(5, minute, faulty=True)
    for minutes in (6, 60):
        with soundfile.SoundFile(path := folder / "long.wav", "w", 51_200, 1, "FLOAT") as file:
            for number in range(minutes):
                file.write(faulty if number == minutes - 2 else healthy)
        command = [*VIBDOC, "diagnose", str(path), *FLAGS, "--json"]
        cost, label = process_cost(command), json.loads(subprocess.check_output(command))["fault_label"]
        print(
            f"{minutes} minutes at 51.2 kHz, one of them faulty: {label}, {cost.seconds:.1f} s, {cost.megabytes:.0f} MB"
        )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        long_recordings(Path(scratch))
        batches(Path(scratch))
