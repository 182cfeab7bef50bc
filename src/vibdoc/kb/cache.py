"""What searches found, kept on disk. A report asks the same few queries, and so need not load the search at all."""

import json
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path

from vibdoc import __version__
from vibdoc.core.storage import content_checksum, state_folder, write_json
from vibdoc.kb.chunks import Chunk
from vibdoc.kb.manuals import manual_files
from vibdoc.kb.topics import indexed_text, shipped_chunks

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"


def embedder_name() -> str:
    return os.environ.get("VIBDOC_EMBEDDER") or DEFAULT_EMBEDDER


def vectors_path(name: str) -> Path:
    return state_folder() / "vectors" / f"{name}.safetensors"


@cache
def _shipped_checksum() -> str:
    return content_checksum([__version__, list(map(indexed_text, shipped_chunks()))])


def knowledge_state() -> str:
    """Changes with the shipped knowledge and the embedder, and whenever a manual is added, replaced or removed."""
    manuals = [(file.name, (status := file.stat()).st_mtime_ns, status.st_size) for file in manual_files()]
    return content_checksum([_shipped_checksum(), embedder_name(), manuals])[:16]


def _searches() -> Path:
    return state_folder() / "searches"


def forget_searches() -> None:
    shutil.rmtree(_searches(), ignore_errors=True)


def remembered(search: list[object], run: Callable[[], list[Chunk]]) -> list[Chunk]:
    """What `run` finds. `search` is all that the result depends on, but for the knowledge; only its hash is kept."""
    path = _searches() / knowledge_state() / f"{content_checksum(search)[:24]}.json"
    with suppress(OSError, ValueError, TypeError, AttributeError):
        stored = json.loads(path.read_bytes())
        if stored.get("checksum") == content_checksum(stored.get("chunks")):
            return [Chunk(**chunk) for chunk in stored["chunks"]]
    found = run()
    chunks = [asdict(chunk) for chunk in found]
    with suppress(OSError):  # a search works on a full or read-only disk too
        write_json(path, {"chunks": chunks, "checksum": content_checksum(chunks)})
    return found
