"""The plant's records to and from the store's rows."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple, fields, is_dataclass, replace
from datetime import datetime
from enum import EnumType
from functools import cache, lru_cache
from pathlib import Path
from sqlite3 import Row
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from vibdoc.core.labels import Label
from vibdoc.core.quantities import Quantity
from vibdoc.core.wording import quoted
from vibdoc.detectors.registry import LABELS
from vibdoc.machine.components import SEU
from vibdoc.plant.limits import Limit, limits_for_reading, limits_of, with_limits
from vibdoc.plant.points import PointKey
from vibdoc.plant.records import Event, Forecast, Reading, Sign, Source
from vibdoc.plant.store import Store
from vibdoc.recordings.recording import OverallValue
from vibdoc.recordings.settings import Settings

_CELSIUS = "°C"
# The columns that `source_from` reads, and those that `readings_from` reads as well.
SOURCE_COLUMNS = (
    "s.*, a.name AS asset_name, a.machine AS asset_machine, a.is_file, (SELECT json_extract(e.settings, '$.machine')"
    " FROM sources e WHERE (e.asset, e.slot) = (s.asset, s.slot) AND e.time < s.round"
    " AND json_extract(e.settings, '$.machine') NOT NULL ORDER BY e.time DESC LIMIT 1) AS earlier_machine"
)
SOURCES = f"SELECT {SOURCE_COLUMNS} FROM sources s JOIN assets a ON a.id = s.asset"
READINGS = (
    f"SELECT {SOURCE_COLUMNS}, r.id AS reading, p.name AS point_name, p.key AS point_key, r.channel, r.decided,"
    " r.in_baseline, r.trace, r.details, r.profile FROM readings r JOIN points p ON p.id = r.point"
    " JOIN sources s ON s.id = r.source JOIN assets a ON a.id = s.asset"
)


def dumps(value: Any) -> str:
    """Compact JSON, in which a record is an object of its fields."""
    return json.dumps(value, separators=(",", ":"), default=_plain)


def _plain(value: Any) -> Any:
    return value.isoformat() if isinstance(value, datetime) else vars(value)


def time_from(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None


def typed(kind: Any, stored: Any) -> Any:
    """The value of a type that `dumps` wrote as `stored`."""
    return _reader(kind)(stored)


@cache
def _reader(kind: Any) -> Callable[[Any], Any]:
    if get_origin(kind) in (UnionType, Union):
        present = _reader(get_args(kind)[0])
        return lambda stored: None if stored is None else present(stored)
    if get_origin(kind) is tuple:
        item = _reader(get_args(kind)[0])
        return lambda stored: tuple(map(item, stored))
    if is_dataclass(kind) and isinstance(kind, type):
        readers = {name: _reader(each) for name, each in get_type_hints(kind).items()}
        return lambda stored: kind(**{name: readers[name](value) for name, value in stored.items()})
    if isinstance(kind, EnumType):
        return kind
    special: dict[Any, Callable] = {Label: label_from, datetime: datetime.fromisoformat, PointKey: PointKey._make}
    return special.get(kind, lambda stored: stored)


def label_from(text: str) -> Label:
    """A name that no detector knows is a cause of the user's own, or a class of their model."""
    return LABELS.get(text) or Label(text, phrase=quoted(text), task=f"look into {quoted(text)} and put it right")


def sign_from(stored: Mapping[str, Any], point: str = "") -> Sign:
    """`point` is the plant's name for its point, which the sign's own round may have spelt otherwise."""
    sign = typed(Sign, {**stored, "point": point or stored["point"], "since": None})
    return sign if "urgency" in stored else replace(sign, urgency=sign.label.urgency(sign.severity))


def forecast_from(stored: Mapping[str, Any] | None, point: str = "") -> Forecast | None:
    if not stored:
        return None
    return Forecast(**{**stored, "point": point or stored["point"], "start": datetime.fromisoformat(stored["start"])})


def overalls_text(overalls: tuple[OverallValue, ...], temperature_c: float | None) -> str:
    temperature = [] if temperature_c is None else [["temperature", temperature_c, _CELSIUS]]
    return dumps([[each.name, *astuple(each.level)] for each in overalls] + temperature)


@lru_cache(maxsize=256)  # a round's rows mostly share theirs
def settings_from(text: str, folder: Path, asset_machine: str | None, earlier_machine: str | None = None) -> Settings:
    """A machine file that was set for the asset replaces the rows' own. A row with none keeps that of its point."""
    is_there = earlier_machine and (earlier_machine == SEU or (folder / earlier_machine).is_file())
    stored = ({"machine": earlier_machine} if is_there else {}) | json.loads(text)
    for name in ("machine", "baseline"):
        if stored.get(name, SEU) != SEU:
            stored[name] = folder / stored[name]
    stored |= {name: tuple(value) for name, value in stored.items() if isinstance(value, list)}
    settings = Settings(**stored)
    return settings.overridden_by(Settings(machine=folder / asset_machine)) if asset_machine else settings


def source_from(row: Row, folder: Path) -> Source:
    values = [OverallValue(name, Quantity(*level)) for name, *level in json.loads(row["overalls"])]
    return Source(
        id=row["id"],
        asset=row["asset_name"],
        time=datetime.fromisoformat(row["time"]),
        time_stated=bool(row["time_stated"]),
        point=row["point"],
        direction=row["direction"],
        file=row["file"],
        path=folder / row["path"] if row["path"] else None,
        checksum=row["checksum"],
        settings=settings_from(row["settings"], folder, row["asset_machine"], row["earlier_machine"]),
        overalls=tuple(each for each in values if each.level.unit != _CELSIUS),
        error=row["error"],
        report=row["report"],
        temperature_c=next((each.level.value for each in values if each.level.unit == _CELSIUS), None),
    )


def readings_from(store: Store, rows: Iterable[Row]) -> list[Reading]:
    """Each is held to its machine's own limits as they are now."""
    limits = cache(lambda asset: limits_of(store, asset))
    return [_reading_from(row, store.folder, limits(row["asset"])) for row in rows]


def _reading_from(row: Row, folder: Path, limits: Sequence[Limit]) -> Reading:
    trace, details = json.loads(row["trace"]), json.loads(row["details"])
    own = limits_for_reading(limits, PointKey.parsed(row["point_key"]), is_sure=row["decided"] and trace["calibrated"])
    signs = [sign_from(each, row["point_name"]) for each in details["findings"]]
    return Reading(
        id=row["reading"],
        source=source_from(row, folder),
        point=row["point_name"],
        channel=row["channel"],
        findings=with_limits(signs, trace["indicators"], own, details.get("usual", {}), row["point_name"]),
        not_checked=tuple(details["not_checked"]),
        rpm=trace["rpm"],
        calibrated=trace["calibrated"],
        indicators=trace["indicators"],
        limits=details["limits"],
        forecast=forecast_from(details["forecast"], row["point_name"]),
        in_baseline=bool(row["in_baseline"]),
        packed_profile=row["profile"],
        form=trace.get("form", ""),
    )


def event_from(row: Row, asset: str) -> Event:
    stored = {each.name: row[each.name] for each in fields(Event)}
    return typed(Event, stored | {"asset": asset, "about": json.loads(row["about"])})


def event_columns(event: Event) -> dict[str, Any]:
    """All but its id and its asset."""
    stored = json.loads(dumps(event)) | {"about": dumps(event.about)}
    return {name: value for name, value in stored.items() if name not in ("id", "asset")}
