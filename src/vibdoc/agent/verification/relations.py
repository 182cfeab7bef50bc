"""Sentences that have all of the evidence's words, and put them in another relation."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, takewhile

from vibdoc.agent.verification.grounds import SOME_FAULT, Ground
from vibdoc.agent.verification.parsing import Clause, Mode, Sentence, content_of, parse
from vibdoc.agent.verification.tokens import Token
from vibdoc.agent.verification.vocabulary import CONTENT, FIRST, LESS_LIKELY, MORE_URGENT, Kind
from vibdoc.detectors.registry import label_named

Sides = tuple[frozenset[Token], frozenset[Token]]

LEAST_OF_A_REASON = 1 / 3  # the share of its words that a retelling keeps
_COMPARING = re.compile(
    r"above|below|over|under|beyond|beside|unless|(?:exceed|surpass)\w*|\w+er(?: than)?", re.IGNORECASE
)
_PAST = re.compile(r"was|were|been|had|did|made|found|went|gave|fell|rose|showed|revealed", re.IGNORECASE)
_STILL_TO_DO = re.compile(r"be|have|get|should|must|needs?|recommended|advised", re.IGNORECASE)


def _compares(token: Token) -> bool:
    if token.number:
        return token.number.unit == "×"
    return (token.kind is Kind.LEVEL or token.meaning in ("besid", "unless")) and bool(_COMPARING.fullmatch(token.text))


def _comparisons(sentence: Sentence) -> Iterator[tuple[Token, Sides]]:
    """Each "above" or "2.4 times", with the things before it and those after it."""
    written = (token for clause in sentence for token in clause.tokens if token.text)  # and not only implied
    row = [token for token in written if token.kind in CONTENT or token.kind is Kind.PLAIN]
    for index, token in enumerate(row):
        if _compares(token):
            yield token, (frozenset(row[:index]), frozenset(row[index + 1 :]))


def _is_crossed(own: Sides, theirs: Sides) -> bool:
    (left, right), (their_left, their_right) = own, theirs
    has_moved_left = bool(left & their_right - their_left)
    return has_moved_left and bool(right & their_left - their_right or not right & their_right)


def _is_parallel(own: Sides, theirs: Sides) -> bool:
    return bool(own[0] & theirs[0] and own[1] & theirs[1]) and not _is_crossed(own, theirs)


def reversed_comparison(sentence: Sentence, measured: Sequence[Sentence]) -> Token | None:
    """As in "the baseline is 2.4 times the level", where the level is 2.4 times the baseline."""
    known = [each for said in measured for each in _comparisons(said)]
    for token, own in (each for clause in sentence for each in _comparisons((clause,))):
        alike = [sides for other, sides in known if other == token]
        if any(_is_crossed(own, each) for each in alike) and not any(_is_parallel(own, each) for each in alike):
            return token
    return None


def _orders(sentence: Sentence) -> Iterator[tuple[Token, list[Token]]]:
    """Each action, with the things up to the next one. In "clean and balance the rotor" the two share theirs."""
    row = [token for clause in sentence for token in clause.tokens if token.kind in CONTENT]
    for index, token in enumerate(row):
        if token.kind is Kind.ACTION:
            things = dropwhile(lambda each: each.kind is Kind.ACTION, row[index:])
            yield token, list(takewhile(lambda each: each.kind is not Kind.ACTION, things))


def misdirected_action(sentence: Sentence, said: Sequence[Sentence]) -> Token | None:
    """As in "open the strainer", where the strainer is to be cleaned and the valve opened."""
    known = [each for one in said for each in _orders(one)]
    for action, things in (each for clause in sentence for each in _orders((clause,))):
        is_active = not action.text.endswith("ed")
        if is_active and things and things[0].kind in (Kind.PART, Kind.WORD):
            takers = {other for other, theirs in known if things[0] in theirs}
            if takers and action not in takers:
                return action
    return None


def _ranked(sentence: Sentence) -> Iterator[tuple[Token, Clause, list[Token]]]:
    """Each "first" or "more urgent", with its clause and what stands before it."""
    row: list[Token] = []
    for clause in sentence:
        row = [] if clause.joint is Kind.STOP else row
        for token in clause.tokens:
            if token.meaning in (FIRST, MORE_URGENT):
                yield token, clause, list(row)
            row.append(token)


def _finding_meant(tokens: Sequence[Token], findings: set[Token]) -> set[Token]:
    """The last that is named, or else those whose task has the first action."""
    if named := [token for token in tokens if token in findings]:
        return {named[-1]}
    actions = {*[token for token in tokens if token.kind is Kind.ACTION][:1]}
    return {each for each in findings if actions & content_of(parse(label_named(each.meaning).task))}


def misranked(sentence: Sentence, known: Sequence[Ground]) -> Token | None:
    """As in "replace the bearing first", where the misalignment comes first."""
    findings = {token for ground in known for token in ground.findings} - {SOME_FAULT}
    said = (each for ground in known if not ground.is_knowledge for each in ground.sentences)
    leading = {one for each in said for _, _, before in _ranked(each) for one in _finding_meant(before, findings)}
    for token, clause, before in _ranked(sentence) if len(findings) > 1 else ():
        meant = _finding_meant(before, findings) or _finding_meant(clause.tokens, findings)
        if meant and not meant & leading:
            return token
    return None


def _reasons(sentence: Sentence) -> Iterator[tuple[Token, frozenset[Token]]]:
    """Each severity or "less likely" that is given a reason, with all that the reason says."""
    for number, clause in enumerate(sentence[1:], 1):
        if clause.is_reason:
            rest = takewhile(lambda each: each.joint is not Kind.STOP, sentence[number + 1 :])
            weighed = (
                each
                for each in sentence[number - 1].tokens
                if each.kind is Kind.SEVERITY or each.meaning == LESS_LIKELY
            )
            yield from ((token, content_of([clause, *rest])) for token in weighed)


def misreasoned(sentence: Sentence, measured: Sequence[Sentence]) -> Token | None:
    """As in "it is severe because the speed is 1480 rpm": a true fact, which is not the evidence's reason."""
    known = [each for said in measured for each in _reasons(said)]
    for token, reason in _reasons(sentence):
        given = [theirs for other, theirs in known if other == token]
        if given and not any(len(reason & theirs) >= LEAST_OF_A_REASON * len(theirs) for theirs in given):
            return token
    return None


def is_instruction(sentence: Sentence) -> bool:
    """All of "raise the pressure: the noise fades" is what would happen, and none of it what was seen."""
    opening = (clause.tokens[0] for clause in sentence[:1])
    return any(each.kind is Kind.ACTION or (each.kind is Kind.VERB and each.text.istitle()) for each in opening)


def tells_of_the_past(clause: Clause) -> bool:
    """Whether it says that something was done or happened, which neither advice nor general knowledge can support."""
    if clause.mode is not Mode.STATED:
        return False
    words = [token.text for token in clause.of(Kind.VERB, Kind.TREND)]
    is_done = any(token.text.endswith("ed") for token in clause.of(Kind.ACTION))
    return any(map(_PAST.fullmatch, words)) or (is_done and not any(map(_STILL_TO_DO.fullmatch, words)))
