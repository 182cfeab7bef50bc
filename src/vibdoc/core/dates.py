"""Dates as people write them. A flag, a field, a manifest, a file's header and the chat all parse them here.

Times are naive. One that states its zone is brought to the clock in use: a plant's, or else this computer's.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime, time, timedelta, tzinfo

from vibdoc.core.errors import VibdocError

_REMEDY = "Write it as 2024-03-31 14:00."
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_YEARS_LONG_AGO = 5
_DAYS_AGO = {"today": 0, "yesterday": 1}
_DAY_AND_MONTH = re.compile(r"(?<![\d./:-])(\d{1,2})([./-])(\d{1,2})\2\d{2,4}\b")
# Spellings that dateutil misreads, and what they stand for.
_REWRITES = (
    (r"^([^\W\d]{3,9})[-/'’](\d\d)$", r"\1 20\2"),  # Dec-23 is how a spreadsheet shows a month
    (r"^(\d{1,2})[./-](\d{4})$", r"\2-\1"),
    (r"^(\d{4})[._-](\d\d)[._-](\d\d)[._ T-](\d\d)[._-](\d\d)[._-](\d\d)$", r"\1-\2-\3 \4:\5:\6"),
    (r"(?<=\s)(\d{1,2})[.h](\d\d)$", r"\1:\2"),
    (r"(?i)\b(?:UTC|GMT)(?=[-+]\d)", ""),  # dateutil would turn the sign round
)
_ZONE = ContextVar[tzinfo | None]("zone", default=None)


@contextmanager
def in_zone(zone: tzinfo) -> Iterator[None]:
    """Within the block, times are brought to this zone."""
    token = _ZONE.set(zone)
    try:
        yield
    finally:
        _ZONE.reset(token)


def on_the_clock(moment: datetime, zone: tzinfo | None = None) -> datetime:
    """A moment as a zone's clock shows it, or else the one in use. A moment with no zone is this computer's.

    When summer time ends, the hour's second pass goes by in its last minute, so that its times stay apart and in order.
    """
    shown = moment.astimezone(zone or _ZONE.get()).replace(tzinfo=None)
    return shown.replace(minute=59, second=shown.minute, microsecond=0, fold=0) if shown.fold else shown


def parse_date(text: str, *, day_first: bool | None = None, today: datetime | None = None) -> datetime:
    """A date, with or without a time of day. A month alone is its first day.

    With `today`, "yesterday" is understood, and a date without a year is the latest that is not in the future.
    """
    text = " ".join(text.split())
    if text.lower() in _DAYS_AGO and today:
        return datetime.combine(today, time()) - timedelta(days=_DAYS_AGO[text.lower()])
    try:
        moment = _from_count(text) or _from_calendar(text, day_first, today)
        return on_the_clock(moment) if moment.tzinfo else moment
    except (ValueError, ArithmeticError):
        raise VibdocError(f"{text[:40]!r} is no date. {_REMEDY}") from None


def parse_coming_date(text: str, today: datetime) -> datetime:
    """A date that lies ahead, such as a deadline: one without a year is the next such day."""
    return parse_date(text, today=today if text.strip().lower() in _DAYS_AGO else today + timedelta(days=364))


def day_comes_first(texts: Sequence[str]) -> bool | None:
    """What a column of dates shows of their order, or None where it shows neither or both."""
    pairs = [match for text in texts if (match := _DAY_AND_MONTH.search(text))]
    month_first = any(int(match[3]) > 12 for match in pairs)
    if any(int(match[1]) > 12 for match in pairs):
        return None if month_first else True
    if month_first:
        return False
    return True if any(match[2] == "." for match in pairs) else None


def joined(date: str, clock: str) -> str:
    """One text for a date and a time of day that stand in two cells."""
    if re.fullmatch(r"0[.,]\d+", clock):  # a spreadsheet's fraction of a day
        clock = str(timedelta(seconds=round(86_400 * float(clock.replace(",", ".")))))
    if re.fullmatch(r"\d{5}", date):
        date = f"{_from_count(date):%Y-%m-%d}"
    if not date or re.search(r"\d{4}-\d\d-\d\d|\d[./]\d+[./]\d", clock):
        return clock
    return f"{re.sub(r'[ T]00:00(:00)?$', '', date)} {clock}".strip()


def _from_count(text: str) -> datetime | None:
    """A spreadsheet's days, or Unix time."""
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(86_400 * float(text.replace(",", "."))))
    return from_unix_time(text)


def from_unix_time(text: str) -> datetime | None:
    """The moment that a count of seconds, ms, µs or ns since 1970 stands for, or None for any other text."""
    count = re.fullmatch(r"1\d{9}((?:\d{3}){0,3})(\.\d+)?", text)
    return datetime.fromtimestamp(float(text) / 10 ** len(count[1]), UTC) if count else None


def _year_may_come_first(text: str) -> bool:
    """26-01-13 is the spelling of 2026-01-13 in Sweden and China, and far likelier that than a day of 2013."""
    match = re.match(r"(\d\d)(-?)\d\d\2(\d\d)\b", text)
    return bool(match and int(match[3]) + _YEARS_LONG_AGO <= int(match[1]) <= datetime.now().year % 100)


def _from_calendar(text: str, day_first: bool | None, today: datetime | None) -> datetime:
    written = text
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    with suppress(ValueError):
        return datetime.fromisoformat(text)

    from dateutil import parser

    if _year_may_come_first(text):
        raise VibdocError(f"In {written[:40]!r} the day or the year may come first. {_REMEDY}")
    pair = _DAY_AND_MONTH.search(text)
    if pair and day_first is None:
        day_first = day_comes_first([text])
        if day_first is None and int(pair[1]) != int(pair[3]):
            raise VibdocError(f"In {written[:40]!r} the day or the month may come first. {_REMEDY}")

    def parsed(default: datetime) -> datetime:
        # A zone's name, such as CET, is the plant's own local time.

        return parser.parse(text, default=default, dayfirst=bool(pair and day_first), tzinfos=lambda _, offset: offset)

    # What the text leaves out is what follows the default. Both are leap years, and both months have 31 days.
    moment, other = parsed(datetime(2000, 1, 1)), parsed(datetime(2004, 3, 1))
    if moment.month != other.month:
        raise VibdocError(f"{written[:40]!r} names no day or month. {_REMEDY}")
    if moment.year == other.year:
        return moment
    if today is None:
        raise VibdocError(f"{written[:40]!r} names no year. {_REMEDY}")
    has_passed = (moment.month, moment.day) <= (today.month, today.day)
    return moment.replace(year=today.year if has_passed else today.year - 1)
