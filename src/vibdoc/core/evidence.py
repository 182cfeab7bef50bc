"""Evidence, the statements that it yields, and the claims that cite it."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache, cached_property
from typing import Any

from vibdoc.core.quantities import Quantity

Sentences = Iterator[tuple[str, str]]  # each with its topic
_NUMBER = (int, float)
_sorted_json = json.JSONEncoder(sort_keys=True, check_circular=False).encode


def parameter(**options: Any) -> Any:
    """Marks a field of an evidence as a setting of its method, and no result."""
    return field(metadata={"parameter": True}, **options)


@cache
def _field_names(kind: type, *, parameters: bool) -> list[str]:
    return [each.name for each in fields(kind) if bool(each.metadata) == parameters]


def _plain(value: Any) -> Any:
    if isinstance(value, Quantity):
        return value.to_json()
    if isinstance(value, str):
        return str(value)
    if value is None or isinstance(value, _NUMBER):
        return value
    if isinstance(value, Evidence):
        return value.id
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, Mapping):
        return {str(name): _plain(each) for name, each in value.items()}
    if is_dataclass(value):
        return {each.name: _plain(getattr(value, each.name)) for each in fields(value)}
    return value


class Evidence:
    """What one step measured or looked up. Each kind is a frozen dataclass that says its own sentences.

    A name that comes from the user is always `quoted` in them, so that it is text to the verifier and in a prompt.
    """

    kind = ""
    method = ""

    def sentences(self) -> Sentences:
        return iter(())

    def _stored_fields(self, *, parameters: bool) -> dict[str, Any]:
        kind: type = type(self)
        own = _field_names(kind, parameters=parameters)
        return {name: _plain(value) for name in own if (value := getattr(self, name)) is not None}

    @cached_property
    def values(self) -> dict[str, Any]:
        """The results as JSON, for storing and showing. Code decides from the fields."""
        return self._stored_fields(parameters=False)

    @cached_property
    def parameters(self) -> dict[str, Any]:
        return self._stored_fields(parameters=True)

    @cached_property
    def id(self) -> str:
        content = _sorted_json([self.kind, self.method, self.values, self.parameters])
        return f"{self.kind}-{hashlib.sha256(content.encode()).hexdigest()[:8]}"

    @cached_property
    def worded(self) -> list[tuple[str, str]]:
        """Its `sentences`, formed once."""
        return list(self.sentences())

    def statements(self) -> list["Statement"]:
        return [Statement(topic, text, self) for topic, text in self.worded]

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "kind": self.kind,
            "method": self.method,
            "values": self.values,
            "parameters": self.parameters,
        }


class StoredEvidence(Evidence):
    """Evidence read back from JSON. It says what it said when it was stored, whatever today's wording is."""

    def __init__(self, stored: Mapping[str, Any], said: Iterable[Iterable[str]] = ()) -> None:
        self.kind, self.method = stored["kind"], stored["method"]
        self.values, self.parameters = stored["values"], stored["parameters"]
        self._said = [(topic, text) for topic, text in said]

    def sentences(self) -> Sentences:
        return iter(self._said)


@dataclass(frozen=True)
class Statement:
    topic: str
    text: str
    evidence: Evidence


def statements_on(topics: tuple[str, ...], evidence: Iterable[Evidence]) -> list[Statement]:
    """What the evidence says on some topics, in their order, with no sentence twice."""
    said: dict[str, Statement] = {}
    for each in evidence:
        for topic, text in each.worded:
            if topic in topics:
                said.setdefault(text, Statement(topic, text, each))
    return sorted(said.values(), key=lambda each: topics.index(each.topic))


@dataclass(frozen=True)
class Claim:
    """One statement shown to the user, with the ids of the evidence behind it."""

    text: str
    evidence: tuple[str, ...]
    writer: str = "template"
    page: str = "index"

    def to_json(self) -> dict[str, Any]:
        return {"text": self.text, "evidence": list(self.evidence), "writer": self.writer, "page": self.page}
