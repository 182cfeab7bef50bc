"""What a clause asks for, by two classifiers that were fitted to the examples.

The tuned encoder knows synonyms and word order. A linear classifier of words, word pairs, cue phrases and kinds of
mention knows the trade's own terms. Both are shipped. Run this module to fit the linear one again after a change to the
examples, the cues or the reading of mentions; `tuning` fits both.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from vibdoc.agent.chat.encoder import Encoder, encoder
from vibdoc.agent.chat.lexicon import lexicon
from vibdoc.agent.chat.mentions import Mentions, read_mentions
from vibdoc.agent.chat.spelling import tidied
from vibdoc.agent.chat.terms import COMPONENTS
from vibdoc.core.storage import content_checksum

SHIPPED = Path(__file__).with_name("intents.npz")
DANGERS = ("hazard", "unsafe_work")
CUE_WEIGHT, PENALTY = 2.0, 1.0
# What each classifier's scores count for, fitted on messages that neither had seen; and the linear one's when alone.
ENCODER_SHARE, WORDS_SHARE, WORDS_ALONE = 0.72, 2.4, 5.5
CHECKED = 2  # reading every example would take the test too long
_STEM_LETTERS = 6
_STRANGE_RARITY = 6.0  # that of a word in about forty examples
_WEIGHT_STEP = 1 / 32  # weights are stored as whole multiples of this


def features_of(clause: Mentions) -> set[str]:
    words = [word[:_STEM_LETTERS] for word in re.findall(r"[\w/]+", clause.outline)]
    kinds = {*clause.arguments, *clause.settings} - {"kind", "of_kind", "area", "until", "assets", "views", "faults"}
    kinds |= {"component" if fault in COMPONENTS else "fault" for fault in clause.arguments.get("faults", ())}
    kinds |= set(clause.arguments.get("views", ()))
    cues = {name for name, cue in lexicon().cues.items() if cue.search(clause.outline)}
    return {*words, *map(" ".join, pairwise(["^", *words, "$"])), *(f"#{name}" for name in (*kinds, *cues))}


@dataclass(frozen=True, eq=False)
class Vocabulary:
    features: np.ndarray
    rarities: np.ndarray

    @classmethod
    def of(cls, clauses: Sequence[Mentions]) -> "Vocabulary":
        counts = Counter(feature for clause in clauses for feature in features_of(clause))
        features = sorted(each for each in counts if counts[each] > 1 or " " not in each)
        rarities = [np.log(len(clauses) / counts[each]) * (CUE_WEIGHT if each[0] == "#" else 1) for each in features]
        return cls(np.array(features), np.array(rarities, np.float16))

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {feature: at for at, feature in enumerate(self.features.tolist())}

    def row(self, clause: Mentions) -> tuple[np.ndarray, np.ndarray]:
        """The columns and values of a clause's features.

        Words that no example has still count towards its length, so that a strange clause scores low.
        """
        own = features_of(clause)
        columns = np.array(sorted(self._columns[each] for each in own if each in self._columns), int)
        values = self.rarities[columns].astype(float)
        strange = sum(" " not in each for each in own - self._columns.keys())
        length = np.sqrt(values @ values + strange * _STRANGE_RARITY**2) or 1
        return columns, values / length


@dataclass(frozen=True, eq=False)
class Classifier:
    vocabulary: Vocabulary
    intents: list[str]
    weights: np.ndarray  # column by intent, with the intercepts last
    encoder: Encoder | None = None

    def scores(self, clause: Mentions) -> dict[str, float]:
        """The probability of each intent, the likeliest first."""
        columns, values = self.vocabulary.row(clause)
        margins = (values @ self.weights[columns] + self.weights[-1]) * _WEIGHT_STEP
        logits = WORDS_ALONE * margins
        if self.encoder:
            logits = WORDS_SHARE * margins + ENCODER_SHARE * _logits(self.encoder, clause.outline)
        odds = np.exp(logits - logits.max())
        return {self.intents[at]: float(odds[at] / odds.sum()) for at in np.argsort(-odds)}


@lru_cache(maxsize=1024)
def _logits(own: Encoder, text: str) -> np.ndarray:
    return own.logits(text)


def examples(every: int = 1) -> list[tuple[Mentions, str]]:
    """Each as it is read, with its intent; or only every so many."""
    texts = [(text, intent) for intent, own in lexicon().examples.items() for text in own]
    return [(read_mentions(tidied(text)), intent) for text, intent in texts[::every]]


def fitted(labelled: Sequence[tuple[Mentions, str]]) -> Classifier:
    """The linear classifier alone."""
    from scipy.sparse import csr_matrix
    from sklearn.svm import LinearSVC

    clauses, intents = zip(*labelled, strict=True)
    vocabulary = Vocabulary.of(clauses)
    columns, values = zip(*map(vocabulary.row, clauses), strict=True)
    rows = csr_matrix((np.concatenate(values), np.concatenate(columns), np.cumsum([0, *map(len, columns)])))
    model = LinearSVC(C=PENALTY, dual=True, tol=0.01, random_state=0).fit(rows, intents)
    weights = np.rint(np.vstack([model.coef_.T, model.intercept_]) / _WEIGHT_STEP).astype(np.int16)
    return Classifier(vocabulary, model.classes_.tolist(), weights)


def checksum_of(labelled: Sequence[tuple[Mentions, str]]) -> str:
    """Of all the examples' text, and of how these are read. A test checks it."""
    readings = [[clause.outline, sorted(features_of(clause)), intent] for clause, intent in labelled]
    return content_checksum([lexicon().examples, readings, CUE_WEIGHT, PENALTY])


def refit(path: Path) -> None:
    model = fitted(labelled := examples())
    arrays: dict[str, Any] = {"features": model.vocabulary.features, "rarities": model.vocabulary.rarities}
    arrays["fitted_to"] = checksum_of(labelled[::CHECKED])
    np.savez_compressed(path, intents=model.intents, weights=model.weights, **arrays)


@cache
def classifier() -> Classifier:
    with np.load(SHIPPED) as arrays:
        vocabulary = Vocabulary(arrays["features"], arrays["rarities"])
        return Classifier(vocabulary, arrays["intents"].tolist(), arrays["weights"], encoder())


if __name__ == "__main__":
    refit(SHIPPED)
