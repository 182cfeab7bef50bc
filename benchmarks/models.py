"""What the networks cost, and three measures of them that no suite makes."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import VIBDOC, call_seconds, process_cost

import vibdoc
from vibdoc.diagnosis.diagnose import examine
from vibdoc.diagnosis.opinions import opinions_of
from vibdoc.explain.findings import explanation_of
from vibdoc.models.folder import load_model
from vibdoc.recordings.manifest import write_manifest
from vibdoc.recordings.settings import Settings
from vibdoc.simulation.machines import random_case
from vibdoc.simulation.trains import Layout, Train
from vibdoc.training.any_machine import SIMULATED_MACHINES, Course
from vibdoc.training.curricula import MachineCurriculum
from vibdoc.training.dataset import class_names, labelled_rows
from vibdoc.training.own_machine import Options, train_on_manifest
from vibdoc.training.simulated import simulated_sightings

# Each sets a parameter where its gradient is zero, so that its part stays out.
ABLATIONS = {
    "whole": lambda network: None,
    "no-differential": lambda network: network.differential.hop_gate.data.fill_(-1e4),
    "no-physical-graph": lambda network: network.link_weights.data.zero_(),
    "no-signal-graph": lambda network: network.fusion.data[1].fill_(-1e4),
}


def costs(folder: Path, _manifest: Path) -> None:
    """Of the shipped networks, warm, on a simulated pump with one sensor and with six."""
    for layout in (Layout.ONE, Layout.ROUTE):
        case = random_case(1, "inner_race", size=0.7, train=Train.PUMP, layout=layout)
        examination = examine(case.recording, Settings(machine=case.machine))
        points = [result.point for result in examination.results]
        models = {opinion.model for opinion in examination.opinions}

        def ask(points=points, models=models):
            for point in points:
                point._remembered.clear()
            for model in models:
                opinions_of(model, points)

        explain = call_seconds(lambda done=examination: explanation_of(done, done.verdict.fault_label), 20)
        print(
            f"{len(points)} sensors: the networks and their inputs {1000 * call_seconds(ask, 50) / len(points):.2f} ms "
            f"a sensor, an explanation {1000 * explain:.1f} ms"
        )
    seconds = call_seconds(lambda: vibdoc.report(case.recording, folder, writer="lora", machine=case.machine), 5)
    print(f"a whole report with --writer lora: {seconds:.2f} s")


def pga(folder: Path, manifest: Path) -> None:
    cost = process_cost([*VIBDOC, "train", "pga", manifest, "--out", folder / "model"])
    card = load_model(folder / "model").card
    print(f"{card.recipe}: {cost.seconds:.0f} s, {cost.megabytes:.0f} MB, {card.test.accuracy:.1%} by {card.split}")


def unseen_load(folder: Path, manifest: Path) -> None:
    """Whole verdicts of the default model on the last `condition`, which its training does not see."""
    rows = labelled_rows(manifest)
    unseen = max(row.cells["condition"] for row in rows)
    seen = [row.cells | {"file": row.path()} for row in rows if row.cells["condition"] != unseen]
    model = train_on_manifest(write_manifest(folder, seen), folder / "model", Options(), Settings())
    right = []
    for row, name in zip(rows, class_names(rows), strict=True):
        if row.cells["condition"] == unseen:
            verdict = examine(row.path(), Settings.of_row(row, Settings(model=model.path))).verdict
            right.append(name in (verdict.fault_label, f"{verdict.fault_label}:{verdict.severity}"))
            print(row.file, name, verdict.fault_label, verdict.severity, verdict.reason)
    print(f"{sum(right)} of {len(right)} at {unseen}.", *model.card.notes)


def ablated(sightings: list, name: str, seed: int) -> float:
    class Ablated(MachineCurriculum):
        epochs = 8  # of 20, so that all of them take minutes

        def untrained(self):
            network = super().untrained()
            ABLATIONS[name](network)
            return network

    course = Course(Ablated(), sightings, [], seed)
    return course.scored([(course.pretrained, course.run.validation)]).accuracy


def ablations(_folder: Path, _manifest: Path) -> None:
    """The paper's, of `machine` on held-out simulated machines, whose graphs have every kind of link."""
    sightings = simulated_sightings(range(SIMULATED_MACHINES))
    for name in ABLATIONS:
        print(name, *(f"{ablated(sightings, name, seed):.1%}" for seed in (42, 43)))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (costs, pga, unseen_load, ablations)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("manifest", type=Path, nargs="?", help="for pga and unseen_load")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        parts[arguments.part](Path(scratch), arguments.manifest)
