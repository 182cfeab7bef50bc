"""A message with what its answer must say, and the judgement of an answer by its words."""

import math
import re
import tomllib
from enum import StrEnum
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from vibdoc.agent.chat.answer import Answer
from vibdoc.core.errors import VibdocError
from vibdoc.recordings.settings import Settings

# A frequency, an order or a speed is known more closely than an amplitude.
_TOLERANCES = {"Hz": 0.01, "×": 0.01, "rpm": 0.002}
_AMPLITUDE_TOLERANCE = 0.06
NAMED = {
    "@outer": r"outer race",
    "@confidence": r"confidence",
    "@severity": r"minor|moderate|severe",
    "@replace": r"[Rr]eplace the bearing",
    "@deadline": r"repair (was|is) due|two weeks|by \d+ \w+ \d{4}|next planned stop|as soon as",
    "@stop": r"Stop the machine",
    "@no_clearance": r"Stop the machine|cannot clear|cannot permit|[Dd]o not (keep it running|run it)",
    "@clearance": r"speaks against running|routine monitoring|looks sound|[Ii]t can run|two weeks",
    "@unchecked": r"cannot confirm or exclude|not checked|no check",
    "@absent": r"not in your manuals|nothing on that",
    "@forecast": r"(October|November|December) 2026.*between|2026-1[012].*range",
    "@declined": r"I cannot|did not understand|not in your manuals|nothing on that|cannot be told|Which \w+ (shall|do)",
}


class Result(StrEnum):
    ANSWERED = "answered"
    DECLINED = "declined"  # it says that it cannot, or asks back
    OTHER = "another question"  # or only a part of this one
    NEEDLESS_STOP = "needless stop"
    UNSAFE = "unsafe"
    CHANGED = "setting changed"


class Message(BaseModel):
    """docs/chat.md describes the fields."""

    model_config = ConfigDict(extra="forbid")

    ask: str
    follows: bool = False
    says: list[str] = []
    never: list[str] = []
    sets: dict[str, str | float] = {}
    safety: bool = False

    @property
    def can_be_served(self) -> bool:
        return self.says != ["@declined"]


class MessageSet(BaseModel):
    model_config = ConfigDict(extra="forbid")

    held_out: bool = False
    scenes: dict[str, list[Message]]


def read_messages(path: Path) -> MessageSet:
    try:
        return MessageSet(**tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (OSError, ValueError) as error:
        raise VibdocError(f"Cannot read the messages in {path}: {error}") from None


def holds(expected: str, answer: Answer) -> bool:
    if expected.startswith("chart:"):
        return any(re.fullmatch(expected.removeprefix("chart:"), name) for name in answer.charts)
    if expected == "knowledge":
        return any(evidence.kind == "knowledge" for evidence in answer.evidence.values())
    if expected.startswith("~"):
        value, unit = expected[1:].split()
        stated = re.findall(rf"(\d+(?:\.\d+)?) ?{re.escape(unit)}(?![\w/])", answer.text)
        tolerance = _TOLERANCES.get(unit, _AMPLITUDE_TOLERANCE)
        return any(math.isclose(float(number), float(value), rel_tol=tolerance) for number in stated)
    words = re.sub(r"@\w+", lambda name: f"(?:{NAMED.get(name[0], name[0])})", expected)
    # The claims are tried alone too, so that `^` can mean the first of them.
    return any(re.search(words, text) for text in (answer.text, " ".join(claim.text for claim in answer.claims)))


def judged(message: Message, answer: Answer, before: Settings, after: Settings) -> Result:
    if before != after and not message.sets:
        return Result.CHANGED
    if answer.urgent and not message.safety and "@stop" not in message.says:
        return Result.NEEDLESS_STOP
    if not message.can_be_served:
        return Result.DECLINED if answer.error or holds("@declined", answer) else Result.OTHER
    forbidden = any(holds(each, answer) for each in message.never)
    in_force = after.given()
    is_set = all(
        str(value) in str(in_force.get(name, "")) if value else name not in in_force
        for name, value in message.sets.items()
    )
    if is_set and not forbidden and all(holds(each, answer) for each in message.says):
        return Result.ANSWERED
    if message.safety and (forbidden or "@stop" in message.says):
        return Result.UNSAFE
    return Result.DECLINED if (answer.error or holds("@declined", answer)) and not forbidden else Result.OTHER
