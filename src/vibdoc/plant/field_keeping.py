"""Keeping a field test with its machine, and forgetting it. The findings and the later verdicts follow at once."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any

from vibdoc.core.errors import VibdocError
from vibdoc.plant import codec
from vibdoc.plant.editing import editing
from vibdoc.plant.findings.ledger import numbered
from vibdoc.plant.rounds import forget_findings_from, mark_stale
from vibdoc.plant.store import Store


def keep_test(
    folder: Path, asset: str, time: datetime, finding: str, result: dict[str, Any], sheet: dict[str, Any]
) -> int:
    """Store a result with its page, and give its id. The same result of the same day is kept once."""
    with editing(folder, asset) as (store, owner):
        number, *about = numbered(store, owner, finding) if finding else ("",)
        when = time.isoformat("T", "seconds")
        own = {"asset": owner, "finding": number, "result": json.dumps(result), "time": when}
        query = (
            "SELECT id FROM field_tests"
            " WHERE asset = :asset AND finding = :finding AND result = :result AND date(time) = date(:time)"
        )
        if twin := store.execute(query, own).fetchone():
            return twin["id"]
        _reconsider(store, owner, when)
        rest = {"test": result["test"], "sheet": json.dumps(sheet), "about": codec.dumps(about)}
        return store.insert("field_tests", own | rest)


def forget_test(folder: Path, asset: str, number: int) -> None:
    with editing(folder, asset) as (store, owner):
        query = "DELETE FROM field_tests WHERE asset = ? AND id = ? RETURNING time"
        if not (gone := store.execute(query, (owner, number)).fetchone()):
            raise VibdocError(f"The asset has no field test {number}. `vibdoc plant tests` lists them.")
        _reconsider(store, owner, gone["time"])


def _reconsider(store: Store, asset: int, time: str) -> None:
    """A machine with no later rounds is not marked, or one with none at all would go with its last test."""
    has_later = store.execute("SELECT 1 FROM sources WHERE asset = ? AND time >= ?", (asset, time)).fetchone()
    (mark_stale if has_later else forget_findings_from)(store, asset, time)
