"""When a rising trend reaches its limit.

A level is taken to be flat, and then to grow from some onset: in a line, or faster and faster. Every onset and curve on
a grid is fitted, and weighed by how well it explains the readings (Bayesian model averaging). The range of the date
thus holds the doubt about the curve's shape, as well as the scatter.
"""

from typing import NamedTuple

import numpy as np

FEWEST_READINGS = 4
FEWEST_RISING = 3  # readings after the onset: two fit any curve
LEAST_RISE = 1.25  # over the window's low; ISO 20816-1 calls a quarter of a zone's limit a significant change
HORIZON = 3.0  # a date further off than this many times the history's length is a guess
ODDS = 20.0  # of growth, against a flat level and against a single step
FLAT_ODDS = 3.0  # of a rise that has ended, against one that goes on
# No machine follows a curve exactly. This much doubt about the time left is added, in log units: little for a velocity,
# and much for a bearing's acceleration, which rises and falls as its spalls are rolled smooth.
STEADY_DRIFT, ERRATIC_DRIFT = 0.2, 1.0
STALL = 3.0  # times the history's length, for which an erratic level may stand still
_SCATTER, _SCATTER_WEIGHT = 0.04, 2  # the least scatter to expect of readings, and how many readings that counts as
# The normal distribution at the middles of nine equal shares.
_DEVIATES = np.array([-1.593, -0.967, -0.589, -0.282, 0.0, 0.282, 0.589, 0.967, 1.593])


# Time from the onset, where the last reading is at 1. Each curve is 0 at the onset and 1 there.
_PROGRESS = np.concatenate([np.linspace(0, 2, 201)[:-1], np.geomspace(2, 100, 100)])


def _exponential(e_foldings: float) -> np.ndarray:
    return np.expm1(np.minimum(e_foldings * _PROGRESS, 50)) / np.expm1(e_foldings)


def _runaway(share: float) -> np.ndarray:
    """A crack that feeds on its own size (Paris' law), and has used this share of the time until it breaks through."""
    return _PROGRESS * (1 - share) / np.maximum(1 - share * _PROGRESS, 1e-6)


# Each with how likely it is beforehand.
_CURVES = (
    (_PROGRESS**0.7, 0.04),
    (_PROGRESS, 0.3),
    (_PROGRESS**1.5, 0.08),
    (_PROGRESS**2, 0.08),
    *((_exponential(e_foldings), 0.06) for e_foldings in (0.5, 1, 1.5, 2.5)),
    *((_runaway(share), 0.065) for share in (0.3, 0.45, 0.6, 0.8)),
)


class Crossing(NamedTuple):
    """Days from the last reading, at 10%, 50% and 90%, and the growth per day at that reading."""

    low: float
    likely: float
    high: float
    rate_per_day: float


class _Fits(NamedTuple):
    """For each curve: the level at the last reading, the rise up to it, their errors, and the log of the evidence."""

    level: np.ndarray
    rise: np.ndarray
    level_error: np.ndarray
    rise_error: np.ndarray
    evidence: np.ndarray


def _fit(curves: np.ndarray, values: np.ndarray) -> _Fits:
    """Least squares of `start + rise × curve`, where each curve ends at 1. Scatter is a share of the level."""
    weights, count = 1 / values**2, len(values)
    total = weights.sum()
    mean_curve, mean_value = curves @ weights / total, values @ weights / total
    centred = curves - mean_curve[..., None]
    spread = centred**2 @ weights
    rise = centred @ (weights * values) / spread
    residual = np.maximum((values - mean_value) ** 2 @ weights - rise**2 * spread, 0)
    residual += _SCATTER_WEIGHT * _SCATTER**2
    freedom = count - 2 + _SCATTER_WEIGHT
    variance = residual / (freedom - 2)
    return _Fits(
        mean_value + rise * (1 - mean_curve),
        rise,
        np.sqrt(variance * (1 / total + (1 - mean_curve) ** 2 / spread)),
        np.sqrt(variance / spread),
        -freedom / 2 * np.log(residual) - np.log(spread) / 2,
    )


def crossing(days: np.ndarray, values: np.ndarray, limit: float, *, erratic: bool = False) -> Crossing | None:
    """`days` rise to 0 at the last reading. None where the readings show no growth that could give a date.

    An `erratic` level, such as a damaged bearing's, may also stall, so its range reaches as far as any date can.
    """
    if len(values) < FEWEST_READINGS or values.min() <= 0 or values[-2:].min() < LEAST_RISE * values.min():
        return None
    onsets = days[:-FEWEST_RISING]
    lengths = -np.concatenate([onsets, (onsets + days[1 : len(onsets) + 1]) / 2])
    progress = 1 + days / lengths[:, None]
    fits = _fit(np.array([np.interp(progress, _PROGRESS, curve) for curve, _ in _CURVES]), values)
    # Growth may have begun before the first reading, so that onset is as likely as all the others together.
    prior = np.outer([chance for _, chance in _CURVES], np.where(lengths == -days[0], len(lengths), 1))
    weight = prior / prior.sum() * np.exp(fits.evidence - fits.evidence.max()) * (fits.rise > 3 * fits.rise_error)
    steps = _fit((days >= days[1:, None]).astype(float), values)
    stepped, levelled = (
        np.exp(np.minimum(each.evidence - fits.evidence.max(), 50)).mean() for each in (steps, _levelled(days, values))
    )
    if weight.sum() <= max(ODDS * stepped, levelled / FLAT_ODDS):
        return None
    low, likely, high = _days_left(fits, lengths, weight, limit, ERRATIC_DRIFT if erratic else STEADY_DRIFT)
    if likely > HORIZON * -days[0]:
        return None
    high = max(high, STALL * -days[0]) if erratic else high
    slopes = [(np.interp(1.01, _PROGRESS, curve) - 1) / 0.01 for curve, _ in _CURVES]
    rate_per_day = np.average(fits.rise * np.outer(slopes, 1 / lengths), weights=weight)
    return Crossing(float(low), float(likely), float(high), float(rate_per_day))


def _levelled(days: np.ndarray, values: np.ndarray) -> _Fits:
    """Each rise that has ended: a line from one reading to another, where it stays for three readings or more."""
    starts, ends = np.triu_indices(len(days) - FEWEST_RISING + 1, 1)
    ramps = (days - days[starts, None]) / (days[ends] - days[starts])[:, None]
    return _fit(np.clip(ramps, 0, 1), values)


def _days_left(fits: _Fits, lengths: np.ndarray, weight: np.ndarray, limit: float, drift: float) -> np.ndarray:
    """Over every curve, onset, error of the fit and drift."""
    errors = _DEVIATES[:, None, None]
    to_go = np.maximum(limit - fits.level - errors * fits.level_error, 0)
    heights = 1 + to_go / np.maximum(fits.rise + errors * fits.rise_error, 1e-12)
    reached = np.stack([np.interp(heights[:, n], curve, _PROGRESS) for n, (curve, _) in enumerate(_CURVES)], axis=1)
    plausible = weight > 1e-3 * weight.max()
    left = ((reached - 1) * lengths)[:, plausible] * np.exp(drift * errors)
    weights = np.broadcast_to(weight[plausible], left.shape)
    return np.quantile(np.maximum(left, 0), [0.1, 0.5, 0.9], weights=weights, method="inverted_cdf")
