"""What the main report, each sub-report and the networks' page hold, before any sentence is written.

No fault and no kind of evidence is named here. A finding brings its own support and the view that proves it.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from vibdoc.core.evidence import Claim, Evidence, Statement, statements_on
from vibdoc.core.labels import Condition, Fault, Label
from vibdoc.detectors.interface import View
from vibdoc.diagnosis.diagnose import Examination, evidence_at
from vibdoc.diagnosis.quality import TOO_NARROW
from vibdoc.diagnosis.verdict import Verdict
from vibdoc.kb.chunks import Chunk
from vibdoc.kb.topics import subject_of
from vibdoc.recordings.checks import Problem
from vibdoc.reports import figures
from vibdoc.reports.charts.chart import Chart
from vibdoc.reports.charts.framing import LOWEST_ORDER
from vibdoc.reports.charts.levels import bands_chart
from vibdoc.reports.charts.trends import trend_chart
from vibdoc.reports.cover import Cover
from vibdoc.reports.like_cases import Precedent, like_chart
from vibdoc.reports.peak_list import PeakList
from vibdoc.reports.standings import Standing, standings_of
from vibdoc.reports.subject import Subject
from vibdoc.reports.summaries import Checks, History, Points

Sections = dict[str, list[Statement]]
Charts = dict[str, Chart]
Tables = dict[str, Evidence]
Item = TypeVar("Item")

MAIN, NETWORKS = "index", "networks"
# The topics that the main report tells. A sub-report tells all others.
_MEASUREMENTS = ("recording", "speed", "frequencies", "velocity", "levels", "change")
_QUALITY = ("check",)
_DECISION = ("why", "networks")
_UNNAMED = (Condition.ABNORMAL, Condition.WATCH)
_SENTENCES_OF_PROOF = 1  # on the first page


@dataclass
class Page:
    """Planning gives all but `knowledge`, `advice` and `claims`, which retrieval and the writer add."""

    name: str
    subjects: Sequence[Subject]
    sections: Sections
    query: str  # with none, it retrieves nothing
    charts: Charts
    tables: Tables
    knowledge: list[Chunk] = field(default_factory=list)
    advice: dict[str, list[Chunk]] = field(default_factory=dict)  # by heading
    claims: dict[str, list[Claim]] = field(default_factory=dict)  # by section
    briefed: list[Evidence] = field(default_factory=list)  # what a language model composed from
    summary: dict[str, list[Claim]] = field(default_factory=dict)  # what it composed, by heading

    @property
    def subject(self) -> Subject:
        return self.subjects[0]

    @property
    def background(self) -> list[Chunk]:
        """What was retrieved, and is not shown as advice already. No fault's text is about a user's own class."""
        unshown = [chunk for chunk in self.knowledge if not any(chunk in own for own in self.advice.values())]
        if isinstance(self.subject.label, Fault):
            return unshown
        return [chunk for chunk in unshown if subject_of(chunk.source, chunk.topic) is None]

    @property
    def all_claims(self) -> list[Claim]:
        return [claim for claims in self.claims.values() for claim in claims]

    @property
    def statements(self) -> list[Statement]:
        return [statement for section in self.sections.values() for statement in section]

    @property
    def evidence(self) -> list[Evidence]:
        advice = [chunk for chunks in self.advice.values() for chunk in chunks]
        said = [each.evidence for each in self.statements]
        grades = [one for each in self.subjects for one in (each.grade, *each.grade.remedies)]
        return [*said, *self.tables.values(), *grades, *self.knowledge, *advice, *self.briefed]


def main_page(examination: Examination, subjects: Sequence[Subject], cover: Cover) -> Page:
    """The planner's part, the analyst's, then a paragraph on the networks."""
    leader, verdict, standings = subjects[0], examination.verdict, standings_of(examination)
    charts, tables = _main_exhibits(examination, leader, cover)
    # These are told in full, though two findings or two networks may share a sentence.
    whole = {f"action-{each.number}": each.says("action") for each in subjects}
    whole |= {f"why-{each.number}": _passed(each) + statements_on(("why",), each.support) for each in subjects}
    whole |= {f"networks-{each.number}": statements_on(("networks",), each.support) for each in subjects}
    whole |= {f"next-{each.number}": each.says("next_step") for each in subjects}
    whole["networks"] = _said(each.assessment for each in standings)
    whole["like"] = _said(map(Precedent.of, cover.like_cases))
    checks = Checks.of(examination.coverage)
    # Of a sound machine, the level that tells is that of its loudest point.
    loudest = tables["points"].statements() if "points" in tables and leader.label.is_clear else []
    whole["summary"] = _summary(leader, loudest)
    if leader.label.is_clear:  # one who reads no further must know what it leaves open
        whole["summary"] += statements_on(("gaps",), [checks])
    rest = {
        **{name: table.statements() for name, table in tables.items()},
        "measurements": statements_on(_MEASUREMENTS, verdict.context),
        "quality": statements_on(_QUALITY, _still_lacking(verdict)),
        "coverage": checks.statements(),
    }
    return Page(MAIN, subjects, _without_repeats(whole, rest), _main_query(leader.label, standings), charts, tables)


def _still_lacking(verdict: Verdict) -> list[Evidence]:
    """Its evidence, but for a narrow band where the round's envelope has made up for that."""
    is_made_up = not verdict.bearings_hidden
    narrow = [each for each in verdict.evidence_of(Problem) if each.problem == TOO_NARROW and is_made_up]
    return [each for each in verdict.evidence if each not in narrow]


def networks_pages(examination: Examination, subjects: Sequence[Subject]) -> list[Page]:
    """The networks' tests, and their SHAP for the findings in which they had no say. None where no network looked."""
    sections: Sections = {}
    tables: Tables = {}
    charts: Charts = {}
    for subject in subjects:
        if subject.attribution and not subject.networks_counted:
            name, shap = f"attribution-{subject.number}", figures.shap_by_view(subject.result, subject.attribution)
            tables[name], sections[name] = subject.attribution.evidence, subject.attribution.evidence.statements()
            charts |= _present({f"{name}-{view}": subject.chart(view, each) for view, each in shap.items()})
    for standing in standings_of(examination):
        name = standing.performance.name
        sections[f"model-{name}"] = standing.performance.statements()
        tables |= {f"model-{name}": standing.performance, f"reliability-{name}": standing.reliability}
    return [Page(NETWORKS, subjects, sections, "", charts, tables)] if tables else []


def _main_exhibits(examination: Examination, leader: Subject, cover: Cover) -> tuple[Charts, Tables]:
    verdict, points = examination.verdict, Points.of(examination)
    charts = _present({str(view): leader.chart(view) for view in View})
    # A model of one machine judges it whole, and each point's own state would contradict it.
    by_point = len(points.points) > 1 and examination.model.for_any_machine
    peaks = _peak_list(leader, View.VELOCITY, charts) or _peak_list(leader, View.ENVELOPE, charts)
    tables: Tables = _present({"peaks": peaks, "points": points if by_point else None})
    proof = _take_proof(leader, charts)
    if not proof and leader.overall_level in ("", "velocity"):
        proof = figures.overall_velocities(points, verdict.evidence)
    charts |= _present(
        {"proof": proof, "run-up": figures.run_up(verdict.context), "like": like_chart(cover.like_cases)}
    )
    passed = [each.measure for each in cover.findings if each.is_open]
    passed = [leader.overall_level] if leader.overall_level and leader.label in _UNNAMED else passed
    if trend := figures.telling_trend(cover.trends, leader.fault, passed):
        tables["history"], charts["trend"] = History.of(trend), trend_chart([trend], cover.events)
    return charts, tables


def _take_proof(subject: Subject, charts: Charts) -> Chart | None:
    """The chart of the finding's view, which leaves the others. Noise with no line of its own shows best in bands."""
    view = next((view for view in (subject.view, *View) if view in charts), None)
    if view is None or subject.result.analysed is None:
        return None
    is_noise = view == View.ACCELERATION and not any(mark.leading for mark in charts[view].marks)
    return (bands_chart(subject.result.analysed) if is_noise else None) or charts.pop(view)


def _main_query(label: Label, standings: Sequence[Standing]) -> str:
    """The verdict, with the metrics that a reader needs explained."""
    unmet = sorted({metric.name for each in standings for metric in each.reliability.metrics if not metric.passed})
    metrics = ", ".join(unmet).replace("_", " ") or "five metrics"
    on_shap = f" SHAP reliability of the explanation: {metrics}." if standings else ""
    return f"{label.heading}: {label.task}.{on_shap}"


def sub_page(subject: Subject) -> Page:
    """All that one finding rests on. Its query is the finding with what SHAP found."""
    result, attribution = subject.result, subject.attribution if subject.networks_counted else None
    shap = figures.shap_by_view(result, attribution)
    spectrum = View.ACCELERATION if subject.view == View.WAVEFORM else subject.view
    spectra = {str(view): subject.chart(view, shap.get(view)) for view in dict.fromkeys([spectrum, *shap])}
    bands = bands_chart(result.analysed) if result.analysed else None
    charts = _present({**spectra, "bands": bands, "waveform": figures.close_up(result)})
    shares = attribution.evidence if attribution else None
    tables: Tables = _present({"peaks": _peak_list(subject, spectrum, charts), "attribution": shares})

    support = _said(subject.support)
    whole = {
        "action": subject.says("action"),
        "summary": subject.says("fault") + subject.rating,
        "basis": subject.says("reason") + [each for each in support if each.topic not in ("reason", *_DECISION)],
        "why": statements_on(_DECISION, subject.support),
    }
    rest = {
        "next": subject.says("next_step"),
        "besides": [each for each in _said(evidence_at(result)) if each.topic not in _MEASUREMENTS + _QUALITY],
        **{name: table.statements() for name, table in tables.items()},
    }
    query = subject.label.heading
    if shares and shares.fault_share and shares.frequencies:
        query += f". SHAP attribution on its harmonics: {shares.frequencies[0].line}"
    return Page(subject.page_name, [subject], _without_repeats(whole, rest), query, charts, tables)


def _summary(subject: Subject, other_proof: list[Statement]) -> list[Statement]:
    """What it is and why, for one who reads no further."""
    # Among a meter's values the velocity comes first, though it may be another that has risen.
    support = subject.support[1:] if subject.overall_level not in ("", "velocity") else subject.support
    proof = other_proof or _said(support[:1])[:_SENTENCES_OF_PROOF]
    proof = [each for each in proof if each not in _passed(subject)]
    known = [each.text for each in subject.says("reason", "action", "next_step")]
    proof = [each for each in proof if each.text not in known]
    opening = subject.says("reason") if subject.label == Condition.INCONCLUSIVE else subject.says("fault", "reason")
    return opening + proof + _said(subject.off_line) + subject.rating


def _passed(subject: Subject) -> list[Statement]:
    """The plant's own limits that it has passed."""
    return _said(each for each in subject.support if each.kind == "own_limit")


def _said(evidence: Iterable[Evidence]) -> list[Statement]:
    return [statement for each in evidence for statement in each.statements()]


def _without_repeats(whole: Sections, rest: Sections) -> Sections:
    """The `whole` sections, and the `rest` less what the page has said before."""
    sections, told = dict(whole), {each.text for section in whole.values() for each in section}
    for name, section in rest.items():
        sections[name] = list({each.text: each for each in section if each.text not in told}.values())
        told |= {each.text for each in section}
    return sections


def _present(by_name: Mapping[str, Item | None]) -> dict[str, Item]:
    return {name: each for name, each in by_name.items() if each is not None}


def _peak_list(subject: Subject, view: View, charts: Charts) -> PeakList | None:
    """Of the span that the chart shows."""
    point, chart = subject.result.analysed, charts.get(view)
    if point is None or chart is None or chart.x.span is None:
        return None
    return PeakList.of(point, view, (LOWEST_ORDER * point.shaft_hz, chart.x.span[1]), subject.lines, subject.fault)
