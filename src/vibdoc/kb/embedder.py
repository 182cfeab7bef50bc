"""The local sentence embedder: all-MiniLM-L6-v2 on ONNX Runtime, which needs no torch."""

from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save
from tqdm import tqdm

from vibdoc.core.storage import content_checksum, replacing
from vibdoc.kb.cache import embedder_name, vectors_path
from vibdoc.models.folder import onnx_session
from vibdoc.models.hub import pretrained

MAX_TOKENS = 256
# The vectors of the shipped knowledge, so that a first run need not compute them. `make vectors` writes the file.
SHIPPED_VECTORS = Path(__file__).with_name("vectors.safetensors")


def folder_of(name: str) -> Path:
    return pretrained(name, ["onnx/model.onnx", "tokenizer.json"], "Searching the knowledge base")


@cache
def tokenizer_of(name: str) -> Any:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder_of(name) / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    return tokenizer


@cache
def _session(name: str) -> Any:
    return onnx_session(folder_of(name) / "onnx/model.onnx")


@lru_cache(maxsize=1024)
def embed(text: str) -> np.ndarray:
    """The mean of the token vectors, at unit length."""
    tokenizer, session = tokenizer_of(embedder_name()), _session(embedder_name())
    tokens = np.array([tokenizer.encode(text).ids], dtype=np.int64)
    inputs = {"input_ids": tokens, "attention_mask": np.ones_like(tokens), "token_type_ids": np.zeros_like(tokens)}
    vector = session.run(None, inputs)[0][0].mean(axis=0)
    return vector / np.linalg.norm(vector)


def _key(text: str) -> int:
    return int(content_checksum([embedder_name(), text])[:16], 16)


def stored_vectors(path: Path) -> dict[int, np.ndarray]:
    """By the keys of their texts; none from a file that is missing or damaged."""
    try:
        stored = load(path.read_bytes())
        is_whole = np.allclose(np.linalg.norm(stored["vectors"].astype(np.float32), axis=1), 1, atol=0.01)
        return dict(zip(stored["keys"].tolist(), stored["vectors"], strict=True)) if is_whole else {}
    except (OSError, SafetensorError, KeyError, ValueError):
        return {}


def store_vectors(path: Path, texts: list[str], vectors: np.ndarray) -> None:
    keys = np.array([_key(text) for text in texts], np.uint64)
    with replacing(path) as partial:
        partial.write_bytes(save({"keys": keys, "vectors": vectors.astype(np.float16)}))


def embed_all(texts: list[str], name: str = "") -> np.ndarray:
    """The vectors of a set of texts. Those that had to be computed are kept on disk, under `name` if one is given."""
    keys = [_key(text) for text in texts]
    path = vectors_path(name or content_checksum(keys)[:16])
    known = stored_vectors(SHIPPED_VECTORS) | stored_vectors(path)
    missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
    for key, text in tqdm(missing.items(), "Indexing", unit="chunk", delay=3, disable=None if missing else True):
        known[key] = embed(text).astype(np.float16)
    vectors = np.array([known[key] for key in keys], np.float32)
    if missing:
        with suppress(OSError):  # on a full or read-only disk they are computed again the next time
            store_vectors(path, texts, vectors)
    return vectors


def knows_word(word: str) -> bool:
    """Whether a word is in the embedder's vocabulary, and so no typing error."""
    return tokenizer_of(embedder_name()).token_to_id(word) is not None
