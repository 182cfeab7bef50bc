"""`train`."""

from argparse import Namespace
from pathlib import Path

from vibdoc.app.commands import settings_of
from vibdoc.core.errors import VibdocError
from vibdoc.explain.standing import LOW_RATIONALITY
from vibdoc.models.folder import Model
from vibdoc.training.dataset import left_out
from vibdoc.training.export import CHECKPOINTS, check_destination
from vibdoc.training.own_machine import Options, train_on_manifest


def _options(arguments: Namespace) -> Options:
    dropout = getattr(arguments, "sensor_dropout", 0.0)
    if not 0 <= dropout < 1 or arguments.seed < 0:
        raise VibdocError("--sensor-dropout must be at least 0 and below 1, and --seed at least 0.")
    return Options(arguments.recipe, arguments.split, arguments.seed, arguments.epochs, sensor_dropout=dropout)


def _name_what_is_left_out(manifest: Path) -> None:
    """Before the training, while a slip in the manifest is still cheap to mend."""
    for note in left_out(manifest):
        print(note, flush=True)


def _describe(model: Model) -> None:
    card, test = model.card, model.card.test
    print(f"Classes: {', '.join(model.labels)}. Recipe: {card.recipe}.")
    print(f"Accuracy {test.accuracy:.1%} and F1 {test.f1:.1%} on {test.windows} held-out inputs (split: {card.split}).")
    failed = card.reliability.failed if card.reliability else []
    print(*card.notes, f"Reliability metrics that failed: {', '.join(failed) or 'none'}.", sep="\n")
    if "rationality" in failed:
        print(LOW_RATIONALITY)
    print(f"Use it with --model {model.path}")


def network(arguments: Namespace) -> None:
    _name_what_is_left_out(arguments.manifests[0])
    _describe(train_on_manifest(arguments.manifests[0], arguments.out, _options(arguments), settings_of(arguments)))


def any_machine(arguments: Namespace) -> None:
    from vibdoc.training.any_machine import SIMULATED_MACHINES, Course, train_any_machine
    from vibdoc.training.curricula import CURRICULA
    from vibdoc.training.real import labelled_recordings
    from vibdoc.training.real_sightings import real_sightings
    from vibdoc.training.simulated import simulated_sightings

    check_destination(arguments.out)
    real = real_sightings(labelled_recordings(arguments.manifests))
    curriculum, count = CURRICULA[arguments.network], arguments.simulated or SIMULATED_MACHINES
    simulated = simulated_sightings(range(count)) + curriculum.more_sightings(count)
    checkpoints = arguments.out / CHECKPOINTS / f"{arguments.network}-{count}-{arguments.seed}"
    course = Course(curriculum, simulated, real, arguments.seed, checkpoints)
    _describe(train_any_machine(course, arguments.out))


def reporter(arguments: Namespace) -> None:
    from vibdoc.training.reporter_data import train_reporter

    card = train_reporter(
        arguments.manifests, arguments.out, _options(arguments), settings_of(arguments), arguments.base
    )
    test = card["test"]
    print(f"Base: {card['base']}. Each of its {test['held_out']} reports, written with no constraint:")
    print(f"valid JSON {test['valid_json']:.1%}, the right one {test['agreement']:.1%} (chance: {test['chance']:.1%}).")
    print(f"Use it with --model {arguments.out} --writer lora")


def judge(arguments: Namespace) -> None:
    from vibdoc.training import judge_fit
    from vibdoc.training.folds import write_weights
    from vibdoc.training.real import labelled_recordings

    recordings = labelled_recordings(arguments.manifests)
    seen = judge_fit.collect(recordings, arguments.simulated or judge_fit.SIMULATED_MACHINES)
    write_weights(judge_fit.fit(seen, {each.machine for each in recordings}), arguments.out)
    print(f"Wrote {arguments.out}")
