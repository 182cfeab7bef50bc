"""A list laid over the plant's machines. An empty cell changes nothing, and a machine's type fills in what it lacks."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache

from vibdoc.core.errors import VibdocError
from vibdoc.core.wording import quoted
from vibdoc.machine import bearings, flat
from vibdoc.machine.components import Machine
from vibdoc.plant.lists.meanings import ASSET, LIMITS, OWN
from vibdoc.plant.lists.reading import AssetList, Notes
from vibdoc.plant.lists.register import Entry
from vibdoc.plant.lists.speeds import INDIRECT, SAME_RATIO, ratio_of_teeth, speed_cells
from vibdoc.plant.lists.values import is_generic, kind_in, names_a_turbine_drive

Changes = list[tuple[Entry | None, Entry]]  # each machine before and after

_UNKNOWN = (
    "A bearing that is not in the catalogue is left out of the set-up. "
    "Write its orders BPFO BPFI BSF FTF in the cell, or add it to your own bearings and import again."
)
_ESTIMATED = "A bearing's orders are an estimate from its size. Its maker's figures are better."


def changes_by(listed: AssetList, known: Mapping[str, Entry]) -> Changes:
    """The machines that the list adds or changes. What the user should know goes to its `notes` and `errors`."""
    _note_like_names(listed, known)
    _note_bare_names(listed, known)
    set_ups = _SetUps(listed)
    before = {key: known.get(key) or Entry(row[ASSET]) for key, row in listed.rows.items()}

    def laid_over(rows: Mapping[str, Mapping[str, str]]) -> dict[str, Entry]:
        own = {key: set_ups.with_row(before[key], row) for key, row in rows.items()}
        types = {entry.type for entry in own.values()} - {""}
        return _with_kinds(
            {key: each for key, each in known.items() if key in own or each.type in types} | own, listed.notes
        )

    # Where a bearing belongs, and what a fan's speed says of the belt, may be known only from the rest of the list.
    rough, rows = laid_over(listed.rows), {}
    rough_types = _Types(rough.values(), Notes())
    for key, row in listed.rows.items():
        setup = rough_types.completed(rough[key]).setup
        placed = _with_bearings_placed(row, rough[key].setup.get("kind"), before[key], listed.notes)
        rows[key] = {**placed, **speed_cells(row, setup, listed.notes)}
    entries = laid_over(rows)
    types = _Types(entries.values(), listed.notes)
    changes = [
        (known.get(key), set_ups.with_machine(types.completed(entry), known.get(key) or Entry(entry.name)))
        for key, entry in entries.items()
    ]
    return [(before, after) for before, after in changes if after != before]


def _note_like_names(listed: AssetList, known: Mapping[str, Entry]) -> None:
    def letters(name: str) -> str:
        return re.sub(r"[\W_]", "", name)

    spellings = {letters(key): entry.name for key, entry in known.items() if key not in listed.rows}
    for key, row in listed.rows.items():
        if key not in known and (other := spellings.get(letters(key))):
            trouble = "A new name is much like one in the plant. If they are one machine, `plant rename --merge` them."
            listed.notes.add(trouble, f"{row[ASSET]} and {other}")


def _note_bare_names(listed: AssetList, known: Mapping[str, Entry]) -> None:
    """Among fuller rows, one with nothing but a name may be a group's heading or a page's foot."""
    bare = [key for key, row in listed.rows.items() if len(row) == 1]
    for key in bare if len(bare) < len(listed.rows) else ():
        if key not in known:
            trouble = "A row holds only a name. If that is no machine, delete the row before you import the list."
            listed.notes.add(trouble, listed.rows[key][ASSET])


def _with_kinds(entries: Mapping[str, Entry], notes: Notes) -> dict[str, Entry]:
    """Where neither a machine nor its type states a kind, its description, its type's name or its own may.

    A description alone makes no set-up, which would replace the machine file in the machine's manifests.
    """
    stating = {entry.type for entry in entries.values() if "kind" in entry.stated} - {""}
    completed = dict(entries)
    for key, entry in entries.items():
        plain = kind_in(entry.type) if is_generic(entry.type) else None
        if "kind" in entry.stated or not (plain or (entry.stated and entry.type not in stating)):
            continue
        if kind := plain or kind_in(entry.own.get("description", "")) or kind_in(entry.type) or kind_in(entry.name):
            notes.add("The kind is taken from the description, the type or the name.", f"{entry.name}: {kind}")
            setup = {**entry.setup, "kind": str(kind)}
            if names_a_turbine_drive(entry.own.get("description", "")) and "driver" not in entry.setup:
                setup["driver"] = "turbine"
            completed[key] = replace(entry, setup=setup, inherited=entry.inherited - {"kind"})
    return completed


def _with_bearings_placed(row: Mapping[str, str], kind: str | None, before: Entry, notes: Notes) -> Mapping[str, str]:
    """A set-up that has a plain DE or NDE of its own stays so."""
    placed = row if before.setup.keys() & {"de_bearing", "nde_bearing"} else flat.at_both_units(row, kind)
    if placed != row:
        notes.add("Bearings whose unit is not said are taken for the motor's and the driven machine's.", before.name)
    return placed


class _Types:
    """A type has each value from the first of its machines that states one."""

    def __init__(self, entries: Iterable[Entry], notes: Notes) -> None:
        self._notes = notes
        self._stated: dict[str, dict[str, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
        for entry in (each for each in entries if each.type):
            for name, text in entry.stated.items():
                self._stated[entry.type][name][text] = None
        # Many lists head the kind "Type", and one pump's bearings are no guess for a larger one's.
        for word, stated in self._stated.items():
            if is_generic(word) and any(len(texts) > 1 for texts in stated.values()):
                notes.add("A type that only names a kind fills in nothing, since its machines differ.", quoted(word))
                stated.clear()

    def completed(self, entry: Entry) -> Entry:
        """With its type's value wherever it states none."""
        stated, shared = entry.stated, {}
        for name, texts in self._stated[entry.type].items():
            if name not in stated:
                shared[name] = next(iter(texts))
            if name not in stated and len(texts) > 1:
                trouble = f"Machines of the type {quoted(entry.own['type'])} differ in {name}."
                self._notes.add(f"{trouble} Those that state none take the first, {shared[name]}.", entry.name)
        if shared.items() - entry.setup.items():
            self._notes.add("What a machine's row leaves empty is taken from its type.", entry.name)
        return replace(entry, setup=shared | stated, inherited=frozenset(shared))


class _SetUps:
    """From cells to machines. A long list has few different bearings and set-ups, so each is worked out once."""

    def __init__(self, listed: AssetList) -> None:
        self._notes, self._errors = listed.notes, listed.errors
        self._bearing = cache(_looked_up)
        self._machines: dict[tuple[frozenset, str], Machine] = {}

    def with_row(self, entry: Entry, row: Mapping[str, str]) -> Entry:
        own = {name: text for name in OWN if (text := row.get(name, entry.own.get(name)))}
        # A spreadsheet drops a number's leading zeros.
        if own.get("maintenance_number") == (number := entry.own.get("maintenance_number", "")).lstrip("0"):
            own["maintenance_number"] = number
        given = {name: text for name, text in row.items() if name not in (ASSET, *OWN, *INDIRECT)}
        given = flat.in_own_names(given, given.get("kind", entry.setup.get("kind")))
        for name in given.keys() & flat.BEARINGS:
            given[name] = self._bearing(given[name])[0]
        setup = {name: text for name, text in {**entry.setup, **given}.items() if text}
        if not all(limit.is_in_order for limit in replace(entry, own=own).limits):
            self._errors.add("Limits are left as they were: each is above 0, and danger above alert.", entry.name)
            own = {name: text for name in OWN if (text := (entry.own if name in LIMITS else own).get(name))}
        return replace(entry, own=own, setup=setup, inherited=entry.inherited - given.keys())

    def with_machine(self, entry: Entry, before: Entry) -> Entry:
        """With the machine that its cells describe. Where they describe none, its set-up stays as it was."""
        setup = self._with_one_ratio(flat.in_own_names(entry.setup, entry.setup.get("kind")), entry.name)
        doubts = {name: self._bearing(setup[name])[1] for name in flat.BEARINGS if name in setup}
        for name in filter(doubts.get, doubts):
            self._notes.add(doubts[name], quoted(setup[name]))
        unknown = frozenset(name for name in doubts if doubts[name] == _UNKNOWN)
        entry = replace(entry, setup=setup, inherited=entry.inherited.intersection(setup), unknown=unknown)
        if (setup, unknown) == (before.setup, before.unknown):
            return entry
        cells = {name: text for name, text in setup.items() if name not in unknown}
        key = (frozenset(cells.items()), repr(before.machine))
        try:
            self._machines[key] = self._machines.get(key) or flat.machine_with(cells, before.machine)
        except VibdocError as error:
            self._errors.add(f"A set-up is left as it was: {error}", entry.name)
            return replace(before, own=entry.own)
        return replace(entry, machine=self._machines[key])

    def _with_one_ratio(self, setup: dict[str, str], name: str) -> dict[str, str]:
        """Teeth give the ratio exactly, and a ratio of 1 says nothing."""
        has_both = "teeth" in setup and "ratio" in setup
        if has_both and not math.isclose(ratio_of_teeth(setup["teeth"]), float(setup["ratio"]), rel_tol=SAME_RATIO):
            self._notes.add("The teeth give another ratio than the list's, and only the teeth are used.", name)
        is_needless = "teeth" in setup or setup.get("ratio") == "1"
        return {key: text for key, text in setup.items() if not (key == "ratio" and is_needless)}


def _looked_up(written: str) -> tuple[str, str]:
    """A bearing's cell, and what the user should know of it."""
    try:
        text = flat.bearing_text(written) if written else ""
    except VibdocError:
        return written, _UNKNOWN
    with suppress(VibdocError):
        if bearings.from_catalogue(text).estimated:
            return text, _ESTIMATED
    return text, ""
