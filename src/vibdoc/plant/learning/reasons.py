"""Why a round is like its cases: SHAP values by sensor and measure, and how reliable they are on a plant's own data."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vibdoc.explain import metrics
from vibdoc.plant.learning.change import Change
from vibdoc.plant.learning.lesson import Claim, Example, Lesson
from vibdoc.plant.learning.measures import NAMES
from vibdoc.plant.learning.visits import Visit

BACKGROUND_ROUNDS = 16
_LOGITS_PER_SUPPORT = 20  # 5 points of likeness are a factor of e in the odds


def shap_values(lesson: Lesson, claim: Claim, change: Change, background: Sequence[Change] = ()) -> np.ndarray:
    """What each point and measure adds to a claim's support, over some sound rounds or else over the baseline itself.

    With the change's length held, the support is one linear layer. DeepSHAP's rule for that is exact: the weight times
    the difference from the background's mean.
    """
    weights = sum(lesson.changes.weights(place, change) for place in claim.places) / 2
    points = list(change.points)
    usual = np.mean([_rows(each, points) for each in background], axis=0) if background else 0
    return weights * (_rows(change, points) - usual)


def _rows(change: Change, points: Sequence[str]) -> np.ndarray:
    return np.array([change.weighed.get(point, np.zeros(len(NAMES))) for point in points])


def reliability(lesson: Lesson, cases: Sequence[tuple[Visit, Example]], sound: Sequence[Change]) -> dict[str, float]:
    """The five metrics, on cases that are each left out in turn. One for which there are too few is left out too."""
    tried = [
        (visit.change, own)
        for visit, example in cases
        if visit.is_notable and (own := lesson.places_for(visit, example.group).get(example.label))
    ][-metrics.SAMPLES :]
    claims = [lesson.claim(lesson.changes.likeness(change), own) for change, own in tried]
    if not claims or max(Counter(each.label for each in claims).values()) < 2:
        return {}
    rng, points = np.random.default_rng(0), lesson.changes.points
    draws = (
        rng.integers(len(sound), size=(metrics.BACKGROUNDS, BACKGROUND_ROUNDS)) if len(sound) > 1 else np.ones((1, 0))
    )
    values = np.zeros((len(draws), len(tried), len(points), len(NAMES)))
    for rows, drawn in zip(values, draws, strict=True):
        for row, (change, _), claim in zip(rows, tried, claims, strict=True):
            phi = shap_values(lesson, claim, change, [sound[each] for each in drawn])
            row[[points.index(each) for each in change.points]] = _LOGITS_PER_SUPPORT * np.abs(phi)
    nodes, labels = values.sum(axis=3), np.array([str(each.label) for each in claims])
    repeated = np.array([np.count_nonzero(labels == each) > 1 for each in labels])
    before = [_chance(lesson, change, own) for change, own in tried]
    after = [
        _chance(lesson, _without(change, points[own_nodes.argmax()]), own)
        for (change, own), own_nodes in zip(tried, nodes[0], strict=True)
    ]
    scores = {
        "node_consistency": metrics.consistency(nodes[0, repeated], labels[repeated]),
        "step_consistency": metrics.consistency(values[0, repeated].sum(axis=1), labels[repeated]),
        "stability": metrics.stability(nodes) if len(draws) > 1 and len(points) > 1 else None,
        "rationality": metrics.rationality(np.array(before), np.array(after)),
        "category_discrimination": metrics.category_discrimination(nodes[0], labels) if len(set(labels)) > 1 else None,
    }
    return {name: round(score, 2) for name, score in scores.items() if score is not None}


def _without(change: Change, point: str) -> Change:
    return replace(change, points={each: own * (each != point) for each, own in change.points.items()})


def _chance(lesson: Lesson, change: Change, own: Sequence[int]) -> float:
    """That a label's cases name a round: a half where it is just within their reach."""
    lead = lesson.claim(lesson.changes.likeness(change), own).support - lesson.least_support(own)
    return float(1 / (1 + np.exp(-_LOGITS_PER_SUPPORT * lead)))
