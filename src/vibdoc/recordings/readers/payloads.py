"""JSON, as wireless sensors and gateways send it. Its many layouts are brought to one: nested names and arrays."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from vibdoc.core import dates
from vibdoc.core.errors import VibdocError
from vibdoc.core.wording import quoted
from vibdoc.recordings.readers.cells import Kind, kind_of, number_in
from vibdoc.recordings.readers.contents import MAX_CHANNELS, Contents
from vibdoc.recordings.readers.levels import WRAPPERS, add_levels, speaks_of_motion
from vibdoc.recordings.readers.nested import SHORTEST_SERIES, contents_of
from vibdoc.recordings.readers.statements import plain_name, text_named
from vibdoc.recordings.readers.text_files import text_of

MAX_JSON_BYTES = 2**28
_SHORTEST_BESIDE_LEVELS = 100  # a shorter list beside overall values holds bands, or the bytes of a radio frame
_LABELS = re.compile(r"n|name|label|key|metric|channel(name|id)?")
_VALUES, _UNITS = ("value", "v", "val"), ("unit", "units", "u", "uom")
_LISTED_NUMBERS = re.compile(r"\s*(?:-?[\d.]+(?:[eE][-+]?\d+)?[,; ]\s*){32}")
_ENCODED = re.compile(r"[A-Za-z0-9+/]{256,}=*")
_KEY = re.compile(r'([^"]{1,80})"\s*:')
_SPACE = re.compile(r"\s*")
_ONE_READING = "Save one reading of one machine a file."


def read_json(path: Path) -> Contents:
    return parse_json(text_of(path))


def parse_json(text: str) -> Contents:
    """The waveforms, spectra and overall values in one JSON value, or in one a line."""
    if len(text) > MAX_JSON_BYTES:
        raise VibdocError(f"it is past the limit of {MAX_JSON_BYTES >> 20} MiB of JSON. Save it as CSV, NPY or WAV.")
    documents = list(_documents(text))
    tree = _tidied(documents[0] if len(documents) == 1 else documents)
    contents = _vibration_in({"value": tree} if isinstance(tree, str) else tree)
    if contents.levels:
        contents.series = [series for series in contents.series if len(series.samples) >= _SHORTEST_BESIDE_LEVELS]
    if not (contents.series or contents.levels or _is_only_a_temperature(contents, text)):
        encoded = " Its samples seem to be in base64 or hex: decode them first." if _ENCODED.search(text) else ""
        raise VibdocError(
            f"it holds no vibration: no list of {SHORTEST_SERIES} numbers or more, and no overall value such as "
            f'"velocity_rms_mm_s".{encoded} {" ".join(contents.notes[:1]) or _ONE_READING}'
        )
    _simplify_names(contents)
    return contents


def _is_only_a_temperature(contents: Contents, text: str) -> bool:
    """Vibration that is not understood must be refused aloud, and not pass for a thermometer's message."""
    is_more = _ENCODED.search(text) or any(map(speaks_of_motion, _KEY.findall(text)))
    return contents.temperature_c is not None and not is_more


def _vibration_in(tree: Any) -> Contents:
    contents = contents_of(tree)
    add_levels(contents, tree)
    return contents


def _documents(text: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(), 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        try:
            document, position = decoder.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            raise VibdocError(
                f"it is no valid JSON, or is cut short: {error.msg.lower()} at line {error.lineno}, "
                f"column {error.colno}. Send or copy it again."
            ) from None
        yield document


def _tidied(value: Any) -> Any:
    if isinstance(value, dict):
        return _tidied_object(value)
    if isinstance(value, list):
        return _tidied_list(value)
    if isinstance(value, str):
        with suppress(ValueError):
            if value.startswith(("{", "[")):  # a gateway wraps the sensor's own message as text
                return _tidied(json.loads(value))
            if _LISTED_NUMBERS.match(value):
                return np.array(re.split(r"[,;\s]+", value.strip(",; \n")), np.float64)
    return value


def _tidied_object(members: dict[str, Any]) -> Any:
    tidied: dict[str, Any] = {}
    for key, written in members.items():
        value = _tidied(written)
        if isinstance(value, dict) and text_named(key) == "unit":  # {"units": {"velocity": "mm/s"}}
            tidied |= {f"{whose}_unit": unit for whose, unit in value.items()}
        elif isinstance(value, dict) and text_named(key) in ("asset", "point"):  # {"machine": {"id": "P-101"}}
            names = [value.pop(each) for each in ("tag", "id", "name") if each in value]
            tidied[key] = {key: names[0], **value} if names else value
        elif _describes_columns(written):
            tidied |= {key: [*map(_label, written)], "units": [str(_member(each, _UNITS) or "") for each in written]}
        else:
            tidied[key] = math.nan if value is None else value
    _refuse_several(tidied.values(), "asset", "machines")
    number, unit = _member(tidied, _VALUES), _member(tidied, _UNITS)
    is_quantity = isinstance(number, int | float) and isinstance(unit, str) and len(tidied) == 2
    return f"{number} {unit}" if is_quantity else tidied


def _member(members: dict[str, Any], names: tuple[str, ...]) -> Any:
    return next((value for key, value in members.items() if key.lower() in names), None)


def _is_label(key: str, value: Any) -> bool:
    if isinstance(value, str):
        return bool(_LABELS.fullmatch(plain_name(key))) or text_named(key) in ("point", "direction")
    return isinstance(value, int) and plain_name(key).startswith("channel")


def _label(record: dict[str, Any]) -> str:
    """What tells an object from the others in its list: its name, point and axis."""
    return " ".join(str(value) for key, value in record.items() if _is_label(key, value))


def _describes_columns(value: Any) -> bool:
    """As [{"name": "accX", "units": "g"}, ...] does."""
    return (
        isinstance(value, list)
        and 0 < len(value) <= MAX_CHANNELS
        and all(isinstance(each, dict) and _label(each) and _member(each, _VALUES) is None for each in value)
        and all(isinstance(member, str) and len(member) < 100 for each in value for member in each.values())
    )


def _tidied_list(items: list[Any]) -> Any:
    if items and all(isinstance(each, dict) for each in items):
        return _tidied_records(items)
    with suppress(ValueError, TypeError, OverflowError):
        return np.array(items, np.float64)  # null becomes a missing sample
    if len(items) < SHORTEST_SERIES:
        return [_tidied(each) for each in items]
    if all(isinstance(each, list) for each in items):
        if len({*map(len, items)}) > 1:
            raise VibdocError("the rows of its samples differ in length. Send or export it again.")
        return {str(number): _tidied_list(list(column)) for number, column in enumerate(zip(*items, strict=True), 1)}
    if isinstance(items[0], str) and re.match(r"\d{4}-\d\d-\d\d", items[0]):
        return np.array([dates.parse_date(str(each)) for each in items], "datetime64[us]")
    texts = [each for each in items if not isinstance(each, int | float | None)]
    if all(kind_of(str(each)) in (Kind.NUMBER, Kind.MISSING, Kind.EMPTY) for each in texts):
        return np.array([number_in(str(each), ".") for each in items])
    if len(texts) < len(items) / 2:
        raise VibdocError(f"it has {quoted(str(texts[0])[:40])} among its samples. Send or export it again.")
    return None


def _tidied_records(records: list[dict[str, Any]]) -> Any:
    """Objects in a list are channels or values if each has a name of its own, and otherwise rows of a table."""
    if len(records) <= MAX_CHANNELS:
        labels = [_label(record) for record in records]
        if all(labels) and len(set(labels)) == len(labels):
            return _tidied({label: _without_name(record) for label, record in zip(labels, records, strict=True)})
    if len(records) == 1:
        return _tidied(records[0])
    if len(records) < SHORTEST_SERIES or any(isinstance(each, list) and len(each) > 4 for each in records[0].values()):
        numbered = _tidied({str(number): record for number, record in enumerate(records, start=1)})
        _refuse_several(numbered.values(), "clock", "times")
        return numbered
    keys = dict.fromkeys(key for record in records for key in record)
    if len(keys) > MAX_CHANNELS:
        raise VibdocError(f"it is past the limit of {MAX_CHANNELS} columns. Send one list a sensor.")
    return _start_of(records[0]) | {key: _column(key, [record.get(key) for record in records]) for key in keys}


def _start_of(first: dict[str, Any]) -> dict[str, Any]:
    """The first record's Unix time. Ten whole digits may as well be the microseconds since a board started."""
    stamps = [value for key, value in first.items() if key == "t" or text_named(key) == "clock"]
    return (
        {"start time": stamps[0]} if stamps and isinstance(stamps[0], int | float) and len(str(stamps[0])) > 10 else {}
    )


def _without_name(record: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in record.items() if not _is_label(key, value) or text_named(key)}


def _column(key: str, cells: list[Any]) -> Any:
    if isinstance(cells[0], str) and cells.count(cells[0]) == len(cells):
        return cells[0]
    if _is_label(key, cells[0]) or text_named(key) == "asset":
        raise VibdocError(f"its rows belong to several sensors, which {key!r} tells apart. Send one list a sensor.")
    return _tidied_list(cells)


def _refuse_several(members: Iterable[Any], what: str, plural: str) -> None:
    """Objects side by side that each hold vibration must not differ in this statement."""
    stating = [
        (str(value), member)
        for member in members
        if isinstance(member, dict)
        for key, value in member.items()
        if text_named(key) == what
    ]
    if len({value for value, _ in stating}) < 2:
        return
    if len({value for value, member in stating if (own := _vibration_in(member)).series or own.levels}) > 1:
        raise VibdocError(f"it holds readings of several {plural}. {_ONE_READING}")


def _simplify_names(contents: Contents) -> None:
    """Call "payload.data.x" x. Series are sampled together, unless their object has a time or frequency of its own."""
    with_axis = {each.group for each in contents.series if np.all(np.diff(each.samples[:SHORTEST_SERIES]) > 0)}
    for series in contents.series:
        parts = series.name.split(".")
        series.name = ".".join(part for part in parts if not WRAPPERS.fullmatch(plain_name(part))) or parts[-1]
        series.group = series.group if series.group in with_axis else ""
