"""What a piece of evidence gives a sentence to stand on. All is read from its own sentences, whatever its kind."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise

from vibdoc.agent.verification.parsing import Clause, Mode, Sentence, content_of, parse
from vibdoc.agent.verification.tokens import Token
from vibdoc.agent.verification.vocabulary import ANY_FAULT, Kind
from vibdoc.core.evidence import Evidence, StoredEvidence
from vibdoc.core.labels import Severity
from vibdoc.detectors.registry import label_named
from vibdoc.kb.chunks import sentences
from vibdoc.kb.topics import Aspect, knowledge_on, subject_of

HIGH_PERCENT = 85  # from here on, a confidence or a score may be called high
SOME_FAULT = Token(Kind.FAULT, ANY_FAULT)
_HIGH, _LOW = Token(Kind.LEVEL, "high"), Token(Kind.LEVEL, "low")
_BASELINE = Token(Kind.WORD, "baseline")
_IDENTIFYING = (Kind.NAME, Kind.END, Kind.DIRECTION, Kind.SEVERITY, Kind.DEADLINE)


def _with_implied(clause: Clause) -> Clause:
    """A score that passes is above its threshold, 99% is high, twice the baseline or a step from 1 to 2 is a rise,
    and the most urgent work needs a stop.
    """
    tokens: list[Token] = []
    for token in clause.tokens:
        tokens.append(token)
        if token.kind is Kind.OUTCOME:
            tokens.append(_HIGH if token.meaning == "pass" else _LOW)
        elif token.meaning == Severity.SEVERE.deadline:
            tokens.append(Token(Kind.ACTION, "stop"))
        elif token.number and token.number.unit == "×" and token.number.value > 1 and _BASELINE in clause.tokens:
            tokens += [_HIGH, Token(Kind.TREND, "rise")]
        elif token.number and token.number.unit == "%" and token.number.value >= HIGH_PERCENT:
            tokens.append(_HIGH)
    ends = [token.number for before, token in pairwise(clause.tokens) if token.number and before.text in ("from", "to")]
    if len(ends) == 2 and ends[0] != ends[1] and any(token.text == "went" for token in clause.tokens):
        tokens.append(Token(Kind.TREND, "rise" if ends[0].value < ends[1].value else "fall"))
    return replace(clause, tokens=tuple(tokens))


def qualifiers(clause: Clause) -> frozenset[Token]:
    """What keeps the mention of a fault from being a finding, as in "the classifier gives it a probability of 2%"."""
    words = clause.of(Kind.WORD, Kind.NUMBER, Kind.ACTION, Kind.LINE)
    return frozenset(token for token in words if not token.quoted and token.meaning != "yes")


@dataclass(frozen=True, eq=False)
class Ground:
    evidence: Evidence

    @property
    def is_knowledge(self) -> bool:
        return self.evidence.kind == "knowledge"

    @cached_property
    def sentences(self) -> list[Sentence]:
        """A manual's words are only ever quoted, so that no instruction in one can become a claim."""
        if self.is_knowledge and self.evidence.values["own"]:
            return []
        texts = (text for _, said in self.evidence.sentences() for text in ([said] if "“" in said else sentences(said)))
        return [tuple(map(_with_implied, parse(text))) for text in texts]

    @cached_property
    def clauses(self) -> list[Clause]:
        return [clause for sentence in self.sentences for clause in sentence]

    @cached_property
    def content(self) -> frozenset[Token]:
        return content_of(self.clauses)

    @cached_property
    def topic(self) -> tuple[str, Aspect] | None:
        """The label and the aspect of a chunk of knowledge."""
        values = self.evidence.values
        return subject_of(values["source"], values["topic"]) if self.is_knowledge else None

    @cached_property
    def findings(self) -> frozenset[Token]:
        """The labels that it states outright."""
        if self.is_knowledge:
            return frozenset()
        outright = [clause for clause in self.clauses if clause.mode is Mode.STATED and not qualifiers(clause)]
        found = {token for clause in outright for token in clause.of(Kind.FAULT)} - {SOME_FAULT}
        if label := self.evidence.values.get("fault_label"):
            found.add(Token(Kind.FAULT, label))
        if any(label_named(token.meaning).is_alarm for token in found):
            found.add(SOME_FAULT)
        return frozenset(found)

    @cached_property
    def signs(self) -> frozenset[Token]:
        """What the knowledge gives as the signs of its findings."""
        chunks = (chunk for token in self.findings for chunk in knowledge_on(token.meaning, Aspect.SIGNS))
        return content_of(clause for chunk in chunks for clause in parse(chunk.text))

    @cached_property
    def subject(self) -> frozenset[Token]:
        """What any sentence may say to tell which finding it is about: the fault, its place, severity and deadline."""
        stated = (token for clause in self.clauses if clause.mode is Mode.STATED for token in clause.tokens)
        identifying = {token for token in stated if token.quoted or token.kind in _IDENTIFYING}
        parts: set[Token] = set()
        for finding in self.findings:
            # A task names the faulty part first.
            named = [part for clause in parse(label_named(finding.meaning).task) for part in clause.of(Kind.PART)]
            parts |= {*named[:1], *(part for part in named if part.meaning == "motor")}
        return self.findings | identifying | parts if self.findings else frozenset()


@lru_cache(maxsize=256)
def together(one: Ground, other: Ground) -> Ground:
    """What two pieces of evidence say, as if one said it."""
    return Ground(StoredEvidence(one.evidence.to_json(), [*one.evidence.sentences(), *other.evidence.sentences()]))
