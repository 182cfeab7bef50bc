"""Whether verified prose has told a fact, so that a page need not show both."""

from vibdoc.agent.verification.parsing import Mode, parse
from vibdoc.agent.verification.tokens import Token
from vibdoc.agent.verification.vocabulary import Kind

_ESSENTIAL = (Kind.FAULT, Kind.SEVERITY, Kind.DEADLINE, Kind.ACTION)
_DOUBTS = (Mode.DENIED, Mode.UNKNOWN)


def _said_in(text: str) -> set[tuple[Token, Mode | None]]:
    return {(token, each.mode if each.mode in _DOUBTS else None) for each in parse(text) for token in each.content}


def retells(sentence: str, fact: str) -> bool:
    """Whether it has the fact's faults, grades and actions with their doubts, a figure, and most of its other words."""
    needed = _said_in(fact)
    missing = needed - _said_in(sentence)
    essentials = {each for each in needed if each[0].kind in _ESSENTIAL}
    figures = {each for each in needed if each[0].number}
    if not needed or missing & essentials or (figures and figures <= missing):
        return False
    return not missing or 2 * len(missing) < len(needed - essentials)
