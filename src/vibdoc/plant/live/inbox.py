"""Messages from their arrival until they are in the plant, and then the little that tells a repeat.

It is a database of its own, so that a long write to the plant never keeps a message from being stored.
"""

import secrets
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path

from vibdoc.core.dates import on_the_clock
from vibdoc.core.errors import VibdocError
from vibdoc.plant.store import BUSY_S

INBOX_FILE = "messages.sqlite"
_VERSION = 2
_THINNED_AT_ONCE = 2000
_SECOND = timedelta(seconds=1)
_SCHEMA = f"""
    PRAGMA page_size = 16384;
    PRAGMA auto_vacuum = FULL;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS sessions (topic TEXT PRIMARY KEY, client TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS waiting (
        id INTEGER PRIMARY KEY AUTOINCREMENT, listener TEXT NOT NULL, topic TEXT NOT NULL, received TEXT NOT NULL,
        resent INTEGER NOT NULL, set_aside TEXT NOT NULL DEFAULT '', payload BLOB NOT NULL
    );
    CREATE INDEX IF NOT EXISTS waiting_in_turn ON waiting (listener, set_aside);
    CREATE TABLE IF NOT EXISTS taken (
        id INTEGER PRIMARY KEY, asset TEXT NOT NULL, slot TEXT NOT NULL, time TEXT NOT NULL, received TEXT NOT NULL,
        content TEXT NOT NULL, source INTEGER, thinned INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX IF NOT EXISTS taken_by_sensor ON taken (asset, slot, time);
    CREATE INDEX IF NOT EXISTS taken_by_content ON taken (content);
    CREATE INDEX IF NOT EXISTS taken_whole ON taken (time, source) WHERE NOT thinned;
    CREATE INDEX IF NOT EXISTS taken_by_source ON taken (source);
    UPDATE taken SET thinned = 1;  -- version 1 kept every message, and what it took stays whole
    PRAGMA user_version = {_VERSION};
    COMMIT;
"""

Sensor = tuple[str, str]  # the key of a machine as its messages call it, and of the point


@dataclass(frozen=True)
class Message:
    """`resent` is the broker's word that it may have sent this one before."""

    id: int
    topic: str
    received: datetime
    resent: bool
    payload: bytes


class Inbox:
    """The messages of one topic that is listened to. One thread uses it at a time."""

    def __init__(self, database: sqlite3.Connection, topic: str) -> None:
        self._database, self._execute, self._topic = database, database.execute, topic

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._execute("BEGIN IMMEDIATE")
        with self._database:
            yield

    def session(self) -> str:
        """The name under which the broker keeps this listener's messages, from one run to the next."""
        self._execute("INSERT OR IGNORE INTO sessions VALUES (?, ?)", (self._topic, f"vibdoc{secrets.token_hex(8)}"))
        return self._execute("SELECT client FROM sessions WHERE topic = ?", (self._topic,)).fetchone()[0]

    def put(self, topic: str, payload: bytes, *, resent: bool) -> None:
        """It is on the disk when this returns."""
        self._execute(
            "INSERT INTO waiting (listener, topic, received, resent, payload) VALUES (?, ?, ?, ?, ?)",
            (self._topic, topic, datetime.now().isoformat(timespec="seconds"), resent, payload),
        )

    def waiting(self, most: int) -> Iterator[Message]:
        """Oldest first, and only one in memory at a time."""
        query = "SELECT id FROM waiting WHERE listener = ? AND set_aside = '' ORDER BY id LIMIT ?"
        for (number,) in self._execute(query, (self._topic, most)).fetchall():
            query = "SELECT topic, received, resent, payload FROM waiting WHERE id = ?"
            topic, received, resent, payload = self._execute(query, (number,)).fetchall()[0]
            yield Message(number, topic, on_the_clock(datetime.fromisoformat(received)), bool(resent), payload)

    def remove(self, number: int) -> None:
        self._execute("DELETE FROM waiting WHERE id = ?", (number,))

    def set_aside(self, number: int, file: str) -> None:
        """Its payload is now in that file."""
        self._execute("UPDATE waiting SET set_aside = ?, payload = x'' WHERE id = ?", (file, number))

    def take_back(self, folder: Path) -> None:
        """Let all that was set aside wait again, but for those whose files were deleted."""
        query = "SELECT id, set_aside FROM waiting WHERE listener = ? AND set_aside != ''"
        files = {number: folder / name for number, name in self._execute(query, (self._topic,))}
        with self.transaction():
            for number, file in files.items():
                if file.is_file():
                    query = "UPDATE waiting SET set_aside = '', payload = ? WHERE id = ?"
                    self._execute(query, (file.read_bytes(), number))
                else:
                    self.remove(number)
        for file in files.values():
            file.unlink(missing_ok=True)

    def last_received(self, number: int, content: str) -> datetime | None:
        """When another message with this content came, or None if this one has been taken as new already."""
        query = "SELECT max(received) FROM taken WHERE content = ?1 AND NOT EXISTS (SELECT 1 FROM taken WHERE id = ?2)"
        (received,) = self._execute(query, (content, number)).fetchone()
        return datetime.fromisoformat(received) if received else None

    def claim(self, number: int, sensor: Sensor, time: datetime, received: datetime, content: str) -> datetime:
        """The first second from `time` that the sensor has free, since a plant has one reading a point and time.

        After a kill, a message gets the same second again, and so is the same row.
        """
        query = "SELECT time FROM taken WHERE (asset, slot) = (?, ?) AND time >= ? ORDER BY time"
        if earlier := self._execute("SELECT time FROM taken WHERE id = ?", (number,)).fetchone():
            return datetime.fromisoformat(earlier[0])
        with closing(self._execute(query, (*sensor, time.isoformat()))) as later:
            while later.fetchone() == (time.isoformat(),):
                time += _SECOND
        values = (number, *sensor, time.isoformat(), received.isoformat(), content)
        self._execute("INSERT INTO taken VALUES (?, ?, ?, ?, ?, ?, NULL, 0)", values)
        return time

    def finish(self, number: int, source: int) -> None:
        self._execute("UPDATE taken SET source = ? WHERE id = ?", (source, number))
        self.remove(number)

    def last_source(self, asset: str) -> int | None:
        """The plant's row for the latest message of a machine."""
        return self._execute("SELECT max(source) FROM taken WHERE asset = ?", (asset,)).fetchone()[0]

    def last_times(self, sensor: Sensor, count: int) -> list[datetime]:
        """The latest first."""
        query = "SELECT time FROM taken WHERE (asset, slot) = (?, ?) ORDER BY time DESC LIMIT ?"
        return [datetime.fromisoformat(time) for (time,) in self._execute(query, (*sensor, count))]

    def has_given(self, source: int) -> bool:
        """Whether that row of the plant was a message."""
        return bool(self._execute("SELECT 1 FROM taken WHERE source = ?", (source,)).fetchone())

    def not_thinned(self, today: date, days: int) -> list[int]:
        """The plant's rows for the next messages that are over `days` old, and whose sensors went on for as long."""
        query = (
            "SELECT source FROM taken t WHERE NOT thinned AND time < date(?1, '-' || ?2) AND source AND EXISTS ("
            "SELECT 1 FROM taken WHERE (asset, slot) = (t.asset, t.slot) AND time >= date(t.time, '+' || ?2)"
            ") ORDER BY time LIMIT ?3"
        )
        return [source for (source,) in self._execute(query, (today.isoformat(), f"{days} days", _THINNED_AT_ONCE))]

    def mark_thinned(self, sources: Iterable[int]) -> None:
        with self.transaction():
            self._database.executemany("UPDATE taken SET thinned = 1 WHERE source = ?", zip(sources, strict=True))


@contextmanager
def opened_inbox(plant: Path, topic: str) -> Iterator[Inbox]:
    file = plant / INBOX_FILE
    with closing(sqlite3.connect(file, timeout=BUSY_S, isolation_level=None, check_same_thread=False)) as database:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > _VERSION:
            raise VibdocError(f"{file} is from a later release of vibdoc. Upgrade vibdoc.")
        if version < _VERSION:
            database.executescript(_SCHEMA)
        yield Inbox(database, topic)
