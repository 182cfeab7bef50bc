"""Whether a sentence says only what its evidence says, however it is worded.

Each of its numbers is the evidence's. Each clause is supported by one piece of evidence or of knowledge, with the
same negation. Each number, name, severity and judgement stands in its place. A cause is only ever a possibility.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from vibdoc.agent.verification.asides import asides_in
from vibdoc.agent.verification.causes import cause_problem
from vibdoc.agent.verification.grounds import Ground
from vibdoc.agent.verification.numbers import QUOTATION, Number
from vibdoc.agent.verification.parsing import Mode, clauses_of
from vibdoc.agent.verification.placement import Placement
from vibdoc.agent.verification.relations import misdirected_action, misranked, misreasoned, reversed_comparison
from vibdoc.agent.verification.support import ClauseCheck
from vibdoc.agent.verification.tokens import Token, tokens_of
from vibdoc.agent.verification.vocabulary import CONTENT, JUDGEMENTS, Kind
from vibdoc.core.evidence import Claim, Evidence

MAX_CLAIM_CHARACTERS = 1000
MOST_ROUNDING = 0.06  # the share by which rounding may change a number
LEAST_WITH_NO_VERB = 3  # content words that make a statement, though its verb is not known
_JOINT = re.compile(r"; |, (?:and|but|while) ")


class Verifier:
    def __init__(self, evidence: Mapping[str, Evidence]) -> None:
        self._grounds = {cited: Ground(each) for cited, each in evidence.items()}

    @cached_property
    def _placement(self) -> Placement:
        return Placement(list(self._grounds.values()))

    def problem(self, claim: Claim) -> str | None:
        """Why the claim cannot be shown, or None if it can."""
        if not claim.evidence:
            return "it cites no evidence"
        if missing := [cited for cited in claim.evidence if cited not in self._grounds]:
            return f"it cites {missing[0]}, which does not exist"
        cited = [self._grounds[each] for each in claim.evidence]
        said = [text for ground in cited for _, text in ground.evidence.sentences()]
        if claim.text in said:
            return None
        if len(claim.text) > MAX_CLAIM_CHARACTERS:
            return "it is too long"
        text = _with_names_quoted(claim.text, said)
        problem = self._wording_problem(text, cited)
        return None if problem and self._holds_in_pieces(text, cited) else problem

    def cite(self, text: str, writer: str) -> Claim | str:
        """The sentence as a claim that cites just the evidence that it needs, or why no evidence supports it."""
        claim = Claim(text, tuple(self._grounds), writer)
        if problem := self.problem(claim):
            return problem
        # Knowledge is dropped first, so that what was measured is cited as measured.
        for cited in sorted(self._grounds, key=lambda cited: not self._grounds[cited].is_knowledge):
            fewer = replace(claim, evidence=tuple(each for each in claim.evidence if each != cited))
            claim = claim if self.problem(fewer) else fewer
        return claim

    def _holds_in_pieces(self, text: str, cited: list[Ground]) -> bool:
        """Whether it is a chain of statements that each hold alone. Judged whole, their words crowd each other."""
        joints = list(_JOINT.finditer(QUOTATION.sub(lambda name: "_" * len(name[0]), text)))
        holds_up_to = [0]
        for end, following in [*(joint.span() for joint in joints), (len(text), len(text))]:
            pieces = (text[start:end] for start in holds_up_to if (start, end) != (0, len(text)))
            if any(_stands_alone(piece) and not self._wording_problem(piece, cited) for piece in pieces):
                holds_up_to.append(following)
        return holds_up_to[-1] == len(text) > 0

    def _wording_problem(self, text: str, cited: list[Ground]) -> str | None:
        known = list(self._grounds.values())
        available = frozenset(token for ground in cited for token in ground.content | ground.subject)
        tokens = [_as_in_evidence(token, cited) for token in tokens_of(text)]
        # What any evidence says is no aside, whether or not it is cited.
        asides = asides_in(clauses_of(tokens), available.union(*(ground.content for ground in known)))
        sentence = clauses_of([token for token in tokens if token not in asides])
        words = [token for clause in sentence for token in clause.tokens if token in clause.content]
        is_on_causes = any(clause.of(Kind.CAUSE) for clause in sentence)
        is_open = any(clause.mode is Mode.UNKNOWN for clause in sentence)
        if not words or (all(token.kind is Kind.PART for token in words) and not (is_on_causes or is_open)):
            return "it says nothing that can be checked"
        if invented := [token.text for token in words if token not in available]:
            return f"the evidence does not say {', '.join(map(repr, dict.fromkeys(invented)))}"
        checks = [ClauseCheck(sentence, number, cited, known) for number in range(len(sentence))]
        for check in checks:
            if not (check.is_measured or check.is_knowledge or check.goes_with_an_order):
                things = ", ".join(repr(token.text) for token in check.clause.tokens if token in check.clause.content)
                return f"it {check.clause.mode.value} {things or 'something'}, and the evidence does not"
        if token := self._placement.misplaced(sentence, [each.clause for each in checks if each.is_measured]):
            return f"{token.text!r} belongs to something else"
        said = [each for ground in known if not ground.is_knowledge for each in ground.sentences]
        if token := reversed_comparison(sentence, said):
            return f"the two sides of {token.text!r} are exchanged"
        if token := misdirected_action(sentence, [each for ground in known for each in ground.sentences]):
            return f"{token.text!r} is said of something else"
        if token := misreasoned(sentence, said):
            return f"the evidence gives another reason for {token.text!r}"
        if token := misranked(sentence, known):
            return f"{token.text!r} is said of another finding"
        return cause_problem(sentence, cited, known)


def _stands_alone(piece: str) -> bool:
    """Whether it has a verb, and says what it is about. Else it leans on the piece before it."""
    tokens = tokens_of(piece)
    first = next((token for token in tokens if token.kind in CONTENT), None)
    has_verb = any(token.kind in (Kind.VERB, Kind.ACTION) for token in tokens)
    is_long = sum(token.kind in CONTENT for token in tokens) >= LEAST_WITH_NO_VERB
    return (has_verb or is_long) and first is not None and first.kind not in JUDGEMENTS


def _with_names_quoted(text: str, said: list[str]) -> str:
    """A model writes a user's name between whatever quotation marks it likes."""
    for name in {name for each in said for name in QUOTATION.findall(each)}:
        text = re.sub(rf"[\"'‘]({re.escape(name)})([.,]?)[\"'’]", r"“\1”\2", text)
    return text


def _as_in_evidence(token: Token, cited: Sequence[Ground]) -> Token:
    """A rounded number or date as the evidence's own. What was measured comes before what the knowledge has."""
    if token.kind is Kind.NAME and re.fullmatch(r"\d{4}-\d\d", token.meaning):
        days = [each for ground in cited for each in ground.content if each.meaning.startswith(f"{token.meaning}-")]
        return replace(min(days, key=lambda each: each.meaning), text=token.text) if days else token
    if (written := token.number) is None:
        return token
    remoteness = {
        each: (ground.is_knowledge, exact.unit != written.unit, abs(exact.value - written.value), each.meaning)
        for ground in sorted(cited, key=lambda ground: not ground.is_knowledge)
        for each in ground.content
        if (exact := each.number) and written.rounds(exact) and not _distorts(written, exact)
    }
    return replace(min(remoteness, key=remoteness.__getitem__), text=token.text) if remoteness else token


def _distorts(written: Number, exact: Number) -> bool:
    """Whether rounding has gone too far, or up to certainty, or has made a count of a ratio."""
    if exact.unit == "×" and not written.unit and written.tolerance > 0.5:
        return True
    value = written.value if written.unit in ("", exact.unit) else written.value / 100
    if (written.unit, exact.unit) == ("", "%"):
        value *= 100
    return abs(value - exact.value) > MOST_ROUNDING * abs(exact.value) or written.value == 100 > exact.value > 99
