"""The shipped networks, fine-tuned on one plant's cases. `eval learning --networks` sets them beside its vote."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from vibdoc.models.folder import Model
from vibdoc.models.networks import build_network, load_network
from vibdoc.models.recipes import lines

STEPS, BATCH_ROUNDS, LEARNING_RATE = 80, 16, 2e-3
NOISE, GROWTH = 0.1, 0.3  # by which each example is varied: on every value, and as a log on its change


class Start(StrEnum):
    """What is fitted."""

    SHIPPED = "all layers"
    FROZEN = "the last layer"
    RANDOM = "from random weights"


@dataclass(frozen=True, eq=False)
class Rounds:
    """Of machines with the same sensors. `inputs` are rounds × sensors × the length of the recipe `SENSORS`.

    If `is_stored`, they are the logs of a profile's measures, of its baseline's, and their differences.
    """

    inputs: np.ndarray
    links: np.ndarray
    is_stored: bool


def stored_inputs(usual: np.ndarray, rises: np.ndarray) -> np.ndarray:
    """One sensor's input, from the levels of its baseline and the logs of its rises over them."""
    logs = np.log(usual + 1e-6)
    reference = np.nan_to_num(logs - np.nanmedian(logs)) / 4 if np.isfinite(logs).any() else np.zeros(len(logs))
    rows = np.repeat([reference + rises, reference, rises], lines.LENGTH // len(rises), axis=1)
    return np.pad(rows, [(0, 0), (0, lines.LENGTH - rows.shape[1])]).ravel().astype(np.float32)


def _varied(inputs: Tensor, *, is_stored: bool) -> Tensor:
    if is_stored:
        _, reference, change = inputs.chunk(3, dim=2)
        change = change * torch.exp(GROWTH * torch.randn(len(inputs), 1, 1))
        inputs = torch.cat([reference + change, reference, change], dim=2)
    return inputs + NOISE * torch.randn_like(inputs)


def _log_chances(network: nn.Module, model: Model, inputs: Tensor, links: np.ndarray) -> Tensor:
    """Rounds × opinions × classes. PGA has an opinion of each sensor, and the graph network one of them all."""
    if not model.recipe.reads_all_sensors:
        pairs = inputs[..., : 2 * lines.LENGTH].reshape(-1, 2, lines.LENGTH)
        return network(pairs).log_softmax(dim=1).unflatten(0, inputs.shape[:2])
    outputs = network(inputs, torch.from_numpy(links).expand(len(inputs), -1, -1)).log_softmax(dim=1)
    faults = outputs[:, 1:].unflatten(1, (inputs.shape[1], -1)).logsumexp(dim=1)
    return torch.cat([outputs[:, :1], faults], dim=1).unsqueeze(1)


def fine_tuned_chances(
    model: Model, rounds: Rounds, taught: dict[int, int], asked: Sequence[int], start: Start, seed: int
) -> np.ndarray:
    """Each class's probability for the rounds that are `asked`. `taught` has others' classes, where 0 is sound."""
    torch.manual_seed(seed)
    network = build_network(model.card) if start == Start.RANDOM else load_network(model)
    network.requires_grad_(start != Start.FROZEN)
    classes = max(taught.values()) + 1
    last = "head" if model.recipe.reads_all_sensors else "head.2"
    network.set_submodule(last, nn.Linear(network.get_parameter(f"{last}.weight").shape[1], classes))
    inputs, targets = torch.from_numpy(rounds.inputs[list(taught)]), torch.tensor(list(taught.values()))
    rate = LEARNING_RATE * (10 if start == Start.FROZEN else 1)
    optimizer = torch.optim.AdamW([each for each in network.parameters() if each.requires_grad], rate, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, STEPS)
    network.train(start != Start.FROZEN)
    for _ in range(STEPS):
        drawn = torch.multinomial(1 / targets.bincount()[targets], BATCH_ROUNDS, replacement=True)
        chances = _log_chances(network, model, _varied(inputs[drawn], is_stored=rounds.is_stored), rounds.links)
        optimizer.zero_grad()
        functional.nll_loss(chances.mT, targets[drawn, None].expand(chances.shape[:2])).backward()
        optimizer.step()
        schedule.step()
    with torch.no_grad():
        chances = _log_chances(network.eval(), model, torch.from_numpy(rounds.inputs[list(asked)]), rounds.links)
    return chances.mean(dim=1).softmax(dim=1).numpy()
