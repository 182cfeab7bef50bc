"""What a kept field test does to a plant's verdicts and findings."""

import json
from datetime import datetime

import numpy as np
import pytest
import signals
from field_signals import RATE, recording, saved, struck, vibration

import vibdoc
from vibdoc.plant.field_keeping import forget_test
from vibdoc.recordings.settings import Settings

BENT = {"MDE-H": (6, 50), "MNDE-H": (6, 50), "MDE-A": (4, 0), "MNDE-A": (4, 180)}


def add_round(route, month, horizontal=7, vertical=1.2):
    rows = ["file,asset,point,direction,date"]
    for direction, mm_s in (("H", horizontal), ("V", vertical)):
        np.save(route.folder / f"{month}{direction}.npy", signals.sound(month) + signals.lines({1: mm_s}))
        rows.append(f"{month}{direction}.npy,P-1,MDE,{direction},2024-{month:02}-05 09:00")
    (manifest := route.folder / f"{month}.csv").write_text("\n".join(rows))
    assert not route.plant.add(manifest, Settings(rate_hz=signals.RATE, rpm=1480, unit="g")).errors


def verdicts(plant):
    """As stored, which a second examination has to agree with."""
    stored = [each.findings[0].label for each in plant.rounds("P-1")]
    assert [plant.examine(each.readings[0]).verdict.fault_label for each in plant.rounds("P-1")] == stored
    return stored


def keep(route, test, source, date, **more):
    return vibdoc.field_test(test, source, plant=route.plant, asset="P-1", date=date, **more).kept


def test_the_judge_uses_a_natural_frequency_from_its_test_until_the_next_repair_whenever_it_is_kept(route):
    for month in (1, 2, 3):
        add_round(route, month)
    route.plant.record("P-1", "repair", time=datetime(2024, 2, 20))
    before = verdicts(route.plant), [(each.number, each) for each in route.plant.findings()]
    bump = recording({"MDE-H": struck([(25.6, 0.04, 0.3)])}, rpm=1480)
    test = keep(route, "resonance", bump, datetime(2024, 1, 20))
    assert verdicts(route.plant) == ["unbalance", "resonance", "unbalance"]
    forget_test(route.out, "P-1", test)
    assert (verdicts(route.plant), [(each.number, each) for each in route.plant.findings()]) == before
    assert before[0] == ["unbalance"] * 3


def test_a_bump_test_is_held_against_the_speed_of_the_finding_and_not_the_nameplate(route):
    route.plant.set_machine("P-1", "rpm = 2960")
    add_round(route, 1)
    keep(route, "resonance", recording({"MDE-H": struck([(25.6, 0.04, 0.3)])}), None)
    (order,) = route.plant.work_orders()
    assert order.label == "resonance" and any("On a drive, skip" in each for each in order.evidence)


@pytest.mark.parametrize(("mode_hz", "label"), [(16.6, "resonance"), (25.6, "unbalance")])
def test_a_bump_test_on_a_belt_drive_speaks_of_the_shaft_that_runs_on_the_mode(route, mode_hz, label):
    shafts = 'shafts = [{ name = "motor" }, { name = "fan", ratio = 0.65, belt_order = 0.31 }]'
    route.plant.set_machine("P-1", f'kind = "fan"\nrpm = 1480\n{shafts}')
    np.save(route.folder / "fan.npy", signals.sound() + signals.lines({0.65: 14}))
    (manifest := route.folder / "fan.csv").write_text("file,asset,point,date\nfan.npy,P-1,FDE-H,2024-01-05")
    route.plant.add(manifest, Settings(rate_hz=signals.RATE, rpm=1480, unit="g"))
    keep(route, "resonance", recording({"FDE-H": struck([(mode_hz, 0.04, 0.3)])}), None)
    assert [each.label for each in route.plant.findings()] == [label]


def test_the_judge_counts_what_a_test_says_of_a_fault_for_three_months(route):
    def votes(visit):
        evidence = route.plant.examine(visit.readings[0]).findings[0].support
        return next(each.votes_in_log_odds for each in evidence if each.kind == "decision")

    for month in (1, 2, 6):
        add_round(route, month, vertical=5)
    keep(route, "phase", recording(*vibration({"MDE-H": (6, 50), "MDE-V": (4, 140)})), datetime(2024, 1, 20))
    assert ["tested_for" in votes(each) for each in route.plant.rounds("P-1")] == [False, True, False]


def test_phase_renames_a_finding_in_every_interface_on_the_day_of_its_reading(cli, route):
    add_round(route, 1, vertical=5)
    (before,) = route.plant.work_orders()
    file = saved(route.folder / "phase.csv", *vibration(BENT))
    said = cli("phase", file, "--plant", route.out, "--asset", "P-1", "--date", "2024-01-05")[1]
    assert f"{before.number}, bent_shaft" in said and "speaks against unbalance" in said
    add_round(route, 2, vertical=5)
    (order,), (listed,) = route.plant.work_orders(), json.loads(cli("plant", "findings", route.out, "--json")[1])
    assert (before.label, order.label, order.number, order.due) == (
        "unbalance",
        "bent_shaft",
        before.number,
        before.due,
    )
    assert before.test and not order.test and "phase test" in order.evidence[0]
    assert listed["tested"] and listed["history"][1]["test"] == 1


@pytest.mark.parametrize(("depth_db", "found"), [(60, []), (39, ["minor"]), (33, ["moderate"])])
def test_broken_bars_in_the_current_are_a_finding_until_their_repair(route, depth_db, found):
    route.plant.set_machine("P-1")
    time = np.arange(20 * RATE) / RATE
    swell = 1 + 2 * 10 ** (-depth_db / 20) * np.cos(2 * np.pi * 4 / 3 * time)
    amperes = 90 * swell * np.sin(2 * np.pi * 50 * time) + np.random.default_rng(0).normal(0, 0.02, len(time))
    day = datetime(2024, 1, 20)
    test = keep(route, "current", saved(route.folder / "clamp.csv", {"Current": amperes}, unit="A"), day, rpm=1480)
    assert [each.severity for each in route.plant.findings() if each.label == "rotor_bar"] == found
    repair = route.plant.record("P-1", "repair", time=day)
    assert not route.plant.findings()
    route.plant.forget("P-1", event=repair.id)
    forget_test(route.out, "P-1", test)
    assert not route.plant.findings(closed=True) and route.plant.asset("P-1")


def test_a_bump_test_among_the_rounds_is_no_baseline_and_no_dot_of_a_trend(route):
    add_round(route, 2, horizontal=1)
    saved(route.folder / "bump.csv", {"MDE-H": struck([(25.6, 0.04, 0.3)])})
    (manifest := route.folder / "bump-round.csv").write_text("file,asset,point,date\nbump.csv,P-1,MDE H,2024-01-05")
    route.plant.add(manifest, Settings(rpm=1480))
    bump, sound = route.plant.readings("P-1", "MDE horizontal")
    assert "bump test" in bump.findings[0].reason and not bump.levels and not bump.in_baseline and sound.in_baseline


def test_a_first_run_takes_the_last_coefficients_that_fit_it(route):
    def balance(**given):
        return str(vibdoc.field_test("balance", plant=route.plant, asset="P-1", **given))

    route.plant.set_machine("P-1", "rpm = 1480")
    balance(original="7@40 5@40", trial="10@0", trial_run="4@110 3@100", date=datetime(2024, 1, 5))
    balance(original="7@40", trial="10@0", trial_run="4@110", date=datetime(2024, 2, 5))
    assert "5 January 2024" in balance(original="3@10 2@15") and "5 February 2024" in balance(original="3@10")


def test_a_certificate_names_the_directions_left_out_and_the_plants_unchecked_findings(route):
    add_round(route, 1, horizontal=1)
    route.plant.record("P-1", "add", found="rotor_bar", severity="moderate")
    sound = recording({"MDE-H": signals.sound(1)}, rate=signals.RATE, rpm=1480)
    assert vibdoc.field_test("accept", sound, limit_mm_s=50, plant=route.plant, asset="P-1").decision == "not judged"
    route.plant.record("P-1", "repair", found="rotor_bar")
    said = str(vibdoc.field_test("accept", sound, limit_mm_s=50, plant=route.plant, asset="P-1"))
    assert "is accepted" in said
    assert "directions: vertical and axial" in said and "no reading has checked: " in said
