"""Whether each number, name and judgement stands in its place.

One test serves them all: a token is out of place where another of its family fits its surroundings better. In "the
kurtosis is 10.5", the evidence has 9.66 nearer to "kurtosis" than it has 10.5.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, starmap

from vibdoc.agent.verification.grounds import SOME_FAULT, Ground
from vibdoc.agent.verification.parsing import Clause, Sentence
from vibdoc.agent.verification.tokens import Token
from vibdoc.agent.verification.vocabulary import CONTENT, Kind

# Chosen on the tuning sentences of `eval hallucination`.
DECAY = 0.7  # of nearness, with each token in between
CLAUSE_GAP, LIST_GAP = 3, 2  # the tokens that the end of a clause and an "and" count for
SAME_SENTENCE, SAME_EVIDENCE = 0.15, 0.08  # the least nearness
PLAIN_WEIGHT = 0.35
BETTER = 1.25  # how much better the other has to fit
_PLACED = CONTENT - {Kind.WORD, Kind.FAULT, Kind.ACTION}

Surroundings = dict[Token, float]


def _positions(sentence: Sentence) -> list[tuple[Token, Clause, int]]:
    """The tokens that count, each with its clause and its position."""
    placed, position = [], 0
    for clause in sentence:
        position += CLAUSE_GAP
        for token in clause.tokens:
            if token.kind is Kind.LIST:
                position += LIST_GAP
            elif token.kind in CONTENT or token.kind is Kind.PLAIN:
                position += 1
                placed.append((token, clause, position))
    return placed


def _in_surroundings(sentence: Sentence) -> Iterator[tuple[Token, Clause, Surroundings]]:
    """Each token that can be out of place, its clause, and how near the other tokens are to it."""
    row = _positions(sentence)
    for index, (token, clause, position) in enumerate(row):
        if token.kind not in _PLACED:
            continue
        near: Surroundings = {}
        # A figure follows its name more often than it leads it.
        for side, gap in ((row[:index][::-1], 0), (row[index + 1 :], 1 if token.number else 0)):
            for other, _, other_position in side:
                if token.number and other.kind is Kind.LEVEL and other_position > position:
                    break  # in "1 is below the limit of 5", all from "below" on marks out the 5
                if other.family == token.family:
                    gap += CLAUSE_GAP  # what stands beyond the next of its family belongs to that one
                else:
                    distance = abs(other_position - position) - 1 + gap
                    near[other] = max(near.get(other, 0), DECAY**distance, SAME_SENTENCE)
        yield token, clause, near


def _listed_with(token: Token, clause: Clause) -> frozenset[Token]:
    """ "P-101 and P-102 are…" makes no rivals of the two. Two numbers may still be exchanged."""
    content = (each for each in clause.tokens if each.kind in CONTENT)
    runs = (frozenset(run) for _, run in groupby(content, lambda each: each.family))
    return frozenset({token}) if token.number else next(run for run in runs if token in run)


class Placement:
    def __init__(self, grounds: Sequence[Ground]) -> None:
        self._occurrences = [
            (
                token,
                dict.fromkeys(ground.content, SAME_EVIDENCE) | near,
                {each for each in near if each.quoted and not each.number},
            )
            for ground in grounds
            if not ground.is_knowledge
            for sentence in ground.sentences
            for token, _, near in _in_surroundings(sentence)
        ]
        self._clauses = [clause for ground in grounds if not ground.is_knowledge for clause in ground.clauses]
        self._names = Counter(name for names in {frozenset(names) for *_, names in self._occurrences} for name in names)
        said = (sentence for ground in grounds if not ground.is_knowledge for sentence in ground.sentences)
        findings = {token for ground in grounds for token in ground.findings} - {SOME_FAULT}
        self._everywhere = findings if len(findings) == 1 else set()  # all the evidence is about a lone finding
        self._sentences_with = Counter(
            token for sentence in said for token in {each for clause in sentence for each in clause.tokens}
        )

    def _weight(self, token: Token, names: set[Token]) -> float:
        """A word that stands in many sentences tells them apart badly, unless it is a name in this one."""
        if token in names:
            return max(1 / self._names[token], 1 / self._sentences_with[token])
        return (PLAIN_WEIGHT if token.kind is Kind.PLAIN else 1) / (self._sentences_with[token] or 1)

    def _fits(self, token: Token, near: Surroundings, beside: frozenset[Token]) -> bool:
        def fit(theirs: Surroundings, names: set[Token]) -> float:
            shared = {
                other: own * min(own, theirs.get(other, 0))
                for other, own in near.items()
                if other not in self._everywhere
            }
            return sum(nearness * self._weight(other, names) for other, nearness in shared.items())

        def best_rival(family: tuple[Kind, str]) -> float:
            rivals = (theirs for each, *theirs in self._occurrences if each.family == family and each not in beside)
            return max(starmap(fit, rivals), default=0)

        own = [(each.family, fit(theirs, names)) for each, theirs, names in self._occurrences if each == token]
        return not own or any(BETTER * own_fit >= best_rival(family) for family, own_fit in own)

    def _is_as_given(self, token: Token, clause: Clause) -> bool:
        """Whether the clause only rewords one of the evidence's, and has several of this family in the same order."""

        def family_in(one: Clause) -> list[Token]:
            return [each for each in one.tokens if each.family == token.family]

        own = family_in(clause)
        return len(own) > 1 and any(clause.content <= each.content and own == family_in(each) for each in self._clauses)

    def misplaced(self, sentence: Sentence, within: Sequence[Clause]) -> Token | None:
        """The first token of these clauses that is out of place. A part can be so only as an action's object."""
        for token, clause, near in _in_surroundings(sentence):
            if clause not in within or (token.kind is Kind.PART and not clause.of(Kind.ACTION)):
                continue
            if not self._is_as_given(token, clause) and not self._fits(token, near, _listed_with(token, clause)):
                return token
        return None
