"""The plant's machines as a list has them, in and out of the store."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

from vibdoc.core.errors import VibdocError
from vibdoc.core.storage import content_checksum, write_text
from vibdoc.machine.components import SEU, Machine
from vibdoc.machine.files import as_toml, read_machine
from vibdoc.machine.flat import cells_of, number_text
from vibdoc.plant.batch.executors import Here
from vibdoc.plant.batch.schedule import Schedule
from vibdoc.plant.editing import examine_all_again
from vibdoc.plant.limits import Limit, keep_limit
from vibdoc.plant.lists.meanings import LIMITS, PARTICULARS
from vibdoc.plant.lookup import asset_named
from vibdoc.plant.own_files import remove_unused
from vibdoc.plant.rounds import forget_findings_from
from vibdoc.plant.standing import summarise
from vibdoc.plant.store import MACHINES, Store


@dataclass(frozen=True)
class Entry:
    """`own` has the cells of `OWN`, and `setup` those that `machine` holds, with any bearing that is not known.

    The cells called `inherited` came from its type, and follow it.
    """

    name: str
    own: Mapping[str, str] = field(default_factory=dict)
    setup: Mapping[str, str] = field(default_factory=dict)
    inherited: frozenset[str] = frozenset()
    unknown: frozenset[str] = frozenset()
    machine: Machine = field(default_factory=Machine)

    @property
    def type(self) -> str:
        return self.own.get("type", "").casefold()

    @property
    def limits(self) -> set[Limit]:
        """One for each measure that a list can hold, with no levels where it has none."""
        levels = {place: float(self.own.get(name, 0)) or None for name, place in LIMITS.items()}
        return {Limit(measure, levels[measure, "alert"], levels[measure, "danger"]) for measure, _ in levels}

    @property
    def stated(self) -> dict[str, str]:
        return {name: text for name, text in self.setup.items() if name not in self.inherited}


def entries_in(store: Store) -> dict[str, Entry]:
    """By key, in the order in which they came to the plant."""

    @cache
    def set_up(file: str | None) -> tuple[Machine, dict[str, str]]:
        machine = Machine()
        with suppress(VibdocError):  # a list may mend a set-up whose file is lost
            machine = read_machine(SEU if file == SEU else store.folder / file) if file else machine
        return machine, cells_of(machine)

    entries, limits = {}, defaultdict[int, dict[str, str]](dict)
    for row in store.execute("SELECT * FROM limits WHERE asset AND point = ''"):
        levels = {name: row[kind] for name, (measure, kind) in LIMITS.items() if measure == row["measure"]}
        limits[row["asset"]] |= {name: number_text(level) for name, level in levels.items() if level}
    query = "SELECT *, coalesce(machine, json_extract(summary, '$.machine')) AS file FROM assets ORDER BY id"
    for row in store.execute(query):
        (machine, cells), imported = set_up(row["file"]), json.loads(row["imported"] or "{}")
        own = {
            name: number_text(row[name]) if name == "interval_days" else row[name] for name in PARTICULARS if row[name]
        }
        own |= limits[row["id"]]
        unknown = {name: text for name, text in imported.get("unknown", {}).items() if name not in cells}
        setup = cells | unknown
        # What was changed since, as in the workbench, is the machine's own.
        inherited = frozenset(name for name, text in imported.get("inherited", {}).items() if setup.get(name) == text)
        entries[row["key"]] = Entry(row["name"], own, setup, inherited, frozenset(unknown), machine)
    return entries


def corrections_in(store: Store) -> dict[str, str]:
    return dict(map(tuple, store.execute("SELECT heading, meaning FROM list_headings ORDER BY rowid")))


def save(store: Store, changes: Sequence[tuple[Entry | None, Entry]], corrections: Mapping[str, str]) -> None:
    """Keep each entry in place of the one before it, all or none. Readings under a new set-up are judged again."""
    files: dict[int, str] = {}  # machines that are set up alike are one object, and share a file
    replaced, examined = set(), []
    with store.transaction():
        for heading, meaning in corrections.items():
            store.execute("REPLACE INTO list_headings VALUES (?, ?)", (heading, meaning))
        for before, entry in changes:
            asset = asset_named(store, entry.name)
            columns: dict[str, object] = {name: entry.own.get(name, "") for name in PARTICULARS}
            columns["interval_days"] = float(entry.own.get("interval_days", 0)) or None
            kept = {"inherited": entry.inherited, "unknown": entry.unknown}
            columns["imported"] = json.dumps({key: {n: entry.setup[n] for n in names} for key, names in kept.items()})
            if entry.machine != (before or Entry("")).machine:
                if id(entry.machine) not in files:
                    files[id(entry.machine)] = _written(store, entry.machine)
                columns["machine"] = files[id(entry.machine)]
                replaced |= {*store.execute("SELECT machine FROM assets WHERE id = ?", (asset,)).fetchone()} - {None}
                if store.execute("SELECT 1 FROM sources WHERE asset = ?", (asset,)).fetchone():
                    examine_all_again(store, asset)
                    examined.append(asset)
            store.update("assets", asset, columns | {"is_file": False})
            for limit in entry.limits - (before or Entry("")).limits:
                keep_limit(store, asset, limit)
                forget_findings_from(store, asset, "")
                if before:
                    summarise(store, asset)
    Schedule(store).run(examined, Here())
    remove_unused(store, replaced)


def _written(store: Store, machine: Machine) -> str:
    toml = as_toml(machine)
    checksum = content_checksum(toml)
    file = f"{MACHINES}/{machine.kind or 'machine'}-{checksum[8:16]}-{checksum[:8]}.toml"
    write_text(store.folder / file, toml)
    return file
