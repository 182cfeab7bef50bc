"""The low frequencies: shapes of the shaft's lines, overall levels, and their change."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import butter, sosfilt
from signals import BPFO, MOTOR, RATE, TIME, TRUE_RPM, hiss, impacts, lines, machine_from, recorded, sound

from vibdoc import diagnose
from vibdoc.detectors.level import Levels
from vibdoc.detectors.peaks import match_of
from vibdoc.detectors.registry import expected_lines
from vibdoc.diagnosis.diagnose import examine
from vibdoc.diagnosis.remainder import Reshaping
from vibdoc.machine.components import Gear
from vibdoc.recordings.settings import Settings
from vibdoc.table.harmonics import FRACTIONS, own_harmonics

SHAPES = {
    "unbalance": {1: 6},
    "misalignment": {1: 2, 2: 5, 3: 1},
    "looseness": dict.fromkeys(range(1, 9), 2),
    "rub": {0.5: 3, 1: 4, 1.5: 2.5},
}
TRAIN = """
iso = { group = 2, support = "rigid" }
shafts = [{ name = "motor" }, { name = "pump" }]
bearings = [
  { name = "MNDE", shaft = "motor", designation = "6205" },
  { name = "MDE", shaft = "motor", designation = "6205" },
  { name = "PDE", shaft = "pump", designation = "6205" },
]
sensors = [
  { channel = 1, place = "MDE", direction = "horizontal" },
  { channel = 2, place = "MNDE", direction = "axial" },
  { channel = 3, place = "MDE", direction = "axial" },
  { channel = 4, place = "PDE", direction = "axial" },
]
"""
SLEEVES = """
iso = { group = 2, support = "rigid" }
bearings = [{ name = "DE", type = "sleeve" }, { name = "NDE", type = "sleeve" }]
sensors = [{ channel = 1, place = "DE" }, { channel = 2, place = "NDE" }]
"""


@pytest.mark.parametrize("fault", SHAPES)
def test_a_shape_is_a_fault_only_with_a_high_level_or_a_rise(motor, fault):
    samples = hiss(0.08) + lines(SHAPES[fault])
    assert diagnose(recorded(samples), machine=motor).fault_label == fault
    assert diagnose(recorded(0.1 * samples), machine=motor).fault_label == "healthy"
    assert not diagnose(recorded(samples, unit=None), machine=motor).fault_label.is_alarm
    before = recorded(hiss(0.08, seed=1) + lines({1: 0.5}), unit=None)
    assert diagnose(recorded(samples, unit=None), machine=motor, baseline=before).fault_label == fault


@pytest.mark.parametrize(("fault", "degrees"), [("bent_shaft", (180, 0, 0)), ("misalignment", (0, 0, 180))])
def test_phase_tells_a_bend_from_misalignment(tmp_path, fault, degrees):
    axial = [hiss(0.08, seed) + lines({1: 5}, each) for seed, each in enumerate(degrees, 1)]
    verdict = diagnose(recorded(sound(), *axial), machine=machine_from(tmp_path, TRAIN))
    assert (verdict.fault_label, verdict.suspect) == (fault, None)


def test_one_radial_sensor_names_both_causes_of_a_high_first_order(motor):
    verdict = diagnose(recorded(sound() + lines({1: 6})), machine=motor)
    assert (verdict.fault_label, verdict.suspect) == ("unbalance", "bent_shaft")


@pytest.mark.parametrize(("mm_s", "zone", "severity"), [(1, "A", "none"), (3.5, "C", "moderate"), (6, "D", "severe")])
def test_the_severity_follows_the_zone(motor, mm_s, zone, severity):
    verdict = diagnose(recorded(hiss(0.08) + lines({1: mm_s})), machine=motor)
    assert (verdict.evidence_of(Levels)[0].zone, verdict.severity) == (zone, severity)


def test_with_no_machine_file_six_millimetres_a_second_is_not_healthy():
    verdict = diagnose(recorded(hiss(0.08) + lines({1: 6})))
    assert "unbalance" in (verdict.fault_label, verdict.suspect)


def test_a_users_limits_come_first(tmp_path):
    strict = machine_from(tmp_path, MOTOR + "alarms = { alert_mm_s = 0.5, danger_mm_s = 0.7 }")
    assert diagnose(recorded(sound()), machine=strict).severity == "severe"


def test_a_high_line_that_fits_nothing_is_abnormal_and_its_frequency_is_given(motor):
    verdict = diagnose(recorded(sound() + lines({7.77: 6})), machine=motor)
    assert verdict.fault_label == "abnormal"
    assert any("192.6 Hz" in text for each in verdict.evidence for _, text in each.sentences())


def test_a_line_that_has_grown_under_a_steady_overall_level_is_caught(motor):
    now = recorded(hiss(0.08) + lines({1: 1.5, 12.6: 0.8}))
    assert diagnose(now, machine=motor).fault_label == "healthy"
    before = recorded(hiss(0.08, seed=1) + lines({1: 1.7}))
    assert diagnose(now, machine=motor, baseline=before).fault_label in ("watch", "abnormal")


def test_with_no_unit_a_changed_gain_is_no_fault(motor):
    now, before = recorded(3 * sound(), unit=None), recorded(sound(1), unit=None)
    assert diagnose(now, machine=motor, baseline=before).fault_label == "healthy"


def test_a_baseline_at_another_speed_is_no_fault(motor):
    before = recorded(sound(1))
    before = replace(before, rate_hz=1.2 * before.rate_hz, rpm=1.2 * before.rpm)
    assert diagnose(recorded(sound()), machine=motor, baseline=before).fault_label == "healthy"


def test_a_race_defect_and_unbalance_are_two_findings(motor):
    verdict = diagnose(recorded(sound() + lines({1: 6}) + impacts(BPFO, 0.2)), machine=motor)
    assert [verdict.fault_label, *(each["fault_label"] for each in verdict.further_findings)] == [
        "unbalance",
        "outer_race",
    ]


def test_a_peak_on_an_exact_line_keeps_its_name_beside_a_bearings_harmonic(tmp_path):
    pump = MOTOR.replace('designation = "6205"', "orders = [3.52, 5.48, 2.2, 0.39]")
    pump = machine_from(tmp_path, pump + 'shafts = [{ name = "pump", vanes = 7 }]')
    point = examine(recorded(sound()), Settings(machine=pump)).results[0].analysed

    def name(order):
        return match_of(order * point.shaft_hz, expected_lines(point), 0.25, prefer="outer_race").name

    assert (name(7), name(7.04)) == ("vane pass", "harmonic 2 of BPFO")


def test_hum_beside_a_two_pole_motors_lines_pulls_no_speed_and_makes_no_rotor_bar(tmp_path):
    two_pole = machine_from(tmp_path, MOTOR.replace("poles = 4", "poles = 2"))
    shaft, mains = 2960 / TRUE_RPM, 3000 / TRUE_RPM
    samples = hiss(0.08) + lines({shaft: 0.7, 2 * shaft: 0.2, mains: 0.8, 2 * mains: 1.5})
    examination = examine(recorded(samples, rpm=2960), Settings(machine=two_pole))
    assert examination.verdict.fault_label == "healthy"
    assert 60 * examination.results[0].analysed.shaft_hz == pytest.approx(2960, abs=4)


def test_a_row_of_half_orders_is_worth_watching_below_the_limit(motor):
    verdict = diagnose(recorded(hiss(0.08) + lines({0.5: 1.2, 1: 1, 1.5: 0.5})), machine=motor)
    assert (verdict.fault_label, verdict.suspect) == ("watch", "rub")


@pytest.mark.parametrize(
    "shape",
    [
        {0.25: 1.5, 0.5: 0.3, 0.75: 1.5, 1: 3},
        {2 / 3: 2, 1: 3, 4 / 3: 1.5},
        {1: 4, 1.5: 1.5, 2.5: 1.2},
        {0.5: 1.8, 1: 3, 1.5: 1.5, 2: 1, 2.5: 1.3, 3: 1.3, 3.5: 1.2, 4: 0.8},
    ],
)
def test_a_rub_may_repeat_after_two_three_or_four_turns(motor, shape):
    assert diagnose(recorded(hiss(0.08) + lines(shape)), machine=motor).fault_label == "rub"


@pytest.mark.parametrize(
    ("fault", "grown"), [("misalignment", {2: 1.5}), ("looseness", dict.fromkeys(range(2, 9), 0.5))]
)
def test_with_a_baseline_the_lines_that_have_grown_name_the_fault(fault, grown):
    now, before = hiss(0.08) + lines({1: 3, 2: 0.2}) + lines(grown), hiss(0.08, seed=1) + lines({1: 3, 2: 0.2})
    verdict = diagnose(recorded(now), baseline=recorded(before))
    assert verdict.fault_label == fault and "grown since the baseline" in verdict.reason


def test_a_line_that_rises_at_another_speed_may_be_on_a_resonance():
    before = recorded(hiss(0.08, seed=1) + lines({1: 3, 2: 0.45}))
    before = replace(before, rate_hz=0.92 * before.rate_hz, rpm=0.92 * before.rpm)
    assert not diagnose(recorded(hiss(0.08) + lines({1: 3, 2: 1.5})), baseline=before).fault_label.is_alarm


def test_harmonics_in_one_weak_direction_do_not_hide_a_large_unbalance():
    driven, weak = lines({1: 20, 2: 3, 3: 2}), lines({1: 8, 2: 6, 3: 8, 4: 5, 5: 8})
    verdict = diagnose(recorded(hiss(0.08) + driven, hiss(0.08, seed=1) + weak))
    assert (verdict.fault_label, verdict.further_findings) == ("unbalance", [])


@pytest.mark.parametrize("slowness", [1, 4])
def test_a_sensors_drift_is_no_fraction_of_the_speed(slowness):
    drift = np.cumsum(np.random.default_rng(0).standard_normal(len(TIME))) * 2e-3 * 4 / slowness
    drifting = recorded(hiss(0.05) + lines({1 / slowness: 10}) + drift, rpm=TRUE_RPM / slowness)
    by_order = own_harmonics(examine(drifting, Settings()).results[0].analysed).by_order
    assert max(by_order[order] for order in FRACTIONS) < 0.12 * by_order[1]


def test_a_low_row_is_looseness_where_something_lands_in_each_turn(motor):
    samples = hiss(0.08) + lines({1: 6, 2: 2} | dict.fromkeys(range(3, 8), 1.1))
    assert diagnose(recorded(samples), machine=motor).fault_label == "unbalance"
    assert diagnose(recorded(samples + impacts(1, 0.2, slip=0)), machine=motor).fault_label == "looseness"
    geared = replace(motor, gears=(Gear("pinion", 21, motor.main_shaft),))
    found = diagnose(recorded(samples + impacts(1, 0.2, slip=0)), machine=geared).conclusions
    assert "looseness" not in [each.fault_label for each in found]


def test_one_harmonic_on_a_resonance_is_no_looseness(motor):
    samples = hiss(0.08) + lines({1: 6, 3: 0.9, 4: 0.9, 5: 3.5})
    assert diagnose(recorded(samples), machine=motor).fault_label == "unbalance"


def test_a_row_that_knocks_is_an_alarm_below_the_limit_unless_the_machine_may_have_pistons(motor):
    samples = hiss(0.08) + lines(dict.fromkeys(range(1, 9), 0.8)) + impacts(1, 0.2, slip=0)
    assert diagnose(recorded(samples), machine=motor).fault_label == "looseness"
    assert diagnose(recorded(samples), machine=replace(motor, kind=None)).fault_label == "watch"


@pytest.mark.parametrize("fault", SHAPES)
def test_with_no_unit_harmonics_that_are_most_of_the_signal_are_worth_watching(fault):
    verdict = diagnose(recorded(hiss(0.01) + lines(SHAPES[fault]), unit=None))
    assert (verdict.fault_label, verdict.suspect) == (
        ("no_fault_seen", None) if fault == "unbalance" else ("watch", fault)
    )
    assert diagnose(recorded(hiss(1) + lines(SHAPES[fault]), unit=None)).fault_label == "no_fault_seen"


def test_a_whirl_that_both_ends_of_a_rotor_show_alike_names_both_bearings(tmp_path):
    sleeves = machine_from(tmp_path, SLEEVES)
    for far_mm_s, component in ((5.5, "bearing DE or NDE"), (3, "bearing DE")):
        ends = (hiss(0.02, seed) + lines({0.44: mm_s, 1: 1}) for seed, mm_s in enumerate((6, far_mm_s)))
        verdict = diagnose(recorded(*ends), machine=sleeves)
        assert (verdict.fault_label, verdict.component) == ("oil_whirl", component)


def test_a_baseline_that_was_above_the_limit_too_does_not_make_a_machine_healthy():
    now, before = (recorded(hiss(0.08, seed) + lines({1: 9})) for seed in (0, 1))
    verdict = diagnose(now, baseline=before)
    assert (verdict.fault_label, verdict.suspect) == ("watch", "unbalance")


def test_a_spectrum_that_has_lost_its_high_frequencies_is_not_healthy(motor):
    muffled = sosfilt(butter(2, 1200, fs=RATE, output="sos"), hiss(0.08)) + lines({1: 0.8})
    verdict = diagnose(recorded(muffled), machine=motor, baseline=recorded(sound(1)))
    assert verdict.fault_label == "watch" and verdict.evidence_of(Reshaping)
    fallen = [diagnose(recorded(gain * sound()), machine=motor, baseline=recorded(sound(1))) for gain in (0.5, 0.15)]
    assert [each.fault_label for each in fallen] == ["healthy", "watch"]


@pytest.mark.parametrize(("slowness", "label"), [(1, "healthy"), (6, "watch")])
def test_a_slow_shaft_that_moves_far_is_watched_at_a_low_velocity(motor, slowness, label):
    samples = hiss(0.02) + lines({1 / slowness: 1.6, 2 / slowness: 0.2, 3 / slowness: 0.1})
    assert diagnose(recorded(samples, rpm=TRUE_RPM / slowness), machine=motor).fault_label == label


def test_two_sides_of_a_coupling_that_move_together_point_to_a_bend(tmp_path):
    axial = [hiss(0.08, seed) + lines({1: mm_s}) for seed, mm_s in enumerate((0.3, 6, 4.5), 1)]
    verdict = diagnose(recorded(sound(), *axial), machine=machine_from(tmp_path, TRAIN))
    assert (verdict.fault_label, verdict.suspect) == ("bent_shaft", "misalignment")
