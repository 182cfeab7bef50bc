"""The steps of a report: plan its pages, retrieve, write and verify, and save.

They are a LangGraph graph where a language model composes. Otherwise nothing plans, and they simply run in order.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any, TypedDict

from vibdoc.agent.ollama import DEFAULT_LLM, Llm
from vibdoc.agent.writers import Brief, Writer
from vibdoc.core.evidence import Claim, Statement
from vibdoc.core.labels import Condition
from vibdoc.diagnosis.verdict import Verdict
from vibdoc.kb.chunks import Chunk
from vibdoc.kb.index import retrieve
from vibdoc.kb.passages import lookup
from vibdoc.kb.topics import Aspect, knowledge_on
from vibdoc.recordings.settings import Settings, Source
from vibdoc.reports import folder, pdf
from vibdoc.reports.content import content_of, provenance_of
from vibdoc.reports.cover import Cover
from vibdoc.reports.document import Document
from vibdoc.reports.pages import MAIN, NETWORKS, Page, main_page, networks_pages, sub_page
from vibdoc.reports.render import CHART_SCRIPT, copy_chart_script
from vibdoc.reports.subject import Subject
from vibdoc.tools.case import Case


class Extra(StrEnum):
    """The whole report in one file, by its name in the folder."""

    SINGLE_FILE = "report.html"
    PDF = "report.pdf"


@dataclass(frozen=True)
class Report:
    """`path` is the main page, and `content` is report.json."""

    path: Path
    verdict: Verdict
    content: dict[str, Any]
    files: dict[Extra, Path] = field(default_factory=dict)


@dataclass(frozen=True)
class Order:
    """What is asked for: the arguments of `report_on`."""

    case: Case
    out: Path
    writer: Writer
    script: str
    cover: Cover
    extras: Collection[Extra]


class State(TypedDict, total=False):
    order: Order
    pages: list[Page]
    report: Report


def _planned(case: Case, cover: Cover) -> list[Page]:
    examination, subjects = case.examination, list[Subject]()
    for number, (finding, conclusion) in enumerate(zip(examination.findings, case.verdict.conclusions, strict=True), 1):
        # A network explains a label, and so only the first of the findings that share one.
        is_first = all(each.label != finding.label for each in subjects)
        attribution = case.own_attribution(finding) if is_first else None
        subjects.append(Subject(number, conclusion, finding, case.result_of(finding), attribution))
    return [main_page(examination, subjects, cover), *map(sub_page, subjects), *networks_pages(examination, subjects)]


def _with_knowledge(page: Page, order: Order) -> Page:
    """The three chunks nearest to the page's query. A sub-report on a fault also gets what is known of that fault."""
    if page.name == NETWORKS:
        return page
    # An inconclusive reading's action is its own remedy, and the general ones would be a second.
    has_advice = page.name != MAIN and not page.subject.label.is_clear and page.subject.label != Condition.INCONCLUSIVE
    machine = order.cover.machine or order.case.examination.measurement.machine.name
    return replace(page, knowledge=retrieve(page.query), advice=_advice(page.subject, machine) if has_advice else {})


def _advice(subject: Subject, machine: str) -> dict[str, list[Chunk]]:
    """A suspect is to be confirmed, and not yet mended."""
    # The machine's tag, such as P-101, keeps other machines' manuals out. Its other words would blur the question.
    question = " ".join([subject.part, *re.findall(r"\b[A-Za-z]+-?\d\w*", machine)])
    by_heading = {
        "How to confirm it": knowledge_on(subject.fault or subject.label, Aspect.TESTS),
        "The remedy": knowledge_on(subject.label, Aspect.REMEDIES),
        "Possible causes": knowledge_on(subject.label, Aspect.CAUSES),
        "From your manuals": lookup(question, own_only=True) if subject.part else [],
    }
    return {heading: chunks for heading, chunks in by_heading.items() if chunks}


def _with_claims(page: Page, order: Order) -> Page:
    """The facts of each section, and then what a language model composes of them."""
    facts = iter(order.writer.facts(Brief(page.statements, case=order.case)))
    claims = {name: [_placed(next(facts), each, page) for each in section] for name, section in page.sections.items()}
    page = replace(page, claims=claims)
    if not order.writer.composes or page.name == NETWORKS:
        return page
    from vibdoc.agent.composing import composed

    return composed(page, order.cover, order.writer)


def _placed(claim: Claim, statement: Statement, page: Page) -> Claim:
    """An action also cites the grade that sets its deadline, and the knowledge that prescribes its task."""
    cited = claim.evidence
    if statement.topic.endswith("action"):
        grade = next(each.grade for each in page.subjects if each.conclusion is statement.evidence)
        cited = (grade.id, *cited, *(chunk.id for chunk in grade.remedies))
    return replace(claim, page=page.name, evidence=cited)


def _plan(state: State) -> State:
    return {"pages": _planned(state["order"].case, state["order"].cover)}


def _retrieve(state: State) -> State:
    return {"pages": [_with_knowledge(page, state["order"]) for page in state["pages"]]}


def _write(state: State) -> State:
    return {"pages": [_with_claims(page, state["order"]) for page in state["pages"]]}


def _save(state: State) -> State:
    order = state["order"]
    case, writer = order.case, order.writer
    signature = f"ollama {writer.llm.name}" if writer.composes else writer.name
    provenance = provenance_of(case.examination, case.settings, case.name, case.checksum, signature)
    document = Document(case.examination, order.cover, state["pages"], provenance)
    files = document.page_files(order.script)
    if order.extras:
        whole = document.single_file()
        files |= {str(extra): pdf.printed(whole) if extra == Extra.PDF else whole for extra in order.extras}
    reporter = case.reporter_output if writer.name == "lora" else None
    content = folder.write_report(order.out, files, content_of(document, reporter))
    if order.script == CHART_SCRIPT:
        copy_chart_script(order.out)
    extras = {extra: order.out / extra for extra in order.extras}
    return {"report": Report(order.out / f"{MAIN}.html", case.verdict, content, extras)}


_STEPS = {"plan": _plan, "retrieve": _retrieve, "write": _write, "save": _save}


@cache
def _graph() -> Any:
    from langgraph.graph import START, StateGraph  # it takes longer to import than a report takes to write

    return StateGraph(State).add_sequence(list(_STEPS.items())).add_edge(START, "plan").compile(checkpointer=False)


def report_on(
    case: Case,
    out: Path,
    writer: Writer,
    script: str = CHART_SCRIPT,
    *,
    cover: Cover | None = None,
    extras: Collection[Extra] = (),
) -> Report:
    """`script` is the chart script's address from the report, where several reports share one copy."""
    # What would fail at the end is refused before a language model spends minutes.
    folder.check_replaceable(out, [folder.REPORT_FILE, f"{MAIN}.html", *extras])
    if Extra.PDF in extras:
        pdf.needed_browser()
    state: State = {"order": Order(case, out, writer, script, cover or Cover(), extras)}
    if writer.composes:
        from vibdoc.agent.graphs import run_locally

        return run_locally(_graph(), state)["report"]
    for step in _STEPS.values():
        state |= step(state)
    return state["report"]


def report(
    source: Source,
    out: str | Path,
    *,
    writer: str = "template",
    llm: str = DEFAULT_LLM,
    asset: str = "",
    date: datetime | None = None,
    comment: str = "",
    by: str = "",
    inch: bool = False,
    pdf: bool = False,
    single_file: bool = False,
    **settings: Any,
) -> Report:
    """Write the main report, its sub-reports and report.json. The other keywords are those of `diagnose`."""
    case, extras = Case(source, Settings.of(settings)), extras_of(pdf=pdf, single_file=single_file)
    cover = Cover(asset, date, comment=comment, by=by, inch=inch)
    return report_on(case, Path(out), Writer(writer, Llm(llm)), cover=cover, extras=extras)


def extras_of(*, pdf: bool, single_file: bool) -> list[Extra]:
    return [extra for extra, wanted in ((Extra.SINGLE_FILE, single_file), (Extra.PDF, pdf)) if wanted]
