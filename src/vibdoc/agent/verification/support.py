"""Whether the evidence, or the knowledge, says what one clause says."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from vibdoc.agent.verification.grounds import SOME_FAULT, Ground, qualifiers
from vibdoc.agent.verification.parsing import Clause, Mode, Sentence, content_of, parse
from vibdoc.agent.verification.relations import is_instruction, tells_of_the_past
from vibdoc.agent.verification.tokens import Token
from vibdoc.agent.verification.vocabulary import JUDGEMENTS, LESS_LIKELY, Kind
from vibdoc.core.labels import Condition
from vibdoc.detectors.registry import label_named
from vibdoc.kb.topics import Aspect

Tokens = frozenset[Token]

LEAST_REPEATED = 3  # content words that make a sentence a piece of the knowledge, and not a remark on this machine
_HEALTHY = Token(Kind.FAULT, Condition.HEALTHY)
_LESS_LIKELY = Token(Kind.WORD, LESS_LIKELY)
# What comes at the rate of a finding's line.
_REPEATING = content_of(parse("harmonics, impacts, knocks"))
_SHAFT_SPEED = content_of(parse("shaft speed"))
_BOUNDS = frozenset({Token(Kind.WORD, "threshold")})  # what a thing is judged against, and not the thing
_WITNESSES = frozenset(Token(Kind.WORD, word) for word in ("checked", "spectrum"))  # who cannot tell
# What the evidence must do with something for a clause to state, suggest, deny or leave it open.
_ALLOWED = {
    Mode.STATED: {Mode.STATED},
    Mode.POSSIBLE: {Mode.STATED, Mode.POSSIBLE, Mode.UNKNOWN},
    Mode.DENIED: {Mode.DENIED},
    Mode.UNKNOWN: {Mode.UNKNOWN, Mode.POSSIBLE},
}


def _without(tokens: Iterable[Token], *kinds: Kind) -> Tokens:
    return frozenset(token for token in tokens if token.kind not in kinds)


def _outline(clauses: Sentence) -> list[tuple[Mode, bool, list[Token]]]:
    """What they say in its tense and order, without what evidence only implies."""
    return [
        (each.mode, tells_of_the_past(each), [token for token in each.tokens if token.text and token in each.content])
        for each in clauses
    ]


def _is_count(token: Token) -> bool:
    """Such as the 4 of "4 harmonics", and unlike a measure or a designation."""
    return token.number is not None and not token.number.unit and token.number.value in range(100)


@dataclass(frozen=True)
class ClauseCheck:
    """`cited` may support the clause. `known` is all the evidence there is, any of which may speak against it."""

    sentence: Sentence
    number: int
    cited: Sequence[Ground]
    known: Sequence[Ground]

    @cached_property
    def is_measured(self) -> bool:
        if not self.clause.content:
            return self._may_be_bare()
        if any(self._quotes(sentence) for ground in self._measured for sentence in ground.sentences):
            return True
        if _LESS_LIKELY in self.clause.content and not self._is_runner_up(frozenset(self.clause.of(Kind.FAULT))):
            return False
        if self.clause.tokens[0].text == "rather than" and self._is_runner_up(self.clause.content):
            return True
        if self.clause.mode in (Mode.DENIED, Mode.UNKNOWN):
            return any(self._negates_as(each) or self._clears_as(each) for each in self._measured)
        if self.clause.of(Kind.ACTION):
            if tells_of_the_past(self.clause):
                return False
            parts = set(self.clause.of(Kind.PART))
            return any(self._orders_as(each, self._own(self.clause.content, each) | parts) for each in self._measured)
        # The items of a list may each come from other evidence.
        return all(self._observers(item) or self._borrows_figures(item) for item in self.clause.items)

    @property
    def is_knowledge(self) -> bool:
        applying = (ground for ground in self.cited if ground.is_knowledge and self._applies(ground))
        return not tells_of_the_past(self.clause) and any(map(self._is_in, applying))

    @property
    def clause(self) -> Clause:
        return self.sentence[self.number]

    @cached_property
    def _measured(self) -> list[Ground]:
        return [ground for ground in self.cited if not ground.is_knowledge]

    @cached_property
    def _subject(self) -> Tokens:
        """What identifies the finding that the clause names, or else any finding."""
        named = [ground for ground in self.cited if ground.findings & self.clause.content - {SOME_FAULT}]
        return frozenset(token for ground in named or self.cited for token in ground.subject)

    @cached_property
    def _spoken_of(self) -> Tokens:
        """The things that the clause is about. In "…, which is above the limit", the clause before names them."""
        things: Tokens = frozenset()
        for clause in reversed(self.sentence[: self.number + 1]):
            if clause is not self.clause and clause.of(Kind.ACTION):
                break
            things |= _without(clause.content - self._subject - _BOUNDS, Kind.NUMBER, *JUDGEMENTS)
            leading = next((token for token in clause.tokens if token in clause.content), None)
            if clause.joint is Kind.STOP and clause.of(Kind.NUMBER) and not self._compares(clause):
                break
            if things and leading and (leading.kind not in JUDGEMENTS or not self._compares(clause)):
                break
        return things

    @staticmethod
    def _compares(clause: Clause) -> bool:
        return bool(clause.content & _BOUNDS)

    def _alike(self, clauses: Iterable[Clause]) -> list[Clause]:
        return [each for each in clauses if each.mode in _ALLOWED[self.clause.mode]]

    def _keeps_half_of(self, needed: Tokens) -> bool:
        return 2 * len(needed & content_of(self.sentence)) >= len(needed)

    def _may_be_bare(self) -> bool:
        """ "…, but that cannot be told" is modest, while "…, which is not so" takes back what was said."""
        if self.clause.mode is Mode.STATED and self.clause.of(Kind.CAUSE):
            return False  # a reason that nothing can check
        alike = [each for ground in self.cited for each in self._alike(ground.clauses)]
        if self.clause.mode is Mode.DENIED or (self.clause.mode is Mode.POSSIBLE and self.clause.joint is Kind.STOP):
            bare = [each for each in alike if not each.content and each.mode is self.clause.mode]
            return any(set(self.clause.of(Kind.PLAIN)) <= set(each.tokens) for each in bare)
        return self.clause.mode is not Mode.UNKNOWN or bool(alike)

    def _quotes(self, said: Sentence) -> bool:
        """Whether the clause lies in a whole sentence of the evidence, which has only been joined to others."""
        starts = range(max(self.number - len(said) + 1, 0), self.number + 1)
        return any(_outline(self.sentence[start : start + len(said)]) == _outline(said) for start in starts)

    # What was measured.

    def _own(self, tokens: Tokens, ground: Ground) -> Tokens:
        """What this evidence has to say itself. A finding speaks of itself alone; other evidence, of any finding."""
        if ground.subject:
            return tokens - ground.subject
        # What it says of one fault, such as a probability, is not said of another.
        names_a_fault = any(token.kind is Kind.FAULT for token in ground.content - {SOME_FAULT})
        others = {token for token in self._subject - ground.content - {SOME_FAULT} if token.kind is Kind.FAULT}
        return tokens - (self._subject - others if names_a_fault else self._subject)

    def _is_runner_up(self, faults: Tokens) -> bool:
        clauses = (clause for ground in self._measured for clause in ground.clauses)
        return any(faults | {_LESS_LIKELY} <= clause.content for clause in clauses)

    def _observers(self, item: Tokens) -> set[Ground]:
        return {each for each in self._measured if self._observes_as(each, item)}

    def _borrows_figures(self, item: Tokens) -> bool:
        """As in "a high 1× line of 20 mm/s": other evidence may give the figure of the thing that stands before it."""
        figures = frozenset(token for token in item if token.number or token.quoted)
        is_in_orders = any(token.number and token.number.unit == "×" for token in figures)
        words = item - figures - (_SHAFT_SPEED if is_in_orders else frozenset())  # that belongs to its figure
        things, observers = _without(words - self._subject, *JUDGEMENTS), self._observers(words)

        def is_given(figure: Token) -> bool:
            before = [token for token in self.clause.tokens[: self.clause.tokens.index(figure)] if token in things]
            is_a_rate = figure.number and figure.number.unit in ("hz", "×") and things <= _REPEATING
            pairs = [frozenset({figure})] if is_a_rate else [frozenset({figure, each}) for each in before[-2:]]
            return any(self._observers(pair) - observers for pair in pairs)

        return bool(figures and observers) and all(map(is_given, figures))

    def _observes_as(self, ground: Ground, item: Tokens) -> bool:
        own = self._own(item, ground)
        is_advice = any(each.of(Kind.ACTION) for each in self.sentence)
        said = (clause for each in ground.sentences if is_advice or not is_instruction(each) for clause in each)
        observed = [each for each in self._alike(said) if not each.of(Kind.ACTION)]
        if {token.kind for token in item} == {Kind.PART, Kind.WORD}:
            # A remark on a part, such as "the windings are shorted", is not pieced together.
            return any(item <= content_of(self._alike(each)) & content_of(observed) for each in ground.sentences)
        return (
            _without(own, *JUDGEMENTS) <= content_of(observed)
            and all(self._mentions_as(observed, token) for token in own if token.kind is Kind.FAULT)
            and all(self._seats_as(ground, token, item) for token in own if token.kind is Kind.PART)
            and all(self._counts_as(ground, token, item) for token in own if token.kind is Kind.NUMBER)
            and all(self._shows_as(ground, token) for token in own if token.kind is Kind.LINE and not token.quoted)
            and all(self._is_judged(token) for token in own if token.kind in JUDGEMENTS)
        )

    def _orders_as(self, ground: Ground, own: Tokens) -> bool:
        """An action, with its object, is that of one sentence, or of one passage of the knowledge."""
        ordered = own | set(self.clause.of(Kind.ACTION))
        passages = [ground.clauses] if ground.is_knowledge else ground.sentences
        return any(ordered <= content_of(self._alike(each)) for each in passages)

    def _mentions_as(self, observed: list[Clause], fault: Token) -> bool:
        """A fault that was not found may be named only with what the evidence says of it."""
        return any(fault in each.content and self._keeps_half_of(qualifiers(each)) for each in observed)

    def _seats_as(self, ground: Ground, part: Token, item: Tokens) -> bool:
        """That the bearing was checked does not put the cavitation in it."""
        faults = {token for token in item if token.kind is Kind.FAULT} - {SOME_FAULT}
        is_worked_on = any(part in content_of(parse(label_named(fault.meaning).task)) for fault in faults)
        is_said = any(faults | {part} <= each for clause in ground.clauses for each in clause.items)
        return not faults or is_worked_on or is_said

    def _shows_as(self, ground: Ground, line: Token) -> bool:
        """That BPFO was calculated does not make it present: a line stands alone only if a finding has it as a sign."""
        said = content_of(self.sentence)
        with_line = [content for content in map(content_of, ground.sentences) if line in content]
        return (
            line in self._subject
            or any(_without(content & said, Kind.LINE, Kind.FAULT) for content in with_line)
            or any(line in each.signs for each in self.cited)
        )

    def _counts_as(self, ground: Ground, number: Token, item: Tokens) -> bool:
        """A number is given for something that the evidence gives it for, and not for what has a figure of its own."""
        named = self._spoken_of & item
        if not named:
            is_as_given = any(item in clause.items for clause in ground.clauses)  # as "over 8 readings" is
            return (
                not _is_count(number)
                or is_as_given
                or bool(item & _BOUNDS)
                or sum(bool(each.number) for each in item) > 1
            )
        is_limit = bool(self.clause.of(Kind.LEVEL, Kind.OUTCOME) or item & _BOUNDS)
        return any(
            named & clause.content
            and (number in clause.content or is_limit or all(map(_is_count, clause.of(Kind.NUMBER))))
            for sentence in ground.sentences
            for clause in sentence
            if number in content_of(sentence)
        )

    def _is_judged(self, judgement: Token) -> bool:
        """Each thing that is called high, or passed, or rising, is called so in a sentence of the evidence."""
        said = (content_of(sentence) for ground in self._measured for sentence in ground.sentences)
        judged = [content for content in said if judgement in content]
        if self._spoken_of:
            return self._spoken_of <= frozenset().union(*judged)
        if numbers := set(self.clause.of(Kind.NUMBER)):
            return any(numbers <= content for content in judged)
        # Of nothing in particular, it has to be true of everything.
        everything = (token for ground in self.known if not ground.is_knowledge for token in ground.content)
        return {token for token in everything if token.kind is judgement.kind} == {judgement}

    def _negates_as(self, ground: Ground) -> bool:
        """Only what the evidence itself denies, or leaves open, and in the same respect."""
        stated_kinds = (Kind.FAULT, Kind.ACTION, Kind.SEVERITY, Kind.DEADLINE, Kind.PART)
        own = self.clause.content - _without(ground.subject or self._subject, *stated_kinds)
        if SOME_FAULT in own and not ground.findings:
            return False
        return any(
            (own & clause.content or (own and clause.content <= _WITNESSES and clause.mode is Mode.UNKNOWN))
            and own <= clause.content | _without(content_of(sentence), *stated_kinds)
            and self._keeps_half_of(qualifiers(clause) - _WITNESSES)
            for sentence in ground.sentences
            for clause in self._alike(sentence)
        )

    def _clears_as(self, ground: Ground) -> bool:
        """A healthy machine may be cleared of faults, but never of one that was not checked."""
        is_denial = self.clause.mode is Mode.DENIED and SOME_FAULT in self.clause.content
        unchecked = content_of(each for each in ground.clauses if each.mode is Mode.UNKNOWN)
        return is_denial and _HEALTHY in ground.findings and self.clause.content <= ground.content - unchecked

    # What is known in general.

    def _is_in(self, ground: Ground) -> bool:
        own = self.clause.content - self._subject
        aspect = ground.topic[1] if ground.topic else None
        is_watched_for = self.clause.tokens[0].text == "see"  # "…, and see whether the noise falls"
        before = self.sentence[: self.number][-1:]
        is_manner = self.clause.joint is Kind.LINK and not self.clause.of(Kind.VERB, *JUDGEMENTS)  # "…with a strobe"
        order = {action for each in before if is_manner for action in each.of(Kind.ACTION)}
        is_a_test = any(token.meaning == "confirm" for each in self.sentence[:1] for token in each.of(Kind.VERB))
        fitting = (Aspect.TESTS,) if is_a_test else (Aspect.TESTS, Aspect.REMEDIES)
        if (self.clause.of(Kind.ACTION) or is_watched_for or order) and aspect in fitting:
            return self._orders_as(ground, own | (set() if self.clause.of(Kind.ACTION) else order))
        return (self.clause.mode is Mode.POSSIBLE and self._offers(ground, own, aspect)) or self._repeats(ground)

    def _applies(self, ground: Ground) -> bool:
        """The causes and remedies of one fault are not those of another."""
        about = self._subject or content_of(self.sentence)
        return ground.topic is None or Token(Kind.FAULT, ground.topic[0]) in about

    def _offers(self, ground: Ground, own: Tokens, aspect: Aspect | None) -> bool:
        """A cause or a sign from the knowledge, as a possibility."""
        names_cause = any(each.of(Kind.CAUSE) for each in self.sentence[: self.number + 1])
        if aspect and names_cause != (aspect is Aspect.CAUSES):
            return False
        is_advice = bool(self.clause.of(Kind.ACTION)) and aspect is not Aspect.CAUSES  # unlike "a missed greasing"
        known = _without(ground.content, Kind.SEVERITY, Kind.DEADLINE, Kind.ZONE)
        words = {token.text.casefold() for token in known}  # "mounting" is an action only where it opens an item
        return not is_advice and all(token in known or token.text.casefold() in words for token in own)

    def _repeats(self, ground: Ground) -> bool:
        """A piece of the knowledge as it stands, such as a definition, together with what it is about."""
        said = content_of(self.sentence)
        # What holds for a minor fault would mislead beside a severe one.
        grades = {token for token in said if token.kind in (Kind.SEVERITY, Kind.DEADLINE, Kind.ZONE)}
        if self._measured and not all(any(token in each.content for each in self._measured) for token in grades):
            return False
        for sentence in ground.sentences:
            about = next((token for each in sentence for token in each.tokens if token in each.content), None)
            is_general = about in said or (ground.topic is None and bool(ground.sentences[0][0].content & said))
            is_repeated = len(said & content_of(sentence)) >= LEAST_REPEATED
            if is_general and is_repeated and self.clause.content <= content_of(self._alike(sentence)):
                return True
        return False
