"""Calling one tool, on the recording or the plant that the call is about."""

from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from vibdoc.agent.catalogue import TOOLS, needs_case, parameters_of
from vibdoc.agent.chat.clearance import RUNNING, with_newer_reading
from vibdoc.agent.chat.corrections import in_words
from vibdoc.agent.chat.focus import Focus
from vibdoc.agent.chat.lexicon import pattern
from vibdoc.agent.chat.terms import ASSET_TAG
from vibdoc.agent.chat.turn import Call, Scope, State, Step, Turn
from vibdoc.core.errors import MissingSettingError, VibdocError
from vibdoc.core.evidence import statements_on
from vibdoc.core.wording import quoted
from vibdoc.plant.records import Asset, PlantFinding
from vibdoc.reports.cover import day_of
from vibdoc.tools.case import Case
from vibdoc.tools.interface import Limit, Reply, said
from vibdoc.tools.plant_evidence import AssetState, graded
from vibdoc.tools.points import narrowed, verdict_elsewhere

# A calculator needs no recording once it has all of one of these.
_SELF_CONTAINED = (
    {"designation", "speed_rpm"},
    {"vanes", "speed_rpm"},
    {"teeth", "speed_rpm"},
    {"velocity_mm_s", "power_kw"},
    {"velocity_mm_s", "group"},
    {"elements", "speed_rpm"},
    {"original"},
    {"rotor_kg", "speed_rpm"},
)

# The verdict is the whole machine's, but these measure the point that is open.
_AT_THE_OPEN_POINT = ("measure", "list_peaks", "read_frequency", "plot", "demodulate", "find_zone", "check_limit")
# What to do follows from the latest round, whichever reading is open.
_FOR_TODAY = (RUNNING, "advise", "write_work_order", "list_parts")
_NOTHING_HERE = said(Limit("This point calls for no repair.", "action"))[0]


def focus_of(call: Call, state: State, turn: Turn) -> Focus:
    focus = turn.focus
    if call.asset and not focus.plant and needs_case(call.tool):
        raise VibdocError(f"I have nothing on {quoted(call.asset)}: the open recording is of another machine.")
    is_past = call.tool in _FOR_TODAY and turn.outdated(call.asset)
    if call.asset and focus.plant and (call.asset != focus.asset or is_past):
        focus = Focus(focus.plant, call.asset)
    earlier = {"baseline": state["compared_with"]} if call.tool == "compare" and state.get("compared_with") else {}
    return focus.with_settings(call.supposed | earlier)


def _case_for(call: Call, focus: Focus, turn: Turn) -> Case | None:
    stands_alone = any(names <= call.arguments.keys() for names in _SELF_CONTAINED)
    if needs_case(call.tool) or ((focus.has_recording or focus.asset) and not stands_alone):
        return turn.case(focus)
    return None


def _invoked(call: Call, **injected: Any) -> Reply:
    parameters = parameters_of(call.tool, injected=True)
    if "batch" in parameters and not injected["batch"]:
        raise MissingSettingError("", "batch")
    if "asset" in parameters and parameters["asset"].default is parameters["asset"].empty and not call.asset:
        raise MissingSettingError("", "asset")
    given = injected | {"asset": call.asset, "point": call.point}
    own = {name: value for name, value in given.items() if name in parameters and value is not None}
    return TOOLS[call.tool].invoke(own | call.arguments)


def _measured_on(focus: Focus, turn: Turn) -> str:
    """The day of an asset's latest round, which may be long past."""
    asset = turn.asset(focus.asset)
    return day_of(asset.last_measured) if asset and asset.last_measured and not focus.has_recording else ""


def _as_the_plant_has_it(call: Call, case: Case, asset: Asset) -> Reply:
    """A plant's finding has its own date, and follows a person's call. Those stand in place of the reading's."""
    finding = asset.findings[0]
    due = finding.due if isinstance(finding, PlantFinding) and call.tool == RUNNING else None
    reply = _invoked(replace(call, arguments=call.arguments | ({"due": due.date()} if due else {})), case=case)
    is_as_read = (finding.label, finding.severity) == (case.verdict.fault_label, case.verdict.severity)
    (action,) = statements_on(("action",), [AssetState.of(asset)])
    statements = [action if each.topic == "action" and finding.is_flagged else each for each in reply.statements]
    stands = f"{quoted(asset.name)} stands as {graded(finding.label, finding.severity)}"
    differs = said(Limit(f"By its history, tests and calls, {stands}, which its latest reading alone does not show."))
    is_worth_telling = not is_as_read and (finding.is_flagged or case.verdict.fault_label.is_alarm)
    return replace(reply, statements=differs * is_worth_telling + statements)


def _step(call: Call, state: State, turn: Turn) -> Step:
    focus = focus_of(call, state, turn)
    if call.tool == "search_manuals":
        # With the machine's tag in the query, another machine's manual does not answer.
        tags = pattern(ASSET_TAG).findall(call.asset or focus.asset or turn.names.machine)
        call = replace(call, arguments={"query": " ".join([call.arguments["query"], *tags])})
    whole = _case_for(call, focus, turn) if "case" in parameters_of(call.tool, injected=True) else None
    if whole is None and call.tool == "find_zone" and focus.plant and not call.arguments:
        raise MissingSettingError("", "asset")  # assumed limits would pass for the plant's own
    if whole is None:
        return Step(call, _invoked(call, batch=focus.plant))
    if call.tool == "write_report":
        return Step(call, _invoked(call, case=whole, writer=turn.writer, out=turn.out / f"report-{whole.key}"))
    point = call.point or (focus.point if call.tool in _AT_THE_OPEN_POINT else None)
    case = narrowed(whole, point) if point else whole
    standing = turn.asset(focus.asset) if call.tool in _FOR_TODAY and not (call.supposed or focus.file) else None
    reply = _as_the_plant_has_it(call, case, standing) if standing else _invoked(call, case=case)
    if case is not whole and (elsewhere := said(*verdict_elsewhere(whole, case))):
        if call.tool == RUNNING:
            return _step(replace(call, point=None), state, turn)
        is_sound = case.verdict.fault_label.is_clear
        # One sound point must not pass for a sound machine.
        if any(each.topic in ("fault", "action") for each in reply.statements):
            kept = [_NOTHING_HERE if each.topic == "action" and is_sound else each for each in reply.statements]
            reply = replace(reply, statements=[*kept, *elsewhere])
    is_open = (call.asset, focus.reading) == (turn.focus.asset, turn.focus.reading)
    places = [call.asset] if call.asset and not is_open else []
    places += [case.examination.results[0].signal.name] if case is not whole else []
    return Step(call, reply, Scope(tuple(places), tuple(in_words(call.supposed)), _measured_on(focus, turn)))


def _unfit(call: Call, error: ValidationError) -> VibdocError:
    name = str(error.errors()[0]["loc"][0])
    wanted = TOOLS[call.tool].args.get(name, {}).get("description")
    return VibdocError(f"I cannot do that without {wanted}." if wanted else "I cannot do that with those values.")


def act(state: State, turn: Turn) -> None:
    """An error is a result like any other, which the review reads."""
    call = turn.queue.pop(0)
    call = with_newer_reading(call, turn) if call.tool == RUNNING else call
    try:
        turn.steps.append(_step(call, state, turn))
    except VibdocError as error:
        turn.steps.append(Step(call, error=error))
    except ValidationError as error:
        turn.steps.append(Step(call, error=_unfit(call, error)))
    except OSError as error:
        turn.steps.append(Step(call, error=VibdocError(f"Cannot use {error.filename}: {error.strerror}.")))
