"""What a network is told of a sensor beside its lines: the shape of its noise, its limits, and its machine."""

import numpy as np

from vibdoc.machine.components import MachineKind
from vibdoc.table.gauge import is_on_the_motor, scaled_g
from vibdoc.table.point import Point

# Every sensor for bearings reaches 5 kHz. What lies above would tell one recorder from another.
_EDGES_HZ = np.array([100, 300, 700, 1300, 2000, 3000, 4000, 5000])
_BANDS_HZ = np.stack([_EDGES_HZ[:-1], _EDGES_HZ[1:]], axis=1)
SURROUNDINGS = len(_BANDS_HZ) + 10


def surroundings_of(point: Point) -> np.ndarray:
    if point.is_envelope:
        return np.r_[np.zeros(SURROUNDINGS - len(kind := _kind(point))), kind]
    kurtosis, alert_mm_s = point.spectrum.lasting_kurtosis if point.has_waveform else 3, point.limits.alert_mm_s
    random_mm_s = point.noise("mm/s", *point.velocity_band_hz) * point.calibrated
    over_limits = [
        scaled_g(point, point.roughness_g) / 0.1,
        scaled_g(point, point.high_frequency_g) / 0.1,
        (point.velocity_mm_s or 0) / (0.2 * alert_mm_s),
        random_mm_s / (0.1 * alert_mm_s),
    ]
    shape = [point.roughness_g / (point.high_frequency_g or np.inf), np.log(min(max(kurtosis / 3, 0.5), 20))]
    return np.concatenate([np.sqrt(point.noise_shares(_BANDS_HZ)), 0.5 * np.log1p(over_limits), shape, _kind(point)])


def _kind(point: Point) -> np.ndarray:
    machine = point.machine
    is_a_pump = machine.kind == MachineKind.PUMP and not is_on_the_motor(point)
    return np.array([is_a_pump, machine.has_gears, machine.is_positive_displacement, machine.has_drive], float)
