"""Setting a machine up in a form, from a template or from how it stands."""

from typing import Any

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from vibdoc.app.workbench.addresses import machine_address
from vibdoc.app.workbench.bench import Bench, machine_of_asset
from vibdoc.app.workbench.forms import Fields, FormError, blaming
from vibdoc.app.workbench.jobs import Progress
from vibdoc.app.workbench.machine_form import NEEDED, form_values, machine_of_form, templates
from vibdoc.app.workbench.pages import fragment, page
from vibdoc.app.workbench.train import train_of
from vibdoc.core.numbers import parse_number
from vibdoc.machine.components import Machine, MachineKind, SensorKind
from vibdoc.machine.files import as_toml
from vibdoc.machine.places import DIRECTIONS
from vibdoc.plant.lists.values import is_generic

router = APIRouter()


@router.get("/setup")
def setup_page(bench: Bench, name: str = "", template: str = "") -> HTMLResponse:
    asset = bench.asset(name) if name else None
    if template in templates():
        values = templates()[template].table
    elif asset and (machine := machine_of_asset(asset)) != Machine():
        values = form_values(machine)
    else:
        choices = {key: (each, train_of(each.sketch)) for key, each in templates().items()}
        return page(bench, "templates.html", choices=choices, name=name)
    assets = bench.plant.assets()
    of_its_type = [each for each in assets if asset and each.type and each.type.casefold() == asset.type.casefold()]
    return page(
        bench,
        "setup.html",
        others=[each for each in of_its_type if each.name != (asset and asset.name)],
        is_one_model=asset and not is_generic(asset.type),
        asset=asset,
        values=values,
        areas=sorted({each.area for each in assets if each.area}),
        machine_kinds=[(kind, kind.capitalize()) for kind in MachineKind],
        sensor_kinds=[(kind, kind.capitalize()) for kind in SensorKind],
        directions=DIRECTIONS,
        NEEDED=NEEDED,
    )


def _loose_gears(machine: Machine) -> list[str]:
    """The gears that no other passes its teeth with. One that is known alone needs no partner."""
    alone = [gear.name for gear in machine.gears if not any(map(gear.meshes_with, machine.gears))]
    return alone if len(machine.gears) > 1 else []


@router.post("/setup/preview")
def preview(fields: Fields) -> dict[str, str]:
    machine = machine_of_form(fields, Machine())
    return {"html": fragment("preview.html", machine=machine, train=train_of(machine), loose=_loose_gears(machine))}


@router.post("/setup")
def save(bench: Bench, fields: Fields, name: str = "") -> dict[str, Any]:
    """With `name`, it changes that machine. Without, it makes a new one."""
    wanted = name or fields.get("name", "")
    if not wanted:
        raise FormError({"name": "Give the machine a name, such as P-101."})
    if not name and bench.has_asset(wanted):
        raise FormError({"name": "The plant has a machine of this name. Choose another, or change that one's set-up."})
    machine = machine_of_form(fields | {"name": wanted}, machine_of_asset(bench.asset(name)) if name else Machine())
    with blaming("interval_days"):
        interval_days = parse_number(fields["interval_days"]) if fields.get("interval_days") else None

    def work(_: Progress) -> str:
        area, for_type = fields.get("area", ""), "for_type" in fields
        bench.plant.set_machine(wanted, as_toml(machine), area=area, interval_days=interval_days, for_type=for_type)
        return machine_address(wanted)

    return bench.change("Saving the machine, and judging its readings again", work)
