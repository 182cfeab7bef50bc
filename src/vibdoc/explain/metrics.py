"""The formulas of PI-Dual-STGCN's reliability metrics, for the SHAP values of any model."""

from itertools import combinations
from statistics import fmean

import numpy as np

BACKGROUNDS = 5
SAMPLES = 48


def consistency(importance: np.ndarray, classes: np.ndarray) -> float:
    """1 / (1 + Σ std / Σ mean) of importance (samples, positions) within a class, averaged over the classes."""
    groups = [importance[classes == c] for c in np.unique(classes)]
    return float(np.mean([1 / (1 + g.std(axis=0).sum() / (g.mean(axis=0).sum() + 1e-12)) for g in groups]))


def stability(importance: np.ndarray) -> float:
    """Mean pairwise cosine of importance (backgrounds, samples, nodes) between backgrounds."""
    unit = importance / (np.linalg.norm(importance, axis=2, keepdims=True) + 1e-12)
    return float(np.mean([(first * second).sum(axis=1) for first, second in combinations(unit, 2)]))


def rationality(before: np.ndarray, after: np.ndarray) -> float:
    """Mean relative loss of the predicted class's probability once the top node is zeroed."""
    return float(np.mean(np.maximum(before - after, 0) / before))


def category_discrimination(importance: np.ndarray, classes: np.ndarray) -> float:
    """Mean Euclidean distance between the classes' mean node importance."""
    means = [importance[classes == c].mean(axis=0) for c in np.unique(classes)]
    return fmean([float(np.linalg.norm(first - second)) for first, second in combinations(means, 2)] or [0.0])
