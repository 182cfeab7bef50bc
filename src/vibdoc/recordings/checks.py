"""Whether a sensor's samples can be trusted, before anything is concluded from it."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from vibdoc.core.evidence import Evidence, Sentences, parameter
from vibdoc.core.quantities import Quantity
from vibdoc.dsp.spectra import Spectrum
from vibdoc.recordings.recording import Channel

MIN_SAMPLES = 256
MOST_BRIDGED = 0.01  # of the samples
BLINDING_DRIFT = 0.9  # of the power
_CHUNK = 2**22


@dataclass(frozen=True)
class Problem(Evidence):
    """A failed check. With `blinding`, the absence of a fault proves nothing."""

    kind = "check"
    method = "signal quality check"

    problem: str
    reason: str
    remedy: str
    _: KW_ONLY
    blinding: bool = parameter(default=True)
    missing_samples: Quantity | None = None
    first_missing_sample: Quantity | None = None
    revolutions: Quantity | None = None
    share: Quantity | None = None  # of the signal that is clipped, or that is drift
    bandwidth: Quantity | None = None
    bandwidth_needed: Quantity | None = None
    rate_needed: Quantity | None = None
    duration_needed: Quantity | None = None

    def sentences(self) -> Sentences:
        yield "check", self.reason
        if self.missing_samples:
            first = self.first_missing_sample
            yield "check", f"The count of missing samples is {self.missing_samples}, and the first is sample {first}."
        if self.rate_needed:
            yield "check", f"The signal ends at {self.bandwidth}, where an Fmax of {self.bandwidth_needed} is needed."
            yield "check", f"The sample rate needed is {self.rate_needed}."
        if self.duration_needed:
            yield "check", f"The duration needed is {self.duration_needed}."
        yield "check", self.remedy


def unusable(samples: np.ndarray) -> Problem | None:
    """A problem that rules out any analysis of a channel."""
    missing, first = 0, None
    for start in range(0, len(samples), _CHUNK):
        bad = np.flatnonzero(~np.isfinite(samples[start : start + _CHUNK]))
        missing += len(bad)
        first = start + int(bad[0]) if first is None and len(bad) else first
    if first is not None:
        reason = "The recording has missing samples (empty, NaN or infinite)."
        return Problem(
            "missing_samples",
            reason,
            "Check the cable and the export, and measure again.",
            missing_samples=Quantity(missing),
            first_missing_sample=Quantity(first + 1),
        )
    if len(samples) < MIN_SAMPLES:
        return Problem("too_few_revolutions", "The recording holds too few samples.", "Measure again for longer.")
    if samples.min() == samples.max():
        return dead_sensor()
    return None


def can_bridge(problem: Problem, channel: Channel) -> bool:
    """Whether the problem is only a few missing samples, which must not hide an alarm."""
    length, missing = len(channel.samples), problem.missing_samples
    return missing is not None and length >= MIN_SAMPLES and missing.value <= MOST_BRIDGED * length


def bridged(samples: np.ndarray) -> np.ndarray:
    """The samples with straight lines across the missing ones."""
    known = np.flatnonzero(np.isfinite(samples))
    return np.interp(np.arange(len(samples)), known, samples[known]) if len(known) else np.zeros(len(samples))


def dead_sensor() -> Problem:
    reason = "The sensor is dead or dropped out: its signal stays constant."
    return Problem("dead_sensor", reason, "Check the sensor, its cable and its power, and measure again.")


def _piles_up(samples: np.ndarray, at_extremes: int) -> bool:
    """A coarse converter and a clean sine also repeat their extremes, but the values next to them as often."""
    low, high = float(samples.min()), float(samples.max())
    margin = 0.01 * (high - low)
    beside = np.count_nonzero((samples < low + margin) | (samples > high - margin)) - at_extremes
    return bool(at_extremes > beside) and len(np.unique(samples[:4096])) > 32


def settling(share: float) -> Problem:
    """That of a sensor whose drift is this share of the signal's power."""
    reason = "The sensor was still settling (a ski slope), so the velocity level is unreliable."
    remedy = "Let the sensor settle, check its mount, and measure again."
    return Problem("settling", reason, remedy, share=Quantity(100 * share, "%"), blinding=share > BLINDING_DRIFT)


def sensor_problems(samples: np.ndarray, spectrum: Spectrum, shaft_hz: float) -> tuple[Problem, ...]:
    problems = []
    moving = samples[1:] != samples[:-1]
    if not moving[: len(moving) // 10 * 10].reshape(10, -1).any(axis=1).all():
        problems.append(dead_sensor())
    clipped = int(np.count_nonzero(samples == samples.max()) + np.count_nonzero(samples == samples.min()))
    if clipped >= max(8, 2e-5 * len(samples)) and _piles_up(samples, clipped):
        share = clipped / len(samples)
        reason, remedy = "The signal is clipped, so its peaks read low.", "Measure again with a wider input range."
        problems.append(Problem("clipped", reason, remedy, share=Quantity(100 * share, "%"), blinding=share > 0.005))
    drift_hz = min(2.0, 0.4 * shaft_hz)
    # Unwindowed, since a settling sensor drifts most at the very start.
    drift = 2 * np.sum(spectrum.magnitude[1 : max(int(drift_hz / spectrum.step_hz), 1) + 1].astype(float) ** 2)
    if (share := float(drift) * (spectrum.step_hz / spectrum.rate_hz) ** 2) > 0.3:
        problems.append(settling(min(share, 1)))
    return tuple(problems)
