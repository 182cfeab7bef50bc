"""What people and spreadsheets write into a list's cells, whether it lists recordings or machines."""

import re
from collections.abc import Iterable

_NOTHING = re.compile(r"(?i)[-–?]*|#?n[/.]?a\.?|nan|null|tb[acd]")
_NO_ROW = re.compile(r"(?i)# .*|```.*|(grand |sub ?)?totals?(:.*|[\s\d]*)|sum|average|notes?:.*")


def says_nothing(cell: str) -> bool:
    """True of an empty cell, a dash, "n/a" and "TBD"."""
    return bool(_NOTHING.fullmatch(cell))


def is_remark(cells: Iterable[str]) -> bool:
    """Whether a row is a comment, a note or a total, by its first filled cell."""
    return bool(_NO_ROW.fullmatch(next(filter(None, cells), "")))


def as_typed(cell: str) -> str:
    """A name that a spreadsheet took for a number: the bearing 6205 comes back as 6205.0 or 6,205."""
    return re.sub(r"^(\d+)[.,]0{1,2}$|^(\d\d?)[\s,.'’](\d{3})$", r"\1\2\3", cell)
