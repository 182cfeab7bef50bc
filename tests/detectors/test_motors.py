"""Rotor bars in recordings too short for their sidebands, and the stator beside the shaft's 2× line."""

import numpy as np
import pytest
from signals import MOTOR, RATE, SHAFT_HZ, TIME, hiss, lines, machine_from, recorded

from vibdoc import diagnose

POLE_PASS_HZ = 100 - 4 * SHAFT_HZ
DRIVEN = MOTOR.replace("poles = 4", "poles = 4, drive = true")


def beating(mm_s, hz=POLE_PASS_HZ, seconds=2.2):
    swell = 1 + 0.6 * np.sin(2 * np.pi * hz * TIME)
    samples = hiss(0.08) + mm_s * swell * lines({1: 1, 2: 0.3, 3: 0.2, 4: 0.1})
    return recorded(samples[: int(seconds * RATE)])


def said(tmp_path, recording, machine=MOTOR):
    verdict = diagnose(recording, machine=machine_from(tmp_path, machine))
    return verdict.fault_label, verdict.suspect


@pytest.mark.parametrize("mm_s", [1.5, 5])
def test_two_periods_of_pole_pass_name_the_bars(tmp_path, mm_s):
    assert said(tmp_path, beating(mm_s)) == ("rotor_bar", None)


def test_a_part_of_a_period_names_both_and_asks_for_a_longer_recording(tmp_path):
    verdict = diagnose(beating(5, seconds=0.8), machine=machine_from(tmp_path))
    assert (verdict.fault_label, verdict.suspect) == ("unbalance", "rotor_bar")
    assert "twelve seconds" in verdict.conclusions[0].next_step


def test_a_load_that_swings_at_another_rate_is_no_bad_bar(tmp_path):
    assert said(tmp_path, beating(1.5, hz=1.6)) == ("healthy", None)


def test_on_a_drive_a_beat_only_names_what_is_too_high(tmp_path):
    assert said(tmp_path, beating(1.5, hz=0.6), DRIVEN) == ("watch", "rotor_bar")
    assert said(tmp_path, beating(5, hz=0.6), DRIVEN) == ("rotor_bar", "unbalance")


def test_a_loose_part_that_comes_and_goes_is_no_bad_bar(tmp_path):
    samples = hiss(0.08) + (1 + 0.4 * np.sin(2 * np.pi * POLE_PASS_HZ * TIME)) * lines(dict.fromkeys(range(1, 8), 2))
    verdict = diagnose(recorded(samples[: int(2.2 * RATE)]), machine=machine_from(tmp_path))
    assert (verdict.fault_label, verdict.further_findings) == ("looseness", [])


@pytest.mark.parametrize(("mm_s", "fault"), [(1.5, "watch"), (5, "rotor_bar")])
def test_faint_sidebands_on_every_harmonic_name_only_what_is_too_high(tmp_path, mm_s, fault):
    swell = 1 + 0.24 * np.sin(2 * np.pi * (100 - 4 * 24.5) * TIME)
    shape = {order * 24.5 / SHAFT_HZ: share for order, share in {1: 1, 2: 0.3, 3: 0.2, 4: 0.1}.items()}
    assert said(tmp_path, recorded(hiss(0.08) + mm_s * swell * lines(shape)))[0] == fault


def test_a_twin_machine_beats_with_each_harmonic_at_another_rate(tmp_path):
    own, twin = {1: 1.5, 2: 0.5, 3: 0.3, 4: 0.2}, 1 + POLE_PASS_HZ / SHAFT_HZ
    samples = hiss(0.08) + lines(own) + lines({order * twin: 0.5 * mm_s for order, mm_s in own.items()})
    assert said(tmp_path, recorded(samples[: int(2.2 * RATE)])) == ("healthy", None)


@pytest.mark.parametrize(("hz", "fault"), [(100, "stator"), (99.6, "misalignment")])
def test_a_peaks_summit_tells_twice_the_mains_from_a_two_pole_motors_second_order(tmp_path, hz, fault):
    samples = hiss(0.08) + lines({49.8 / SHAFT_HZ: 1, 149.4 / SHAFT_HZ: 0.2, hz / SHAFT_HZ: 6})
    verdict = diagnose(recorded(samples, rpm=2985), machine=machine_from(tmp_path, MOTOR.replace("= 4", "= 2")))
    assert (verdict.fault_label, verdict.further_findings) == (fault, [])


def test_a_pair_of_sidebands_around_one_higher_harmonic_is_no_bad_bar(tmp_path):
    swell = 1 + 0.5 * np.sin(2 * np.pi * (100 - 4 * 24.5) * TIME)
    first, third = (lines({order * 24.5 / SHAFT_HZ: mm_s}) for order, mm_s in ((1, 0.6), (3, 1.2)))
    assert "rotor_bar" not in said(tmp_path, recorded(hiss(0.08) + first + swell * third))


def test_a_turbines_train_is_not_checked_for_a_motors_faults(tmp_path):
    def checks(driver):
        machine = machine_from(
            tmp_path, f'kind = "compressor"\nshafts = [{{ name = "{driver}" }}, {{ name = "compressor" }}]'
        )
        return " ".join(diagnose(recorded(hiss(0.08) + lines({1: 1})), machine=machine).conclusions[0].checked)

    assert "stator" in checks("motor") and "stator" not in checks("turbine")
