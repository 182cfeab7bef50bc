"""How a round differs from its machine's sound state, and how alike two such changes are."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vibdoc.plant.learning.measures import NAMES, weighed

LIKE_SIZE = 3.0  # two changes that differ more in size are the less alike for it
_NOTHING = np.zeros(len(NAMES))


@dataclass(frozen=True, eq=False)
class Change:
    """The `rises` of each point. It is `borrowed` where like machines stood in for a baseline that was lacking."""

    points: Mapping[str, np.ndarray]
    borrowed: bool = False

    @cached_property
    def weighed(self) -> dict[str, np.ndarray]:
        return {point: weighed(own) for point, own in self.points.items()}

    @cached_property
    def sizes(self) -> dict[str, float]:
        return {point: float(np.linalg.norm(own)) for point, own in self.weighed.items()}

    @property
    def size(self) -> float:
        return max(self.sizes.values(), default=0.0)

    def growth_over(self, earlier: "Change") -> float:
        """How many times as high any one measure is as then, or as in the baseline if that was higher."""
        before = {point: np.maximum(earlier.points.get(point, _NOTHING), 0) for point in self.points}
        return math.exp(max(((own - before[point]).max() for point, own in self.points.items()), default=0.0))

    @cached_property
    def _mean(self) -> np.ndarray:
        return sum(self.weighed.values(), _NOTHING) / np.sqrt(len(self.points) or 1)

    @cached_property
    def length(self) -> float:
        return math.hypot(np.linalg.norm(self._mean), *self.sizes.values()) or 1.0

    def direction(self, points: Sequence[str]) -> np.ndarray:
        """A unit vector, less what lies at other points than these. The machine's mean comes first, so that a fault
        is still like itself at another bearing."""
        rows = [self._mean, *(self.weighed.get(each, _NOTHING) for each in points)]
        return (np.concatenate(rows) / self.length).astype("f4")


class Changes:
    """Some changes side by side, to compare another with."""

    def __init__(self, changes: Sequence[Change]) -> None:
        self.points = sorted({point for each in changes for point in each.points})
        self.directions = np.array([each.direction(self.points) for each in changes])
        self.sizes = np.array([each.size for each in changes])

    def likeness(self, change: Change) -> np.ndarray:
        """To each, up to 1: the cosine between the two, lowered where their sizes differ much."""
        return (self.directions @ change.direction(self.points)) * self.share_by_size(change)

    def weights(self, place: int, change: Change) -> np.ndarray:
        """Points × measures. Times the `weighed` values of `change`, they add up to its likeness to one of these."""
        mean, *rows = self.directions[place].reshape(-1, len(NAMES))
        own = dict(zip(self.points, rows, strict=True))
        weights = [mean / np.sqrt(len(change.points)) + own.get(point, _NOTHING) for point in change.points]
        return np.array(weights) * self.share_by_size(change)[place] / change.length

    def share_by_size(self, change: Change) -> np.ndarray:
        smaller, larger = np.minimum(self.sizes, change.size), np.maximum(self.sizes, change.size)
        return np.minimum(LIKE_SIZE * smaller / (larger + 1e-30), 1)
