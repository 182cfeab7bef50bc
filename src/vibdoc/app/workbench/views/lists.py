"""The asset list: the plant's own, and the check of a dropped one before it is imported."""

import io
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Response
from fastapi.responses import HTMLResponse
from starlette.datastructures import UploadFile

from vibdoc.app.workbench.bench import Bench, NotThereError, Workbench
from vibdoc.app.workbench.drafts import FOLDER, Draft, Drafts
from vibdoc.app.workbench.forms import Fields, Posted, Table
from vibdoc.app.workbench.jobs import Progress
from vibdoc.app.workbench.pages import page
from vibdoc.core.errors import VibdocError
from vibdoc.plant.lists.importing import Imported, list_table
from vibdoc.plant.lists.meanings import ASSET, MEANINGS, UNUSED
from vibdoc.plant.lists.reading import is_asset_list
from vibdoc.plant.spreadsheet import write_csv

router = APIRouter()
CHANGES_SHOWN = 200
_CHOICES = [(UNUSED, "Not used"), *((name, each.title[0].upper() + each.title[1:]) for name, each in MEANINGS.items())]


def _folder(bench: Workbench) -> Path:
    """Lists wait apart from recordings, since they have other pages."""
    return bench.plant.folder / FOLDER / "lists"


def _draft(bench: Bench, key: str) -> Draft:
    if draft := Drafts(_folder(bench)).find(key):
        return draft
    raise NotThereError("This list has been imported or discarded already.")


Waiting = Annotated[Draft, Depends(_draft)]


def _address(draft: Draft) -> str:
    return f"/assets/{draft.folder.name}"


def _imported(bench: Workbench, draft: Draft, *, dry_run: bool) -> Imported:
    try:
        return bench.plant.import_list(next(iter(draft.files.values())), draft.form(), dry_run=dry_run)
    except VibdocError as error:
        raise VibdocError(draft.by_names(str(error))) from None


def _set_aside(bench: Workbench, draft: Draft) -> str:
    (waiting := _folder(bench) / FOLDER).mkdir(parents=True, exist_ok=True)
    return _address(Draft(draft.folder.rename(waiting / draft.folder.name)))


def address_if_list(bench: Workbench, draft: Draft) -> str | None:
    """Where an upload that is one asset list is checked. It then leaves the drafts of recordings."""
    files = list(draft.files.values())
    return _set_aside(bench, draft) if len(files) == 1 and is_asset_list(files[0]) else None


@router.post("/add/{key}/as-list")
def take_as_list(bench: Bench, key: str) -> dict[str, str]:
    """For a list that was taken for a recording."""
    if not (draft := bench.drafts.find(key)):
        raise NotThereError("This file has been added or discarded already.")
    bench.plant.import_list(next(iter(draft.files.values())), dry_run=True)
    draft.keep_form({})
    return {"go": _set_aside(bench, draft)}


@router.get("/assets")
def list_page(bench: Bench) -> HTMLResponse:
    waiting = {_address(draft): draft.names[0] for draft in Drafts(_folder(bench)).all()}
    return page(bench, "assets.html", rows=list_table(bench.plant)[1], waiting=waiting)


@router.get("/assets.csv")
def list_file(bench: Bench) -> Response:
    columns, rows = list_table(bench.plant)
    write_csv(text := io.StringIO(), rows, columns)
    return Response(text.getvalue().encode("utf-8-sig"), media_type="text/csv")


@router.post("/assets")
def upload(bench: Bench, form: Posted) -> dict[str, str]:
    files = [each for each in form.getlist("files") if isinstance(each, UploadFile) and each.filename]
    if len(files) != 1:
        raise VibdocError("Choose one list at a time.")
    draft = bench.drafts.new(files)
    try:
        _imported(bench, draft, dry_run=True)
    except VibdocError:
        draft.discard()
        raise
    return {"go": _set_aside(bench, draft)}


@router.get("/assets/{key}")
def check_page(bench: Bench, draft: Waiting) -> HTMLResponse:
    imported = _imported(bench, draft, dry_run=True)
    return page(
        bench,
        "asset_list.html",
        name=draft.names[0],
        here=_address(draft),
        imported=imported,
        names_machines=any(column.meaning == ASSET for column in imported.columns),
        choices=_CHOICES,
        CHANGES_SHOWN=CHANGES_SHOWN,
    )


@router.post("/assets/{key}/columns")
def correct_columns(draft: Waiting, fields: Fields) -> dict[str, str]:
    _keep_corrections(draft, fields)
    return {"go": _address(draft)}


def _keep_corrections(draft: Draft, fields: Table) -> None:
    """Only what the user changed, with the latest last. The other columns are read anew around it."""
    rows = fields.get("columns", {}).values()
    changed = {row["heading"]: row["meaning"] for row in rows if row["meaning"] != row["shown"]}
    draft.keep_form({heading: name for heading, name in draft.form().items() if heading not in changed} | changed)


@router.post("/assets/{key}/discard")
def discard(draft: Waiting) -> dict[str, str]:
    draft.discard()
    return {"go": "/assets"}


@router.post("/assets/{key}")
def import_list(bench: Bench, draft: Waiting, fields: Fields) -> dict[str, Any]:
    _keep_corrections(draft, fields)

    def work(_: Progress) -> str:
        _imported(bench, draft, dry_run=False)
        draft.discard()
        return "/assets"

    return bench.change("Importing the list", work)
