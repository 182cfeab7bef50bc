"""From one request to the calls that answer it: which tools, on which machine and point, with which arguments."""

from dataclasses import replace
from typing import Any, get_args

from vibdoc.agent.catalogue import needs_case, parameters_of
from vibdoc.agent.chat.arguments import arguments_for, by_words
from vibdoc.agent.chat.figures import by_number
from vibdoc.agent.chat.lexicon import lexicon, pattern
from vibdoc.agent.chat.paths import STAND_IN
from vibdoc.agent.chat.terms import COMPONENTS
from vibdoc.agent.chat.turn import Call, Request, Turn
from vibdoc.plant.plant import Plant
from vibdoc.plant.records import State
from vibdoc.tools.field.running import FIELD_TESTS
from vibdoc.tools.query import TestName, is_of_kind

QUERY = "query_plant"
# For an asset of a plant, these have its history to answer from.
_ON_ASSET = {"diagnose": "describe_asset", "estimate_life": "forecast_asset", "compare": "list_changes"}
_ON_TIME = ("estimate_life", "trend_asset")
_ACTING = ("advise", "advise_on_running", "write_work_order", "list_parts", "summarise", "assess_severity")
# Asked of a plant with no asset named, each is a query about this.
_ON_PLANT = dict.fromkeys(("diagnose", "check_fault", "locate_sensor", "measure", *_ACTING, *_ON_TIME), "") | {
    "write_work_order": "work",
    "list_parts": "parts",
}
# These would take a fault that the question names for granted.
_TRUSTING = (
    "diagnose",
    "explain",
    "explain_causes",
    "assess_confidence",
    "locate_sensor",
    "find_onset",
    *_ACTING,
    *_ON_TIME,
)
# These are on all the sensors, so naming one narrows nothing.
ON_EVERY_POINT = ("locate_sensor", "measure_phase", "plot_orbit", "plan_measurement")
# A route reading seldom serves for a field test, so one that the plant keeps answers first.
_TEST_OF = {tool.name: test for test, tool in FIELD_TESTS.items() if test in get_args(TestName)}
_WHOLE_MACHINES = ("pump", "fan", "compressor")  # a motor or a gearbox may be a part of any
_MEASURING = {"measure": {"levels"}, "read_frequency": {"at_hz", "at_orders", "sidebands"}}
# The last reading of such a machine no longer speaks for it.
_IN_DOUBT = (State.FAILED, State.UNKNOWN, State.STOPPED)

_POINTING = pattern(r"\b(?:it|its|that one|this one|that finding|for that)\b")
_IT_WITH = pattern(r"\b(?:it|that|this)(?: one)?(?: \w+)? (?:with|to|against|than)\b")
_ON_A_REPAIR = pattern(r"\b(?:repair|fix|cure|align(?:ment|ing)|balancing|new bearing|bearing change|overhaul)")
_SUPPOSING = pattern(r"\b(?:if|suppos\w+|assum\w+|try|would|instead|use|with|at)\b")
_JUDGING = pattern(r"\b(?:is|are) .*\b(?:high|normal|ok|bad|elevated|acceptable|a lot|unusual|ordinary|worrying)\W*$")
_LISTING = pattern(r"\band\b|,")
_TERM_ALONE = pattern(r"^what (?:is|are) \w+(?: \w+)?\W*$")
_SINCE_THE_LAST = pattern(
    r"\b(?:since|than|from) (?:the )?(?:last|previous) (?:time|round|reading|survey|visit)\b|changed.* since"
)
_WITH_ITS_OWN_FIGURES = pattern(r"\d ?(?:rpm|k?hz|teeth)|\d{3}|separat|split|apart")
_TRIPPING = pattern(r"\btrip")
_CHANGING = pattern(r"\bchanges?\b")


def _cued(name: str, text: str) -> bool:
    return bool(lexicon().cues[name].search(text))


def _fixed(tool: str, request: Request) -> dict[str, Any]:
    """The arguments that the request's form gives its own tool."""
    return lexicon().forms.get(request.form, {}) if tool == request.intent else {}


def _in_the_same_breath(request: Request) -> list[str]:
    """The tools for what else a question on an open recording asks."""
    intent, mentioned, text = request.intent, request.arguments, request.text
    tools = []
    if intent in (*_MEASURING, "find_zone", "calculate_frequencies"):
        named = mentioned.keys() if _LISTING.search(text) else mentioned.keys() & {"sidebands"}
        tools += [tool for tool, names in _MEASURING.items() if names & named]
        if _cued("zone", text):
            tools.append("find_zone")
    if intent == "measure" and _JUDGING.search(text):
        has_no_limit = {"kurtosis", "crest_factor"} & set(mentioned.get("levels", ()))
        tools.append("search_knowledge" if has_no_limit else "find_zone")
    if intent == "search_knowledge" and _TERM_ALONE.search(text):
        # "What is kurtosis?" may mean the term or its value, so both are given.
        tools += [
            tool for tool, name in (("measure", "levels"), ("calculate_frequencies", "lines")) if name in mentioned
        ]
    return tools


def _tools_for(request: Request, is_open: bool) -> list[str]:
    """The intent's own tool, and the asides that go with it."""
    gives_a_limit = "velocity_mm_s" in request.arguments and "power_kw" not in request.arguments
    if request.intent == "find_zone" and is_open and gives_a_limit and by_words("check_limit", request.text):
        return ["check_limit"]
    if request.intent == "calculate_frequencies" and "harmonic" in request.arguments and is_open:
        return [request.intent, "read_frequency"]
    tools = [request.intent, *(_in_the_same_breath(request) if is_open else [])]
    if request.intent == "find_zone" and is_open and _TRIPPING.search(request.text):
        tools.insert(0, "search_manuals")  # a trip level is the site's own
    return list(dict.fromkeys(tools))


def _for_asset(tool: str, request: Request, asset: str, turn: Turn) -> str:
    mentioned, standing = request.arguments, turn.asset(asset)
    is_open_reading = turn.focus.has_recording and asset == turn.focus.asset
    is_in_doubt = standing and standing.state in _IN_DOUBT and not is_open_reading
    if tool in _ACTING and tool != "advise_on_running" and is_in_doubt:
        return "describe_asset"
    if tool in ("compare", "locate_sensor") and len(mentioned.get("assets", ())) > 1:
        return "describe_asset"
    if tool == "compare" and _ON_A_REPAIR.search(request.text):
        return QUERY
    if tool in _TEST_OF and not (is_open_reading or by_number(tool, f"{request.beside} {request.text}")[0]):
        kept = Plant(turn.focus.plant or "").field_tests(asset) if standing else []
        return QUERY if any(each.test == _TEST_OF[tool] for each in kept) else tool
    if tool == "compare" and is_open_reading and turn.focus.settings.baseline:
        return tool
    if tool == "trend_asset" and _SINCE_THE_LAST.search(request.text):
        return "list_changes"
    if tool == "compare" and {"at_orders", "lines", "levels"} & mentioned.keys():
        return "trend_asset"
    if tool == "diagnose" and (is_open_reading or "points" in mentioned or request.settings):
        return tool
    return _ON_ASSET.get(tool, tool)


def _placed(tool: str, request: Request, asset: str | None, turn: Turn) -> str:
    """The tool that does this job on what is open."""
    focus = turn.focus
    if tool == "compare" and turn.changed and _CHANGING.search(request.text) and STAND_IN not in request.text:
        return "diagnose"  # "what does that change?" after a correction
    if tool == "compare" and len(request.arguments.get("points", ())) > 1 and STAND_IN not in request.text:
        return "locate_sensor"
    if tool == "plan_recording" and (asset or focus.has_recording) and not _WITH_ITS_OWN_FIGURES.search(request.text):
        return "plan_measurement"
    if focus.plant and asset:
        return _for_asset(tool, request, asset, turn)
    if focus.file:
        return "compare" if tool == "trend_asset" else tool
    if focus.plant and tool in (*_ON_PLANT, "compare"):
        return QUERY if tool in _ON_PLANT or _ON_A_REPAIR.search(request.text) else "list_changes"
    return tool


def _assets_meant(request: Request, about: str | None, turn: Turn) -> list[str | None]:
    """Those named; else the one last spoken of, unless the question is on many."""
    intent, mentioned, text = request.intent, request.arguments, request.text
    listed = (by_words(QUERY, text) | _fixed(QUERY, request)).get("about") if intent == QUERY else None
    if "assets" in mentioned:
        return list(mentioned["assets"])
    is_on_many = _cued("fleet", text) or {"area", "of_kind"} & mentioned.keys()
    if intent in (QUERY, "compare", *_ON_PLANT) and is_on_many and listed != "cases":
        return [None]
    if intent == QUERY and not _POINTING.search(text) and listed != "cases":
        is_on_its_own = listed in ("history", "repairs", "readings", "work", "parts", "tests")
        return [turn.focus.asset if is_on_its_own else None]
    if intent == "compare" and not (_POINTING.search(text) or mentioned.keys() - {"days", "since", "until"}):
        return [turn.focus.asset]
    last, kind = turn.asset(about or turn.focus.asset), mentioned.get("kind", "")
    is_another = kind in _WHOLE_MACHINES and not turn.focus.asset and not (last and is_of_kind(last, kind))
    if is_another and (alike := [asset.name for asset in turn.assets if is_of_kind(asset, kind)]):
        return [alike[0] if len(alike) == 1 else None]  # "the fan" is not the pump that was last spoken of
    return [about or turn.focus.asset]


def _as_a_query(wanted: str, asset: str | None, request: Request) -> dict[str, Any]:
    """What a query needs, beside the clause's words, to do the job of the tool that was wanted."""
    if wanted in _TEST_OF:
        return {"about": "tests", "test": _TEST_OF[wanted], "assets": [asset]}
    by_the_whole = by_words(QUERY, request.text).get("about") or by_words(QUERY, request.beside).get("about")
    about = "repairs" if wanted == "compare" else _ON_PLANT.get(wanted) or by_the_whole
    own: dict[str, Any] = {"about": about} if about else {}
    own |= {"state": "rising"} if wanted in _ON_TIME else {"order": "level"} if wanted == "measure" else {}
    if not asset and (kind := request.arguments.get("kind")) in _WHOLE_MACHINES:
        own["of_kind"] = kind
    return own | ({"assets": [asset]} if asset else {})


def _points_meant(tool: str, mentioned: dict[str, Any], asset: str | None, turn: Turn) -> list[str | None]:
    if "every_point" in mentioned and tool in _MEASURING:
        if standing := turn.asset(asset):
            return [point.name for point in standing.points]
        if turn.focus.has_recording:
            return [signal.name for signal in turn.case(turn.focus).examination.measurement.signals]
    return [None] if tool in ON_EVERY_POINT else mentioned.get("points", [None])


def _supposed(tool: str, request: Request) -> dict[str, Any]:
    """The settings of a what-if, unless the tool takes them as its arguments or is asked about them."""
    takes_them = {"speed_rpm", "designation", "topics"} & set(parameters_of(tool))
    return request.settings if needs_case(tool) and not takes_them and _SUPPOSING.search(request.text) else {}


def _premises(request: Request, base: Call) -> list[Call]:
    """A test of each fault that the question takes for granted."""
    if request.intent not in _TRUSTING or "lines" in request.arguments:
        return []
    test = replace(base, tool="check_fault", aside=True, only_to_contradict=True)
    faults = [fault for fault in request.arguments.get("faults", ()) if fault not in COMPONENTS]
    return [replace(test, arguments={"fault": fault, "premise": None}) for fault in faults]


def calls_for(request: Request, about: str | None, turn: Turn) -> list[Call]:
    """`about` is the asset that was last spoken of."""
    calls, named = [], request.arguments.get("assets", [])
    if (
        request.intent == "compare"
        and len(named) == 1
        and (other := about or turn.focus.asset)
        and _IT_WITH.search(request.text)
    ):
        request = replace(request, arguments=request.arguments | {"assets": list(dict.fromkeys([other, *named]))})
    for asset in _assets_meant(request, about, turn):
        base, is_open = (
            Call("", clause=request.text, asset=asset, others=request.others),
            bool(asset) or turn.focus.has_recording,
        )
        calls += _premises(request, base) if is_open else []
        for wanted in _tools_for(request, is_open):
            tool = _placed(wanted, request, asset, turn)
            call = replace(
                base, tool=tool, supposed=_supposed(tool, request), aside=wanted not in (request.intent, "check_limit")
            )
            points = _points_meant(tool, request.arguments, asset, turn)
            figures, numbers = by_number(tool, f"{request.beside} {request.text}".strip())
            figures |= _as_a_query(wanted, asset, request) if tool == QUERY else {}
            arguments = [
                own | figures | _fixed(tool, request) for own in arguments_for(tool, request.arguments, request.text)
            ]
            call = replace(call, numbers=frozenset(numbers))
            calls += [replace(call, point=point, arguments=own) for point in points for own in arguments]
    return calls
