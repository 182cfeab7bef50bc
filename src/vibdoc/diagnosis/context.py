"""Evidence on the recording itself: its channels, its speed and the block that is shown."""

from dataclasses import dataclass

from vibdoc.core.evidence import Evidence, Sentences, parameter
from vibdoc.core.quantities import Quantity, hertz
from vibdoc.core.wording import quoted
from vibdoc.recordings.measurement import Measurement, Signal
from vibdoc.table.point import Point, SpeedSource

LARGEST_SLIP = 0.03


@dataclass(frozen=True)
class AsRead(Evidence):
    kind = "recording"
    method = "as read"

    channels: tuple[str, ...]
    measured: str
    rate: Quantity | None
    duration: Quantity | None
    notes: tuple[str, ...]
    channel_names: tuple[str, ...] = parameter()

    @classmethod
    def of(cls, measurement: Measurement, measured: Signal) -> "AsRead":
        rate_hz, samples = measured.recording.rate_hz, len(measured.channel.samples)
        return cls(
            tuple(signal.name for signal in measurement.signals),
            measured.name,
            hertz(rate_hz) if samples else None,
            Quantity(samples / rate_hz, "s") if samples else None,
            tuple(dict.fromkeys(note for recording in measurement.recordings for note in recording.notes)),
            tuple(signal.channel.name for signal in measurement.signals),
        )

    def sentences(self) -> Sentences:
        if self.rate:
            yield "recording", f"The recording lasts {self.duration}, at a sample rate of {self.rate}."
        else:
            yield "recording", "The recording holds no waveform."
        if len(self.channels) > 1:
            yield "recording", f"The levels are those of {quoted(self.measured)}."
        yield from (("check", note) for note in self.notes)


@dataclass(frozen=True)
class ShownBlock(Evidence):
    kind = "block"
    method = "analysis in blocks; the worst is shown"

    start: Quantity
    end: Quantity
    blocks: Quantity
    blocks_with_finding: Quantity

    def sentences(self) -> Sentences:
        yield "recording", f"The result holds in {self.blocks_with_finding} of {self.blocks} blocks of the recording."
        yield "recording", f"The block shown starts at {self.start} and ends at {self.end}."


@dataclass(frozen=True)
class ShaftSpeed(Evidence):
    kind = "speed"
    method = "fit of the shaft's harmonics"

    speed: Quantity
    shaft_frequency: Quantity
    source: str
    stated_speed: Quantity | None
    own_shaft: str | None = None  # the one under the sensor, where it turns at another speed than the main one
    own_speed: Quantity | None = None

    @classmethod
    def of(cls, point: Point) -> "ShaftSpeed":
        stated = point.speed_source == SpeedSource.STATED
        is_measured = point.speed.exact or point.speed.shaft_hz != point.speed.stated_hz
        source = "refined" if stated and is_measured else str(point.speed_source)
        stated_rpm = 60 * point.speed.stated_hz if stated else None
        if point.speed_source == SpeedSource.ESTIMATED:
            stated_rpm = point.signal.recording.rpm
        stated_speed = hertz(stated_rpm / 60).to("rpm") if stated_rpm else None
        own = (point.own_shaft.name, hertz(point.own_shaft_hz).to("rpm")) if point.own_shaft.ratio != 1 else ()
        return cls(hertz(point.shaft_hz).to("rpm"), hertz(point.shaft_hz), source, stated_speed, *own)

    def sentences(self) -> Sentences:
        said = {
            "refined": f"The shaft's harmonics give a speed of {self.speed}.",
            SpeedSource.STATED: f"The stated speed is {self.speed}, which the spectrum could not confirm.",
            SpeedSource.ESTIMATED: f"The speed is estimated from the spectrum as {self.speed}.",
            SpeedSource.TRACKED: f"The orders are given at the mean speed of {self.speed}.",
        }
        if self.own_shaft and self.source == "refined":  # a belt slips, so the main speed only follows roughly
            yield "speed", f"The shaft {quoted(self.own_shaft)} turns at {self.own_speed}."
            yield "speed", f"By the machine's ratios, that is a main speed of {self.speed}."
        else:
            yield "speed", said[self.source]
        if self.is_doubtful:
            yield "speed", f"That is far from the stated speed of {self.stated_speed}, so check both."

    @property
    def is_doubtful(self) -> bool:
        """Beyond a motor's slip, one of the two is wrong: another part's lines can pass for the shaft's."""
        return bool(self.stated_speed and abs(self.speed.value / self.stated_speed.value - 1) > LARGEST_SLIP)
