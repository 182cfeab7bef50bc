"""One query over a plant's machines, findings, readings and work. It picks machines, and lists one thing of theirs."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from math import inf
from typing import Annotated, Any, Literal

from langchain_core.tools import tool
from pydantic import Field

from vibdoc.core.errors import MissingSettingError, VibdocError
from vibdoc.core.evidence import Statement, statements_on
from vibdoc.core.labels import Severity
from vibdoc.core.quantities import mm_per_s
from vibdoc.core.wording import listed, quoted
from vibdoc.machine.bearings import from_catalogue
from vibdoc.machine.components import MachineKind
from vibdoc.machine.files import read_machine
from vibdoc.plant.plant import Plant
from vibdoc.plant.records import Asset, PlantFinding, Sign, State, WorkOrder
from vibdoc.recordings.loading import machine_of
from vibdoc.reports.charts.chart import Chart
from vibdoc.reports.cover import day_of
from vibdoc.reports.like_cases import Precedent, like_chart
from vibdoc.tools.faults import COMPONENTS, faults_of
from vibdoc.tools.interface import ByWords, PlantFolder, Reply, said
from vibdoc.tools.plant import MOST_SHOWN, USUAL_SHOWN, unfinished
from vibdoc.tools.plant_evidence import AssetState, Census, Happening, OpenWork, Outlook
from vibdoc.tools.query_evidence import FindingRow, Needed, Record, RepairResult, StepRow, Tally, quoted_test

About = Literal["machines", "areas", "findings", "history", "readings", "work", "parts", "repairs", "tests", "cases"]
TestName = Literal["phase", "resonance", "balance", "orbit", "average", "cepstrum", "current", "accept"]
StateName = Literal[
    "any", "ok", "attention", "faulty", "alarm", "severe", "watch", "rising", "overdue", "unacknowledged"
]
Order = Literal["urgency", "level", "lowest", "age", "findings", "doubt"]

_WELL, _UNWELL = r"\b(?:healthy|fine|good|ok|green)\b", r"alarms?\b|faulty|problems?|\bbad\b(?! actor| file)|\bred\b"
_DENYING = r"\b(?:not|no|nothing|without|free of) (?:\w+ ){0,3}?"
_ABOUT = ByWords(
    {
        "parts": r"\b(?:parts|spares|stores|shelf|stock|kit)\b",
        "history": r"\bwhy\b|timeline|what happened|happened before|\bever\b|had before|was wrong",
        "repairs": (
            r"been (?:done|repaired|fixed|changed|replaced|closed)|repairs\b|last repair|events?\b|\blog\b"
            r"|\b(?:was|were|did)\b.*\b(?:done|repair|fix|chang|replac|greas|servic)"
            r"|(?:repair|work|maintenance) history"
        ),
        "work": r"\bjobs?\b|\borders?\b|backlog|(?:open|standing|overdue|late) work|work is|shutdown|outage|\bstop\b",
        "readings": r"overdue|measur|\bread(?:ings?)?\b(?! over| above)|\bdue\b|stale|missed|skipped|files",
        "areas": r"(?:by|per|each|which) area",
        "findings": r"\bnew\b|findings|first seen|appeared|raised",
    }
)
_STATE = ByWords(
    {
        "unacknowledged": r"\bunack|(?:not|nobody|no one) (?:\w+ ){0,2}ack",
        "severe": r"\bsevere|critical(?! (?:machine|asset))",
        "watch": r"\bwatch|amber|yellow",
        "rising": r"rising|trending|fail first|about to fail|getting worse|deteriorat|climbing|heading",
        "overdue": r"overdue|\blate\b|past (?:\w+ )?due",
        "attention": rf"{_DENYING}green",
        "faulty": rf"{_DENYING}{_WELL}|unhealthy",
        "ok": (
            rf"{_WELL}(?<!all ok)|{_DENYING}(?:{_UNWELL}|faults?\b|wrong|attention|work\b|worry)"
            r"|\b(?:can|safe to) (?:\w+ ){0,2}(?:forget|ignore|leave|skip)\b"
        ),
        "alarm": _UNWELL,
        "any": r"(?:list|show)(?: me)? (?:all|every)(?: the| of the)? (?:machine|asset|equipment)",
    }
)
_ORDER = ByWords(
    {
        "findings": r"bad actor|repeat|most (?:\w+ )?(?:faults|findings|failures|trouble|often)|keeps? fail|chronic",
        "level": r"(?:loud|high|rough|noisi|hard)est|vibrat\w+ (?:the )?most|most vibration|by (?:level|velocity)",
        "age": r"longest|oldest",
    }
)
_OVER = ByWords(
    {
        name: rf"\b(?:over|above|past|exceed\w*) (?:\w+ ){{0,2}}{words}"
        for name, words in {"danger": "(?:danger|trip)", "alert": "(?:alert|alarm|limit)"}.items()
    }
)
_TEST = ByWords(
    {
        "resonance": r"bump|impact|hammer|run.?up|coast|resonan|natural freq|critical speed",
        "balance": r"balanc|weight",
        "phase": r"phase",
        "orbit": r"orbit",
        "average": r"synchronous av|\btsa\b",
        "cepstrum": r"cepstr",
        "current": r"motor current|current (?:test|sig|anal)|mcsa",
        "accept": r"accept",
    }
)
_HOW_MANY = ByWords({True: r"how many|count|percentage|summary"})
_BY_LEVEL = ("level", "lowest")
_SOUND = (State.OK, State.PARTIAL, State.OVERDUE)
_STATES: dict[str, tuple[str, Callable[[Asset], bool]]] = {
    "any": ("in all", lambda asset: True),
    "ok": ("with no fault", lambda asset: asset.state in _SOUND),
    "attention": ("that are not green", lambda asset: asset.state != State.OK),
    "faulty": ("in alarm or to watch", lambda asset: asset.state in (State.ALARM, State.WATCH)),
    "alarm": ("in alarm", lambda asset: asset.state == State.ALARM),
    "severe": ("with a severe fault", lambda asset: asset.label.is_alarm and asset.severity == Severity.SEVERE),
    "unacknowledged": ("that nobody has acknowledged", lambda asset: asset.new),
    "watch": ("to watch", lambda asset: asset.state == State.WATCH),
    "rising": ("whose level is rising", lambda asset: asset.forecast is not None),
    # The state is also overdue where only one point was left out.
    "overdue": (
        "that are overdue or had files that could not be used",
        lambda asset: asset.overdue or asset.state == State.OVERDUE or bool(asset.failures or asset.silent),
    ),
}


@dataclass(frozen=True)
class _Query:
    """`machines` are those that were picked by what they are, as `picked` says. The rest picks by how they stand."""

    plant: Plant
    machines: list[Asset]
    picked: list[str]
    are_named: bool
    state: StateName | None
    fault: str | None
    above_mm_s: float | None
    since: date | None
    until: date | None
    due_by: datetime | None
    order: Order
    count: int | None
    test: TestName | None
    charts: dict[str, Chart] = field(default_factory=dict)  # which a listing adds

    @property
    def names(self) -> set[str]:
        return {asset.name for asset in self.machines}

    @property
    def with_fault(self) -> list[str]:
        return [f"with {COMPONENTS.get(self.fault) or faults_of(self.fault)[0].phrase}"] if self.fault else []

    @property
    def period(self) -> list[str]:
        ends = (("from", self.since), ("up to", self.until))
        return [f"{word} {day_of(datetime.combine(day, datetime.min.time()))}" for word, day in ends if day]

    def holds(self, time: datetime | None) -> bool:
        return time is not None and (self.since or date.min) <= time.date() <= (self.until or date.max)

    def is_of_the_fault(self, sign: Sign) -> bool:
        return not self.fault or bool({sign.label, sign.suspect} & set(faults_of(self.fault)))

    def findings(self) -> list[PlantFinding]:
        """Open and closed."""
        names = self.names
        return [each for each in self.plant.findings(closed=True) if each.asset in names and self.is_of_the_fault(each)]

    def listing(self, what: str, how: list[str], rows: list[list[Statement]], most: int = MOST_SHOWN) -> "_Listing":
        shown = rows[: min(self.count or most, MOST_SHOWN)]
        tally = Tally(" ".join([what, *self.picked, *how]), len(rows), len(shown))
        return said(tally), [statement for row in shown for statement in row]


_Listing = tuple[list[Statement], list[Statement]]  # the count, and the rows


def _level(asset: Asset) -> float:
    return max([0, *(point.velocity_mm_s or 0 for point in asset.points)])


def is_of_kind(asset: Asset, kind: MachineKind) -> bool:
    """By its machine file or its name, or else by its tag's letter, as in P-101."""
    with suppress(VibdocError):
        if asset.machine and (known := read_machine(asset.machine).kind):
            return known == kind
    return kind in f"{asset.name} {asset.description}".casefold() or bool(re.match(rf"(?i){kind[0]}\W?\d", asset.name))


def _bearings(plant: Plant, asset: Asset) -> set[str]:
    """Those of its machine file, or else of its points' latest readings."""
    with suppress(VibdocError):
        readings = [] if asset.machine else plant.readings(asset.name, last=1)
        machines = [read_machine(asset.machine)] if asset.machine else [machine_of(r.source.settings) for r in readings]
        return {mount.bearing.name for machine in machines for mount in machine.bearings}
    return set()


def _is_over(plant: Plant, asset: Asset, limit: str) -> bool:
    """Whether the overall level of a point's latest reading is above that limit."""
    return any(
        each.levels.get("velocity", each.levels.get("displacement", 0)) > each.limits.get(limit, inf)
        for each in plant.readings(asset.name, last=1)
    )


def _standing(query: _Query, state: StateName | None) -> tuple[list[Asset], list[str]]:
    """The machines in a state, with the query's fault and level, and words on that."""
    words, is_in_state = _STATES[state] if state else ("", lambda asset: True)
    matching = [
        asset
        for asset in query.machines
        if is_in_state(asset)
        and any(map(query.is_of_the_fault, asset.findings))
        and (query.above_mm_s is None or _level(asset) > query.above_mm_s)
    ]
    above = [f"above {mm_per_s(query.above_mm_s)}"] if query.above_mm_s else []
    return matching, [*filter(None, [words]), *query.with_fault, *above]


def _machines(query: _Query) -> _Listing:
    if query.order == "findings":
        return _records(query)
    if query.due_by and not query.state and query.order not in _BY_LEVEL:
        return _work(query)
    if query.since and not query.due_by and query.state in (None, "alarm", "severe"):
        return _findings(query)
    matching, how = _standing(query, query.state)
    if not (how or query.picked or query.count or query.order in _BY_LEVEL):
        matching, how = [asset for asset in matching if asset.state not in _SOUND], ["that need attention"]
    keys: dict[str | None, Callable[[Asset], Any]] = {
        "level": lambda asset: -_level(asset),
        "lowest": lambda asset: _level(asset) or inf,
        "age": lambda asset: asset.since or datetime.max,
        "rising": lambda asset: asset.forecast.likely if asset.forecast else 0,
    }
    matching.sort(key=keys.get(query.order) or keys.get(query.state) or (lambda asset: 0))

    def row(asset: Asset) -> list[Statement]:
        state = AssetState.of(asset, next(filter(query.is_of_the_fault, asset.findings)))
        is_on_level = query.order in _BY_LEVEL or query.above_mm_s
        outlook = said(Outlook.of(asset.name, asset.forecast)) if asset.forecast and query.state == "rising" else []
        return statements_on(("level" if is_on_level else "rank",), [state]) + outlook

    is_open_ended = not (query.picked or query.state or query.fault or query.above_mm_s)
    tally, rows = query.listing("machines", how, list(map(row, matching)), USUAL_SHOWN if is_open_ended else MOST_SHOWN)
    return tally + said(Census.of(query.machines, " ".join(query.picked))) * (
        bool(query.machines) and not query.are_named
    ), rows


def _areas(query: _Query) -> _Listing:
    areas: dict[str, list[Asset]] = {}
    for asset in query.machines:
        areas.setdefault(asset.area, []).append(asset)
    ranked = sorted(areas, key=lambda area: -sum(asset.state == State.ALARM for asset in areas[area]))
    rows = [said(Census.of(areas[area], f"in {quoted(area)}" if area else "with no area")) for area in ranked]
    return query.listing("areas", [], rows)


def _findings(query: _Query) -> _Listing:
    """Those first seen in the period, or else those that are open; the newest first."""
    found = [each for each in query.findings() if (query.holds(each.since) if query.period else each.is_open)]
    found = [each for each in found if query.state not in ("alarm", "severe") or each.label.is_alarm]
    found = [each for each in found if query.state != "severe" or each.severity == Severity.SEVERE]
    found.sort(key=lambda each: each.since or datetime.min, reverse=query.order != "age")
    how = [*query.with_fault, *(["first seen", *query.period] if query.period else ["that are open"])]
    what = "alarms" if query.state in ("alarm", "severe") else "findings"
    if query.order == "doubt":
        found.sort(key=lambda each: each.confidence or 1)
    topics = ("finding", "confidence") if query.order == "doubt" else ("finding",)
    return query.listing(what, how, [statements_on(topics, [FindingRow.of(each)]) for each in found])


def _records(query: _Query) -> _Listing:
    """Each machine's findings that were open in the period: the most first, and then the longest."""
    now = query.plant.now().date()
    counts, days = Counter[str](), Counter[str]()
    for each in query.findings():
        start = max(each.since.date() if each.since else now, query.since or date.min)
        end = min(each.closed.date() if each.closed else now, query.until or date.max)
        if start <= end:
            counts[each.asset] += 1
            days[each.asset] += (end - start).days
    ranked = sorted(counts, key=lambda name: (-counts[name], -days[name]))
    rows = [said(Record(name, counts[name], days[name])) for name in ranked]
    return query.listing("machines", ["with findings", *query.period], rows, USUAL_SHOWN)


def _history(query: _Query) -> _Listing:
    steps = [(step, each) for each in query.findings() for step in each.history if query.holds(step.time)]
    steps.sort(key=lambda each: each[0].time, reverse=True)
    rows = [said(StepRow.of(finding, step)) for step, finding in steps]
    return query.listing("changes of findings", [*query.with_fault, *query.period], rows, 2 * USUAL_SHOWN)


def _readings(query: _Query) -> _Listing:
    """When each was last measured: those named, those due by a day, or else those that are late."""
    if query.are_named:
        return [], statements_on(("measured", "due"), map(AssetState.of, query.machines))
    matching, how = _standing(query, "overdue")
    if query.due_by:
        matching = [asset for asset in query.machines if asset.due and asset.due <= query.due_by]
        how = [f"due for a reading by {day_of(query.due_by)}"]
    return query.listing("machines", how, [statements_on(("measured",), [AssetState.of(each)]) for each in matching])


def _orders(query: _Query) -> tuple[list[WorkOrder], list[str]]:
    """The open work orders of the machines that match, and words on that. Overdue is here said of the order."""
    matching, how = _standing(query, None if query.state == "overdue" else query.state)
    names, faults = {asset.name for asset in matching}, faults_of(query.fault) if query.fault else []
    orders = [
        each for each in query.plant.work_orders() if each.asset in names and each.label in (faults or [each.label])
    ]
    how = ["on machines", *how] if how else []
    if query.period and not query.due_by:
        orders, how = [each for each in orders if query.holds(each.since)], [*how, "raised", *query.period]
    return (
        ([each for each in orders if each.late], [*how, "that are late"]) if query.state == "overdue" else (orders, how)
    )


def _work(query: _Query) -> _Listing:
    orders, how = _orders(query)
    if query.order == "age":
        orders.sort(key=lambda each: each.since or datetime.max)
    if not query.due_by:
        return query.listing("open work orders", how, [said(OpenWork.of(each)) for each in orders])
    pressing = [each for each in orders if each.due and each.due <= query.due_by]
    rows = [said(OpenWork.of(each)) for each in (*pressing, *(each for each in orders if each not in pressing))]
    tally, shown = query.listing("open work orders", how, rows)
    due = Tally(f"those due by {day_of(query.due_by)} are listed first", len(pressing), len(pressing))
    return tally + said(due) * bool(orders), shown


def _parts(query: _Query) -> _Listing:
    needs: dict[str, list[str]] = {}
    orders, how = _orders(query)
    for order in orders:
        for part in order.parts:
            needs.setdefault(part, []).append(order.asset)
    rows = [said(Needed(part, len(assets), tuple(dict.fromkeys(assets)))) for part, assets in needs.items()]
    return query.listing("parts for the open work orders", how, rows)


def _repairs(query: _Query) -> _Listing:
    """Each repair with how it came out, then the rest of the log. With none, the findings that closed by themselves."""
    findings, names = query.findings(), query.names
    results = [(repair.time, RepairResult.of(each, repair)) for each in findings for repair in each.repairs]
    if query.state == "faulty":
        failed = [said(result) for time, result in results if result.passed is False and query.holds(time)]
        return query.listing("repairs that failed their check", query.period, failed)
    repaired = {(result.asset, time) for time, result in results}
    events = [] if query.fault else [each for each in query.plant.events() if each.asset in names]
    entries = [
        *results,
        *((each.time, Happening.of(each)) for each in events if (each.asset, each.time) not in repaired),
    ]
    entries.sort(key=lambda each: each[0], reverse=True)
    rows = [said(entry) for time, entry in entries if query.holds(time)]
    tally, shown = query.listing("repairs and other entries of the log", query.period, rows, 2 * USUAL_SHOWN)
    if not query.are_named or rows:
        return tally, shown
    closed = statements_on(("finding",), [FindingRow.of(each) for each in findings if each.closed])
    return tally + closed + statements_on(("state",), map(AssetState.of, query.machines)), []


def _tests(query: _Query) -> _Listing:
    """The field tests that the plant keeps, the latest first. That one is quoted in full, and the others in brief."""
    names = query.names
    kept = [each for each in query.plant.field_tests() if each.asset in names and query.holds(each.time)]
    kept = [each for each in kept if query.test in (None, each.test)]
    rows = [quoted_test(each, in_full=each is kept[0]) for each in kept]
    return query.listing("field tests that are kept", query.period, rows, USUAL_SHOWN)


def _cases(query: _Query) -> _Listing:
    """The confirmed or dismissed cases that are most like one machine's latest round."""
    if len(query.machines) != 1:
        raise MissingSettingError("", "asset")
    cases = query.plant.like_cases(query.machines[0].name)
    query.charts.update({"like-case": chart} if (chart := like_chart(cases)) else {})
    rows = [said(Precedent.of(each)) for each in cases]
    return query.listing("confirmed or dismissed cases like the latest round", [], rows)


_LISTINGS: dict[str, Callable[[_Query], _Listing]] = {
    "machines": _machines,
    "areas": _areas,
    "findings": _findings,
    "history": _history,
    "readings": _readings,
    "work": _work,
    "parts": _parts,
    "repairs": _repairs,
    "tests": _tests,
    "cases": _cases,
}


def _picked(
    plant: Plant, assets: list[str], area: str | None, kind: MachineKind | None, designation: str | None
) -> tuple[list[Asset], list[str]]:
    """The machines of that name, area, kind and bearing, and words on that."""
    machines, words = [plant.asset(name) for name in assets] or plant.assets(), []
    if assets:
        words.append(f"of {listed([quoted(asset.name) for asset in machines])}")
    if area:
        known = {asset.area.casefold(): asset.area for asset in plant.assets() if asset.area}
        if area.casefold() not in known:
            others = f"Its areas are {listed(list(map(quoted, known.values())))}" if known else "It has none yet"
            raise VibdocError(f"The plant has no area {quoted(area)}. {others}.")
        machines = [asset for asset in machines if asset.area.casefold() == area.casefold()]
        words.append(f"in {quoted(known[area.casefold()])}")
    if kind:
        machines = [asset for asset in machines if is_of_kind(asset, kind)]
        words.append(f"among the {kind}s")
    if designation:
        name = from_catalogue(designation).name
        machines = [asset for asset in machines if name in _bearings(plant, asset)]
        words.append(f"with the bearing {quoted(name)}")
    return machines, words


@tool
def query_plant(
    batch: PlantFolder,
    about: Annotated[About, _ABOUT] = "machines",
    assets: list[str] | None = None,
    area: str | None = None,
    of_kind: MachineKind | None = None,
    designation: str | None = None,
    state: Annotated[StateName | None, _STATE] = None,
    fault: str | None = None,
    velocity_mm_s: float | None = None,
    over: Annotated[Literal["alert", "danger"] | None, _OVER] = None,
    since: date | None = None,
    until: date | None = None,
    days: Annotated[float, Field(ge=0, le=36_500)] | None = None,
    order: Annotated[Order, _ORDER] = "urgency",
    count: int | None = None,
    test: Annotated[TestName | None, _TEST] = None,
    count_first: Annotated[bool, _HOW_MANY] = False,
) -> Reply:
    """List and count a plant's machines, areas, findings, history, readings, work, parts, repairs, tests or cases.

    `velocity_mm_s` picks the machines above it, and `over` those above their own limit. `since` and `until` pick a
    period, and `days` what is due within them.
    """
    plant = Plant(batch)
    machines, picked = _picked(plant, assets or [], None if about == "areas" else area, of_kind, designation)
    if over:
        machines = [asset for asset in machines if _is_over(plant, asset, over)]
        picked.append(f"above their {over} limit")
    due_by = None if days is None else plant.now() + timedelta(days)
    query = _Query(
        plant, machines, picked, bool(assets), state, fault, velocity_mm_s, since, until, due_by, order, count, test
    )
    tally, rows = _LISTINGS[about](query)
    return Reply(said(*unfinished(plant)) + (tally + rows if count_first else rows + tally), query.charts)
