"""A plant's clock, which its readings and its events share."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo, available_timezones

from vibdoc.core.dates import on_the_clock
from vibdoc.core.errors import VibdocError
from vibdoc.plant.store import Store


def zone_of(store: Store) -> ZoneInfo:
    (name,) = store.execute("SELECT zone FROM plant").fetchone()
    return ZoneInfo(name)


def now_in(store: Store) -> datetime:
    return on_the_clock(datetime.now(UTC), zone_of(store)).replace(microsecond=0)


def set_zone(store: Store, typed: str) -> None:
    """By its name or its city, in any letter case. Times that are stored stay as they are."""
    wanted = "_".join(typed.casefold().split())
    names = sorted(available_timezones())
    exact = (name for name in names if name.casefold() == wanted)
    name = next(exact, None) or next((name for name in names if name.casefold().endswith(f"/{wanted}")), None)
    if name is None:
        raise VibdocError(f"{typed!r} is no time zone. Give one such as Europe/Berlin or America/Chicago.")
    store.execute("UPDATE plant SET zone = ?", (name,))
