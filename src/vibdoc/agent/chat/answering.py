"""The answer to a message: safety first, then the tools' statements as claims, then what is still needed."""

import re
from dataclasses import replace
from typing import Any

from vibdoc.agent.catalogue import declarations_of
from vibdoc.agent.chat.accounting import LeftOver, is_used, left_over, text_of, used_by
from vibdoc.agent.chat.answer import Answer
from vibdoc.agent.chat.calls import QUERY
from vibdoc.agent.chat.clearance import SOFTENING, NoClearance, calls_it_sound, is_outranking, machine_meant
from vibdoc.agent.chat.lexicon import lexicon
from vibdoc.agent.chat.safety import UNNAMED_SIGN, Hazard, Symptom, calls_for_stop, is_all_clear
from vibdoc.agent.chat.turn import Request, State, Turn
from vibdoc.agent.writers import Brief
from vibdoc.core.evidence import Statement
from vibdoc.core.wording import listed, quoted
from vibdoc.recordings.settings import SETTINGS, without_flags
from vibdoc.tools.interface import ByNumber, Reply, said

_REQUESTS = {
    "rate_hz": "What is the sample rate? Answer for instance “25.6 kHz”.",
    "rpm": "What is the shaft speed? Answer for instance “1480 rpm”.",
    "bearing": "Which bearing is it? Answer for instance “bearing 6205”, or “orders 3.58, 5.42, 2.36, 0.40”.",
    "channel": "Which channel shall I use? Answer with its name or number.",
    "unit": "What is the unit of the samples? Answer for instance “g”.",
    "baseline": "Which file is the earlier recording?",
    "file": "Which recording shall I look at?",
    "asset": "Which machine do you mean?",
    "batch": "That cannot be told without a plant's history. Which folder holds the results of `vibdoc batch`?",
}
_REQUESTS_ON_WEB = {
    "baseline": "Add the earlier recording on the page, and ask again.",
    "file": "Which recording shall I look at? Open one on the page.",
    "batch": "That cannot be told without the machine's history. Add more of its readings first.",
}
_BY_STATE = (None, "machines", "findings", "work", "parts")  # the listings that a state or an order narrows
_HOW_TO_WITHDRAW = "If there is no danger, say “false alarm” or “it has been inspected”."
_HOW_TO_CLEAR = "Once that has been checked and is harmless, say “all clear”."


def _request(setting: str, on_web: bool) -> str:
    known = _REQUESTS | (_REQUESTS_ON_WEB if on_web else {})
    return known.get(setting) or (f"What is the {SETTINGS[setting].title.lower()}?" if setting in SETTINGS else "")


def _safety(state: State, turn: Turn) -> tuple[list[Statement], dict[str, str]]:
    """What to say first, and the hazards that stand. One stands until the user withdraws it."""
    hazards = dict(state.get("hazards", {}))
    machine = machine_meant(state.get("about"), turn)
    if not isinstance(turn.warning, Hazard) and machine not in hazards:
        machine = ""  # one that was reported of no machine in particular may be this one's
    if isinstance(turn.warning, Hazard) and not turn.warning.supposed and not is_all_clear(state["message"]):
        turn.requests += [_HOW_TO_WITHDRAW] if turn.warning.sign == UNNAMED_SIGN else []
        return said(turn.warning), hazards | {machine: turn.warning.sign}
    if machine in hazards and is_all_clear(state["message"]):
        turn.notes = [f"I no longer count the report of {hazards.pop(machine)}."]
        return [], hazards
    if machine in hazards:
        turn.requests.append(_HOW_TO_WITHDRAW)
        return said(Hazard(hazards[machine], earlier=True)), hazards
    return said(turn.warning) if turn.warning else [], hazards


def _for_page(text: str) -> str:
    """With no flag, and with a file's name in place of its path."""
    return re.sub(r"(?<!\S)(?:[A-Z]:)?(?:[/\\][^/\\:]+?)+[/\\](?=[^/\\]+\.\w)", "", without_flags(text))


def _observations(state: State, turn: Turn) -> dict[str, dict[str, str]]:
    """Those that still stand. An all-clear withdraws them, as it does a hazard."""
    held, withdrawn = state.get("observations", {}), (machine_meant(state.get("about"), turn), "")
    if not is_all_clear(state["message"]):
        return held
    if any(machine in turn.before.get("observations", {}) for machine in withdrawn):
        turn.notes = ["I no longer count what you reported."]
    return {machine: own for machine, own in held.items() if machine not in withdrawn}


def _not_used(statements: list[Statement], turn: Turn) -> list[str]:
    """A note on what the answer has taken no account of."""
    used = used_by(*turn.read) | {
        name for step in turn.steps for name in step.call.arguments.keys() & {"velocity_mm_s"}
    }
    lefts = [left_over(each.clause, used, each.intent) for each in turn.read if each.intent not in lexicon().refusals]
    unused = sum(lefts, LeftOver()).worth_telling(text_of(statements))
    return [f"Not used: {listed(list(map(quoted, unused)))}."] if unused and statements else []


def _as_read(request: Request, turn: Turn) -> str:
    """Its title, with the terms that its calls use. A number that could have gone elsewhere has its argument's name."""
    call = next((each for each in request.calls if not each.aside), request.calls[0])
    used = used_by(replace(request, calls=tuple(replace(each, numbers=frozenset()) for each in request.calls)))
    clauses = [each.clause for each in turn.read if each is request or not each.calls]
    words = [term.words for clause in clauses for term in clause.terms if is_used(term, used)]
    words += [call.asset] if call.asset and not any("assets" in each.arguments for each in clauses) else []
    for name in declarations_of(call.tool, ByNumber):
        if value := call.arguments.get(name):
            values = [str(each).removesuffix(".0") for each in (value if isinstance(value, list) else [value])]
            words.append(f"{name.replace('_', ' ')} {' and '.join(values)}")
    fixed = lexicon().forms.get(request.form, {})
    words[:0] = [
        call.arguments[name]
        for name in ("about", "state", "order")
        if call.tool == QUERY and name in call.arguments and name not in fixed and fixed.get("about") in _BY_STATE
    ]
    title = (
        lexicon().titles.get(request.form if call.tool == request.intent and fixed else call.tool)
        or lexicon().titles[request.intent]
    )
    title = "Side by side" if call.tool == "describe_asset" and len(request.calls) > 1 else title
    return f"{title} ({', '.join(dict.fromkeys(words))})" if words else title


def _understood(turn: Turn) -> str:
    answered = {step.call.clause for step in turn.steps}
    return "; ".join(dict.fromkeys(_as_read(each, turn) for each in turn.read if each.calls and each.text in answered))


def _alternatives(turn: Turn) -> dict[str, str]:
    """The next likeliest readings of the last clause: each title, with the message that asks for it."""
    if turn.proposed:
        return {"Yes": "yes", "No": "no"}
    last = turn.read[-1] if turn.read else None
    titles = [lexicon().titles[intent] for intent in last.others] if last else []
    said = ". ".join(each.text.rstrip(".") for each in turn.read if each is last or not each.calls)
    return {title: f"{title}: {said}" for title in titles}


def _each_once(statements: list[Statement]) -> list[Statement]:
    """No sentence twice on the same machine or point."""
    once: dict[tuple[str, str], Statement] = {}
    scope = ""
    for statement in statements:
        scope = statement.text if statement.topic == "scope" else scope
        once.setdefault((scope, statement.text), statement)
    return list(once.values())


def _charts(replies: list[Reply]) -> dict[str, dict[str, Any]]:
    """The same view of a further point gets a number."""
    charts: dict[str, dict[str, Any]] = {}
    for name, chart in (each for reply in replies for each in reply.charts.items()):
        charts[f"{name}-{len(charts) + 1}" if name in charts else name] = chart.to_json()
    return charts


def answer(state: State, turn: Turn) -> State:
    observations = _observations(state, turn)
    warnings, hazards = _safety(state, turn)
    urgent = any(calls_for_stop(each.evidence) for each in warnings)
    kept = [
        each
        for each in turn.statements
        if not ((urgent and each.topic in SOFTENING) or (warnings and calls_it_sound(each) and not is_outranking(each)))
    ]
    refusals = [each.evidence for each in kept if isinstance(each.evidence, NoClearance) and each.evidence.unweighed]
    if refusals or any(map(is_outranking, kept)):  # each says all that a symptom's warning would
        warnings = [each for each in warnings if not isinstance(each.evidence, Symptom)]
        turn.requests += [_HOW_TO_CLEAR] if observations and refusals else []
    # The chat asks for a setting in its own words.
    kept = [each for each in kept if not (turn.awaited and "--" in each.text)]
    kept = [
        replace(each, text=without_flags(each.text)) if turn.on_web and each.topic != "knowledge" else each
        for each in kept
    ]
    statements = warnings + _each_once(kept)
    notes = list(dict.fromkeys(turn.notes))
    turn.requests[:0] = [] if warnings or refusals else _not_used(kept, turn)
    requests = [*dict.fromkeys(turn.requests), *([_request(turn.awaited, turn.on_web)] if turn.awaited else [])]
    if urgent or any(map(is_outranking, statements[:1])):
        notes, requests = [], [*notes, *requests]
    rewords_verdict = turn.writer.name == "lora" and any(each.evidence.kind == "verdict" for each in statements)
    case = turn.case(turn.focus) if rewords_verdict and turn.focus.has_recording else None
    replies = [step.reply for step in turn.steps]
    turn.answer = Answer(
        number=state["number"],
        message=state["message"],
        understood="" if urgent else _understood(turn),
        alternatives={} if urgent else _alternatives(turn),
        notes=notes,
        claims=turn.writer.facts(Brief(statements, case=case)) if statements else [],
        requests=[_for_page(request) if turn.on_web else request for request in requests if request],
        tools=list(
            dict.fromkeys(step.call.tool for step in turn.steps if step.reply.statements or not step.call.aside)
        ),
        evidence={statement.evidence.id: statement.evidence for statement in statements},
        charts=_charts(replies),
        report=next((reply.report.path for reply in replies if reply.report), None),
        awaited=turn.awaited,
        error=None if statements or not turn.error else _for_page(turn.error) if turn.on_web else turn.error,
        urgent=urgent,
        changed=turn.changed,
        wrote_to_plant=turn.wrote_to_plant,
        statements=statements,
    )
    stored: State = {
        "awaited": turn.awaited,
        "proposed": turn.proposed,
        "hazards": hazards,
        "observations": observations,
        "said": turn.answer.text,
        "answer": turn.answer.to_stored(),
    }
    if not turn.answer.changed:
        stored["earlier_settings"] = turn.before.get("earlier_settings", [])
    if turn.awaited and not turn.steps:
        stored["question"] = turn.before.get("question", "")
    return turn.focus.to_state() | stored
