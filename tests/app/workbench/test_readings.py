"""A reading's page and its report, where a route takes several forms or the plant knows more than one round."""

import html
import re
from datetime import datetime, timedelta

import numpy as np
import pytest
from helpers import BEARING, RPM, simulated

from vibdoc.machine.bearings import from_catalogue
from vibdoc.recordings.manifest import Row
from vibdoc.simulation.saving import save_recording

pytestmark = pytest.mark.xdist_group("workbench")
SHAFT_HZ, BPFI_HZ = RPM / 60, BEARING.bpfi * RPM / 60
FAN = """kind = "fan"
[[shafts]]
name = "motor"
[[shafts]]
name = "fan"
ratio = 0.5
[[bearings]]
name = "fan DE"
shaft = "fan"
designation = "6205"
"""


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"(?s)<(script|style).*?</\1>|<[^>]+>", " ", markup)).split())


def add_spectrum(served, folder, column, days_ago, lines=None, *, top_hz=1000, humps=(), **cells):
    hz = np.linspace(0, top_hz, 1601)
    amplitudes = 0.005 * np.random.default_rng(days_ago).uniform(0.7, 1.3, len(hz))
    for line_hz, height in (lines or {}).items():
        amplitudes += height * np.exp(-0.7 * ((hz - line_hz) / hz[1]) ** 2)
    for centre_hz, height in humps:
        amplitudes += height * np.exp(-(((hz - centre_hz) / (80 * hz[1])) ** 2))
    number = len(list(folder.glob("*.csv")))
    name, time = f"{number}.csv", datetime.now() - timedelta(days=days_ago)
    np.savetxt(folder / name, np.c_[hz, amplitudes], delimiter=",", header=f"Frequency (Hz),{column}", comments="")
    row = {"file": name, "asset": "M-1", "point": "MDE", "date": f"{time:%Y-%m-%d} 09:{number:02}", "rpm": str(RPM)}
    (source,) = served.plant.add([Row(folder, row | (cells or {"bearing": "6205"}))]).sources
    return served.plant.readings_of(source)[0].id


def first_page(served, reading):
    return served.client.get(f"/readings/{reading}/report.html").text.partition("<body>")[2].split("For the analyst")[0]


def test_each_form_of_a_point_is_named_and_compared_with_its_like(served, tmp_path):
    for days_ago in (60, 30, 1):
        envelope = add_spectrum(served, tmp_path, "Envelope (gE)", days_ago)
        wide = add_spectrum(served, tmp_path, "Acceleration (g)", days_ago, {SHAFT_HZ: 0.02}, top_hz=4000)
        narrow = add_spectrum(served, tmp_path, "Velocity (mm/s)", days_ago, {SHAFT_HZ: 1.0})
    spots = re.search(r'(?s)<nav class="points.*?</nav>', served.client.get(f"/readings/{wide}").text)[0]
    assert "envelope" in text_of(spots) and "wide band" in text_of(spots) and spots.count("aria-current") == 1
    for reading, view in ((envelope, "envelope"), (wide, "acceleration")):
        for compare, count in (("baseline", 2), ("earlier", 3)):
            chart = served.client.get(f"/readings/{reading}/spectrum?view={view}&compare={compare}").json()["chart"]
            assert len(chart["traces"]) == count and len({len(each["x"]["f4"]) for each in chart["traces"]}) == 1
            assert chart["traces"][-1]["x"] == chart["traces"][0]["x"]
    before, _ = served.plant.neighbours(served.plant.reading(envelope))
    assert served.plant.reading(before).form == "envelope"
    assert "take an envelope" not in served.client.get(f"/readings/{narrow}/report.html").text.partition("<script")[0]


def test_a_report_has_one_row_for_a_point_in_two_forms(served, tmp_path):
    add_spectrum(served, tmp_path, "Velocity (mm/s)", 1, {SHAFT_HZ: 1.0}, point="MNDE")
    add_spectrum(served, tmp_path, "Envelope (gE)", 1)
    reading = add_spectrum(served, tmp_path, "Velocity (mm/s)", 1, {SHAFT_HZ: 1.0})
    report = served.client.get(f"/readings/{reading}/report.html").text
    table = re.search(r'(?s)<table class="compact points">.*?</table>', report)[0]
    assert table.count('scope="row"') == 2 and "gE" in table and "<dt>Points</dt><dd>2</dd>" in report


def test_a_limit_that_is_passed_heads_the_reading_and_its_report(served, tmp_path):
    reading = add_spectrum(served, tmp_path, "Velocity (mm/s)", 1, {SHAFT_HZ: 1.0})
    served.plant.set_limit("M-1", "velocity", alert=0.4, danger=0.6)
    for page in (served.client.get(f"/readings/{reading}").text, first_page(served, reading)):
        assert re.search(r'class="banner[a-z ]*', page)[0].endswith("severe") and "your danger limit" in page
        assert "Continue routine monitoring" not in text_of(page)


def test_a_report_follows_a_persons_grade_and_tells_only_calls_on_its_own_round(served, tmp_path):
    lines = {SHAFT_HZ: 0.7, BPFI_HZ: 0.4, 2 * BPFI_HZ: 0.7, 3 * BPFI_HZ: 0.3, 4 * BPFI_HZ: 0.2}
    damaged = add_spectrum(served, tmp_path, "Velocity (mm/s)", 60, lines)
    served.plant.record("M-1", "call", "It howls", found="inner_race", severity="severe", by="R. Oak")
    page = first_page(served, damaged)
    assert "badge severe" in page and "badge moderate" not in page and "It howls" in page
    assert "By this reading alone" in page and f"spaced at {BPFI_HZ:.0f}"[:-1] in page
    assert "The tallest line of BPFI is its harmonic 2" in served.client.get(f"/readings/{damaged}/evidence").text

    served.plant.record("M-1", "repair", time=datetime.now() - timedelta(days=40))
    sound = add_spectrum(served, tmp_path, "Velocity (mm/s)", 20, {SHAFT_HZ: 0.7})
    assert "It howls" not in first_page(served, sound)


def test_the_peak_list_has_the_tallest_hump_and_counts_the_sensors_own_shaft(served, tmp_path):
    (tmp_path / "fan.toml").write_text(FAN)
    lines, cells = {SHAFT_HZ / 2: 0.8, SHAFT_HZ: 0.4}, {"machine": "fan.toml", "point": "fan DE"}
    reading = add_spectrum(served, tmp_path, "Velocity (mm/s)", 1, lines, humps=[(600, 1.0)], **cells)
    reply = served.client.get(f"/readings/{reading}/spectrum?view=velocity&frequency=orders&from_hz=5&to_hz=900").json()
    peaks = text_of(reply["peaks"])
    assert "Order of fan" in peaks and re.search(r"Matches 60\d[\d.]* Hz .* top of a hump", peaks.replace("599", "600"))
    assert re.search(r" 1× [\d.]+ mm/s RMS fan 1×", peaks) and re.search(r" 2× [\d.]+ mm/s RMS (motor 1|fan 2)×", peaks)
    assert reply["per_hz"] == pytest.approx(2 / SHAFT_HZ, rel=0.01)


def test_a_knocking_tooth_is_charted_in_the_band_that_its_evidence_tells_of(served_demo):
    (finding,) = served_demo.plant.findings("G-301 Conveyor drive")
    report = text_of(served_demo.client.get(f"/readings/{finding.reading}/report.html").text)
    hz, order, mean = re.search(r"without slip at (\S+) Hz, which is (\S+) .*? depth of ([\d.]+)\.", report).groups()
    assert float(re.search(rf"impacts – {hz} {order} (\S+)", report)[1]) > 0.7 * float(mean)


def test_an_earlier_rounds_report_writes_every_date_alike(served_demo):
    first = served_demo.plant.readings("P-101 Feed pump")[0]
    page = text_of(first_page(served_demo, first.id))
    assert "It was due on" in page and not re.search(r"\d{4}-\d\d-\d\d", page)


def test_a_report_with_a_forecast_has_one_action_and_the_pages_own_echoes(served_demo):
    (finding,) = served_demo.plant.findings("F-201 Draught fan")
    report = served_demo.client.get(f"/readings/{finding.reading}/report.html").text.partition("<body>")[2]
    printed = text_of(re.sub(r"(?s)<details.*?</details>", "", report))
    assert len(set(re.findall(r"Clean and balance the rotor[^.]*", printed))) == 1
    echoes = sum(each.findings[0].echo for each in served_demo.plant.rounds(finding.asset)[-1].readings)
    assert printed.count("It hears the fault") == echoes > 2
    assert set(re.findall(r'<tr class="own"><td>([^<]*)', report)) == {"fan 1×"} and "0.999×" not in printed
    assert "times its baseline" in printed and "times those of the baseline" not in printed


def test_no_form_of_the_faulty_point_itself_is_an_echo(served, tmp_path):
    lines = {SHAFT_HZ: 0.7, BPFI_HZ: 0.4, 2 * BPFI_HZ: 0.7, 3 * BPFI_HZ: 0.3, 4 * BPFI_HZ: 0.2}
    for heading in ("Envelope (gE)", "Velocity (mm/s)"):
        add_spectrum(served, tmp_path, heading, 1, lines)
    assert sorted(each.findings[0].echo for each in served.plant.readings("M-1")) == [False, True]
    assert "shape echo" not in served.client.get("/machine?name=M-1").text


@pytest.mark.parametrize(("share", "is_off"), [(0.967, True), (19 / 20, False)], ids=["off", "a roller fewer"])
def test_a_belt_fans_report_has_the_fans_speed_and_marks_the_rate_that_was_measured(served, tmp_path, share, is_off):
    (tmp_path / "fan.toml").write_text(FAN.replace("6205", "22216"))
    rate_hz = share * from_catalogue("22216").bpfo * SHAFT_HZ / 2
    cells, comb = {"machine": "fan.toml", "point": "fan DE H"}, {n * rate_hz: 0.7 / n for n in (1, 2, 3, 4)}
    add_spectrum(served, tmp_path, "Velocity (mm/s)", 1, {n * SHAFT_HZ / 2: 0.8 / n for n in (1, 2, 3)}, **cells)
    reading = add_spectrum(served, tmp_path, "Envelope (gE)", 1, comb, **cells)
    page = text_of(first_page(served, reading))
    assert re.search(r"Speed 7[34]\S+ rpm \(fan\)", page) and "H horizontal" not in page
    assert "Outer race defect" in page
    assert bool(re.search(r"rate lies [3-9]\S*% \w+ the calculated BPFO", page)) == is_off
    reply = served.client.get(f"/readings/{reading}/spectrum?view=envelope").json()
    shown = {mark["name"]: mark["at"] for mark in reply["chart"]["marks"] if mark["shown"]}
    assert shown == pytest.approx({"BPFO": rate_hz, "fan 1×": SHAFT_HZ / 2}, rel=0.005)
    assert "harmonic 4 of BPFO" in reply["peaks"]
    assert ("Envelope", "gE") in {(each.title, each.unit) for each in served.plant.trends("M-1")}
    assert "fan DE H envelope" in text_of(served.client.get("/machine?name=M-1").text.partition('id="rounds"')[2])


def test_a_meters_report_shows_the_level_that_has_passed_its_limit(served, tmp_path):
    rows = [f"P-1,{point},2026-0{month}-01,1.7,{ge}" for month, ge in enumerate((0.8, 0.8, 3, 6), 1) for point in "AB"]
    (file := tmp_path / "pen.csv").write_text("\n".join(["asset,point,date,velocity_mm_s,envelope (gE)", *rows]))
    served.plant.add(file)
    served.plant.set_limit("P-1", "envelope", alert=2, danger=4)
    report = served.client.get(f"/readings/{served.plant.findings('P-1')[0].reading}/report.html").text
    for_planner, _, rest = text_of(report.partition("<body>")[2]).partition("For the analyst")
    assert "6 gE, above your danger limit of 4 gE" in for_planner and "from 0.8 gE to 6 gE" in for_planner
    assert "mm/s" not in for_planner and "Overall velocity" not in report and "Envelope gE" in rest


def test_the_review_gives_the_evidence_of_one_finding_at_a_time(served, tmp_path):
    save_recording(simulated("outer_race", "unbalance"), file := tmp_path / "two.csv")
    reading = served.add(file)
    assert "/evidence?fault=" in served.client.get("/review").text
    told = [served.client.get(f"{reading}/evidence{only}").json()["html"] for only in ("", "?fault=unbalance")]
    assert [each.count("runner-up") for each in told] == [2, 1]
