"""What a form sends, and how its faults go back to the fields. static/forms.js is the other half."""

from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any

from fastapi import Depends, Request
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException

from vibdoc.app.workbench.wording import for_a_page
from vibdoc.core.errors import VibdocError
from vibdoc.recordings.settings import setting_at_fault

MAX_FILES = 500
_MAX_FIELDS = 40 * MAX_FILES
Table = dict[str, Any]


class FormError(VibdocError):
    """`problems` says what is wrong with each field, by its name."""

    def __init__(self, problems: Mapping[str, str]) -> None:
        super().__init__(" ".join(problems.values()))
        self.problems = problems


@contextmanager
def blaming(field: str) -> Iterator[None]:
    try:
        yield
    except VibdocError as error:
        raise FormError({field: for_a_page(str(error))}) from None


def problems_of(error: VibdocError) -> Mapping[str, str]:
    if isinstance(error, FormError):
        return error.problems
    setting = setting_at_fault(error)
    return {setting.name: for_a_page(str(error))} if setting else {}


def nested(form: FormData) -> Table:
    """The text fields, where "motor.poles" is a key of a table and "gears.2.teeth" a key of its second row."""
    table: Table = {}
    for name, value in form.items():
        if isinstance(value, str):
            *path, key = name.split(".")
            inner = table
            for step in path:
                inner = inner.setdefault(step, {})
            inner[key] = value.strip()
    return table


async def _posted(request: Request) -> AsyncIterator[FormData]:
    try:
        async with request.form(max_files=MAX_FILES, max_fields=_MAX_FIELDS) as form:
            yield form
    except HTTPException as error:
        if not error.detail.startswith("Too many files"):
            raise
        remedy = "Drop them in parts, or add their folder with `vibdoc batch`."
        raise VibdocError(f"One upload holds {MAX_FILES} files at most. {remedy}") from None


Posted = Annotated[FormData, Depends(_posted)]


def _fields(form: Posted) -> Table:
    return nested(form)


Fields = Annotated[Table, Depends(_fields)]
