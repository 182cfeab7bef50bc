"""`train bearing` and `train machine`: the models for any machine.

A network first learns simulated machines, and is then tuned on the real ones. The second step is short, so it can be
repeated without each real machine in turn, and the card's score is one on machines that the network had not seen.
"""

import copy
import math
import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from vibdoc.core.errors import VibdocError
from vibdoc.detectors.registry import split_class
from vibdoc.explain.deepshap import stratified_background
from vibdoc.models.card import Calibration, Card, Scores
from vibdoc.models.folder import Model, softmax
from vibdoc.training import export, scores
from vibdoc.training.curricula import BATCH_SIZE, Curriculum
from vibdoc.training.judge_examples import Form
from vibdoc.training.loop import Examples, Run, Stage, fit, outputs
from vibdoc.training.sightings import Sighting
from vibdoc.training.simulated import one_machine_again

SIMULATED_MACHINES = 5000
HELD_OUT = 0.1
MOST_REAL_EXAMPLES = 4000  # in an epoch of the tuning
SOUND_SHARE = 0.7  # of the real examples
# The probability that a network which knows only simulation gives a real fault, if it shows at all.
LEAST_TRACE = 0.03
RELIABILITY_MACHINE, RELIABILITY_RECORDINGS = 10**6, 6


@dataclass(frozen=True, eq=False)
class Course:
    """One network's training on some sightings."""

    curriculum: Curriculum
    simulated: Sequence[Sighting]
    real: Sequence[Sighting]
    seed: int = 42
    checkpoints: Path | None = None

    @property
    def machines(self) -> list[str]:
        return sorted({each.machine for each in self.real})

    @cached_property
    def run(self) -> Run:
        held, examples = round(HELD_OUT * len(self.simulated)), self.curriculum.examples
        if not held:
            raise VibdocError("So few simulated machines leave none to validate on. Give --simulated 100 or more.")
        training = self.curriculum.for_training(examples(self.simulated[held:]), np.random.default_rng(self.seed))
        return Run(training, examples(self.simulated[:held]), self.seed, self.checkpoints)

    @cached_property
    def pretrained(self) -> Any:
        return self.curriculum.pretrained(self.run)

    def tuned_on(self, machines: Sequence[str]) -> Any:
        trainee, rng = copy.deepcopy(self.pretrained), np.random.default_rng(self.seed)
        if (real := self._balanced(machines, rng)) is None:
            return trainee
        real = self.curriculum.for_training(real, rng)
        count = self.curriculum.simulated_for_each_real * len(real)
        simulated = self.run.training[rng.permutation(len(self.run.training))[:count]]
        if overlaid := [each for each in self.real if each.is_overlaid and each.machine in machines]:
            simulated = Examples.joined(
                [simulated, self.curriculum.for_training(self.curriculum.examples(overlaid), rng)]
            )
        validation = Examples.joined([real[rng.permutation(len(real))[:300]], self.run.validation[:600]])
        fit(
            trainee,
            lambda inputs, targets: self.curriculum.loss(trainee, inputs, targets),
            Stage("real machines", self.curriculum.tuning_epochs, 3e-4, BATCH_SIZE // 2),
            Run(Examples.joined([real, simulated]), validation, self.seed),
            augment=self.curriculum.augmented,
        )
        return trainee

    def _balanced(self, machines: Sequence[str], rng: np.random.Generator) -> Examples | None:
        """Data sets are mostly faults, and would teach that whatever looks real is faulty. Machines weigh alike."""
        groups = [group for machine in machines for group in self._real_groups.get(machine, ())]
        if not groups:
            return None
        total, is_sound = (
            min(sum(map(len, groups)), MOST_REAL_EXAMPLES),
            [bool(group.targets[0] == 0) for group in groups],
        )
        counts = [total * (SOUND_SHARE if sound else 1 - SOUND_SHARE) / is_sound.count(sound) for sound in is_sound]
        return Examples.joined(
            [g[rng.integers(len(g), size=math.ceil(n))] for g, n in zip(groups, counts, strict=True)]
        )

    @cached_property
    def _real_groups(self) -> dict[str, list[Examples]]:
        """Each machine's sound examples, and its faulty ones."""
        groups = {}
        for machine in self.machines:
            recorded = [each for each in self.real if each.machine == machine and not each.is_overlaid]
            own = self._with_a_trace(self.curriculum.examples(recorded))
            groups[machine] = [part for part in (own[own.targets == 0], own[own.targets != 0]) if len(part)]
        return groups

    def _with_a_trace(self, real: Examples) -> Examples:
        """A real fault that leaves no trace in the input would only teach the network its rig. All are tested."""
        true = self._pooling.argmax(axis=1)[real.targets]
        probabilities = softmax(self._logits(self.pretrained, real)) @ self._pooling
        return real[(probabilities[np.arange(len(real)), true] >= LEAST_TRACE) | (real.targets == 0)]

    @cached_property
    def _labels(self) -> list[str]:
        return list(dict.fromkeys(str(split_class(name)[0]) for name in self.curriculum.labels))

    @cached_property
    def _pooling(self) -> np.ndarray:
        """Classes × labels: the grades of one fault count as one."""
        return np.array([[split_class(name)[0] == label for label in self._labels] for name in self.curriculum.labels])

    def _logits(self, trainee: Any, examples: Examples) -> np.ndarray:
        network = self.curriculum.network_of(trainee)
        return outputs(lambda inputs: self.curriculum.logits(network, inputs), examples)

    def temperature_of(self, trainee: Any) -> float:
        return scores.fit_temperature(self._logits(trainee, self.run.validation), self.run.validation.targets)

    def scored(self, tests: Sequence[tuple[Any, Examples]]) -> Scores:
        """Of trainees, each on its own examples."""
        each = [softmax(self._logits(trainee, test) / self.temperature_of(trainee)) for trainee, test in tests]
        targets = self._pooling.argmax(axis=1)[np.concatenate([test.targets for _, test in tests])]
        return replace(scores.score(np.concatenate(each) @ self._pooling, targets), labels=self._labels)

    def card_of(self, trainee: Any, machines: Sequence[str]) -> Card:
        curriculum = self.curriculum
        return Card(
            name=curriculum.name,
            architecture=curriculum.recipe.architecture,
            recipe=curriculum.recipe.name,
            scope="any_machine",
            simulated=not machines,
            labels=curriculum.labels,
            input_shape=curriculum.input_shape,
            reads_spectra=True,
            seed=self.seed,
            training_data={"simulated_measurements": len(self.simulated), "real_machines": list(machines)},
            split="held-out simulated machines in every form, faint faults included",
            test=self.scored([(trainee, self.run.validation)]),
            calibration=Calibration(self.temperature_of(trainee)),
        )

    def write_fold(self, machines: Sequence[str], out: Path) -> Model:
        """A model that knows only these real machines. It gives verdicts, and no explanations."""
        trainee = self.tuned_on(machines)
        return export.write_model(out, self.curriculum.network_of(trainee), self.card_of(trainee, machines), {})

    def with_real_scores(self, card: Card) -> Card:
        """A network for all sensors is tested where it takes part: on recordings with several."""
        least_sensors = 2 if self.curriculum.recipe.reads_all_sensors else 1
        whole = [each for each in self.real if each.whole and len(each.inputs) >= least_sensors]
        tests = defaultdict(list)
        for machine in sorted({each.machine for each in whole if each.whole == Form.WAVEFORM}):
            trainee = self.tuned_on([other for other in self.machines if other != machine])
            for form in Form:
                if own := [each for each in whole if (each.machine, each.whole) == (machine, form)]:
                    tests[form].append((trainee, self.curriculum.examples(own)))
        if not tests:
            return card
        split = "real machines, leaving one out: the network alone, with no baseline"
        test = self.scored(tests.pop(Form.WAVEFORM))
        others = {card.split: card.test} | {
            f"those real machines as {form}": self.scored(tests[form]) for form in tests
        }
        notes = [f"On {what}, it has an accuracy of {own.accuracy:.0%}." for what, own in others.items()]
        return replace(card, split=split, test=test, notes=notes)


def train_any_machine(course: Course, out: Path) -> Model:
    export.check_destination(out)
    curriculum, trainee = course.curriculum, course.tuned_on(course.machines)
    network, card = curriculum.network_of(trainee), course.with_real_scores(course.card_of(trainee, course.machines))
    # Simulated samples only, so that the folder carries no part of anyone's recording.
    pool = curriculum.explained(course.run.training)
    again = one_machine_again(RELIABILITY_MACHINE, RELIABILITY_RECORDINGS)
    held_out, links = curriculum.explained(curriculum.examples(again)), None
    if curriculum.recipe.reads_all_sensors:
        held_out, links = replace(held_out, inputs=held_out.inputs[:, : len(again[0].links)]), again[0].links
    card = export.with_reliability(card, network, pool, held_out, links)
    background = pool.inputs[stratified_background(pool.targets, np.random.default_rng(course.seed), size=12)]
    model = export.write_model(out, network, card, {"background": background}, curriculum.alignment_of(trainee))
    shutil.rmtree(out / export.CHECKPOINTS, ignore_errors=True)
    return model
