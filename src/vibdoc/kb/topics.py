"""The knowledge that vibdoc ships: a file for each label in `texts/faults`, and general topics beside them."""

import tomllib
from enum import StrEnum
from functools import cache
from pathlib import Path

from vibdoc.kb.chunks import Chunk, chunks_of, sections_of

TEXTS = Path(__file__).with_name("texts")
_CRITERIA = "shap-criteria.md"


class Aspect(StrEnum):
    """The sections of a label's file."""

    SIGNS = "signs"
    CAUSES = "causes"
    TESTS = "tests"
    REMEDIES = "remedies"


@cache
def _by_label() -> dict[tuple[str, Aspect], Chunk]:
    chunks = {}
    for path in sorted((TEXTS / "faults").glob("*.md")):
        _, (title, _), *sections = sections_of(path.read_text(encoding="utf-8"))
        for heading, body in sections:
            aspect = Aspect(heading.lower())
            chunks[path.stem, aspect] = Chunk(f"faults/{path.name}", f"{title}: {aspect}", " ".join(body.split()))
    return chunks


@cache
def _general() -> list[Chunk]:
    files = sorted(TEXTS.glob("*.md"))
    return [chunk for path in files for chunk in chunks_of(path.read_text(encoding="utf-8"), path.name)]


def shipped_chunks() -> list[Chunk]:
    return [*_by_label().values(), *_general()]


@cache
def _asked() -> dict[str, dict[str, str]]:
    return tomllib.loads((TEXTS / "asked.toml").read_text(encoding="utf-8"))


def indexed_text(chunk: Chunk) -> str:
    """What the search reads of a chunk: its heading, its text and, if it is shipped, how people ask for it."""
    if chunk.own:
        return f"{chunk.topic}. {chunk.text}"
    topics, (title, _, aspect) = _asked()["topics"], chunk.topic.rpartition(": ")
    asked = [topics.get(chunk.topic) or topics.get(title), _asked()["aspects"].get(aspect)]
    return " ".join([f"{chunk.topic}.", *filter(None, asked), chunk.text])


def knowledge_on(label: str, *aspects: Aspect) -> list[Chunk]:
    """What is known of a label: these aspects, or all. A class of a user's own model has none."""
    return [_by_label()[label, aspect] for aspect in aspects or Aspect if (label, aspect) in _by_label()]


def advice_on(label: str) -> list[Chunk]:
    return knowledge_on(label, Aspect.REMEDIES)


def subject_of(source: str, topic: str) -> tuple[str, Aspect] | None:
    """The label and the aspect that a chunk is about, if it comes from a label's file."""
    return next((key for key, chunk in _by_label().items() if (chunk.source, chunk.topic) == (source, topic)), None)


def chunks_on(topic: str) -> list[Chunk]:
    """The general knowledge under one heading."""
    return [chunk for chunk in _general() if chunk.topic == topic]


def criteria_of(metric: str) -> list[Chunk]:
    """What a reliability metric, such as "node_consistency", asks, and what follows where it fails."""
    return [chunk for chunk in chunks_on(metric.replace("_", " ").capitalize()) if chunk.source == _CRITERIA]
