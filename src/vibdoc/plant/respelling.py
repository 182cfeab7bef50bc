"""Up to release 0.3.0, a point's key kept a name's needless words, its abbreviations and a channel's unit."""

import json
import re

from vibdoc.core.units import without_unit
from vibdoc.machine.places import direction_named, place_named
from vibdoc.plant.points import PointKey, channel_key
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
    place, direction = place_named(key.housing), direction_named(without_unit(key.direction)).casefold()
    if place.end and re.search(r" [hva]\b", key.housing):  # from "Pump A DE", whose A is no direction
        return key._replace(direction=direction)
    is_a_place = "DE" in key.channel and not re.search(r" [hva]\b", key.channel)
    channel = channel_key(key.channel) if is_a_place else key.channel
    return PointKey(place.housing, direction or place.direction, channel)
