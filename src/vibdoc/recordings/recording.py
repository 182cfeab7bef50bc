"""Samples that travel with their rate, unit and names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np

from vibdoc.core.errors import VibdocError
from vibdoc.core.quantities import Quantity
from vibdoc.core.units import Dimension, dimension_of

_MOST_LISTED = 32
_NON_DRIVE = re.compile(
    r"(?<![a-z])n(on)?[-_ ]de", re.IGNORECASE
)  # "N-DE" holds the word "DE", and means the other end


@dataclass(frozen=True, eq=False)
class Channel:
    """One sensor's samples, in their stored type. Those of a long file stay on disk until they are sliced.

    `number` counts the file's columns from 1, without those of time and rpm; it is 0 where there is no file.
    An `envelope` is a collector's demodulated or peak-held waveform. Its scale is the collector's own, even in g, so
    it gives no velocity.
    """

    name: str
    samples: np.ndarray
    unit: str | None = None
    number: int = 0
    stated_unit: str | None = None  # the file's own, before any setting
    envelope: bool = False


@dataclass(frozen=True, eq=False)
class ExportedSpectrum:
    """A spectrum that a collector exported without its waveform: RMS `amplitudes` in `unit`, at rising `hz`."""

    name: str
    hz: np.ndarray
    amplitudes: np.ndarray
    unit: str | None = None
    number: int = 0
    envelope: bool = False  # as for a `Channel`


Sensed = Channel | ExportedSpectrum


@dataclass(frozen=True)
class OverallValue:
    """A level that a meter gave with no waveform."""

    name: str
    level: Quantity
    sensor: str = ""  # such as "x", where the file tells whose it is

    @property
    def is_envelope(self) -> bool:
        return dimension_of(self.level.unit) is Dimension.ENVELOPE


@dataclass(frozen=True, eq=False)
class Recording:
    """What one file holds. With only `spectra` or `overalls` there are no `channels`, and the rate is 0."""

    channels: tuple[Channel, ...]
    rate_hz: float
    rpm: float | None = None
    path: Path | None = None
    speed: Channel | None = None  # rpm at each sample, from a speed column
    tachometer: Channel | None = None  # pulses
    others: tuple[Channel, ...] = ()  # temperature, torque and the like, which are never taken for vibration
    spectra: tuple[ExportedSpectrum, ...] = ()
    overalls: tuple[OverallValue, ...] = ()
    temperature_c: float | None = None  # the machine's, where its file or its row states one
    point: str = ""
    direction: str = ""
    time: datetime | None = None
    asset: str = ""
    simultaneous: bool = True  # whether the channels were sampled together, so that their phases compare
    at_other_rates: tuple["Recording", ...] = ()  # the same file's further channels
    notes: tuple[str, ...] = ()  # what was left out or assumed, which every verdict must pass on
    reasons: tuple[str, ...] = ()  # where the rate, the speed and the rest came from, for `inspect`

    @property
    def columns(self) -> list[Channel]:
        """Vibration, tachometer and all else, in the file's order."""
        speed = self.speed if self.speed and self.speed.number else None
        every = filter(None, (*self.channels, self.tachometer, speed, *self.others))
        return sorted(every, key=lambda channel: channel.number)

    @property
    def sensed(self) -> list[Sensed]:
        """The waveforms and the spectra of vibration."""
        return [*self.channels, *self.spectra]

    @property
    def at_each_rate(self) -> list["Recording"]:
        return [self, *self.at_other_rates]

    @property
    def channel_names(self) -> list[str]:
        return [channel.name for channel in self.channels]

    @property
    def samples(self) -> np.ndarray:
        """Shape (samples,) for one channel, (channels, samples) for several."""
        if len(self.channels) == 1:
            return self.channels[0].samples
        return np.stack([channel.samples[: self.length] for channel in self.channels])

    @property
    def unit(self) -> str | None:
        return next((each.unit for each in self.sensed), None)

    @property
    def length(self) -> int:
        return min((len(channel.samples) for channel in self.channels), default=0)

    @property
    def duration_s(self) -> float:
        return self.length / self.rate_hz if self.channels else 0.0

    def changed(self, **changes: Any) -> "Recording":
        """With the same changes to the parts at other rates."""
        return replace(self, at_other_rates=tuple(replace(part, **changes) for part in self.at_other_rates), **changes)

    def only(self, channel: Channel) -> "Recording":
        return replace(self, channels=(channel,), at_other_rates=())

    def excerpt(self, start: int, stop: int) -> "Recording":
        def cut(channel: Channel) -> Channel:
            return replace(channel, samples=channel.samples[start:stop])

        return replace(
            self,
            channels=tuple(map(cut, self.channels)),
            others=tuple(map(cut, self.others)),
            speed=self.speed and cut(self.speed),
            tachometer=self.tachometer and cut(self.tachometer),
        )


class Numbered(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def number(self) -> int: ...


Named = TypeVar("Named", bound=Numbered)


def bare_name(name: str) -> str:
    """A channel's name in lower case, without a unit in brackets."""
    return re.sub(r"\s*[(\[][^\d(\[][^(\[]*[)\]]$", "", name).casefold()


def _by_number(channels: Sequence[Named]) -> dict[int, Named]:
    if any(channel.number for channel in channels):
        return {channel.number: channel for channel in channels if channel.number}
    return dict(enumerate(channels, start=1))


def list_channels(channels: Sequence[Numbered]) -> str:
    listed = list(_by_number(channels).items())[:_MOST_LISTED]
    return ", ".join(f"{number} ({channel.name})" for number, channel in listed)


def _words(name: str) -> str:
    return " {} ".format(" ".join(re.findall(r"[^\W_]+", bare_name(name))))


def channels_called(channels: Sequence[Named], wanted: str | int) -> list[Named]:
    """Those with this name in any letter case, else this number, else these words, as "DE" is in "X105_DE_time"."""
    text = str(wanted).strip()
    numbered = _by_number(channels).get(int(text)) if text.isdecimal() and len(text) < 9 else None
    return (
        [c for c in channels if c.name == text]
        or [c for c in channels if c.name.casefold() == text.casefold()]
        or [c for c in channels if bare_name(c.name) == bare_name(text)]
        or ([numbered] if numbered else [])
        or [c for c in channels if c.name.casefold().endswith((f".{text.casefold()}", f"/{text.casefold()}"))]
        or [c for c in channels if not text.isdecimal() and _words(text) in _words(_NON_DRIVE.sub("NDE", c.name))]
    )


def find_channel(channels: Sequence[Named], wanted: str | int) -> Named:
    matches = channels_called(channels, wanted)
    if len(matches) != 1:
        raise VibdocError(
            f"No single channel is called {str(wanted)!r}. Give --channel one of: {list_channels(channels)}.", "channel"
        )
    return matches[0]
