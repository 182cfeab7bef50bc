"""A settling sensor in an exported spectrum, which has no samples to show the drift."""

import numpy as np

from vibdoc.dsp.levels import SLOW_HZ
from vibdoc.recordings.checks import Problem, settling
from vibdoc.table.point import Point
from vibdoc.table.thresholds import HARMLESS_MM_S, MAIN_SHARE

_EDGES_HZ = 2.0, 8.0, 32.0, 128.0
_FALL = 1.3  # from each band to the next


def ski_slope(point: Point) -> Problem | None:
    """A floor that is most of the velocity, and whose acceleration falls from the very start, as no machine's does."""
    if not point.calibrated or point.is_probe or point.velocity_level < HARMLESS_MM_S:
        return None
    share = point.noise("mm/s", SLOW_HZ, _EDGES_HZ[-1]) / point.velocity_level
    if share < MAIN_SHARE:
        return None
    bands = np.split(point.amplitudes("g"), np.searchsorted(point.hz, _EDGES_HZ))[1:-1]
    if not all(map(len, bands)):
        return None
    low, middle, high = map(np.median, bands)
    return settling(min(share, 1) ** 2, blinding=True) if low > _FALL * middle > _FALL**2 * high else None
