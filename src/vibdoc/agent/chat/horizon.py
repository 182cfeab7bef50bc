"""The time that a question looks ahead to, as in "until Friday", or back on, as in "last month"."""

import re
from datetime import datetime, time, timedelta
from typing import Any

from vibdoc.agent.chat.terms import NUMBER_WORDS
from vibdoc.core.dates import parse_coming_date, parse_date
from vibdoc.core.errors import VibdocError

MOST_DAYS = 36_500  # a longer time would pass the calendar's end
_DAYS = {"hour": 1 / 24, "shift": 0.5, "day": 1, "week": 7, "fortnight": 14, "month": 30, "quarter": 91, "year": 365}
_COUNTS = {"a": 1, "an": 1, "another": 1, "next": 1, "a couple of": 2, "a few": 3, "several": 4} | {
    word: count for count, word in enumerate(NUMBER_WORDS, start=1)
}
_SPAN = rf"(\d{{1,4}}|{'|'.join(_COUNTS)})(?: more)?[ -]({'|'.join(_DAYS)})s?"
_MONTH = (
    r"(?:january|february|march|april|(?<=in |il |he |of |ce |st )may|june|july|august|september|october|november"
    r"|december)"
)
_DATE = (
    rf"(?:\d{{1,2}}(?:st|nd|rd|th)? (?:of )?)?{_MONTH}(?: \d{{1,2}}(?:st|nd|rd|th)?\b)?(?: 20\d\d)?|20\d\d-\d\d-\d\d"
)
# A day of the week is never more than a week away.
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SOON = rf"{'|'.join(_WEEKDAYS)}|weekend|tomorrow|tonight|overnight|end of the (?:week|shift|day)"
_YEARS_END = r"christmas|end of the year|new year"
_DAY_OF_MONTH = rf"the (\d{{1,2}})(?:st|nd|rd|th)(?! harm| order| {_MONTH}| of {_MONTH})( of next month)?"
HORIZON = rf"\b(?:{_SPAN}|{_DATE}|{_SOON}|{_YEARS_END}|{_DAY_OF_MONTH})\b(?! ago)"
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_UNIT = "week|month|quarter|year"
PERIOD = (
    rf"\b(?:the (?:last|past) (?:{_SPAN}|{_UNIT})|(?:this|last) (?:{_UNIT})|since (?:{_DATE}|yesterday)"
    rf"|since (?:{'|'.join(_WEEKDAYS)})"
    rf"|(?:in|last|during) {_MONTH}(?: 20\d\d)?(?! \d))\b"
)


def days_ahead(words: str) -> float | None:
    words, now = words.lower(), datetime.now()
    if span := re.fullmatch(_SPAN, words):
        return min((_COUNTS.get(span[1]) or int(span[1])) * _DAYS[span[2]], MOST_DAYS)
    if re.fullmatch(_SOON, words):
        return _DAYS["week"]
    if day := re.fullmatch(_DAY_OF_MONTH, words):
        days = int(day[1]) - now.day
        return days + _DAYS["month"] if day[2] or days < 0 else days
    try:
        # A date with no year is the latest that has passed, so it is read from a year ahead.
        date = parse_date("25 December" if re.fullmatch(_YEARS_END, words) else words, today=now + timedelta(days=364))
    except VibdocError:
        return None
    return max((date - now).days, 0)


def day_behind(text: str) -> datetime | None:
    """The past day that a text names, as "yesterday", a day of the week or a date."""
    text, now = text.lower(), datetime.now()
    if day := re.search(rf"\b(?:yesterday|last night|\d\d?/\d\d?/20\d\d|(?=\d|\w+ \d)(?:{_DATE}))\b", text):
        return parse_date(day[0].replace("last night", "yesterday"), today=now)
    if day := re.search("|".join(_WEEKDAYS), text):
        return datetime.combine(now, time()) - timedelta((now.weekday() - _WEEKDAYS.index(day[0])) % 7 or 7)
    return None


def day_moved_to(text: str, due: datetime | None) -> datetime | None:
    """The coming day that a text sets: the last that it names, or else `due` moved by a span.

    A span counts from today after "in", and where `due` has passed.
    """
    text, today = text.lower(), datetime.combine(datetime.now(), time())
    named = list(re.finditer(rf"\b(?:{_DATE}|{_DAY_OF_MONTH}|{'|'.join(_WEEKDAYS)}|tomorrow)\b", text))
    if not named:
        if not (span := re.search(rf"\b(in |next (?=\d))?{_SPAN}\b", text)):
            return None
        days = timedelta(days_ahead(span[0].removeprefix(span[1] or "")) or 0)
        start = today if span[1] or span[2] == "next" else max(due or today, today)
        return max(start - days, today) if re.search(r"forward|earlier|sooner", text) else start + days
    day = named[-1]
    coming = [today + timedelta(days) for days in range(1, 3 * 31)]
    if day[0] == "tomorrow" or day[0] in _WEEKDAYS:
        return next(each for each in coming if day[0] in ("tomorrow", _WEEKDAYS[each.weekday()]))
    if day[1]:
        return next((e for e in coming if e.day == int(day[1]) and not (day[2] and e.month == today.month)), None)
    return parse_coming_date(day[0], today)


def looking_back(text: str) -> dict[str, Any]:
    """A trend's period, where a text names a time with no "since" or "last": a span counts back, and a date is past."""
    if re.search(rf"\b{_SPAN}\b", text := text.lower()):
        return {}
    day = re.search(rf"\b(?:{_DATE})\b", text)
    return {"days": None} | ((period_of(f"since {day[0]}") or {}) if day else {})


def _calendar(unit: str, day: datetime) -> tuple[datetime, datetime]:
    """The first and the last day of the week, month, quarter or year that holds a day."""
    if unit == "week":
        return (first := day - timedelta(day.weekday())), first + timedelta(6)
    months = _MONTHS[unit]
    first = day.replace(month=(day.month - 1) // months * months + 1, day=1)
    return first, (first + timedelta(31 * months)).replace(day=1) - timedelta(1)


def period_of(words: str) -> dict[str, Any] | None:
    """`since` and any `until`, as ISO dates. Words that can also look ahead give `days` too."""
    now, (lead, _, rest) = datetime.now(), words.lower().partition(" ")
    ahead: dict[str, Any] = {}
    if span := re.fullmatch(rf"(?:last|past) (?:{_SPAN}|({_UNIT}))", rest if lead == "the" else ""):
        first, last = now - timedelta(days_ahead(rest.partition(" ")[2] if span[1] else f"a {span[3]}") or 0), None
    elif rest in _WEEKDAYS:
        first, last = now - timedelta((now.weekday() - _WEEKDAYS.index(rest)) % 7 or 7), None
    elif rest in ("week", *_MONTHS):
        first, last = _calendar(rest, now)
        first, last = _calendar(rest, first - timedelta(1)) if lead == "last" else (first, last)
        ahead = {"days": (last - now).days + 1} if lead == "this" else {}
    else:
        try:
            first = parse_date(rest, today=now)
            if rest == f"{now:%B}".lower() and lead != "in":  # of the present month, people say "this month"
                first = first.replace(year=first.year - 1)
        except VibdocError:
            return None
        last = None if lead == "since" else _calendar("month", first)[1]
        ahead = {"days": days_ahead(rest)} if lead == "in" else {}
    return ahead | {"since": first.date().isoformat()} | ({"until": last.date().isoformat()} if last else {})
