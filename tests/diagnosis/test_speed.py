"""The shaft's speed: found, doubted or asked for."""

import pytest
from signals import (
    BPFO,
    MOTOR,
    hiss,
    impacts,
    lines,
    machine_from,
    recorded,
    sound,
)

from vibdoc import diagnose
from vibdoc.diagnosis.context import ShaftSpeed

DRIVEN = "rpm = 1487\n" + MOTOR.replace("poles = 4", "poles = 4, drive = true")


@pytest.mark.parametrize("share", [0.35, 0.5, 0.7, 0.9, 1.0, 1.19])
def test_on_a_drive_the_speed_is_found_from_the_nameplates(tmp_path, share):
    samples = hiss(0.05) + lines({share: 2, 2 * share: 5, 3 * share: 0.6})
    verdict = diagnose(recorded(samples, rpm=None), machine=machine_from(tmp_path, DRIVEN))
    assert verdict.fault_label == "misalignment"
    assert verdict.evidence_of(ShaftSpeed)[0].speed.value == pytest.approx(1487 * share, rel=0.003)


def test_on_a_drive_a_speed_that_does_not_show_is_asked_for(tmp_path):
    verdict = diagnose(recorded(hiss(0.08) + impacts(BPFO, 0.1), rpm=None), machine=machine_from(tmp_path, DRIVEN))
    assert verdict.fault_label == "inconclusive" and "Give the shaft speed" in verdict.maintenance_action


def test_a_file_may_state_the_speed_of_its_own_shaft(tmp_path):
    fan = """rpm = 2960
    shafts = [{ name = "motor", belt_order = 0.15 }, { name = "fan", ratio = 0.5 }]
    bearings = [{ name = "FDE", shaft = "fan", designation = "6205" }]
    sensors = [{ channel = 1, place = "FDE" }]"""
    for rpm in (1480, 2960):
        assert (
            diagnose(recorded(sound() + impacts(BPFO, 0.5), rpm=rpm), machine=machine_from(tmp_path, fan)).fault_label
            == "outer_race"
        )


@pytest.mark.parametrize(("shape", "label"), [({0.5: 6, 1: 0.4}, "unbalance"), ({0.5: 5, 1: 4, 1.5: 2}, "rub")])
def test_a_drives_nameplate_speed_in_a_file_gives_way_to_the_spectrum(tmp_path, shape, label):
    assert diagnose(recorded(hiss(0.05) + lines(shape)), machine=machine_from(tmp_path, DRIVEN)).fault_label == label


@pytest.mark.parametrize("stated_rpm", [2960, 985, 25])
def test_a_stated_speed_that_the_nameplate_and_the_spectrum_contradict_is_not_used(tmp_path, stated_rpm):
    machine = machine_from(tmp_path, "rpm = 1480\n" + MOTOR)
    verdict = diagnose(recorded(sound() + lines({1: 6}), rpm=stated_rpm), machine=machine)
    (speed,) = verdict.evidence_of(ShaftSpeed)
    assert verdict.fault_label == "unbalance" and speed.is_doubtful and speed.speed.value == pytest.approx(1487, abs=3)


def test_on_a_drive_the_supply_line_follows_the_speed(tmp_path):
    twice_supply = 4 * 0.7 / 0.985
    samples = hiss(0.05) + lines({0.7: 0.8, 1.4: 0.25, 2.1: 0.1, twice_supply: 5})
    assert diagnose(recorded(samples, rpm=None), machine=machine_from(tmp_path, DRIVEN)).fault_label == "stator"
