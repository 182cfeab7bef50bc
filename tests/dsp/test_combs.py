import numpy as np
import pytest

from vibdoc.dsp.combs import INNER, OUTER, fault_combs
from vibdoc.dsp.lines import LineSpectra
from vibdoc.dsp.speed import Speed

SHAFT_HZ, STEP_HZ, EIGHT_BALLS = 50.0, 0.25, {OUTER: 3.05, INNER: 4.95}


def combs_of(order):
    power = np.full((1, 4000), 1e-6, np.float32)
    floor = power.copy()
    power[0, np.rint(order * SHAFT_HZ / STEP_HZ * np.arange(1, 5)).astype(int)] = 1
    found = fault_combs(LineSpectra(power, floor, STEP_HZ), EIGHT_BALLS, Speed(SHAFT_HZ, SHAFT_HZ, confirmed=True))
    return {comb.label: comb.strength for comb in found}


@pytest.mark.parametrize(("order", "is_its_own"), [(3.05, True), (2.995, True), (2.96, False)])
def test_a_race_has_the_lines_within_its_slip_and_not_the_other_races_sideband(order, is_its_own):
    assert (combs_of(order)[OUTER] > 0.3) == is_its_own
