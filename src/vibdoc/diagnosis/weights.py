"""The weights of the patterns' signs, as fitted, and how often a reading that shows nothing is right."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from vibdoc.detectors.interface import Candidate
from vibdoc.detectors.signs import TESTED_AGAINST, TESTED_FOR, Pattern, Sign
from vibdoc.machine.tested import borne_out

SHIPPED = Path(__file__).with_name("weights.json")
BASE = "base"
# For any fault, odds of 20 to 1: a test settles a doubt, and does not outweigh a plain pattern.
_TEST_VOTES: dict[bool | None, dict[Sign, float]] = {True: {TESTED_FOR: 3.0}, False: {TESTED_AGAINST: -3.0}, None: {}}


@dataclass(frozen=True)
class Weights:
    """By pattern and sign. What it lacks has the textbook's weight, and the signs in `switched_off` have none."""

    patterns: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    reliability: Mapping[str, float] = field(default_factory=dict)
    machines: Collection[str] = ()
    switched_off: Collection[str] = ()

    def base_of(self, pattern: Pattern) -> float:
        return self.patterns.get(pattern.name, {}).get(BASE, pattern.base)

    def of(self, pattern: Pattern, sign: Sign) -> float:
        if sign.name in self.switched_off:
            return 0.0
        return self.patterns.get(pattern.name, {}).get(sign.name, pattern.weights[sign])

    def votes(self, candidate: Candidate) -> dict[Sign, float]:
        """What each of its signs adds to a candidate's log-odds."""
        pattern, signs = candidate.pattern, candidate.signs
        return {
            sign: self.of(pattern, sign) * sign.strength(signs[sign]) for sign in pattern.weights if signs.get(sign)
        } | _TEST_VOTES[borne_out(candidate.point.machine.tested, candidate.fault, candidate.component)]

    def score(self, candidate: Candidate) -> float:
        """The log-odds that it is so."""
        return self.base_of(candidate.pattern) + sum(self.votes(candidate).values())

    def without(self, signs: Collection[str]) -> "Weights":
        return replace(self, switched_off={*self.switched_off, *signs})


_in_use: ContextVar[Weights | None] = ContextVar("weights", default=None)


@cache
def _shipped() -> Weights:
    return Weights(**json.loads(SHIPPED.read_text(encoding="utf-8")))


def in_use() -> Weights:
    return _in_use.get() or _shipped()


@contextmanager
def using(weights: Weights) -> Iterator[None]:
    """Judges with other weights, such as those that have not seen the machine under test."""
    token = _in_use.set(weights)
    try:
        yield
    finally:
        _in_use.reset(token)
