"""The edit that a message asks of a plant's machine: a limit, or one named bearing."""

import re
from dataclasses import replace

from vibdoc.agent.chat.edits import Edit, edit_between, limit_of, set_up_of
from vibdoc.agent.chat.lexicon import pattern
from vibdoc.agent.chat.mentions import Mentions
from vibdoc.core.errors import VibdocError
from vibdoc.core.numbers import NUMBER, parse_number
from vibdoc.core.wording import listed, quoted
from vibdoc.detectors.registry import INDICATORS
from vibdoc.machine.bearings import from_catalogue
from vibdoc.machine.components import Machine, MountedBearing, Sensor
from vibdoc.machine.files import as_table, machine_from
from vibdoc.plant.plant import Plant
from vibdoc.tools.points import is_at

_LEVEL = pattern(
    rf"\b(?:(?P<danger>danger|trip|shut ?down)|alert|alarm|warning|limit)\b(?:(?!danger|trip|alert).)*?"
    rf"(?:\b(?:to|at|of|be)|=|:|(?<=trip)|(?<=danger)|(?<=alert)|(?<=alarm)) "
    rf"(?P<value>{NUMBER})(?![\w.]*-)"
)
_MEASURES = {"g": "acceleration", "µm": "displacement", "mm/s": "velocity", "in/s": "velocity"}
_MM_IN_AN_INCH = 25.4
_AMOUNTS = {"value", "number", "heat"}
_OF_A_LIMIT = {"assets", "points", "value", "number", "heat", "levels", "at_orders", "figure"}


def _measure_in(clause: Mentions) -> str | None:
    """None for one that a limit cannot be set on by name."""
    arguments, orders = clause.arguments, clause.arguments.get("at_orders", [])
    if any(term.gives and not term.gives & _OF_A_LIMIT for term in clause.terms) or "of_kind" in arguments:
        return None
    if any("heat" in term.gives for term in clause.terms):
        return None if pattern(r"\d ?°? ?f").search(clause.text) else "temperature"
    named = [each for each in arguments.get("levels", []) if each != "overall"] + [f"{order:g}x" for order in orders]
    by_unit = _MEASURES.get(arguments.get("from_unit", "mm/s" if not named else ""))
    measure = named[-1] if named else "temperature" if "temperature" in clause.rest else by_unit
    fits = measure in INDICATORS and (not by_unit or not named or INDICATORS[measure].unit == INDICATORS[by_unit].unit)
    return measure if fits and arguments.get("from_amplitude") in (None, "RMS", "rms") else None


def _as_levels(text: str) -> str:
    """Without the level that is replaced, and with "a 3 g alarm" as "alarm at 3"."""
    return pattern(rf"\ban? ({NUMBER}) ?\S+ (alert|alarm|danger|trip)\b").sub(
        r"\2 at \1 ", re.sub(rf"\bfrom {NUMBER}", "", text)
    )


def names_a_limit(clause: Mentions) -> bool:
    return bool(_LEVEL.search(_as_levels(clause.text)))


def limit_in(clause: Mentions, plant: Plant, asset: str) -> tuple[str, Edit] | None:
    """In words, and as an edit. The whole machine's velocity limits are its set-up's, which may allow more as well."""
    scale = _MM_IN_AN_INCH if clause.arguments.get("from_unit") == "in/s" else 1
    levels = {
        "danger" if found["danger"] else "alert": round(parse_number(found["value"], usual=(0.001, 999)) * scale, 6)
        for found in _LEVEL.finditer(_as_levels(clause.text))
    }
    if not (levels and (measure := _measure_in(clause))):
        return None
    if len(levels) < sum(
        bool(term.gives & _AMOUNTS) and f"from {term.words}" not in clause.text for term in clause.terms
    ):
        raise VibdocError("I cannot tell which limit each number is for, so nothing was changed. Name each one.")
    point, indicator = next(iter(clause.arguments.get("points", ())), ""), INDICATORS[measure]
    told = listed([f"the {name} limit to {level:g} {indicator.unit}" for name, level in levels.items()])
    words = f"{told}, for the {indicator.title.lower()} of {quoted(asset)}{f' at {quoted(point)}' if point else ''}"
    if measure != "velocity" or point:
        before = limit_of(plant, asset, measure, point)
        return words, edit_between("limit", asset, [measure, point], before, before | levels)
    table = as_table(set_up_of(plant, asset)[0])
    after = table | {"alarms": table.get("alarms", {}) | {f"{name}_mm_s": level for name, level in levels.items()}}
    return words, edit_between("set-up", asset, [], table, as_table(machine_from(after)))


def _each_with_its_own(machine: Machine, sensors: list[Sensor]) -> list[MountedBearing]:
    """A bearing that stood for several housings becomes one for each, so that one can change alone."""
    shared = {
        sensor.place: under[0]
        for sensor in sensors
        if len(under := machine.bearings_at(sensor)) == 1 and not sensor.sits_on(under[0].place)
    }
    kept = [m for m in machine.bearings if m not in shared.values() or any(each.sits_on(m.place) for each in sensors)]
    return [*kept, *(replace(mounted, place=place) for place, mounted in shared.items())]


def bearing_in(clause: Mentions, plant: Plant, asset: str) -> tuple[str, Edit]:
    """The one bearing that a clause names by its place, with the designation that it gives."""
    machine, sensors = set_up_of(plant, asset)
    bearings, bearing = _each_with_its_own(machine, sensors), from_catalogue(clause.settings["bearing"])
    under = {each.place: next((m.place for m in bearings if each.sits_on(m.place)), each.place) for each in sensors}
    places = {mounted.place: mounted.place for mounted in bearings} | under
    asked = clause.arguments.get("points", [])
    meant = {place for name, place in places.items() if all(is_at(name, each) for each in asked)}
    if len(meant) != 1:
        known = listed([quoted(place) for place in dict.fromkeys(places.values())])
        raise VibdocError(f"Nothing was changed. Say it again for one bearing: {quoted(asset)} has {known}.")
    place = meant.pop()
    old = next((mounted for mounted in bearings if mounted.place == place), None)
    new = replace(old, bearing=bearing) if old else MountedBearing(place, bearing, machine.main_shaft)
    after = replace(machine, bearings=tuple(new if each is old else each for each in bearings) + (new,) * (not old))
    words = f"the bearing at {quoted(place)} of {quoted(asset)} to a {bearing.name}"
    words += f", in place of a {old.bearing.name}" if old else ""
    return words, edit_between("set-up", asset, [], as_table(machine), as_table(after))
