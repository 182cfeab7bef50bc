"""What a plant learns from people's calls. All goes through a real plant, which has not seen the rounds under test."""

import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np

from vibdoc.core.labels import Condition
from vibdoc.detectors.registry import label_named
from vibdoc.evals.fleets import LEARNT, NEAREST, SHIPPED, fleets_of_pumps, latest_visit, nearest, plant_of_one_type
from vibdoc.evals.histories import FIRST_ROUND, MONTH
from vibdoc.evals.outcome import Outcome, rate
from vibdoc.plant.learning.history import History
from vibdoc.plant.learning.keeping import lesson_for
from vibdoc.plant.lookup import asset_id
from vibdoc.plant.plant import Plant
from vibdoc.plant.store import opened
from vibdoc.recordings.manifest import Row, read_manifest
from vibdoc.training.real import Labelled, machine_name, sound_twin

if TYPE_CHECKING:
    from vibdoc.evals.learning_networks import Design

NAMED, UNTAUGHT_NAMED, WRONG_LABELS, THEIR_COST = 0.9, 0.05, 0.1, 0.05
NAMED_ON = {"adi-mfs": 0.92}
MOST_FOLDS, WRONG_DRAWS = 5, 3


@dataclass(frozen=True)
class Machine:
    """One recording, as the latest round of a machine of its own whose baseline is its sound twin."""

    place: int
    truth: str
    fold: int
    row: Row
    shipped: str

    @property
    def name(self) -> str:
        return f"m{self.place}"

    @property
    def is_faulty(self) -> bool:
        return self.truth != Condition.HEALTHY


@dataclass(frozen=True)
class Trial:
    """What each method `said`. The nearest neighbour and the networks stand alone, and never abstain."""

    file: str
    truth: str
    said: dict[str, str]


class Rig:
    """A labelled manifest as a plant of like machines, which is copied for each fold."""

    def __init__(self, manifest: Path, folder: Path, seed: int, *, with_networks: bool) -> None:
        rows = [row for row in read_manifest(manifest) if row.cells.get("label")]
        recordings = [Labelled("", row, sound_twin(row, rows)) for row in rows]
        self.folder, self.plant = folder, plant_of_one_type(folder, [f"m{n}" for n in range(len(rows))])
        self.machines = [self._added(n, each, _fold(each.row, rows)) for n, each in enumerate(recordings)]
        self.visits = [latest_visit(self.plant, each.name) for each in self.machines]
        self.networks = None
        if with_networks:
            from vibdoc.evals.learning_networks import Networks  # torch takes seconds to import

            with opened(self.plant.folder) as store:
                histories = [History(store, asset_id(store, each.name)) for each in self.machines]
                self.networks = Networks(histories, recordings, seed)

    def _added(self, place: int, recording: Labelled, fold: int) -> Machine:
        dated = [
            replace(each, cells={**each.cells, "asset": f"m{place}", "time": str(FIRST_ROUND + month * MONTH)})
            for month, each in enumerate((recording.twin, recording.row))
            if each
        ]
        self.plant.add(dated)
        return Machine(place, recording.label, fold, dated[-1], _verdict(self.plant, f"m{place}"))

    @property
    def folds(self) -> list[list[Machine]]:
        numbers = sorted({each.fold for each in self.machines})
        return [[each for each in self.machines if each.fold == number] for number in numbers]

    def trials(self, tested: Collection[Machine], told: Mapping[int, str]) -> Iterator[Trial]:
        """The plant learns from what it is `told` of the other machines, and only then gets the tested rounds."""
        shutil.rmtree(self.folder / "fold", ignore_errors=True)
        plant = Plant(shutil.copytree(self.plant.folder, self.folder / "fold"))
        taught = [each for each in self.machines if each not in tested]
        for each in tested:
            plant.forget(each.name, source=plant.readings(each.name)[-1].source.id, undoable=False)
        if faulty := [each for each in taught if each.is_faulty]:
            for each in faulty:
                leading = next((finding.number for finding in plant.findings(each.name)), "")
                plant.record(each.name, "call", found=told[each.place], finding=leading)
            plant.learn()
        plant.add([each.row for each in tested])
        known = [(self.visits[each.place].change, told[each.place]) for each in taught]
        said = {
            SHIPPED: [each.shipped for each in tested],
            NEAREST: [nearest(known, self.visits[each.place].change) for each in tested],
            **self._by_networks(plant, tested, told),
            LEARNT: [_verdict(plant, each.name) for each in tested],
        }
        for number, each in enumerate(tested):
            yield Trial(each.row.file, each.truth, {method: labels[number] for method, labels in said.items()})

    def by_design(self, design: "Design", tested: Collection[Machine], told: Mapping[int, str]) -> list[str]:
        assert self.networks is not None
        taught = {each.place: told[each.place] for each in self.machines if each not in tested}
        return self.networks.labels(design, taught, [each.place for each in tested])

    def _by_networks(self, plant: Plant, tested: Collection[Machine], told: Mapping[int, str]) -> dict[str, list[str]]:
        """Alone, and with PGA choosing the label in the plant's vote, whose rules then let it abstain."""
        if self.networks is None:
            return {}
        from vibdoc.evals.learning_networks import PGA, STGCN

        with opened(plant.folder) as store:
            lesson = lesson_for(store, self.visits[0].asset)
        chosen, voted = self.by_design(PGA, tested, told), []
        for machine, label in zip(tested, chosen, strict=True):
            own = lesson and replace(lesson, examples=[each for each in lesson.examples if each.label == label])
            vote = own.vote(self.visits[machine.place]) if own else None
            voted.append(str(vote.label) if vote else machine.shipped)
        return {"PGA": chosen, "PI-Dual-STGCN": self.by_design(STGCN, tested, told), "PGA in the vote": voted}


def _fold(row: Row, rows: Sequence[Row]) -> int:
    """By the manifest's `condition`, such as a speed or a load, or else by its place among the rows of its label."""
    conditions = list(dict.fromkeys(each.cells.get("condition") for each in rows))
    if len(conditions) > 1:
        return conditions.index(row.cells.get("condition")) * MOST_FOLDS // max(len(conditions), MOST_FOLDS)
    return [each for each in rows if each.cells["label"] == row.cells["label"]].index(row) % MOST_FOLDS


def _verdict(plant: Plant, name: str) -> str:
    return str(plant.rounds(name, last=1)[-1].findings[0].label)


def _with_wrong_labels(machines: Sequence[Machine], rng: np.random.Generator) -> dict[int, str]:
    """One fault in ten is told as another of the rig's, or as looseness where it has only one.

    A part of a fault counts as a chance, so that over many draws it is a tenth however few there are.
    """
    faulty = [each for each in machines if each.is_faulty]
    told, faults = {each.place: each.truth for each in machines}, {each.truth for each in faulty}
    for number in rng.choice(len(faulty), int(WRONG_LABELS * len(faulty) + rng.random()), replace=False):
        told[faulty[number].place] = str(rng.choice(sorted(faults - {faulty[number].truth}) or ["looseness"]))
    return told


def _named(trials: Sequence[Trial], method: str) -> tuple[int, int]:
    faulty = [each for each in trials if each.truth != Condition.HEALTHY]
    return sum(each.said[method] == each.truth for each in faulty), len(faulty)


def _alarms(trials: Sequence[Trial], method: str) -> tuple[int, int]:
    sound = [each for each in trials if each.truth == Condition.HEALTHY]
    return sum(label_named(each.said[method]).is_alarm for each in sound), len(sound)


def _misnamed(trials: Sequence[Trial], method: str) -> tuple[int, int]:
    """Given another fault's name that the shipped judge had not given it."""
    new = [each.said[method] for each in trials if each.said[method] not in (each.said[SHIPPED], each.truth)]
    return sum(label_named(name).is_alarm for name in new), len(trials)


def _other_designs(rig: Rig, truth: Mapping[int, str]) -> list[dict[str, str]]:
    from vibdoc.evals.learning_networks import OTHER_DESIGNS

    rows = []
    for design in OTHER_DESIGNS:
        said = (pair for fold in rig.folds for pair in zip(fold, rig.by_design(design, fold, truth), strict=True))
        trials = [Trial(machine.row.file, machine.truth, {"": label}) for machine, label in said]
        rows.append({"": design.title, "named": rate(*_named(trials, "")), "on sound": rate(*_alarms(trials, ""))})
    return rows


def _real_machine(rig: Rig, name: str, seed: int, outcome: Outcome) -> None:
    truth, faults = {each.place: each.truth for each in rig.machines}, {m.truth for m in rig.machines if m.is_faulty}
    rng = np.random.default_rng(seed)
    draws = [_with_wrong_labels(rig.machines, rng) for _ in range(WRONG_DRAWS)]
    clean, noisy = ([t for told in own for f in rig.folds for t in rig.trials(f, told)] for own in ([truth], draws))
    untaught = [
        trial
        for fault in (sorted(faults) if len(faults) > 1 else ())
        for trial in rig.trials([each for each in rig.machines if each.truth == fault], truth)
    ]
    measures = {
        "named": (_named, clean),
        f"named, with one label in ten wrong, in {WRONG_DRAWS} draws": (_named, noisy),
        "alarms on sound": (_alarms, clean),
        "never taught, and newly given a taught name": (_misnamed, untaught),
    }
    split = "conditions" if len({each.row.cells.get("condition") for each in rig.machines}) > 1 else "recordings"
    outcome.tables[f"{name}, leaving out {split} in {len(rig.folds)} folds"] = [
        {"": title} | {method: rate(*count(trials, method)) for method in clean[0].said}
        for title, (count, trials) in measures.items()
    ]
    if rig.networks:
        outcome.tables[f"{name}, other designs of the networks"] = _other_designs(rig, truth)
    outcome.details[name] = {title: list(map(asdict, trials)) for title, (_, trials) in measures.items()}
    (named, faulty), (misnamed, total) = _named(clean, LEARNT), _misnamed(untaught, LEARNT)
    sound, target = [each for each in clean if each.truth == Condition.HEALTHY], NAMED_ON.get(name, NAMED)
    lost = named - _named(noisy, LEARNT)[0] / WRONG_DRAWS
    outcome.thresholds |= {
        f"{name}: at least {target:.0%} named": named >= target * faulty,
        f"{name}: no new alarm on a sound recording": not _misnamed(sound, LEARNT)[0],
        f"{name}: wrong labels cost at most 5 points": lost <= THEIR_COST * faulty,
    }
    if total:
        is_met = misnamed <= UNTAUGHT_NAMED * total
        outcome.thresholds[f"{name}: at most 5% of untaught faults get a taught name"] = is_met


def evaluate_learning(manifests: Sequence[Path], fleets: int, seed: int, *, with_networks: bool = False) -> Outcome:
    """On real machines, or with no manifest on simulated fleets."""
    outcome = Outcome("learning")
    with TemporaryDirectory() as folder:
        for number, manifest in enumerate(manifests):
            rig = Rig(manifest, Path(folder) / str(number), seed, with_networks=with_networks)
            _real_machine(rig, machine_name(manifest), seed, outcome)
        if not manifests:
            fleets_of_pumps(Path(folder), range(seed, seed + fleets), outcome)
    if manifests:
        outcome.notes.append(
            "Each recording is a machine of one type, with its sound twin as its baseline, and each taught fault is "
            "told by a call. All are of one rig, so a fold shares its parts with what was taught."
        )
    return outcome
