"""Up to release 0.3.0, a point's key kept a name's repeated words and a channel's unit."""

import json

from vibdoc.core.units import without_unit
from vibdoc.machine.places import direction_named, place_named
from vibdoc.plant.points import PointKey
from vibdoc.plant.store import Store


def respell_points(store: Store) -> None:
    """Give such points the keys that their next readings will have, unless another point has that key already."""
    for point, asset, text in store.execute("SELECT id, asset, key FROM points").fetchall():
        old = PointKey.parsed(text)
        new = _respelt(old)
        if (
            new == old
            or not store.execute("UPDATE OR IGNORE points SET key = ? WHERE id = ?", (str(new), point)).rowcount
        ):
            continue
        store.execute("DELETE FROM ledgers WHERE asset = ?", (asset,))
        for table, column in (("events", "about"), ("findings", "identity"), ("field_tests", "about")):
            query = f"UPDATE {table} SET {column} = replace({column}, ?, ?) WHERE asset = ?"
            store.execute(query, (json.dumps(old.place), json.dumps(new.place), asset))
    for (slot,) in store.execute("SELECT DISTINCT slot FROM sources").fetchall():
        if (respelt := str(_respelt(PointKey.parsed(slot)))) != slot:
            store.execute("UPDATE sources SET slot = ? WHERE slot = ?", (respelt, slot))


def _respelt(key: PointKey) -> PointKey:
    housing = place_named(key.housing).housing
    is_shorter = place_named(key.housing).direction == "" and len(housing) < len(key.housing)
    direction = direction_named(without_unit(key.direction)).casefold()
    return PointKey(housing if is_shorter else key.housing, direction, key.channel)
