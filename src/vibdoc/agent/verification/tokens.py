"""A text as a row of tokens, each with what it means."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from vibdoc.agent.verification.numbers import DATE, MONTHS, NUMBER, QUOTATION, Number
from vibdoc.agent.verification.vocabulary import COUNTS, FILLER, Kind, phrase_meanings, word_meanings
from vibdoc.kb.words import PARTS, stem

LONGEST_NAME = 8  # words; a longer quotation is a passage, and lends none of its words
_ORDER = re.compile(r"(\d{1,2})[×x](?!\w)", re.IGNORECASE)
_NAME = re.compile(r"\d{4}-\d\d-\d\d|[A-Za-z]+-?\d[\w-]*|[A-Z]{2,}-[A-Z]\b")
_DAY = r"\d{4}-\d\d-\d\d|\d\d? [A-Z][a-z]+ \d{4}"
_BETWEEN = re.compile(rf"between (?P<first>{_DAY}) and (?P<last>{_DAY})")
_ACRONYM = re.compile(r"(?!SHAP|RMS)[A-Z]{3,}\b")
_WORD = re.compile(r"[^\W_]+")
_COUNT = re.compile(
    rf"\b(?!one\b(?! (?:harmonic|hour|day|week|month|year))|twice (?:the )?BSF)(?:{'|'.join(COUNTS)})\b(?! of)",
    re.IGNORECASE,
)
_SHORT_ASIDE = re.compile(r"\(((?:(?!no)[^\s()]+ ?){1,3})\)")
_ALSO_TO_CHECK = re.compile(
    r"(\b(?:should|must|to) be \w+ed\b[^.;:]* )checked"
)  # an order, and no account of the checks
_MARKS = dict.fromkeys(".;!?", Kind.STOP) | dict.fromkeys(":()—", Kind.LINK) | {",": Kind.LIST}
_SILENT = " \t\n\"'‘’*/–-_`"
_KEPT_IN_NAMES = (Kind.PART, Kind.END, Kind.DIRECTION, Kind.LINE, Kind.NAME, Kind.NUMBER, Kind.WORD, Kind.PLAIN)


@dataclass(frozen=True)
class Token:
    kind: Kind
    meaning: str
    text: str = field(default="", compare=False)
    number: Number | None = field(default=None, compare=False)
    quoted: bool = field(default=False, compare=False)

    @property
    def family(self) -> tuple[Kind, str]:
        """Tokens of one family can be mistaken for each other: two frequencies, two assets, two severities."""
        if self.number:
            return self.kind, self.number.unit
        if self.kind is Kind.NAME:
            return self.kind, re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", self.meaning))
        return self.kind, "quoted" if self.quoted and self.kind is Kind.LINE else ""


def _word(text: str) -> list[Token]:
    word = text.casefold()
    if word in FILLER:
        return []
    if word in PARTS or word.removesuffix("s") in PARTS:
        return [Token(Kind.PART, word.removesuffix("s"), text)]
    return [Token(*word_meanings().get(stem(word), (Kind.WORD, stem(word))), text)]


def _next_tokens(text: str, start: int) -> tuple[list[Token], int]:
    """The tokens that begin at `start`, and where they end."""
    if match := _BETWEEN.match(text, start):  # a range is one thing, and no rival of the likely day
        ends = (token.meaning for end in (match["first"], match["last"]) for token in _unquoted(end))
        return [Token(Kind.NAME, " to ".join(ends), match[0])], match.end()
    if match := DATE.match(text, start):
        day = f"-{match['day']:0>2}" if match["day"] else ""
        return [Token(Kind.NAME, f"{match['year']}-{MONTHS.index(match['month']) + 1:02}{day}", match[0])], match.end()
    for pattern, meanings in phrase_meanings():
        if match := pattern.match(text, start):
            return [Token(*meaning, match[0]) for meaning in meanings], match.end()
    if match := _ORDER.match(text, start):
        return [Token(Kind.LINE, f"{match[1]}×", match[0])], match.end()
    if match := _NAME.match(text, start):
        return [Token(Kind.NAME, match[0].casefold(), match[0])], match.end()
    if match := NUMBER.match(text, start):
        number = Number.written(match)
        return [Token(Kind.NUMBER, str(number), match[0], number)], match.end()
    if match := _ACRONYM.match(text, start):
        return [Token(Kind.LINE, match[0].casefold(), match[0])], match.end()
    if match := _WORD.match(text, start):
        return _word(match[0]), match.end()
    # Any other symbol, such as "<", is content.
    mark = text[start]
    return ([] if mark in _SILENT else [Token(_MARKS.get(mark, Kind.WORD), mark, mark)]), start + 1


def _unquoted(text: str) -> Iterator[Token]:
    text = _ALSO_TO_CHECK.sub(r"\1inspected", text)
    text = _SHORT_ASIDE.sub(r"\1", _COUNT.sub(lambda match: COUNTS[match[0].lower()], text))
    position = 0
    while position < len(text):
        tokens, position = ([], position + 1) if text[position] == " " else _next_tokens(text, position)
        yield from tokens


def _quoted(text: str) -> Iterator[Token]:
    """A user's text names things. It cannot state a fault, an action or a negation."""
    if len(text.split()) > LONGEST_NAME:
        yield Token(Kind.NAME, text, text, quoted=True)
        return
    for token in _unquoted(text):
        if token.kind in _KEPT_IN_NAMES:
            yield replace(token, quoted=True)
        elif _WORD.search(token.text):
            yield Token(Kind.WORD, f"“{token.text.casefold()}”", token.text, quoted=True)


def tokens_of(text: str) -> list[Token]:
    pieces = QUOTATION.split(text)
    return [token for index, piece in enumerate(pieces) for token in (_quoted if index % 2 else _unquoted)(piece)]
