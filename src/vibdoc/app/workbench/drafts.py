"""Uploads that wait to be checked and added. They lie in the plant, where a page lists them, and nowhere else."""

import gc
import json
import re
import secrets
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PureWindowsPath

from starlette.datastructures import UploadFile

from vibdoc.app.workbench.forms import Table
from vibdoc.core.errors import VibdocError
from vibdoc.core.storage import write_json

FOLDER = "vibdoc-incoming"
_FORM_FILE = "form.json"
_MANIFEST = "manifest-"
_AS_DROPPED = ".name"
_KEY = re.compile(r"[0-9a-f]{16}")
_LONGEST_NAME = 80


@dataclass(frozen=True)
class Draft:
    """Each file lies in a folder named after its number, so that two may have one name."""

    folder: Path

    @property
    def address(self) -> str:
        return f"/add/{self.folder.name}"

    @property
    def files(self) -> dict[str, Path]:
        paths = sorted(self.folder.glob("[0-9]*/*"), key=lambda path: int(path.parent.name))
        return {path.parent.name: path for path in paths}

    @property
    def manifests(self) -> list[Path]:
        return sorted(self.folder.glob(f"{_MANIFEST}*/*"))

    @property
    def names(self) -> list[str]:
        return [path.name for path in (*self.manifests, *self.files.values())]

    @property
    def uploaded(self) -> datetime:
        """The time of its first file, so that all are of one round."""
        return datetime.fromtimestamp(int(min(path.stat().st_mtime for path in self.folder.glob("*/*"))))

    def as_dropped(self, path: Path) -> str:
        """A file's whole name, after those of the folders in which it was dropped."""
        note = self.folder / f"{path.parent.name.removeprefix(_MANIFEST)}{_AS_DROPPED}"
        return note.read_text(encoding="utf-8") if note.is_file() else path.name

    def mark_as_manifest(self, path: Path) -> None:
        path.parent.rename(self.folder / f"{_MANIFEST}{path.parent.name}")

    def form(self) -> Table:
        """What the form held when it was last sent. A damaged one costs only that."""
        try:
            return json.loads((self.folder / _FORM_FILE).read_bytes())
        except (OSError, ValueError):
            return {}

    def keep_form(self, fields: Table) -> None:
        write_json(self.folder / _FORM_FILE, fields)

    def by_names(self, message: str) -> str:
        """With the files named as the user knows them, and not by where they are kept."""
        return re.sub(re.escape(str(self.folder)) + r"[/\\][\w-]+[/\\]", "", message)

    def add(self, uploads: Iterable[UploadFile]) -> None:
        """Take more files, such as those that a manifest lacks."""
        taken = (int(path.name.removeprefix(_MANIFEST)) for path in self.folder.iterdir() if path.is_dir())
        for number, upload in enumerate(uploads, start=max(taken, default=0) + 1):
            _save(upload, self.folder / str(number))

    def leave_out(self, number: str) -> None:
        if number in self.files:
            shutil.rmtree(self.folder / number)

    def discard(self) -> None:
        gc.collect()  # Windows deletes no file that a recording still maps
        shutil.rmtree(self.folder)


class Drafts:
    def __init__(self, plant_folder: Path) -> None:
        self._folder = plant_folder / FOLDER
        # An upload that was cut short by a kill never became a draft.
        for partial in self._folder.glob("*.partial"):
            if _KEY.fullmatch(partial.stem):
                shutil.rmtree(partial, ignore_errors=True)

    def all(self) -> list[Draft]:
        return [Draft(folder) for folder in sorted(self._folder.glob("*")) if _KEY.fullmatch(folder.name)]

    def find(self, key: str) -> Draft | None:
        return next((draft for draft in self.all() if draft.folder.name == key), None)

    def new(self, uploads: Iterable[UploadFile]) -> Draft:
        partial = self._folder / f"{secrets.token_hex(8)}.partial"
        try:
            for number, upload in enumerate(uploads, start=1):
                _save(upload, partial / str(number))
            if not partial.exists():
                raise VibdocError("No file was chosen. Choose one or more recordings.")
            return Draft(partial.rename(partial.with_suffix("")))
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def _save(upload: UploadFile, folder: Path) -> None:
    """Under its own name, since the ending tells the format, but never outside its folder."""
    dropped = PureWindowsPath((upload.filename or "").replace("%22", "'"))  # a browser sends a quotation mark so
    name = re.sub(r'[:*?"<>|\x00-\x1f]', "_", dropped.name)[-_LONGEST_NAME:].strip(". ") or "recording"
    folder.mkdir(parents=True)
    parts = [part for part in dropped.parts if re.search(r"\w", part)]
    folder.with_suffix(_AS_DROPPED).write_text("/".join(parts) or name, encoding="utf-8")
    with (folder / name).open("wb") as file:
        shutil.copyfileobj(upload.file, file)
