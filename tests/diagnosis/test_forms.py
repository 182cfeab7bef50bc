"""Every form of data that a plant collects, alone and together."""

from dataclasses import replace

import numpy as np
import pytest
from field_signals import struck, swept
from scipy.signal import welch
from signals import (
    BPFI,
    BPFO,
    BSF,
    FTF,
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

import vibdoc
from vibdoc import diagnose
from vibdoc.agent.verification.saved import verify_report
from vibdoc.core.quantities import Quantity
from vibdoc.detectors.comb_evidence import EnvelopeComb
from vibdoc.detectors.level import Change, Levels
from vibdoc.diagnosis.diagnose import examine_measurement
from vibdoc.models.folder import load_model
from vibdoc.recordings.checks import Problem
from vibdoc.recordings.recording import Channel, ExportedSpectrum, OverallValue, Recording
from vibdoc.simulation.forms import envelope_spectra, velocity_spectra, wireless
from vibdoc.training.judge_examples import Form, in_form

DEFECTS = {"outer_race": (BPFO, 0), "inner_race": (BPFI, 1), "ball": (2 * BSF, FTF)}
GEARED = """
kind = "gearbox"
shafts = [{ name = "in" }, { name = "out", ratio = 0.37705 }]
gears = [{ name = "pinion", teeth = 23, shaft = "in" }, { name = "wheel", teeth = 61, shaft = "out" }]
"""
TURBINE = 'kind = "turbine"\nbearings = [{ name = "B1", type = "sleeve" }]'


def damaged(fault):
    order, swelling = DEFECTS[fault]
    return sound() + impacts(order, 0.2, swelling_order=swelling, slip=0.003)


def peak_held(samples):
    held = np.abs(samples - lines({1: 0.8, 2: 0.25, 3: 0.1})).reshape(-1, 10).max(axis=1)
    return Recording((Channel("PeakVue", held, "g", envelope=True),), RATE / 10, 1480)


@pytest.mark.parametrize("fault", DEFECTS)
@pytest.mark.parametrize("gain", [1e-3, 1, 1e3])
def test_an_envelope_spectrum_names_the_part_in_any_unit(motor, fault, gain):
    verdict = diagnose(envelope_spectra(recorded(gain * damaged(fault))), machine=motor)
    assert verdict.fault_label == fault and not any("part of the bearing" in each for each in verdict.not_checked)


@pytest.mark.parametrize("fault", DEFECTS)
def test_a_peak_held_waveform_names_the_part_and_gives_no_velocity(motor, fault):
    verdict = diagnose(peak_held(damaged(fault)), machine=motor)
    assert (verdict.fault_label, verdict.further_findings) == (fault, [])
    assert verdict.evidence_of(Levels)[0].velocity is None


@pytest.mark.parametrize("form", [envelope_spectra, velocity_spectra, wireless])
@pytest.mark.parametrize("seed", range(3))
def test_a_sound_machine_is_only_partly_checked_by_one_narrow_form(motor, form, seed):
    verdict = diagnose(form(recorded(sound(seed))), machine=motor)
    assert (verdict.fault_label, verdict.urgency) == ("no_fault_seen", "none") and verdict.not_checked


def test_a_velocity_and_an_envelope_spectrum_together_check_the_whole_machine(motor):
    def found(samples):
        verdict = examine_measurement(in_form(Form.SPECTRA, recorded(samples), motor), load_model()).verdict
        return [each.fault_label for each in verdict.conclusions]

    assert found(sound()) == ["healthy"]
    assert found(damaged("outer_race") + lines({1: 6})) == ["unbalance", "outer_race"]
    assert found(damaged("outer_race") + lines({BPFO * h: 1.5 / h for h in (1, 2, 3)})) == ["outer_race"]


def test_an_envelope_that_has_risen_with_no_comb_is_an_alarm(motor):
    now, before = (envelope_spectra(recorded(sound(seed) + hiss(g, seed + 2))) for seed, g in ((0, 0.6), (1, 0)))
    assert diagnose(now, machine=motor).fault_label == "no_fault_seen"
    assert diagnose(now, machine=motor, baseline=before).fault_label == "abnormal"


@pytest.mark.parametrize("form", [peak_held, lambda samples: envelope_spectra(recorded(samples))])
def test_an_envelope_gets_a_report_with_no_velocity(tmp_path, motor, form):
    written = vibdoc.report(form(damaged("inner_race")), tmp_path / "out", machine=motor)
    assert written.verdict.fault_label == "inner_race" and not verify_report(tmp_path / "out")
    assert "Velocity spectrum" not in written.path.read_text()


@pytest.mark.parametrize("fault", DEFECTS)
@pytest.mark.parametrize("with_baseline", [False, True])
def test_a_bearings_lines_in_a_velocity_spectrum_name_their_part(motor, fault, with_baseline):
    order, swelling = DEFECTS[fault]
    shape = {order * h + side * swelling: 0.7 / h**0.5 / (1 + abs(side)) for h in (1, 2, 3) for side in (-1, 1, 0)}
    baseline = velocity_spectra(recorded(sound(1))) if with_baseline else None
    verdict = diagnose(velocity_spectra(recorded(sound() + lines(shape))), machine=motor, baseline=baseline)
    assert (verdict.fault_label, verdict.further_findings) == (fault, [])


@pytest.mark.parametrize(("first_mm_s", "label"), [(0, "inconclusive"), (12, "unbalance")])
@pytest.mark.parametrize(("with_baseline", "fall"), [(False, 1.5), (True, 1.5), (True, 1)])
def test_a_ski_slope_in_a_spectrum_is_no_fault_and_hides_no_tall_line(motor, first_mm_s, label, with_baseline, fall):
    taken = velocity_spectra(recorded(sound() + lines({1: first_mm_s})))
    (own,) = taken.spectra
    sloped = replace(own, amplitudes=own.amplitudes + 3 * (4 / np.maximum(own.hz, 0.5)) ** fall)
    baseline = velocity_spectra(recorded(sound(1))) if with_baseline else None
    verdict = diagnose(replace(taken, spectra=(sloped,)), machine=motor, baseline=baseline)
    assert verdict.fault_label == label and ("ski slope" in verdict.reason) == (label == "inconclusive")


@pytest.mark.parametrize(
    ("drive", "g", "label"), [(True, 0.1, "watch"), (False, 0.1, "outer_race"), (True, 1.5, "outer_race")]
)
def test_a_quiet_comb_in_an_envelope_is_only_watched_where_the_drive_beats_too(tmp_path, drive, g, label):
    bearing = 'bearings = [{ name = "DE", orders = [4.08, 5.92, 2.6, 0.41] }]'
    machine = machine_from(tmp_path, f"motor = {{ poles = 4, drive = {str(drive).lower()} }}\n{bearing}")
    envelope = envelope_spectra(recorded(sound() + impacts(4.08, g, slip=0.0)))
    assert diagnose(envelope, machine=machine).fault_label == label


def test_in_a_narrow_band_a_whole_row_of_tones_names_an_outer_race(motor):
    tones = sum(lines({BPFO * h: 0.2 / h}, degrees=15 * (BPFO * h) ** 2) for h in range(1, 14))
    assert diagnose(wireless(recorded(sound() + lines({7: 0.55}) + tones)), machine=motor).fault_label == "outer_race"


@pytest.mark.parametrize(("lines_kept", "is_alarm"), [(321, True), (1601, False)])
def test_a_stated_velocity_counts_beside_a_spectrum_that_ends_below_its_band(motor, lines_kept, is_alarm):
    taken = velocity_spectra(recorded(sound()))
    (own,) = taken.spectra
    cut = replace(own, hz=own.hz[:lines_kept], amplitudes=own.amplitudes[:lines_kept])
    stated = (OverallValue("velocity", Quantity(14, "mm/s", "RMS")),)
    assert diagnose(replace(taken, spectra=(cut,), overalls=stated), machine=motor).fault_label.is_alarm == is_alarm


def test_a_meters_reading_of_next_to_nothing_is_a_standstill(motor):
    readings = (
        Recording((), 0.0, 1480, overalls=(OverallValue("v", Quantity(each, "mm/s", "RMS")),)) for each in (0.05, 0.2)
    )
    assert [diagnose(each, machine=motor).fault_label for each in readings] == ["stopped", "no_fault_seen"]


def test_a_raised_floor_in_a_velocity_spectrum_suspects_wear(motor):
    floor = 0.9 * np.random.default_rng(1).standard_normal(len(TIME))
    verdict = diagnose(velocity_spectra(recorded(sound() + floor)), machine=motor)
    assert (verdict.fault_label, verdict.suspect, verdict.further_findings) == ("abnormal", "bearing_wear", [])


@pytest.mark.parametrize(("swing_um", "found"), [(40, ("healthy", "none")), (280, ("unbalance", "moderate"))])
def test_a_probe_is_judged_by_its_swing(tmp_path, swing_um, found):
    noise = 0.03 * np.random.default_rng(0).standard_normal(len(TIME))
    gap = np.round(-1200 + swing_um / 2 * np.sin(2 * np.pi * SHAFT_HZ * TIME) + noise, 1)
    verdict = diagnose(recorded(gap, unit="µm"), machine=machine_from(tmp_path, TURBINE))
    assert (verdict.fault_label, verdict.severity) == found and not verdict.evidence_of(Problem)
    assert verdict.evidence_of(Levels)[0].displacement.value == pytest.approx(swing_um, rel=0.02)


def test_a_few_missing_samples_hide_no_alarm(motor):
    samples = sound() + lines({1: 9})
    samples[[500, 7000, 7001]] = np.nan
    verdict = diagnose(recorded(samples), machine=motor)
    assert verdict.fault_label == "unbalance" and verdict.evidence_of(Problem)[0].missing_samples.value == 3


def test_a_wireless_sensor_on_a_stopped_machine_is_stopped(motor):
    at_rest = 1 + 0.012 * np.random.default_rng(0).standard_normal(4096)
    assert diagnose(at_rest, rate_hz=3200, rpm=1480, unit="g", machine=motor).fault_label == "stopped"


def test_a_bump_test_and_a_run_up_are_told_as_such():
    bump = diagnose(struck([(26, 0.03, 1), (87, 0.02, 0.5)]), rate_hz=5120, rpm=1480, unit="g", bearing="6205")
    run_up = diagnose(swept([(30, 0.04)])[0], rate_hz=2560, rpm=3000, unit="g")
    for verdict, name in ((bump, "bump test"), (run_up, "run-up")):
        assert verdict.fault_label == "inconclusive" and name in verdict.reason


def test_the_change_is_told_in_the_motion_that_was_recorded(motor, tmp_path):
    def swung(um, seed):
        noise = 0.5 * np.random.default_rng(seed).standard_normal(len(TIME))
        return recorded(-1200 + um / 2 * np.sin(2 * np.pi * SHAFT_HZ * TIME) + noise, unit="µm")

    def shaken(mm_s, seed):
        return velocity_spectra(recorded(hiss(0.3, seed) + lines({1: mm_s})))

    for form, machine in ((swung, machine_from(tmp_path, TURBINE)), (shaken, motor)):
        (change,) = diagnose(form(80, 0), machine=machine, baseline=form(20, 1)).evidence_of(Change)
        assert change.level_ratio.value == pytest.approx(4, rel=0.12)


def averaged(samples, fmax_hz, count, name="1"):
    """A collector's acceleration spectrum of so many lines."""
    hz, power = welch(samples, RATE, nperseg=round(RATE * count / fmax_hz), scaling="spectrum")
    return Recording((), 0.0, 1480, spectra=(ExportedSpectrum(name, hz[: count + 1], power[: count + 1] ** 0.5, "g"),))


def together(samples, machine):
    return examine_measurement(in_form(Form.SPECTRA, recorded(samples), machine), load_model())


@pytest.mark.parametrize(("designation", "order", "label"), [("22216", 8.23, "outer_race"), (None, 3.57, None)])
def test_a_defects_lines_are_found_with_an_estimated_geometry_or_none(designation, order, label):
    spectrum = velocity_spectra(recorded(sound() + lines({order * h: 1.2 / h**0.5 for h in range(1, 5)})))
    assert diagnose(spectrum, bearing=designation).fault_label == (label or "bearing_unlocated")


def test_a_row_of_peaks_in_an_acceleration_spectrum_is_a_race_and_no_dry_bearing(motor):
    struck, dry = sound() + impacts(BPFO, 1.6, slip=0.004), sound() + 1.6 * ringing(hiss(1, 3), 6000, 0.1)
    labels = [diagnose(averaged(each, 10_000, 3200), machine=motor).fault_label for each in (struck, dry)]
    assert labels == ["outer_race", "lubrication"]


@pytest.mark.parametrize(("fmax_hz", "count"), [(1000, 400), (10_000, 3200), (10_000, 6400)])
def test_a_routes_usual_spectrum_of_a_sound_machine_asks_for_nothing(motor, fmax_hz, count):
    assert diagnose(averaged(sound(), fmax_hz, count), machine=motor).fault_label == "no_fault_seen"


def test_a_spectrum_that_is_too_coarse_asks_for_more_lines(motor):
    verdict = diagnose(averaged(sound(), 5000, 400), machine=motor)
    assert verdict.fault_label == "inconclusive" and "more lines" in verdict.maintenance_action


@pytest.mark.parametrize(("gain", "severity"), [(0.2, "minor"), (10, "moderate"), (50, "severe")])
def test_an_envelope_in_g_is_graded_by_its_level(motor, gain, severity):
    assert diagnose(envelope_spectra(recorded(gain * damaged("outer_race"))), machine=motor).severity == severity


def test_the_spectra_of_one_housing_share_the_speed_that_the_plain_one_shows(motor):
    speeds = {each.analysed.shaft_hz for each in together(damaged("inner_race"), motor).results}
    assert len(speeds) == 1 and speeds.pop() == pytest.approx(SHAFT_HZ, rel=0.002)


def test_the_envelope_of_a_stopped_machine_is_stopped_too(motor):
    at_rest = 0.001 * np.random.default_rng(0).standard_normal(len(TIME))
    assert {each.findings[0].label for each in together(at_rest, motor).results} == {"stopped"}
    running = envelope_spectra(recorded(sound()))
    assert diagnose(envelope_spectra(recorded(at_rest)), machine=motor, baseline=running).fault_label == "stopped"


def test_a_standby_machine_that_its_neighbour_shakes_is_stopped(motor):
    shaken = hiss(0.001) + lines({1: 0.2, 2: 0.08, 3: 0.05})
    assert diagnose(recorded(shaken), machine=motor).fault_label == "stopped"


@pytest.mark.parametrize(
    ("mm_s", "g", "label"), [(1, 0.21, "no_fault_seen"), (1, 1, "abnormal"), (0.05, 0.01, "stopped")]
)
def test_overall_values_are_compared_with_their_baseline(motor, mm_s, g, label):
    def meter(mm_s, g):
        levels = {"velocity": Quantity(mm_s, "mm/s", "RMS"), "acceleration": Quantity(g, "g", "RMS")}
        return Recording((), 0.0, 1480, overalls=tuple(OverallValue(*each) for each in levels.items()))

    assert diagnose(meter(mm_s, g), machine=motor, baseline=meter(1, 0.2)).fault_label == label


def test_a_faint_line_at_the_stated_speed_is_a_running_machines():
    noise = 0.04 * np.random.default_rng(0).standard_normal(len(TIME))
    labels = [diagnose(recorded(each)).fault_label for each in (noise, noise + lines({1: 0.042}))]
    assert labels == ["stopped", "healthy"]


def test_a_long_row_at_a_gears_turn_in_an_envelope_is_its_tooth(tmp_path):
    machine = machine_from(tmp_path, GEARED)
    knocking = envelope_spectra(recorded(sound() + impacts(23 / 61, 0.3, slip=0)))
    swelling = envelope_spectra(recorded(hiss(0.3) * (1 + 0.8 * np.sin(2 * np.pi * 23 / 61 * SHAFT_HZ * TIME))))
    verdict = diagnose(knocking, machine=machine)
    assert (verdict.fault_label, verdict.component) == ("gear_tooth_damage", "wheel")
    assert not diagnose(swelling, machine=machine).fault_label.is_alarm


def test_an_envelope_that_ends_below_the_second_harmonic_still_shows_a_race(motor):
    (whole,) = envelope_spectra(recorded(sound() + impacts(BPFO, 0.5, slip=0.002))).spectra
    kept = whole.hz < 1.8 * BPFO * SHAFT_HZ
    short = Recording((), 0.0, 1480, spectra=(replace(whole, hz=whole.hz[kept], amplitudes=whole.amplitudes[kept]),))
    assert diagnose(short, machine=motor).fault_label == "outer_race"


def test_a_loud_envelope_with_no_comb_is_watched_as_a_dry_bearing(motor):
    verdict = diagnose(envelope_spectra(recorded(hiss(8))), machine=motor)
    assert (verdict.fault_label, verdict.suspect) == ("watch", "lubrication")


def test_few_revolutions_ask_for_a_longer_reading_only_where_that_would_clear_the_bearings(motor):
    short = recorded(sound()[: round(8 * RATE / SHAFT_HZ)])
    labels = [diagnose(each, machine=motor).fault_label for each in (short, wireless(short))]
    assert labels == ["inconclusive", "no_fault_seen"]


def test_a_slow_shafts_band_takes_in_its_line_but_not_the_sensors_noise(tmp_path):
    machine = machine_from(tmp_path, GEARED.replace("0.37705", "0.12").replace("61", "192").replace('"out"', '"GOUT"'))
    noisy = 0.3 * np.random.default_rng(2).standard_normal(len(TIME)) + lines({1: 1})

    def velocity(samples, point):
        recording = Recording((Channel(point, samples, "g"),), RATE, 1480)
        (levels,) = diagnose(recording, machine=machine).evidence_of(Levels)
        return levels.velocity.value

    from_10_hz = diagnose(recorded(noisy)).evidence_of(Levels)[0].velocity.value
    assert velocity(noisy, "GOUT") == pytest.approx(from_10_hz, rel=0.1)
    assert velocity(noisy + lines({0.12: 9}), "GOUT") == pytest.approx(np.hypot(from_10_hz, 9), rel=0.1)


def test_a_meters_envelope_that_is_loud_and_has_risen_is_a_bearings(motor):
    def meter(level):
        return Recording((), 0.0, 1480, overalls=(OverallValue("envelope", Quantity(level, "gE")),))

    alone, risen = diagnose(meter(5.5), machine=motor), diagnose(meter(5.5), machine=motor, baseline=meter(0.8))
    assert (alone.fault_label, risen.severity, risen.suspect) == ("watch", "moderate", "lubrication")


def test_two_lines_at_no_known_rate_are_too_few_to_blame_a_bearing():
    spectrum = velocity_spectra(recorded(sound() + lines({3.57: 1.2, 7.14: 0.7})))
    assert diagnose(spectrum).fault_label != "bearing_unlocated"


@pytest.mark.parametrize(("now_mm_s", "before_mm_s", "severity"), [(2.5, 0.5, "moderate"), (1.8, 0.36, "minor")])
def test_a_steep_rise_that_nears_the_alert_limit_is_moderate(motor, now_mm_s, before_mm_s, severity):
    now, before = (velocity_spectra(recorded(hiss(0.02) + lines({1: each}))) for each in (now_mm_s, before_mm_s))
    assert diagnose(now, machine=motor, baseline=before).severity == severity


def test_a_faint_comb_stands_out_of_an_averaged_envelope(motor):
    def envelope(heights, seed):
        hz, amplitudes = 0.625 * np.arange(1601), np.random.default_rng(seed).gamma(6, 1 / 6, 1601) ** 0.5
        for harmonic, height in enumerate(heights, start=1):
            amplitudes[round(harmonic * BPFO * 1480 / 60 / 0.625)] = height
        return Recording((), 0.0, 1480, spectra=(ExportedSpectrum("1", hz, 0.006 * amplitudes, "gE", envelope=True),))

    def depth(heights):
        combs = diagnose(envelope(heights, 1), machine=motor).evidence_of(EnvelopeComb)
        return max(comb.modulation_depth.value for comb in combs)

    assert depth(()) == 0 and depth((5, 3, 2.5)) > 0.03
