"""Whether the evidence, or the knowledge, says what one clause says."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse, pairwise, permutations

from vibdoc.agent.verification.causes import listed_causes
from vibdoc.agent.verification.grounds import SOME_FAULT, Ground, qualifiers, together
from vibdoc.agent.verification.parsing import Clause, Mode, Sentence, content_of, parse
from vibdoc.agent.verification.relations import is_instruction, tells_of_the_past
from vibdoc.agent.verification.tokens import Token
from vibdoc.agent.verification.vocabulary import JUDGEMENTS, LESS_LIKELY, Kind
from vibdoc.detectors.registry import label_named
from vibdoc.kb.topics import Aspect

Tokens = frozenset[Token]

LEAST_REPEATED = 3  # content words that make a sentence a piece of the knowledge, and not a remark on this machine
_LESS_LIKELY = Token(Kind.WORD, LESS_LIKELY)
_REPEATING = content_of(parse("harmonics, impacts, knocks"))  # what comes at the rate of a finding's line
_CHECKED = Token(Kind.WORD, "checked")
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


def _has(entry: Sequence[Token], item: Tokens) -> bool:
    """Whether general knowledge has these words. It grades and counts nothing on this machine."""
    known = _without(filterfalse(_is_count, entry), Kind.SEVERITY, Kind.DEADLINE, Kind.ZONE)
    words = {token.text.casefold() for token in known}  # "mounting" is an action only where it opens an item
    return all(token in known or token.text.casefold() in words for token in item)


def _states(clause: Clause) -> bool:
    return any(token.text in ("is", "are", "has", "have") for token in clause.tokens)


def _lists_checks(sentence: Sentence) -> bool:
    return any(_CHECKED in clause.content and clause.mode is Mode.STATED for clause in sentence[:1])


def _restates(sentence: Sentence, clause: Clause, number: Token) -> bool:
    """Whether the number is only the clause's figure in other terms, as in "…at 50 Hz, which is 2× shaft speed"."""
    return any(before is clause and following.content == {number} for before, following in pairwise(sentence))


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
        if self.clause.mode is Mode.POSSIBLE and self.clause.of(Kind.CAUSE) and not self.clause.of(Kind.FAULT):
            return False  # a sign is no cause, and only the knowledge has any
        if self.clause.tokens[0].text == "rather than" and self._is_runner_up(self.clause.content):
            return True
        if self.clause.mode in (Mode.DENIED, Mode.UNKNOWN):
            return any(map(self._negates_as, self._measured))
        if self.clause.of(Kind.ACTION):
            if tells_of_the_past(self.clause):
                return False
            parts = set(self.clause.of(Kind.PART))
            return any(self._orders_as(each, self._own(self.clause.content, each) | parts) for each in self._measured)
        # The items of a list may each come from other evidence.
        return all(self._observers(item) or self._is_put_together(item) for item in self.clause.items)

    @property
    def is_knowledge(self) -> bool:
        applying = (ground for ground in self.cited if ground.is_knowledge and self._applies(ground))
        return not tells_of_the_past(self.clause) and any(map(self._is_in, applying))

    @property
    def goes_with_an_order(self) -> bool:
        """Whether it tells how to do a test or what to look for, as the one passage that gives the order does."""
        orders = {token for each in self.sentence for token in each.of(Kind.ACTION)}
        states = _states(self.clause) or tells_of_the_past(self.clause)
        if states or self.clause.of(Kind.ACTION, Kind.NUMBER, *JUDGEMENTS) or not (orders and self.clause.content):
            return False
        tests = [
            each.clauses for each in self.cited if each.topic and each.topic[1] is Aspect.TESTS and self._applies(each)
        ]
        given = [each for ground in self._measured for each in ground.sentences if is_instruction(each)]
        return any(orders | self.clause.content <= content_of(self._alike(each)) for each in (*tests, *given))

    @property
    def clause(self) -> Clause:
        return self.sentence[self.number]

    @cached_property
    def _is_a_test(self) -> bool:
        return any(token.meaning == "confirm" for each in self.sentence[:1] for token in each.of(Kind.VERB))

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
            opens_anew = clause.joint is Kind.STOP or (leading is not None and leading.kind is Kind.RANK)
            if opens_anew and clause.of(Kind.NUMBER) and not self._compares(clause):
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
        if self.clause.mode is Mode.POSSIBLE and any(each.is_reason for each in self.sentence[self.number + 1 :][:1]):
            return True  # "it may be" says nothing without its "due to…"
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

    def _is_put_together(self, item: Tokens) -> bool:
        """As in "a high 1× line of 20 mm/s": a finding tells of a thing in words, and other evidence measures it."""
        figures = [token for token in item if token.number or token.quoted]
        units = {token.number.unit for token in figures if token.number}
        if not figures or "%" in units or any(map(_is_count, figures)):
            return False
        item -= _REPEATING if "hz" in units else frozenset()
        pairs = ((one, other) for one, other in permutations(self._measured, 2) if one.findings and not other.findings)
        return any(self._observes_as(together(*pair), item) for pair in pairs if item & pair[1].content)

    def _observes_as(self, ground: Ground, item: Tokens) -> bool:
        own = self._own(item, ground)
        # What was checked for, or would be seen in a test, has not been observed.
        sentences = [
            each for each in ground.sentences if _CHECKED in content_of(self.sentence) or not _lists_checks(each)
        ]
        said = (clause for each in sentences for clause in each if not is_instruction(each) or self._may_use(clause))
        observed = [each for each in self._alike(said) if not each.of(Kind.ACTION)]
        if {token.kind for token in item} == {Kind.PART, Kind.WORD}:
            # A remark on a part, such as "the windings are shorted", is not pieced together.
            return any(item <= content_of(self._alike(each)) & content_of(observed) for each in sentences)
        return (
            _without(own, *JUDGEMENTS) <= content_of(observed)
            and all(self._mentions_as(observed, token) for token in own if token.kind is Kind.FAULT)
            and all(self._seats_as(ground, token, item) for token in own if token.kind is Kind.PART)
            and all(self._counts_as(ground, token, item) for token in own if token.kind is Kind.NUMBER)
            and all(self._shows_as(ground, token) for token in own if token.kind is Kind.LINE and not token.quoted)
            and all(self._is_judged(token) for token in own if token.kind in JUDGEMENTS)
        )

    def _may_use(self, instructed: Clause) -> bool:
        """A clause of an instruction serves only another instruction, and what is to be looked for is not there."""
        is_advice = (
            self._is_a_test or is_instruction(self.sentence) or any(each.of(Kind.ACTION) for each in self.sentence)
        )
        return is_advice and (_states(instructed) or not _states(self.clause))

    def _orders_as(self, ground: Ground, own: Tokens) -> bool:
        """An action, with its object, is that of one sentence, or of one passage of the knowledge."""
        ordered = own | set(self.clause.of(Kind.ACTION))
        passages = [ground.clauses] if ground.is_knowledge else ground.sentences
        return any(ordered <= content_of(self._alike(each)) for each in passages)

    def _mentions_as(self, observed: list[Clause], fault: Token) -> bool:
        """A fault that was not found may be named only with what the evidence says of it."""
        given = [qualifiers(each) for each in observed if fault in each.content]
        is_bare = self.clause.mode is Mode.STATED and not qualifiers(self.clause)
        return any(self._keeps_half_of(needed) and not (is_bare and needed) for needed in given)

    def _seats_as(self, ground: Ground, part: Token, item: Tokens) -> bool:
        """That the bearing was checked does not put the cavitation in it."""
        faults = {token for token in item if token.kind is Kind.FAULT} - {SOME_FAULT}
        is_worked_on = any(part in content_of(parse(label_named(fault.meaning).task)) for fault in faults)
        is_said = any(faults | {part} <= each for clause in ground.clauses for each in clause.items)
        blames = (each for each in ground.sentences if any(clause.of(Kind.CAUSE) for clause in each))
        return not faults or is_worked_on or is_said or any(faults | {part} <= content_of(each) for each in blames)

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
            and (
                number in clause.content
                or is_limit
                or _restates(sentence, clause, number)
                or all(map(_is_count, clause.of(Kind.NUMBER)))
            )
            for sentence in ground.sentences
            for clause in sentence
            if number in content_of(sentence)
        )

    def _is_judged(self, judgement: Token) -> bool:
        """Each thing that is called high, or passed, or rising, is called so in a sentence of the evidence."""
        said = (content_of(sentence) for ground in self._measured for sentence in ground.sentences)
        judged = [content for content in said if judgement in content]
        orders = {each for before, each in pairwise(self.clause.tokens) if before.number and each.kind is Kind.LINE}
        if things := self._spoken_of - orders:  # the order in "50 Hz (2×)" is a figure
            return things <= frozenset().union(*judged)
        if numbers := set(self.clause.of(Kind.NUMBER)):
            faults = set(self.clause.of(Kind.FAULT))
            return any(numbers <= content or bool(faults & content) for content in judged)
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

    # What is known in general.

    def _is_in(self, ground: Ground) -> bool:
        own = self.clause.content - self._subject
        aspect = ground.topic[1] if ground.topic else None
        is_watched_for = self.clause.tokens[0].text == "see"  # "…, and see whether the noise falls"
        before = self.sentence[: self.number][-1:]
        is_manner = self.clause.joint is Kind.LINK and not self.clause.of(Kind.VERB, *JUDGEMENTS)  # "…with a strobe"
        order = {action for each in before if is_manner for action in each.of(Kind.ACTION)}
        fitting = (Aspect.TESTS,) if self._is_a_test else (Aspect.TESTS, Aspect.REMEDIES)
        if (self.clause.of(Kind.ACTION) or is_watched_for or order) and aspect in fitting:
            return self._orders_as(ground, own | (set() if self.clause.of(Kind.ACTION) else order))
        is_possible = self.clause.mode is Mode.POSSIBLE
        if is_possible and self._offers(ground, own, aspect):
            return True
        return not (is_possible and aspect is Aspect.CAUSES and self.clause.of(Kind.CAUSE)) and self._repeats(ground)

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
        entries = listed_causes(ground) if aspect is Aspect.CAUSES else [list(ground.content)]
        return not is_advice and all(any(_has(entry, item & own) for entry in entries) for item in self.clause.items)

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
            is_repeated = len(_without(said & content_of(sentence), Kind.NUMBER)) >= LEAST_REPEATED
            if is_general and is_repeated and self.clause.content <= content_of(self._alike(sentence)):
                return True
        return False
