"""The profile of a point, and that of a baseline which is given as a recording."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vibdoc.core.errors import VibdocError
from vibdoc.detectors.registry import indicators_of
from vibdoc.diagnosis.overall import profile_of_overalls
from vibdoc.dsp.speed import estimate_speed
from vibdoc.recordings.measurement import Measurement, Signal, parts_of
from vibdoc.recordings.profile import ENVELOPE_ORDERS, Profile
from vibdoc.recordings.recording import Recording
from vibdoc.table.blocks import Unusable, blocks_of
from vibdoc.table.point import LIKE_SPEED, Point, SpeedSource


def _envelope(point: Point) -> np.ndarray:
    depths = np.full(len(ENVELOPE_ORDERS) - 1, np.nan)
    if point.envelopes is None:
        return depths
    spectra = point.envelopes.spectra
    # The noise of the narrow bands would hide the lines of the wide ones.
    power = np.maximum((spectra.power - 5 * spectra.floor).max(axis=0), spectra.power.min(axis=0))
    starts = np.ceil(ENVELOPE_ORDERS * point.shaft_hz / spectra.step_hz).astype(np.intp)
    inside = starts[starts < len(power)]
    depths[: max(len(inside) - 1, 0)] = np.sqrt(np.maximum.reduceat(power, inside)[:-1])
    return depths


def profile_of(point: Point, *, indicators: bool = True) -> Profile:
    """What a plant keeps of a point. Its `indicators` are most of the work."""
    known = point.speed_source != SpeedSource.UNKNOWN
    return Profile(
        60 * point.shaft_hz if known else None,
        point.calibrated or point.is_envelope,  # it has no levels that a unit would change
        indicators_of(point) if indicators else {},
        point.velocity_by_order,
        _envelope(point),
        point.bands,
    )


def baseline_profiles(signals: tuple[Signal, ...], *, indicators: bool = True) -> dict[Signal, Profile]:
    """The profile of each baseline. Those of one file are analysed together, as the signals are."""
    profiles, earlier = {each: each.baseline for each in signals if isinstance(each.baseline, Profile)}, {}
    shared: dict[Recording, Recording] = {}
    for signal in signals:
        if isinstance(baseline := signal.baseline, Recording):
            ((channel, exported),) = parts_of(baseline)
            recording = shared.setdefault(signal.recording, baseline)
            earlier[Signal(signal.sensor, channel, recording, signal.machine, exported=exported)] = signal
    for before in [each for each in earlier if each.is_overall]:
        profiles[earlier.pop(before)] = profile_of_overalls(before)
    for block in next(blocks_of(list(earlier)), []):
        if isinstance(block, Unusable):
            raise VibdocError(f"The baseline cannot be used. {block.problem.reason} Choose another, or leave it out.")
        profiles[earlier[block.signal]] = _at_its_own_speed(block, profile_of(block, indicators=indicators))
    return profiles


def points_with_baselines(block: Sequence[Point | Unusable], earlier: dict[Signal, Profile]) -> list[Point]:
    return [replace(each, earlier=earlier.get(each.signal)) for each in block if isinstance(each, Point)]


def first_block(measurement: Measurement, *, indicators: bool = True) -> list[Point]:
    """The points of a measurement's first block, each with its baseline, as a diagnosis has them."""
    running = [signal for signal in measurement.signals if signal.recording.rpm != 0 and not signal.is_overall]
    return points_with_baselines(
        next(blocks_of(running), []), baseline_profiles(measurement.signals, indicators=indicators)
    )


def _at_its_own_speed(point: Point, profile: Profile) -> Profile:
    """A baseline that states no speed is given the recording's. Its harmonics may show that it ran at another."""
    if point.speed.exact or point.is_envelope or (estimate_hz := estimate_speed(point.spectrum)) is None:
        return profile
    # An estimate may be a multiple of the true speed.
    multiple = estimate_hz / point.shaft_hz
    return replace(profile, rpm=60 * estimate_hz) if abs(multiple - max(round(multiple), 1)) > LIKE_SPEED else profile
