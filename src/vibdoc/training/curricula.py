"""What `bearing` and `machine` are each taught, and how."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from vibdoc.core.labels import Condition
from vibdoc.detectors.bearing import LOCATED
from vibdoc.models.recipes import LINES, SENSORS, lines, sensors
from vibdoc.models.recipes.recipe import Recipe
from vibdoc.models.stgcn.any_machine import AnyMachineNetwork
from vibdoc.training.judge_examples import general_label
from vibdoc.training.loop import Examples, Run, Stage, fit
from vibdoc.training.pga import noisier, train_pga
from vibdoc.training.sightings import GRADES, Sighting
from vibdoc.training.simulated import FAULTS, MOST_SENSORS, simulated_sightings

HEALTHY = str(Condition.HEALTHY)
BATCH_SIZE = 256
LONE_BEARINGS = 0.8  # for each simulated machine
# Each example gets up to this much, which blurs the fine traits by which a network would know the simulator.
NOISE = 0.2
_GRADED = LOCATED[:3]  # with `healthy`, the ten classes of the PGA-LLM paper
_UNGRADED = ("cage", "bearing_unlocated", "bearing_wear", "lubrication", "fluting")


class Curriculum:
    """A trainee is the network with whatever only its training needs."""

    name: str
    recipe: Recipe
    labels: list[str]
    input_shape: list[int]
    epochs = 20
    tuning_epochs: int
    simulated_for_each_real: int  # examples in the tuning, since real machines are few

    def more_sightings(self, machines: int) -> list[Sighting]:
        """What it needs beside so many simulated machines."""
        return []

    def examples(self, sightings: Sequence[Sighting]) -> Examples:
        raise NotImplementedError

    def for_training(self, examples: Examples, rng: np.random.Generator) -> Examples:
        return examples

    def pretrained(self, run: Run) -> Any:
        raise NotImplementedError

    def loss(self, trainee: Any, inputs: Tensor, targets: Tensor) -> Tensor:
        raise NotImplementedError

    def augmented(self, inputs: Tensor) -> Tensor:
        return noisier(inputs, NOISE * torch.rand_like(inputs[:, :1, :1]))

    def network_of(self, trainee: Any) -> nn.Module:
        return trainee

    def alignment_of(self, trainee: Any) -> nn.Module | None:
        return None

    def logits(self, network: nn.Module, inputs: Tensor) -> Tensor:
        """For each of `labels`."""
        return network(inputs)

    def explained(self, examples: Examples) -> Examples:
        """The inputs as an explanation takes them."""
        return examples


class BearingCurriculum(Curriculum):
    """One sensor at a time. Every fault of another part is a healthy bearing to it."""

    name, recipe, input_shape = "bearing", LINES, [2, lines.LENGTH]
    tuning_epochs, simulated_for_each_real = 3, 1
    labels = [HEALTHY, *(f"{fault}:{grade}" for fault in _GRADED for grade in GRADES), *_UNGRADED]  # noqa: RUF012

    def more_sightings(self, machines: int) -> list[Sighting]:
        """It knows a real defect only once it has seen thousands, and one machine in five has one."""
        return simulated_sightings(range(round(LONE_BEARINGS * machines)), lone_bearings=True)

    def examples(self, sightings: Sequence[Sighting]) -> Examples:
        inputs, targets = [], []
        for each in sightings:
            name = f"{each.label}:{each.grade}" if each.label in _GRADED else each.label
            target = self.labels.index(name) if name in self.labels else 0
            # What other sensors hear of a damaged bearing is neither a healthy bearing nor their own fault.
            taught = each.lines[each.at_fault][: 3 if target else 2]
            inputs += list(taught)
            targets += [target] * len(taught)
        return Examples(np.array(inputs, np.float32), np.array(targets))

    def for_training(self, examples: Examples, rng: np.random.Generator) -> Examples:
        """A located defect's sidebands also make a comb "at any order". Each gets some other example's instead, so
        that the network names a defect by its own family, and an explanation points there."""
        located = np.flatnonzero([self.labels[target].split(":")[0] in LOCATED for target in examples.targets])
        first = lines.NODES.index(lines.ANY_ORDER) * lines.NODE_STEPS
        inputs, steps = examples.inputs.copy(), slice(first, first + lines.NODE_STEPS)
        inputs[located, :, steps] = examples.inputs[rng.integers(len(examples), size=len(located)), :, steps]
        return replace(examples, inputs=inputs)

    def pretrained(self, run: Run) -> Any:
        epochs = (self.epochs, max(self.epochs // 3, 1))
        return train_pga(
            run, len(self.labels), self.recipe, epochs=epochs, batch_size=BATCH_SIZE, augment=self.augmented
        )

    def loss(self, trainee: Any, inputs: Tensor, targets: Tensor) -> Tensor:
        return trainee.alignment_loss(inputs, targets)

    def network_of(self, trainee: Any) -> nn.Module:
        return trainee.network

    def alignment_of(self, trainee: Any) -> nn.Module | None:
        return trainee.alignment


class MachineCurriculum(Curriculum):
    """To make one array of a batch, each sensor's row ends with its links, and with whether the fault is there."""

    name, recipe, input_shape = "machine", SENSORS, [MOST_SENSORS, sensors.LENGTH]
    tuning_epochs, simulated_for_each_real = 1, 2
    labels = [HEALTHY, *FAULTS]  # noqa: RUF012

    def examples(self, sightings: Sequence[Sighting]) -> Examples:
        packed = np.zeros((len(sightings), MOST_SENSORS, sensors.LENGTH + MOST_SENSORS + 1), np.float32)
        for rows, each in zip(packed, sightings, strict=True):
            count = min(len(each.inputs), MOST_SENSORS)
            rows[:count, : sensors.LENGTH + count] = np.hstack([each.inputs[:count], each.links[:count, :count]])
            rows[:count, -1] = each.at_fault[:count]
        return Examples(packed, np.array([self.labels.index(general_label(each.label)) for each in sightings]))

    def untrained(self) -> AnyMachineNetwork:
        return AnyMachineNetwork(sensors.LENGTH, len(self.labels))

    def pretrained(self, run: Run) -> Any:
        torch.manual_seed(run.seed)
        network = self.untrained()
        stage = Stage("dual-graph network", self.epochs, 3e-3, BATCH_SIZE // 2)
        fit(network, lambda inputs, targets: self.loss(network, inputs, targets), stage, run, augment=self.augmented)
        return network

    def augmented(self, inputs: Tensor) -> Tensor:
        return torch.cat([super().augmented(inputs[..., : sensors.LENGTH]), inputs[..., sensors.LENGTH :]], dim=2)

    def _by_class(self, network: nn.Module, packed: Tensor, counted: Tensor) -> Tensor:
        """Log probabilities: of a sound machine, and of each fault at any of the `counted` sensors."""
        outputs = network(packed[..., : sensors.LENGTH], packed[..., sensors.LENGTH : -1].long()).log_softmax(dim=1)
        faults = outputs[:, 1:].unflatten(1, (MOST_SENSORS, -1)) - 1e4 * (1 - counted)
        return torch.cat([outputs[:, :1], faults.logsumexp(dim=1)], dim=1)

    def loss(self, trainee: Any, inputs: Tensor, targets: Tensor) -> Tensor:
        return functional.nll_loss(self._by_class(trainee, inputs, inputs[..., -1:]), targets)

    def logits(self, network: nn.Module, inputs: Tensor) -> Tensor:
        return self._by_class(network, inputs, torch.ones_like(inputs[..., -1:]))

    def explained(self, examples: Examples) -> Examples:
        """Padding gives way to the sensors that are there, repeated."""
        counts = np.count_nonzero(examples.inputs[..., sensors.LENGTH], axis=1)
        rows = np.arange(MOST_SENSORS) % counts[:, None]
        return replace(examples, inputs=np.take_along_axis(examples.inputs[..., : sensors.LENGTH], rows[..., None], 1))


CURRICULA = {each.name: each for each in (BearingCurriculum(), MachineCurriculum())}
