"""Field tests that stay with a plant's machine."""

import json

import pytest
from field_signals import saved, struck, vibration
from playwright.sync_api import expect

import vibdoc
from vibdoc.plant.plant import Plant

FAN = "F-201 Draught fan"
TRIALS = {"original": "6@40", "trial": "20@0", "trial_run": "4@100"}


@pytest.fixture
def plant(tmp_path):
    plant = Plant(tmp_path / "plant", create=True)
    plant.set_machine("F-1", "rpm = 1482")
    return plant


def weight_of(outcome):
    (weight,) = [each for each in outcome.results if each.kind == "balance_weight"]
    return pytest.approx(weight.mass.value, rel=0.02), weight.angle.value


def test_the_second_balancing_takes_one_run_also_after_a_merge(plant):
    assert weight_of(vibdoc.field_test("balance", plant=plant, asset="f-1", **TRIALS)) == (22.7, 41)
    plant.set_machine("F-2")
    plant.rename("F-1", "F-2", merge=True)
    again = vibdoc.field_test("balance", plant=plant.folder, asset="F-2", original="3@70")
    assert weight_of(again) == (11.3, 71) and "coefficients of" in str(again)
    plant.forget("F-2")
    assert not plant.field_tests()


@pytest.mark.parametrize(
    ("channel", "shaft_hz", "given", "words"),
    [
        ("NDE", 24.7, {}, "at “DE”"),
        ("DE", 20, {}, "at 1482 rpm"),
        ("DE", 24.7, {"radius_mm": 200}, "300 mm"),
        ("DE", 24.7, {"angles": "with"}, "against the rotation"),
    ],
)
def test_coefficients_serve_only_a_rotor_that_is_measured_alike(plant, tmp_path, channel, shaft_hz, given, words):
    first, trial = (saved(tmp_path / f"{lag}.csv", *vibration({"DE": (6, lag)})) for lag in (40, 100))
    own = {"plant": plant, "asset": "F-1"}
    vibdoc.field_test("balance", first, trial="20@0", trial_run=trial, radius_mm=300, **own)
    assert weight_of(vibdoc.field_test("balance", trial, **own)) == (20, 120)
    other = saved(tmp_path / "other.csv", *vibration({channel: (6, 40)}, shaft_hz))
    with pytest.raises(vibdoc.VibdocError, match=words):
        vibdoc.field_test("balance", other, **own, **given)
    assert len(plant.field_tests("F-1")) == 2


def test_the_machines_sensors_name_only_a_recording_that_is_wired_as_usual(plant, tmp_path):
    def points(*names):
        file = saved(tmp_path / "phase.csv", *vibration(dict.fromkeys(names, (5, 0))))
        return [each.point for each in vibdoc.field_test("phase", file, plant=plant, asset="F-1").results[0].vectors]

    sensors = ", ".join(f'{{ channel = {number}, place = "B{number}" }}' for number in range(1, 5))
    plant.set_machine("F-1", f"sensors = [{sensors}]")
    assert points(*"abcd") == ["B1", "B2", "B3", "B4"] and points("FDE-H") == ["FDE-H"]


def test_a_belt_driven_rotor_is_not_taken_to_turn_at_the_motors_speed(plant):
    rotor = {"plant": plant, "asset": "F-1", "rotor_kg": 80, "radius_mm": 300}
    assert "1482 rpm" in str(vibdoc.field_test("balance", **rotor))
    plant.set_machine("F-1", 'rpm = 1482\nshafts = [{ name = "motor" }, { name = "fan", ratio = 2 }]')
    with pytest.raises(vibdoc.VibdocError, match="--rpm"):
        vibdoc.field_test("balance", **rotor)


def test_the_command_line_keeps_lists_and_forgets(plant, cli, tmp_path):
    bump = saved(tmp_path / "bump.csv", {"DE": struck([(26, 0.03, 0.3)])})
    for _ in range(2):
        assert "At 1482 rpm" in cli("resonance", bump, "--plant", plant.folder, "--asset", "F-1")[1]
    (kept,) = json.loads(cli("plant", "tests", plant.folder, "--json")[1])
    assert kept["result"]["supports"] == ["resonance"] and "26 Hz" in cli("plant", "tests", plant.folder, "F-1")[1]
    assert "no finding" in cli("resonance", bump, "--plant", plant.folder, "--asset", "F-1", "--finding", "7")[2]
    assert "--asset" in cli("resonance", bump, "--plant", plant.folder)[2]
    assert cli("plant", "forget", plant.folder, "F-1", "--test", kept["id"])[0] == 0 and not plant.field_tests()


def test_a_finding_offers_its_test_takes_the_recording_and_keeps_the_result(served_demo, visit, tmp_path):
    (finding,) = served_demo.plant.findings(FAN)
    file = saved(tmp_path / "phase.csv", *vibration({"FDE-H": (6, 50), "FDE-V": (4, 140)}))
    page = visit(served_demo, f"/finding?name={FAN}&number={finding.number}")
    page.get_by_role("link", name="Phase", exact=True).click()
    page.locator("[name=files]").set_input_files(file)
    page.locator("[name=order]").fill("one")
    page.get_by_role("button", name="Work it out").click()
    expect(page.locator("[name=order] + .refusal")).to_contain_text("is no number")
    page.locator("[name=order]").fill("")
    page.get_by_role("button", name="Work it out").click()
    expect(page.locator(".bearing")).to_contain_text("The phase test supports unbalance")
    expect(page.locator("#result .polarlayer path.js-line")).to_have_count(2)
    page.get_by_role("button", name="Confirm the finding").click()
    expect(page.locator("#tests")).to_contain_text("supports unbalance")
    expect(page.locator("#history")).to_contain_text("90° apart")
    assert not served_demo.bench.drafts.all()


def test_a_measured_natural_frequency_is_marked_on_the_spectra(served_demo, tmp_path):
    def marked(view):
        reply = served_demo.client.get(f"/readings/{reading}/spectrum", params={"view": view, "frequency": "CPM"})
        return [mark["at"] for mark in reply.json()["chart"]["marks"] if mark["name"] == "Natural"]

    reading, bump = (
        served_demo.plant.findings(FAN)[0].reading,
        saved(tmp_path / "b.csv", {"a": struck([(26, 0.03, 1)])}),
    )
    result = served_demo.send(f"/tests/new?name={FAN}&test=resonance", files={"files": ("b.csv", bump.read_bytes())})[
        "go"
    ]
    assert marked("velocity") == [pytest.approx(26 * 60, rel=0.01)] and not marked("envelope")
    assert "26 Hz" in served_demo.client.get(f"{result}/page.html").text
    served_demo.send(f"{result}/delete")
    assert not marked("velocity") and served_demo.client.get(result).status_code == 404


def test_the_form_balances_from_uploads_and_reads_no_file_of_the_computer(served, tmp_path):
    served.plant.set_machine("F-1")
    first, trial = (saved(tmp_path / f"{lag}.csv", *vibration({"DE": (6, lag)})) for lag in (40, 100))
    address = "/tests/new?name=F-1&test=balance"
    files = {"trial_run-1-file": ("run.csv", trial.read_bytes()), "files": ("run.csv", first.read_bytes())}
    result = served.send(address, {"trial-1": "20@0"}, files)["go"]
    assert "60°" in served.client.get(f"{result}/result").json()["html"]
    named = served.send(address, {"original": "6@40", "trial-1": "20@0", "trial_run-1": str(trial)})
    assert "trial_run-1" in named["problems"]
    assert "“Trial run”" in served.send(address, {"original": "6@40", "trial-1": "20@0"})["error"]
    forms = served.client.get("/tests/list?name=F-1").json()["html"].split('href="/tests/new')[1:]
    pages = [served.client.get("/tests/new" + each.split('"')[0].replace("&amp;", "&")) for each in forms]
    assert [each.status_code for each in pages] == [200] * 10


def test_a_repair_among_several_findings_asks_which(served, tmp_path):
    (file := tmp_path / "meter.csv").write_text("asset,point,date,velocity_mm_s,temperature\nP-1,MDE,2026-01-05,30,80")
    served.plant.add(file)
    served.plant.set_limit("P-1", "temperature", alert=70)
    assert "All of them" in served.client.get("/machine?name=P-1").text
    assert "Choose the finding" in str(served.send("/machine/events?name=P-1", {"kind": "repair"}))
    served.send("/machine/events?name=P-1", {"kind": "repair", "finding": "all"})
    assert [each.stage for each in served.plant.findings()] == ["done", "done"]
