"""Which candidates vie for one symptom, and which fall once the best of them has claimed it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vibdoc.detectors.interface import Candidate, Detector, View
from vibdoc.detectors.registry import DETECTORS
from vibdoc.diagnosis.grading import is_alarming
from vibdoc.diagnosis.weights import Weights
from vibdoc.table.point import Point, share_a_housing

# The probabilities from which a fault is named, and from which it is a suspect.
NAMED, SUSPECTED = 0.7, 0.1
SAME_LINE, SAME_RATE = 0.005, 0.01  # two sensors that hear frequencies this close hear one thing; impacts slip
ECHO_SHARE = 0.7  # ringing loses at least the rest on its way to another housing

Scores = dict[Candidate, float]


def probability_of(score: float) -> float:
    return 1 / (1 + math.exp(-score))


@dataclass(frozen=True, eq=False)
class Contest:
    """`rivals` all explain one symptom at its source, the best first. `claimed` are all that the best explains."""

    rivals: Scores
    claimed: Scores

    @property
    def winner(self) -> Candidate:
        return next(iter(self.rivals))

    @cached_property
    def beaten(self) -> Scores:
        """The best candidate of each other fault that falls with the winner. One that stands may be true as well."""
        best = {each.fault: each for each in reversed(self.rivals) if each in self.claimed}
        return {each: self.rivals[each] for each in self.rivals if best.get(each.fault) is each is not self.winner}

    @cached_property
    def score(self) -> float:
        """The winning fault's, where it shows best."""
        return max(score for each, score in self.rivals.items() if each.fault == self.winner.fault)

    @cached_property
    def _odds(self) -> float:
        return sum(map(math.exp, [self.score, *self.beaten.values()]))

    @property
    def probability(self) -> float:
        """That the symptom is some fault's."""
        return self._odds / (1 + self._odds)

    @property
    def confidence(self) -> float:
        """That it is the winner's: the softmax of the scores, beside 0 for none of them."""
        return math.exp(self.score) / (1 + self._odds)


def _meet(
    some_hz: Sequence[float] | np.ndarray, others_hz: Sequence[float] | np.ndarray, share: float, step_hz: float
) -> bool:
    others_hz = np.asarray(others_hz).tolist()
    return any(abs(other - hz) < share * hz + step_hz / 2 for hz in some_hz for other in others_hz)


def is_same_fault(one: Candidate, other: Candidate) -> bool:
    return (one.fault, one.component) == (other.fault, other.component)


def explains(cause: Candidate, effect: Candidate) -> bool:
    """Whether one candidate, if it is true, leaves the other nothing to rest on."""
    if is_same_fault(cause, effect):
        return True
    rests, explained, step_hz = effect.rests_on, cause.explains, effect.point.spectrum.step_hz
    if rests.noise and explained.noise:
        here, there = cause.point, effect.point
        is_fainter = here.is_envelope == there.is_envelope and there.ringing_level < ECHO_SHARE * here.ringing_level
        if is_fainter or share_a_housing(here, there):
            return True
    return _meet(rests.lines_hz, explained.lines_hz, SAME_LINE, step_hz) or _meet(
        rests.rates_hz, explained.rates_hz, SAME_RATE, step_hz
    )


def _standing(candidate: Candidate, score: float) -> int:
    """Likely alarms come first, then what is worth watching."""
    probability = probability_of(score)
    return (probability >= SUSPECTED) + (probability >= NAMED and is_alarming(candidate.size))


def _next_contest(scores: Scores) -> Contest:
    """It takes the gravest symptom, goes to where that is loudest, and asks what explains it best there."""
    standing = {each: _standing(each, score) for each, score in scores.items()}
    gravest = max(scores, key=lambda each: (standing[each], each.size.step, each.size.excess))
    peers = [each for each in scores if (standing[each], each.view) == (standing[gravest], gravest.view)]
    source = max((each for each in peers if explains(each, gravest)), key=lambda each: each.loudness)
    rivals = [each for each in scores if share_a_housing(each.point, source.point) and explains(each, source)]
    best = max(rivals, key=scores.__getitem__)
    leading = [
        each for each in rivals if (each.fault, each.view, standing[each]) == (best.fault, best.view, standing[best])
    ]
    winner = max(leading, key=lambda each: each.loudness)
    rivals.sort(key=lambda each: (each is winner, scores[each]), reverse=True)
    # The same fault, as other points hear it, explains what is there.
    heard = [each for each in scores if each is winner or (standing[each] and is_same_fault(each, winner))]
    claimed = {each: score for each, score in scores.items() if any(explains(cause, each) for cause in heard)}
    return Contest({each: scores[each] for each in rivals}, claimed)


def proposals(points: Sequence[Point], detectors: Sequence[Detector] = DETECTORS) -> dict[Candidate, Detector]:
    """Every candidate at some points that is large enough to watch, with the detector that proposes it."""
    able = ((detector, list(filter(detector.can_check, points))) for detector in detectors)
    return {each: detector for detector, own in able if own for each in detector.propose(own) if each.size}


def contests(points: Sequence[Point], proposed: dict[Candidate, Detector], weights: Weights) -> Iterator[Contest]:
    """One after another, until no candidate is left. The lines that a fault claims are gone from the later ones."""
    scores, winners = {each: weights.score(each) for each in proposed}, []
    while scores:
        contest = _next_contest(scores)
        yield contest
        winners.append(contest.winner)
        scores = {each: score for each, score in scores.items() if each not in contest.claimed}
        claimed_hz = np.asarray(contest.winner.explains.lines_hz, float)
        stale = {proposed[each] for each in scores if each.view == View.VELOCITY}
        if stale and len(claimed_hz) and contest.probability >= NAMED:
            points = [point.without(claimed_hz) for point in points]
            fresh = proposals(points, [each for each in DETECTORS if each in stale])
            scores = {each: score for each, score in scores.items() if proposed[each] not in stale}
            scores |= {each: weights.score(each) for each in fresh if not any(explains(w, each) for w in winners)}
            proposed = proposed | fresh
