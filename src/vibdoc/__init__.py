"""Diagnose a rotating machine from a vibration recording, with evidence that can be checked."""

import os
import sys
from importlib import import_module
from typing import Any

__version__ = "0.4.0"

# ONNX Runtime starts its uploader as it loads, before its own switch can be called.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

if sys.platform == "darwin":
    # There faiss and torch each bring an OpenMP runtime: the second aborts the process, or crashes in its threads.
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")
    os.environ.setdefault("OMP_NUM_THREADS", "1")

# Resolved on first use, so that `vibdoc --help` imports no numerical library.
_EXPORTS = {
    "read": "vibdoc.recordings.readers",
    "Recording": "vibdoc.recordings.recording",
    "diagnose": "vibdoc.diagnosis.diagnose",
    "Verdict": "vibdoc.diagnosis.verdict",
    "report": "vibdoc.agent.reporting",
    "field_test": "vibdoc.tools.field.entry",
    "Plant": "vibdoc.plant.plant",
    "VibdocError": "vibdoc.core.errors",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'vibdoc' has no attribute {name!r}")
    return getattr(import_module(_EXPORTS[name]), name)
