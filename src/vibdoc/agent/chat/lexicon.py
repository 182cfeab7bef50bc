"""The planner's language as data: example messages for each intent, telling phrases, and shorthand."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Lexicon:
    examples: dict[str, list[str]]  # by intent
    cues: dict[str, re.Pattern[str]]
    titles: dict[str, str]  # by intent
    forms: dict[str, dict[str, Any]]  # the arguments that each fixes, by an intent such as "query_plant.work"
    refusals: dict[str, str]  # the answer to each order that vibdoc does not carry out
    beyond: dict[str, str]  # the answer to each kind of question that it cannot serve
    plain: frozenset[str]
    hazards: dict[str, re.Pattern[str]]
    work: dict[str, re.Pattern[str]]
    symptoms: re.Pattern[str]
    shorthand: dict[str, str]
    words: list[str]  # of the trade, beyond those in the examples


def _phrase(words: str) -> re.Pattern[str]:
    """It may run over several lines, and matches from the start of a word."""
    return pattern(rf"\b(?:{''.join(line.strip() for line in words.splitlines())})")


def _phrases(table: dict[str, str]) -> dict[str, re.Pattern[str]]:
    return {name: _phrase(words) for name, words in table.items()}


@cache
def lexicon() -> Lexicon:
    examples, language = (
        tomllib.loads((FOLDER / name).read_text(encoding="utf-8")) for name in ("examples.toml", "language.toml")
    )
    return Lexicon(
        {intent: [each.strip() for each in re.split(r"[|\n]", text.strip())] for intent, text in examples.items()},
        _phrases(language["cues"]),
        language["titles"],
        language["forms"],
        language["refusals"],
        language["beyond"],
        frozenset(language["plain"].split()),
        _phrases(language["hazards"]),
        _phrases(language["work"]),
        _phrase(language["symptoms"]),
        {short: long for long, shorts in language["shorthand"].items() for short in shorts.split()},
        language["words"].split(),
    )


def tool_of(intent: str) -> str:
    """That of a form, and any other intent as it is."""
    return intent.partition(".")[0]


def pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)
