"""The measures by which rounds are compared. All are read from a stored `Profile`."""

from typing import NamedTuple

import numpy as np

from vibdoc.detectors.bearing import LOCATED, BearingFault
from vibdoc.recordings.profile import BANDS_HZ, VELOCITY_ORDERS, Profile, centres

HARMONICS = range(1, 11)
_ORDERS = centres(VELOCITY_ORDERS)
_AROUND_LINES = [np.flatnonzero(np.abs(_ORDERS - harmonic) <= 0.25) for harmonic in HARMONICS]
_BINS_PER_ORDER = round(1 / (_ORDERS[1] - _ORDERS[0]))
_G_PER_MM_S_AND_HZ = 2 * np.pi / 9806.65
_CENTRES_HZ = [float(f"{hz:.2g}") for hz in np.sqrt(BANDS_HZ[1:] * BANDS_HZ[:-1])]
_COMBS = {str(part): part.replace("_", " ") + " impacts" for part in LOCATED}
_OTHER_IMPACTS = {str(BearingFault.UNLOCATED): "impacts at an unlisted order", "locked": "impacts in step with a shaft"}


class Kind(NamedTuple):
    """Measures of one kind. What is below `faint` is noise: as a share of their usual RMS, or else as it stands."""

    names: list[str]
    weight: float | list[float]
    scatter: float  # in log units: a sound machine's move as much from round to round
    faint: float
    is_relative: bool = False


# Lines come and go far more than broad bands do. The few measures that only impacts move count double.
KINDS = (
    Kind([f"the band around {hz:g} Hz" for hz in _CENTRES_HZ], 0.7, 0.1, 0.02, is_relative=True),
    Kind([f"{h}×" for h in HARMONICS], [1 if h <= 3 else 0.5 for h in HARMONICS], 0.4, 0.07, is_relative=True),
    Kind(list(_COMBS.values()), 2, 0.4, 0.05),
    Kind([f"the noise around {hz:g} Hz" for hz in _CENTRES_HZ], 1, 0.1, 0.005, is_relative=True),
    Kind(list(_OTHER_IMPACTS.values()), 1, 0.4, 0.05),
    Kind(["impulsiveness"], 2, 0.1, 0.05),
)
NAMES = [name for kind in KINDS for name in kind.names]
FALL = 0.2  # a fault adds vibration, so what has fallen tells more of the baseline than of the fault
_KIND_OF = np.repeat(np.arange(len(KINDS)), [len(kind.names) for kind in KINDS])
_WEIGHTS = np.concatenate([np.broadcast_to(kind.weight, len(kind.names)) for kind in KINDS])
_SCATTER = np.array([kind.scatter for kind in KINDS])[_KIND_OF]


def levels_of(profile: Profile) -> np.ndarray:
    """A value for each of `NAMES`, with NaN for what the reading does not cover."""
    lines = np.linalg.norm(profile.velocity[_AROUND_LINES], axis=1)
    combs, others = (
        [profile.indicators.get(name, np.nan) for name in names]
        for names in (_COMBS, (*_OTHER_IMPACTS, "impulsiveness"))
    )
    return np.concatenate([profile.bands, lines, combs, _noise(profile), others])


def _noise(profile: Profile) -> np.ndarray:
    """Its bands without their lines, which move from band to band with the speed. Above the last order, the bands."""
    floor = np.median(profile.velocity.reshape(-1, _BINS_PER_ORDER), axis=1).repeat(_BINS_PER_ORDER)
    power = (floor * _ORDERS * profile.shaft_hz * _G_PER_MM_S_AND_HZ) ** 2
    below = np.interp(BANDS_HZ / profile.shaft_hz, VELOCITY_ORDERS, np.r_[0, power.cumsum()], right=np.nan)
    noise = np.sqrt(np.diff(below))
    return np.where(np.isfinite(noise + profile.bands), noise, profile.bands)


def rises(levels: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """The log of each level over the usual one. It is 0 where either is missing."""
    known = np.isfinite(usual)
    rms = np.sqrt(np.bincount(_KIND_OF, np.where(known, usual, 0) ** 2) / np.maximum(np.bincount(_KIND_OF, known), 1))
    faint = np.array([kind.faint * (own if kind.is_relative else 1) for kind, own in zip(KINDS, rms, strict=True)])
    faint = faint[_KIND_OF] + 1e-30
    return np.nan_to_num(np.log((levels + faint) / (usual + faint)))


def weighed(logs: np.ndarray) -> np.ndarray:
    """`rises` as they are compared: each less its scatter, and times its weight."""
    return _WEIGHTS * np.where(logs > 0, 1, -FALL) * np.maximum(np.abs(logs) - _SCATTER, 0)
