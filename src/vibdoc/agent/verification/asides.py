"""Words that the evidence lacks, and that a sentence may use all the same because they change nothing.

No list holds all of English, so a word that is not known is let through by where it stands: as "comfortably" does in
"comfortably below the limit". It is never a term of the trade, never the thing said, and never says what kind of
fault or part is meant.
"""

import re
from collections.abc import Iterator
from functools import cache

from vibdoc.agent.verification.parsing import Clause, Mode, Sentence
from vibdoc.agent.verification.tokens import Token
from vibdoc.agent.verification.vocabulary import CONTENT, Kind
from vibdoc.kb.topics import shipped_chunks
from vibdoc.kb.words import stem, word_set

MOST_ASIDES = 2  # in a sentence
LEAST_GROUNDED = 2  # words of the evidence in the same clause
# These weaken, reverse, forecast or reassure, wherever they stand.
_NEVER = word_set(
    "hardly barely scarcely little few seldom rarely almost weak weakly faint faintly doubt doubtful false falsely "
    "wrong wrongly mistaken mistakenly supposedly allegedly contradict refute deny reject oppose except only all every "
    "half double twice triple third quarter dozen hundred thousand minute will shall soon later tomorrow yesterday "
    "eventually ever forever previously formerly earlier recently new newly old sudden suddenly rapid rapidly quickly "
    "slowly safe safely danger dangerous dangerously risk risky good bad badly poor poorly excellent perfect "
    "perfectly fine normal normally acceptable negligible trivial tiny huge extreme extremely catastrophic optional "
    "wait postpone delay defer ignore skip avoid omit close near equal real actual entire whole complete completely yes"
)
_NEGATING = re.compile(
    r"(?!uni[fq]|indi[cv]|inher|import|distinct)(?:un|in|im|ir|il|dis|non|mis|anti|over|under)\w{4,}|\w+less"
)
_WILL = Token(Kind.WORD, "will")
_QUALIFIED = (Kind.FAULT, Kind.PART, Kind.SEVERITY, Kind.DEADLINE, Kind.ACTION)


@cache
def _terms() -> frozenset[str]:
    text = " ".join(chunk.text for chunk in shipped_chunks()).casefold()
    return frozenset(map(stem, _NEVER | set(re.findall(r"[a-z]+", text))))


def _is_no_term(token: Token) -> bool:
    word = token.text.casefold()
    is_plain_word = token.kind is Kind.WORD and not token.quoted and re.fullmatch(r"[A-Za-z][a-z]+", token.text)
    return bool(is_plain_word) and token.meaning == stem(word) not in _terms()


def _asides_in(clause: Clause, available: frozenset[Token]) -> Iterator[Token]:
    row = [token for token in clause.tokens if token.kind in CONTENT or token.kind in (Kind.PLAIN, Kind.VERB)]
    if len(clause.content & available) < LEAST_GROUNDED:
        return
    for token, following in zip(row, [*row[1:], None], strict=True):
        is_adverb = token.text.endswith("ly")
        is_in_passing = following.kind not in _QUALIFIED if following else is_adverb
        is_idle = is_in_passing and not _NEGATING.fullmatch(token.text.casefold())
        if token not in available and _is_no_term(token) and is_idle:
            yield token


def asides_in(sentence: Sentence, available: frozenset[Token]) -> frozenset[Token]:
    asides = frozenset(token for clause in sentence for token in _asides_in(clause, available))
    # A forecast and the outcome of a test lie ahead anyway.
    lies_ahead = any(clause.mode is Mode.POSSIBLE or clause.of(Kind.ACTION) for clause in sentence[:2])
    return (asides if len(asides) <= MOST_ASIDES else frozenset()) | ({_WILL} if lies_ahead else set())
