"""One message as a row for the plant: its file, its machine, its place and its time."""

import gzip
import hashlib
import json
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from vibdoc.core.errors import VibdocError
from vibdoc.core.text import decode
from vibdoc.machine.places import is_direction
from vibdoc.plant.live.inbox import Message, Sensor
from vibdoc.plant.live.topics import Pattern
from vibdoc.plant.plant import Plant
from vibdoc.plant.points import PointKey, asset_key, asset_name
from vibdoc.plant.records import DAY
from vibdoc.plant.store import SET_ASIDE
from vibdoc.recordings.measurement import parts_of
from vibdoc.recordings.readers import read_source
from vibdoc.recordings.recording import Recording
from vibdoc.recordings.settings import Settings

SAME_VALUES = timedelta(minutes=1)  # later than this, equal overall values with no time are a new reading
_EARLIEST_CLOCK = datetime(2001, 1, 1)  # a clock that was never set counts from 1970 or 2000
_GZIP = b"\x1f\x8b"
_BARE_VALUE = re.compile(rb'\s*"?(-?\d[^"\n]{0,30}?)"?\s*')
_PACKING = 4  # gzip's level; higher ones take far longer and save little
_BEING_READ = ".message.json.gz"  # only by who holds the plant's lock


@dataclass(frozen=True)
class Arrival:
    """A message that was read. `content` is equal for messages that say the same of the same sensor."""

    id: int
    received: datetime
    resent: bool
    file: str  # below the plant's folder
    cells: Mapping[str, str]  # the asset, and any area, point and direction
    stated: datetime | None
    has_wrong_clock: bool
    content: str
    may_recur: bool  # a sensor can measure the same again

    @property
    def sensor(self) -> Sensor:
        slot = PointKey.of(self.cells.get("point", ""), self.cells.get("direction", ""))
        return asset_key(self.cells["asset"]), str(slot)

    def repeats(self, earlier: datetime | None) -> bool:
        """`earlier` is when the same content last came."""
        return earlier is not None and (not self.may_recur or self.resent or self.received - earlier < SAME_VALUES)


def arrival_of(
    message: Message, plant: Plant, pattern: Pattern, settings: Settings, machine_called: Callable[[str], str | None]
) -> Arrival:
    """The plant keeps the payload as a file. `machine_called` gives the plant's name for a machine that it knows."""
    message = _with_its_value_named(message)
    file, is_packed = plant.folder / _BEING_READ, message.payload[:2] == _GZIP
    file.write_bytes(message.payload if is_packed else gzip.compress(message.payload, _PACKING, mtime=0))
    try:
        recording = read_source(file, settings, {})
        in_topic = pattern.names_in(message.topic, machine_called)
        cells = _place(recording, in_topic, machine_called)
        kept = _on_disk(plant.keep(file, f"{_file_stem(message.topic)}.json.gz"))
    except VibdocError as error:
        raise VibdocError(str(error).removeprefix(f"Cannot use {file}: ")) from None
    finally:
        file.unlink()
    time = recording.time.replace(microsecond=0) if recording.time else None
    stated = time if time and _EARLIEST_CLOCK < time < message.received + DAY else None
    return Arrival(
        id=message.id,
        received=message.received,
        resent=message.resent,
        file=kept.relative_to(plant.folder).as_posix(),
        cells=cells,
        stated=stated,
        has_wrong_clock=stated != time,
        content=_content(recording, cells),
        may_recur=not (time or recording.sensed),
    )


def _with_its_value_named(message: Message) -> Message:
    """Some gateways send each value bare, on a topic that ends in its name, such as P-101/MDE/temperature."""
    if not (value := _BARE_VALUE.fullmatch(message.payload)):
        return message
    topic, _, name = message.topic.rpartition("/")
    return replace(message, topic=topic, payload=json.dumps({name: decode(value[1])}).encode())


def set_aside(message: Message, plant: Plant) -> str:
    """Keep a payload where a person can look at it, and give its file's name."""
    checksum = hashlib.sha256(message.topic.encode() + message.payload).hexdigest()[:12]
    file = plant.folder / SET_ASIDE / f"{_file_stem(message.topic)}-{checksum}.json"
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(message.payload)
    return _on_disk(file).name


def _file_stem(topic: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", topic)[-80:].strip("-") or "message"


def _on_disk(file: Path) -> Path:
    """The inbox lets go of a payload only once a power cut cannot take this copy."""
    with file.open("rb+") as written:
        os.fsync(written.fileno())
    return file


def _place(
    recording: Recording, in_topic: dict[str, str], machine_called: Callable[[str], str | None]
) -> dict[str, str]:
    """The payload's word comes first, unless only the topic's machine is one of the plant's."""
    is_guess = bool(in_topic.pop("guessed", ""))
    in_payload = {"asset": recording.asset, "point": recording.point, "direction": recording.direction}
    by_topic, by_payload = machine_called(in_topic.get("asset", "")), machine_called(recording.asset)
    if by_topic and by_payload and by_topic != by_payload:
        raise VibdocError(f"its topic names {by_topic}, and its payload {by_payload}. Mend one of them.")
    if by_topic and not by_payload:
        del in_payload["asset"]
    if is_guess and recording.asset and asset_key(recording.asset) != asset_key(in_topic["asset"]):
        in_topic = {"point": f"{in_topic['asset']} {in_topic['point']}".strip(), "direction": in_topic["direction"]}
    cells = {name: text for each in (in_topic, in_payload) for name, text in each.items() if text.strip()}
    if "asset" not in cells:
        raise VibdocError(
            'it names no machine. Send "machine" in the payload, or say where the topic has it: plant/{asset}/{point}.'
        )
    # Sensors that send each axis by itself name it only as their channel.
    (channel, _), *others = parts_of(recording)
    own_axis = {"direction": channel.name} if not others and is_direction(channel.name) else {}
    return own_axis | cells | {"asset": asset_name(cells["asset"])}


def _content(recording: Recording, cells: Mapping[str, str]) -> str:
    """Of what was measured, so that a gateway's counter or its spacing makes no new reading."""
    heat = () if recording.sensed or recording.overalls else (recording.temperature_c,)
    digest = hashlib.sha256(repr((sorted(cells.items()), recording.time, recording.overalls, *heat)).encode())
    for part in recording.at_each_rate:
        for values in (*(each.samples for each in part.channels), *(each.amplitudes for each in part.spectra)):
            digest.update(values.tobytes())
    return digest.hexdigest()[:24]
