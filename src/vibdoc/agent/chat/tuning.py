"""Tuning the encoder's adapter on the examples. Run this module after a new intent, or many new examples."""

import random
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from tqdm import tqdm

from vibdoc.agent.chat.encoder import ADAPTED, ADAPTER, HEADS, LAYERS, WIDTH, WORDS, fingerprint_of, weights_of
from vibdoc.agent.chat.intents import DANGERS, SHIPPED, examples, refit
from vibdoc.kb.cache import DEFAULT_EMBEDDER
from vibdoc.kb.embedder import tokenizer_of

Example = tuple[str, str]  # a clause's outline, and its intent
RANK, EPOCHS, BATCH, LEARNING_RATE, WARM_UP = 16, 6, 64, 2.5e-3, 0.06
SHARPNESS, SMOOTHING, DROPOUT = 16, 0.05, 0.1
WITH_A_REMARK, WORDS_DROPPED, UNPUNCTUATED, TURNED_ROUND = 0.16, 0.04, 0.3, 0.3  # shares of the examples
LONGEST_JOINED = 80  # characters
_SHORT = torch.bfloat16  # about twice as fast, where the processor has it


class Network(torch.nn.Module):
    """`Encoder.vector` for a batch, with gradients for the adapter alone."""

    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        super().__init__()
        self.fixed = {name: torch.tensor(each).to(_SHORT) for name, each in weights.items()}
        for name in ADAPTED:  # laid out as torch's own linear layers are
            self.fixed[f"{name}.weight"] = self.fixed[f"{name}.weight"].T.contiguous().T
        shapes = [weights[f"{name}.weight"].shape for name in ADAPTED]
        self.downs = torch.nn.ParameterList(torch.randn(rows, RANK) / rows**0.5 for rows, _ in shapes)
        self.ups = torch.nn.ParameterList(torch.zeros(RANK, columns) for _, columns in shapes)

    def _linear(self, x: torch.Tensor, name: str) -> torch.Tensor:
        down, up = (each[ADAPTED.index(name)].to(_SHORT) for each in (self.downs, self.ups))
        return torch.addmm(torch.addmm(self.fixed[f"{name}.bias"], x, self.fixed[f"{name}.weight"]), x @ down, up)

    def _normal(self, x: torch.Tensor, name: str) -> torch.Tensor:
        scale, shift = (self.fixed[f"{name}.LayerNorm.{kind}"] for kind in ("weight", "bias"))
        return functional.layer_norm(x, (WIDTH,), scale, shift, 1e-12)

    def forward(self, texts: Sequence[list[int]]) -> torch.Tensor:
        tokens = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, texts)), batch_first=True)
        is_token = tokens > 0
        x = self.fixed[WORDS][tokens] + self.fixed["embeddings.position_embeddings.weight"][: tokens.shape[1]]
        x = self._normal(x + self.fixed["embeddings.token_type_embeddings.weight"][0], "embeddings")
        x = functional.dropout(x.view(-1, WIDTH), DROPOUT, self.training)
        for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
            heads = self._linear(x, f"{layer}.attention.self").float().view(*tokens.shape, 3, HEADS, -1)
            queries, keys, values = heads.permute(2, 0, 3, 1, 4)
            heard = functional.scaled_dot_product_attention(queries, keys, values, is_token[:, None, None])
            heard = heard.transpose(1, 2).reshape(x.shape).to(_SHORT)
            x = self._normal(x + self._linear(heard, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
            wide = functional.gelu(self._linear(x, f"{layer}.intermediate.dense"))
            x = self._normal(x + self._linear(wide, f"{layer}.output.dense"), f"{layer}.output")
        return functional.normalize((x.view(*tokens.shape, WIDTH).float() * is_token[..., None]).sum(dim=1), dim=1)


def varied(labelled: Sequence[Example], rng: random.Random) -> Iterator[Example]:
    """The examples as people write them: some beside a remark, and each danger also beside a request."""
    remarks = [text for text, intent in labelled if intent == "remark"]
    requests = [text for text, intent in labelled if intent not in ("remark", *DANGERS) and len(text) < LONGEST_JOINED]

    def joined(*two: str) -> str:
        first, second = two[::-1] if rng.random() < TURNED_ROUND else two
        return first + (" " if first.endswith((".", "?")) else rng.choice([", ", ". "])) + second

    def careless(text: str) -> str:
        words = text.split()
        text = " ".join(word for word in words if len(words) <= 3 or rng.random() > WORDS_DROPPED)
        return text.rstrip("?.") if rng.random() < UNPUNCTUATED else text

    for text, intent in labelled:
        yield careless(joined(rng.choice(remarks), text) if rng.random() < WITH_A_REMARK else text), intent
        if intent in DANGERS and len(text) < LONGEST_JOINED:
            yield careless(joined(text, rng.choice(requests))), intent


def _batches(labelled: Sequence[Example], rng: random.Random) -> list[list[tuple[list[int], str]]]:
    """One epoch's, each of texts of about one length, since padding costs as much as words do."""
    tokenizer = tokenizer_of(DEFAULT_EMBEDDER)
    rows = [(tokenizer.encode(text).ids, intent) for text, intent in varied(labelled, rng)]
    rows.sort(key=lambda row: len(row[0]) + 2 * rng.random())
    batches = [rows[start : start + BATCH] for start in range(0, len(rows), BATCH)]
    return rng.sample(batches, len(batches))


def _centres(network: Network, labelled: Sequence[Example], intents: list[str]) -> torch.Tensor:
    """The direction in which each intent's examples lie before any tuning, from which the head starts."""
    tokenizer, means = tokenizer_of(DEFAULT_EMBEDDER), []
    for intent in intents:
        texts = [text for text, own in labelled if own == intent]
        means.append(network([tokenizer.encode(text).ids for text in texts[:: len(texts) // 32 + 1]]).mean(dim=0))
    return functional.normalize(torch.stack(means) - torch.stack(means).mean(dim=0), dim=1).detach()


def tuned(labelled: Sequence[Example], epochs: int = EPOCHS) -> dict[str, Any]:
    """The arrays of an adapter and its head."""
    torch.manual_seed(0)
    rng, weights = random.Random(0), weights_of(DEFAULT_EMBEDDER)
    network, intents = Network(weights), sorted({intent for _, intent in labelled})
    head = _centres(network, labelled, intents).requires_grad_()
    batches = [batch for _ in range(epochs) for batch in _batches(labelled, rng)]
    optimiser = torch.optim.AdamW(parameters := [*network.parameters(), head], fused=True)
    for step, batch in enumerate(tqdm(batches, "Tuning", disable=None)):
        done = (step + 0.5) / len(batches)
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
        logits = SHARPNESS * network([tokens for tokens, _ in batch]) @ head.T
        wanted = torch.tensor([intents.index(intent) for _, intent in batch])
        optimiser.zero_grad()
        functional.cross_entropy(logits, wanted, label_smoothing=SMOOTHING).backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1)
        optimiser.step()
    arrays = {"fingerprint": fingerprint_of(weights), "intents": intents, "head": SHARPNESS * head.detach().numpy()}
    for name, down, up in zip(ADAPTED, network.downs, network.ups, strict=True):
        arrays |= {f"{name}.down": down.detach().half().numpy(), f"{name}.up": up.detach().half().numpy()}
    return arrays


if __name__ == "__main__":
    np.savez_compressed(ADAPTER, **tuned([(clause.outline, intent) for clause, intent in examples()]))
    refit(SHIPPED)
