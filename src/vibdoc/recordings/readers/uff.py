"""Universal File Format, data set 58, as text or binary, with the units of data set 164."""

import mmap
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyuff

from vibdoc.core.errors import VibdocError
from vibdoc.core.numbers import SECONDS
from vibdoc.core.text import decode
from vibdoc.core.units import canonical_unit
from vibdoc.core.wording import quoted
from vibdoc.recordings.readers.contents import (
    FREQUENCY,
    SHAFT_SPEED,
    TEMPERATURE,
    TIME,
    VIBRATION,
    Contents,
    Purpose,
    Role,
    Series,
    check_size,
)
from vibdoc.recordings.readers.roles import is_frequency_axis
from vibdoc.recordings.readers.statements import Stated, stated_interval

# The codes of records 6, 8 and 9 in the format's specification.
_GENERAL, _TIME_RESPONSE, _AUTO_SPECTRUM, _DENSITY, _SPECTRUM = 0, 1, 2, 9, 12
_UNSPECIFIED, _TIME, _FREQUENCY, _ORDER = (0, 1), 17, 18, 20
_PURPOSES = {
    **dict.fromkeys((2, 3, 9, 13), Purpose(Role.OTHER, "a force or a strain")),
    5: TEMPERATURE,
    15: Purpose(Role.OTHER, "a pressure"),
    19: SHAFT_SPEED,
}
_SI_UNITS = {8: "m", 11: "m/s", 12: "m/s2"}
_FUNCTION, _UNITS = 58, 164
_HEADER = re.compile(rb" -1 *(?:\r\n?|\n) +58(?:b[^\r\n]*| *)(?:\r\n?|\n)((?:[^\r\n]*(?:\r\n|\r(?!\n)|\n)){11})")
_LABEL_PLACES = {  # the line of that header, and its columns
    "id1": (0, slice(80)),
    "abscissa_axis_units_lab": (7, slice(47, 67)),
    "ordinate_axis_lab": (8, slice(26, 46)),
    "ordinate_axis_units_lab": (8, slice(47, 67)),
}
_AXES = {1: "x", 2: "y", 3: "z"}


def read_uff(path: Path) -> Contents:
    file, contents = pyuff.UFF(str(path)), Contents()
    _check_ending(path)
    if _FUNCTION not in file.get_set_types():
        raise VibdocError("it holds no data set 58, or an editor has changed the lines of -1. Export it again.")
    headers, lengths_per_metre = iter(_headers(path)), None
    for index, kind in enumerate(file.get_set_types()):
        if kind == _UNITS:
            lengths_per_metre = file.read_sets(index)["length"]
        elif kind == _FUNCTION:
            check_size(samples=file.read_sets(index, header_only=True)["num_pts"])
            function = _with_labels_from(next(headers, b""), file.read_sets(index))
            _add_function(contents, _in_declared_units(function, lengths_per_metre), index + 1)
    return contents


def _headers(path: Path) -> list[bytes]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return _HEADER.findall(data)


def _with_labels_from(header: bytes, function: dict[str, Any]) -> dict[str, Any]:
    """The library reads only UTF-8, and loses the ² and the µ that analysers write in Windows-1252."""
    lost = [key for key in _LABEL_PLACES if "\ufffd" in str(function.get(key))]
    lines = re.split(r"\r\n?|\n", decode(header)) if lost and header else []
    return function | {
        key: lines[line][columns] for key, (line, columns) in _LABEL_PLACES.items() if lines and key in lost
    }


def _in_declared_units(function: dict[str, Any], lengths_per_metre: float | None) -> dict[str, Any]:
    """A motion with no unit of its own is in the file's unit of length, and is brought to metres."""
    unit = _SI_UNITS.get(function["ordinate_spec_data_type"])
    may_be_squared = function["func_type"] == _AUTO_SPECTRUM
    if not (unit and lengths_per_metre) or may_be_squared or _label(function, "ordinate_axis_units_lab"):
        return function
    power = 2 if function["func_type"] == _DENSITY else 1
    return function | {"data": function["data"] / lengths_per_metre**power, "ordinate_axis_units_lab": unit}


def _check_ending(path: Path) -> None:
    """The library passes over a last data set that is cut short."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 4096, 0))
        if not file.read().rstrip(b" \r\n\0\x1a").endswith(b"-1"):
            raise VibdocError("it is truncated, or no UFF file: its last data set has no end. Copy it again.")


def _label(function: dict[str, Any], key: str) -> str:
    text = str(function.get(key) or "").strip()
    return "" if text.upper() == "NONE" else text


def _add_function(contents: Contents, function: dict[str, Any], position: int) -> None:
    name = _label(function, "id1") or str(position)
    if any(series.name == name for series in contents.series):
        name = f"{name} {function['rsp_node']}{_AXES.get(abs(function['rsp_dir']), '')}"
    points = function["num_pts"]
    if len(function["data"]) < points:
        raise VibdocError(f"the record {name!r} is truncated. Copy or export it again.")
    series = Series(
        name,
        function["data"][:points],
        _label(function, "ordinate_axis_units_lab"),
        Stated.of([("time", _label(function, "id3")), ("quantity", _label(function, "ordinate_axis_lab"))]),
        purpose=_PURPOSES.get(function["ordinate_spec_data_type"], VIBRATION),
    )
    axis = Series("time", function["x"][:points], _label(function, "abscissa_axis_units_lab"), group=str(position))
    kind, axis_kind = function["func_type"], function["abscissa_spec_data_type"]
    is_general = kind in (_GENERAL, _TIME_RESPONSE)
    over_frequency = axis_kind in (_FREQUENCY, _ORDER) or is_frequency_axis(
        _label(function, "abscissa_axis_lab"), axis.unit
    )
    over_time = axis_kind in (_TIME, *_UNSPECIFIED) and SECONDS.size_of(axis.unit or "s")
    if kind in (_AUTO_SPECTRUM, _DENSITY, _SPECTRUM) or (is_general and over_frequency):
        contents.series += _spectrum(function, series, axis)
    elif is_general and over_time and not np.iscomplexobj(series.samples):
        contents.series += _waveform(function, series, axis)
    else:
        contents.notes.append(
            f"The record {quoted(name)} was left out: it is neither a waveform nor an amplitude spectrum."
        )


def _waveform(function: dict[str, Any], series: Series, axis: Series) -> list[Series]:
    if function["abscissa_spacing"]:
        return [replace(series, stated=stated_interval(function["abscissa_inc"], axis.unit).within(series.stated))]
    return [replace(axis, unit=axis.unit or "s", purpose=TIME), replace(series, group=axis.group)]


def _spectrum(function: dict[str, Any], series: Series, axis: Series) -> list[Series]:
    unit = series.unit
    if function["func_type"] == _DENSITY and unit and "hz" not in unit.lower():
        unit = f"({unit})²/Hz" if canonical_unit(unit) else f"{unit}/Hz"
    axis_unit = "orders" if function["abscissa_spec_data_type"] == _ORDER else axis.unit or "Hz"
    amplitudes = np.abs(series.samples) if np.iscomplexobj(series.samples) else series.samples
    return [
        replace(axis, name="frequency", unit=axis_unit, purpose=FREQUENCY),
        replace(series, samples=amplitudes, unit=unit, group=axis.group),
    ]
