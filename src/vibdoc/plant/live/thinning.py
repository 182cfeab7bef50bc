"""Keeping a live sensor's history small. Of an old round that showed nothing new, only the levels and verdicts stay."""

import json
import zlib
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from sqlite3 import Row as Stored

from vibdoc.plant.clock import now_in
from vibdoc.plant.live.inbox import Inbox
from vibdoc.plant.records import DAY
from vibdoc.plant.rounds import IN_ROUND, round_named
from vibdoc.plant.store import Store

KEEP_DAYS = 14  # twice what a finding takes to clear, so that a mended set-up always gives the right present state
_AMONG = "IN (SELECT value FROM json_each(?))"
# A running machine's readings with no alarm count as one verdict: near a threshold they change from hour to hour.
_VERDICT = """iif(
    json_extract({0}.trace, '$.label') IN ('healthy', 'no_fault_seen', 'inconclusive', 'watch'),
    json_array(json_extract({0}.trace, '$.form')), json_extract({0}.trace, '$.label', '$.severity', '$.form')
)"""
_TELLS_SOMETHING = f"""
    SELECT 1 FROM readings r WHERE r.source {_AMONG} AND (r.in_baseline OR NOT EXISTS (
        SELECT 1 FROM readings e WHERE e.point = r.point AND e.time >= date(r.time) AND e.time < r.time
        AND {_VERDICT.format("e")} = {_VERDICT.format("r")}
    ))
"""
_IS_CITED = f"""
    SELECT 1 FROM findings f, json_tree(f.record) cited JOIN readings r ON r.id = cited.atom
    WHERE f.asset = ? AND (cited.key = 'reading' OR cited.path LIKE '%.readings') AND r.source {_AMONG}
"""
_HAS_AN_EVENT = "SELECT 1 FROM events WHERE asset = ?1 AND (time BETWEEN ?2 AND ?3 OR knew BETWEEN ?2 AND ?3)"


def thin(store: Store, inbox: Inbox, days: int) -> None:
    """Delete the messages, spectra and evidence of the next rounds that are over `days` old and that nothing needs."""
    if not (old := inbox.not_thinned(now_in(store).date(), days)):
        return
    with store.transaction():
        starts = store.execute(f"SELECT DISTINCT asset, round FROM sources WHERE id {_AMONG}", (json.dumps(old),))
        query = f"SELECT id, asset, round, path, error FROM sources s WHERE {IN_ROUND}"
        rounds = [store.execute(query, round_named(*start)).fetchall() for start in starts.fetchall()]
        # A round goes whole or not at all: judged again without the rest, a point that only hears a fault would own it.
        spare = [row for rows in rounds if not _is_needed(store, inbox, rows) for row in rows]
        _keep_only_levels(store, json.dumps([row["id"] for row in spare]))
    for row in spare:
        remove_file(store, row["path"], but=row["id"])
    inbox.mark_thinned(old)


def _is_needed(store: Store, inbox: Inbox, rows: Sequence[Stored]) -> bool:
    """It has a point's first such verdict of a day, or a baseline, a finding or a person's word rests on it."""
    asset, start = rows[0]["asset"], datetime.fromisoformat(rows[0]["round"])
    sources = json.dumps([row["id"] for row in rows])
    return bool(
        any(row["error"] or not inbox.has_given(row["id"]) for row in rows)
        or store.execute(_TELLS_SOMETHING, (sources,)).fetchone()
        or store.execute(_HAS_AN_EVENT, (asset, (start - DAY).isoformat(), (start + DAY).isoformat())).fetchone()
        or store.execute(_IS_CITED, (asset, sources)).fetchone()
    )


def _keep_only_levels(store: Store, sources: str) -> None:
    """The rows are taken out and put back, since SQLite does not reuse the room of a row that only shrinks."""
    readings = store.execute(f"DELETE FROM readings WHERE source {_AMONG} RETURNING *", (sources,)).fetchall()
    for row in sorted(readings, key=lambda row: row["id"]):
        store.insert("readings", dict(row) | {"profile": None})
    verdicts = store.execute(f"DELETE FROM verdicts WHERE source {_AMONG} RETURNING *", (sources,)).fetchall()
    for source, line in sorted(map(tuple, verdicts)):
        brief = json.loads(zlib.decompress(line), object_hook=_without_evidence)
        store.execute("INSERT INTO verdicts VALUES (?, ?)", (source, zlib.compress(json.dumps(brief).encode())))


def _without_evidence(part: dict[str, object]) -> dict[str, object]:
    return part | {"evidence": []} if "evidence" in part else part


def remove_file(store: Store, file: str, but: int = 0) -> None:
    """Delete a message that the plant keeps, if no row but that one uses it."""
    if not store.execute("SELECT 1 FROM sources WHERE path = ? AND id != ?", (file, but)).fetchone():
        with suppress(OSError):
            (store.folder / file).unlink()
            (store.folder / file).parent.rmdir()
