"""What of a message no call has used. It counts against a reading of the message, and the answer tells of it."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from vibdoc import kb
from vibdoc.agent.catalogue import needs_case
from vibdoc.agent.chat.arguments import mentions_used_by
from vibdoc.agent.chat.calls import ON_EVERY_POINT
from vibdoc.agent.chat.figures import numbers_in
from vibdoc.agent.chat.lexicon import lexicon, tool_of
from vibdoc.agent.chat.mentions import Mentions, Term
from vibdoc.agent.chat.turn import Request
from vibdoc.core.evidence import Statement
from vibdoc.kb.chunks import Chunk
from vibdoc.kb.embedder import knows_word
from vibdoc.kb.words import keywords

# A term that gives only these is a word of the trade, and any other is a figure.
_WORDS_OF_THE_TRADE = {"faults", "lines", "levels"}


@dataclass(frozen=True)
class LeftOver:
    """`figures` are numbers, units, dates, machines and points, as they were typed."""

    figures: tuple[str, ...] = ()
    words: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.figures or self.words)

    def __add__(self, other: "LeftOver") -> "LeftOver":
        return LeftOver(_once(self.figures + other.figures), _once(self.words + other.words))

    @property
    def technical(self) -> tuple[str, ...]:
        """The words of the trade, and those that plain English lacks."""
        return tuple(word for word in self.words if _stem(word) in _of_the_trade() or not knows_word(word))

    @property
    def unheard_of(self) -> tuple[str, ...]:
        """The words that plain English lacks, such as "MTTR", which may be the very thing that is asked for."""
        return tuple(word for word in self.words if not knows_word(word))

    def worth_telling(self, answer: str = "") -> tuple[str, ...]:
        """The figures and the technical words, but for those that the answer speaks of anyway."""
        said, squeezed = stems_in(answer), answer.casefold().replace("×", "x")
        figures = [each for each in self.figures if not re.search(rf"(?<!\w){re.escape(each.casefold())}\b", squeezed)]
        return (*figures, *(word for word in self.technical if _stem(word) not in said))


def _once(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(items))


def _words_in(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]{2,}", re.sub(r"'\w+", "", text.casefold()))


def _stem(word: str) -> str:
    """That of the search, which knows the trade's synonyms."""
    return next(iter(keywords(word)), word)


def stems_in(text: str) -> set[str]:
    return set(keywords(text))


@cache
def _of_the_trade() -> set[str]:
    """What the headings of the knowledge speak of, and the examples of what vibdoc cannot do."""
    texts = (file.read_text(encoding="utf-8") for file in Path(kb.__file__).with_name("texts").rglob("*.md"))
    headings = [line for text in texts for line in text.splitlines() if line.startswith("#")]
    return stems_in(" ".join([*headings, *lexicon().words]))


@cache
def _vocabulary(intent: str) -> set[str]:
    """The words of a tool's examples, or those of one of its forms and of the tool alone."""
    meant = [name for name in lexicon().examples if intent in (name, tool_of(name)) or name == tool_of(intent)]
    return stems_in(" ".join(example for name in meant for example in lexicon().examples[name]))


def text_of(statements: list[Statement]) -> str:
    """What they speak of, which for a passage includes its heading."""
    headings = [each.evidence.topic for each in statements if isinstance(each.evidence, Chunk)]
    return " ".join([*headings, *(each.text for each in statements)])


def covers(statements: list[Statement], clause: Mentions) -> bool:
    """Whether passages speak of every figure of a clause, and of every word that is not plain."""
    left, text = left_over(clause, ()), text_of(statements)
    return not left.worth_telling(text) and set(map(_stem, left.words)) <= stems_in(text)


def used_by(*requests: Request) -> set[str]:
    """The names of the mentions that reach the calls of these requests, and the numbers that do."""
    used = {number for request in requests for number in request.arguments.get("numbers", ())}
    for call in (call for request in requests for call in request.calls):
        used |= mentions_used_by(call.tool) | call.supposed.keys() | call.numbers
        used |= {"assets"} if call.asset else set()
        used |= {"points"} if (call.point and needs_case(call.tool)) or call.tool in ON_EVERY_POINT else set()
    return used


def is_used(term: Term, used: Collection[str]) -> bool:
    numbers = numbers_in(term.words)
    return not term.gives.isdisjoint(used) or (bool(numbers) and numbers <= set(used))


def left_over(clause: Mentions, used: Collection[str], intent: str = "") -> LeftOver:
    """The figures that give nothing `used`, and the words that are neither plain nor in the intent's examples."""
    unused = [term for term in clause.terms if term.gives and not is_used(term, used)]
    figures = [term.words for term in unused if not term.gives <= _WORDS_OF_THE_TRADE]
    words = _words_in(" ".join([clause.rest, *(term.words for term in unused if term.words not in figures)]))
    strange = _once(word for word in words if _stem(word) not in _vocabulary(intent))
    return LeftOver(
        () if "query" in used else _once(figures),
        tuple(word for word in strange if word not in lexicon().plain),
    )
