"""A model folder: a JSON card, weights as safetensors and ONNX, and the arrays that travel with them."""

import json
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from vibdoc.core.errors import VibdocError
from vibdoc.core.labels import Label, Severity
from vibdoc.core.storage import content_checksum, file_checksum
from vibdoc.detectors.registry import split_class
from vibdoc.models.card import FORMAT_VERSION, Card, checked_card, shipped_card
from vibdoc.models.recipes import RECIPES
from vibdoc.models.recipes.recipe import Recipe

SHIPPED = Path(__file__).resolve().with_name("shipped")
DEFAULT_MODEL, MACHINE_MODEL = "bearing", "machine"
CARD, WEIGHTS, ONNX, ARRAYS = "card.json", "weights.safetensors", "model.onnx", "arrays.safetensors"
EXPLANATION, ALIGNMENT, REPORTER_CARD = "explanation.onnx", "alignment.safetensors", "reporter.json"


def softmax(logits: np.ndarray) -> np.ndarray:
    exponentials = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return exponentials / exponentials.sum(axis=-1, keepdims=True)


def damaged(path: Path, error: Exception) -> VibdocError:
    return VibdocError(f"{path} is damaged ({error}). Copy, download or train the model again.")


def onnx_session(path: Path) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # The networks are small; a batch gains more from one process a core than from threads.
    options.intra_op_num_threads = 1
    # The graphs were optimised at export. Doing it again doubles the time to load them, and runs them no faster.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3  # errors only
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise damaged(path, error) from None


@dataclass(frozen=True, eq=False)
class Model:
    path: Path
    card: Card = field(repr=False)
    stored_card: dict[str, Any] = field(repr=False)  # as written, so that a model's checksum never changes

    def __reduce__(self) -> tuple[Any, tuple[Path]]:
        """Another process opens the folder for itself."""
        return load_model, (self.path,)

    @property
    def name(self) -> str:
        return self.card.name

    @property
    def labels(self) -> list[str]:
        return self.card.labels

    @cached_property
    def classes(self) -> list[tuple[Label, Severity]]:
        """Each class as label and severity. A user's own label carries the action that they gave it."""
        actions = self.card.actions
        return [
            (Label(label, task=actions[label]) if label in actions else label, severity)
            for label, severity in map(split_class, self.labels)
        ]

    @property
    def recipe(self) -> Recipe:
        return RECIPES[self.card.recipe]

    @property
    def for_any_machine(self) -> bool:
        return self.card.scope == "any_machine"

    @property
    def reporter_path(self) -> Path:
        """Shipped adapters lie beside their models, which keeps the classifier's own folder small."""
        return SHIPPED / f"{self.path.name}-reporter" if self.path.parent == SHIPPED else self.path / "reporter"

    @cached_property
    def checksum(self) -> str:
        return content_checksum([self.stored_card, file_checksum(self.path / ONNX)])

    @cached_property
    def arrays(self) -> dict[str, np.ndarray]:
        from safetensors import SafetensorError
        from safetensors.numpy import load_file

        try:
            return load_file(self.path / ARRAYS)
        except SafetensorError as error:
            raise damaged(self.path / ARRAYS, error) from None

    @cached_property
    def _session(self) -> Any:
        return onnx_session(self.path / ONNX)

    def logits(self, inputs: np.ndarray, links: np.ndarray | None = None) -> np.ndarray:
        """For a batch of inputs. `links` are those between the sensors of a network for any number of them."""
        graph = {} if links is None else {"links": links[None]}
        takes_one = self._session.get_inputs()[0].shape[0] == 1
        batches = inputs[:, None] if takes_one else [inputs]
        return np.concatenate([self._session.run(None, {"inputs": batch} | graph)[0] for batch in batches])

    def probabilities(self, inputs: np.ndarray, links: np.ndarray | None = None) -> np.ndarray:
        return softmax(self.logits(inputs, links) / self.card.calibration.temperature)


@cache
def _shipped() -> dict[str, Path]:
    return {card.parent.name: card.parent for card in sorted(SHIPPED.glob(f"*/{CARD}"))}


def load_model(name: str | Path | None = None) -> Model:
    """A shipped model by name, or a model folder by path."""
    name = name or DEFAULT_MODEL
    if isinstance(name, str) and name in _shipped():
        return _opened(_shipped()[name], 0)
    path = Path(name).resolve()
    if str(name) in _shipped() and not (path / CARD).is_file():
        return load_model(str(name))
    if missing := [file for file in (CARD, ONNX, WEIGHTS, ARRAYS) if not (path / file).is_file()]:
        raise VibdocError(
            f"{name} is no model folder: it has no {missing[0]}. "
            f"Give --model a folder written by `vibdoc train`, or one of: {', '.join(_shipped())}."
        )
    return _opened(path, 0 if path.parent == SHIPPED else (path / CARD).stat().st_mtime_ns)


@lru_cache(maxsize=8)
def _opened(path: Path, _modified: int) -> Model:
    try:
        stored = json.loads((path / CARD).read_text(encoding="utf-8"))
        if stored["format_version"] <= FORMAT_VERSION:
            return Model(path, shipped_card(stored) if path.parent == SHIPPED else checked_card(stored), stored)
    except (ValueError, KeyError, TypeError, VibdocError) as error:
        raise VibdocError(f"{path / CARD} is no model card ({error}). Copy or train the model again.") from None
    raise VibdocError(
        f"The model in {path} has format {stored['format_version']}, from a newer vibdoc. Upgrade vibdoc."
    )
