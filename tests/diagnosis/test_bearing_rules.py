"""Pattern, level and change, each on a signal in which only it differs."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import butter, sosfilt
from signals import (
    BPFI,
    BPFO,
    BSF,
    FTF,
    MOTOR,
    RATE,
    SHAFT_HZ,
    TIME,
    TRUE_RPM,
    hiss,
    impacts,
    lines,
    machine_from,
    recorded,
    ringing,
    sound,
)

from vibdoc import diagnose
from vibdoc.detectors.bearing import BearingFault, SurfaceFault
from vibdoc.diagnosis.context import ShaftSpeed
from vibdoc.diagnosis.diagnose import examine
from vibdoc.recordings.recording import Channel
from vibdoc.recordings.settings import Settings

BEARING_FAULTS = (*BearingFault, *SurfaceFault)


def test_the_level_grades_one_defect_from_minor_to_severe(motor):
    """The comb is as deep in all three."""
    examined = [
        examine(recorded(gain * (hiss(0.08) + impacts(BPFO, 0.06)) + lines({1: 0.8})), Settings(machine=motor))
        for gain in (1, 8, 50, 200)
    ]
    assert {each.verdict.fault_label for each in examined} == {"outer_race"}
    assert [each.verdict.severity for each in examined] == ["minor", "moderate", "severe", "severe"]
    ranks = [each.findings[0].rank for each in examined]
    assert ranks == sorted(set(ranks))


def test_a_faint_comb_is_an_alarm_only_where_it_is_loud(motor):
    faint = hiss(1) + impacts(BPFI, 0.4, swelling_order=1)
    assert not diagnose(recorded(0.08 * faint + lines({1: 0.8})), machine=motor).fault_label.is_alarm
    assert diagnose(recorded(2 * faint + lines({1: 0.8})), machine=motor).fault_label == "inner_race"


def test_a_baseline_clears_a_comb_that_was_always_there(motor):
    now, before = (sound(seed) + impacts(BPFI, 0.05, swelling_order=1, seed=seed) for seed in (1, 2))
    assert diagnose(recorded(now), machine=motor).fault_label != "healthy"
    assert diagnose(recorded(now), machine=motor, baseline=recorded(before)).fault_label == "healthy"


@pytest.mark.parametrize(
    ("label", "order", "swelling"), [("ball", 2 * BSF, FTF), ("cage", FTF, 0), ("inner_race", BPFI, 1)]
)
def test_sidebands_are_not_taken_for_another_part(motor, label, order, swelling):
    verdict = diagnose(recorded(sound() + impacts(order, 0.15, swelling_order=swelling, slip=0.003)), machine=motor)
    assert (verdict.fault_label, verdict.further_findings) == (label, [])


def test_a_swell_with_the_cage_is_an_element_and_names_the_cage_too(motor):
    swell = (1 + np.cos(2 * np.pi * FTF * TRUE_RPM / 60 * TIME)) ** 2
    verdict = diagnose(recorded(sound() + swell * hiss(0.4, seed=5)), machine=motor)
    assert (verdict.fault_label, verdict.suspect) == ("ball", "cage")


def test_impacts_at_no_steady_rate_are_never_healthy(motor):
    verdict = diagnose(recorded(sound() + impacts(2, 0.12, slip=0.6)), machine=motor)
    assert {verdict.fault_label, verdict.suspect} & {"ball", "bearing_unlocated"}


def test_a_comb_that_fits_no_part_of_the_stated_bearing_is_never_healthy(motor):
    verdict = diagnose(recorded(sound() + impacts(6.4, 0.05), unit=None), machine=motor)
    assert "bearing_unlocated" in (verdict.fault_label, verdict.suspect)


@pytest.mark.parametrize("order", [3, 7, 100 / (TRUE_RPM / 60)], ids=["pistons", "vanes", "drive"])
def test_impacts_without_slip_are_no_bearings(motor, order):
    verdict = diagnose(recorded(sound() + impacts(order, 0.3, slip=0)), machine=motor)
    assert not verdict.fault_label.is_alarm


def test_vane_pass_beside_bpfi_is_no_inner_race_where_the_speed_is_only_stated(tmp_path):
    pump = MOTOR.replace('designation = "6205"', "orders = [3.06, 4.98, 2.02, 0.383]").replace('"motor"', '"pump"')
    pump = machine_from(tmp_path, pump + 'shafts = [{ name = "pump", vanes = 5 }]')
    assert diagnose(recorded(hiss(0.3) + impacts(5, 0.3, slip=0)), machine=pump).fault_label not in BEARING_FAULTS


def test_neither_a_comb_nor_the_mains_pulls_the_speed(motor):
    mains = lines({3000 / TRUE_RPM: 1.0, 6000 / TRUE_RPM: 1.0})
    verdict = diagnose(recorded(sound() + mains + impacts(3.068, 0.3)), machine=motor)
    assert verdict.evidence_of(ShaftSpeed)[0].speed.value == pytest.approx(TRUE_RPM, abs=2)


def test_a_grown_defect_shows_in_the_velocity_spectrum_alone(motor):
    harmonics = lines({BPFO * harmonic: 2.5 / harmonic for harmonic in (1, 2, 3, 4)})
    assert diagnose(recorded(sound() + harmonics), machine=motor).fault_label == "outer_race"


def test_loud_noise_is_a_bearing_in_trouble(motor):
    verdict = diagnose(recorded(hiss(5) + lines({1: 0.8})), machine=motor)
    assert verdict.fault_label in ("lubrication", "bearing_wear") and verdict.severity == "severe"


def test_a_quiet_bearing_that_has_run_dry_needs_its_baseline(motor):
    dry = recorded(sound() + hiss(0.4, seed=3))
    assert diagnose(dry, machine=motor).fault_label == "healthy"
    assert diagnose(dry, machine=motor, baseline=recorded(sound(1))).fault_label == "lubrication"


def test_one_defect_heard_by_three_sensors_is_one_finding_at_the_loudest(motor):
    defect = impacts(BPFO, 0.5)
    verdict = diagnose(recorded(sound(1) + 0.2 * defect, sound(2) + defect, sound(3)), machine=motor)
    assert (verdict.fault_label, verdict.point, verdict.further_findings) == ("outer_race", "channel 2", [])


def test_a_tall_stranger_beside_the_first_order_does_not_pull_the_speed_of_a_short_recording(motor):
    second = recorded(hiss(0.08) + lines({1: 0.5, 2: 0.5, 1.07: 1.5})).excerpt(0, len(TIME) // 4)
    assert diagnose(second, machine=motor).evidence_of(ShaftSpeed)[0].speed.value == pytest.approx(TRUE_RPM, rel=0.005)


def test_a_race_beside_a_whole_order_is_not_taken_for_the_shaft(tmp_path):
    machine = machine_from(tmp_path, MOTOR.replace('designation = "6205"', "orders = [3.03, 4.97, 1.96, 0.38]"))
    sharp = impacts(4.983, 0.5, swelling_order=1, slip=0.003) * np.maximum(np.cos(2 * np.pi * SHAFT_HZ * TIME), 0.1)
    assert diagnose(recorded(sound() + sharp), machine=machine).fault_label == "inner_race"


def test_the_slow_knock_of_a_gear_that_nobody_named_is_no_part_of_the_bearing(motor):
    verdict = diagnose(recorded(sound() + impacts(0.27, 0.4, slip=0)), machine=motor)
    assert verdict.fault_label not in ("healthy", *BEARING_FAULTS)


def test_pistons_on_a_whole_order_are_no_defect_of_a_bearing_that_has_no_rate_there():
    verdict = diagnose(recorded(sound() + impacts(3, 0.5, slip=0.002)), bearing="6205")
    assert verdict.fault_label not in BEARING_FAULTS


def test_with_no_history_the_shafts_other_bearing_bears_a_dry_one_out(tmp_path):
    both = MOTOR.replace('"6205" }]', '"6205" }, { name = "NDE", designation = "6205" }]')
    machine = machine_from(tmp_path, both + 'sensors = [{ channel = 1, place = "DE" }, { channel = 2, place = "NDE" }]')
    dry = sound() + hiss(0.9, seed=3)
    assert diagnose(recorded(dry, sound(1)), machine=machine).fault_label == "lubrication"
    assert diagnose(recorded(dry, sound(1) + hiss(0.9, seed=4)), machine=machine).fault_label == "watch"


@pytest.mark.parametrize(("label", "swelling"), [("ball", FTF), ("inner_race", 1)])
def test_where_a_ball_strikes_at_bpfi_the_sidebands_decide(label, swelling):
    samples = sound() + impacts(BPFI, 0.2, swelling_order=swelling, slip=0.003)
    assert diagnose(recorded(samples), orders=(BPFO, BPFI, BPFI / 2, FTF)).fault_label == label


def test_a_ball_that_strikes_one_race_harder_is_still_a_ball(motor):
    samples = sound() + impacts(2 * BSF, 0.2, swelling_order=BSF, slip=0.001)
    assert diagnose(recorded(samples), machine=motor).fault_label == "ball"


def test_an_inner_race_that_strikes_only_in_the_load_zone_is_no_looseness(motor):
    zone = np.maximum(np.cos(2 * np.pi * SHAFT_HZ * TIME), 0) ** 4
    assert diagnose(recorded(sound() + zone * impacts(BPFI, 0.25)), machine=motor).fault_label == "inner_race"


def ticking(order, depth, hz, g, seed=4):
    """One resonance's noise, whose squared envelope has three harmonics of about this depth."""
    swell = 1 + sum(depth / 2 * np.cos(2 * np.pi * harmonic * order * SHAFT_HZ * TIME) for harmonic in (1, 2, 3))
    band = butter(4, (hz - 800, hz + 800), "band", fs=RATE, output="sos")
    noise = sosfilt(band, np.random.default_rng(seed).standard_normal(len(TIME)) * swell)
    return g * noise / noise.std()


def test_a_comb_counts_for_less_in_a_quiet_band_than_in_the_ringing_itself(motor):
    aside, throughout = (sound() + ticking(BPFO, 0.4, hz, g) for hz, g in ((9500, 0.025), (3500, 0.2)))
    assert diagnose(recorded(aside), machine=motor).fault_label == "watch"
    assert diagnose(recorded(throughout), machine=motor).fault_label == "outer_race"


@pytest.mark.parametrize("depth", [0.2, 0.28, 0.35])
def test_a_quiet_bearing_that_ticks_at_bpfi_with_no_load_zone_is_not_condemned(motor, depth):
    samples = ticking(BPFI, depth, 3500, 0.1) + hiss(0.04) + lines({1: 0.8})
    assert not diagnose(recorded(samples), machine=motor).fault_label.is_alarm


def test_a_deep_comb_that_the_baseline_has_too_is_an_alarm_only_where_its_impacts_stand_out(motor):
    def label(defect):
        now, before = (recorded(sound(seed) + defect(seed + 5)) for seed in (1, 2))
        return diagnose(now, machine=motor, baseline=before).fault_label

    assert label(lambda seed: ticking(BPFO, 0.9, 9500, 0.03, seed)) == "healthy"
    assert label(lambda seed: ticking(BPFO, 0.7, 3500, 0.15, seed)) == "watch"
    assert label(lambda seed: impacts(BPFO, 0.2, seed=seed)) == "outer_race"


def test_another_makers_ball_is_still_a_ball(motor):
    samples = sound() + impacts(2 * BSF * 0.95, 0.2, swelling_order=FTF, slip=0.002)
    assert diagnose(recorded(samples), machine=motor).fault_label == "ball"


def test_new_impacts_on_a_whole_order_beside_bpfo_are_an_alarm_that_suspects_the_race(tmp_path):
    machine = machine_from(tmp_path, MOTOR.replace('designation = "6205"', "orders = [3.04, 4.96, 1.96, 0.38]"))
    struck = recorded(sound() + impacts(3, 0.3, slip=0.0015))
    assert diagnose(struck, machine=machine).fault_label == "watch"
    verdict = diagnose(struck, machine=machine, baseline=recorded(sound(1)))
    assert (verdict.fault_label, verdict.suspect) == ("abnormal", "outer_race")


def test_a_pumps_high_roar_is_cavitation_if_it_swells_with_the_vanes(tmp_path):
    pump = machine_from(tmp_path, 'kind = "pump"\nshafts = [{ name = "pump", vanes = 7 }]')
    steady, swelling = (recorded(sound() + ticking(7, depth, 5000, 2.5)) for depth in (0, 0.22))
    assert diagnose(steady, machine=pump).fault_label in tuple(SurfaceFault)
    assert diagnose(swelling, machine=pump).fault_label == "cavitation"


def test_a_pump_that_knocks_at_random_has_a_worn_bearing(tmp_path):
    pump = machine_from(tmp_path, 'kind = "pump"\nshafts = [{ name = "pump", vanes = 7 }]')
    force = np.random.default_rng(3).standard_normal(len(TIME))
    roar, knocks = (recorded(sound() + 2.5 * ringing(each, 1500, 0.3)) for each in (force, force * (force > 2.4)))
    verdict = diagnose(knocks, machine=pump)
    assert diagnose(roar, machine=pump).fault_label == "cavitation"
    assert verdict.fault_label == "bearing_wear"


def test_fluting_that_a_second_sensor_hears_is_still_fluting(motor):
    rng = np.random.default_rng(2)
    tones = sum(np.sin(2 * np.pi * (k * BPFO * SHAFT_HZ * TIME + rng.random())) for k in range(30, 42))
    hum = 0.6 * tones + ticking(BPFO, 0.4, 3200, 0.7)
    assert diagnose(recorded(sound(1) + hum, sound(2) + 0.7 * hum), machine=motor).fault_label == "fluting"


def test_a_faint_swell_with_the_cage_is_only_watched(motor):
    swell = (1 + 0.7 * np.cos(2 * np.pi * FTF * SHAFT_HZ * TIME)) ** 2
    verdict = diagnose(recorded(sound() + swell * hiss(0.1, seed=5)), machine=motor)
    assert (verdict.fault_label, verdict.suspect) == ("watch", "ball")


def test_a_drives_whine_on_a_ramp_is_no_ball():
    turns = np.cumsum(np.linspace(0.75, 1, len(TIME))) * SHAFT_HZ / RATE
    sidebands = sum(np.sin(2 * np.pi * (4000 * TIME + 4.07 * side * turns)) for side in range(-3, 4))
    recording = recorded(hiss(0.08) + 0.1 * sidebands + 0.02 * np.sin(2 * np.pi * turns), rpm=None)
    recording = replace(recording, tachometer=Channel("tach", 5.0 * (turns % 1 < 0.1), "V"))
    assert not diagnose(recording, orders=(3.07, 4.93, 2.035, 0.384)).fault_label.is_alarm
