"""Labelled recordings of real machines, and their baselines."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vibdoc.core.errors import VibdocError
from vibdoc.core.labels import Condition
from vibdoc.detectors.registry import LABELS
from vibdoc.recordings.manifest import Row, read_manifest
from vibdoc.recordings.measurement import Measurement, measure
from vibdoc.recordings.recording import Recording
from vibdoc.recordings.settings import Settings


@dataclass(frozen=True)
class Labelled:
    """`twin` is a sound recording of the same machine in the same state, and never the recording itself."""

    machine: str
    row: Row
    twin: Row | None

    @property
    def label(self) -> str:
        return self.row.cells["label"]

    @property
    def is_diagnosable(self) -> bool:
        """False where the manifest's `grade` says that established methods fail on it."""
        return self.row.cells.get("grade", "Y").upper() == "Y"

    def measured(self, *, with_baseline: bool = False) -> Measurement:
        settings = Settings.of_row(self.row)
        if with_baseline and self.twin:
            settings = replace(settings, baseline=recording_of(self.twin))
        return measure(self.row.source(), settings)


def machine_name(manifest: Path) -> str:
    """Each manifest is one machine, named after its folder. "rig" and "rig-large" are the same one."""
    return manifest.resolve().parent.name.removesuffix("-large")


def sound_twin(row: Row, rows: list[Row]) -> Row | None:
    """Another recording of the same machine when it was sound.

    It is the one that is named, or the first at the same condition, or else the nearest row at the same speed.
    """
    sound = [each for each in rows if each.cells.get("label") == Condition.HEALTHY and each.file != row.file]
    named = [each for each in sound if each.file == row.cells.get("healthy_twin")]
    alike = [each for each in sound if each.cells.get("condition") == row.cells.get("condition")]
    same_speed = [each for each in sound if abs((each.number("rpm") or 0) / (row.number("rpm") or 1) - 1) < 0.05]
    same_speed.sort(key=lambda each: abs(each.line - row.line))
    return next(iter(named + alike + same_speed), None)


def recording_of(row: Row) -> Recording:
    return measure(row.source(), Settings.of_row(row)).recordings[0]


def labelled_recordings(manifests: Sequence[Path]) -> list[Labelled]:
    """The rows whose label vibdoc knows. Each manifest is a machine, named after its folder."""
    if len({manifest.resolve().parent.name for manifest in manifests}) < len(manifests):
        raise VibdocError("Each manifest is a machine, named after its folder. Give their folders different names.")
    rows: dict[str, list[Row]] = {}
    for manifest in manifests:
        own = [row for row in read_manifest(manifest) if row.cells.get("label") in LABELS]
        if not own:
            raise VibdocError(f"{manifest} has no `label` that vibdoc knows. Add the column, or leave it out.")
        rows.setdefault(machine_name(manifest), []).extend(
            row for row in own if row.cells["label"] != Condition.STOPPED
        )
    return [Labelled(name, row, sound_twin(row, own)) for name, own in rows.items() for row in own]
