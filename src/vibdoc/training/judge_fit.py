"""Fitting the weights of the judge's signs, from the contests that it holds on labelled machines."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from vibdoc.core.labels import Condition
from vibdoc.core.processes import process_pool
from vibdoc.detectors.bearing import LOCATED, BearingFault
from vibdoc.detectors.interface import Candidate
from vibdoc.detectors.registry import PATTERNS
from vibdoc.diagnosis.blockwise import examine_block, reliability_key
from vibdoc.diagnosis.contests import Contest, contests, proposals
from vibdoc.diagnosis.judge import SUREST
from vibdoc.diagnosis.profiles import first_block
from vibdoc.diagnosis.weights import BASE, Weights, using
from vibdoc.table.point import Point
from vibdoc.training.judge_examples import SIMULATED, Example, names_it, real_examples, simulated_examples
from vibdoc.training.real import Labelled

SIMULATED_MACHINES = 2000
TEXTBOOK = Weights()
RIDGE = 1e-4  # towards the textbook's weights
# Some defects leave no trace, and some sound machines hide one. Without these, those few would flatten every slope.
TRACELESS, MISLABELLED = 0.05, 0.005
# In a plant most bearings are sound, whatever the share is in a data set of faults.
SOUND_SHARE = 0.75

SIMULATED_SHARE_COUNTS = 80  # as this many real verdicts, of which each recording gives about eight

Key = tuple[str, str]  # a pattern, and one of its signs or its base


@dataclass(frozen=True)
class Lesson:
    """One contest: the strengths of each rival's signs, and which rivals are right. Where none is, none should win."""

    rivals: list[dict[Key, float]]
    right: list[bool]


@dataclass(frozen=True)
class Seen:
    """One example's lessons, and whether its verdict was right where that is rated by a `reliability_key`."""

    machine: str
    is_sound: bool
    lessons: list[Lesson]
    key: str
    was_right: bool
    confidence: float


def _strengths(candidate: Candidate) -> dict[Key, float]:
    name, signs = candidate.pattern.name, candidate.signs
    own = {(name, sign.name): sign.strength(signs.get(sign, 0)) for sign in candidate.pattern.weights}
    return {(name, BASE): 1.0} | {key: strength for key, strength in own.items() if strength}


def _is_right(candidate: Candidate, truth: str) -> bool:
    """A comb that was tied to no part is still the bearing's."""
    return names_it(candidate.fault, truth, located=False) or (
        truth == BearingFault.UNLOCATED and candidate.fault in LOCATED
    )


def _lessons(held: Sequence[Contest], truth: str) -> Iterator[Lesson]:
    """A fault counts where it shows first. Once it has, the later contests are of its echoes or of nothing."""
    has_shown = False
    for contest in held:
        rivals = [
            each for each in contest.rivals if each.point is contest.winner.point or each.fault != contest.winner.fault
        ]
        right = [_is_right(each, truth) for each in rivals]
        if any(each.pattern.fitted for each in rivals) and not (has_shown and any(right)):
            yield Lesson(list(map(_strengths, rivals)), right)
        has_shown |= any(right)


def _rated(points: Sequence[Point], truth: str) -> tuple[str, bool, float]:
    point, (finding, *_) = max(examine_block(points).items(), key=lambda each: each[1][0].rank)
    right = names_it(finding.label, truth, located=False) if finding.is_alarm else truth == Condition.HEALTHY
    return reliability_key(point, finding), right, finding.confidence or 1.0


def seen_in(example: Example) -> list[Seen]:
    """Under the textbook's weights, so that no lesson depends on another machine. Empty where nothing can be judged."""
    if not (points := first_block(example.measurement)):
        return []
    with using(TEXTBOOK):
        lessons = list(_lessons(list(contests(points, proposals(points), TEXTBOOK)), example.truth))
        rated = _rated(points, example.truth)
    return [Seen(example.machine, example.truth == Condition.HEALTHY, lessons * example.teaches, *rated)]


def _seen_of(source: int | Labelled) -> list[Seen]:
    examples = simulated_examples(source) if isinstance(source, int) else real_examples(source)
    return [each for example in examples for each in seen_in(example)]


def collect(recordings: Sequence[Labelled], simulated: int = SIMULATED_MACHINES) -> list[Seen]:
    """All that a fit needs, from so many simulated machines and from real recordings in every form."""
    with process_pool() as pool:
        return [each for group in pool.map(_seen_of, [*recordings, *range(simulated)], chunksize=10) for each in group]


def _shares(seen: Sequence[Seen]) -> np.ndarray:
    """Simulation weighs half and the real machines share the rest, each as often sound as faulty."""
    counts = Counter((each.machine, each.is_sound) for each in seen)
    real = max(len({each.machine for each in seen} - {SIMULATED}), 1)
    shares = np.array(
        [1 / counts[each.machine, each.is_sound] / (1 if each.machine == SIMULATED else real) for each in seen]
    )
    return np.asarray(shares / shares.sum())


def _priors() -> dict[Key, tuple[float, tuple[float | None, float | None]]]:
    """Each weight as the textbook has it, with its bounds. A few real machines must not teach a sign's opposite."""
    priors: dict[Key, tuple[float, tuple[float | None, float | None]]] = {}
    for name, pattern in PATTERNS.items():
        priors[name, BASE] = pattern.base, (None, None) if pattern.fitted else (pattern.base, pattern.base)
        for sign, weight in pattern.weights.items():
            direction = (0, None) if weight > 0 else (None, 0)
            priors[name, sign.name] = weight, direction if pattern.fitted and sign.fitted else (weight, weight)
    return priors


def _fitted(seen: Sequence[Seen]) -> dict[str, dict[str, float]]:
    """A conditional logit: in each contest, the softmax of the rivals' scores beside 0 for none of them."""
    priors, shares = _priors(), _shares(seen)
    columns = {key: column for column, key in enumerate(priors)}
    lessons = [(lesson, share) for each, share in zip(seen, shares, strict=True) for lesson in each.lessons]
    rows = [
        (number, *each) for number, (one, _) in enumerate(lessons) for each in zip(one.rivals, one.right, strict=True)
    ]
    inputs = sparse.lil_array((len(rows), len(columns)))
    for row, (_, strengths, _) in enumerate(rows):
        inputs[row, [columns[key] for key in strengths]] = list(strengths.values())
    inputs = inputs.tocsr()
    contest, right = np.array([row[0] for row in rows]), np.array([row[2] for row in rows])
    has_fault, weights_of = np.bincount(contest, right) > 0, np.array([share for _, share in lessons])
    weights_of *= np.where(
        has_fault, (1 - SOUND_SHARE) / weights_of[has_fault].sum(), SOUND_SHARE / weights_of[~has_fault].sum()
    )
    textbook = np.array([weight for weight, _ in priors.values()], float)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp(np.clip(inputs @ weights, -60, 60))
        total, of_right = 1 + np.bincount(contest, odds), np.where(has_fault, np.bincount(contest, odds * right), 1)
        shown = of_right / total
        chance = np.where(has_fault, TRACELESS, MISLABELLED) + shown
        slopes = (weights_of * shown / chance)[contest] * odds * (1 / total[contest] - right / of_right[contest])
        moved = weights - textbook
        return RIDGE * moved @ moved - weights_of @ np.log(chance), inputs.T @ slopes + 2 * RIDGE * moved

    found = minimize(loss, textbook, jac=True, bounds=[bounds for _, bounds in priors.values()], tol=1e-12).x
    patterns: dict[str, dict[str, float]] = defaultdict(dict)
    for ((pattern, sign), (prior, bounds)), weight in zip(priors.items(), found.round(2).tolist(), strict=True):
        if bounds != (prior, prior):
            patterns[pattern][sign] = weight
    return dict(patterns)


def _share_right(seen: Sequence[Seen], key: str, prior: float, count: float) -> float:
    """Of the verdicts with that key, were as many machines sound as faulty. The prior counts as `count` more."""
    classes = Counter(each.is_sound for each in seen)
    own = [(each, len(seen) / len(classes) / classes[each.is_sound]) for each in seen if each.key == key]
    right, expected = (
        sum(getattr(each, name) * weight for each, weight in own) for name in ("was_right", "confidence")
    )
    return float((right + prior * count) / (expected + count))


def _reliability(seen: Sequence[Seen]) -> dict[str, float]:
    """How often such a verdict was right beyond its own confidence. Real ones move it from the simulated share."""
    simulated, real = ([each for each in seen if (each.machine == SIMULATED) is own] for own in (True, False))
    shares = {}
    for key in sorted({each.key for each in seen if each.key}):
        share = _share_right(simulated, key, 0.5, 2)  # Laplace's rule
        shares[key] = round(min(_share_right(real, key, share, SIMULATED_SHARE_COUNTS), SUREST), 2)
    return shares


def fit(seen: Sequence[Seen], machines: Collection[str]) -> Weights:
    """The weights that simulation and these real machines give."""
    known = [each for each in seen if each.machine in (SIMULATED, *machines)]
    return Weights(_fitted(known), _reliability(known), sorted({each.machine for each in known}))
