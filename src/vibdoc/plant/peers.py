"""A machine that has no history of its own yet is held against like machines."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from statistics import median
from typing import Any

from vibdoc.plant.rounds import forget_findings_from
from vibdoc.plant.standing import summarise
from vibdoc.plant.store import Store

FEWEST_PEERS = 3
PEER_RISE = 3.0  # sound machines of one type differ by up to twice or so, through their foundations and duties
_LEVELS = {"velocity_mm_s": "velocity", "acceleration_g": "acceleration"}
Kind = tuple[str, str]  # a point's likeness, and one of its levels


def compare_with_peers(store: Store) -> None:
    """Bring up to date which readings stand out, and the findings that follow from that. Within a transaction."""
    is_new = "NOT json_extract(summary, '$.has_history') AND json_extract(summary, '$.likeness') != '{}'"
    query = f"SELECT id, unlike FROM assets WHERE unlike != '{{}}' OR {is_new}"
    if not (concerned := store.execute(query).fetchall()):
        return
    rows = store.execute("SELECT id, summary FROM assets WHERE summary NOT NULL")
    summaries = {asset: json.loads(text) for asset, text in rows}
    levels = defaultdict(list)
    for summary in summaries.values():
        for _, kind, level in _levels_in(summary):
            levels[kind].append(level)
    usual = {kind: (median(own), len(own) - 1) for kind, own in levels.items() if len(own) > FEWEST_PEERS}
    for asset, stored in concerned:
        if (unlike := _unlike(summaries[asset], usual)) != json.loads(stored):
            store.update("assets", asset, {"unlike": json.dumps(unlike)})
            forget_findings_from(store, asset, "")
            summarise(store, asset)


def _levels_in(summary: Mapping[str, Any]) -> Iterator[tuple[int, Kind, float]]:
    """Each with the id of its reading."""
    for point in summary["points"]:
        likeness = summary["likeness"].get(point["name"])
        yield from ((point["reading"], (likeness, name), point[name]) for name in _LEVELS if likeness and point[name])


def _unlike(summary: Mapping[str, Any], usual: Mapping[Kind, tuple[float, int]]) -> dict[str, str]:
    """Why each reading stands out, by its id."""
    reasons: dict[str, str] = {}
    for reading, kind, level in () if summary["has_history"] else _levels_in(summary):
        if kind in usual and (rise := level / usual[kind][0]) >= PEER_RISE:
            said = f"Its {_LEVELS[kind[1]]} is {rise:.1f} times that of {usual[kind][1]} like machines"
            reasons.setdefault(str(reading), f"{said}, and it has no history yet.")
    return reasons
