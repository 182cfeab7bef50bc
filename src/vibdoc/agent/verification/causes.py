"""What may be given as the cause of what. Vibration shows a fault, and never why it came."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vibdoc.agent.verification.grounds import SOME_FAULT, Ground
from vibdoc.agent.verification.parsing import Clause, Mode, Sentence, content_of
from vibdoc.agent.verification.tokens import Token, tokens_of
from vibdoc.agent.verification.vocabulary import CONTENT, LESS_LIKELY, Kind
from vibdoc.kb.topics import Aspect

_NAMING = {Kind.FAULT, Kind.SEVERITY, Kind.PART, Kind.NAME}  # all that it takes to name a finding


class _Blame(NamedTuple):
    """`cause` is said to lead to something, of which `result` is the nearest fault."""

    clause: Clause
    word: Token
    cause: list[Token]
    result: Token | None
    weighs: bool  # what it leads to is a severity, or that a fault is less likely

    @property
    def faults(self) -> set[Token]:
        return {token for token in self.cause if token.kind is Kind.FAULT} - {SOME_FAULT}


def _blames(sentence: Sentence) -> Iterator[_Blame]:
    for number, clause in enumerate(sentence):
        lead_in = [token for each in sentence[:number][-1:] if clause.joint is Kind.LINK for token in each.tokens]
        for word in clause.of(Kind.CAUSE):
            position = clause.tokens.index(word)
            before, after = list(clause.tokens[:position]), list(clause.tokens[position:])
            # In "a possible cause is…" the cause follows, as it does in "caused by…".
            is_relative = clause.mode is Mode.POSSIBLE and not any(token.kind in CONTENT for token in before)
            subject = lead_in if is_relative else before
            leads = word.meaning == "cause" and any(token.kind in CONTENT for token in subject)
            cause, results = (subject, after) if leads else (after, [*lead_in, *before][::-1])
            result = next((token for token in results if token.kind is Kind.FAULT), None)
            is_graded = result is None and any(token.kind is Kind.SEVERITY for token in lead_in)
            weighs = clause.is_reason and (is_graded or any(token.meaning == LESS_LIKELY for token in lead_in))
            yield _Blame(clause, word, [token for token in cause if token.kind in CONTENT], result, weighs)


def _is_reason(blame: _Blame, faults: set[Token]) -> bool:
    """As in "it is severe due to its level", or "the 1× line is due to unbalance". Neither explains a fault."""
    kinds = {token.kind for token in blame.cause}
    if blame.weighs and not blame.faults:
        return True
    if Kind.FAULT in kinds:
        return kinds <= _NAMING and blame.result is None and len(faults) <= 1
    return blame.word.meaning == "due to" and Kind.PART not in kinds and len(faults) <= 1


def _is_known_cause(fault: Token, result: Token | None, cited: Sequence[Ground], known: Sequence[Ground]) -> bool:
    """Whether something blames this fault for that one. A lone finding, or its suspect, may explain any sign."""
    unnamed = result in (None, SOME_FAULT)
    for ground in cited:
        if ground.topic and ground.topic[1] is Aspect.CAUSES:
            is_listed = fault in ground.content and fault.meaning != ground.topic[0]
            if is_listed and (unnamed or result == Token(Kind.FAULT, ground.topic[0])):
                return True
        elif any(
            fault in blame.faults and (unnamed or blame.result in (result, SOME_FAULT))
            for sentence in ground.sentences
            for blame in _blames(sentence)
        ):
            return True
    found = {token for ground in known for token in ground.findings} - {SOME_FAULT}
    suspected = (clause for ground in cited for clause in ground.clauses if clause.tokens[0].text == "suspect")
    return result is None and (found == {fault} or any(fault in clause.content for clause in suspected))


def cause_problem(sentence: Sentence, cited: Sequence[Ground], known: Sequence[Ground]) -> str | None:
    """A cause is only ever a possibility, and a fault is one only where something blames it for that result."""
    found = (clause for clause in sentence if all(token.meaning != LESS_LIKELY for token in clause.content))
    faults = {token for token in content_of(found) if token.kind is Kind.FAULT} - {SOME_FAULT}
    measured = [clause for ground in cited if not ground.is_knowledge for clause in ground.clauses]
    for blame in _blames(sentence):
        clause = blame.clause
        if clause.mode is Mode.POSSIBLE:
            if not all(_is_known_cause(each, blame.result, cited, known) for each in blame.faults - {blame.result}):
                return "nothing gives that fault as its cause"
        elif clause.mode is Mode.STATED and not _is_reason(blame, faults):
            alike = (each for each in measured if each.mode is Mode.STATED and each.of(Kind.CAUSE))
            if not any(clause.content <= each.content for each in alike):
                return "it gives a cause as a fact, where it can only be a possibility"
    return None


def listed_causes(ground: Ground) -> list[list[Token]]:
    """The entries of a list of causes, so that none is made up from the words of two."""
    return [tokens_of(entry) for entry in re.split(r"[,.] ", ground.evidence.values["text"])]
