import json
import re
import shutil
import subprocess
import sys
from html import unescape

import numpy as np
import ollama_server
import pytest
from helpers import ARRAY_SETTINGS, BEARING, DATA, SETTINGS, needs_data, simulated

import vibdoc
from vibdoc.agent.reporting import report_on
from vibdoc.agent.verification.saved import verify_report
from vibdoc.agent.writers import Writer
from vibdoc.core.quantities import Quantity
from vibdoc.diagnosis.decision import Decision
from vibdoc.recordings.recording import ExportedSpectrum, OverallValue, Recording
from vibdoc.recordings.settings import Settings
from vibdoc.simulation.machines import random_case
from vibdoc.simulation.saving import save_recording
from vibdoc.simulation.scene import Collector
from vibdoc.simulation.signatures.registry import SIGNATURES
from vibdoc.simulation.trains import Layout, Train
from vibdoc.tools.case import Case


def text_of(path):
    """What a reader sees of a page."""
    body = path.read_text(encoding="utf-8").partition("<body>")[2].partition("<script")[0]
    return " ".join(unescape(re.sub("<[^>]*>", " ", body)).split())


def charts_of(path):
    return json.loads(re.search(r'id="charts">([^<]*)', path.read_text(encoding="utf-8"))[1])


def evidence_of(report, kind):
    return [each["values"] for each in report.content["evidence"].values() if each["kind"] == kind]


def test_report_json_has_the_documented_fields(saved_report):
    content = json.loads(saved_report.path.with_name("report.json").read_text())
    assert content["verdict"]["fault_label"] == "inner_race"
    assert any("Inner race defect" in chunk["topic"] for chunk in content["knowledge"])
    assert "bearing" in content["provenance"]["models"]
    assert [len(chunks) for chunks in content["pages"].values()] == [3, 3, 0]
    assert all(claim["evidence"] and claim["writer"] == "template" for claim in content["claims"])
    (shap,) = (each["values"] for each in content["evidence"].values() if each["kind"] == "attribution")
    assert shap["fault_share"]["value"] > shap["chance_share"]["value"]
    assert any("BPFI" in row["line"] for row in shap["frequencies"])


def test_the_networks_get_a_paragraph_and_a_page_of_their_own(saved_report):
    main, own = text_of(saved_report.path), text_of(saved_report.path.with_name("networks.html"))
    paragraph = main.partition("About the networks")[2].partition("More on their tests")[0]
    assert len(paragraph.split()) < 60 and "accuracy" in paragraph and "Random weights" not in main
    for name, score in saved_report.content["reliability"].items():
        assert f"{name.replace('_', ' ')} {Quantity(score)}" in paragraph and f" {Quantity(score)} " in own
    assert "No network counted towards this finding." in main
    assert "Where the network looked" in own and "BPFI" in own
    assert "Where the network looked" not in text_of(saved_report.path.with_name("finding-1.html"))


def test_a_finding_has_one_action_one_confidence_and_its_runner_up(tmp_path):
    written = vibdoc.report(simulated("unbalance"), tmp_path, comment="<b>Fan is dirty</b>", by="R. Oak", **SETTINGS)
    (decision,) = written.verdict.evidence_of(Decision)
    for_planner = text_of(written.path).partition("For the analyst")[0]
    assert f"The runner-up, {decision.runner_up.phrase}, is less likely because {decision.decided_by}." in for_planner
    assert "<b>Fan is dirty</b> R. Oak" in for_planner and written.verdict.conclusions[0].next_step not in for_planner
    assert "probability of" not in text_of(tmp_path / "finding-1.html") and not verify_report(tmp_path)


def test_a_line_has_the_same_value_in_the_peak_list_and_in_the_evidence(tmp_path, saved_report):
    written = vibdoc.report(simulated("unbalance"), tmp_path, **SETTINGS)
    rows = {row["match"]: row for row in evidence_of(written, "peak_list")[0]["peaks"]}
    assert f"1× line is {Quantity(**rows['1×']['amplitude'])}" in text_of(written.path)
    (table,) = (each for each in evidence_of(saved_report, "peak_list") if each["spectrum"] == "envelope")
    comb = next(each for each in evidence_of(saved_report, "comb") if each["family"] == "inner_race")
    assert next(row["measured"] for row in table["peaks"] if row["match"] == "BPFI") == comb["frequency"]


def test_an_inconclusive_report_has_one_remedy_and_explains_no_fault(tmp_path):
    samples = simulated().samples
    written = vibdoc.report(np.clip(samples, -0.2 * samples.std(), 0.2 * samples.std()), tmp_path, **ARRAY_SETTINGS)
    assert written.verdict.fault_label == "inconclusive"
    assert not evidence_of(written, "attribution") and "The remedy" not in text_of(tmp_path / "finding-1.html")


def test_a_probe_is_shown_by_its_displacement(tmp_path):
    time = np.arange(20_000) / 10_000
    swing = 20 * np.sin(2 * np.pi * 25 * time) + np.random.default_rng(0).normal(0, 0.3, len(time))
    (machine := tmp_path / "turbine.toml").write_text('bearings = [{ name = "B1", type = "sleeve" }]')
    written = vibdoc.report(swing, tmp_path / "out", rate=10_000, rpm=1500, unit="um", machine=machine)
    charts, (table, *_) = charts_of(written.path), evidence_of(written, "peak_list")
    assert set(charts) == {"index-proof", "index-waveform"} and charts["index-proof"]["y"]["unit"] == "µm peak-to-peak"
    assert table["peaks"][0]["amplitude"]["value"] == pytest.approx(40, rel=0.02)
    assert f"1× line is {Quantity(**table['peaks'][0]['amplitude'])}" in text_of(tmp_path / "out/finding-1.html")


def test_a_healthy_first_page_says_what_was_not_checked(files, tmp_path):
    written = vibdoc.report(files["healthy"], tmp_path, **SETTINGS)
    for_planner, _, rest = text_of(written.path).partition("For the analyst")
    assert "could not cover" in for_planner and "could not cover" not in rest


def test_the_peaks_of_a_slipping_bearing_are_named_as_its_finding_names_them(files, tmp_path):
    orders = (3.5848 * 1.02, 5.4152, 2.3567, 0.3983)
    written = vibdoc.report(files["outer_race"], tmp_path, **(SETTINGS | {"bearing": None, "orders": orders}))
    (peaks,) = (each["peaks"] for each in evidence_of(written, "peak_list") if each["spectrum"] == "envelope")
    assert written.verdict.fault_label == "outer_race"
    assert "BPFO" in max(peaks, key=lambda row: row["amplitude"]["value"])["match"]


def test_the_points_table_does_not_repeat_the_first_pages_reason(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.05, (8000, 3))
    written = vibdoc.report(noise, tmp_path, rate=2000, rpm=1480, unit="g")
    assert evidence_of(written, "points") and text_of(written.path).count(written.verdict.reason) == 1


def test_each_finding_has_a_sub_report_and_stale_ones_go(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    vibdoc.report(simulated("outer_race", "unbalance"), tmp_path, **SETTINGS)
    assert (tmp_path / "finding-2.html").exists() and not verify_report(tmp_path)
    vibdoc.report(np.zeros(30_000), tmp_path, **ARRAY_SETTINGS)
    assert not (tmp_path / "finding-2.html").exists() and not verify_report(tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("label", SIGNATURES)
def test_every_fault_gets_a_report_that_verifies(tmp_path, label):
    case = random_case(1, label, size=0.7, layout=Layout.TRIAXIAL if SIGNATURES[label].needs else Layout.ONE)
    written = vibdoc.report(case.recording, tmp_path, machine=case.machine, baseline=case.baseline)
    assert not verify_report(tmp_path) and "index-proof" in charts_of(written.path)
    for finding in written.verdict.conclusions:
        assert finding.maintenance_action in text_of(written.path)
        if finding.fault_label.is_alarm:
            claim = next(each for each in written.content["claims"] if each["text"] == finding.maintenance_action)
            sources = [written.content["evidence"][each]["values"].get("source") for each in claim["evidence"]]
            assert f"faults/{finding.fault_label}.md" in sources


def test_a_bearings_peaks_are_named_and_stand_beside_the_calculated_lines(saved_report):
    (table,) = (each for each in evidence_of(saved_report, "peak_list") if each["spectrum"] == "envelope")
    rows = {row["match"]: row for row in table["peaks"]}
    first, second = rows["BPFI"], rows["harmonic 2 of BPFI"]
    assert first["measured"]["value"] == pytest.approx(first["calculated"]["value"], rel=0.02)
    assert second["calculated"]["value"] == pytest.approx(2 * first["calculated"]["value"], rel=1e-4)


def test_unbalance_is_proved_by_a_velocity_spectrum_of_the_first_orders(tmp_path):
    proof = charts_of(vibdoc.report(simulated("unbalance"), tmp_path, **SETTINGS).path)["index-proof"]
    assert proof["y"]["unit"] == "mm/s RMS" and proof["x"]["span"][1] < 15 * proof["marks"][0]["at"]
    assert proof["marks"][0]["name"] == "1×" and proof["marks"][0]["leading"]


def test_nothing_in_a_healthy_report_reads_as_an_alarm(files, tmp_path):
    written = vibdoc.report(files["healthy"], tmp_path, **SETTINGS)
    assert written.verdict.fault_label == "healthy"
    for page in (written.path, tmp_path / "finding-1.html"):
        assert set(re.findall(r'class="(?:badge|banner) (\w+)', page.read_text(encoding="utf-8"))) == {"healthy"}


def test_the_headline_says_when_the_bandwidth_hid_the_bearings(tmp_path):
    narrow = Collector.route(400, 4096, "mm/s")
    case = random_case(2, train=Train.PUMP, layout=Layout.ONE, collector=narrow)
    page = vibdoc.report(case.recording, tmp_path, machine=case.machine).path.read_text(encoding="utf-8")
    assert re.search("<h1>[^<]*the bearings could not be checked</h1>", page) and 'class="badge healthy' not in page


def test_readings_with_no_waveform_get_the_charts_that_they_can_have(tmp_path):
    hz = np.arange(0, 1000, 0.5)
    spectrum = ExportedSpectrum("DE", hz, 0.02 + 12 * np.exp(-(((hz - 25) / 0.5) ** 2)), "mm/s")
    written = vibdoc.report(Recording((), 0, 1500, spectra=(spectrum,)), tmp_path)
    assert set(charts_of(written.path)) == {"index-proof", "index-acceleration"} and not verify_report(tmp_path)
    overall = OverallValue("DE", Quantity(12.0, "mm/s", "RMS"))
    written = vibdoc.report(Recording((), 0, 1500, overalls=(overall,)), tmp_path)
    (bars,) = charts_of(written.path).values()
    assert bars["traces"][0]["y"] == [12] and bars["rules"] and not verify_report(tmp_path)
    assert written.content["provenance"]["models"] == []


def test_several_files_are_a_round(cli, tmp_path):
    save_recording(simulated(), sound := tmp_path / "P7_MDE_H.csv")
    save_recording(simulated("outer_race"), faulty := tmp_path / "P7_PDE_H.csv")
    flags = ("--bearing", 6205, "--asset", "Pump 7", "--date", "3 May 2026", "--out", tmp_path / "out")
    assert cli("report", sound, faulty, *flags)[1].startswith("outer_race at PDE")
    text = text_of(tmp_path / "out/index.html")
    assert all(each in text for each in ("Pump 7", "3 May 2026", "MDE horizontal Healthy", "PDE horizontal"))


def test_a_sub_report_quotes_the_users_manual_on_the_bearing(cli, own_home, files, tmp_path):
    passage = "Bearing 6205 is pressed on with sleeve 17 <b>only</b>."
    (manual := tmp_path / "pump.md").write_text(f"# Bearings\n{passage}\n\n# Paint\nThe housing is blue.")
    cli("kb", "add", manual)
    vibdoc.report(files["outer_race"], tmp_path / "out", asset="P-101 Feed pump", **SETTINGS)
    assert f"From your manuals {passage} pump.md" in text_of(tmp_path / "out/finding-1.html")


def test_a_template_report_imports_no_agent_framework_and_no_torch(saved_report, files, tmp_path):
    command = ["report", str(files["inner_race"]), "--bearing", "6205", "--out", str(tmp_path)]
    script = f"import sys; from vibdoc.app.cli import main; main({command}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    heavy = {"langgraph", "langchain_core", "llama_index", "torch", "shap", "vibdoc.plant.store"}
    assert "jinja2" in loaded and not heavy & set(loaded)


def test_a_language_models_sentences_are_shown_as_its_own_and_stay_checked(files, tmp_path):
    true, false = "The envelope shows the harmonics of an outer race defect.", "The velocity is 99 mm/s."
    with ollama_server.scripted({"sentences": []}, {"sentences": [true, false]}) as (llm, requests):
        written = report_on(Case(files["outer_race"], Settings(**SETTINGS)), tmp_path, Writer("ollama", llm))
    assert [each["text"] for each in written.content["claims"] if each["writer"] == "ollama"] == [true]
    summary, mark, _ = text_of(tmp_path / "finding-1.html").partition("Written by ollama")
    assert mark and f"Diagnosis. {true}" in summary
    assert len(requests) == 2 and not verify_report(tmp_path)


@pytest.mark.xdist_group("lora")
def test_the_lora_writer_works_out_of_the_box(files, tmp_path):
    content = vibdoc.report(files["outer_race"], tmp_path, writer="lora", **SETTINGS).content
    assert content["reporter"]["fault_label"] == "outer_race"
    assert {claim["text"] for claim in content["claims"] if claim["writer"] == "lora"} == {
        "The recording shows an outer race defect.",
        content["verdict"]["maintenance_action"],
    }
    assert not verify_report(tmp_path)


@needs_data
@pytest.mark.parametrize(
    ("file", "rate", "label"), [(105, 12_000, "inner_race"), (130, 12_000, "outer_race"), (97, 48_000, "no_fault_seen")]
)
def test_a_real_recording_end_to_end(cli, tmp_path, file, rate, label):
    shutil.copy(DATA / f"cwru/{file}.mat", path := tmp_path / "unnamed.mat")
    flags = ("--channel", f"X{file:03}_DE_time", "--rate", rate, "--rpm", 1797, "--bearing", 6205)
    assert cli("report", path, *flags, "--out", tmp_path / "out")[1].startswith(label)
    assert cli("verify", tmp_path / "out")[0] == 0


def test_a_grown_defect_is_listed_with_its_whole_lines_as_its_evidence_sums_them(tmp_path):
    hz, bpfi_hz = np.arange(0, 1000, 0.625), BEARING.bpfi * 24.7
    lines = {24.7: 0.7, bpfi_hz: 0.6, 2 * bpfi_hz: 0.5, 3 * bpfi_hz: 0.3, 4 * bpfi_hz: 0.2}
    amplitudes = 0.005 * np.random.default_rng(0).uniform(0.7, 1.3, len(hz))
    amplitudes += sum(height * np.exp(-0.4 * ((hz - at) / hz[1]) ** 2) for at, height in lines.items())
    spectrum = ExportedSpectrum("Velocity", hz, amplitudes, "mm/s")
    written = vibdoc.report(Recording((), 0, 1482, spectra=(spectrum,)), tmp_path, **SETTINGS)
    first = next(row for row in evidence_of(written, "peak_list")[0]["peaks"] if row["match"] == "BPFI")
    # The power of all its bins, over a Hann window's bandwidth.
    assert first["amplitude"]["value"] == pytest.approx(0.6 * np.sqrt(np.sqrt(np.pi / 0.8) / 1.5), rel=0.03)
    for_planner = text_of(written.path).partition("For the analyst")[0]
    assert "channel" not in for_planner and "could not show early" not in for_planner


def test_a_healthy_first_page_names_the_loudest_probe(tmp_path):
    turns, noise = np.arange(20_000) / 400, np.random.default_rng(0).normal(0, 0.3, (20_000, 2))
    swings = np.c_[20 * np.sin(2 * np.pi * turns), 12 * np.cos(2 * np.pi * turns)] + noise * [1, 2]
    (machine := tmp_path / "turbine.toml").write_text('bearings = [{ name = "B1", type = "sleeve" }]')
    written = vibdoc.report(swings, tmp_path / "out", rate=10_000, rpm=1500, unit="um", machine=machine)
    for_planner = text_of(written.path).partition("For the analyst")[0]
    assert re.search(r"highest at “channel 1”, with 4\d", for_planner) and for_planner.count("µm") == 1
