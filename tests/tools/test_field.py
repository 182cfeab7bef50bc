"""The field tests as users run them."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest
from field_signals import RATE, in_g, recording, saved, steady_turns, struck, swept, vibration
from helpers import ROOT, simulated
from pypdf import PdfReader
from signals import BPFO, lines, recorded, sound

import vibdoc
from vibdoc.agent.writers import Brief, Writer
from vibdoc.app.arguments.field import PURPOSES
from vibdoc.reports.pdf import find_browser
from vibdoc.simulation.forms import velocity_spectra
from vibdoc.tools.field.running import FIELD_TESTS, arguments_of


def run(test, *recordings, **given):
    """Every number in a sentence must be its evidence's, or writing it warns, which fails the test."""
    outcome = vibdoc.field_test(test, *recordings, **given)
    Writer().facts(Brief(outcome.reply.statements))
    return outcome


def refusal(test, *recordings, **given):
    with pytest.raises(vibdoc.VibdocError) as raised:
        vibdoc.field_test(test, *recordings, **given)
    return str(raised.value)


def of_kind(outcome, kind):
    return [each for each in outcome.results if each.kind == kind]


def weights_of(outcome):
    return [(each.mass.value, each.angle.value) for each in of_kind(outcome, "balance_weight")]


@pytest.mark.parametrize(
    ("vectors", "words", "supports"),
    [
        ({"MDE-H": (6, 50), "MDE-V": (4, 140), "MNDE-H": (5, 60)}, "static unbalance", {"unbalance"}),
        ({"MDE-H": (6, 50), "MNDE-H": (5, 235)}, "couple unbalance", {"unbalance"}),
        ({"MDE-H": (6, 50), "MNDE-H": (5, 140)}, "part static and part couple", set()),
        ({"MDE-A": (6, 50), "MNDE-A": (5, 225)}, "bent shaft", {"bent_shaft"}),
        ({"MDE-H": (6, 50), "MNDE-H": (6, 50), "MDE-A": (4, 0), "MNDE-A": (4, 180)}, "static", {"bent_shaft"}),
        ({"MDE-H": (6, 50), "MDE-V": (6, 140), "MNDE-H": (3, 50), "MNDE-V": (3, 50)}, "along a line", {"unbalance"}),
        ({"MDE-A": (6, 50), "PDE-A": (5, 225)}, "as with misalignment", {"misalignment"}),
        ({"MDE-H": (6, 50), "MDE-V": (5, 55)}, "along a line", {"looseness", "eccentric_pulley", "resonance"}),
        ({"MDE-H": (6, 50), "MDE-V": (0.5, 55)}, "one way only", set()),
        ({"a": (6, 50), "b": (5, 55)}, "No pair", set()),
    ],
)
@pytest.mark.parametrize("has_tachometer", [True, False])
def test_phase_names_the_pattern(vectors, words, supports, has_tachometer):
    channels, turns = vibration(vectors)
    outcome = run("phase", recording(channels, turns if has_tachometer else None, rpm=1460))
    assert words in str(outcome) and outcome.supports == supports
    zero = 0 if has_tachometer else 50
    for found, (mm_s, lag) in zip(outcome.results[0].vectors, vectors.values(), strict=True):
        assert found.amplitude.value == pytest.approx(mm_s, rel=0.03, abs=0.05)
        assert abs((found.lag.value + zero - lag + 180) % 360 - 180) <= 3


def test_with_no_tachometer_phase_follows_the_shaft_under_the_sensor(tmp_path):
    (machine := tmp_path / "fan.toml").write_text('shafts = [{ name = "motor" }, { name = "fan", ratio = 0.72 }]')
    channels, _ = vibration({"FDE-H": (6, 50), "FDE-V": (4, 140)}, shaft_hz=0.72 * 24.7)
    assert run("phase", recording(channels, rpm=1482), machine=machine).supports == {"unbalance"}


def test_a_pattern_rules_nothing_out_beside_high_harmonics():
    outcome = run("phase", recording(*vibration({"MDE-H": (1.2, 50), "MDE-V": (1, 140), "PDE-H": (1, 55)})))
    assert "move together" in str(outcome) and "rules no fault out" in str(outcome)
    assert not outcome.supports and not outcome.against


def test_a_flipped_sensor_is_no_misalignment():
    read = recording(*vibration({"MDE-A": (6, 50), "PDE-A": (5, 225)}))
    assert run("phase", read, flipped="pde-a").against == {"misalignment"}


def test_a_sensor_that_moves_from_file_to_file_keeps_its_phase(tmp_path):
    files = [
        saved(tmp_path / f"{name}.csv", *vibration({"a": (5, lag)})) for name, lag in (("MDE_H", 9), ("MNDE_H", 189))
    ]
    assert "couple unbalance" in str(run("phase", *files))


def test_no_phase_is_given_for_noise_or_a_wandering_line():
    channels, turns = vibration({"MDE-H": (0, 0)})
    channels["MDE-V"] = in_g(turns, 24.7, 5, np.linspace(0, 300, len(turns)))
    vectors = run("phase", recording(channels, turns)).results[0].vectors
    assert [(each.lag, each.remark[-7:]) for each in vectors] == [(None, "a phase"), (None, "wanders")]


def test_a_bump_test_gives_margins_and_speeds_to_skip():
    outcome = run("resonance", struck([(26, 0.03, 0.3), (87, 0.02, 0.2)]), rate=RATE, rpm=1480, unit="g")
    margins = {each.force: each.margin.value for each in of_kind(outcome, "separation")}
    assert margins == pytest.approx({"1×": 5.4, "2×": 47.3}, abs=0.3) and outcome.supports == {"resonance"}
    assert re.search(r"skip 140\d rpm to 171\d rpm", str(outcome))
    near_the_2x = run("resonance", struck([(50, 0.02, 0.2)], [0]), rate=RATE, rpm=1480)
    assert "too near" in str(near_the_2x) and (near_the_2x.supports, near_the_2x.against) == (set(), {"resonance"})


@pytest.mark.parametrize("has_tachometer", [True, False])
def test_a_coast_down_gives_its_critical_speed(has_tachometer):
    samples, turns = swept([(30, 0.04)], 50, 8)
    outcome = run("resonance", recording({"MDE-H": samples}, turns if has_tachometer else None, rpm=3000, rate=2560))
    (critical,) = of_kind(outcome, "natural_frequency")
    assert "coast-down" in str(outcome) and critical.speed.value == pytest.approx(1800, rel=0.01)
    assert critical.amplification.value == pytest.approx(12.5, rel=0.15)
    assert ("polar-1" in outcome.reply.charts) == has_tachometer and not outcome.against


@pytest.mark.parametrize(
    ("original", "grams", "trial_runs", "published"),
    [
        ("7.2@238 13.5@296", 2.5, ["4.9@114 9.2@347", "4@79 12@292"], [(2.93, 50.4), (2.84, 278.1)]),
        ("170@112 53@78", 1.15, ["235@94 58@68", "185@115 77@104"], [(1.98, 236.2), (1.07, 121.8)]),
    ],
)
def test_balancing_matches_the_worked_examples_of_bruel_and_kjaers_note_17_227(original, grams, trial_runs, published):
    outcome = run("balance", original=original, trial=[f"{grams}@0"] * 2, trial_run=trial_runs, holes=8)
    assert np.allclose(weights_of(outcome), published, rtol=0.01, atol=0.01) and "only" not in str(outcome)
    again = run("balance", original=original, coefficients=of_kind(outcome, "influence")[0].coefficients)
    assert np.allclose(weights_of(again), weights_of(outcome), rtol=0.003)


def test_a_rotor_is_balanced_from_recordings(tmp_path):
    def run_with(name, *weights):
        """A heavy spot that lies further against the rotation passes the sensor later."""
        heavy = sum(grams * np.exp(1j * np.radians(at)) for grams, at in [(30, 100), *weights])
        lag = np.angle(heavy, deg=True) + 35
        return saved(tmp_path / name, *vibration({"DE-H": (abs(heavy) / 4, lag), "DE-V": (abs(heavy) / 6, lag + 90)}))

    first, tried = run_with("first.csv"), {"trial": "20@40", "trial_run": run_with("1@2 trial.csv", (20, 40))}
    assert np.allclose(weights_of(run("balance", first, **tried)), [(30, 280)], rtol=0.01)
    assert np.allclose(
        weights_of(run("balance", first, **tried | {"trial": "20@320"}, angles="with")), [(30, 80)], rtol=0.02
    )
    ((grams, at),) = weights_of(run("balance", first, **tried, trial_kept=True))
    assert np.allclose((grams, at), (43.6, 257), rtol=0.01)

    rotor = {"check_run": run_with("check.csv", (27, 280)), "rotor_kg": 40, "radius_mm": 300}
    checked = run("balance", first, **tried, **rotor)
    assert np.allclose(weights_of(checked), [(3, 280)], rtol=0.03) and checked.supports == {"unbalance"}
    assert checked.results[0].passes and not run("balance", first, **tried, **rotor, grade="2,5").results[0].passes


@pytest.mark.parametrize("typed", ["7,2@238", " 7.2 @ 238° ", "7.2∠-122", "7.2 at 238 deg"])
def test_readings_are_taken_as_people_type_them(typed):
    tried = {"trial": "20 g @ 0", "trial_run": "4@110"}
    assert np.allclose(weights_of(run("balance", original=typed, **tried)), [(14.168, 342)], rtol=1e-4)


def test_poor_trials_are_doubted_or_refused():
    assert "only 14%" in str(run("balance", original="7@40", trial="5@0", trial_run="8@40"))
    assert "heavier" in refusal("balance", original="7@40", trial="5@0", trial_run="7.1@41")
    planes = {"original": "7@40 5@10", "trial": ["5@0", "5@0"]}
    assert "much alike" in str(run("balance", **planes, trial_run=["12@40 9@10", "12@40 8.2@10"]))
    assert "told apart" in refusal("balance", **planes, trial_run=["12@40 9@10", "12@40 9.02@10"])
    assert "will remain" in str(run("balance", original="7@0 7@180", trial="5@0", trial_run="12@0 2@180"))


@pytest.mark.parametrize(
    ("fitted_deg", "words"), [(250, None), (110, "counted the other way round"), (30, "has got worse")]
)
def test_a_correction_that_was_fitted_wrongly_is_not_simply_trimmed(fitted_deg, words):
    def reading(grams, angle):
        vector = 0.3 * (20 * np.exp(1j * np.radians(70)) + grams * np.exp(1j * np.radians(angle)))
        return f"{abs(vector) + 0.01:.3f}@{np.angle(vector, deg=True) % 360:.1f}"

    runs = {"original": reading(0, 0), "trial_run": reading(10, 0), "check_run": reading(20, fitted_deg)}
    said = str(run("balance", trial="10@0", **runs))
    assert "was to test is 20 g at 250°" in said
    assert words in said if words else "worse" not in said and "mirrored" not in said


def test_runs_at_two_speeds_are_refused(tmp_path):
    first, other = (saved(tmp_path / f"{hz}.csv", *vibration({"DE": (5, hz)}, hz)) for hz in (25, 22))
    assert "one speed only" in refusal("balance", first, trial="5@0", trial_run=other)


def probes(whirl=17.5):
    turns = steady_turns(50)
    path = whirl * np.exp(2j * np.pi * 0.43 * turns) + 7.5 * np.exp(2j * np.pi * turns)
    return recording({"Y": path.imag - 1200, "X": path.real - 1200}, turns, "µm")


def test_an_orbit_shows_oil_whirl_only_if_it_runs_forward():
    outcome = run("orbit", probes())
    parts = [(each.order.value, each.long_axis.value) for each in outcome.results]
    assert np.allclose(parts, [(0.43, 35), (1, 15)], rtol=0.03) and outcome.supports == {"oil_whirl"}
    assert not run("orbit", probes(), rotation="Y-to-X").supports
    assert not outcome.against and run("orbit", probes(whirl=0)).against == {"oil_whirl"}


def gearbox(has_tachometer=True):
    """The wheel has a damaged tooth."""
    turns = steady_turns(25, 6)
    knock = 2 * np.exp(-(((turns * 23 / 67 % 1 - 0.4) * 400) ** 2))
    samples = np.cos(2 * np.pi * 23 * turns) + knock + np.random.default_rng(0).normal(0, 0.3, len(turns))
    return recording({"GB": samples}, turns if has_tachometer else None, rpm=1490)


@pytest.mark.parametrize("has_tachometer", [True, False])
def test_the_average_tells_which_gear_is_damaged_though_its_ratio_is_rounded(has_tachometer):
    assert "gear_tooth_damage" in run("average", gearbox(has_tachometer), teeth=67, ratio=0.343).supports
    assert not run("average", gearbox(has_tachometer), teeth=23).supports


def test_the_cepstrum_names_a_bearings_family():
    turns = steady_turns(25, wander=0)
    samples = np.exp(-(turns * 3.585 % 1) * 12) + np.random.default_rng(0).normal(0, 0.05, len(turns))
    assert run("cepstrum", samples, rate=RATE, rpm=1500, bearing="6205").results[0].match == "6205 BPFO"
    # Elements of unequal size make an outer race's impacts repeat with the cage.
    uneven = samples * np.random.default_rng(0).uniform(0.2, 1, 9)[(turns * 3.585).astype(int) % 9]
    outcome = run("cepstrum", uneven, rate=RATE, rpm=1500, bearing="6205")
    assert "6205 FTF" in [each.match for each in outcome.results] and "cage" not in outcome.supports


def clamp(path, depth_db, seconds=12, name="Current"):
    time = np.arange(seconds * 1024) / 1024
    amperes = 100 * (1 + 2 * 10 ** (-depth_db / 20) * np.cos(2 * np.pi * 1.1 * time)) * np.sin(2 * np.pi * 50 * time)
    return saved(path, {name: amperes + np.random.default_rng(0).normal(0, 0.1, len(time))}, unit="A", rate=1024)


def test_motor_current_grades_the_rotor_bars(tmp_path):
    assert run("current", clamp(tmp_path / "bad.csv", 33), rpm=1480).supports == {"rotor_bar"}
    assert run("current", clamp(tmp_path / "good.csv", 60, name="L1"), rpm=1480).against == {"rotor_bar"}
    assert "no sideband shows" in str(run("current", clamp(tmp_path / "none.csv", 200), rpm=1480))
    assert "Record 9 s" in refusal("current", clamp(tmp_path / "short.csv", 33, 2), rpm=1480)
    assert "No induction motor" in refusal("current", tmp_path / "bad.csv", rpm=1200)


MOTOR = {"kind": "motor", "power_kw": 55, "support": "rigid", "rpm": 1482}


def test_sensors_on_two_bearings_are_no_pair_for_an_orbit():
    assert "--x and --y" in refusal("orbit", recording(vibration({"DE": (3, 0), "NDE": (2, 90)})[0], rpm=1482))


def new_motor(mm_s, rate=12_800):
    turns = steady_turns(24.7, rate=rate)
    hiss = np.random.default_rng(0).normal(0, 0.02, len(turns))
    return recording({"MDE-H": in_g(turns, 24.7, mm_s, 0) + hiss}, rate=rate)


def test_acceptance_holds_a_machine_to_the_limit_for_new_ones():
    assert run("accept", new_motor(1.2), **MOTOR).decision == "accepted"
    assert run("accept", new_motor(1.6), **MOTOR).decision == "not accepted"
    assert run("accept", new_motor(1.6), **MOTOR | {"support": "flexible"}).decision == "accepted"
    assert run("accept", new_motor(1.2), **MOTOR, limit_mm_s=1).decision == "not accepted"
    assert run("accept", new_motor(1.2), **MOTOR | {"kind": "fan"}).results[0].limit.value == 4.5
    assert run("accept", new_motor(1.2, rate=1280), **MOTOR).decision == "not judged"
    assert "--support" in refusal("accept", new_motor(1.2), **MOTOR | {"support": None})
    assert "--limit-mm-s" in refusal("accept", new_motor(1.2), rpm=1482)


def test_acceptance_takes_a_point_in_several_forms_and_no_machine_that_stands(tmp_path):
    hz, files = np.arange(1601) * 0.625, []
    for name, heading in (("MDE_H_vel", "Velocity (mm/s RMS)"), ("MDE_H_env", "Envelope (gE)")):
        heights = np.random.default_rng(0).rayleigh(0.002, len(hz))
        heights[39:42] += [0.4, 0.8, 0.4] if "vel" in name else 0
        files.append(tmp_path / f"{name}.csv")
        np.savetxt(files[-1], np.c_[hz, heights], delimiter=",", header=f"Frequency (Hz),{heading}", comments="")
    outcome = run("accept", *files, **MOTOR)
    assert outcome.decision == "accepted" and len(outcome.results[0].levels) == 1
    assert run("accept", new_motor(0.2), **MOTOR | {"kind": "fan"}).decision == "not judged"


def test_a_suspected_fault_is_ruled_out_before_a_machine_is_accepted():
    faint = velocity_spectra(recorded(sound() + lines({BPFO * h: 0.3 / h**0.5 for h in (1, 2, 3)})))
    assert vibdoc.diagnose(faint, bearing="6205").fault_label == "watch"
    outcome = run("accept", faint, bearing="6205", limit_mm_s=2.8)
    assert outcome.decision == "not judged" and "outer race" in str(outcome)


def test_a_certificate_names_its_point_its_limits_grounds_and_the_bearings_left_out(tmp_path):
    file = saved(tmp_path / "MDE_H.csv", vibration({"Acceleration": (0.5, 0)})[0])
    bearings = ", ".join(f'{{ name = "motor {end}", designation = "6205" }}' for end in ("DE", "NDE"))
    (machine := tmp_path / "m.toml").write_text(f'kind = "motor"\npower_kw = 55\nbearings = [{bearings}]')
    outcome = run("accept", file, machine=machine, rpm=1482, support="rigid")
    for words in ("“MDE horizontal”", "55 kW, rigid", "not measured: “motor NDE”"):
        assert words in str(outcome)
    assert outcome.facts["Issued"]


def test_a_damaged_bearing_is_not_accepted_at_a_low_velocity():
    outcome = run("accept", simulated("outer_race"), bearing="6205", limit_mm_s=50)
    assert outcome.decision == "not accepted" and "outer race" in str(outcome)


@pytest.mark.skipif(not find_browser(), reason="no browser is installed")
def test_the_certificate_of_twelve_points_is_one_page(cli, tmp_path):
    points = [f"{place}-{way}" for place in ("MNDE", "MDE", "PDE", "PNDE") for way in "HVA"]
    file = saved(tmp_path / "new.csv", dict.fromkeys(points, new_motor(3).samples[:25_600]), rate=12_800)
    code, out, _ = cli(
        "accept", file, "--rpm", 1482, "--limit-mm-s", "2,8", "--asset", "<b>P-1", "--out", tmp_path, "--pdf"
    )
    (page,) = PdfReader(next(tmp_path.glob("accept-*.pdf"))).pages
    assert code == 1 and "not accepted" in out
    assert all(each in page.extract_text() for each in ("Not accepted", "<b>P-1", "PNDE-A", "Measured by"))


def test_the_calculators(cli):
    _, out, _ = cli("calculate", "--rpm", "1480", "--pulleys-mm", "200,400", "--belt-mm", "2500", "--supply-hz", "50")
    assert "740 rpm" in out and "6.199 Hz" in out and "pole pass is 1.333 Hz" in out
    assert "hunting tooth is 0.3682 Hz" in str(run("calculate", rpm=1480, gear_teeth=(23, 67), supply_hz=50))
    assert "200 Hz with 1600 lines: 8 s" in str(run("fmax", close_hz=(99.3, 100)))
    assert "Fmax of 10000 Hz" in str(run("fmax", rpm=1480, teeth=67, bearing="6205"))
    assert "No bearing" in str(run("fmax", rpm=1480))
    answer = json.loads(cli("balance", "--rotor-kg", "80", "--radius-mm", "300", "--rpm", "1480", "--json")[1])
    assert answer["evidence"][answer["claims"][0]["evidence"][0]]["values"]["mass"]["value"] == pytest.approx(
        10.9, 0.01
    )


@pytest.mark.parametrize(
    ("test", "given", "words"),
    [
        ("phase", {}, "Give the recording"),
        ("balance", {"original": "7.2", "trial": "1@0", "trial_run": "1@0"}, "7.2@238"),
        ("balance", {"original": "7@0 5@0", "trial": "1@0", "trial_run": "1@0"}, "same sensors"),
        ("balance", {"original": "7@0", "trial": "0@0", "trial_run": "1@0"}, "above zero"),
        ("balance", {"original": "7@0", "trial": ["1@0"] * 2, "trial_run": ["1@0", "2@9"]}, "sensor of its own"),
        ("balance", {"holes": "2"}, "--holes"),
        ("balance", {"rotor_kg": "heavy"}, "--rotor-kg: 'heavy' is no number"),
        ("balance", {"rotorkg": 3}, "rotorkg"),
        ("calculate", {"supply_hz": 50}, "--rpm: it is needed"),
        ("calculate", {"rpm": 1480, "pulleys_mm": "200,400", "centres_mm": 0.8}, "in mm"),
        ("fmax", {"close_hz": "5,5"}, "differ"),
        ("bump", {}, "resonance"),
    ],
)
def test_bad_arguments_get_a_message(test, given, words):
    assert words in refusal(test, **given)


@pytest.mark.parametrize("test", ["phase", "resonance", "orbit", "average", "cepstrum", "current"])
@pytest.mark.parametrize("samples", [np.zeros(9000), np.arange(50.0) % 7, np.append(np.sin(np.arange(9000)), np.nan)])
def test_bad_samples_get_a_message(test, samples):
    read = recording({"X": samples, "Y": samples}, rpm=1480, unit=None if test == "current" else "g")
    assert re.search("never changes|takes 256", refusal(test, read, **{"teeth": 20} if test == "average" else {}))


def test_every_chart_is_drawn(browser, tmp_path):
    samples, turns = swept([(30, 0.04)])
    outcomes = [
        run("resonance", recording({"<i>": samples}, turns, rate=2560)),
        run("resonance", struck([(26, 0.03, 0.3)]), rate=RATE),
        run("phase", recording(*vibration({"MDE-H": (6, 50)}))),
        run("orbit", probes()),
        run("average", gearbox(), teeth=23),
        run("cepstrum", gearbox()),
        run("current", clamp(tmp_path / "current.csv", 40), rpm=1480),
    ]
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    for outcome in outcomes:
        page.goto(outcome.save(tmp_path).as_uri())
        drawn = page.locator("figure:has(path.js-line)")
        drawn.nth(len(outcome.reply.charts) - 1).wait_for()
    page.close()
    assert not errors


def test_each_test_has_its_command_and_documented_flags():
    text = (ROOT / "docs/field-tests.md").read_text(encoding="utf-8")
    assert list(PURPOSES) == list(FIELD_TESTS)
    assert not [each.flag for test in FIELD_TESTS for each in arguments_of(test) if each.flag not in text]


def test_the_commands_cost_other_commands_no_import():
    program = (
        "import sys, vibdoc.app.arguments as a; a.build_parser().parse_args(['diagnose', 'f']); print(*sys.modules)"
    )
    assert (
        "numpy"
        not in subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    )
