"""Rows of lines and impacts that several faults could make."""

import numpy as np
import pytest
from signals import (
    RATE,
    SHAFT_HZ,
    TIME,
    hiss,
    impacts,
    lines,
    machine_from,
    recorded,
    ringing,
    sound,
)

from vibdoc import diagnose
from vibdoc.simulation.forms import velocity_spectra


def test_a_row_of_every_third_order_is_no_looseness(motor):
    def label(orders):
        return diagnose(recorded(sound() + lines(dict.fromkeys(orders, 2.5))), machine=motor).fault_label

    assert (label(range(3, 9)), label([3, 6, 9])) == ("looseness", "abnormal")


def test_impacts_on_a_whole_order_that_pass_a_load_zone_are_a_bearings():
    verdict = diagnose(recorded(sound() + impacts(5.001, 0.6, swelling_order=1, slip=0.0005)))
    assert verdict.fault_label == "bearing_unlocated"


def test_a_loose_part_that_thuds_hides_no_dry_bearing(motor):
    force = np.zeros(len(TIME))
    force[np.rint(np.arange(0, TIME[-1], 1 / SHAFT_HZ) * RATE).astype(int)] = 1
    loose = lines({order: 3 / order**0.5 for order in range(1, 9)}) + 0.15 * ringing(force, 700, 0.05)
    verdict = diagnose(recorded(loose + 1.6 * ringing(hiss(1), 6000, 0.1)), machine=motor)
    assert {each.fault_label for each in verdict.conclusions} == {"looseness", "lubrication"}


@pytest.mark.parametrize(("order", "label"), [(0.2805, "belt"), (0.5, "rub")])
def test_a_belt_of_unknown_length_is_found_by_its_harmonics(tmp_path, order, label):
    fan = machine_from(tmp_path, 'kind = "fan"\nshafts = [{ name = "motor" }, { name = "fan", ratio = 0.7 }]')
    flaw = lines({order * harmonic: mm_s for harmonic, mm_s in enumerate((4, 8, 3, 3.6), start=1)})
    assert diagnose(velocity_spectra(recorded(sound() + flaw)), machine=fan).fault_label == label


@pytest.mark.parametrize(("second", "label"), [(7, "misalignment"), (2.5, "looseness")])
def test_a_row_under_a_towering_second_order_is_misalignments(motor, second, label):
    row = dict.fromkeys(range(3, 9), 2.2)
    assert diagnose(recorded(hiss(0.08) + lines({1: 3, 2: second} | row)), machine=motor).fault_label == label


@pytest.mark.parametrize(("vanes", "is_alarm"), [("", True), (", vanes = 5", False)])
def test_unequal_lobes_at_a_races_rate_are_no_defect(tmp_path, vanes, is_alarm):
    text = f'kind = "compressor"\nshafts = [{{ name = "rotor"{vanes} }}]\n'
    machine = machine_from(tmp_path, text + 'bearings = [{ name = "DE", designation = "6309" }]')
    verdict = diagnose(recorded(sound() + impacts(5, 0.4, swelling_order=1, slip=0)), machine=machine)
    assert verdict.fault_label.is_alarm == is_alarm
