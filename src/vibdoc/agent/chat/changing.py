"""How a message changes the focus: by naming a file, by a correction, or by undoing one."""

from dataclasses import replace
from typing import Any

from vibdoc.agent.catalogue import TOOLS, is_calculator
from vibdoc.agent.chat.clauses import is_question
from vibdoc.agent.chat.corrections import correction_in, in_words, opening_correction
from vibdoc.agent.chat.edits import edit_between
from vibdoc.agent.chat.entries import proposed_bearing, taken_back
from vibdoc.agent.chat.focus import Focus
from vibdoc.agent.chat.lexicon import lexicon, pattern
from vibdoc.agent.chat.mentions import Mentions
from vibdoc.agent.chat.paths import STAND_IN, NamedPaths
from vibdoc.agent.chat.turn import AFRESH, State, Turn
from vibdoc.core.errors import VibdocError
from vibdoc.core.wording import listed, quoted
from vibdoc.plant.plant import Plant
from vibdoc.recordings.settings import Settings
from vibdoc.tools.points import narrowed

MOST_UNDONE = 20
_COMPARING = pattern(
    r"compar|against|versus|\bvs\b|\bthan\b|reference|baseline|differ|since|chang|earlier|previous|moved|overla[iy]"
    r"|next to|beside|alongside|side by side"
)
_AS_BASELINE = pattern(rf"\bas (?:the |a )?(?:baseline|reference)|baseline (?:is|=|:) ?{STAND_IN}|--baseline")
# A follow-up to one of these gives it another bearing or speed, and corrects nothing.
_TAKING_VALUES = (*filter(is_calculator, TOOLS), "advise_on_running", "list_parts")
_UNDO = pattern(
    r"^(?:(?:no|wait|oops|sorry|actually|please|never ?mind|wrong \w+)\W+)*"
    r"(?:undo|revert|go back|scra(?:tch|p) that|restore the"
    r"|(?:change|put|set|switch|roll|take) (?:it|that|this|the \w+) back|(?:cancel|forget) (?:that|the last))\b[^\d?]*$"
)


def turn_to(named: NamedPaths, state: State, turn: Turn) -> State:
    """Give each path its role: a plant, a machine file, a baseline, an earlier recording or the new one."""
    changes: State = {}
    comparing = state.get("awaited") == "baseline" or _COMPARING.search(named.rest)
    for path in named.found:
        focus = turn.focus
        if path.is_dir():
            turn.focus = replace(focus, plant=path, asset=None, reading=None)
        elif path.suffix.lower() == ".toml":
            turn.focus = focus.with_settings({"machine": path})
        elif focus.file and _AS_BASELINE.search(named.rest) and not is_question(named.rest):
            turn.focus = focus.with_settings({"baseline": path})
        elif focus.file and comparing and path == named.found[-1] and path != focus.file:
            changes["compared_with"] = str(path)
        elif path != focus.file:
            # Another file may be another machine, whose verdict the old speed or bearing would falsify.
            kept = Settings(model=focus.settings.model) if focus.file else focus.settings
            if kept != focus.settings:
                turn.notes.append("This is a new recording, so the earlier settings no longer apply.")
            turn.focus = Focus(focus.plant, file=path, settings=kept)
            changes |= AFRESH
    return changes


def _undo(state: State, turn: Turn) -> State:
    if entry := state.get("recorded"):
        return taken_back(entry, turn)
    if not state.get("earlier_settings"):
        turn.notes.append("There is no correction to undo.")
        return {}
    *older, last = state["earlier_settings"]
    now = turn.focus.to_state()["settings"]
    restored = in_words({name: value for name, value in last.items() if now.get(name) != value})
    turn.notes.append(f"Undone: back to {listed(restored) or 'what the recording and its machine file state'}.")
    turn.focus = replace(turn.focus, settings=Settings.of(last))
    return {"earlier_settings": older}


def _correct(state: State, turn: Turn) -> None:
    """Apply the clauses that are corrections, and leave the others."""
    follows_values = (state.get("last_request") or {}).get("intent") in _TAKING_VALUES
    alone = all(clause.settings for clause in turn.clauses) and not follows_values
    cues = (lexicon().cues[name] for name in ("running", "safe", "good"))
    asks_to_run = any(cue.search(each.text) for cue in cues for each in turn.clauses if is_question(each.text))
    corrections: dict[str, Any] = {}
    for clause in list(turn.clauses):
        bare = alone or (not follows_values and _are_lacking(clause.settings, turn))
        if asks_to_run and clause.settings.keys() == {"rpm"} and not _are_lacking(clause.settings, turn):
            continue  # it is the speed to be cleared, and may not be the recording's
        if own := correction_in(clause, state.get("awaited"), may_be_bare=bare) or opening_correction(
            clause, turn.names
        ):
            if _is_of_the_machine(clause, own, turn):
                turn.proposed = proposed_bearing(clause, state.get("about"), turn)
            else:
                _check_subject(clause, turn)
                corrections |= own
            turn.clauses.remove(clause)
    if corrections and turn.focus.plant and not turn.focus.has_recording:
        turn.refuse("I cannot change that setting from here. Correct the reading, its manifest or its machine file.")
    elif corrections:
        turn.focus = turn.focus.with_settings(corrections)


def _is_of_the_machine(clause: Mentions, corrections: dict[str, Any], turn: Turn) -> bool:
    """Whether it corrects a bearing of a plant's machine, and not the one that the open reading was judged by."""
    is_named = bool({"points", "assets"} & clause.arguments.keys()) or not turn.focus.has_recording
    return bool(turn.focus.plant) and not turn.focus.file and corrections.keys() == {"bearing"} and is_named


def _check_subject(clause: Mentions, turn: Turn) -> None:
    """A setting holds for all of the open recording, so what is said of another machine or of one point is none."""
    if turn.focus.has_recording and any(asset != turn.focus.asset for asset in clause.arguments.get("assets", ())):
        raise VibdocError("That is not the machine of the open recording, so I change no setting.")
    for point in clause.arguments.get("points", ()) if turn.focus.file else ():
        if narrowed(turn.case(turn.focus), point) is not turn.case(turn.focus):
            raise VibdocError("A setting holds for every sensor. Give one point its own bearing in the machine file.")


def _are_lacking(settings: dict[str, Any], turn: Turn) -> bool:
    """Whether the open recording cannot be diagnosed in full without one of these."""
    if not (settings and turn.focus.has_recording):
        return False
    try:
        return lacking_in(turn, turn.focus) in settings
    except VibdocError:
        return True


def lacking_in(turn: Turn, focus: Focus) -> str | None:
    """What the verdict had to do without."""
    examination = turn.case(focus).examination
    measurement = examination.measurement
    if not any(each.rpm is not None or each.tachometer is not None for each in measurement.recordings):
        return "rpm"
    has_bearings = measurement.machine.bearings or measurement.machine.sleeves
    return "bearing" if examination.model.for_any_machine and not has_bearings else None


def _echo(state: State, turn: Turn) -> State:
    before, now = Focus.of_state(state), turn.focus.to_state()
    earlier = before.to_state()["settings"] if before.file in (None, turn.focus.file) else {}
    changed = {name: value for name, value in now["settings"].items() if earlier.get(name) != value and name != "model"}
    if not changed:
        return {}
    turn.notes.append(f"Using {listed(in_words(changed))}; say “undo” to take that back.")
    if turn.focus.plant and turn.focus.reading is not None:  # the workbench keeps it in the plant
        source = Plant(turn.focus.plant).reading(turn.focus.reading).source
        edit = edit_between("reading", source.asset, [source.id], earlier, now["settings"])
        words = f"{listed(in_words(changed))}, for a reading of {quoted(source.asset)}"
        return {"recorded": {"plant": now["batch"], "words": words, "edit": edit, "earlier": state.get("recorded")}}
    return {"earlier_settings": [*state.get("earlier_settings", []), earlier][-MOST_UNDONE:], "recorded": None}


def change_settings(state: State, turn: Turn) -> State:
    """Undo the last correction, or make and echo new ones. The clauses that did so are used up."""
    if undoing := [clause for clause in turn.clauses if _UNDO.search(clause.text)]:
        turn.clauses.remove(undoing[0])
        return _undo(state, turn)
    _correct(state, turn)
    return _echo(state, turn)
