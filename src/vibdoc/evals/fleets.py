"""Simulated fleets of like pumps, in which one pump's case is all that the plant is told."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vibdoc.core.labels import Condition, Label
from vibdoc.evals.histories import COLLECTOR, FIRST_ROUND, MONTH
from vibdoc.evals.outcome import Outcome, rate
from vibdoc.plant.learning.change import Change, Changes
from vibdoc.plant.learning.history import History
from vibdoc.plant.learning.visits import Visit
from vibdoc.plant.lookup import asset_id
from vibdoc.plant.plant import Plant
from vibdoc.plant.store import opened
from vibdoc.recordings.manifest import Row
from vibdoc.simulation.machines import SimulatedMachine, machine_for
from vibdoc.simulation.saving import save_machine
from vibdoc.simulation.scene import Duty
from vibdoc.simulation.trains import Layout, Train

PUMPS, SOUND_ROUNDS, AGE = 5, 4, 0.6
# The taught fault goes by a cause that no detector knows, so that only learning can name it.
TAUGHT, CAUSE, UNTAUGHT = "looseness", "cracked foot", ("unbalance", "misalignment", "cavitation", "outer_race")
NEIGHBOUR, NEIGHBOUR_LEVEL = "neighbour", 2.0  # its noise, as times the pump's own RMS
SHIPPED, NEAREST, LEARNT = "shipped judge", "nearest neighbour", "plant learn"
NAMED, MISNAMED = "the taught cause is named", "other faults get the taught name"
ON_OTHERS, ON_SOUND, ON_NOISE = "alarms on other faults", "alarms on sound rounds", "any alarm on the neighbour's noise"
RAISED_AGAIN = "the dismissed alarm comes again, below the danger limit"


def plant_of_one_type(folder: Path, names: Sequence[str]) -> Plant:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "assets.csv").write_text("asset,type\n" + "".join(f"{name},like\n" for name in names), encoding="utf-8")
    plant = Plant(folder / "plant", create=True)
    plant.import_list(folder / "assets.csv")
    return plant


def latest_visit(plant: Plant, name: str) -> Visit:
    with opened(plant.folder) as store:
        history = History(store, asset_id(store, name))
        return history.visit(history.rounds[-1])


def nearest(known: Sequence[tuple[Change, str]], change: Change) -> str:
    """The label of the known change with the largest cosine. No change at all is sound."""
    changes = Changes([each for each, _ in known])
    _, label = known[int(np.argmax(changes.directions @ change.direction(changes.points)))]
    return str(label if change.size else Condition.HEALTHY)


@dataclass(frozen=True)
class Fleet:
    """Pumps of one design, each with its own structure and levels, beside a fan with a bad bearing."""

    folder: Path
    design: SimulatedMachine
    fan: SimulatedMachine

    @classmethod
    def drawn(cls, folder: Path, seed: int) -> "Fleet":
        design = machine_for([TAUGHT, *UNTAUGHT], seed, train=Train.PUMP, layout=Layout.ROUTE)
        save_machine(design.machine, folder / "pump.toml")
        return cls(folder, design, machine_for(["outer_race"], seed, train=Train.FAN, layout=Layout.ONE))

    def row(self, pump: int, month: int, state: str = Condition.HEALTHY) -> Row:
        """A round of a pump that is sound, has a fault of a random size, or hears the fan."""
        simulated = replace(self.design, seed=self.design.seed + pump, age=AGE)
        rng, is_sound = np.random.default_rng([simulated.seed, month]), state in (Condition.HEALTHY, NEIGHBOUR)
        defects = [] if is_sound else [self.design.defect(state, rng.uniform(0.2, 0.6))]
        recording = simulated.record(defects, collector=COLLECTOR, duty=Duty(rng.uniform(0.4, 1)), seed=month)
        channels = {channel.name: channel.samples for channel in recording.channels}
        if state == NEIGHBOUR:
            noise = self.fan.record([self.fan.defect("outer_race")], collector=COLLECTOR, seed=pump).channels[0].samples
            channels = {name: own + NEIGHBOUR_LEVEL * own.std() * noise / noise.std() for name, own in channels.items()}
        file = f"{pump}-{month}.npz"
        np.savez(self.folder / file, **channels)  # type: ignore[arg-type]
        cells = {"file": file, "asset": f"P-{pump}", "time": FIRST_ROUND + month * MONTH, "machine": "pump.toml"}
        cells |= {"rate_hz": int(recording.rate_hz), "rpm": recording.rpm, "unit": COLLECTOR.unit}
        return Row(self.folder, {column: str(cell) for column, cell in cells.items()})


class Judged(NamedTuple):
    """A round's alarms, the leading one first, and the round as learning sees it."""

    alarms: list[Label]
    visit: Visit


def _judged(plant: Plant, row: Row) -> Judged:
    """As its machine's next round, which is then forgotten."""
    (source,) = plant.add([row]).sources
    alarms = [each.label for each in plant.round_of(plant.source(source)).findings if each.label.is_alarm]
    visit = latest_visit(plant, row.cells["asset"])
    plant.forget(row.cells["asset"], source=source, undoable=False)
    return Judged(alarms, visit)


def _taught(plant: Plant, fleet: Fleet) -> tuple[list[tuple[Change, str]], set[Label]]:
    """Tells the plant of the first pump. Gives the rounds that it then knows, and the faults that were dismissed."""
    known, dismissed = list[tuple[Change, str]](), set[Label]()
    for month in range(SOUND_ROUNDS):
        plant.add([fleet.row(pump, month) for pump in range(PUMPS)])
        known += [(latest_visit(plant, f"P-{pump}").change, Condition.HEALTHY) for pump in range(PUMPS)]
    for month, (state, found) in enumerate(((NEIGHBOUR, "healthy"), (TAUGHT, CAUSE)), start=SOUND_ROUNDS):
        plant.add([fleet.row(0, month, state)])
        known.append(((visit := latest_visit(plant, "P-0")).change, found))
        dismissed |= visit.alarms if state == NEIGHBOUR else set()
        for finding in plant.findings("P-0")[: None if state == NEIGHBOUR else 1]:
            plant.record("P-0", "call", found=found, finding=finding.number)
    return known, dismissed


def _tally(folder: Path, seed: int) -> Counter[tuple[str, str]]:
    """How often each measure holds by each method, and on how many rounds it was tried."""
    plant, fleet = plant_of_one_type(folder, [f"P-{pump}" for pump in range(PUMPS)]), Fleet.drawn(folder, seed)
    known, dismissed = _taught(plant, fleet)
    tests = [(pump, (TAUGHT, NEIGHBOUR, "healthy", other)) for pump, other in enumerate(UNTAUGHT, start=1)]
    rows = [(s, fleet.row(pump, SOUND_ROUNDS + n, s)) for pump, states in tests for n, s in enumerate(states)]
    unaided, counts = [_judged(plant, row) for _, row in rows], Counter[tuple[str, str]]()
    if plant.events():
        plant.learn()
    for (state, row), shipped in zip(rows, unaided, strict=True):
        near = [each for each in [Label(nearest(known, shipped.visit.change))] if each != Condition.HEALTHY]
        for method, alarms in {SHIPPED: shipped.alarms, NEAREST: near, LEARNT: _judged(plant, row).alarms}.items():
            is_named, measures = alarms[:1] == [CAUSE], {}
            if state == TAUGHT:
                measures[NAMED] = is_named
            elif state == NEIGHBOUR:
                measures[ON_NOISE] = bool(alarms)
                measures |= {} if shipped.visit.dangerous else {RAISED_AGAIN: bool(dismissed & {*alarms})}
            elif state == Condition.HEALTHY:
                measures[ON_SOUND] = bool(alarms)
            else:
                measures = {ON_OTHERS: bool(alarms), MISNAMED: is_named}
            counts.update({(title, method): int(holds) for title, holds in measures.items()})
            counts.update((title, "of") for title in measures if method == SHIPPED)
    return counts


def fleets_of_pumps(folder: Path, seeds: range, outcome: Outcome) -> None:
    counts = sum((_tally(folder / str(seed), seed) for seed in seeds), Counter[tuple[str, str]]())
    outcome.tables[f"{len(seeds)} fleets of {PUMPS} pumps, taught on one and tested on the others (simulated)"] = [
        {"": title}
        | {method: rate(counts[title, method], counts[title, "of"]) for method in (SHIPPED, NEAREST, LEARNT)}
        for title in (NAMED, MISNAMED, ON_OTHERS, ON_SOUND, RAISED_AGAIN, ON_NOISE)
    ]

    def share(title: str) -> float:
        return counts[title, LEARNT] / max(counts[title, "of"], 1)

    outcome.thresholds |= {
        "one case names the fault on 9 in 10 of the other pumps": share(NAMED) >= 0.9,
        "a dismissed neighbour's noise stays quiet on 9 in 10": share(RAISED_AGAIN) <= 0.1,
        "no new alarm on a sound pump": counts[ON_SOUND, LEARNT] <= counts[ON_SOUND, SHIPPED],
        "no other fault is quieted": counts[ON_OTHERS, LEARNT] >= counts[ON_OTHERS, SHIPPED],
        "at most 5% of untaught faults get the taught name": share(MISNAMED) <= 0.05,
    }
