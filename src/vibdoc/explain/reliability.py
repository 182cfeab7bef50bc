"""The five reliability metrics of PI-Dual-STGCN, for a model and for a control with random weights."""

from typing import Any

import numpy as np
from torch import nn

from vibdoc.explain.deepshap import Explainer, stratified_background
from vibdoc.explain.metrics import BACKGROUNDS, SAMPLES, category_discrimination, consistency, rationality, stability
from vibdoc.models.card import RELIABILITY_THRESHOLDS, ReliabilityScores
from vibdoc.models.recipes.recipe import Recipe

STABILITY_SAMPLES = 10


def five_metrics(
    network: nn.Module,
    recipe: Recipe,
    training: tuple[np.ndarray, np.ndarray],
    held_out: tuple[np.ndarray, np.ndarray],
    seed: int,
    links: np.ndarray | None = None,
) -> dict[str, float]:
    """Backgrounds come from `training`, explained samples from `held_out`; each is (inputs, classes)."""
    rng = np.random.default_rng(seed)
    # A long waveform takes many times longer to explain.
    share = 3 if recipe.is_waveform else 1
    chosen = rng.permutation(
        stratified_background(held_out[1], rng, max(SAMPLES // share, 2 * len(np.unique(held_out[1]))))
    )
    samples, classes = held_out[0][chosen], held_out[1][chosen]
    backgrounds = (training[0][stratified_background(training[1], rng)] for _ in range(BACKGROUNDS))
    explainers = [Explainer(network, recipe, recipe.background_like(each, samples[0]), links) for each in backgrounds]
    first = explainers[0]
    probabilities = np.array([first.probabilities(sample) for sample in samples])
    predicted = probabilities.argmax(axis=1)

    def magnitudes(explainer: Explainer, count: int) -> np.ndarray:
        return np.abs([explainer.shap_values(samples[i], predicted[i]) for i in range(min(count, len(samples)))])

    values = magnitudes(first, len(samples))
    nodes = values.sum(axis=2)
    repeats = [magnitudes(explainer, STABILITY_SAMPLES // share).sum(axis=2) for explainer in explainers[1:]]
    after = [
        first.probabilities(recipe.without_node(s, int(n.argmax())))[p]
        for s, n, p in zip(samples, nodes, predicted, strict=True)
    ]
    metrics = (
        consistency(nodes, classes),
        consistency(values.sum(axis=1), classes),
        stability(np.array([nodes[: len(repeats[0])], *repeats])),
        rationality(probabilities.max(axis=1), np.array(after)),
        category_discrimination(nodes, classes),
    )
    return {name: round(value, 4) for name, value in zip(RELIABILITY_THRESHOLDS, metrics, strict=True)}


def reliability(network: nn.Module, control: nn.Module, recipe: Recipe, **data: Any) -> ReliabilityScores:
    """What a model's card records. Some metrics are high for meaningless attributions, hence the control."""
    return ReliabilityScores(five_metrics(network, recipe, **data), five_metrics(control.eval(), recipe, **data))
