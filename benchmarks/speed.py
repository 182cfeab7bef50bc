"""vibdoc beside the peer. No recording is used twice in one process, and the two take turns in every round."""

import argparse
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from peer import add_peer_flags, peer_command, peer_lines
from tabulate import tabulate
from timing import VIBDOC, process_cost

import vibdoc
from vibdoc.machine.bearings import from_catalogue
from vibdoc.recordings.manifest import read_manifest, write_manifest
from vibdoc.recordings.measurement import measure
from vibdoc.recordings.recording import Recording
from vibdoc.recordings.settings import Settings
from vibdoc.simulation.machines import plain_machine
from vibdoc.simulation.scene import Collector

RATE_HZ, RPM, BEARING = 12_000, 1797, from_catalogue("6205")
FAULTS = [("inner_race",), (), ("outer_race",), ("ball",)]
# Recordings of one length in a round: as many as hold this many samples, within these bounds.
ROUND_SAMPLES, FEWEST, MOST = 5_000_000, 3, 200
PEER_RECORDS = 24


def simulated(length: int) -> Iterator[Recording]:
    for seed in range(MOST):
        machine = plain_machine(BEARING, RPM, seed)
        yield machine.record(map(machine.defect, FAULTS[seed % 4]), collector=Collector(RATE_HZ, length / RATE_HZ))


def cut_from(manifest: Path, length: int) -> Iterator[Recording]:
    """The first piece of every recording, then the second, and so on."""
    whole = [measure(row.path() or "", Settings.of_row(row)).recordings[0] for row in read_manifest(manifest)]
    for start in range(0, max(each.length for each in whole), length):
        yield from (each.excerpt(start, start + length) for each in whole if each.length >= start + length)


def python_seconds(rows: list[dict], out: Path | None) -> float:
    """The median of a verdict or, with `out`, of a report."""
    seconds = []
    for number, row in enumerate(rows):
        settings = {name: value for name, value in row.items() if name != "file"}
        start = time.perf_counter()
        if out:
            vibdoc.report(row["file"], out / str(number), **settings)
        else:
            vibdoc.diagnose(row["file"], **settings)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def in_a_new_process(rows: list[dict], out: Path | None) -> float:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(python_seconds, rows, out).result()


def batch_seconds(rows: list[dict], folder: Path, *flags: str) -> float:
    """Per record with one worker: the whole batch less one of a single row, which leaves out the start."""

    def total(own: list[dict]) -> float:
        (place := folder / str(len(own))).mkdir(parents=True)
        command = [*VIBDOC, "batch", write_manifest(place, own), "--out", place / "out", "--workers", 1, *flags]
        return process_cost(command).seconds

    return (total(rows) - total(rows[:1])) / (len(rows) - 1)


def one_round(
    arguments: argparse.Namespace, folder: Path, recordings: list[Recording]
) -> dict[str, tuple[float, float]]:
    """vibdoc's seconds and the peer's."""
    records = [(recording, BEARING) for recording in recordings]
    peer_command(arguments, folder / "all", records)
    peer, peer_once = (peer_command(arguments, folder / str(count), records[:count]) for count in (PEER_RECORDS, 1))
    rows = [
        {"file": folder / f"all/{number}.npy", "rate_hz": each.rate_hz, "rpm": each.rpm, "bearing": "6205", "unit": "g"}
        for number, each in enumerate(recordings)
    ]
    flags = [rows[0]["file"], "--rate", rows[0]["rate_hz"], "--rpm", rows[0]["rpm"], "--bearing", 6205, "--unit", "g"]
    peer_verdict, peer_report = (
        statistics.median(line["seconds"] for line in peer_lines(peer + more)) for more in ([], ["--report"])
    )
    return {
        "verdict, Python": (in_a_new_process(rows, None), peer_verdict),
        "verdict, batch": (batch_seconds(rows, folder / "verdicts", "--verdicts-only"), peer_verdict),
        "report, Python": (in_a_new_process(rows[:PEER_RECORDS], folder / "python"), peer_report),
        "report, batch": (batch_seconds(rows, folder / "reports"), peer_report),
        "`diagnose`, whole process": (
            process_cost([*VIBDOC, "diagnose", *flags], 3).seconds,
            process_cost(peer_once).seconds,
        ),
        "`report`, whole process": (
            process_cost([*VIBDOC, "report", *flags, "--out", folder / "out"]).seconds,
            process_cost([*peer_once, "--report"]).seconds,
        ),
    }


def table_rows(arguments: argparse.Namespace, length: int) -> Iterator[list[str]]:
    source = cut_from(arguments.manifest, length) if arguments.manifest else simulated(length)
    recordings, rounds = list(islice(source, min(max(ROUND_SAMPLES // length, FEWEST), MOST))), []
    for _ in range(arguments.rounds):
        with TemporaryDirectory() as folder:
            rounds.append(one_round(arguments, Path(folder), recordings))
        recordings.append(recordings.pop(0))  # the whole processes get another one each round
    for name in rounds[0]:
        ours, peers = zip(*(each[name] for each in rounds), strict=True)
        ratios = sorted(peer / own for own, peer in zip(ours, peers, strict=True))
        medians = [f"{1000 * statistics.median(side):,.1f}" for side in (ours, peers)]
        yield [f"{length:,}", name, *medians, f"{statistics.median(ratios):.1f}× ({ratios[0]:.1f}–{ratios[-1]:.1f})"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_peer_flags(parser)
    parser.add_argument("--manifest", type=Path, help="real recordings of a 6205 in g, in place of simulated ones")
    parser.add_argument("--lengths", type=int, nargs="+", default=[8192, 120_000], help="in samples")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    rows = [row for length in arguments.lengths for row in table_rows(arguments, length)]
    headers = ["samples", "measure", "vibdoc, ms", "peer, ms", "faster: median (range)"]
    print(tabulate(rows, headers, "github", disable_numparse=True))
    print(f"--help: {1000 * process_cost([*VIBDOC, '--help'], 5).seconds:.0f} ms")


if __name__ == "__main__":
    main()
