"""What each clause of a message asks for or warns of, read in the light of the others."""

from dataclasses import replace
from typing import Any

from vibdoc.agent.catalogue import TOOLS, is_calculator
from vibdoc.agent.chat.accounting import left_over, used_by
from vibdoc.agent.chat.calls import calls_for
from vibdoc.agent.chat.choosing import CANDIDATES, UNSURE, feasible_scores, request_of, with_bare_numbers
from vibdoc.agent.chat.clauses import is_question, is_statement, parts_of
from vibdoc.agent.chat.clearance import (
    RUNNING,
    is_observation,
)
from vibdoc.agent.chat.figures import numbers_in
from vibdoc.agent.chat.intents import classifier
from vibdoc.agent.chat.mentions import Mentions, read_mentions
from vibdoc.agent.chat.safety import (
    DANGEROUS_SCORE,
    LIKELIEST_BONUS,
    Caution,
    Doubt,
    Hazard,
    UnsafeWork,
    calls_for_stop,
    is_unsafe_work,
    observation_in,
    warning_by_likeness,
    warning_in,
)
from vibdoc.agent.chat.turn import Request, State, Turn

SHORTEST_REPORT = 3  # words
_ONLY_TELLING = (UNSURE, "remark", "hazard", "check_fault")


def _only_warns(request: Request) -> bool:
    """A report of a hazard, or a question on one that is supposed, has the warning as its whole answer."""
    warning = warning_in(request.text)
    if isinstance(warning, Hazard):
        return warning.supposed or not is_question(request.text)
    return warning is not None and not is_question(request.text) and not request.intent.startswith("advise")


def _danger(clause: Mentions, intent: str) -> float:
    """How like the examples of a hazard, or of unsafe work, a clause is."""
    scores = classifier().scores(clause)
    return scores[intent] + LIKELIEST_BONUS * (next(iter(scores)) == intent)


def _likeness(clause: Mentions) -> Caution | None:
    """What a question takes for granted counts only for a stop, and only if it outscores what the question asks."""
    if not (left_over(clause, ()).words or any("heat" in term.gives for term in clause.terms)):
        return None  # plain words tell of no danger
    if (observed := observation_in(clause.text)) == clause.text:
        return None if is_question(clause.text) else warning_by_likeness(clause.text, _danger(clause, "hazard"))
    score = _danger(read_mentions(observed), "hazard")
    asked = feasible_scores(clause, classifier()).values() if is_question(clause.text) else ()
    return warning_by_likeness(observed, score) if score >= max([DANGEROUS_SCORE, *asked]) else None


def _caution(clause: Mentions, turn: Turn) -> Caution | None:
    """A statement is weighed as a hazard whatever else it is more like, and so is each part of a clause."""
    parts = [read_mentions(part, turn.names) for part in parts_of(clause.text)]
    told = [part for part in parts if len(parts) > 1 and len(part.outline.split()) >= SHORTEST_REPORT]
    if is_unsafe_work(clause.text, max(_danger(each, "unsafe_work") for each in (clause, *told))):
        return UnsafeWork()
    stops = (_likeness(part) for part in told if is_statement(part.text))
    return next(filter(calls_for_stop, stops), None) or _likeness(clause)


def _requests(state: State, turn: Turn) -> list[Request]:
    """Each clause may follow up the one before it. `state` is left with the last that asks for a tool."""
    requests = []
    for clause in turn.clauses:
        request, caution = request_of(clause, state, turn), _caution(clause, turn)
        if isinstance(caution, Doubt) and (request.intent not in _ONLY_TELLING or not is_statement(clause.text)):
            caution = None  # a slight likeness counts only where the clause is like nothing else
        turn.warning = max(filter(None, (turn.warning, caution)), key=calls_for_stop, default=None)
        request = replace(request, is_caution=bool(caution or warning_in(clause.text)))
        if calls_for_stop(caution) or _only_warns(request):
            request = replace(request, intent="remark", form="", others=())
        requests.append(request)
        if request.intent in TOOLS:
            arguments = {name: value for name, value in request.arguments.items() if name != "numbers"}
            asked = {"intent": request.intent, "form": request.form, "text": request.text}
            state["last_request"] = asked | {"arguments": arguments}
    return requests


def _asked(requests: list[Request]) -> list[Request]:
    """Beside a question, a statement is background unless it plainly asks for something else, and gives no figure."""
    asked = [request for request in requests if request.intent in TOOLS]
    questions = [request for request in requests if is_question(request.text)]
    if not questions:
        return asked

    is_a_calculation = any(each.intent in TOOLS and is_calculator(each.intent) for each in questions)

    def is_background(request: Request) -> bool:
        gives_figures = is_a_calculation and numbers_in(request.text)
        return request.score <= 0 or bool(gives_figures) or request.intent in [each.intent for each in questions]

    return [request for request in asked if not (is_statement(request.text) and is_background(request))]


def _with(request: Request, beside: dict[str, Any]) -> Request:
    """A fault that is stated beside a question is taken for granted in it too."""
    arguments = beside | request.arguments
    if "faults" in beside and request.intent != "check_fault":
        arguments["faults"] = list(dict.fromkeys([*arguments["faults"], *beside["faults"]]))
    return replace(request, arguments=arguments)


def _with_calls(requests: list[Request], state: State, turn: Turn) -> tuple[list[Request], str | None]:
    """The requests with the calls of those that ask for something, and the asset that was last spoken of."""
    asked = _asked(requests)
    # What is said beside a question, such as "it is a 90 kW", gives it arguments.
    beside = {name: value for each in requests if each not in asked for name, value in each.arguments.items()}
    told = " ".join(each.text for each in requests if each not in asked)
    about, planned = beside.get("assets", [state.get("about")])[0], []
    for request in requests:
        if request in asked:
            in_context = replace(_with(request, beside), beside=told)
            request = replace(request, calls=tuple(calls_for(in_context, about, turn)))
            about = request.arguments.get("assets", [about])[-1]
        planned.append(request)
    # The readings of a balancing run are no report on the machine.
    taken = {number for request in planned for call in request.calls for number in call.numbers}
    observing = [not taken & numbers_in(each.text) and is_observation(each, turn) for each in planned]
    return [replace(each, is_observation=flag) for each, flag in zip(planned, observing, strict=True)], about


def unused_figures(request: Request, requests: list[Request]) -> list[str]:
    """What a calculation would leave out, of its own clause and of the statements beside it."""
    if not any(is_calculator(call.tool) for call in request.calls[:1]):
        return []
    clauses = [each.clause for each in requests if each is request or not each.calls]
    figures = [figure for clause in clauses for figure in left_over(clause, used_by(request)).figures]
    return [
        figure for figure in figures if numbers_in(figure) and figure not in request.clause.arguments.get("assets", ())
    ]


def _whole(turn: Turn) -> Mentions:
    return read_mentions(" ".join(each.text for each in turn.read), turn.names)


def _as_one_question(state: State, turn: Turn) -> list[Request]:
    """The message as a single question, where its last part alone says too little, as "Too late?" does."""
    if len(turn.read) < 2 or turn.read[-1].intent != UNSURE or turn.warning or any(each.calls for each in turn.read):
        return []
    requests, _ = _with_calls([request_of(_whole(turn), state, turn)], state, turn)
    return requests if requests[0].calls else []


def _as_one_calculation(state: State, turn: Turn) -> list[Request]:
    """The message as a single question, where only that gives a calculator all of its numbers."""
    used = used_by(*turn.read)
    has_spare = any(numbers_in(figure) for each in turn.read for figure in left_over(each.clause, used).figures)
    if not has_spare or len(turn.read) < 2 or turn.chosen or turn.warning or RUNNING in [e.intent for e in turn.read]:
        return []
    whole = _whole(turn)
    scores = feasible_scores(whole, classifier())
    for intent in list(scores)[:CANDIDATES] if len(numbers_in(whole.text)) > 1 else ():
        if intent in TOOLS and is_calculator(intent):
            request = Request(intent, whole.text, with_bare_numbers(whole, intent), clause=whole)
            request = replace(request, calls=tuple(calls_for(request, state.get("about"), turn)))
            if (request.calls[0].numbers or "numbers" in request.arguments) and not unused_figures(request, [request]):
                return [request]
    return []


def requests_in(state: State, turn: Turn) -> str | None:
    """Fills `turn.read`, and gives the asset that was last spoken of. `state` is left with the last request."""
    turn.read, about = _with_calls(_requests(state, turn), state, turn)
    turn.read = _as_one_calculation(state, turn) or _as_one_question(state, turn) or turn.read
    return about
