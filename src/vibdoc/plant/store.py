"""The plant's SQLite file: its schema, its migrations and its transactions."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from vibdoc.core.errors import VibdocError

STORE_FILE = "plant.sqlite"
RESULTS_FILE = "results.jsonl"
SUMMARY_FILE = "summary.csv"
FLEET_PAGE = "index.html"
OLD_PROGRESS_FILE = "progress.sqlite"  # it marks a batch folder of release 0.1.0
RECORDINGS, MACHINES, REPORTS = "recordings", "machines", "reports"  # the folders inside a plant
SET_ASIDE = "set-aside"  # its folder for messages that cannot be used
SPARED_REPORT = "none"  # the `report_recipe` of a row that needed no report
OLDEST_SQLITE = (3, 35)  # for RETURNING
BUSY_S = 60
_CLOCK = "a time zone, and copies of the machine files"
_FINDINGS = "findings and people's calls"
_PEERS = "readings that stand out from like machines'"
_SPELLINGS = "the rows that name a machine file, and one spelling of each point"

# Each runs once, in this order. One that has been released is never edited.
MIGRATIONS = {
    "assets, points, sources, readings and events": """
        CREATE TABLE assets (
            id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, name TEXT NOT NULL, area TEXT NOT NULL DEFAULT '',
            is_file INTEGER NOT NULL DEFAULT 0, machine TEXT, interval_days REAL, stale_from TEXT, summary TEXT
        );
        CREATE TABLE points (
            id INTEGER PRIMARY KEY, asset INTEGER NOT NULL REFERENCES assets ON DELETE CASCADE,
            key TEXT NOT NULL, name TEXT NOT NULL, UNIQUE (asset, key)
        );
        CREATE TABLE sources (
            id INTEGER PRIMARY KEY AUTOINCREMENT, asset INTEGER NOT NULL REFERENCES assets ON DELETE CASCADE,
            key TEXT UNIQUE, origin TEXT NOT NULL DEFAULT '', time TEXT NOT NULL, time_stated INTEGER NOT NULL,
            point TEXT NOT NULL DEFAULT '', direction TEXT NOT NULL DEFAULT '', slot TEXT NOT NULL,
            file TEXT NOT NULL, path TEXT, listed TEXT NOT NULL DEFAULT '', corrected INTEGER NOT NULL DEFAULT 0,
            checksum TEXT NOT NULL DEFAULT '', settings TEXT NOT NULL, overalls TEXT NOT NULL DEFAULT '[]',
            recipe TEXT NOT NULL DEFAULT '', round TEXT, in_walk INTEGER NOT NULL DEFAULT 0, context TEXT,
            error TEXT NOT NULL DEFAULT '', report TEXT NOT NULL DEFAULT '', report_recipe TEXT NOT NULL DEFAULT ''
        );
        CREATE INDEX sources_by_time ON sources (asset, time);
        CREATE INDEX sources_by_path ON sources (path, origin);
        CREATE INDEX sources_untimed ON sources (asset, checksum) WHERE NOT time_stated;
        CREATE INDEX sources_waiting ON sources (asset) WHERE context IS NULL;
        CREATE INDEX sources_failed ON sources (asset, time) WHERE error != '';
        CREATE TABLE verdicts (source INTEGER PRIMARY KEY REFERENCES sources ON DELETE CASCADE, line BLOB NOT NULL);
        CREATE TABLE readings (
            id INTEGER PRIMARY KEY AUTOINCREMENT, source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
            channel TEXT NOT NULL, point INTEGER NOT NULL REFERENCES points ON DELETE CASCADE, time TEXT NOT NULL,
            decided INTEGER NOT NULL, in_baseline INTEGER NOT NULL, landmark INTEGER NOT NULL,
            trace TEXT NOT NULL, details TEXT NOT NULL, profile BLOB, UNIQUE (source, channel)
        );
        CREATE INDEX readings_by_time ON readings (point, time);
        CREATE INDEX readings_decided ON readings (point, time) WHERE decided;
        CREATE INDEX readings_in_baseline ON readings (point, time) WHERE in_baseline;
        CREATE INDEX readings_landmarks ON readings (point, time) WHERE landmark;
        CREATE TABLE events (
            id INTEGER PRIMARY KEY AUTOINCREMENT, asset INTEGER NOT NULL REFERENCES assets ON DELETE CASCADE,
            kind TEXT NOT NULL, time TEXT NOT NULL, text TEXT NOT NULL, by TEXT NOT NULL, point TEXT NOT NULL,
            found TEXT
        );
        CREATE INDEX events_by_time ON events (asset, time);
        CREATE TABLE told (
            asset INTEGER NOT NULL REFERENCES assets ON DELETE CASCADE, listener TEXT NOT NULL, label TEXT NOT NULL,
            severity TEXT NOT NULL, measured TEXT NOT NULL
        );
        CREATE INDEX told_by_asset ON told (asset, listener);
    """,
    "asset lists and live sensors": """
        ALTER TABLE assets ADD COLUMN description TEXT NOT NULL DEFAULT '';
        ALTER TABLE assets ADD COLUMN criticality TEXT NOT NULL DEFAULT '';
        ALTER TABLE assets ADD COLUMN maintenance_number TEXT NOT NULL DEFAULT '';
        ALTER TABLE assets ADD COLUMN type TEXT NOT NULL DEFAULT '';
        ALTER TABLE assets ADD COLUMN imported TEXT;
        CREATE TABLE list_headings (heading TEXT PRIMARY KEY, meaning TEXT NOT NULL);
        ALTER TABLE points ADD COLUMN silent_after TEXT;
    """,
    _FINDINGS: """
        ALTER TABLE assets ADD COLUMN conversation TEXT;
        ALTER TABLE events ADD COLUMN finding TEXT NOT NULL DEFAULT '';
        ALTER TABLE events ADD COLUMN severity TEXT;
        ALTER TABLE events ADD COLUMN due TEXT;
        ALTER TABLE events ADD COLUMN "order" TEXT NOT NULL DEFAULT '';
        ALTER TABLE events ADD COLUMN about TEXT NOT NULL DEFAULT '[]';
        ALTER TABLE events ADD COLUMN knew TEXT;
        CREATE TABLE findings (
            id INTEGER PRIMARY KEY, asset INTEGER NOT NULL REFERENCES assets ON DELETE CASCADE, number TEXT NOT NULL,
            standing INTEGER NOT NULL, identity TEXT NOT NULL, record TEXT NOT NULL
        );
        CREATE INDEX findings_by_asset ON findings (asset);
        CREATE INDEX findings_by_number ON findings (number);
        CREATE INDEX findings_standing ON findings (asset) WHERE standing;
        CREATE TABLE ledgers (
            asset INTEGER PRIMARY KEY REFERENCES assets ON DELETE CASCADE, before TEXT NOT NULL, tracks TEXT NOT NULL
        );
    """,
    "field tests": """
        CREATE TABLE field_tests (
            id INTEGER PRIMARY KEY AUTOINCREMENT, asset INTEGER NOT NULL REFERENCES assets ON DELETE CASCADE,
            time TEXT NOT NULL, test TEXT NOT NULL, finding TEXT NOT NULL, result TEXT NOT NULL, sheet TEXT NOT NULL
        );
        CREATE INDEX field_tests_by_asset ON field_tests (asset);
    """,
    _CLOCK: """
        CREATE TABLE plant (zone TEXT NOT NULL);
        CREATE TABLE machine_files (file TEXT PRIMARY KEY, content BLOB NOT NULL);
    """,
    "limits on trended measures": """
        CREATE TABLE limits (
            id INTEGER PRIMARY KEY, asset INTEGER REFERENCES assets ON DELETE CASCADE, type TEXT NOT NULL,
            point TEXT NOT NULL, measure TEXT NOT NULL, alert REAL, danger REAL
        );
        CREATE INDEX limits_by_asset ON limits (asset);
    """,
    "learnt models": """
        CREATE TABLE learnt (id INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT NOT NULL, proofs TEXT NOT NULL);
        CREATE TABLE lessons (
            model INTEGER NOT NULL REFERENCES learnt ON DELETE CASCADE, type TEXT NOT NULL,
            asset INTEGER REFERENCES assets ON DELETE CASCADE, content BLOB NOT NULL
        );
    """,
    "the finding that a field test was made for": "ALTER TABLE field_tests ADD COLUMN about TEXT NOT NULL DEFAULT '[]'",
    _PEERS: "ALTER TABLE assets ADD COLUMN unlike TEXT NOT NULL DEFAULT '{}'",
    _SPELLINGS: """
        CREATE INDEX sources_described ON sources (asset, slot, time) WHERE json_extract(settings, '$.machine') NOT NULL
    """,
    "a date in every action": "DELETE FROM ledgers",
    "copies of files that placed themselves": "CREATE INDEX sources_placed ON sources (checksum) WHERE corrected",
}

_DAMAGED = "is damaged. Restore it from a backup, or move it away and add the manifests again"
_REMEDIES = {
    sqlite3.SQLITE_FULL: "cannot grow. Free some space and run it again; nothing is lost",
    sqlite3.SQLITE_IOERR: "cannot be written. Free some space, check the drive, and run it again; nothing is lost",
    sqlite3.SQLITE_READONLY: "is read-only. Allow writing to it and to its folder, or work on a copy of the folder",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. Allow writing to it and to its folder, or work on a copy of the folder",
    sqlite3.SQLITE_BUSY: "is locked by another program. Close that, and try again",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
}


def _local_zone() -> str:
    """The name of this computer's zone or, where it has none that fits its clock, of its offset in whole hours."""
    from tzlocal import get_localzone_name

    now = datetime.now().astimezone()
    with suppress(LookupError, ValueError):
        if (name := get_localzone_name()) and now.astimezone(ZoneInfo(name)).utcoffset() == now.utcoffset():
            return name
    return f"Etc/GMT{-int(now.strftime('%z')[:3]):+d}"  # these names have the sign the other way round


class Store:
    """A connection to one plant, for one thread."""

    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self.folder, self.execute = folder, database.execute
        self._database = database

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        """All or nothing, through a kill or a full disk. One that only reads sees a single state."""
        self.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        with self._database:
            yield

    def insert(self, table: str, columns: Mapping[str, object]) -> int:
        names = ", ".join(f'"{name}"' for name in columns)
        query = f"INSERT INTO {table} ({names}) VALUES ({', '.join('?' * len(columns))}) RETURNING id"
        return self.execute(query, tuple(columns.values())).fetchone()[0]

    def update(self, table: str, number: int, columns: Mapping[str, object]) -> None:
        changes = ", ".join(f"{name} = ?" for name in columns)
        self.execute(f"UPDATE {table} SET {changes} WHERE id = ?", (*columns.values(), number))

    def stored_path(self, path: Path) -> str:
        """A file inside the plant moves with it."""
        return (path.relative_to(self.folder) if path.is_relative_to(self.folder) else path).as_posix()

    def copy_machine_files(self) -> None:
        """Into the store, so that it holds the machines' set-up even where nothing else was backed up."""
        new = "SELECT machine FROM assets WHERE machine NOT NULL EXCEPT SELECT file FROM machine_files"
        unused = "SELECT file FROM machine_files EXCEPT SELECT machine FROM assets"
        for (file,) in self.execute(new).fetchall():
            if (self.folder / file).is_file():
                self.execute("INSERT INTO machine_files VALUES (?, ?)", (file, (self.folder / file).read_bytes()))
        for (file,) in self.execute(unused).fetchall():
            self.execute("DELETE FROM machine_files WHERE file = ?", (file,))

    def _migrate(self) -> None:
        if self._applied() == list(MIGRATIONS):
            return
        with self.transaction():
            applied = self._applied()
            if applied != list(MIGRATIONS)[: len(applied)]:
                raise VibdocError(f"{self.folder / STORE_FILE} is from a later release of vibdoc. Upgrade vibdoc.")
            self.execute("CREATE TABLE IF NOT EXISTS migrations (name TEXT NOT NULL)")
            for name in list(MIGRATIONS)[len(applied) :]:
                for statement in MIGRATIONS[name].split(";"):
                    self.execute(statement)
                self.execute("INSERT INTO migrations VALUES (?)", (name,))
            if _CLOCK not in applied:
                self.execute("INSERT INTO plant VALUES (?)", (_local_zone(),))
                self.copy_machine_files()
            if applied and _SPELLINGS not in applied:
                from vibdoc.plant.respelling import respell_points

                respell_points(self)
            if applied and _FINDINGS not in applied:
                from vibdoc.plant.findings.release_0_3 import give_findings

                give_findings(self)
            if applied and _PEERS not in applied:
                from vibdoc.plant.peers import compare_with_peers

                compare_with_peers(self)

    def _applied(self) -> list[str]:
        if not self.execute("SELECT 1 FROM sqlite_master WHERE name = 'migrations'").fetchone():
            return []
        return [name for (name,) in self.execute("SELECT name FROM migrations ORDER BY rowid")]


@contextmanager
def opened(folder: Path, file: str = STORE_FILE) -> Iterator[Store]:
    """The rollback journal is kept: unlike a write-ahead log, it works on a network drive and on a read-only disk."""
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise VibdocError(
            f"A plant needs SQLite {'.'.join(map(str, OLDEST_SQLITE))} or later, and this Python has "
            f"{sqlite3.sqlite_version}. Install vibdoc with a newer Python, such as one from python.org or conda-forge."
        )
    try:
        with closing(sqlite3.connect(folder / file, timeout=BUSY_S, isolation_level=None)) as database:
            database.row_factory = sqlite3.Row
            # A reading takes 3 kB, so the usual page of 4 kB would hold just one.
            database.executescript("PRAGMA page_size = 16384; PRAGMA cache_size = -32000; PRAGMA foreign_keys = ON")
            store = Store(folder, database)
            store._migrate()
            yield store
    except sqlite3.DatabaseError as error:
        if remedy := _REMEDIES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF):
            raise VibdocError(f"{folder / STORE_FILE} {remedy}. ({error})") from None
        raise
