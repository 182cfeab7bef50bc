"""An entry in a plant's log, or an edit of a machine: proposed in full, made after a yes, and taken back by undo."""

import re
from datetime import datetime
from pathlib import Path
from typing import Any

from vibdoc.agent.chat.edits import Edit, make, reverse_of
from vibdoc.agent.chat.horizon import day_behind, day_moved_to
from vibdoc.agent.chat.intents import classifier
from vibdoc.agent.chat.lexicon import pattern, tool_of
from vibdoc.agent.chat.mentions import Mentions, read_mentions
from vibdoc.agent.chat.set_ups import bearing_in, limit_in, names_a_limit
from vibdoc.agent.chat.terms import COMPONENTS
from vibdoc.agent.chat.turn import Request, State, Turn
from vibdoc.core.errors import VibdocError
from vibdoc.core.labels import Condition
from vibdoc.core.wording import quoted
from vibdoc.detectors.registry import LABELS
from vibdoc.plant.events import is_resumable
from vibdoc.plant.plant import Plant
from vibdoc.plant.records import Asset, EventKind, PlantFinding
from vibdoc.reports.cover import day_of

Entry = dict[str, Any]  # the plant's folder, its words, and an `Edit` or the arguments of `Plant.record`
_YES = pattern(r"(?:yes|yep|yeah|y|ok|confirm\w*|correct|do it|go ahead|record it)(?:\W+please)?\W*")
_NO = pattern(r"(?:no|nope|n|cancel|do not|don't|never ?mind)\W*")
_ORDER = pattern(r"\b(?:job|order|wo|sap|maximo|notification|reference)\b[^.\d]{0,25}(\d{4,})\b")
_GRADE = pattern(r"\b(?:to|it|as|is|an?) (minor|moderate|severe)\b")
_NOT_YET = pattern(r"\b(?:will|going to|tomorrow|next \w+day|(?:not|never) (?:been |yet )?(?:done|finished|\w+ed))\b")
_PLAIN_ENTRIES = {
    "repair": "a repair",
    "inspection": "an inspection",
    "comment": "a comment",
    "acknowledge": "an acknowledgement",
}


def _faults_in(text: str) -> list[str]:
    faults = read_mentions(text).arguments.get("faults", ())
    return [each for each in faults if each in LABELS and each not in COMPONENTS]


def _call_in(text: str, standing: Asset) -> tuple[str, Entry] | None:
    """A person's name or grade for the finding. With neither, they confirm it."""
    said = re.sub(r"(?:\bnot|instead of|rather than|\bfrom) (?:an? )?(?:\w+ (?=race))?\w+", "", text)
    faults, grades = _faults_in(said), [grade.lower() for grade in _GRADE.findall(said)]
    if not (faults or grades) and standing.label.is_alarm and pattern(r"\b(?:confirm|agree)").search(said):
        faults = [str(standing.label)]
    if len(faults) > 1 or not (words := [LABELS[fault].phrase for fault in faults] + grades[-1:]):
        return None
    call = {"kind": "call", "found": faults[0] if faults else None, "severity": grades[-1] if grades else None}
    return f"your call, {', '.join(words)}", call


def _finding_meant(findings: list[PlantFinding], text: str, asset: str, state: str) -> PlantFinding:
    """The only one of these, or the only one of the fault that the text names."""
    meant = [each for each in findings if each.label in (_faults_in(text) or [each.label])]
    if len(meant) != 1:
        trouble = f"several {state} findings, so name the fault" if meant else f"no such {state} finding"
        raise VibdocError(f"I cannot record that: {quoted(asset)} has {trouble}. Nothing was recorded.")
    return meant[0]


def _new_date(text: str, standing: Asset) -> tuple[str, Entry]:
    finding = _finding_meant(list(standing.open_findings), text, standing.name, "open")
    if not (due := day_moved_to(text, finding.due)):
        raise VibdocError("I cannot tell the new date, so nothing was recorded. Say for instance “to 15 March”.")
    words = f"that the work on {finding.label.phrase} is due on {day_of(due)}"
    words += f", in place of {day_of(finding.due)}" if finding.due else ""
    return words, {"kind": "call", "finding": finding.number, "due": due.isoformat()}


def _reopening(text: str, plant: Plant, asset: str) -> tuple[str, Entry]:
    """A finding that only a person's word has closed goes on. One that readings have closed is opened anew."""
    findings = plant.findings(asset, closed=True)
    closed = [each for each in findings if each.label not in {one.label for one in findings if one.is_open}]
    latest = {each.label: each for each in sorted(closed, key=lambda each: each.closed or datetime.max)}
    finding = _finding_meant(list(latest.values()), text, asset, "closed")
    words, call = f"that the finding of {finding.label.phrase} is open again", {"found": str(finding.label)}
    if is_resumable(plant.folder, asset, finding.number):
        return words, call | {"kind": "call", "finding": finding.number}
    return f"{words}, under a new number", call | {"kind": "add", "point": finding.point}


def _entry_in(kind: str, text: str, plant: Plant, asset: str) -> tuple[str, Entry] | None:
    """In words, and as the arguments of `Plant.record`. `kind` is that of a form, such as `record.due`."""
    if kind == "dismiss":
        return "that the finding is dismissed", {"kind": "call", "found": str(Condition.HEALTHY)}
    if kind == "due":
        return _new_date(text, plant.asset(asset))
    if kind == "reopen":
        return _reopening(text, plant, asset)
    if kind == "call":
        return _call_in(text, plant.asset(asset))
    if kind == "plan":
        return "that its work is planned", {"kind": kind}
    kind = "comment" if kind == "repair" and _NOT_YET.search(text) else kind  # a repair would close the finding
    return _PLAIN_ENTRIES[kind], {"kind": kind}


def _kind_of_entry(request: Request, clauses: list[Mentions], turn: Turn) -> str:
    """Read from the whole message, since "log that" does not say what. Empty for what a plant does not take."""
    whole = read_mentions(" ".join(each.text for each in clauses), turn.names) if len(clauses) > 1 else request.clause
    return next(each for each in classifier().scores(whole) if tool_of(each) == "record").partition(".")[2]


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
    if not (kind := _kind_of_entry(request, clauses, turn)):
        return None
    name = _machine_meant(clauses, asset, plant, turn)
    if not (found := _entry_in(kind, " ".join(each.text for each in clauses), plant, name)):
        return None
    what, arguments = found
    point = arguments.get("point") or next(iter(request.clause.arguments.get("points", ())), "")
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
        arguments = entry["arguments"]
        days = {name: datetime.fromisoformat(arguments[name]) for name in ("time", "due") if arguments.get(name)}
        entry["event"] = plant.record(**arguments | days).id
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
