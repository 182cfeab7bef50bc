"""A settling sensor in an exported spectrum, which has no samples to show the drift."""

from vibdoc.dsp.levels import SLOW_HZ
from vibdoc.recordings.checks import BLINDING_DRIFT, Problem, settling
from vibdoc.table.point import Point
from vibdoc.table.thresholds import HARMLESS_MM_S, MAIN_SHARE


def ski_slope(point: Point) -> Problem | None:
    """A floor that is most of the velocity, and that has nearly all of its power below the velocity's band."""
    if not point.calibrated or point.is_probe or point.velocity_level < HARMLESS_MM_S:
        return None
    if point.noise("mm/s", *point.floor_band_hz) < MAIN_SHARE * point.velocity_level:
        return None
    power = point.amplitudes("mm/s")[1:] ** 2
    share = float(power[point.hz[1:] < SLOW_HZ].sum() / power.sum())
    return settling(share) if share > BLINDING_DRIFT else None
