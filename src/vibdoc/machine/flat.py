"""A machine's set-up as one row of a spreadsheet holds it: cells of text, each in one spelling, by name."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

from vibdoc.core.errors import VibdocError
from vibdoc.machine import bearings
from vibdoc.machine.components import Machine, MachineKind
from vibdoc.machine.files import as_table, machine_from
from vibdoc.machine.places import DRIVEN, place_named

Cells = Mapping[str, str]
Table = dict[str, Any]

SLEEVE = "sleeve"
BEARINGS = (
    *("motor_de_bearing", "motor_nde_bearing", "gearbox_de_bearing", "gearbox_nde_bearing", "gearbox_output_bearing"),
    *("driven_de_bearing", "driven_nde_bearing", "de_bearing", "nde_bearing"),
)
# Where the plain values stand in a machine file: under a table's name, or at the top.
_KEYS = {
    "kind": ("", "kind"),
    "power_kw": ("", "power_kw"),
    "rpm": ("", "rpm"),
    "mains_hz": ("", "mains_hz"),
    "poles": ("motor", "poles"),
    "rotor_bars": ("motor", "rotor_bars"),
    "drive": ("motor", "drive"),
    "support": ("iso", "support"),
    "alert_mm_s": ("alarms", "alert_mm_s"),
    "danger_mm_s": ("alarms", "danger_mm_s"),
}
NAMES = (*_KEYS, "driver", "vanes", "teeth", "ratio", *BEARINGS)
_UNNAMED_UNITS = (None, MachineKind.MOTOR, MachineKind.TURBINE, MachineKind.RECIPROCATING, MachineKind.OTHER)


def number_text(value: float) -> str:
    return f"{value:.6g}"


def in_own_names(cells: Cells, kind: str | None) -> dict[str, str]:
    """Where the machine is a gearbox, the driven bearings are the gearbox's. A turbine is its own driver."""
    if kind == MachineKind.TURBINE:
        return {name: text for name, text in cells.items() if name != "driver"}
    same = {"driven_de_bearing": "gearbox_de_bearing", "driven_nde_bearing": "gearbox_nde_bearing"}
    return {same.get(name, name) if kind == MachineKind.GEARBOX else name: text for name, text in cells.items()}


def at_both_units(cells: Cells, kind: str | None) -> dict[str, str]:
    """With bearings whose unit is not said at the motor and at the driven machine, where those have none."""
    own = dict(cells)
    for name in ("de_bearing", "nde_bearing") if _unit(kind) != DRIVEN else ():
        if name in own:
            both = dict.fromkeys((f"motor_{name}", f"driven_{name}"), own.pop(name))
            own = in_own_names(both, kind) | own
    return own


def cells_of(machine: Machine) -> dict[str, str]:
    """All of a machine that a row can hold."""
    table = as_table(machine)
    values = {name: (table.get(section, {}) if section else table).get(key) for name, (section, key) in _KEYS.items()}
    values["drive"] = "yes" if machine.has_drive else None
    values["teeth"] = _teeth_text(machine)
    if machine.shafts:
        driven = machine.shafts[-1]
        values["driver"] = MachineKind.TURBINE if machine.shafts[0].name == MachineKind.TURBINE else None
        values["vanes"] = driven.vanes
        values["ratio"] = 1 / driven.ratio if driven.ratio != 1 and not values["teeth"] else None
    mounted = {place_named(entry["name"]).housing: entry for entry in table.get("bearings", [])}
    for name in BEARINGS:
        if entry := mounted.get(place_named(_place(name, values)).housing):
            values[name] = SLEEVE if "type" in entry else " ".join(map(number_text, entry.get("orders", [])))
            values[name] = values[name] or entry["designation"]
    texts = {name: number_text(value) if isinstance(value, float) else value for name, value in values.items()}
    return in_own_names({name: str(text) for name, text in texts.items() if text}, machine.kind)


def machine_with(cells: Cells, before: Machine) -> Machine:
    """The machine that has these cells. What `before` has beyond a row's reach, such as sensors, stays."""
    old = cells_of(before)
    if replace(before, name="") == _changed({}, old, cells=old):
        return replace(_changed({}, cells, cells), name=before.name)
    changes = {name: cells.get(name, "") for name in NAMES if cells.get(name) != old.get(name)}
    return _changed(as_table(before), changes, cells)


def bearing_text(written: str) -> str:
    """A bearing's cell, from a designation or from its four orders. One that is not known is an error."""
    entry = _bearing_entry(written)
    if "orders" in entry:
        bearing = bearings.from_orders(entry["orders"])
        return " ".join(map(number_text, (bearing.bpfo, bearing.bpfi, bearing.bsf, bearing.ftf)))
    return bearings.from_catalogue(written).name if "designation" in entry else SLEEVE


def _bearing_entry(text: str) -> Table:
    if text == SLEEVE:
        return {"type": SLEEVE}
    is_orders = not text.strip("0123456789.,; ") and len(text.replace(";", " ").replace(",", " ").split()) >= 4
    return {"orders": text} if is_orders else {"designation": text}


def _unit(kind: str | None) -> str:
    return DRIVEN if kind in _UNNAMED_UNITS else str(kind)


def _driver(cells: Mapping[str, Any]) -> str:
    return "turbine" if MachineKind.TURBINE in (cells.get("driver"), cells.get("kind")) else "motor"


def _place(name: str, cells: Mapping[str, Any]) -> str:
    """Such as "pump DE". A plain "DE" may be the motor's or the driven machine's, so it is tried at every point."""
    place = name.removesuffix("_bearing").replace("driven", _unit(cells.get("kind"))).replace("motor", _driver(cells))
    return " ".join(word.upper() if word in ("de", "nde") else word for word in place.split("_"))


def _teeth_text(machine: Machine) -> str:
    """Such as "23/71 19/58": the driving and the driven gear of each stage."""
    stages = list(zip(machine.gears[::2], machine.gears[1::2], strict=False))
    if 2 * len(stages) != len(machine.gears) or not all(first.meshes_with(second) for first, second in stages):
        return ""
    return " ".join(f"{first.teeth}/{second.teeth}" for first, second in stages)


def _changed(table: Table, changes: Cells, cells: Cells) -> Machine:
    """An empty change removes its value."""
    for name in changes.keys() & _KEYS.keys():
        section, key = _KEYS[name]
        (table.setdefault(section, {}) if section else table)[key] = changes[name]
    if changes.keys() & {"driver", "teeth", "ratio"} and (table.get("shafts") or table.get("gears")):
        raise VibdocError("its shafts and gears were set up in more detail than a row holds. Change them there.")
    if not table.get("shafts") and changes.keys() & {"driver", "vanes", "teeth", "ratio", *BEARINGS}:
        table |= _train(cells)
    if "vanes" in changes:
        table["shafts"][-1]["vanes"] = changes["vanes"]
    for name in (name for name in BEARINGS if name in changes):
        _mount(table, name, _place(name, cells), changes[name])
    if _driver(cells) == "motor" and any(name.startswith("motor_") for name in changes):
        table.setdefault("motor", {})
    return machine_from(table)


def _train(cells: Cells) -> Table:
    """The shafts from the motor to the driven machine, and any gears between them."""
    stages = [[int(count) for count in stage.split("/")] for stage in cells.get("teeth", "").split()]
    kind = cells.get("kind")
    names = ["input" if kind == MachineKind.GENERATOR and "driver" not in cells else _driver(cells)]
    names += [f"intermediate {number}" for number in range(1, len(stages))]
    names += ["output" if kind == MachineKind.GEARBOX else _unit(kind)]
    steps = [driving / driven for driving, driven in stages] or [1 / float(cells.get("ratio", 1))]
    shafts = [{"name": name, "ratio": math.prod(steps[:number])} for number, name in enumerate(names)]
    gears = []
    for number, (teeth, between) in enumerate(zip(stages, pairwise(names), strict=False), start=1):
        roles = ("pinion", "wheel") if teeth[0] <= teeth[1] else ("wheel", "pinion")
        suffix = f" {number}" if len(stages) > 1 else ""
        gears += [
            {"name": role + suffix, "shaft": shaft, "teeth": count}
            for role, shaft, count in zip(roles, between, teeth, strict=True)
        ]
    return {"shafts": shafts} | ({"gears": gears} if gears else {})


def _mount(table: Table, name: str, place: str, text: str) -> None:
    """Put a bearing in its place. One that it replaces leaves it its name, its shaft and its sensors."""
    is_driven = name == "gearbox_output_bearing" or (name.startswith("driven") and not place.startswith("gearbox"))
    mounted = table.setdefault("bearings", [])
    housings = [place_named(each["name"]).housing for each in mounted]
    if place_named(place).housing not in housings:
        mounted.append({"name": place, "shaft": table["shafts"][-1]["name"] if is_driven else None})
        housings.append(place_named(place).housing)
    position = housings.index(place_named(place).housing)
    old = mounted.pop(position)
    if text:
        mounted.insert(position, {"name": old["name"], "shaft": old.get("shaft"), **_bearing_entry(text)})
        return
    for sensor in table.get("sensors", []):
        if sensor.get("bearing") == old["name"]:
            sensor["bearing"] = ""
