"""What the networks for any machine learn from: measurements as they see them, with the truth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vibdoc.core.labels import Severity
from vibdoc.detectors.bearing import LOCATED, BearingFault
from vibdoc.diagnosis.panel import heard_by_networks
from vibdoc.diagnosis.profiles import first_block
from vibdoc.models.recipes import SENSORS, lines, sensors
from vibdoc.recordings.measurement import Measurement
from vibdoc.recordings.recording import Recording
from vibdoc.table.point import Point

GRADES = (Severity.MINOR, Severity.MODERATE, Severity.SEVERE)


@dataclass(frozen=True, eq=False)
class Sighting:
    """`inputs` and `links` are those of `SENSORS`. `at_fault` marks the sensors where the fault is."""

    machine: str
    label: str
    grade: Severity
    inputs: np.ndarray
    links: np.ndarray
    at_fault: np.ndarray
    whole: str = ""  # the form, where it is all of a real recording with no baseline
    is_overlaid: bool = False  # a simulated machine over a sound recording of `machine`

    @property
    def lines(self) -> np.ndarray:
        """Each sensor's input on its own, and so with no phases."""
        values = self.inputs[:, : 2 * lines.LENGTH].reshape(-1, 2, lines.LENGTH).copy()
        values[:, 1, -sensors.PHASES :] = 0
        return values


def first_points(measurement: Measurement) -> Sequence[Point]:
    """The first block as the networks get it in a diagnosis; empty where they would get none."""
    # The networks read a baseline's spectra, and none of the detectors' indicators.
    return heard_by_networks(first_block(measurement, indicators=False))


def sighted(
    machine: str, measurement: Measurement, label: str, grade: Severity, channels: Sequence[str] | None = None
) -> list[Sighting]:
    """One sighting or none. `channels` are where the fault is, if that is known."""
    points = first_points(measurement)
    at_fault = np.array([channels is None or point.signal.channel.name in channels for point in points])
    if not at_fault.any():
        return []
    (sight,) = SENSORS.look(points)
    assert sight.links is not None
    if label in LOCATED and not measurement.machine.bearings:
        label = BearingFault.UNLOCATED
    return [Sighting(machine, str(label), grade, sight.inputs.astype(np.float16), sight.links, at_fault)]


def regained(recording: Recording, gain: float, *, keep_unit: bool) -> Recording:
    """As a sensor of another sensitivity, or one that nobody calibrated, would have recorded it."""
    channels = (
        replace(channel, samples=channel.samples * np.float32(gain), unit=channel.unit if keep_unit else None)
        for channel in recording.channels
    )
    return replace(recording, channels=tuple(channels))
