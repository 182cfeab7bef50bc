"""Which of a machine's lines a peak is named after."""

import pytest

from vibdoc.detectors.interface import Line
from vibdoc.detectors.peaks import match_of

LINES = [
    Line("BPFO", 174.5, "outer_race", 4, tolerance=0.02),
    Line("BPFI", 259.0, "inner_race", 4, tolerance=0.02),
    Line("vane pass", 346.3, "vane_pass", 3),
]


@pytest.mark.parametrize(
    ("hz", "finding", "name"),
    [
        (346.7, "outer_race", "vane pass"),
        (348.9, "outer_race", "harmonic 2 of BPFO"),
        (519.0, None, "harmonic 2 of BPFI"),
        (519.0, "outer_race", "harmonic 3 of BPFO"),  # the bearing slips, and the finding says which part it is
    ],
)
def test_the_nearest_line_names_a_peak(hz, finding, name):
    assert match_of(hz, LINES, 0.25, prefer=finding).name == name


def test_a_high_harmonic_of_a_bearing_is_named_only_where_the_finding_suspects_it():
    lines = [Line("BPFO", 100.0, "outer_race", 8, tolerance=0.03)]
    assert match_of(611.0, lines, 0.25) is None
    assert match_of(611.0, lines, 0.25, prefer="outer_race").name == "harmonic 6 of BPFO"
