"""What goes into report.json. reports/schema.py reads it back."""

from pathlib import Path
from typing import Any

import numpy as np

from vibdoc import __version__
from vibdoc.diagnosis.diagnose import Examination
from vibdoc.recordings.settings import Settings
from vibdoc.reports.document import Document
from vibdoc.reports.folder import SCHEMA_VERSION
from vibdoc.reports.standings import models_of, standing_of


def _versions() -> dict[str, str]:
    """Of all that computes a report's numbers."""
    import onnxruntime

    return {"vibdoc": __version__, "numpy": np.__version__, "onnxruntime": onnxruntime.__version__}


def provenance_of(
    examination: Examination, settings: Settings, name: str, checksum: str, writer: str
) -> dict[str, Any]:
    """A report is passed on, so it names files and no folders."""
    given = {
        setting: value.name if isinstance(value, Path) else str(value)
        for setting, value in settings.given().items()
        if isinstance(value, str | Path | float | int | list | tuple)
    }
    return {
        "input": name,
        "input_checksum": checksum,
        "model": examination.model.name,
        "model_checksum": examination.model.checksum,
        "models": [model.name for model in models_of(examination)],
        "settings": given,
        "writer": writer,
        "versions": _versions(),
    }


def content_of(document: Document, reporter: dict[str, str] | None) -> dict[str, Any]:
    """`statements` keeps what each evidence says in this release's words, for any later one to check against."""
    reliability = standing_of(document.examination.model).reliability
    evidence = {reliability.id: reliability} | document.evidence
    return {
        "schema_version": SCHEMA_VERSION,
        "verdict": document.examination.verdict.to_json(),
        "claims": [claim.to_json() for page in document.pages for claim in page.all_claims],
        "evidence": {cited: each.to_json() for cited, each in evidence.items()},
        "statements": {cited: [list(said) for said in each.worded] for cited, each in evidence.items()},
        "knowledge": [{"id": chunk.id} | chunk.values for chunk in document.pages[0].knowledge],
        "reliability": {metric.name: metric.score.value for metric in reliability.metrics},
        "reporter": reporter,
        "pages": {page.name: [chunk.id for chunk in page.knowledge] for page in document.pages},
        "provenance": document.provenance,
    }
