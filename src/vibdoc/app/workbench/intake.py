"""From a draft's files and its form to readings in the plant."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from vibdoc.app.workbench.drafts import Draft
from vibdoc.app.workbench.forms import FormError, Table
from vibdoc.app.workbench.jobs import Progress
from vibdoc.app.workbench.manifests import Manifest
from vibdoc.app.workbench.settings_form import TYPED, settings_typed, time_typed, typed_values
from vibdoc.app.workbench.wording import file_name, for_a_page, moment
from vibdoc.core.dates import in_zone, on_the_clock
from vibdoc.core.errors import MissingSettingError, VibdocError
from vibdoc.core.storage import file_checksum
from vibdoc.machine.components import SEU, Machine
from vibdoc.machine.files import as_toml, read_machine
from vibdoc.plant.batch.run import writing
from vibdoc.plant.naming import Machines, point_of_file, tag_in
from vibdoc.plant.plant import Plant
from vibdoc.plant.points import PointKey, asset_key
from vibdoc.plant.records import Added, Source
from vibdoc.plant.store import opened
from vibdoc.recordings.manifest import Row
from vibdoc.recordings.measurement import Measurement, Signal, measure
from vibdoc.recordings.places import Guess, day_first_in, guess_place
from vibdoc.recordings.settings import Settings, setting_at_fault

_ROUNDS_SEARCHED = 12
_ANY_RATE_HZ = 10_000


@dataclass(frozen=True)
class Entry:
    """One recording as its form describes it. Its own fields come before those for all files."""

    path: Path
    asset: str
    point: str
    direction: str
    time: datetime
    settings: Settings

    def kept_row(self, plant: Plant) -> Row:
        """With a copy of the file, which the plant keeps."""
        cells = {"file": plant.keep(self.path).relative_to(plant.folder).as_posix(), "time": self.time.isoformat(" ")}
        cells |= {"asset": self.asset, "point": self.point, "direction": self.direction} | typed_values(self.settings)
        return Row(plant.folder, {name: text for name, text in cells.items() if text})


class Intake:
    """A draft holds manifests, the files that they list, a machine file, and `recordings` that the form describes."""

    def __init__(self, plant: Plant, draft: Draft) -> None:
        self._plant, self._draft, self._form, files = plant, draft, draft.form(), draft.files
        self.manifests = [Manifest.of(path, draft) for path in draft.manifests]
        listed = {path for manifest in self.manifests for path in manifest.uploads.values()}
        others = {number: path for number, path in files.items() if path not in listed}
        self.machine_files = [path for path in others.values() if path.suffix.lower() == ".toml"]
        self.recordings = {number: path for number, path in others.items() if path not in self.machine_files}

    @property
    def is_empty(self) -> bool:
        return not self.recordings and not any(manifest.rows for manifest in self.manifests)

    @cached_property
    def _machines(self) -> Machines:
        with opened(self._plant.folder) as store:
            return Machines.in_store(store)

    @cached_property
    def _day_first(self) -> bool | None:
        return day_first_in(map(self._draft.as_dropped, self.recordings.values()))

    def _guess(self, path: Path) -> Guess:
        guess = guess_place(self._draft.as_dropped(path))
        return guess_place(self._draft.as_dropped(path), self._day_first) if guess.doubt else guess

    def first_form(self, asset: str) -> Table:
        """What the files say of themselves, which outranks the `asset` on whose page they were dropped.

        A lone recording of no known machine lends its name to a new one.
        """
        files = {number: self._first_fields(path, asset) for number, path in self.recordings.items()}
        if len(named := {own["asset"] for own in files.values()}) == 1:
            asset = named.pop() or asset
            files = {number: own | {"asset": ""} for number, own in files.items()}
        if not asset and len(files) == 1:
            asset = next(iter(self.recordings.values())).stem
        return {"asset": asset, "files": files}

    def _first_fields(self, path: Path, asset: str) -> Table:
        guess, signals = self._guess(path), _signals_in(path)
        stated = signals[0].recording.asset if signals else ""
        own = self._machines.of_file(stated, guess) or (guess.machine if self._machines.is_tagged(guess) else "")
        # Words that are no tag and no known machine, such as "route 7", do not take a file from its page.
        is_another = stated or own in self._machines.names or tag_in(own) or not asset
        point, direction = point_of_file(signals, guess)
        return {"asset": own if is_another else "", "point": point, "direction": direction}

    def _machine(self, asset: str) -> Machine | None:
        if self.machine_files:
            return read_machine(self.machine_files[0])
        try:
            file = self._plant.asset(asset).machine
        except VibdocError:  # it is a new one
            return None
        return read_machine(file) if file else None

    def read(self, number: str) -> tuple[Entry, Measurement]:
        """A fault is blamed on the field that would mend it."""
        with in_zone(self._plant.zone):
            return self._read(number)

    def _read(self, number: str) -> tuple[Entry, Measurement]:
        path, shared, at = self.recordings[number], self._form, f"files.{number}."
        own = shared.get("files", {}).get(number, {})
        asset = own.get("asset") or shared.get("asset", "")
        point, direction = own.get("point", ""), own.get("direction", "")
        settings = settings_typed(shared).overridden_by(settings_typed(own, at))
        try:
            with_machine = replace(settings, machine=self._machine(asset))
            measurement = measure(path, with_machine, point=point, direction=direction)
        except VibdocError as error:
            message = self._draft.by_names(for_a_page(str(error)))
            message = message if path.name in message else f"{path.name}: {message}"
            raise FormError({_field_at_fault(error, own, at): message}) from None
        recording = measurement.recordings[0]
        guess = self._guess(path)
        time = time_typed(own, at) or time_typed(shared) or recording.time or guess.time
        if guess.doubt and not time:
            raise FormError({"time": f"{guess.doubt} Type when it was measured, such as 2026-03-14."})
        asset = asset or self._machines.called(recording.asset) or recording.asset
        return Entry(path, asset, point, direction, time or self._time_added(asset, path), settings), measurement

    def _time_added(self, asset: str, path: Path) -> datetime:
        """For a recording of no known time. One that is dropped again keeps its time, and so replaces its reading."""
        checksum = file_checksum(path)
        with suppress(VibdocError):  # a new machine has no rounds
            for visit in self._plant.rounds(asset, last=_ROUNDS_SEARCHED):
                for source in (*(reading.source for reading in visit.readings), *visit.failures):
                    if source.checksum == checksum:
                        return source.time
        return on_the_clock(self._draft.uploaded)

    def in_its_place(self, entry: Entry) -> Source | None:
        """The row that the plant has for the same machine, point and time."""
        key = PointKey.of(entry.point, entry.direction)
        with suppress(VibdocError):  # a new machine has no readings
            for reading in self._plant.readings(entry.asset, last=1, until=entry.time):
                source = reading.source
                is_there = (source.time, PointKey.of(source.point, source.direction)) == (entry.time, key)
                if source.path and is_there and (key.is_named or source.checksum == file_checksum(entry.path)):
                    return source
        return None

    def like_machines(self, entry: Entry) -> list[str]:
        """Those of the plant whose names are close, if the entry would add a new one to them."""
        names = {asset_key(name): name for name in self._machines.names}
        if not entry.asset or asset_key(entry.asset) in names:
            return []
        return [names[key] for key in get_close_matches(asset_key(entry.asset), names, cutoff=0.7)]

    def other_points(self, entry: Entry) -> list[str]:
        """Those that the machine has, if the entry would add a new one to them."""
        with suppress(VibdocError):  # a new machine has none
            names = [each.point for each in self._plant.readings(entry.asset, last=1)]
            if entry.point and not any(PointKey.of(name, "").is_at(entry.point) for name in names):
                return names
        return []

    def _check_it_replaces_nothing(self, number: str, entry: Entry) -> None:
        earlier = self.in_its_place(entry)
        if earlier and earlier.checksum != file_checksum(entry.path) and "replace" not in self._form:
            what = f"{entry.asset}'s reading at {entry.point} of {moment(entry.time)}, from {file_name(earlier.file)}"
            remedy = "Correct its machine, point or time, or tick “Replace”."
            raise FormError({f"files.{number}.point": f"This would replace {what}. {remedy}"})

    def _entries(self) -> list[Entry]:
        """A file that was dropped with its copy counts once."""
        entries, problems = dict[tuple, Entry](), dict[str, str]()
        for number in self.recordings:
            try:
                entry = self.read(number)[0]
                self._check_it_replaces_nothing(number, entry)
                same = (entry.asset, entry.point, entry.direction, entry.time, entry.settings.channel)
                entries.setdefault((*same, file_checksum(entry.path)), entry)
            except FormError as error:
                problems |= error.problems
        if not all(self._assets(entries.values())):
            problems["asset"] = "Name the machine: one of the plant's, or a new one."
        if problems:
            raise FormError(problems)
        return list(entries.values())

    def _assets(self, entries: Iterable[Entry]) -> set[str]:
        listed = (row.asset or self._form.get("asset", "") for manifest in self.manifests for row in manifest.rows)
        return {*listed, *(entry.asset for entry in entries)}

    def _check_listed_files(self, flags: Settings) -> None:
        """A setting that a manifest's files lack can still be typed. Other faults of a file show on its own page."""
        for manifest in self.manifests:
            for row in (each for each in manifest.rows if each.file):
                try:
                    settings = replace(
                        Settings.of_row(row, flags), baseline=None, machine=self._machine_of(manifest, row)
                    )
                    measure(manifest.uploads[row.file], settings, point=row.point, direction=row.direction)
                except MissingSettingError as error:
                    raise FormError(
                        {_field_at_fault(error, {}, ""): self._draft.by_names(for_a_page(str(error)))}
                    ) from None
                except VibdocError:
                    continue

    def _machine_of(self, manifest: Manifest, row: Row) -> Machine | Path | None:
        listed = row.cells.get("machine")
        own = self._machine(row.asset or self._form.get("asset", ""))
        return own or (listed and (Path(SEU) if listed == SEU else manifest.uploads[listed])) or None

    def add(self, model: str | None, progress: Progress) -> Added:
        """Nothing is added until every recording that the form describes can be read."""
        plant, entries = self._plant, self._entries()
        settings = replace(settings_typed(self._form), model=model)
        time = time_typed(self._form)
        self._check_listed_files(settings)
        with writing(plant.folder):
            pass  # a plant that a batch holds is refused here, before copies are made that nothing would use
        for asset in self._assets(entries) if self.machine_files else ():
            plant.set_machine(asset, as_toml(read_machine(self.machine_files[0])))
        shared = {"asset": self._form.get("asset", ""), "time": time.isoformat(" ") if time else ""}
        rows = [row for manifest in self.manifests for row in manifest.kept_rows(plant, shared)]
        return plant.add(
            rows + [entry.kept_row(plant) for entry in entries],
            settings,
            progress,
            before_replacing=self._before_replacing,
        )

    def _before_replacing(self, what: str) -> None:
        """A file that no manifest lists has been checked beside its own fields."""
        if self.manifests and "replace" not in self._form:
            raise VibdocError(f"This would replace {what}. Correct the manifest, or tick “Replace”.")


def _field_at_fault(error: VibdocError, own: Table, at: str) -> str:
    """The file's own field where that is filled in, and else the one for all files. `at` alone names no field."""
    setting = setting_at_fault(error)
    if setting is None or setting.name not in TYPED:
        return at
    return at + setting.name if own.get(setting.name) else setting.name


def _signals_in(path: Path) -> Sequence[Signal]:
    """For what a file says of its machine and its points. Any rate will do for that, where it states none."""
    for settings in (Settings(), Settings(rate_hz=_ANY_RATE_HZ)):
        with suppress(VibdocError):  # the page will show why it cannot be read
            return measure(path, settings).signals
    return ()
