"""`train reporter`: the classifier that a reporter is for, and the network inputs that it learns from."""

import shutil
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from vibdoc.core.errors import VibdocError
from vibdoc.diagnosis import rig
from vibdoc.models.folder import CARD, REPORTER_CARD, Model, load_model
from vibdoc.recordings.manifest import read_manifest
from vibdoc.recordings.measurement import measure
from vibdoc.recordings.settings import Settings
from vibdoc.training import export
from vibdoc.training.dataset import class_names, labelled_rows
from vibdoc.training.own_machine import Options, train_on_manifest
from vibdoc.training.reporter import fit_reporter
from vibdoc.training.sightings import first_points
from vibdoc.training.simulated import simulated_truths

SIMULATED_EXAMPLES = 300


def _classifier(manifest: Path, out: Path, options: Options, flags: Settings) -> Model:
    """The model in `out`: the one already there, a copy of `--model`, or one trained first."""
    if flags.model and (given := load_model(flags.model)).path != out.resolve():
        if not (out / CARD).exists() or load_model(out).checksum != given.checksum:
            export.check_destination(out)
            shutil.copytree(given.path, out, dirs_exist_ok=True, ignore=shutil.ignore_patterns("reporter"))
    elif not (out / CARD).exists():
        train_on_manifest(manifest, out, replace(options, epochs=None), flags)
    return load_model(out.resolve())


def _any_machine_inputs(manifests: list[Path], model: Model, flags: Settings) -> tuple[np.ndarray, np.ndarray]:
    """The reporter learns from simulated machines, and every real recording is held out."""
    rows = [row for manifest in manifests for row in read_manifest(manifest)]
    real = [first_points(measure(row.source(), Settings.of_row(row, flags))) for row in rows]
    simulated = [
        first_points(each.measurement) for seed in range(SIMULATED_EXAMPLES) for each in simulated_truths(seed)
    ]
    training, held_out = (
        np.array([sight.inputs for points in part for sight in model.recipe.look(points)]) for part in (simulated, real)
    )
    return training, held_out


def _own_machine_inputs(manifest: Path, flags: Settings) -> tuple[np.ndarray, np.ndarray]:
    """The last recording of each class is held out."""
    model = load_model(flags.model)
    rows, by_class = labelled_rows(manifest), defaultdict(list)
    for name, row in zip(class_names(rows), rows, strict=True):
        by_class[name].append(rig.model_inputs(measure(row.path() or "", Settings.of_row(row, flags)), model))
    training = [inputs for recordings in by_class.values() for inputs in recordings[:-1]]
    return np.concatenate(training), np.concatenate([recordings[-1] for recordings in by_class.values()])


def train_reporter(
    manifests: list[Path], out: Path, options: Options, flags: Settings, base: str | None
) -> dict[str, Any]:
    if (out / "reporter" / REPORTER_CARD).exists():
        raise VibdocError(f"{out} already has a reporter. Choose another --out, or remove {out / 'reporter'} first.")
    model = _classifier(manifests[0], out, options, flags)
    if model.card.architecture != "pga":
        raise VibdocError("A reporter reads a PGA network's features, and this model is none. Use `train pga`.")
    flags = replace(flags, model=model.path)
    inputs, held_out = (
        _any_machine_inputs(manifests, model, flags)
        if model.for_any_machine
        else _own_machine_inputs(manifests[0], flags)
    )
    return fit_reporter(model, inputs, held_out, out / "reporter", base=base, seed=options.seed, epochs=options.epochs)
