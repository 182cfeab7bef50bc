"""The papers' networks on a rig's cases, to set beside the vote of `plant learn`."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from vibdoc.core.errors import VibdocError
from vibdoc.core.labels import Condition
from vibdoc.models.folder import DEFAULT_MODEL, MACHINE_MODEL, load_model
from vibdoc.models.recipes import SENSORS
from vibdoc.plant.learning.history import History
from vibdoc.plant.learning.measures import NAMES
from vibdoc.training.fine_tuning import Rounds, Start, fine_tuned_chances, stored_inputs
from vibdoc.training.real import Labelled
from vibdoc.training.sightings import first_points


class Design(NamedTuple):
    model: str
    start: Start = Start.SHIPPED
    is_stored: bool = True

    @property
    def title(self) -> str:
        network = "PGA" if self.model == DEFAULT_MODEL else "PI-Dual-STGCN"
        return f"{network}, {self.start}, on {'the stored measures' if self.is_stored else 'its own input'}"


PGA, STGCN = Design(DEFAULT_MODEL), Design(MACHINE_MODEL)
OTHER_DESIGNS = [
    other
    for design in (PGA, STGCN)
    for other in (design._replace(is_stored=False), *(design._replace(start=s) for s in (Start.FROZEN, Start.RANDOM)))
]


class Networks:
    """Of a rig's machines, in their order. A network's own input needs the recordings, which a plant may have lost."""

    def __init__(self, histories: Sequence[History], recordings: Sequence[Labelled], seed: int) -> None:
        points = [first_points(each.measured(with_baseline=True)) for each in recordings]
        stored = [_stored(each) for each in histories]
        if len({len(each) for each in (*points, *stored)}) > 1 or not points[0]:
            raise VibdocError("--networks needs a waveform and a speed in every row, all with the same sensors.")
        sights = [SENSORS.look(each)[0] for each in points]
        links, own = np.asarray(sights[0].links), np.array([each.inputs for each in sights])
        self.rounds = {
            False: Rounds(own, links, is_stored=False),
            True: Rounds(np.array(stored), links, is_stored=True),
        }
        self.seed = seed

    def labels(self, design: Design, told: Mapping[int, str], asked: Sequence[int]) -> list[str]:
        """The likeliest for each machine that is asked, once it has learnt what it is told of the others."""
        labels = [str(Condition.HEALTHY), *sorted({*told.values()} - {Condition.HEALTHY})]
        taught, rounds = {place: labels.index(label) for place, label in told.items()}, self.rounds[design.is_stored]
        chances = fine_tuned_chances(load_model(design.model), rounds, taught, asked, design.start, self.seed)
        return [labels[each] for each in chances.argmax(axis=1)]


def _stored(history: History) -> list[np.ndarray]:
    """Each sensor's input. A round with no baseline is its own."""
    rises = history.visit(history.rounds[-1]).change.points
    usual = {each.levels.point: each.levels.values for each in history.heard(history.rounds[0])}
    return [stored_inputs(usual[point], rises.get(point, np.zeros(len(NAMES)))) for point in sorted(usual)]
