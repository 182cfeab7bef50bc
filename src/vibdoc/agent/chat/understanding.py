"""What a message reports and changes: a hazard, the recording, its settings. What is left of it goes to the planner."""

import re
from contextlib import suppress

from vibdoc.agent.chat.changing import change_settings, turn_to
from vibdoc.agent.chat.clauses import MAX_CLAUSES, clauses_of, is_statement
from vibdoc.agent.chat.corrections import correction_in
from vibdoc.agent.chat.danger import weighed
from vibdoc.agent.chat.entries import settled
from vibdoc.agent.chat.focus import Focus
from vibdoc.agent.chat.lexicon import lexicon, pattern
from vibdoc.agent.chat.mentions import Mentions, Names, read_mentions
from vibdoc.agent.chat.paths import STAND_IN, NamedPaths, paths_in
from vibdoc.agent.chat.safety import calls_for_stop, warning_in
from vibdoc.agent.chat.spelling import is_foreign, tidied, written_out
from vibdoc.agent.chat.turn import State, Turn
from vibdoc.core.errors import VibdocError

OPENING_QUESTION = "What is wrong?"
_ASKED_ABOUT = {"at_hz", "at_orders", "days", "value", "designation", "figure"}
_POINTING_BACK = pattern(r"(?:\w+ ){1,3}(?:it|that|this)(?: \w+){0,3}\W*|(?:why|ok|any ideas?|thoughts|problem)\W*")


def _names(turn: Turn) -> Names:
    points = [point.name for asset in turn.assets for point in asset.points]
    machine = ""
    if turn.focus.has_recording:
        with suppress(VibdocError):  # the tool that needs the recording reports it
            measurement = turn.case(turn.focus).measurement
            points += [name for signal in measurement.signals for name in (signal.point, signal.channel.name)]
            machine = "" if turn.focus.plant else measurement.machine.name
    areas = list({asset.area for asset in turn.assets if re.search(r"\w", asset.area)})
    descriptions = [asset.description for asset in turn.assets]
    return Names([asset.name for asset in turn.assets], list(dict.fromkeys(points)), machine, areas, descriptions)


def _clauses(text: str, names: Names) -> list[Mentions]:
    return [read_mentions(clause, names) for clause in clauses_of(text)]


def _paths(message: str, turn: Turn) -> NamedPaths:
    named = paths_in(message, turn.focus.file, may_open=not turn.on_web)
    if not named.absent:
        return named
    # Answering from the open recording would pass it off as the one that was asked about.
    if turn.on_web:
        raise VibdocError(f"{named.absent[0]} is not open. Open it on the page.")
    raise VibdocError(f"There is no file {named.absent[0]}. Check the path, and put quotes round one that has spaces.")


def _in_english(message: str, names: Names, turn: Turn) -> str:
    if is_foreign(message):
        turn.is_foreign = True
        turn.notes.append("I understand English only.")
        return OPENING_QUESTION if turn.focus.has_recording or turn.focus.plant else "help"
    text = tidied(message, [*names.assets, *names.descriptions, *names.points, *names.areas])
    if not calls_for_stop(turn.warning):  # mending a word must never lose a report
        turn.warning = warning_in(text)
    return text


def _titled(message: str) -> tuple[str | None, str]:
    """The intent that a message names, as in "Remaining life: how bad is it?", and the message without its title."""
    title, _, rest = message.partition(":")
    intents = [intent for intent, own in lexicon().titles.items() if own.casefold() == title.casefold()]
    return (intents[0], rest.strip()) if intents and rest.strip() else (None, message)


def _awaited_asset(state: State, turn: Turn) -> State:
    """The reply to "Which machine do you mean?"."""
    if state.get("awaited") != "asset" or len(turn.clauses) != 1 or re.search(r"\w", turn.clauses[0].rest):
        return {}
    return {"about": turn.clauses.pop().arguments["assets"][0]} if "assets" in turn.clauses[0].arguments else {}


def understand(state: State, turn: Turn) -> State:
    turn.before, turn.focus = state.copy(), Focus.of_state(state)
    # A hazard is looked for before anything that can fail.
    turn.warning = warning_in(written_out(state["message"]))
    if (after_a_proposal := settled(state, turn)) is not None:
        return after_a_proposal
    turn.chosen, message = _titled(state["message"].strip())
    named = _paths(message, turn)
    changes = turn_to(named, state, turn)
    names = turn.names = _names(turn)
    text = _in_english(named.rest, names, turn)
    turn.clauses, turn.message = _clauses(text, names), read_mentions(text, names)
    turn.warning = weighed(turn.warning, turn.message, turn.clauses)
    if len(turn.clauses) > MAX_CLAUSES:
        turn.notes.append(f"That is a long message, so I take only its last {MAX_CLAUSES} parts.")
        turn.clauses = turn.clauses[-MAX_CLAUSES:]
    changes |= change_settings(state | changes, turn)
    if named.found:
        turn.clauses = [clause for clause in turn.clauses if _asks_more_than_to_open(clause)]
    turn.clauses = _joined_to_their_subjects(turn.clauses, names)
    changes |= _awaited_asset(state, turn)
    is_settled = turn.error or turn.proposed or ("recorded" in changes and not turn.changed)
    if not (turn.clauses or is_settled) and (changes or turn.changed):
        # The message only gave something, so the question that waited for it is answered.
        usual = "Compare with the earlier one" if changes.get("compared_with") else OPENING_QUESTION
        text = (state.get("question") if state.get("awaited") else None) or usual
        turn.clauses = [clause for clause in _clauses(text, names) if not correction_in(clause, None, may_be_bare=True)]
    return changes | {"question": text}


def _joined_to_their_subjects(clauses: list[Mentions], names: Names) -> list[Mentions]:
    """A statement such as "there is a peak at 90 Hz" and a "what is it?" after it are one question."""
    joined: list[Mentions] = []
    for clause in clauses:
        before = joined[-1] if joined else None
        names_something = before and any(term.gives & _ASKED_ABOUT for term in before.terms)
        points_back = _POINTING_BACK.fullmatch(clause.text) and not lexicon().cues["running"].search(clause.text)
        if before and names_something and is_statement(before.text) and points_back:
            joined[-1] = read_mentions(f"{before.text}, {clause.text}", names)
        else:
            joined.append(clause)
    return joined


def _asks_more_than_to_open(clause: Mentions) -> bool:
    opening = (
        rf"\b(?:{STAND_IN}|now|open|load|look|at|use|take|try|here|is|it|its|the|as|a|baseline"
        rf"|machine|file|with|to|switch)\b"
    )
    return bool(clause.arguments or re.search(r"\w", pattern(opening).sub("", clause.rest)))
