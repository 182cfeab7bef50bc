"""Adding data: the upload, the check of how each file was read, and the diagnosis."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends
from fastapi.responses import HTMLResponse
from starlette.datastructures import UploadFile

from vibdoc.app.workbench.addresses import machine_address
from vibdoc.app.workbench.bench import Bench, NotThereError, Workbench
from vibdoc.app.workbench.drafts import Draft
from vibdoc.app.workbench.forms import Fields, Posted
from vibdoc.app.workbench.intake import Intake
from vibdoc.app.workbench.jobs import Progress
from vibdoc.app.workbench.manifests import is_manifest
from vibdoc.app.workbench.pages import fragment, page
from vibdoc.app.workbench.views.lists import address_if_list
from vibdoc.core.errors import VibdocError
from vibdoc.core.storage import file_checksum

router = APIRouter(prefix="/add")


def _draft(bench: Bench, key: str) -> Draft:
    if draft := bench.drafts.find(key):
        return draft
    raise NotThereError("These files have been added or discarded already.")


Waiting = Annotated[Draft, Depends(_draft)]


def _uploads(form: Posted) -> list[UploadFile]:
    return [each for each in form.getlist("files") if isinstance(each, UploadFile) and each.filename]


@router.get("")
def add_page(bench: Bench, asset: str = "") -> HTMLResponse:
    return page(bench, "add.html", asset=asset, drafts=bench.drafts.all())


@router.post("")
def upload(bench: Bench, form: Posted, asset: str = "") -> dict[str, str]:
    draft = bench.drafts.new(_uploads(form))
    if address := address_if_list(bench, draft):
        return {"go": address}
    try:
        files = list(draft.files.values())
        for manifest in [path for path in files if is_manifest(path, files)]:
            draft.mark_as_manifest(manifest)
        intake = Intake(bench.plant, draft)
        if intake.is_empty:
            raise VibdocError("A manifest or a machine file needs its recordings. Drop them all together.")
        if len(intake.machine_files) > 1:
            raise VibdocError("These are several machine files. Drop one machine at a time, or add a manifest.")
        draft.keep_form(intake.first_form(asset))
    except VibdocError as error:
        message = draft.by_names(str(error))
        draft.discard()
        raise VibdocError(message) from None
    return {"go": draft.address}


@router.get("/{key}")
def draft_page(bench: Bench, draft: Waiting) -> HTMLResponse:
    assets = sorted(asset.name for asset in bench.plant.assets())
    return page(bench, "draft.html", draft=draft, form=draft.form(), intake=Intake(bench.plant, draft), assets=assets)


@router.post("/{key}/more")
def add_files(bench: Bench, draft: Waiting, form: Posted) -> dict[str, str]:
    """What was typed stays, and each new file that no manifest lists is placed by its name."""
    typed = draft.form()
    draft.add(_uploads(form))
    guessed = Intake(bench.plant, draft).first_form(typed.get("asset", ""))
    files = {number: own | {"asset": own["asset"] or guessed["asset"]} for number, own in guessed["files"].items()}
    draft.keep_form(typed | {"files": files | typed.get("files", {})})
    return {"go": draft.address}


@router.post("/{key}/form")
def keep_form(draft: Waiting, fields: Fields) -> dict[str, str]:
    """It is sent with every change, so that a reload loses nothing."""
    draft.keep_form(fields)
    return {}


@router.get("/{key}/files/{number}")
def how_read(bench: Bench, draft: Waiting, number: str) -> dict[str, Any]:
    if number not in (intake := Intake(bench.plant, draft)).recordings:
        raise NotThereError("This file has been left out.")
    entry, measurement = intake.read(number)
    is_dated = entry.time != draft.uploaded.astimezone(bench.plant.zone).replace(tzinfo=None)
    html = fragment("how_read.html", signals=measurement.signals, time=entry.time, is_dated=is_dated)
    earlier = intake.in_its_place(entry)
    is_same = earlier and earlier.checksum == file_checksum(entry.path)
    doubts = {"machines": intake.like_machines(entry), "others": intake.other_points(entry)}
    place = fragment("in_its_place.html", earlier=earlier, is_same=is_same, entry=entry, **doubts)
    return {"html": place + html}


@router.post("/{key}/leave-out")
def leave_out(bench: Bench, draft: Waiting, fields: Fields) -> dict[str, str]:
    draft.keep_form(fields)
    draft.leave_out(fields.get("number", ""))
    return discard(draft) if Intake(bench.plant, draft).is_empty else {"go": draft.address}


@router.post("/{key}/discard")
def discard(draft: Waiting) -> dict[str, str]:
    draft.discard()
    return {"go": "/add"}


@router.post("/{key}")
def add(bench: Bench, draft: Waiting, fields: Fields) -> dict[str, Any]:
    draft.keep_form(fields)
    return bench.change("Reading and diagnosing", lambda progress: _add(bench, draft, progress))


def _add(bench: Workbench, draft: Draft, progress: Progress) -> str:
    """It leads to the one reading, the one machine, or else the plant."""
    added = Intake(bench.plant, draft).add(bench.model, progress)
    draft.discard()
    if len(added.sources) == 1:
        return bench.address_of(added.sources[0])
    assets = {bench.plant.source(each).asset for each in added.sources}
    return machine_address(assets.pop()) if len(assets) == 1 else "/"
