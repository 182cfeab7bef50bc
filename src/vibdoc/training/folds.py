"""Everything that is fitted, fitted again without each real machine in turn. It is kept, since it takes long."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from vibdoc.core.storage import write_json
from vibdoc.diagnosis.panel import Networks
from vibdoc.diagnosis.weights import SHIPPED, Weights
from vibdoc.models.folder import CARD, DEFAULT_MODEL, MACHINE_MODEL, load_model
from vibdoc.training import judge_fit
from vibdoc.training.judge_examples import SIMULATED
from vibdoc.training.real import Labelled, labelled_recordings

EVERY_MACHINE = "every-machine"  # the folder of the weights that are shipped


@dataclass(frozen=True)
class Fold:
    """The fold `SIMULATED` knows no real machine, and any other knows all but the one that it is named after."""

    folder: Path

    @property
    def weights(self) -> Weights:
        return Weights(**json.loads((self.folder / SHIPPED.name).read_text(encoding="utf-8")))

    @property
    def networks(self) -> Networks:
        return Networks(load_model(self.folder / DEFAULT_MODEL), load_model(self.folder / MACHINE_MODEL))


Known = dict[str, list[str]]  # the real machines that each fold knows


def known_machines(machines: Sequence[str]) -> Known:
    return {SIMULATED: []} | {name: [other for other in machines if other != name] for name in machines}


def _fit_networks(recordings: list[Labelled], known: Known, folder: Path, simulated: int | None) -> None:
    from vibdoc.training.any_machine import SIMULATED_MACHINES, Course
    from vibdoc.training.curricula import CURRICULA
    from vibdoc.training.real_sightings import real_sightings
    from vibdoc.training.simulated import simulated_sightings

    if lacking := [(fold, name) for name in CURRICULA for fold in known if not (folder / fold / name / CARD).exists()]:
        machines, real = (
            simulated_sightings(range(count := simulated or SIMULATED_MACHINES)),
            real_sightings(recordings),
        )
        courses = {name: Course(own, machines + own.more_sightings(count), real) for name, own in CURRICULA.items()}
        for fold, name in lacking:
            courses[name].write_fold(known[fold], folder / fold / name)


def write_weights(weights: Weights, path: Path) -> None:
    write_json(path, {"patterns": weights.patterns, "reliability": weights.reliability, "machines": weights.machines})


def fitted_folds(manifests: list[Path], folder: Path, simulated: int | None, *, networks: bool) -> dict[str, Fold]:
    """By name. Only what `folder` lacks is fitted, and the `networks` only where they are to take part."""
    recordings = labelled_recordings(manifests)
    machines = sorted({each.machine for each in recordings})
    known = known_machines(machines)
    fits = known | {EVERY_MACHINE: machines}
    if networks:
        _fit_networks(recordings, known, folder, simulated)
    if not all((folder / fold / SHIPPED.name).exists() for fold in fits):
        seen = judge_fit.collect(
            recordings, min(simulated or judge_fit.SIMULATED_MACHINES, judge_fit.SIMULATED_MACHINES)
        )
        for fold, own in fits.items():
            write_weights(judge_fit.fit(seen, own), folder / fold / SHIPPED.name)
    return {fold: Fold(folder / fold) for fold in known}
