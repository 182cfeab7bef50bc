"""Reading a tool's result or error: what of it to say, what to ask the user, and which tool to call next."""

import re
from dataclasses import replace

from vibdoc.agent.catalogue import TOOLS, needs_case
from vibdoc.agent.chat.accounting import covers
from vibdoc.agent.chat.acting import focus_of
from vibdoc.agent.chat.arguments import by_words
from vibdoc.agent.chat.calls import QUERY, calls_for
from vibdoc.agent.chat.changing import lacking_in
from vibdoc.agent.chat.choosing import UNSURE, model_choice
from vibdoc.agent.chat.clearance import RUNNING, earned
from vibdoc.agent.chat.focus import Focus
from vibdoc.agent.chat.lexicon import lexicon, pattern, tool_of
from vibdoc.agent.chat.mentions import read_mentions
from vibdoc.agent.chat.turn import Call, Request, State, Step, Turn
from vibdoc.core.errors import MissingSettingError, VibdocError
from vibdoc.core.numbers import NUMBER, parse_number
from vibdoc.diagnosis.hypothesis import Support
from vibdoc.kb.chunks import Chunk
from vibdoc.tools.faults import FaultCheck
from vibdoc.tools.interface import said
from vibdoc.tools.plant_evidence import AssetState, OpenWork
from vibdoc.tools.query_evidence import FindingRow, Record
from vibdoc.tools.work import Parts

_NOT_FOUND = {
    UNSURE: "I did not understand that for certain, or cannot do it. Choose what you mean, or put it another way.",
    "search_manuals": "That is not in your manuals, as far as I can find.",
    "search_knowledge": "The knowledge base and your manuals have nothing on that.",
}
MOST_OF_AN_ASIDE = 3
_ASKING_BACK = ("diagnose", "check_fault", "list_checks")  # for a setting that the verdict lacks
_LIMIT_NAMES = (r"trip|danger|shut ?down", r"alarm|alert|warning")


def _next(turn: Turn, *calls: Call) -> None:
    done = [(step.call.tool, step.call.arguments, step.call.asset) for step in turn.steps]
    turn.queue[:0] = [call for call in calls if (call.tool, call.arguments, call.asset) not in done]


def _try_another(step: Step, state: State, turn: Turn) -> bool:
    """A language model reads the failure, and may pick another tool. Its arguments still come from the clause."""
    call = step.call
    failure = f"The tool {call.tool} failed: {step.error or 'it found nothing.'}"
    chosen = model_choice(turn, call.clause, list(map(tool_of, call.others)), failure)
    if chosen in (None, UNSURE):
        return False
    clause = next((each for each in turn.clauses if each.text == call.clause), read_mentions(call.clause))
    waiting, about = len(turn.queue), call.asset or state.get("about")
    _next(turn, *calls_for(Request(chosen or "", call.clause, clause.arguments), about, turn))
    return len(turn.queue) > waiting  # its choice may come to a call that has failed already


def _without_own_flags(message: str, tool: str) -> str:
    """A field test names its flags, for which the chat has what each one means."""
    for name, described in TOOLS[tool].args.items():
        if meaning := re.split(r", as | \(", described.get("description", ""))[0]:
            flag = "--rpm" if name == "speed_rpm" else f"--{name.replace('_', '-')}(?![\\w-])"
            message = re.sub(flag, meaning, re.sub(f" (?:with|as) {flag}", "", message))
    return message


def _after_error(step: Step, error: VibdocError, state: State, turn: Turn) -> None:
    call, before = step.call, Focus.of_state(turn.before)
    if isinstance(error, MissingSettingError):
        turn.awaited = turn.awaited or error.setting
        turn.requests += filter(None, [re.split(r"(?<=\.) (?:Give|Choose) ", str(error))[0]])
        if error.setting == "file" and "search_knowledge" in call.others:  # it may be meant in general
            _next(turn, Call("search_knowledge", {"query": call.clause}, call.clause, aside=True))
    elif turn.changed and needs_case(call.tool) and not _opens(turn):
        # A correction that cannot be used must not break what worked before it.
        turn.focus, turn.notes, turn.queue = before, [], []
        turn.refuse(f"{error} Nothing was changed.")
    elif not _try_another(step, state, turn):
        turn.refuse(_without_own_flags(str(error), call.tool))
        if turn.asset(call.asset) and needs_case(call.tool):
            _next(turn, Call("describe_asset", asset=call.asset, aside=True))


def _opens(turn: Turn) -> bool:
    try:
        return bool(turn.case(turn.focus).examination)
    except VibdocError:
        return False


def _after_nothing(step: Step, state: State, turn: Turn) -> None:
    call = step.call
    reason = call.last_resort_of or call.tool
    if reason != "search_knowledge" or not _try_another(step, state, turn):
        turn.notes.append((_NOT_FOUND | lexicon().beyond).get(reason, _NOT_FOUND[UNSURE]))
    if reason == "search_manuals" and not (
        turn.queue or turn.steps[1:] or lexicon().cues["manual"].search(call.clause)
    ):
        _next(turn, replace(call, tool="search_knowledge", aside=True))


def _limits_in(passage: str, question: str) -> list[float]:
    """The velocities in a manual's passage: the one that the question names, or else all."""
    found = re.findall(rf"([^\d]*)({NUMBER}) ?mm/s", passage)
    names = [pattern(words) for words in _LIMIT_NAMES if pattern(words).search(question)]
    named = [number for before, number in found if any(name.search(before[-20:]) for name in names)]
    return [parse_number(number.replace(",", ".")) for number in named or [number for _, number in found]]


def _against_the_manual(step: Step, passage: str, turn: Turn) -> None:
    """A limit that the manual gave becomes the argument of the question whether the machine is above it."""
    limits = _limits_in(passage, step.call.clause)
    asking = next((call for call in turn.queue if call.tool == "find_zone"), step.call)
    sides = by_words("check_limit", asking.clause)
    if limits and (sides or asking is not step.call):
        turn.queue = [call for call in turn.queue if call is not asking]
        turn.statements = [each for each in turn.statements if each not in step.reply.statements or "mm/s" in each.text]
        side = sides if len(limits) == 1 else {}
        _next(turn, *(replace(asking, tool="check_limit", arguments={"velocity_mm_s": at} | side) for at in limits))


def _follow_on(step: Step, state: State, turn: Turn) -> State:
    call, evidence = step.call, [statement.evidence for statement in step.reply.statements]
    first = evidence[0]
    if isinstance(first, Chunk) and first.own:
        _against_the_manual(step, " ".join(each.text for each in evidence if isinstance(each, Chunk)), turn)
    for parts in [each for each in evidence if isinstance(each, Parts) and each.needed][:1]:
        queries = [{"query": f"stores number or part number for the {name}"} for name in parts.bearings]
        _next(turn, *(Call("search_manuals", query, asset=call.asset, aside=True) for query in queries))
    if call.tool == RUNNING and not call.aside and (asset := turn.asset(call.asset)) and asset.forecast:
        _next(turn, Call("forecast_asset", asset=call.asset, aside=True))
    if call.tool in _ASKING_BACK and turn.focus.has_recording and not (call.supposed or turn.awaited):
        lacking = lacking_in(turn, focus_of(call, state, turn))
        turn.awaited = lacking if call.tool != "check_fault" or lacking == "rpm" else None
    return (
        {"about": first.asset}
        if call.tool == QUERY and isinstance(first, AssetState | FindingRow | OpenWork | Record)
        else {}
    )


def review(state: State, turn: Turn) -> State:
    step = turn.steps[-1]
    statements = step.reply.statements
    if step.call.only_to_contradict and statements and isinstance(check := statements[0].evidence, FaultCheck):
        statements = [] if check.outcome == Support.SUPPORTED else statements[:1]
    is_guess = step.call.tool == "search_knowledge" and step.call.aside and not turn.steps[0].reply.statements
    if (is_guess or step.call.last_resort_of) and not covers(statements, read_mentions(step.call.clause)):
        statements = []
    if statements and step.call.last_resort_of in lexicon().beyond:
        turn.notes.append("I cannot answer that myself. This is the nearest passage in your manuals.")
    statements = earned(statements, step.call, turn)
    statements = statements[:MOST_OF_AN_ASIDE] if step.call.aside else statements
    if statements or step.reply.report:
        turn.statements += said(step.scope) + statements if step.scope else statements
        return _follow_on(step, state, turn) if statements else {}
    if step.error and not step.call.aside:
        _after_error(step, step.error, state, turn)
    elif not step.call.aside:
        _after_nothing(step, state, turn)
    return {}
