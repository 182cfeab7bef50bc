"""What a report tells of: one finding, with the sensor that shows it and a network's reasons for it."""

from dataclasses import dataclass, replace
from functools import cached_property

from vibdoc.core.evidence import Evidence, Statement, statements_on
from vibdoc.core.labels import Condition, Label, Severity
from vibdoc.detectors.bearing import BearingFault, SurfaceFault
from vibdoc.detectors.interface import Line, View
from vibdoc.diagnosis.decision import Decision
from vibdoc.diagnosis.finding import Finding
from vibdoc.diagnosis.lasting import LastingRise
from vibdoc.diagnosis.sweep import SensorResult
from vibdoc.diagnosis.verdict import Conclusion
from vibdoc.explain.attribution import Attribution
from vibdoc.reports import figures
from vibdoc.reports.charts.chart import Chart
from vibdoc.reports.charts.framing import MeasuredLine
from vibdoc.reports.charts.graph import SensorGraph, sensor_graph
from vibdoc.reports.charts.signals import Display, Shap, known_lines
from vibdoc.reports.states import state_of
from vibdoc.reports.summaries import Grade, OffLine
from vibdoc.table.family import LineLevel


@dataclass(frozen=True, eq=False)
class Subject:
    number: int
    conclusion: Conclusion
    finding: Finding
    result: SensorResult
    attribution: Attribution | None

    @cached_property
    def grade(self) -> Grade:
        return Grade.of(self.conclusion)

    @cached_property
    def support(self) -> list[Evidence]:
        support = [*self.conclusion.support, *self.off_line]
        if any(isinstance(each, LastingRise) for each in support):  # it tells the same rise, by the trend's measure
            return [replace(each, rise=None) if isinstance(each, LineLevel) else each for each in support]
        return support

    @property
    def networks_counted(self) -> bool:
        """Whether a network had a say in it, as a machine's own always has."""
        is_own = self.attribution is not None and not self.attribution.opinion.model.for_any_machine
        return is_own or any(isinstance(each, Decision) and each.networks_counted for each in self.support)

    @property
    def page_name(self) -> str:
        return f"finding-{self.number}"

    @property
    def label(self) -> Label:
        return self.conclusion.fault_label

    @property
    def view(self) -> View:
        return self.finding.view

    @property
    def state(self) -> str:
        return state_of(self.label, self.conclusion.severity)

    @property
    def fault(self) -> Label | None:
        """The one whose lines the charts mark."""
        return self.label if self.label.is_alarm and self.label != Condition.ABNORMAL else self.conclusion.suspect

    @property
    def overall_level(self) -> str:
        """Which of a meter's values it is about, such as "envelope". Empty for any other reading."""
        level = "temperature" if self.label == "overheating" else str(self.view)
        return level if self.result.signal.is_overall else ""

    @property
    def is_of_a_bearing(self) -> bool:
        return isinstance(self.label, BearingFault | SurfaceFault)

    @property
    def part(self) -> str:
        """What to look up in the user's manuals: the faulty bearing by its designation, or else the fault."""
        mount = self.result.point.mount if self.result.point else None
        if mount and self.conclusion.component.startswith("bearing"):
            return f"bearing {mount.bearing.name}"
        return self.fault.heading if self.fault else ""

    @cached_property
    def lines(self) -> list[Line]:
        return known_lines(self.result.analysed, self.fault, self.finding.rate_hz) if self.result.analysed else []

    @cached_property
    def off_line(self) -> list[OffLine]:
        """Where its impacts lie further from their calculated line than a bearing slips, that has to be said."""
        moved = (line for line in self.lines if isinstance(line, MeasuredLine))
        return [OffLine.of(line.name, line.hz, line.calculated_hz) for line in moved if line.calculated_hz]

    @property
    def rating(self) -> list[Statement]:
        """The severity, with its basis where it has one. Health has none, and tells its confidence instead."""
        if self.label.is_clear:
            return self.says("confidence")
        return self.says("grade") or ([] if self.grade.severity == Severity.UNKNOWN else self.says("severity"))

    @property
    def graph(self) -> SensorGraph | None:
        return sensor_graph(self.attribution) if self.attribution else None

    def chart(self, view: View, shap: Shap | None = None) -> Chart | None:
        proven_hz = figures.reach_hz(self.conclusion.support) if view == self.view else 0.0
        display = Display(reach_hz=max(proven_hz, float(shap.hz[shap.shares.argmax()]) if shap else 0.0))
        # An envelope that does not prove the fault serves to check the bearings, and so marks their lines.
        fault = None if view == View.ENVELOPE and view != self.view else self.fault
        return figures.sensor_chart(self.result, view, fault, display, lines=self.lines, shap=shap)

    def says(self, *topics: str) -> list[Statement]:
        return statements_on(tuple(kind + topic for topic in topics for kind in ("", "finding_")), [self.conclusion])
