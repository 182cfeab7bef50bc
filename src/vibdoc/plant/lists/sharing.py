"""A change to one machine's set-up, passed on to the others of its type."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from vibdoc.core.errors import VibdocError
from vibdoc.machine import flat
from vibdoc.machine.components import Machine
from vibdoc.plant.batch.run import writing
from vibdoc.plant.lists.register import Entry, entries_in, save
from vibdoc.plant.points import asset_key
from vibdoc.plant.store import opened


@contextmanager
def shared_with_type(folder: Path, name: str) -> Iterator[None]:
    """What changes in the machine's set-up within this block, the others of its type take at its end."""
    key = asset_key(name)
    with opened(folder) as store:
        before = entries_in(store).get(key)
    if not (before and before.type):
        raise VibdocError(f"{name} has no type. Give it one in an asset list, or leave --type out.")
    yield
    with writing(folder) as store:
        entries = entries_in(store)
        after = entries.pop(key)
        others = [each for each in entries.values() if each.type == before.type]
        save(store, [(each, _following(each, before, after)) for each in others], {})


def _following(other: Entry, before: Entry, after: Entry) -> Entry:
    """One that was set up alike, or not at all, takes the whole. Any other takes each cell that it had in common."""
    if replace(other.machine, name="") in (Machine(), replace(before.machine, name="")):
        machine = replace(after.machine, name=other.machine.name)
    else:
        cells, old, new = (flat.cells_of(each.machine) for each in (other, before, after))
        merged = {name: (new if cells.get(name) == old.get(name) else cells).get(name) for name in flat.NAMES}
        try:
            machine = flat.machine_with({name: text for name, text in merged.items() if text}, other.machine)
        except VibdocError as error:
            raise VibdocError(f"Only {after.name} was changed, since {other.name} cannot follow it: {error}") from None
    cells = flat.cells_of(machine)
    unknown = {name: other.setup[name] for name in other.unknown - cells.keys()}
    inherited = frozenset(cells.keys() - other.stated.keys())
    return replace(other, setup=cells | unknown, inherited=inherited, unknown=frozenset(unknown), machine=machine)
