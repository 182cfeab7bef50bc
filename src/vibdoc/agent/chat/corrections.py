"""Whether a clause corrects a setting. Only a plain statement does: a question, a plan or a what-if never."""

import re
from pathlib import Path
from typing import Any

from vibdoc.agent.chat.clauses import is_question, parts_of
from vibdoc.agent.chat.lexicon import pattern
from vibdoc.agent.chat.mentions import Mentions, Names, read_mentions
from vibdoc.core.numbers import NUMBER
from vibdoc.recordings.settings import SETTINGS

# A clause that calls itself a correction may hold this many other words. Any other may hold none.
MOST_OTHER_WORDS = 5
_NOT_THIS_RECORDING = pattern(
    r"\b(?:if|suppos\w+|assuming|imagine|would|could|might|maybe|perhaps|will|going to|plan\w*|want\w*|intend|hope"
    r"|try|last (?:time|week|month)|previously|next|tomorrow|later|until|sometimes|usually|normally|used to|other"
    r"|another|spare|sister|old|standby|stock|stores|order\w*|buy|calculat\w+|convert|baseline|rated|maximum|limit"
    r"|never|do not|(?:can|should|must|to) (?:we |i )?(?:run|slow|drop|reduce|raise|increase|fit))\b"
    r"|'ll\b|^(?:run|at|for)\b"
)
_CORRECTING = pattern(
    r"\b(?:actually|really|in fact|correct\w*|wrong|mistake|typo|sorry|oops|meant|instead|not 1500"
    r"|should (?:be|have been)"
    r"|tach\w*|strob\w+|measured|checked|turns out)\b"
)
_STATING = pattern(
    r"\b(?:use|set|change|update|make (?:it|that)|is|its|was|are|has|got|fitted|installed|runs?|running|ran|doing"
    r"|turn\w+|spin\w+|sampled|recorded|taken)\b|[=:]|^--"
)
_PLAIN_WORDS = pattern(
    r"\b(?:an?|the|it|this|that|i|we|my|our|of|at|to|from|on|in|with|and|but|no|yes|about|around|roughly|exactly|please"
    r"|speed|shaft|bearings?|type|machine|motor|pump|fan|recording|said|true|real|actual|rpm|hz|think|believe|now"
    r"|took|here|then|time|when|during|measurement|test|poles?|both|btw|fyi|by|way|oh|rerun|redo|again)\b"
)
_ASKING_FOR_SOMETHING = {"lines", "views", "vanes", "teeth", "days", "at_orders"}
_CHANNEL = pattern(r"(?:--channel|\b(?:use|take|switch to|only|analy[sz]e) channel|^channel(?= \S+$))\s+([\w./:-]*\w)")
_BARE = pattern(
    rf"(?:(?:it is|its|it was|about|around|roughly|an?|the|i think|in|use"
    rf"|channel) )*(?:({NUMBER} ?k?(?:hz)?)|(\S*\w))\W*"
)
_SAID = {"rate_hz": "a sample rate of {} Hz", "rpm": "a speed of {} rpm", "bearing": "the bearing {}"}


def correction_in(clause: Mentions, awaited: str | None, *, may_be_bare: bool) -> dict[str, Any]:
    """The settings that a clause changes.

    `awaited` is what the last answer asked for. With `may_be_bare`, a value needs no words round it to count.
    """
    words = " ".join([clause.rest, *(term.words for term in clause.terms if "since" in term.gives)])
    if is_question(clause.text) or (_NOT_THIS_RECORDING.search(words) and awaited not in clause.settings):
        return {}
    if channel := _CHANNEL.search(clause.text):
        return clause.settings | {"channel": channel[1]}
    if answered := _awaited_value(clause, awaited):
        return answered
    if _ASKING_FOR_SOMETHING & clause.arguments.keys():
        return {}
    is_correcting = bool(_CORRECTING.search(clause.outline))
    other_words = re.findall(r"[a-z]+", _PLAIN_WORDS.sub("", _STATING.sub("", _CORRECTING.sub("", clause.rest))))
    other_words += [term.words for term in clause.terms if "figure" in term.gives and "rpm" not in term.words]
    if not clause.settings:
        # In "1490, not 1480" and "use 1490", a number that is no bearing is the speed.
        replaces = (is_correcting or clause.rest.startswith("use")) and not other_words and len(clause.numbers) == 1
        return {"rpm": clause.numbers[0]} if replaces and len(clause.numbers[0]) in (3, 4) else {}
    if is_correcting or awaited in clause.settings or clause.settings.keys() - {"rpm", "bearing"}:
        return clause.settings if len(other_words) <= MOST_OTHER_WORDS else {}
    return clause.settings if (may_be_bare or _STATING.search(clause.outline)) and not other_words else {}


def opening_correction(clause: Mentions, names: Names) -> dict[str, Any]:
    """That of "it is actually a 6305, I read it off the old box", whose reason may hold any words but a number."""
    first, *rest = parts_of(clause.text)
    opening = read_mentions(first, names)
    is_plain = not is_question(clause.text) and not re.search(r"\d", "".join(rest))
    return correction_in(opening, None, may_be_bare=False) if is_plain and _CORRECTING.search(opening.outline) else {}


def _awaited_value(clause: Mentions, awaited: str | None) -> dict[str, Any]:
    """A bare value is the one that was asked for, unless its unit says otherwise."""
    at_hz = clause.arguments.get("at_hz")
    if awaited == "rate_hz" and at_hz and "rate_hz" not in clause.settings:
        return clause.settings | {"rate_hz": at_hz[0]}
    bare = _BARE.fullmatch(clause.text)
    if not (awaited and bare) or clause.text.lower().endswith("rpm"):
        return {}
    if bare[1] and awaited in SETTINGS and SETTINGS[awaited].kind == "number":
        return {awaited: bare[1]}
    if awaited == "unit" and "in_unit" in clause.arguments:
        return {"unit": clause.arguments["in_unit"]}
    value = bare[1] or bare[2]
    return {awaited: value} if awaited == "channel" or (awaited == "bearing" and re.search(r"\d{3}", value)) else {}


def _shown(name: str, value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(f"{each:g}" for each in value)
    if SETTINGS[name].kind == "path":
        return Path(value).name
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def in_words(settings: dict[str, Any]) -> list[str]:
    return [
        _SAID.get(name, f"the {SETTINGS[name].title.lower()} {{}}").format(_shown(name, value))
        for name, value in settings.items()
    ]
