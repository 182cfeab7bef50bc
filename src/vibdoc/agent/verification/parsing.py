"""A sentence taken apart into clauses, each with how it is meant: stated, possible, denied or unknown."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property, lru_cache
from itertools import groupby

from vibdoc.agent.verification.tokens import Token, tokens_of
from vibdoc.agent.verification.vocabulary import BECAUSE, CONTENT, JUDGEMENTS, OPPOSITES, Kind

_AND = Token(Kind.LIST, "and")
_JOINTS = (Kind.STOP, Kind.LINK, Kind.LIST)
_PREDICATES = {Kind.VERB, Kind.ACTION, Kind.NEGATION, Kind.CANNOT_TELL, Kind.CAUSE, Kind.HEDGE} | JUDGEMENTS


class Mode(Enum):
    STATED = "states"
    POSSIBLE = "suggests"
    DENIED = "denies"
    UNKNOWN = "leaves open"


@dataclass(frozen=True, eq=False)
class Clause:
    tokens: tuple[Token, ...]
    mode: Mode
    joint: Kind  # to the clause before it
    is_reason: bool = False  # for that clause

    @cached_property
    def content(self) -> frozenset[Token]:
        return frozenset(token for token in self.tokens if token.kind in CONTENT)

    @cached_property
    def items(self) -> list[frozenset[Token]]:
        """The content, cut where the clause lists several things."""
        runs = groupby(self.tokens, lambda token: token.kind is Kind.LIST)
        return [item for _, run in runs if (item := self.content.intersection(run))]

    def of(self, *kinds: Kind) -> list[Token]:
        return [token for token in self.tokens if token.kind in kinds]


Sentence = tuple[Clause, ...]


def content_of(clauses: Iterable[Clause]) -> frozenset[Token]:
    return frozenset(token for clause in clauses for token in clause.content)


@dataclass
class _Piece:
    joint: Kind
    tokens: list[Token] = field(default_factory=list)
    is_reason: bool = False

    @property
    def has_predicate(self) -> bool:
        return any(token.kind in _PREDICATES for token in self.tokens)


def _pieces(tokens: list[Token]) -> list[_Piece]:
    pieces = [_Piece(Kind.STOP)]
    for token in tokens:
        if token.kind not in _JOINTS:
            pieces[-1].tokens.append(token)
        elif pieces[-1].tokens:
            pieces.append(_Piece(token.kind))
        else:
            pieces[-1].joint = min(pieces[-1].joint, token.kind, key=_JOINTS.index)
        pieces[-1].is_reason |= token.kind is Kind.LINK and token.meaning in (BECAUSE, "due to")
    return [piece for piece in pieces if piece.tokens]


def _with_lists_joined(pieces: list[_Piece]) -> list[_Piece]:
    """An item of a list has no verb, and belongs to the clause that has one: "A and B pass", "it fails A and B"."""
    joined: list[_Piece] = []
    for piece, following in zip(pieces, [*pieces[1:], None], strict=False):
        last = joined[-1] if joined else None
        opens_list = following is not None and following.joint is Kind.LIST
        is_denied = last and any(token.kind in (Kind.NEGATION, Kind.CANNOT_TELL) for token in last.tokens)
        stands_alone = piece.has_predicate or (is_denied and any(token.number for token in piece.tokens))
        is_last_item = piece.joint is Kind.STOP and not stands_alone and not opens_list
        is_item = piece.joint is Kind.LIST and piece.tokens[0].kind is not Kind.NEGATION
        if last and (is_last_item or (is_item and not (last.has_predicate and piece.has_predicate))):
            last.tokens += [_AND, *piece.tokens]
        else:
            joined.append(piece)
    return joined


def _clause(piece: _Piece, before: Clause | None) -> Clause:
    kinds = [token.kind for token in piece.tokens]
    tokens = tuple(piece.tokens)
    is_denied = kinds.count(Kind.NEGATION) % 2 == 1
    if Kind.CANNOT_TELL in kinds:
        return Clause(tokens, Mode.UNKNOWN, piece.joint, piece.is_reason)
    if is_denied and len(reversible := [token for token in tokens if token.meaning in OPPOSITES]) == 1:
        # "Does not pass" is "fails".
        tokens = tuple(
            replace(each, meaning=OPPOSITES[each.meaning]) if each in reversible else each for each in tokens
        )
    elif is_denied:
        return Clause(tokens, Mode.DENIED, piece.joint, piece.is_reason)
    hedge_runs_on = before is not None and before.mode is Mode.POSSIBLE and piece.joint is not Kind.STOP
    mode = Mode.POSSIBLE if Kind.HEDGE in kinds or hedge_runs_on else Mode.STATED
    return Clause(tokens, mode, piece.joint, piece.is_reason)


def clauses_of(tokens: list[Token]) -> Sentence:
    clauses: list[Clause] = []
    for piece in _with_lists_joined(_pieces(tokens)):
        clauses.append(_clause(piece, clauses[-1] if clauses else None))
    # In "a missed greasing or dirt may be the cause", the hedge reaches back to the start of the list.
    for number in reversed(range(1, len(clauses))):
        before, clause = clauses[number - 1 : number + 1]
        is_item = clause.joint is Kind.LIST and before.mode is Mode.STATED and not before.of(Kind.VERB)
        if is_item and clause.mode is Mode.POSSIBLE and clause.of(Kind.CAUSE):
            clauses[number - 1 : number + 1] = [
                Clause((*before.tokens, _AND, *clause.tokens), clause.mode, before.joint)
            ]
    return tuple(clauses)


@lru_cache(maxsize=4096)
def parse(text: str) -> Sentence:
    return clauses_of(tokens_of(text))
