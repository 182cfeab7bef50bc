"""An entry in a plant's log, or an edit of a machine: proposed in full, made after a yes, and taken back by undo."""

import re
from datetime import datetime
from pathlib import Path
from typing import Any

from vibdoc.agent.chat.edits import Edit, make, reverse_of
from vibdoc.agent.chat.horizon import day_behind
from vibdoc.agent.chat.lexicon import pattern
from vibdoc.agent.chat.mentions import Mentions, read_mentions
from vibdoc.agent.chat.set_ups import bearing_in, limit_in, names_a_limit
from vibdoc.agent.chat.terms import COMPONENTS
from vibdoc.agent.chat.turn import Request, State, Turn
from vibdoc.core.errors import VibdocError
from vibdoc.core.labels import Condition
from vibdoc.core.wording import quoted
from vibdoc.detectors.registry import LABELS
from vibdoc.plant.plant import Plant
from vibdoc.plant.records import Asset, EventKind
from vibdoc.reports.cover import day_of

Entry = dict[str, Any]  # the plant's folder, its words, and an `Edit` or the arguments of `Plant.record`
_YES = pattern(r"(?:yes|yep|yeah|y|ok|confirm\w*|correct|do it|go ahead|record it)(?:\W+please)?\W*")
_NO = pattern(r"(?:no|nope|n|cancel|do not|don't|never ?mind)\W*")
_DISMISSING = pattern(
    r"dismiss|reject|no fault|healthy|false (?:alarm|call|positive)|found nothing|nothing (?:was )?found"
)
_CALLING = pattern(
    r"\bcall\b|confirm|(?:up|down|re)grade|severity|overrule|reclassif|re(?:name|label)"
    r"|^(?:mark|make|change)\b(?!.* as \w+ed\b)"
)
_AGREEING = pattern(r"\bconfirm\b")
_ORDER = pattern(r"\b(?:job|order|wo|sap)(?: no\.?| number)? #?(\d{4,})\b")
_REOPENING = pattern(r"\bre-?open|reinstate|restore|\bun-?dismiss")
_REGRADING = pattern(r"\b(?:to|it|as) (minor|moderate|severe)\b")
_KINDS = {
    EventKind.COMMENT: pattern(r"\b(?:an?|this) (?:note|comment)\b|^(?:note|comment)\b"),
    EventKind.ACKNOWLEDGE: pattern(r"acknowledge"),
    EventKind.REPAIR: pattern(
        r"repair|replaced|changed|bearing change|new bearing|fitted|aligned|balanced|greased|tightened"
        r"|fixed|rebuilt|overhaul|done|complete|finished|cleaned|swapped|renewed|tensioned|replacement|new belts"
    ),
    EventKind.INSPECTION: pattern(r"inspect|had a look|looked at"),
}
_NOT_YET = pattern(r"\b(?:will|not|never|going to|tomorrow|next|once|when|reschedule|move|push|bring)\b|n't")


def _call_in(request: Request, standing: Asset | None) -> tuple[str, Entry] | None:
    """A person's call on the finding, in words and as arguments."""
    if _REOPENING.search(request.text):  # it speaks of a dismissal, and asks for the opposite
        return None
    if _DISMISSING.search(request.text):
        return "that the finding is dismissed", {"kind": "call", "found": str(Condition.HEALTHY)}
    new = read_mentions(re.split(r"\bcall\b", request.text)[-1]).arguments.get("faults")  # "not A, call it B"
    named = new or request.clause.arguments.get("faults", ())
    faults = [each for each in named if each in LABELS and each not in COMPONENTS]
    grade = _REGRADING.search(request.text)
    if standing and standing.label.is_alarm and not (faults or grade) and _AGREEING.search(request.text):
        faults = [str(standing.label)]
    if not (_CALLING.search(request.text) and (len(faults) == 1 or (grade and not faults))):
        return None
    words = [LABELS[fault].phrase for fault in faults] + ([grade[1].lower()] if grade else [])
    call = {"kind": "call", "found": faults[0] if faults else None, "severity": grade[1].lower() if grade else None}
    return f"your call, {', '.join(words)}", call


def _entry_in(request: Request, message: str, standing: Asset | None) -> tuple[str, Entry] | None:
    kind = next((kind for kind, words in _KINDS.items() if words.search(message)), None)
    if kind != EventKind.COMMENT and (call := _call_in(request, standing)):
        return call
    if kind is None or (kind == EventKind.REPAIR and _NOT_YET.search(message)):
        return None
    words = {EventKind.ACKNOWLEDGE: "an acknowledgement", EventKind.INSPECTION: "an inspection"}
    return words.get(kind, f"a {kind}"), {"kind": str(kind)}


def _machine_meant(clauses: list[Mentions], asset: str | None, plant: Plant, turn: Turn) -> str:
    named = [name for clause in clauses for name in clause.arguments.get("assets", ())]
    if len(set(named)) > 1 or not (asset := next(iter(named), asset or turn.focus.asset)):
        raise VibdocError("Nothing was recorded. Say it again for one machine, by its name.")
    return plant.asset(asset).name


def _proposed_edit(words: str, edit: Edit, plant: Plant, turn: Turn) -> Entry:
    if not edit["after"]:
        raise VibdocError(f"There is no need to set {words}: that is so already.")
    turn.requests.append(f"Shall I set {words}? Its readings are judged again. Say “yes” or “no”.")
    return {"plant": str(plant.folder.resolve()), "words": words, "edit": edit}


def proposed_bearing(clause: Mentions, asset: str | None, turn: Turn) -> Entry:
    """The correction of one bearing of a plant's machine, which the answer puts to the user."""
    plant = Plant(turn.focus.plant or "")
    return _proposed_edit(*bearing_in(clause, plant, _machine_meant([clause], asset, plant, turn)), plant, turn)


def proposed(request: Request, asset: str | None, message: str, turn: Turn) -> Entry | None:
    """The entry or the limit that a request asks for, which the answer puts to the user. None if there is none."""
    if not turn.focus.plant:
        return None
    plant, clauses = Plant(turn.focus.plant), [each.clause for each in turn.read if not each.calls]
    if request.intent == "configure" and (
        named := next((each for each in clauses if "bearing" in each.settings), None)
    ):
        return proposed_bearing(named, asset, turn)
    if request.intent == "configure":
        limit = names_a_limit(request.clause) and limit_in(
            request.clause, plant, _machine_meant(clauses, asset, plant, turn)
        )
        return _proposed_edit(*limit, plant, turn) if limit else None
    if not (found := _entry_in(request, message, turn.asset(asset or turn.focus.asset))):
        return None
    name, (what, arguments) = _machine_meant(clauses, asset, plant, turn), found
    point = next(iter(request.clause.arguments.get("points", ())), "")
    day = day_behind(message) if arguments["kind"] in (EventKind.REPAIR, EventKind.INSPECTION) else None
    words = f"{what}, for {quoted(name)}{f' at {quoted(point)}' if point else ''}, on {day_of(day or datetime.now())}"
    if order := _ORDER.search(message):
        words, arguments = f"{words}, under the order {quoted(order[1])}", arguments | {"order": order[1]}
    turn.requests.append(f"Shall I record {words}, with your message as its note? Say “yes” or “no”.")
    arguments |= {"asset": name, "point": point, "text": message, "time": day and day.isoformat()}
    return {"plant": str(turn.focus.plant.resolve()), "words": words, "arguments": arguments}


def settled(state: State, turn: Turn) -> State | None:
    """What a yes or a no to the last answer's proposal changes. None for any other message, which drops it."""
    entry, message = state.get("proposed"), state["message"].strip()
    if not entry and not state.get("awaited") and message.casefold().strip(".!") in ("yes", "no"):
        turn.notes.append("Nothing is waiting for a yes or a no.")
        return {}
    if entry and _NO.fullmatch(message):
        turn.notes.append("Nothing was recorded.")
        return {}
    if not (entry and _YES.fullmatch(message) and turn.focus.plant == Path(entry["plant"])):
        return None
    plant, entry = Plant(entry["plant"]), entry | {"earlier": state.get("recorded")}
    if "edit" not in entry:
        time = entry["arguments"]["time"]
        entry["event"] = plant.record(**entry["arguments"] | {"time": time and datetime.fromisoformat(time)}).id
    elif not make(plant, entry["edit"]):
        raise VibdocError("That has been changed since I asked, so I leave it. Say it again.")
    turn.notes.append(f"{'Set' if 'edit' in entry else 'Recorded'}: {entry['words']}. Say “undo” to take that back.")
    turn.wrote_to_plant = True
    return {"recorded": entry}


def taken_back(entry: Entry, turn: Turn) -> State:
    """Takes back that alone, if the plant still holds it. The one before it is next."""
    plant = Plant(entry["plant"])
    try:
        turn.wrote_to_plant = make(plant, reverse_of(entry["edit"])) if "edit" in entry else _forgotten(plant, entry)
    except VibdocError as error:  # or the next undo would stick at this one too
        turn.notes.append(str(error))
    outcome = "Undone" if turn.wrote_to_plant else "It has been changed or removed since, so I leave it"
    turn.notes.append(f"{outcome}: {entry['words']}.")
    return {"recorded": entry.get("earlier")}


def _forgotten(plant: Plant, entry: Entry) -> bool:
    own = [event for event in plant.events() if (event.id, event.text) == (entry["event"], entry["arguments"]["text"])]
    for event in own:
        plant.forget(event.asset, event=event.id)
    return bool(own)
