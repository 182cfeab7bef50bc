"""The plan for a message: the calls to begin with, and what is said where there is none."""

from datetime import datetime

from vibdoc.agent.catalogue import is_calculator
from vibdoc.agent.chat.calls import calls_for
from vibdoc.agent.chat.choosing import UNSURE
from vibdoc.agent.chat.clauses import is_question, is_statement
from vibdoc.agent.chat.clearance import (
    RUNNING,
    machine_meant,
    model_sees_danger,
    newer_reading,
    reported,
)
from vibdoc.agent.chat.entries import proposed
from vibdoc.agent.chat.lexicon import lexicon, pattern
from vibdoc.agent.chat.reading import requests_in, unused_figures
from vibdoc.agent.chat.safety import (
    UNNAMED_SIGN,
    Hazard,
    Symptom,
    calls_for_stop,
)
from vibdoc.agent.chat.turn import Call, Request, State, Turn
from vibdoc.core.wording import listed, quoted

_TALK = {
    "greeting": "Hello. Ask me about a machine's vibration, or say “help”.",
    "thanks": "You are welcome.",
    "remark": "Noted; that changes no setting.",
    "undo": "To take back the last correction, say “undo”.",
    "unknown": "No matter.",
}
MOST_OBSERVATIONS = 10  # of one machine
_GIVING_A_DEADLINE = ("advise", "assess_severity", "estimate_life", "summarise", "diagnose", "describe_asset")
_HOW_TO_CORRECT = "To correct one, say for instance “the speed was 1487 rpm” or “the bearing is a 6309”."
_ON_THE_PLANT = ("record", "configure")  # what a plant takes, after a yes
_OF_ANOTHER = pattern(r"\b(?:other|spare|sister|standby|old|last (?:year|month|time))\b")
_VERDICT = Request("diagnose", "", {})


def _last_resort(request: Request) -> Call:
    """The user's manuals may hold what no example foresaw."""
    return Call("search_manuals", {"query": request.text}, request.text, last_resort_of=request.intent)


def _talk(request: Request | None, turn: Turn) -> None:
    if request and request.is_observation:
        turn.notes.append("Noted; that changes no setting, but I will weigh it before I clear the machine to run.")
    else:
        turn.notes.append(_TALK.get(request.intent if request else "greeting", _TALK["remark"]))
    turn.notes += [_HOW_TO_CORRECT] if request and request.settings else []
    turn.awaited = turn.before.get("awaited")


def _observations(state: State, about: str | None, turn: Turn) -> dict[str, dict[str, str]]:
    """Those that the conversation holds, with this message's."""
    held, machine = state.get("observations", {}), machine_meant(about, turn)
    new = {request.text: datetime.now().isoformat() for request in turn.read if request.is_observation}
    return held | {machine: dict([*(held.get(machine, {}) | new).items()][-MOST_OBSERVATIONS:])} if new else held


def _queue(request: Request, about: str | None, message: str, turn: Turn) -> None:
    is_lost = request.intent == UNSURE and not (turn.changed or turn.proposed or any(each.calls for each in turn.read))
    is_background = is_statement(request.text) and (turn.warning or any(is_question(e.text) for e in turn.read))
    if unused := unused_figures(request, turn.read):
        turn.notes.append(f"I cannot calculate that: I have no use for {listed(list(map(quoted, unused)))}.")
    elif request.calls:
        turn.queue += request.calls
    elif request.intent in _ON_THE_PLANT and (entry := turn.proposed or proposed(request, about, message, turn)):
        turn.proposed = entry
    elif request.intent in lexicon().refusals:  # said whatever else is asked, so that nobody takes an order for done
        turn.notes.append(lexicon().refusals[request.intent])
    elif request.intent == UNSURE and is_question(request.text) and not is_lost:
        turn.requests.append(f"I did not understand {quoted(request.text)}.")
    elif (is_lost or request.intent in lexicon().beyond) and not is_background:
        turn.queue.append(_last_resort(request))


def _heed_reports(message: str, about: str | None, turn: Turn) -> None:
    """What the user has seen or measured comes before any deadline that the recording would give."""
    is_observing = any(request.is_observation for request in turn.read)
    if is_observing and turn.writer.composes and not calls_for_stop(turn.warning) and model_sees_danger(message, turn):
        turn.warning = Hazard(UNNAMED_SIGN)
    deadline = next((call for call in turn.queue if call.tool in _GIVING_A_DEADLINE), None)
    asset = deadline.asset if deadline else about or turn.focus.asset
    remarks = [
        each for each in turn.read if is_statement(each.text) and not (each.calls or each.intent in _ON_THE_PLANT)
    ]
    told = [each.clause for each in remarks if not _OF_ANOTHER.search(each.text)]
    speed_rpm = max((each.arguments.get("speed_rpm", 0) for each in told), default=0)
    is_newer = any(map(newer_reading, (*turn.clauses, *reported(asset, turn)) if deadline else told))
    is_calculation = any(is_calculator(call.tool) for call in turn.queue)
    if (is_newer or speed_rpm) and not is_calculation and RUNNING not in [call.tool for call in turn.queue]:
        arguments = {"speed_rpm": speed_rpm} if speed_rpm else {}
        turn.queue.insert(0, Call(RUNNING, arguments, asset=asset, aside=True, only_to_contradict=True))
    if deadline and deadline.tool in ("advise", "estimate_life") and is_observing and not is_newer:
        turn.warning = turn.warning or Symptom()


def plan(state: State, turn: Turn) -> State:
    state = state.copy()
    about = requests_in(state, turn)
    for request in turn.read:
        _queue(request, about, state["message"], turn)
    is_idle = not (turn.queue or turn.error or turn.proposed)
    _heed_reports(state["message"], about, turn)
    if is_idle:
        if turn.changed or (type(turn.warning) is Symptom and (about or turn.focus.has_recording)):
            turn.queue += calls_for(_VERDICT, about, turn)
        elif not (turn.warning or turn.notes or turn.requests):
            _talk(turn.read[-1] if turn.read else None, turn)
    about = about if turn.asset(about) else None
    return {
        "last_request": state.get("last_request"),
        "about": about,
        "observations": _observations(state, about, turn),
    }
