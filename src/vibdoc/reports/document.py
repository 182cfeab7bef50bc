"""A written report as HTML: a file for each page, or all of them in one."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import Any

from markupsafe import Markup

from vibdoc.core.evidence import Evidence
from vibdoc.core.labels import Condition, Label, Severity
from vibdoc.diagnosis.context import ShaftSpeed
from vibdoc.diagnosis.diagnose import Examination
from vibdoc.plant.records import PlantFinding, Stage
from vibdoc.plant.wording import DEADLINE
from vibdoc.reports.cards import Card, claim_cards
from vibdoc.reports.cover import Cover, day_of, moment_of
from vibdoc.reports.filters import sentence_case
from vibdoc.reports.in_plant import (
    Comment,
    Notice,
    action_of,
    comments_on,
    deadline_of,
    headline_of,
    summary_of,
    tracked,
)
from vibdoc.reports.pages import MAIN, NETWORKS, Page
from vibdoc.reports.render import chart_script, render
from vibdoc.reports.standings import Standing, standings_of
from vibdoc.reports.states import state_of
from vibdoc.reports.subject import Subject

_WITH_BEARINGS_HIDDEN: dict[Label, str] = {
    Condition.HEALTHY: "No fault found, but the bearings could not be checked",
    Condition.NO_FAULT_SEEN: "No fault found, but the bearings could not be checked",
    Condition.INCONCLUSIVE: "Inconclusive: the bearings could not be checked",
}


def _speed_text(speed: ShaftSpeed) -> str:
    return f"{speed.own_speed} ({speed.own_shaft})" if speed.own_shaft else str(speed.speed)


@dataclass(frozen=True, eq=False)
class Document:
    examination: Examination
    cover: Cover
    pages: Sequence[Page]
    provenance: dict[str, Any]

    @property
    def source(self) -> str:
        """The file's or the round's name. Samples that a program passed have none."""
        return "" if self.provenance["input"] == "array" else self.provenance["input"]

    @property
    def subjects(self) -> Sequence[Subject]:
        return self.pages[0].subjects

    @cached_property
    def standings(self) -> list[Standing]:
        return standings_of(self.examination)

    @cached_property
    def evidence(self) -> dict[str, Evidence]:
        of_pages = (each for page in self.pages for each in page.evidence)
        return {each.id: each for each in (*self.examination.verdict.evidence, *of_pages)}

    @property
    def machine(self) -> str:
        return self.cover.machine or self.examination.measurement.machine.name or self.source or "Unnamed machine"

    @property
    def time(self) -> datetime | None:
        stated = (recording.time for recording in self.examination.measurement.recordings)
        return self.cover.time or next(filter(None, stated), None)

    @cached_property
    def facts(self) -> dict[str, str]:
        """What the header tells of the reading."""
        measurement, speeds = self.examination.measurement, self.examination.verdict.evidence_of(ShaftSpeed)
        points = {signal.name for signal in measurement.signals}
        bearings = {mount.bearing.name for mount in measurement.machine.bearings}
        facts = {
            "Area": self.cover.area,
            "Measured": moment_of(self.time) if self.time else "date not stated",
            "Speed": _speed_text(speeds[0]) if speeds else "",
            "Bearing": bearings.pop() if len(bearings) == 1 else "",
            "Points": str(len(points)) if len(points) > 1 else "",
            "Source": self.source if self.source != self.machine else "",
            "Analyst": self.cover.by,
            "Reported": day_of(date.today()),
        }
        return {name: text for name, text in facts.items() if text}

    def headline(self, subject: Subject) -> str:
        if finding := self.overruling(subject):
            return headline_of(finding.label, finding.suspect)
        label = subject.label
        if self.examination.verdict.bearings_hidden and label in _WITH_BEARINGS_HIDDEN:
            return _WITH_BEARINGS_HIDDEN[label]
        return headline_of(label, subject.conclusion.suspect)

    def point(self, subject: Subject) -> str:
        """Where it shows best. A lone channel is no place worth naming."""
        place = subject.conclusion.place
        return "" if place.startswith("channel ") and len(self.examination.measurement.signals) == 1 else place

    def state(self, subject: Subject) -> str:
        if (known := self._tracked[subject.number - 1]) and known.stage == Stage.DISMISSED:
            return "dismissed"
        finding = self.overruling(subject)
        return state_of(finding.label, finding.severity) if finding else subject.state

    @property
    def title(self) -> str:
        """Of the main page, whose first banner it repeats."""
        return self.graver[0].headline if self.graver else self.headline(self.subjects[0])

    def overruling(self, subject: Subject) -> PlantFinding | None:
        """The plant's open finding, where a person, a limit or its history has given it another name or grade."""
        finding, own = self._tracked[subject.number - 1], subject.conclusion
        differs = finding and (finding.label, finding.severity) != (own.fault_label, own.severity)
        return finding if finding and finding.is_open and differs else None

    @cached_property
    def _tracked(self) -> list[PlantFinding | None]:
        return tracked(self.examination.verdict.conclusions, self.cover.findings, self.time or datetime.min)

    def in_plant(self, subject: Subject) -> str:
        """The finding's number and how its plant holds it, or "" outside one."""
        return summary_of(finding) if (finding := self._tracked[subject.number - 1]) else ""

    def other_action(self, subject: Subject) -> str:
        """The plant's action, where a forecast, a person or a later reading has overtaken this reading's."""
        if subject.label.is_clear and self._also_open:
            return "This reading adds no work, and the open finding stands."
        action = action_of(finding) if (finding := self._tracked[subject.number - 1]) else ""
        return "" if action.startswith(subject.conclusion.maintenance_action) else action

    @cached_property
    def _also_open(self) -> list[PlantFinding]:
        """The plant's open findings that this round's vibration does not show, the gravest first."""
        others = (each for each in self.cover.findings if each.is_open and each not in self._tracked)
        return sorted(others, key=lambda each: each.rank, reverse=True)

    @cached_property
    def graver(self) -> list[Notice]:
        """Those of them that come before this round's own verdict."""
        own = self._tracked[0] or self.subjects[0].conclusion
        least = self.subjects[0].label.rank(own.severity)
        return [Notice.of(each) for each in self._also_open if each.label.rank(each.severity) > least]

    @property
    def milder(self) -> list[Notice]:
        return [Notice.of(each) for each in self._also_open[len(self.graver) :]]

    @cached_property
    def comments(self) -> list[Comment]:
        cover, conclusions = self.cover, self.examination.verdict.conclusions
        recorded = comments_on(conclusions, cover.events, self.time) if self.time else []
        return [*recorded, Comment("", cover.comment, cover.by)] if cover.comment else recorded

    def deadline(self, subject: Subject) -> str:
        """A plant's due date, which later rounds do not move, or else the reading's own."""
        if finding := self._tracked[subject.number - 1]:
            return deadline_of(finding)
        words = sentence_case(subject.grade.deadline)
        has_date = subject.grade.deadline == Severity.MODERATE.deadline
        return day_of(self.time + DEADLINE) if self.time and has_date else words

    @cached_property
    def _cards(self) -> dict[str, list[Card]]:
        return claim_cards((claim for page in self.pages for claim in page.all_claims), self.evidence)

    def repeats(self, page: Page) -> set[str]:
        """The names of a later page's charts and tables that the main page shows already."""
        main = self.pages[0]
        charts = {(chart.title, len(chart.traces), chart.note) for chart in main.charts.values()}
        names = {name for name, chart in page.charts.items() if (chart.title, len(chart.traces), chart.note) in charts}
        return names | {name for name, table in page.tables.items() if table in main.tables.values()}

    def page_files(self, script: str) -> dict[str, bytes]:
        return {f"{page.name}.html": self._html([page], script=script) for page in self.pages}

    def single_file(self) -> bytes:
        """With Plotly inside, and no link to anything outside."""
        return self._html(self.pages, script=None, plotly=Markup(chart_script().read_text(encoding="utf-8")))

    def _html(self, pages: Sequence[Page], **scripts: str | None) -> bytes:
        cited = (each for page in pages for claim in page.all_claims for each in claim.evidence)
        about = {MAIN: self.title, NETWORKS: "About the networks"}.get(pages[0].name) or self.headline(pages[0].subject)
        return render(
            "report.html",
            title=f"{self.machine}: {about}",
            document=self,
            pages=pages,
            main=MAIN,
            networks=NETWORKS,
            inch=self.cover.inch,
            alone=scripts["script"] is None,
            charts={f"{page.name}-{name}": chart.to_json() for page in pages for name, chart in page.charts.items()},
            cards={each: self._cards[each] for each in cited},
            **scripts,
        ).encode(errors="replace")
