"""Field tests: the form that takes a test's recording, and the result that stays with the machine."""

import re
from pathlib import Path
from typing import Any, Literal

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse
from starlette.datastructures import FormData, UploadFile

from vibdoc.app.workbench.addresses import machine_address
from vibdoc.app.workbench.bench import Bench, NotThereError, Workbench
from vibdoc.app.workbench.forms import FormError, Posted, blaming, nested
from vibdoc.app.workbench.jobs import Progress
from vibdoc.app.workbench.pages import fragment, page
from vibdoc.app.workbench.settings_form import settings_typed, time_typed
from vibdoc.core.errors import VibdocError
from vibdoc.plant import field_tests
from vibdoc.plant.field_keeping import forget_test
from vibdoc.plant.field_tests import KeptTest
from vibdoc.plant.records import PlantFinding
from vibdoc.reports.field import Sheet
from vibdoc.tools.field.balancing import vectors_in
from vibdoc.tools.field.in_plant import run_in_plant, tests_for
from vibdoc.tools.field.running import FIELD_TESTS, TITLES, Argument, arguments_of, takes_recording

router = APIRouter(prefix="/tests")
# These take typed readings or a recording. A page names no file on this computer, so a recording is uploaded.
_RUNS = ("trial_run", "check_run")


def _arguments(test: str) -> list[Argument]:
    if test not in FIELD_TESTS:
        raise NotThereError("There is no such test.")
    return [each for each in arguments_of(test) if each.name != "machine"]


def _finding(bench: Workbench, name: str, number: str) -> PlantFinding | None:
    findings = bench.plant.findings(name, closed=True) if number else []
    return next((each for each in findings if each.number == number), None)


def _kept(bench: Workbench, number: int) -> tuple[KeptTest, Sheet]:
    if found := field_tests.with_sheet(bench.plant.folder, number):
        return found[0], Sheet(**found[1])
    raise NotThereError("The plant has no such test. It may have been deleted.")


@router.get("/list")
def listing(bench: Bench, name: str, number: str = "") -> dict[str, Any]:
    """A machine's tests and all that can be made; or a finding's, and those that would confirm it."""
    asset = bench.asset(name)
    finding, kept = _finding(bench, asset.name, number), bench.plant.field_tests(asset.name)
    said = {step.test: step.text for step in finding.history} if finding else {}
    html = fragment(
        "field_tests.html",
        name=asset.name,
        finding=finding,
        kept=[each for each in kept if not finding or each.finding == number or each.id in said],
        said=said,
        offered=(tests_for(finding.fault or finding.label) if finding.is_open else []) if finding else list(TITLES),
        natural_hz=field_tests.natural_frequencies_hz(kept),
        titles=TITLES,
    )
    return {"html": html, "cards": {}}


@router.get("/new")
def form_page(bench: Bench, name: str, test: str, number: str = "") -> HTMLResponse:
    asset, arguments = bench.asset(name), _arguments(test)
    has_coefficients = any(each.values_of("influence") for each in bench.plant.field_tests(asset.name))
    return page(
        bench,
        "field_form.html",
        asset=asset,
        finding=_finding(bench, asset.name, number),
        test=test,
        title=TITLES[test],
        purpose=FIELD_TESTS[test].description,
        arguments=arguments,
        runs=_RUNS,
        takes_recording=takes_recording(test),
        has_coefficients=test == "balance" and has_coefficients,
    )


def _typed(form: FormData, arguments: list[Argument], uploaded: dict[str, Path]) -> dict[str, Any]:
    """The fields of an argument that repeats are numbered, as in trial-1."""
    given: dict[str, Any] = {}
    for argument in arguments:
        values: list[Any] = []
        for name in [f"{argument.name}-{number}" for number in (1, 2)] if argument.repeats else [argument.name]:
            text, file = str(form.get(name, "")).strip(), uploaded.get(f"{name}-file")
            if text and file:
                raise FormError({name: "Give either the readings or their recording."})
            if text and argument.name in (*_RUNS, "original"):
                with blaming(name):
                    vectors_in(text)
            values += [text or file] if text or file else []
        if values:
            given[argument.name] = values if argument.repeats else values[0]
    return given


def _in_the_forms_words(error: VibdocError, arguments: list[Argument], message: str) -> VibdocError:
    for argument in arguments:
        if message.startswith(f"{argument.flag}: "):
            return FormError({argument.name: message.partition(": ")[2]})
        message = re.sub(rf"{argument.flag}(?![\w-])", f"“{argument.title}”", message)
    return VibdocError(message, error.setting)


@router.post("/new")
def run(bench: Bench, form: Posted, name: str, test: str, number: str = "") -> dict[str, Any]:
    asset, arguments, fields = bench.asset(name), _arguments(test), nested(form)
    settings, time = settings_typed(fields).given() if takes_recording(test) else {}, time_typed(fields)
    uploads = [(field, each) for field, each in form.multi_items() if isinstance(each, UploadFile) and each.filename]
    if takes_recording(test) and test != "balance" and not uploads:
        raise FormError({"files": "Choose the recording."})
    draft = bench.drafts.new(each for _, each in uploads) if uploads else None
    paths = list(zip([field for field, _ in uploads], draft.files.values() if draft else (), strict=True))

    def work(_: Progress) -> str:
        recordings = tuple(path for field, path in paths if field == "files")
        try:
            given = settings | _typed(form, arguments, dict(paths))
            return f"/tests/{run_in_plant(bench.plant, asset.name, number, test, recordings, given, time).kept}"
        except FormError:
            raise
        except VibdocError as error:
            raise _in_the_forms_words(error, arguments, draft.by_names(str(error)) if draft else str(error)) from None
        finally:
            if draft:
                draft.discard()

    return bench.change("Working out the test", work)


@router.get("/{number}")
def result_page(bench: Bench, number: int) -> HTMLResponse:
    kept, sheet = _kept(bench, number)
    steps = {each.number: (each, step) for each, step in bench.plant.steps_of_test(number, kept.asset)}
    finding = _finding(bench, kept.asset, kept.finding)
    return page(bench, "field_result.html", kept=kept, sheet=sheet, finding=finding, steps=steps.values())


@router.get("/{number}/result")
def result(bench: Bench, number: int) -> dict[str, Any]:
    _, sheet = _kept(bench, number)
    return {"html": sheet.body(), "cards": sheet.cards, "charts": list(sheet.charts.values())}


@router.get("/{number}/page.{form}")
def result_file(bench: Bench, number: int, form: Literal["html", "pdf"]) -> Response:
    _, sheet = _kept(bench, number)
    content = sheet.pdf() if form == "pdf" else sheet.html(alone=True).encode(errors="replace")
    headers = {"Content-Disposition": f'attachment; filename="{sheet.test}.{form}"'}
    return Response(content, media_type="application/pdf" if form == "pdf" else "text/html", headers=headers)


@router.post("/{number}/delete")
def delete(bench: Bench, number: int) -> dict[str, Any]:
    kept, _ = _kept(bench, number)

    def work(_: Progress) -> str:
        forget_test(bench.plant.folder, kept.asset, number)
        return f"{machine_address(kept.asset)}#tests"

    return bench.change("Deleting the test", work)
