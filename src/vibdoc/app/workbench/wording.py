"""The words in which the pages give dates, numbers and errors."""

import re
from datetime import datetime
from pathlib import PureWindowsPath

from vibdoc.core.quantities import Quantity
from vibdoc.plant.records import Forecast
from vibdoc.recordings.settings import without_flags
from vibdoc.reports import cover

_DAYS_IN_MONTH = 30.4
# Remedies that only a terminal can follow, and what a page says instead.
_FOR_A_TERMINAL = (
    (r", or \w+ (?:\w+ )?--[a-z-]+(?: template)?(?=\.)", ""),
    (r" `vibdoc plant \w+` lists them\.", ""),
    (r"Give --finding; `vibdoc plant findings` lists the numbers", "Open the finding, and record it there"),
    (r"; or give the --finding that had this cause", ""),
    (r"Give --merge to join the two for good", "Choose another name, or tick the box to join the two for good"),
    (r"(ive it) to `vibdoc batch`", r"\1 to Add data"),
    (r"Leave --pdf out", "Download it as one file"),
    (r", or add its geometry to .*bearings\.toml", ""),
)
# After one of these words it is a date, and no part of a file's name.


def for_a_page(message: str) -> str:
    """A message of the library, with the page's fields in place of flags."""
    message = without_flags(message)
    for pattern, replacement in _FOR_A_TERMINAL:
        message = re.sub(pattern, replacement, message)
    return message


def asks_for_metric(message: str) -> bool:
    """Whether its answer has to stay metric on a page that shows inch units."""
    return bool(re.search(r"(?i)\bmm ?/ ?s|\bmetric|\bmicro(?:n|met)|\b[uµ]m\b|\bmillimet", message))


def day(time: datetime) -> str:
    return f"{time.day} {time:%b %Y}"


def with_days(sentence: str) -> str:
    return cover.with_days(sentence, day)


def moment(time: datetime) -> str:
    """With a short month, unlike a report's, to fit a table. Midnight stands for a date that came with no time."""
    return f"{day(time)}, {time:%H:%M}" if time.hour or time.minute else day(time)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def from_today(time: datetime) -> str:
    """Such as "3 weeks ago" or "in 5 days"."""
    days = (time.date() - datetime.now().date()).days
    if near := {-1: "yesterday", 0: "today", 1: "tomorrow"}.get(days):
        return near
    distance = abs(days)
    if distance < 14:
        span = counted(distance, "day")
    elif distance < 70:
        span = counted(round(distance / 7), "week")
    elif distance < 730:
        span = counted(round(distance / _DAYS_IN_MONTH), "month")
    else:
        span = counted(round(distance / 365), "year")
    return f"in {span}" if days > 0 else f"{span} ago"


def limit_name(forecast: Forecast) -> str:
    return f"reaches {forecast.limit:.3g} {forecast.unit}" if forecast.is_of_motion else "4× its usual acceleration"


def quantity(value: float, unit: str = "") -> str:
    return str(Quantity(float(value), unit))


def file_name(path: object) -> str:
    return PureWindowsPath(str(path)).name  # which takes either slash
