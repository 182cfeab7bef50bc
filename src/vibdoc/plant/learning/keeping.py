"""Learnt models in the store. Each run of learning is one model, with a lesson for each type that has a vote."""

import json
import zlib
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from vibdoc.plant import codec
from vibdoc.plant.learning.change import Change
from vibdoc.plant.learning.lesson import Example, Lesson
from vibdoc.plant.learning.measures import NAMES
from vibdoc.plant.learning.proof import Proof
from vibdoc.plant.learning.visits import Levels
from vibdoc.plant.past import Conditions
from vibdoc.plant.store import Store

# How the first lessons had weighed the rises that they stored.
_FIRST_BANDS, _FIRST_SCATTER = 36, 0.2
_FIRST_WEIGHTS = [*[1] * _FIRST_BANDS, 2, 2, 2, *[1] * 7, 2, 2, 2, 2]


@dataclass(frozen=True)
class Learnt:
    """A learnt model, with the proof for each type of machine that has a case."""

    number: int
    time: datetime
    proofs: tuple[Proof, ...]


def model_in(store: Store) -> Learnt | None:
    """The one in use, which is the latest."""
    if row := store.execute("SELECT id, time, proofs FROM learnt ORDER BY id DESC LIMIT 1").fetchone():
        proofs = codec.typed(tuple[Proof, ...], json.loads(row["proofs"]))
        return Learnt(row["id"], datetime.fromisoformat(row["time"]), proofs)
    return None


def packed(lesson: Lesson) -> bytes:
    """As compressed JSON."""
    examples = [vars(each) | {"change": _plain(each.change)} for each in lesson.examples]
    usual = [[asset, each.point, each.conditions, each.values.tolist()] for asset, each in lesson.usual]
    return zlib.compress(codec.dumps({"examples": examples, "usual": usual, "voting": sorted(lesson.voting)}).encode())


def _plain(change: Change) -> list:
    return [{point: own.round(3).tolist() for point, own in change.points.items()}, change.borrowed]


def lesson_for(store: Store, asset: int) -> Lesson | None:
    """That of its type, or its own. A case whose event or machine has been forgotten since is no part of it."""
    row = store.execute(
        "SELECT l.model, l.content FROM lessons l, assets a WHERE a.id = ? AND l.model = (SELECT max(id) FROM learnt)"
        " AND (l.asset = a.id OR l.asset IS NULL AND l.type = a.type COLLATE NOCASE)",
        (asset,),
    ).fetchone()
    if row is None:
        return None
    stored, names = json.loads(zlib.decompress(row["content"])), dict(store.execute("SELECT id, name FROM assets"))
    events = {0, *(number for (number,) in store.execute("SELECT id FROM events WHERE found NOT NULL"))}
    examples = [_example(each) for each in stored["examples"] if each["event"] in events and each["asset"] in names]
    usual = [(number, Levels(at, Conditions(*how), _whole(own, np.nan))) for number, at, how, own in stored["usual"]]
    own = {each.asset: names[each.asset] for each in examples}
    return Lesson(examples, usual, frozenset(stored["voting"]), row["model"], own)


def _whole(values: list[float], missing: float) -> np.ndarray:
    """The first lessons had the bands, the lines and the combs alone. The bands stand in for the noise."""
    whole = values if len(values) == len(NAMES) else values + values[:_FIRST_BANDS]
    return np.pad(np.array(whole, float), (0, len(NAMES) - len(whole)), constant_values=missing)


def _rises(stored: list[float]) -> np.ndarray:
    if len(stored) == len(NAMES):
        return np.array(stored)
    logs = np.divide(stored, _FIRST_WEIGHTS)
    return _whole((logs + _FIRST_SCATTER * np.sign(logs)).tolist(), 0)


def _example(stored: dict) -> Example:
    points, borrowed, *_ = stored["change"]
    change = Change({point: _rises(own) for point, own in points.items()}, borrowed)
    times: dict = {name: datetime.fromisoformat(stored[name]) for name in ("time", "known")}
    return replace(Example(**stored | times), change=change, label=codec.label_from(stored["label"]))
