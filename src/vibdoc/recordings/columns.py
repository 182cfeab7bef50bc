"""What the headings of a manifest's columns mean."""

import re
from dataclasses import dataclass
from itertools import zip_longest

from vibdoc.core.errors import VibdocError
from vibdoc.core.forms import says_envelope
from vibdoc.core.numbers import RATE, SENSITIVITY, SPEED, stems_and_units
from vibdoc.core.units import (
    Amplitude,
    Dimension,
    canonical_unit,
    dimension_of,
    is_unit_of_motion,
    is_unit_of_temperature,
    split_amplitude,
    unit_in_name,
)
from vibdoc.recordings.settings import MANIFEST_SETTINGS
from vibdoc.recordings.temperatures import TEMPERATURE, names_temperature

OVERALL = "overall"
# The columns that are no setting, each with its synonyms.
_DESCRIPTIVE = {
    "file": "filename file_name filepath file_path path recording datei",
    "asset": "asset_id asset_name asset_tag equipment equipment_id equipment_name machine_name machine_id tag maschine",
    "point": "measurement_point measuring_point meas_point point_name position location messpunkt",
    "direction": "dir axis orientation richtung",
    "area": "plant_area section department",
    "date": "day datum measurement_date date_measured",
    "time": "timestamp time_stamp datetime date_time measured measured_at measured_on recorded recorded_at uhrzeit",
    OVERALL: "value level overall_value overall_level",
    TEMPERATURE: "",
}
COLUMNS = (*_DESCRIPTIVE, *MANIFEST_SETTINGS)
_SYNONYMS = {synonym: name for name, synonyms in _DESCRIPTIVE.items() for synonym in synonyms.split()} | {
    synonym: name for name, setting in MANIFEST_SETTINGS.items() for synonym in setting.synonyms
}
# These are in units of vibration, but no measured level.
_NO_LEVEL = re.compile(r"alarm|alert|danger|limit|warn|trip|threshold|baseline|diam|bore|length|size|gap|clearance")


@dataclass(frozen=True)
class Column:
    heading: str  # as written
    name: str  # in `Row.cells`
    unit: str = ""  # that the heading gives to a bare number
    amplitude: Amplitude = ""
    holds_levels: bool = False

    @property
    def holds_envelopes(self) -> bool:
        return self.holds_levels and (says_envelope(self.heading) or dimension_of(self.unit) is Dimension.ENVELOPE)


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]+", "_", heading.lower()).strip("_")


def column_headed(heading: str) -> Column:
    heading = heading.strip()
    plain = _plain(heading)
    if names_temperature(heading):
        return Column(heading, TEMPERATURE)
    if plain in COLUMNS or plain in _SYNONYMS:
        name = _SYNONYMS.get(plain, plain)
        return Column(heading, name, holds_levels=name == OVERALL)

    # "Speed (Hz)", "rate_khz" and "Time (UTC)" are a known heading and a unit.
    for stem, unit in stems_and_units(heading):
        stem = _plain(stem)
        name = _SYNONYMS.get(stem, stem)
        scale = MANIFEST_SETTINGS[name].scale if name in MANIFEST_SETTINGS else None
        if scale and scale.size_of(unit):
            return Column(heading, name, unit)
        if not scale and name in COLUMNS and name != OVERALL and heading.endswith((")", "]")):
            return Column(heading, name)

    level_unit, amplitude = canonical_unit(unit_in_name(heading)), split_amplitude(heading)[1]
    if (
        level_unit
        and (is_unit_of_motion(level_unit) or dimension_of(level_unit) is Dimension.ENVELOPE)
        and not _NO_LEVEL.search(plain)
    ):
        return Column(heading, plain, level_unit, amplitude, holds_levels=True)
    return Column(heading, plain)


def columns_headed(headings: list[str]) -> tuple[Column, ...]:
    """A synonym gives way to a column with the proper name, and is then one that is not used.

    Of "Equipment" and "Tag", the first is the asset. Two synonyms of a setting are left to `refuse_repeated`.
    """
    found = [column_headed(heading) for heading in headings]
    taken = {column.name for column in found if _plain(column.heading).startswith(column.name)}
    columns = []
    for column in found:
        gives_way = column.name in taken and not _plain(column.heading).startswith(column.name)
        columns.append(Column(column.heading, _plain(column.heading)) if gives_way else column)
        if column.name in _DESCRIPTIVE:
            taken.add(column.name)
    return tuple(columns)


def refuse_repeated(columns: tuple[Column, ...]) -> None:
    names = [column.name for column in columns]
    for column in columns:
        if column.name and names.count(column.name) > 1:
            alike = " and ".join(other.heading for other in columns if other.name == column.name)
            raise VibdocError(f"the columns {alike} say the same. Remove one.")


def with_units_row(headings: list[str], cells: list[str]) -> tuple[Column, ...] | None:
    """The columns with their units, if the row below the headings holds units and no numbers."""
    units = [cell.strip("()[]- ") for cell in cells]
    is_unit = [bool(canonical_unit(unit) or any(s.size_of(unit) for s in (RATE, SPEED, SENSITIVITY))) for unit in units]
    names = [column_headed(heading).name for heading in headings]
    is_unit += map(is_unit_of_temperature, units)
    holds_values = any(unit for name, unit in zip(names, units, strict=False) if name in ("file", "asset", "unit"))
    if holds_values or not any(is_unit):
        return None
    pairs = zip_longest(headings, units[: len(headings)], fillvalue="")
    return columns_headed(
        [f"{heading} ({unit})" if unit and not unit_in_name(heading) else heading for heading, unit in pairs]
    )
