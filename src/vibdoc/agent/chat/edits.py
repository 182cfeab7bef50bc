"""A change to a plant that can be taken back: what it replaces is kept beside what it puts there.

An edit is made only while the plant still holds what it replaces. So an undo, which is the edit reversed, never
overwrites what someone has changed since.
"""

import json
from dataclasses import replace
from typing import Any, Literal, TypedDict

from vibdoc.core.errors import VibdocError
from vibdoc.core.wording import quoted
from vibdoc.machine.components import Machine, MountedBearing, Sensor
from vibdoc.machine.files import as_table, as_toml, machine_from
from vibdoc.machine.places import place_named
from vibdoc.plant.plant import Plant
from vibdoc.recordings.loading import machine_of
from vibdoc.recordings.settings import Settings


class Edit(TypedDict):
    """`before` and `after` hold only the values that change, with None for one that is not set.

    `where` is a limit's measure and point, or the id of the reading's source.
    """

    of: Literal["set-up", "limit", "reading"]
    asset: str
    where: list[Any]
    before: dict[str, Any]
    after: dict[str, Any]


def set_up_of(plant: Plant, asset: str) -> tuple[Machine, list[Sensor]]:
    """The machine as its readings are judged, and a sensor on each housing. Typed bearings become its own."""
    typed = {(each.point, machine_of(each.source.settings).bearings): each for each in plant.readings(asset)}
    machines = [machine_of(each.source.settings) for each in typed.values()]
    if not machines or len(typed) > len({point for point, _ in typed}):
        lacks = "readings that state different bearings" if machines else "no reading yet"
        raise VibdocError(f"{quoted(asset)} has {lacks}, so nothing was changed. Use Set up, or its machine file.")
    machine, known = machines[-1], {each.where.housing: each for each in machines[-1].sensors}
    sensors = {place_named(point).housing: _without_direction(point) for point, _ in typed}
    sensors = {housing: known.get(housing, sensor) for housing, sensor in sensors.items()}
    if any(each.bearings != machine.bearings for each in machines):
        places = {sensors[place_named(point).housing].place: own for point, own in typed}
        bearings = [MountedBearing(place, own[0].bearing) for place, own in places.items() if len(own) == 1]
        machine = replace(machine, bearings=tuple(bearings))
    return machine, list(sensors.values())


def _without_direction(point: str) -> Sensor:
    return Sensor("", point.removesuffix(f" {place_named(point).direction}"))


def _plain(values: dict[str, Any]) -> dict[str, Any]:
    """As a conversation stores them."""
    return json.loads(json.dumps(values))


def edit_between(of: Any, asset: str, where: list[Any], before: dict[str, Any], after: dict[str, Any]) -> Edit:
    before, after = _plain(before), _plain(after)
    names = [name for name in before | after if before.get(name) != after.get(name)]
    return Edit(
        of=of,
        asset=asset,
        where=where,
        before={name: before.get(name) for name in names},
        after={name: after.get(name) for name in names},
    )


def limit_of(plant: Plant, asset: str, measure: str, point: str) -> dict[str, float | None]:
    """The machine's own levels for a measure at a point, and not its type's."""
    own = [each for each in plant.limits(asset) if (each.measure, each.point, each.type) == (measure, point, "")]
    return {"alert": own[0].alert, "danger": own[0].danger} if own else {}


def _applied(edit: Edit, values: dict[str, Any]) -> dict[str, Any] | None:
    """The values after the edit, or None if they are not those that it replaces."""
    if any(_plain(values).get(name) != value for name, value in edit["before"].items()):
        return None
    return {name: value for name, value in (values | edit["after"]).items() if value is not None}


def _edit_reading(plant: Plant, edit: Edit) -> bool:
    """A machine has one speed in a round, so the round's other files follow a change of it."""
    source = plant.source(*edit["where"])
    if (settings := _applied(edit, source.settings.to_json())) is None:
        return False
    plant.correct(source.id, settings=Settings.of(settings))
    others = {each.source.id: each.source for each in plant.round_of(source).readings} if "rpm" in edit["after"] else {}
    for other in others.values():
        if other.settings.rpm == edit["before"]["rpm"]:
            plant.correct(other.id, settings=replace(other.settings, rpm=edit["after"]["rpm"]))
    return True


def make(plant: Plant, edit: Edit) -> bool:
    """Whether it could be made."""
    asset = edit["asset"]
    if edit["of"] == "reading":
        return _edit_reading(plant, edit)
    if edit["of"] == "limit":
        measure, point = edit["where"]
        if (levels := _applied(edit, limit_of(plant, asset, measure, point))) is not None:
            plant.set_limit(asset, measure, point=point, **levels)
        return levels is not None
    if (table := _applied(edit, as_table(set_up_of(plant, asset)[0]))) is not None:
        plant.set_machine(asset, as_toml(machine_from(table)))
    return table is not None


def reverse_of(edit: Edit) -> Edit:
    return Edit(of=edit["of"], asset=edit["asset"], where=edit["where"], before=edit["after"], after=edit["before"])
