"""The views as one web application, with its guards, its static files and its errors."""

import mimetypes
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect

from vibdoc.app.workbench.bench import Bench, NotThereError, Workbench
from vibdoc.app.workbench.forms import problems_of
from vibdoc.app.workbench.guards import OWN_HOSTS, guard
from vibdoc.app.workbench.pages import page
from vibdoc.app.workbench.views import (
    adding,
    assistant,
    field,
    finding,
    learning,
    limits,
    lists,
    machine,
    plant,
    reading,
    report,
    review,
    setup,
    source,
    work,
)
from vibdoc.app.workbench.wording import for_a_page
from vibdoc.core.errors import VibdocError
from vibdoc.reports import render

_VIEWS = (
    *(plant, machine, finding, field, setup, limits, reading, source, report),
    *(review, adding, lists, learning, work, assistant),
)
_NO_PAGE = "There is no page at this address."


def _refused(request: Request, error: Exception) -> Response:
    """As a page for a reader, and as JSON for a script."""
    status, message = 400, for_a_page(str(error))
    if isinstance(error, NotThereError):
        status = 404
    elif isinstance(error, RequestValidationError):
        status, message = 404, _NO_PAGE
    elif isinstance(error, HTTPException):
        status, message = error.status_code, _NO_PAGE if error.status_code == 404 else error.detail
    elif isinstance(error, ClientDisconnect):
        message = "The page was left before its upload had ended."
    elif isinstance(error, OSError):
        status, message = 500, f"{error}. Check that the plant's disk has room, and may be written to."
    elif not isinstance(error, VibdocError):
        status, message = 500, "vibdoc met a fault of its own. The terminal in which it runs shows where."
    if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
        heading = "Not found" if status == 404 else "This page cannot be shown"
        return page(request.app.state.bench, "error.html", status, heading=heading, message=message)
    problems = problems_of(error) if isinstance(error, VibdocError) else {}
    return JSONResponse({"error": message, "problems": problems}, status)


def _job(bench: Bench, key: str) -> dict[str, Any]:
    return bench.jobs.find(key).reply()


def _plotly() -> FileResponse:
    return FileResponse(render.chart_script(), headers={"Cache-Control": "max-age=86400"})


def web_app(bench: Workbench) -> FastAPI:
    # A variable in the environment could otherwise have FastAPI export every request.
    app = FastAPI(docs_url=None, redoc_url=None, openapi_url=None, telemetry={"auto_configure": False})
    app.state.bench = bench
    app.middleware("http")(guard)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=OWN_HOSTS)
    for kind in (VibdocError, OSError, HTTPException, RequestValidationError, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _refused)
    for view in _VIEWS:
        app.include_router(view.router)
    app.get("/jobs/{key}")(_job)
    app.get("/plotly.js")(_plotly)
    # Windows takes the type of a script from its registry, where it may be plain text, which no browser runs.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.mount("/shared", StaticFiles(directory=render.STATIC))
    return app
