"""The networks for any machine, at one block of a measurement. Each runs only once it is asked."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

from vibdoc.core.labels import Condition, Label
from vibdoc.diagnosis.opinions import Opinion, opinions_of
from vibdoc.models.folder import MACHINE_MODEL, Model, load_model
from vibdoc.recordings.measurement import Signal
from vibdoc.table.point import Point, SpeedSource

# The signal graph's cost grows with the cube of its sensors. Of more than these, it gets the loudest.
MOST_IN_A_GRAPH = 64


@dataclass(frozen=True)
class Networks:
    """The one for single sensors and the one for a whole machine. Each is the shipped one, unless it is given."""

    bearing: Model | None = None
    machine: Model | None = None

    @classmethod
    def beside(cls, model: Model) -> "Networks":
        """With a model for any machine in the place of the shipped one of its kind."""
        if not model.for_any_machine:
            return cls()
        return cls(machine=model) if model.recipe.reads_all_sensors else cls(bearing=model)


def heard_by_networks(points: Sequence[Point]) -> list[Point]:
    """Those with a speed, since every line is read by its order."""
    return [point for point in points if point.speed_source != SpeedSource.UNKNOWN]


def _opinions(model: Model, points: Sequence[Point]) -> list[Opinion]:
    """A model that has learnt only waveforms gets no other form."""
    read = [point for point in points if point.has_waveform or model.card.reads_spectra]
    if model.recipe.reads_all_sensors and len(read) > MOST_IN_A_GRAPH:
        read = sorted(read, key=lambda point: point.acceleration_g)[-MOST_IN_A_GRAPH:]
    return opinions_of(model, read) if read else []


def beliefs_in(opinions: Sequence[Opinion]) -> dict[Label, float]:
    """For each fault, the mean probability among the networks that know it."""
    heard = [each.by_label for each in opinions]
    faults = dict.fromkeys(label for each in heard for label in each if label != Condition.HEALTHY)
    return {fault: fmean(each[fault] for each in heard if fault in each) for fault in faults}


@dataclass(eq=False)
class Panel:
    networks: Networks
    points: Sequence[Point]
    was_asked: bool = field(default=False, init=False)  # by the judge

    @cached_property
    def _of_each(self) -> list[Opinion]:
        return _opinions(self.networks.bearing or load_model(), self.points)

    @cached_property
    def _of_all(self) -> list[Opinion]:
        return _opinions(self.networks.machine or load_model(MACHINE_MODEL), self.points)

    def opinions_at(self, signal: Signal) -> tuple[Opinion, ...]:
        """The graph network takes part from two sensors on, and with one where the judge has asked."""
        if all(point.signal is not signal for point in self.points):
            return ()
        with_graph = len(self.points) > 1 or self.was_asked or self.networks.machine
        return (*(each for each in self._of_each if each.signal is signal), *(self._of_all if with_graph else ()))

    def beliefs(self, point: Point) -> dict[Label, float]:
        self.was_asked = True
        return beliefs_in(self.opinions_at(point.signal))
