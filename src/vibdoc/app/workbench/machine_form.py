"""From the set-up form's fields to a machine, and back. The fields are named as in the machine file."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from itertools import pairwise
from pathlib import Path

from vibdoc.app.workbench.forms import FormError, Table, blaming
from vibdoc.app.workbench.wording import for_a_page
from vibdoc.core.errors import VibdocError
from vibdoc.core.numbers import parse_number
from vibdoc.core.units import factor
from vibdoc.machine.components import SAME_SPEED, Machine, PlanetaryStage, Shaft
from vibdoc.machine.files import as_table, machine_from
from vibdoc.machine.stages import stages_of
from vibdoc.machine.tables import MachineError, read_toml

# In a template, a value that the user must give.
NEEDED = "?"
_SECTIONS = ("shafts", "bearings", "gears", "planetary", "sensors")
_TABLES = ("motor", "iso", "alarms")
_FRACTIONS = ("ratio", "belt_order")
_OF_GEARS = ("teeth", "driving", "driven")  # in a shaft's row; the last two are the gears' names
_MOST_TEETH, _EXACT = 400, 1e-9


@dataclass(frozen=True)
class Template:
    title: str
    about: str
    table: Table

    @property
    def sketch(self) -> Machine:
        """Enough of a machine to be drawn."""
        shafts = [
            {"name": row["name"], "ratio": 0.5**number if row.keys() & {"ratio", "teeth"} else 1}
            for number, row in enumerate(self.table["shafts"])
        ]
        return machine_from({"kind": self.table["kind"], "motor": self.table.get("motor"), "shafts": shafts})


@cache
def templates() -> dict[str, Template]:
    tables = read_toml(Path(__file__).with_name("machine_templates.toml"))
    return {key: Template(table.pop("title"), table.pop("about"), table) for key, table in tables.items()}


def form_values(machine: Machine) -> Table:
    """Each shaft's row says how the one above it drives it. The gears that no row holds are listed by themselves."""
    table, stages = as_table(machine), {stage.driven: stage for stage in stages_of(machine)}
    for row, (above, shaft) in zip(table.get("shafts", []), pairwise((Shaft(), *machine.shafts)), strict=False):
        stage, ratio = stages.get(shaft), shaft.ratio / above.ratio
        implied = _carrier_ratio(machine.planetary, above.name) or 1.0
        if stage and stage.gears:
            driving, driven = stage.gears
            row |= {"teeth": f"{driving.teeth}/{driven.teeth}", "driving": driving.name, "driven": driven.name}
            implied = driving.teeth / driven.teeth
        row["ratio"] = "" if math.isclose(ratio, implied, rel_tol=_EXACT) else _as_typed(ratio)
    staged = [gear for stage in stages.values() for gear in stage.gears]
    table["gears"] = [
        row for row, gear in zip(table.get("gears", []), machine.gears, strict=True) if gear not in staged
    ]
    for bearing in table.get("bearings", []):
        bearing["orders"] = "; ".join(f"{order:.6g}" for order in bearing.get("orders", []))
    return table


def _carrier_ratio(stages: Iterable[PlanetaryStage], sun_shaft: str) -> float | None:
    return next((each.sun / (each.sun + each.ring) for each in stages if each.shaft.name == sun_shaft), None)


def _as_typed(ratio: float) -> str:
    """As the teeth or the reduction that give it exactly, or else as a number."""
    teeth = Fraction(ratio).limit_denominator(_MOST_TEETH)
    if math.isclose(teeth, ratio, rel_tol=_EXACT) and teeth.denominator != 10 ** round(math.log10(teeth.denominator)):
        return str(teeth)
    if ratio < 1 and math.isclose(reduction := round(1 / ratio, 2), 1 / ratio, rel_tol=_EXACT) and reduction > 2:
        return f"{reduction:g}:1"
    return f"{ratio:.12g}"


def _take_gears(shafts: dict[str, Table]) -> list[Table]:
    """The two gears of each row that has teeth, which then give its ratio."""
    gears: list[Table] = []
    typed = [(number, {key: row.pop(key, "") for key in _OF_GEARS}) for number, row in shafts.items()]
    for above, (number, own) in zip([None, *shafts.values()], typed, strict=False):
        if not own["teeth"]:
            continue
        with blaming(f"shafts.{number}.teeth"):
            row, teeth = shafts[number], _teeth(own["teeth"])
            if above is None:
                raise VibdocError("Nothing drives the first shaft. Give a stage's teeth with the shaft that it drives.")
            if not math.isclose(row.setdefault("ratio", teeth[0] / teeth[1]), teeth[0] / teeth[1], rel_tol=SAME_SPEED):
                raise VibdocError("These teeth give another speed than the ratio beside them. Leave the ratio empty.")
        suffix = f" {len(gears) // 2 + 1}" if sum(bool(each["teeth"]) for _, each in typed) > 1 else ""
        roles = ("pinion", "wheel") if teeth[0] <= teeth[1] else ("wheel", "pinion")
        for name, role, shaft, count in zip((own["driving"], own["driven"]), roles, (above, row), teeth, strict=True):
            gears.append({"name": name or role + suffix, "shaft": shaft.get("name"), "teeth": count})
    return gears


def _teeth(text: str) -> tuple[int, int]:
    if not (counts := re.fullmatch(r"(?i)([1-9]\d{0,3}) ?t? ?[/:x×, ] ?([1-9]\d{0,3}) ?t?", text)):
        raise VibdocError("Give one stage's driving and driven teeth, such as 23/71, and a shaft for each stage.")
    if counts[2] == "1":
        raise VibdocError("That is a reduction, and no teeth. Give it as the speed ratio.")
    return int(counts[1]), int(counts[2])


def _in_stages(shafts: Iterable[Table], planetary: Sequence[PlanetaryStage]) -> None:
    """Each ratio is typed against the shaft above it, and the machine file has it against the speed that is stated."""
    ratio, above = 1.0, ""
    for shaft in shafts:
        ratio *= shaft.get("ratio", _carrier_ratio(planetary, above) or 1.0)
        shaft["ratio"], above = ratio, shaft.get("name", "")


def _drop_old_orders(bearings: Iterable[Table], before: Machine) -> None:
    """Orders that the form showed for another designation do not belong to the new one."""
    shown = {
        (row.get("name"), row["orders"]): row.get("designation") for row in form_values(before).get("bearings", [])
    }
    for row in bearings:
        was = shown.get((row.get("name"), row.get("orders")), row.get("designation"))
        if row.get("designation") not in (was, None):
            del row["orders"]


def machine_of_form(fields: Table, before: Machine) -> Machine:
    """`before` gives what the form has no fields for. A fault is blamed on its field."""
    rows = {section: _filled_rows(section, fields.get(section, {})) for section in _SECTIONS}
    staged = _take_gears(rows["shafts"])
    _in_stages(rows["shafts"].values(), _checked({key: rows[key] for key in ("shafts", "planetary")}).planetary)
    _drop_old_orders(rows["bearings"].values(), before)
    table = {key: fields.get(key) for key in ("name", "kind", "rpm", "power_kw", "mains_hz")}
    table |= {key: fields[key] for key in _TABLES if any(fields.get(key, {}).values())}
    if "alarms" in table:
        table["alarms"] = {key: _in_mm_s(f"alarms.{key}", text) for key, text in fields["alarms"].items()}
    channels = {row.get("channel") for row in rows["sensors"].values()}
    table["links"] = [pair for pair in as_table(before).get("links", []) if channels.issuperset(pair)]
    machine = _checked(rows, table)
    pairs = machine_from({"shafts": list(rows["shafts"].values()), "gears": staged}).gears
    return machine_from(as_table(replace(machine, gears=pairs + machine.gears)))  # which numbers names that repeat


def _checked(rows: dict[str, dict[str, Table]], table: Table | None = None) -> Machine:
    try:
        return machine_from((table or {}) | {section: list(own.values()) for section, own in rows.items()})
    except MachineError as error:
        problems = {_field_of(place, rows): _for_a_form(problem) for place, problem in error.problems.items()}
        raise FormError(problems) from None


def _filled_rows(section: str, rows: dict[str, Table]) -> dict[str, Table]:
    """By their numbers in the form, which have gaps where rows were removed."""
    filled = {}
    for number, row in rows.items():
        if _says_enough(section, row):
            filled[number] = {key: _value(f"{section}.{number}.{key}", text) for key, text in row.items() if text}
    return filled


def _says_enough(section: str, row: Table) -> bool:
    """A bearing that nobody has looked up yet is left out, and its faults are then found without their names."""
    if section == "bearings":
        return bool(row.get("designation") or row.get("orders") or row.get("type") == "sleeve")
    return any(text for key, text in row.items() if key not in ("shaft", "kind", "driving", "driven"))


def _value(field: str, text: str) -> object:
    with blaming(field):
        return _fraction(text) if field.endswith(_FRACTIONS) else text


def _in_mm_s(field: str, text: str) -> str | float:
    if (number := text.removesuffix("in/s")) == text:
        return text
    with blaming(field):
        return round(parse_number(number.strip()) * factor("in/s", "mm/s"), 6)


def _fraction(text: str) -> float:
    """120/200 and 120:200 are pulleys, but 10.89:1 is how a nameplate gives a reduction."""
    above, _, below = text.replace(":", "/").partition("/")
    if ":" in text and below.strip() == "1":
        above, below = below, above
    if (divisor := parse_number(below.strip() or "1")) == 0:
        raise VibdocError("A ratio cannot be divided by zero. Write it as 120/200 or 0.6.")
    return parse_number(above.strip()) / divisor


def _field_of(place: str, rows: dict[str, dict[str, Table]]) -> str:
    """The form's field for a place in the machine file. A fault of a whole table goes to its first field."""
    section, *rest = place.split(".")
    if section in rows and rest:
        number, row = list(rows[section].items())[int(rest[0]) - 1]
        return f"{section}.{number}.{rest[1] if len(rest) > 1 else next(iter(row))}"
    return {"iso": "iso.support", "alarms": "alarms.alert_mm_s"}.get(place, place)


def _for_a_form(problem: str) -> str:
    problem = for_a_page(problem).partition(" Add it under [[")[0]
    problem = problem.replace("alert_mm_s", "the alert limit").replace("danger_mm_s", "the danger limit")
    return problem[0].upper() + problem[1:]
