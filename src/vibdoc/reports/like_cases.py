"""A plant's like cases as evidence, and the nearest one's spectra behind a round's own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from vibdoc.core.evidence import Evidence, Sentences
from vibdoc.core.labels import Label
from vibdoc.core.quantities import Quantity, ratio
from vibdoc.core.wording import percent, quoted
from vibdoc.detectors.interface import View
from vibdoc.plant.findings.subjects import is_bearing_damage
from vibdoc.plant.records import EventKind
from vibdoc.reports.charts.chart import Chart
from vibdoc.reports.charts.signals import profile_chart
from vibdoc.reports.cover import day_of

if TYPE_CHECKING:  # a report of a file needs none of the plant's machinery
    from vibdoc.plant.learning.like import LikeCase


@dataclass(frozen=True)
class Precedent(Evidence):
    kind = "like_case"
    method = "the change from the baseline, searched with FAISS among the plant's own cases"

    machine: str
    day: str
    likeness: Quantity
    found: Label
    at_a_repair: bool
    note: str

    @classmethod
    def of(cls, case: "LikeCase") -> "Precedent":
        event, likeness = case.event, ratio(round(case.likeness, 2))
        return cls(event.asset, day_of(case.time), likeness, case.found, event.kind == EventKind.REPAIR, event.text)

    def sentences(self) -> Sentences:
        finder = "the repair" if self.at_a_repair else "a person"
        outcome = f"where {finder} found {self.found.phrase}" if self.found.is_alarm else "which was dismissed"
        case = f"{quoted(self.machine)} on {self.day}, {outcome}"
        note = f", with the note {quoted(self.note)}" if self.note else ""
        yield "like_case", f"This round is {percent(self.likeness.value)} like that of {case}{note}."


def like_chart(cases: Sequence["LikeCase"]) -> Chart | None:
    """The envelope where the nearest case had a damaged bearing, and else the velocity, if the round has it."""
    for case in cases[:1]:
        overlays = {f"{case.event.asset}, {day_of(case.time)}": case.its_profile}
        for view in (View.ENVELOPE, View.VELOCITY) if is_bearing_damage(case.found) else (View.VELOCITY, View.ENVELOPE):
            if chart := profile_chart(case.profile, view, overlays=overlays):
                return replace(chart, title=f"{chart.title} at {case.point}, with the nearest case")
    return None
