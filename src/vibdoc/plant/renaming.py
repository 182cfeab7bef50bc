"""Giving a machine another name, which may be that of a machine whose history it belongs to."""

from dataclasses import replace
from pathlib import Path

from vibdoc.core.errors import VibdocError
from vibdoc.plant import codec
from vibdoc.plant.batch.intake import move
from vibdoc.plant.batch.matching import NO_CONTENT
from vibdoc.plant.editing import editing, examine_all_again
from vibdoc.plant.lookup import asset_id, conversation_key, point_id, points_named
from vibdoc.plant.own_files import own_files, remove_unused
from vibdoc.plant.points import PointKey, asset_key, asset_name, point_name
from vibdoc.plant.rounds import regroup
from vibdoc.plant.store import Store, opened


def rename(folder: Path, old: str, new: str, *, merge: bool) -> None:
    new = asset_name(new)
    with opened(folder) as store:
        asset = asset_id(store, old)
        files = own_files(store, asset)
        other = store.execute("SELECT name FROM assets WHERE key = ? AND id != ?", (asset_key(new), asset)).fetchone()
    if other and not merge:
        raise VibdocError(f"There is a machine {other['name']} already. Give --merge to join the two for good.")
    with editing(folder, new if other else old) as (store, kept):
        # So that a manifest with the old name, added again, does not take its rows back.
        store.execute("UPDATE sources SET corrected = 1 WHERE asset = ?", (asset,))
        if other:
            _merge(store, asset, kept)
        else:
            named = {"key": asset_key(new), "name": new, "is_file": False}
            store.update("assets", asset, named | {"conversation": conversation_key(store, old)})
    with opened(folder) as store:
        remove_unused(store, files - own_files(store, kept))


def rename_point(folder: Path, name: str, old: str, new: str, *, merge: bool) -> None:
    """A bearing housing in all its directions, unless `old` names one. Readings move even if their files have gone."""
    if not PointKey.of(new, "").is_named:
        raise VibdocError("A point needs a name. Give one, such as MDE.")
    with editing(folder, name) as (store, asset):
        points = points_named(store, asset, old)
        taken = {each["key"] for each in points_named(store, asset, None)} - {each["key"] for each in points}
        for point in points:
            was = PointKey.parsed(point["key"])
            key = PointKey.of(new, PointKey.of(new, "").direction or was.direction, was.channel if was.is_named else "")
            if str(key) in taken and not merge:
                raise VibdocError(f"{name} has a point {new} already. Give --merge to join the two for good.")
            _move_point(store, asset, point["id"], key, new)
        store.execute("UPDATE events SET point = ? WHERE asset = ? AND point = ? COLLATE NOCASE", (new, asset, old))
        store.execute("UPDATE limits SET point = ? WHERE asset = ? AND point = ? COLLATE NOCASE", (new, asset, old))
        examine_all_again(store, asset)


def _move_point(store: Store, asset: int, point: int, key: PointKey, name: str) -> None:
    """A recording that both points have counts once."""
    into = point_id(store, asset, key, point_name(name, key.direction, key.channel))
    at = "SELECT source FROM readings WHERE point = ?"
    store.execute(
        f"DELETE FROM sources AS s WHERE id IN ({at}) AND checksum != '' AND EXISTS (SELECT 1 FROM sources twin"
        f" WHERE twin.id IN ({at}) AND twin.id != s.id AND (twin.time, twin.checksum) = (s.time, s.checksum))",
        (into if into != point else None, point),
    )
    for row in store.execute(f"{codec.SOURCES} WHERE s.id IN ({at})", (point,)).fetchall():
        own = codec.source_from(row, store.folder)
        direction = PointKey.of(name, "").direction or own.direction or PointKey.of(own.point, "").direction
        move(store, replace(own, point=name, direction=direction))
    store.execute("UPDATE readings SET point = ? WHERE point = ?", (into, point))
    store.update("points", into, {"name": point_name(name, key.direction, key.channel)})


def _merge(store: Store, asset: int, into: int) -> None:
    """Readings move as they are, so that those whose files have gone are kept."""
    store.execute(
        "DELETE FROM sources AS s WHERE asset = ? AND EXISTS (SELECT 1 FROM sources twin WHERE twin.asset = ?"
        " AND (twin.time, twin.slot, twin.checksum, twin.overalls, twin.error)"
        " = (s.time, s.slot, s.checksum, s.overalls, s.error) AND (twin.file = s.file OR s.checksum NOT IN ('', ?)))",
        (asset, into, NO_CONTENT),
    )
    for point in store.execute("SELECT * FROM points WHERE asset = ?", (asset,)).fetchall():
        same = point_id(store, into, PointKey.parsed(point["key"]), point["name"])
        store.execute("UPDATE readings SET point = ? WHERE point = ?", (same, point["id"]))
    query = "SELECT time FROM sources WHERE asset = ?1 UNION SELECT time FROM events WHERE asset = ?1 ORDER BY 1"
    earliest = store.execute(query, (asset,)).fetchone()
    for table in ("sources", "events", "told", "findings", "limits", "field_tests"):
        store.execute(f"UPDATE {table} SET asset = ? WHERE asset = ?", (into, asset))
    gone = store.execute("DELETE FROM assets WHERE id = ? RETURNING *", (asset,)).fetchone()
    kept = store.execute("SELECT * FROM assets WHERE id = ?", (into,)).fetchone()
    own = ("area", "machine", "interval_days", "description", "criticality", "maintenance_number", "type", "imported")
    store.update("assets", into, {each: kept[each] or gone[each] for each in own})
    if kept["machine"] != gone["machine"]:
        examine_all_again(store, into)
    if earliest:
        regroup(store, into, earliest["time"])
