"""The core-seconds of each feature through each interface, on a small and a large plant or recording. All is simulated.

A command is timed as a whole process. The others are timed warm, in this one.
"""

import argparse
import asyncio
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from shlex import split
from tempfile import TemporaryDirectory

import numpy as np
from fastapi.testclient import TestClient
from plant import add_round, age
from tabulate import tabulate
from timing import VIBDOC

from vibdoc.agent.writers import Writer
from vibdoc.app.mcp_server import mcp_server
from vibdoc.app.workbench.bench import Workbench
from vibdoc.app.workbench.server import web_app
from vibdoc.plant.plant import Plant

POINTS, RATE_HZ, SHAFT_HZ = 12, 12_800, 24.7
Timed = Iterator[tuple[str, str, float]]  # the interface, the feature and its core-seconds

PLANT_COMMANDS = {
    "findings": "plant findings {plant}",
    "a call": "plant event {plant} M-0 call --found outer_race --time 2026-01-06",
    "a limit for a type": "plant limits {plant} M-1 velocity --alert 6 --danger 9 --type",
    "learn": "plant learn {plant}",
    "like cases": "plant like {plant} M-0",
    "the month's report": "plant report {plant} --month 2026-01",
    "work orders": "plant export {plant} --out {plant}/../orders.csv",
    "backup": "plant backup {plant} {plant}/../backup.zip",
    "a question": "ask {plant} 'Which pumps have a bearing defect?'",
}
PAGES = {
    "findings": "/work",
    "review": "/review",
    "a finding": "/finding?name=M-0&number={number}",
    "limits": "/limits?name=M-0",
    "like cases": "/machine/like?name=M-0",
    "learning": "/learning",
    "the month's report": "/month.html?month=2026-01",
    "the asset list": "/assets.csv",
    "a round's report": "/readings/{reading}/report.html",
}
TEST_COMMANDS = {
    "phase": "phase {file}",
    "orbit": "orbit {file} --unit um",
    "average": "average {file} --teeth 23",
    "cepstrum": "cepstrum {file}",
    "current": "current {file} --poles 4 --channel 1",
    "accept": "accept {file} --limit-mm-s 7.1",
    "a report": "report {file} --bearing 6205 --out {file}.report",
}


def command_seconds(command: str) -> float:
    before = os.times()
    subprocess.run([*VIBDOC, *split(command)], check=True, stdout=subprocess.DEVNULL, stdin=subprocess.DEVNULL)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def warm_seconds(call: Callable[[], object]) -> float:
    call()
    start = time.process_time()
    call()
    return time.process_time() - start


def make_plant(folder: Path, machines: int, rounds: int) -> None:
    """Of twenty types. One round is judged, and the earlier ones are its copies."""
    add_round(folder, machines, 0)
    (folder / "types.csv").write_text("asset,type\n" + "".join(f"M-{n},T-{n % 20}\n" for n in range(machines)))
    Plant(folder / "plant").import_list(folder / "types.csv")
    age(folder / "plant", machines * POINTS * (rounds + 2))


def plant_features(folder: Path) -> Timed:
    for name, command in PLANT_COMMANDS.items():
        yield "command", name, command_seconds(command.format(plant=folder))
    plant = Plant(folder)
    client = TestClient(web_app(Workbench(plant, "", Writer())), base_url="http://127.0.0.1")
    finding = plant.findings("M-0")[0]
    for name, address in PAGES.items():
        address = address.format(number=finding.number, reading=finding.reading)
        yield "workbench", name, warm_seconds(lambda at=address: client.get(at).raise_for_status())
    question = {"question": "Which pumps have a bearing defect?"}
    yield "workbench", "a question", warm_seconds(lambda: client.post("/assistant/questions", data=question))
    server, given = mcp_server(), {"batch": str(folder), "about": "findings"}
    yield "MCP", "findings", warm_seconds(lambda: asyncio.run(server.call_tool("query_plant", given)))
    yield "Python", "findings", warm_seconds(plant.findings)


def recording_features(folder: Path, seconds: int) -> Timed:
    """Two channels a quarter turn apart, with the mains, a mesh and noise, so that every test has something to read."""
    times = np.arange(seconds * RATE_HZ) / RATE_HZ
    lines = {SHAFT_HZ: 0.05, 2 * SHAFT_HZ: 0.01, 23 * SHAFT_HZ: 0.05, 50.0: 0.2}
    channels = [sum(g * np.cos(2 * np.pi * hz * times + lag) for hz, g in lines.items()) for lag in (0, np.pi / 2)]
    noise = np.random.default_rng(0).normal(0, 0.005, (len(times), 2))
    np.save(file := folder / "two.npy", (np.transpose(channels) + noise).astype(np.float32))
    for name, command in TEST_COMMANDS.items():
        unit = "" if "--unit" in command or name == "current" else "--unit g"
        flags = f" --rate {RATE_HZ} --rpm {60 * SHAFT_HZ} {unit}"
        yield "command", name, command_seconds(command.format(file=file) + flags)


def all_features(machines: int, rounds: int, seconds: int) -> dict[tuple[str, str], float]:
    with TemporaryDirectory() as scratch:
        make_plant(Path(scratch), machines, rounds)
        timed = [*plant_features(Path(scratch) / "plant"), *recording_features(Path(scratch), seconds)]
    return {(interface, feature): cost for interface, feature, cost in timed}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--machines", type=int, default=400)
    parser.add_argument("--rounds", type=int, default=36)
    parser.add_argument("--seconds", type=int, default=600, help="of the large recording")
    small, large = all_features(8, 3, 10), all_features(**vars(parser.parse_args()))
    rows = [[*name, small[name], large[name]] for name in small]
    print(tabulate(rows, ["interface", "feature", "small", "large"], "github", floatfmt=".2f"))
