"""What the checks cannot do without."""

from vibdoc.detectors.interface import Need
from vibdoc.table.gauge import gauge_of
from vibdoc.table.impacts import COMB_REVOLUTIONS
from vibdoc.table.point import HIGH_FREQUENCY_HZ, SpeedSource

SPEED = Need("no speed", lambda point: point.speed_source != SpeedSource.UNKNOWN)
ENVELOPE = Need("no waveform or envelope", lambda point: point.envelopes is not None)
REVOLUTIONS = Need("too few revolutions", lambda point: point.revolutions >= COMB_REVOLUTIONS)
GEOMETRY = Need("no geometry", lambda point: bool(point.mounts))
HIGH_FREQUENCIES = Need("too little bandwidth", lambda point: point.top_hz >= 1.9 * HIGH_FREQUENCY_HZ)
ON_A_HOUSING = Need("a probe does not hear it", lambda point: not point.is_probe)
LEVEL_OR_BASELINE = Need(
    "no calibrated level or baseline", lambda point: gauge_of(point) is not None or point.baseline is not None
)
