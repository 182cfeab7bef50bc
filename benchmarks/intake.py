"""What it costs to import a long asset list, and to take in a plant's live sensors. All data is simulated.

The sensors report through a real Mosquitto on loopback.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import VIBDOC, process_cost

from vibdoc.plant.batch.executors import Here
from vibdoc.plant.live.feed import Feed
from vibdoc.plant.live.inbox import opened_inbox
from vibdoc.plant.live.topics import Pattern
from vibdoc.plant.plant import Plant
from vibdoc.recordings.settings import Settings
from vibdoc.simulation.machines import machine_for
from vibdoc.simulation.scene import Collector
from vibdoc.simulation.trains import Layout, Train

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from mqtt_broker import Mosquitto

POINTS = ("MNDE", "MDE", "PDE", "PNDE")
RATE_HZ, SAMPLES = 12_800, 4096
HOURS_A_YEAR = 8760


def write_list(path: Path, machines: int) -> Path:
    """Hardly two machines are set up alike, which is the slowest case."""
    pick = random.Random(0).randint
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["Tag", "Area", "ABC", "Kind", "HP", "RPM", "Motor bearings", "Pump DE bearing", "Vanes"])
        for number in range(machines):
            bearings = f"{pick(6308, 6318)} / {pick(6205, 6218)}", pick(22210, 22224)
            sizes = pick(5, 400), pick(1450, 1495)
            writer.writerow([f"P-{number}", number % 20, "ABC"[number % 3], "pump", *sizes, *bearings, pick(5, 12)])
    return path


def payloads(count: int) -> list[dict]:
    simulated = machine_for([], 0, train=Train.PUMP, layout=Layout.TRIAXIAL)
    made = []
    for seed in range(count):
        recording = simulated.record([], collector=Collector(RATE_HZ, SAMPLES / RATE_HZ), seed=seed)
        axes = zip("xyz", recording.channels, strict=False)
        samples = {axis: channel.samples.astype(float).round(4).tolist() for axis, channel in axes}
        made.append({"rpm": recording.rpm, "sample_rate": RATE_HZ, "unit": "g", **samples})
    return made


def children_seconds() -> float:
    """The processor time of the programs that have ended, which other work on the computer hardly changes."""
    return os.times().children_user + os.times().children_system


def listen(folder: Path, plant: Path, messages: list[tuple[str, str]]) -> tuple[float, float]:
    """Seconds from the first message until the last is stored and judged, and the listener's processor seconds."""
    before = children_seconds()
    with Mosquitto(folder) as broker:
        command = [*VIBDOC, "listen", f"{broker.address}/plant/#", "--out", str(plant), "--workers", "2"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as listener:
            listener.stdout.readline()
            start, added = time.perf_counter(), 0
            broker.publish(messages)
            while added < len(messages):
                words = listener.stdout.readline().split()
                added += int(words[1]) if words[2] == "added," else 0
            seconds = time.perf_counter() - start
            listener.terminate()
            listener.stdout.read()
        return seconds, children_seconds() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--machines", type=int, default=4000)
    parser.add_argument("--sensors", type=int, default=1000)
    parser.add_argument("--hours", type=int, default=HOURS_A_YEAR, help="of one sensor")
    arguments, now, made = parser.parse_args(), datetime.now(), payloads(40)

    def message(topic: str, number: int, hours_ago: float = 0) -> tuple[str, str]:
        stamp = {"timestamp": (now - timedelta(hours=hours_ago)).isoformat()}
        return topic, json.dumps(made[number % len(made)] | stamp)

    with TemporaryDirectory() as name:
        folder = Path(name)
        long_list = write_list(folder / "long.csv", arguments.machines)
        for title in ("imported", "imported again"):
            before = children_seconds()
            cost = process_cost([*VIBDOC, "plant", "import", folder / "listed", long_list])
            busy = children_seconds() - before
            print(f"{arguments.machines} machines {title}: {cost.seconds:.1f} s, {busy:.1f} core-seconds")

        short_list = write_list(folder / "short.csv", arguments.sensors // len(POINTS))
        for plant in ("many", "one"):
            process_cost([*VIBDOC, "plant", "import", folder / plant, short_list])
        topics = [f"plant/P-{n // len(POINTS)}/{POINTS[n % len(POINTS)]}" for n in range(arguments.sensors)]
        seconds, busy = listen(folder, folder / "many", [message(topic, n) for n, topic in enumerate(topics)])
        print(f"{arguments.sensors} sensors' messages stored and judged: {seconds:.1f} s, {busy:.1f} core-seconds")

        hourly(Plant(folder / "one"), lambda hours_ago: message(topics[1], int(hours_ago), hours_ago), arguments.hours)


def hourly(plant: Plant, message: Callable[[float], tuple[str, str]], hours: int) -> None:
    """Print what one sensor's history takes, and what a late message then costs. These go straight to the inbox."""
    with opened_inbox(plant.folder, "plant/#") as inbox:
        feed, before = Feed(plant, inbox, Pattern("plant/#"), Settings(), Here()), megabytes(plant.folder)

        def add(*hours_ago: float) -> float:
            for topic, payload in map(message, hours_ago):
                inbox.put(topic, payload.encode(), resent=False)
            start = time.process_time()
            feed.add_waiting()
            return time.process_time() - start

        for first in range(hours, 0, -24):
            add(*range(first, max(first - 24, 0), -1))
        total, messages = megabytes(plant.folder) - before, megabytes(plant.folder / "recordings")
        print(f"{hours} hours of one sensor: {total:.0f} MB, of which {messages:.0f} MB are messages")
        for title, hours_ago in (("on time", 0), ("a day late", 24.5), ("half the history late", hours // 2 + 0.5)):
            print(f"one more, {title}: {add(hours_ago):.2f} core-seconds")


def megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


if __name__ == "__main__":
    main()
