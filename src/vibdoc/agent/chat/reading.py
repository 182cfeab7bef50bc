"""What each clause of a message asks for or warns of, read in the light of the others."""

from dataclasses import replace
from typing import Any

from vibdoc.agent.catalogue import TOOLS, is_calculator
from vibdoc.agent.chat.accounting import left_over, used_by
from vibdoc.agent.chat.calls import calls_for
from vibdoc.agent.chat.choosing import CANDIDATES, UNSURE, feasible_scores, request_of, with_bare_numbers
from vibdoc.agent.chat.clauses import is_question, is_report, is_statement
from vibdoc.agent.chat.clearance import RUNNING, is_observation
from vibdoc.agent.chat.danger import DANGEROUS, DOUBTFUL, danger_of
from vibdoc.agent.chat.figures import numbers_in
from vibdoc.agent.chat.intents import classifier
from vibdoc.agent.chat.mentions import Mentions, read_mentions
from vibdoc.agent.chat.safety import Hazard, calls_for_stop, warning_in
from vibdoc.agent.chat.turn import Request, State, Turn


def _only_warns(request: Request, turn: Turn) -> bool:
    """A report of a danger, or a question on one that is supposed, has the warning as its whole answer."""
    warning = warning_in(request.text)
    if calls_for_stop(turn.warning):
        return danger_of(request.clause) >= DANGEROUS or (calls_for_stop(warning) and not is_question(request.text))
    return isinstance(warning, Hazard) and warning.supposed and request.intent not in TOOLS


def _requests(state: State, turn: Turn) -> list[Request]:
    """Each clause may follow up the one before it. `state` is left with the last that asks for a tool."""
    requests = []
    for clause in turn.clauses:
        is_caution = bool(warning_in(clause.text)) or danger_of(clause) >= DOUBTFUL
        request = replace(request_of(clause, state, turn), is_caution=is_caution)
        if _only_warns(request, turn):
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
    if any(request.intent == "record" for request in requests):  # what is stated beside an entry is its content
        return [request for request in asked if not is_report(request.text)]
    if not questions:
        return asked

    is_a_calculation = any(each.intent in TOOLS and is_calculator(each.intent) for each in questions)

    def is_background(request: Request) -> bool:
        gives_figures = is_a_calculation and numbers_in(request.text)
        return not request.is_plain or bool(gives_figures) or request.intent in [each.intent for each in questions]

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
    """The message as a single request, where no part says enough alone, as "Too late?" does not."""
    is_lost = len(turn.read) > 1 and all(each.intent in (UNSURE, "remark") for each in turn.read)
    if not is_lost or calls_for_stop(turn.warning):
        return []
    whole = replace(request_of(_whole(turn), state, turn), is_caution=any(each.is_caution for each in turn.read))
    requests, _ = _with_calls([whole], state, turn)
    return requests if requests[0].intent not in (UNSURE, "remark") else []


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
