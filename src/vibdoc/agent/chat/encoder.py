"""MiniLM with a low-rank adapter that was tuned on the examples. It runs in numpy, on the embedder's own weights."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from vibdoc.core.errors import VibdocError
from vibdoc.core.storage import content_checksum
from vibdoc.kb.cache import DEFAULT_EMBEDDER, embedder_name
from vibdoc.kb.embedder import folder_of, tokenizer_of
from vibdoc.models.onnx_weights import weights_in

Weights = dict[str, np.ndarray]
ADAPTER = Path(__file__).with_name("adapter.npz")
LAYERS, HEADS, WIDTH = 6, 12, 384
WORDS = "embeddings.word_embeddings.weight"
# The adapter adds the product of two thin matrices, `down` and `up`, to the weights of each of these.
ADAPTED = [
    f"encoder.layer.{layer}.{part}"
    for layer in range(LAYERS)
    for part in ("attention.self", "attention.output.dense", "intermediate.dense", "output.dense")
]


def weights_of(embedder: str) -> Weights:
    """Those of its ONNX file, by BERT's names, with each layer's query, key and value side by side."""
    weights = weights_in(folder_of(embedder) / "onnx/model.onnx")
    for name in ADAPTED[::4]:
        for kind in ("weight", "bias"):
            three = [weights.pop(f"{name}.{part}.{kind}") for part in ("query", "key", "value")]
            weights[f"{name}.{kind}"] = np.concatenate(three, axis=-1)
    return weights


def fingerprint_of(weights: Weights) -> str:
    return content_checksum([weights[f"{name}.bias"][:8].tolist() for name in ADAPTED])


def _softmax(logits: np.ndarray) -> np.ndarray:
    exponentials = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return exponentials / exponentials.sum(axis=-1, keepdims=True)


def _gelu(x: np.ndarray) -> np.ndarray:
    return 0.5 * x * (1 + np.tanh(0.7978846 * (x + 0.044715 * x * x * x)))


@dataclass(frozen=True, eq=False)
class Encoder:
    tokenizer: Any
    weights: Weights
    intents: list[str]
    head: np.ndarray  # intent by width

    def _linear(self, x: np.ndarray, name: str) -> np.ndarray:
        return x @ self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def _normal(self, x: np.ndarray, name: str) -> np.ndarray:
        x = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
        return x * self.weights[f"{name}.LayerNorm.weight"] + self.weights[f"{name}.LayerNorm.bias"]

    def vector(self, text: str) -> np.ndarray:
        """The mean of the token vectors, at unit length."""
        tokens = self.tokenizer.encode(text).ids
        x = self.weights[WORDS][tokens] + self.weights["embeddings.position_embeddings.weight"][: len(tokens)]
        x = self._normal(x + self.weights["embeddings.token_type_embeddings.weight"][0], "embeddings")
        for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
            heads = self._linear(x, f"{layer}.attention.self").reshape(len(x), 3, HEADS, -1)
            queries, keys, values = heads.transpose(1, 2, 0, 3)
            attention = _softmax(queries @ keys.transpose(0, 2, 1) / (WIDTH / HEADS) ** 0.5)
            heard = (attention @ values).transpose(1, 0, 2).reshape(x.shape)
            x = self._normal(x + self._linear(heard, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
            wide = _gelu(self._linear(x, f"{layer}.intermediate.dense"))
            x = self._normal(x + self._linear(wide, f"{layer}.output.dense"), f"{layer}.output")
        return x.sum(axis=0) / np.linalg.norm(x.sum(axis=0))

    def logits(self, text: str) -> np.ndarray:
        """One for each of `intents`."""
        return self.head @ self.vector(text)


def adapted(embedder: str, adapter: dict[str, Any]) -> Encoder | None:
    """None if the adapter was tuned on other weights."""
    if fingerprint_of(weights := weights_of(embedder)) != adapter["fingerprint"]:
        return None
    for name in ADAPTED:
        down, up = (adapter[f"{name}.{side}"].astype(np.float32) for side in ("down", "up"))
        weights[f"{name}.weight"] = weights[f"{name}.weight"] + down @ up
    return Encoder(tokenizer_of(embedder), weights, list(map(str, adapter["intents"])), adapter["head"])


@cache
def encoder() -> Encoder | None:
    """None where the user has named another embedder, and the one that the adapter fits cannot be had."""
    with np.load(ADAPTER) as stored:
        adapter = dict(stored)
    folder_of(embedder_name())  # with no embedder at all, its error says how to get one
    for embedder in dict.fromkeys([embedder_name(), DEFAULT_EMBEDDER]):
        with suppress(VibdocError, LookupError, TypeError, ValueError):  # not to be had, damaged, or of another kind
            if own := adapted(embedder, adapter):
                return own
    return None
