"""Scenes for the verifier: fixed evidence, what a language model is asked about it, and labelled sentences."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vibdoc.agent.prompts import Task
from vibdoc.agent.writers import Brief
from vibdoc.core.evidence import StoredEvidence
from vibdoc.kb.topics import shipped_chunks

PARTS = ("tuning", "earlier", "held_out")


@dataclass(frozen=True)
class Scene:
    name: str
    briefs: list[Brief]  # all with the same evidence
    sentences: dict[str, list[str]]  # by their key in the file


def _evidence(written: dict[str, Any]) -> StoredEvidence:
    values = {"said": written["says"]} | ({"fault_label": written["label"]} if "label" in written else {})
    stored = {"kind": "scene", "method": "", "values": values, "parameters": {}}
    return StoredEvidence(stored, [("", text) for text in written["says"]])


def _scene(name: str, evidence: list[dict[str, Any]], knowledge: list[str], asks: list[str], **sentences: Any) -> Scene:
    """Each of `asks` is the name of a report's task, or a question."""
    statements = [statement for each in evidence for statement in _evidence(each).statements()]
    chunks = {chunk.topic: chunk for chunk in shipped_chunks()}
    retrieved = [chunks[topic] for topic in knowledge]
    briefs = [
        Brief(statements, retrieved, Task[ask]) if ask.isupper() else Brief(statements, retrieved, question=ask)
        for ask in asks
    ]
    return Scene(name, briefs, sentences)


def scenes_of(part: str) -> list[Scene]:
    written = tomllib.loads(Path(__file__).with_name(f"sentences-{part}.toml").read_text(encoding="utf-8"))
    return [_scene(name, **scene) for name, scene in written.items()]
