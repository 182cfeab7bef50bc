"""The server, as its pages call it."""

import base64
import html
import io
import json
import re
import zipfile
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest
from helpers import BEARING, RATE, RPM, simulated

from vibdoc.agent.chat.focus import Focus
from vibdoc.agent.verification.saved import verify_report
from vibdoc.machine.files import read_machine
from vibdoc.plant.batch.run import writing
from vibdoc.recordings.manifest import Row
from vibdoc.simulation.saving import save_recording

pytestmark = pytest.mark.xdist_group("workbench")
PAGE = {"accept": "text/html"}


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", markup)).split())


def names_listed(served, **query):
    return re.findall(r'<th><a href="/machine[^>]+>([^<]+)', served.client.get("/", params=query).text)


def values(packed):
    return np.frombuffer(base64.b64decode(packed.get("f4") or packed["i2"]), "<f4" if "f4" in packed else "<i2")


def kept_files(served):
    return sorted(path.name for path in served.plant.folder.glob("*/**/*") if path.is_file() and path.suffix != ".zip")


def test_other_sites_are_refused(served):
    get, post = served.client.get, served.client.post
    assert get("/", headers={"host": "other.test"}).status_code == 400
    assert post("/add", headers={"origin": "http://other.test"}).status_code == 403
    foreign = {"sec-fetch-site": "cross-site"}
    assert get("/assistant", headers=foreign | {"sec-fetch-dest": "image"}).status_code == 403
    assert post("/add", headers=foreign | {"sec-fetch-dest": "document"}).status_code == 403
    linked = get("/", headers=foreign | {"sec-fetch-dest": "document"})
    assert linked.status_code == 200 and "frame-ancestors 'none'" in linked.headers["content-security-policy"]
    assert post("/add", content=iter([b"of no stated length"])).status_code == 411


@pytest.mark.parametrize("address", ["/readings/7", "/readings/x", "/machine?name=none", "/add/..", "/sources/1", "/x"])
def test_an_address_of_nothing_gives_a_page_that_says_so(served, address):
    response = served.client.get(address.replace("..", "0" * 16), headers=PAGE)
    assert response.status_code == 404 and "Go to the plant" in response.text


def test_the_plant_is_searched_filtered_and_sorted(served_demo):
    everything = names_listed(served_demo)
    assert everything == [asset.name for asset in served_demo.plant.assets()] and len(everything) == 8
    assert names_listed(served_demo, q="p101") == names_listed(served_demo, q="boiler outer") == ["P-101 Feed pump"]
    assert names_listed(served_demo, show="overdue") == ["F-601 Extractor fan"]
    assert names_listed(served_demo, area="Utilities", sort="name") == ["C-501 Air compressor", "P-401 Cooling pump"]
    assert names_listed(served_demo, sort="velocity")[0] == "F-201 Draught fan"
    assert "No machine matches" in served_demo.client.get("/", params={"q": "nothing"}).text


def test_a_late_machine_is_nowhere_green(served_demo):
    page = served_demo.client.get("/machine", params={"name": "F-601 Extractor fan"}).text
    before_history = page.partition('id="rounds"')[0]
    assert re.search(r"due on \d+ \w+ \d{4}\.", before_history)
    assert "banner overdue" in before_history and not re.search(r'class="[^"]*healthy', before_history)


def test_typed_numbers_are_read_as_people_write_them_and_errors_name_a_field(served, tmp_path):
    np.save(file := tmp_path / "bare.npy", simulated("inner_race").samples)
    draft = served.upload(file)
    refusal = served.send(draft, {"asset": "P-1", "rpm": "1480"})
    assert (
        list(refusal["problems"]) == ["rate_hz"] and "--" not in refusal["error"] and "incoming" not in refusal["error"]
    )
    assert list(served.send(draft, {"asset": "P-1", "rate_hz": "fast"})["problems"]) == ["rate_hz"]
    for rate in ("12.8 kHz", "12,800"):
        served.send(f"{draft}/form", {"rate_hz": rate})
        assert "Sample rate 12800 Hz" in text_of(served.client.get(f"{draft}/files/1").json()["html"])
    assert not served.plant.assets()


def test_a_picture_is_called_no_recording(served, tmp_path):
    (picture := tmp_path / "pump.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 8)
    error = served.client.get(f"{served.upload(picture)}/files/1").json()["error"]
    assert "pump.png" in error and "no recording" in error and "CSV" in error.upper() and "--" not in error


def test_a_round_with_its_manifest_and_machine_file_needs_no_typing(served, files, tmp_path):
    (machine := tmp_path / "pump.toml").write_text('bearings = [{ name = "MDE", designation = "6205" }]')
    rows = "file;equipment;point;date\nhealthy.csv;P-7;MNDE;31.03.2026\nin/outer_race.csv;P-7;MDE;31.03.2026\n"
    (manifest := tmp_path / "march.csv").write_text(rows + "absent.csv;P-7;PDE;31.03.2026\n")
    draft = served.upload(files["healthy"], files["outer_race"], manifest, machine)
    assert "you did not drop: absent.csv" in served.client.get(draft).text
    assert served.send(draft, {"asset": ""}) == {"go": "/machine?name=P-7"}
    asset = served.plant.asset("P-7")
    assert (asset.label, asset.findings[0].point, asset.last_measured) == ("outer_race", "MDE", datetime(2026, 3, 31))
    assert not served.bench.drafts.all()


def test_a_manifest_replaces_a_reading_only_once_that_is_ticked(served, tmp_path):
    def dropped(mm_s):
        (file := tmp_path / "meter.csv").write_text(f"asset,point,time,velocity_mm_s\nF-7,FDE,2026-01-01 09:00,{mm_s}")
        return served.upload(file)

    served.send(dropped(9))
    draft = dropped(1)
    assert "would replace F-7's reading" in served.send(draft)["error"]
    assert served.plant.asset("F-7").points[0].velocity_mm_s == 9
    served.send(draft, {"replace": "yes"})
    assert served.plant.asset("F-7").points[0].velocity_mm_s == 1


def test_the_list_gives_a_probes_level_and_trend(served, tmp_path):
    for month, um in ((1, 10), (2, 14)):
        turns = np.arange(20_480) / 5120 * 50
        samples = um * np.cos(2 * np.pi * turns) + np.random.default_rng(month).normal(0, 0.1, len(turns))
        np.save(tmp_path / f"{month}.npy", samples)
    rows = [f"{month}.npy,K-1,DE,2026-0{month}-01,5120,3000,µm" for month in (1, 2)]
    (tmp_path / "m.csv").write_text("\n".join(["file,asset,point,date,rate_hz,rpm,unit", *rows]), encoding="utf-8")
    served.plant.add(tmp_path / "m.csv")
    assert served.plant.asset("K-1").recent == pytest.approx((20, 28), rel=0.05)
    assert re.search(r"2[89][.\d]* µm", served.client.get("/").text)


def test_overall_values_are_added_and_trended(served, tmp_path):
    rows = [f"F-7,fan DE,2026-0{month}-01,{month}.5" for month in (1, 2, 3)]
    (file := tmp_path / "meter.csv").write_text("\n".join(["asset,point,time,velocity_mm_s", *rows]))
    assert served.send(served.upload(file)) == {"go": "/machine?name=F-7"}
    assert served.client.get("/machine/trends?name=F-7").json()[-1]["traces"][0]["y"] == [1.5, 2.5, 3.5]
    reading = f"/readings/{served.plant.readings('F-7')[-1].id}"
    assert "no velocity spectrum" in served.client.get(f"{reading}/spectrum").json()["lack"]
    assert all(served.client.get(reading + part).is_success for part in ("", "/settings", "/evidence", "/report.html"))


def test_file_names_fill_in_the_machine_and_the_point(served, files):
    served.plant.set_machine("P-10", "")
    served.plant.set_machine("P-101", "")
    served.send("/add", files=[("files", ('../../P101_MDE_H 2".csv', files["healthy"].read_bytes()))])
    (draft,) = served.bench.drafts.all()
    assert [path.name for path in draft.files.values()] == ["P101_MDE_H 2'.csv"]
    assert draft.form() == {"asset": "P-101", "files": {"1": {"asset": "", "point": "MDE", "direction": "horizontal"}}}


def test_of_two_machines_named_alike_a_file_goes_to_the_one_that_it_spells(served, files):
    for name in ("F-7", "F7"):
        served.plant.set_machine(name, "")
    names = ["F7_MDE.csv", "F-7_MDE.csv"]
    served.send("/add", files=[("files", (name, files["healthy"].read_bytes())) for name in names])
    assert [own["asset"] for own in served.bench.drafts.all()[0].form()["files"].values()] == ["F7", "F-7"]


def test_the_drive_ends_of_a_motor_and_its_pump_stay_two_points(served, files):
    names = ["Feed pump 2 motor DE.csv", "Feed pump 2_pump_DE_V.csv", "Feed pump 2 north DE.csv"]
    served.send("/add", files=[("files", (name, files["healthy"].read_bytes())) for name in names])
    (draft,) = served.bench.drafts.all()
    assert [own["point"] for own in draft.form()["files"].values()] == ["motor DE", "pump DE", "DE"]


def test_a_baseline_has_its_own_rate_shows_and_stays_with_its_machine(served, files, tmp_path):
    np.save(baseline := tmp_path / "before.npy", simulated(rate_hz=2 * RATE).samples)
    reading = served.add(files["inner_race"])
    (source,) = [each.source for each in served.plant.readings("P-1")]
    fields = {"asset": "P-1", "bearing": "6205", "baseline_rate_hz": "25.6 kHz"}
    refusal = served.send(f"/sources/{source.id}", fields, {"baseline": ("notes.txt", b"no samples")})
    assert "notes.txt" in refusal["error"] and kept_files(served) == ["inner_race.csv"]
    assert (
        served.send(f"/sources/{source.id}", fields, {"baseline": (baseline.name, baseline.read_bytes())})["go"]
        == reading
    )
    assert "Baseline before.npy" in text_of(served.client.get(f"{reading}/settings").json()["html"])
    result = served.bench.opened(served.plant.readings("P-1")[0]).result
    assert (result.signal.recording.rate_hz, result.signal.baseline.rate_hz) == (RATE, 2 * RATE)
    assert served.client.get(f"{reading}/spectrum?view=velocity").json()["chart"]["traces"][1]["name"] == "Baseline"
    assert served.client.get(f"{reading}/spectrum?view=acceleration").json()["chart"]["traces"][1]["name"] == "Baseline"

    other = served.add(files["healthy"], asset="P-2")
    assert "Baseline none" in text_of(served.client.get(f"{other}/settings").json()["html"])
    served.send("/machine/delete?name=P-1")
    assert kept_files(served) == ["healthy.csv"]


def test_a_file_that_is_dropped_again_replaces_its_reading(served, files):
    served.add(files["inner_race"], bearing="6203", time="2026-03-01")
    served.add(files["inner_race"])
    assert [reading.label for reading in served.plant.readings("P-1")] == ["inner_race"]


def test_a_plant_that_a_batch_holds_is_refused_with_no_flag(served, files, monkeypatch):
    monkeypatch.setattr("vibdoc.plant.batch.run.LOCK_WAIT_S", 0)
    draft = served.upload(files["healthy"])
    with writing(served.plant.folder):
        assert served.send(draft, {"asset": "P-1"})["error"].endswith("Wait for it.")
    assert not (served.plant.folder / "recordings").exists()
    assert "go" in served.send(draft, {"asset": "P-1"})


def test_a_new_speed_goes_to_the_whole_round_and_a_bearing_to_its_file(served, files):
    points = {"files.1.point": "MDE", "files.2.point": "MNDE", "rpm": "990"}
    served.add(files["inner_race"], files["healthy"], **points)
    first = served.plant.readings("P-1", "MDE")[0].source
    served.send(f"/sources/{first.id}", {"asset": "P-1", "point": "MDE", "rpm": "1480", "bearing": "6206"})
    in_force = {
        each.point: (each.source.settings.rpm, each.source.settings.bearing) for each in served.plant.readings("P-1")
    }
    assert in_force == {"MDE": (1480, "6206"), "MNDE": (1480, "6205")}


def test_the_scope_converts_zooms_snaps_and_demodulates(served, files):
    reading, bpfi_hz = served.add(files["inner_race"]), BEARING.bpfi * RPM / 60

    def scope(**query):
        return served.client.get(f"{reading}/spectrum", params=query).json()

    picked = scope(pick_hz=1.008 * bpfi_hz, frequency="CPM")
    assert picked["view"] == "envelope" and picked["cursors"][0]["at"] == pytest.approx(60 * bpfi_hz, rel=0.005)
    assert "harmonic 2 of BPFI" in picked["peaks"] and "CPM" in picked["peaks"]
    (cursor,) = scope(cursor=f"{60 * bpfi_hz:.0f} cpm", sidebands=1, frequency="orders")["cursors"]
    assert (cursor["at"], cursor["sideband"]) == pytest.approx((BEARING.bpfi, 1), rel=0.01)
    zoomed = scope(from_hz=1.5 * bpfi_hz, to_hz=2.5 * bpfi_hz)
    assert "harmonic 2 of BPFI" in zoomed["peaks"] and "harmonic 3 of BPFI" not in zoomed["peaks"]
    assert "2,000 to 5,000 Hz" in scope(band_low="2000", band_high="5000")["chart"]["title"]
    assert "A band is at least" in scope(band_low="5000", band_high="2000")["error"]
    assert "2,000 to 5,000 Hz" in scope(band_low="2k", band_high="5 kHz", compare="waterfall")["chart"]["title"]

    (trace,) = served.client.get(f"{reading}/waveform", params={"from_s": 1, "to_s": 1.06}).json()["chart"]["traces"]
    shown = values(trace["y"]) * trace["scale"]
    assert len(shown) >= 0.06 * RATE
    assert shown == pytest.approx(simulated("inner_race").samples[RATE : RATE + len(shown)], abs=0.01)


@pytest.mark.parametrize("view", ["acceleration", "envelope&band_low=1000"])
def test_what_the_plant_does_not_keep_is_laid_behind_from_the_earlier_files(served_demo, view):
    *earlier, latest = served_demo.plant.readings("P-101 Feed pump", "pump DE horizontal")

    def chart(reading, compare):
        return served_demo.client.get(f"/readings/{reading.id}/spectrum?view={view}&compare={compare}").json()["chart"]

    sound = [each for each in earlier if each.in_baseline][-1]
    for compare, count, last in (("baseline", 2, sound), ("earlier", 4, earlier[-1])):
        traces, (alone,) = chart(latest, compare)["traces"], chart(last, "nothing")["traces"]
        assert len(traces) == count and values(traces[-1]["y"]).max() == values(alone["y"]).max()


def test_a_reading_whose_file_has_gone_shows_what_the_plant_kept(served, files, tmp_path):
    (file := tmp_path / "gone.csv").write_bytes(files["outer_race"].read_bytes())
    served.plant.add([Row(tmp_path, {"file": file.name, "asset": "P-1", "bearing": "6205"})])
    file.unlink()
    reading = f"/readings/{served.plant.readings('P-1')[0].id}"
    assert "Outer race defect" in served.client.get(reading).text
    assert served.client.get(f"{reading}/spectrum?view=envelope").json()["chart"]["traces"]
    assert "has gone" in served.client.get(f"{reading}/waveform").json()["lack"]
    assert "has gone" in served.client.get(f"{reading}/report.zip").json()["error"]


def test_a_failed_file_of_a_batch_is_mended_on_its_page(served, tmp_path):
    np.save(tmp_path / "bare.npy", simulated("outer_race").samples)
    (source,) = served.plant.add([Row(tmp_path, {"file": "bare.npy", "asset": "P-1"})]).sources
    assert f'href="/sources/{source}"' in served.client.get("/machine?name=P-1").text
    assert "--rate" not in served.client.get(f"/sources/{source}").text
    served.send(f"/sources/{source}", {"asset": "P-1", "rate_hz": RATE, "rpm": RPM, "bearing": "6205"})
    assert served.plant.asset("P-1").label == "outer_race"
    assert served.send(f"/sources/{source}/delete") == {"go": "/"}
    assert (tmp_path / "bare.npy").exists() and not served.plant.assets()


def test_asking_about_a_sound_channel_leaves_the_machines_verdict(served, tmp_path):
    sound, faulty = simulated(), simulated("outer_race")
    channels = [replace(each.channels[0], name=f"bearing {n}") for n, each in enumerate((faulty, sound, sound), 1)]
    save_recording(replace(faulty, channels=tuple(channels)), file := tmp_path / "three.npz")
    served.add(file)
    third = served.plant.readings("P-1")[2]
    assert served.send(f"/assistant/questions?reading={third.id}", {"question": "what about channel 3?"})["html"]
    page = text_of(served.client.get(f"/readings/{third.id}").text)
    assert re.search(r"Outer race defect .* Seen at \S* ?bearing 1 .* At this point alone: Healthy", page)
    zipfile.ZipFile(io.BytesIO(served.client.get(f"/readings/{third.id}/report.zip").content)).extractall(
        tmp_path / "r"
    )
    assert json.loads((tmp_path / "r/report.json").read_text())["verdict"]["fault_label"] == "outer_race"
    assert not verify_report(tmp_path / "r")


def test_the_set_up_form_gives_back_the_machine_that_it_shows(served_demo):
    for name in ("G-301 Conveyor drive", "F-201 Draught fan"):
        before = read_machine(served_demo.plant.asset(name).machine)
        page = re.sub(r"(?s)<template>.*?</template>", "", served_demo.client.get("/setup", params={"name": name}).text)
        fields = dict(re.findall(r'<input name="([^"]+)" value="([^"]*)"', page))
        fields |= re.findall(r'(?s)<select name="([^"]+)">(?:(?!</select>).)*?value="([^"]*)" selected', page)
        served_demo.send(f"/setup?name={name}", fields)
        assert read_machine(served_demo.plant.asset(name).machine) == replace(before, name=name)


def test_a_fault_in_the_set_up_goes_to_its_field_even_after_empty_rows(served):
    rows = {"bearings.1.name": "MNDE", "bearings.4.name": "MDE", "bearings.4.designation": "no such"}
    ((field, problem),) = served.send("/setup", {"name": "P-1"} | rows)["problems"].items()
    assert field == "bearings.4.designation" and "--" not in problem and ".toml" not in problem
    shaft = {"shafts.1.name": "fan", "shafts.1.ratio": "1/0"}
    assert list(served.send("/setup", {"name": "P-1"} | shaft)["problems"]) == ["shafts.1.ratio"]
    assert served.send("/setup", {"name": "P-1", "power_kw": "7,5"}) == {"go": "/machine?name=P-1"}
    assert list(served.send("/setup", {"name": "p-1"})["problems"]) == ["name"]


def test_a_trend_leads_to_its_readings_even_without_the_machine_file(served_demo):
    asset = served_demo.plant.asset("P-101 Feed pump")
    asset.machine.write_text("damaged = ")
    assert "cannot be read" in served_demo.client.get("/machine", params={"name": asset.name}).text
    wanted = served_demo.plant.readings(asset.name, "motor DE axial")[3]
    query = {"name": asset.name, "point": wanted.point, "time": f"{wanted.time:%Y-%m-%d %H:%M}"}
    assert served_demo.client.get("/machine/reading", params=query).url.path == f"/readings/{wanted.id}"


def test_a_repaired_machine_keeps_its_history_in_view(served_demo):
    name = "P-101 Feed pump"
    *_, before, latest = served_demo.plant.readings(name, "pump DE horizontal")
    assert "This is an earlier round" in served_demo.client.get(f"/readings/{before.id}").text
    report = served_demo.client.get(f"/readings/{before.id}/report.html").text
    (finding,) = served_demo.plant.findings(name)
    assert "This is an earlier round" in report and f"{finding.number}, an outer race defect (severe)" in report
    report = served_demo.client.get(f"/readings/{latest.id}/report.html").text
    points = re.search(r'(?s)<table class="compact points">.*?</table>', report)[0]
    assert points.count("badge severe") == 1 and "badge echo" in points
    assert 'id="since"' not in served_demo.client.get(f"/readings/{latest.id}").text
    served_demo.send(f"/machine/events?name={name}", {"kind": "repair"})
    page = served_demo.client.get("/machine", params={"name": name}).text
    assert "to confirm the repair" in page and f'href="/readings/{before.id}"' in page
    assert served_demo.client.get("/machine/trends", params={"name": name}).json()
    assert "A repair was recorded since" in served_demo.client.get(f"/readings/{latest.id}").text


def test_one_round_is_no_trend_and_an_undated_file_says_so(served, files):
    draft = served.upload(files["healthy"])
    assert "gives no date" in served.client.get(f"{draft}/files/1").json()["html"]
    served.send(draft, {"asset": "P-1"})
    assert served.client.get("/machine/trends?name=P-1").json() == []


def test_work_is_acknowledged_repaired_and_exported(served, files):
    served.add(files["outer_race"], time=f"{datetime.now() - timedelta(days=1)}")
    assert names_listed(served, show="new") == ["P-1"] and "P-1" in served.client.get("/work-orders.csv").text
    served.send("/machine/events?name=P-1", {"kind": "acknowledge"})
    assert not names_listed(served, show="new")
    served.send("/machine/events?name=P-1", {"kind": "repair", "found": "outer_race", "text": "New bearing"})
    work = text_of(served.client.get("/work").text)
    assert "Machine health" in served.client.get(f"/month.html?month={datetime.now():%Y-%m}").text
    assert "No finding calls for work" in work and "Found: an outer race defect. New bearing" in work
    served.send(f"/machine/events/delete?name=P-1&event={served.plant.events()[-1].id}")
    assert "Priority" in served.client.get("/work").text


def test_the_analyst_decides_on_a_finding_and_takes_it_back(served_demo):
    name, plant = "F-201 Draught fan", served_demo.plant
    (finding,) = plant.findings(name)

    def decided(**fields):
        reply = served_demo.send(f"/machine/events?name={name}", {"finding": finding.number, "by": "AB"} | fields)
        return text_of(served_demo.client.get(reply["go"]).text) if "go" in reply else reply["problems"]

    assert "found" in decided() and "Did you mean" in decided(found="unbalnce")["found"]
    assert "confirmed as unbalance" in decided(decide="confirm", text="Phase says so")
    page = decided(found="Dirt on the impeller", severity="severe")
    assert "dirt on the impeller" in page and "own view: The readings show unbalance" in page
    assert "Planned · 4711" in decided(kind="plan", order="4711") and names_listed(served_demo, q="4711") == [name]
    assert "Dismissed" in decided(decide="dismiss") and not plant.findings(name)
    assert "it is dismissed" in served_demo.client.get(f"/readings/{finding.reading}").text
    for event in plant.events(name)[1:]:
        served_demo.send(f"/machine/events/delete?name={name}&event={event.id}")
    assert plant.findings(name) == [finding]


def test_the_report_of_a_repaired_or_dismissed_finding_orders_no_work(served_demo):
    plant = served_demo.plant
    for name, kind, found, action in (
        ("P-101 Feed pump", "repair", None, "Its repair is recorded"),
        ("G-301 Conveyor drive", "call", "healthy", "None: it was dismissed"),
    ):
        finding = plant.findings(name)[0]
        plant.record(name, kind, "Seen to", finding=finding.number, found=found, by="R. Oak")
        report = served_demo.client.get(f"/readings/{finding.reading}/report.html").text
        first_page = report.partition("<body>")[2].partition("For the analyst")[0]
        assert action in first_page and "R. Oak" in first_page and ("badge dismissed" in first_page) == bool(found)
        assert finding.label.task not in first_page.lower() and "Deadline" not in first_page


def test_a_speed_far_from_the_stated_one_is_doubted(served, tmp_path):
    save_recording(simulated("unbalance"), file := tmp_path / "fan.csv")
    for name, stated, is_doubted in (("P-1", RPM + 15, False), ("P-2", RPM + 90, True)):
        reading = served.add(file, asset=name, rpm=str(stated))
        assert ("check the speed" in served.client.get(f"{reading}/settings").json()["html"]) == is_doubted
        assert ("far from the stated" in served.client.get(f"{reading}/evidence").json()["html"]) == is_doubted


def test_a_repair_shows_before_and_after(served_demo):
    (finding,) = served_demo.plant.findings("P-401 Cooling pump", closed=True)
    query = {"name": finding.asset, "number": finding.number}
    assert "Repair passed" in served_demo.client.get("/finding", params=query).text
    (chart,) = served_demo.client.get("/finding/repair", params=query).json()
    assert [trace["name"] for trace in chart["traces"]] == ["Before", "After", "When sound"]


def test_the_search_finds_points_and_states_and_the_tiles_follow_the_area(served_demo):
    assert names_listed(served_demo, q="overdue") == ["F-601 Extractor fan"]
    assert len(names_listed(served_demo, q="fan DE")) == 2
    assert "0 Overdue" in text_of(served_demo.client.get("/", params={"area": "Utilities"}).text)


def test_a_renamed_machine_keeps_its_conversation_and_its_order(served, files):
    served.add(files["outer_race"])
    served.bench.assistant.ask(Focus(served.plant.folder, "P-1"), "What is wrong?", "")
    (order,) = served.plant.work_orders()
    assert served.send("/machine/rename?name=P-1", {"name": "Feed pump"})["go"] == "/machine?name=Feed+pump"
    assert [each.number for each in served.plant.work_orders("Feed pump")] == [order.number]
    served.plant.set_machine("P-1")
    talks = [served.bench.assistant.opened(Focus(served.plant.folder, name)) for name in ("Feed pump", "P-1")]
    assert list(map(len, talks)) == [1, 0]


def test_a_file_goes_to_its_own_machine_and_replaces_nothing_unasked(served, files):
    def dropped_on_p101(*names, kind="healthy"):
        return served.send("/add?asset=P-101", files=[("files", (name, files[kind].read_bytes())) for name in names])

    served.plant.set_machine("P-102")
    served.add(files["outer_race"], asset="P-101", time="2026-03-14", **{"files.1.point": "MDE"})
    dropped_on_p101("P102_MDE_2026-03-14.csv", "P-101-B_MDE_2026-03-14.csv", "route 7 MDE.csv")
    (draft,) = served.bench.drafts.all()
    assert [own["asset"] for own in draft.form()["files"].values()] == ["P-102", "P-101-B", ""]
    address = dropped_on_p101("P101_MDE_2026-03-14.csv", "P101_MDE_2026-03-14 (1).csv")["go"]
    form = {"asset": "P-101", "files.1.point": "MDE", "files.2.point": "MDE"}
    assert "would replace" in served.send(address, form)["error"] and served.plant.asset("P-101").state == "alarm"
    served.send(address, form | {"replace": "yes"})
    assert [each.label for each in served.plant.readings("P-101")] == ["healthy"]
    assert "Replaced: P-101" in text_of(served.client.get("/removed").text).replace("&#39;", "'")
    served.send(f"/removed/{served.plant.removals()[0].number}")
    assert served.plant.asset("P-101").state == "alarm"


def test_a_file_that_is_dropped_again_keeps_what_was_typed(served, files):
    served.add(files["outer_race"])
    draft = served.upload(files["outer_race"])
    served.send(f"{draft}/form", {"asset": "P-1"})
    assert "already added" in served.client.get(f"{draft}/files/1").json()["html"]
    served.send(draft, {"asset": "P-1"})
    assert [each.source.settings.bearing for each in served.plant.readings("P-1")] == ["6205"]


def test_a_gear_train_is_typed_stage_by_stage_and_shown_as_typed(served):
    def saved(**ratios):
        fields = {f"shafts.{n}.name": name for n, name in enumerate(("input", *ratios), start=1)}
        fields |= {f"shafts.{n}.ratio": ratio for n, ratio in enumerate(ratios.values(), start=2)}
        served.send("/setup?name=G-1", fields | {"interval_days": "14"})
        page = served.client.get("/setup?name=G-1").text
        assert all(f'value="{typed}"' in page for typed in (*ratios.values(), 14))
        return read_machine(served.plant.asset("G-1").machine).shafts[-1].ratio

    served.plant.set_machine("G-1")
    assert saved(middle="23/71", output="19/67") == pytest.approx(23 / 71 * 19 / 67)
    assert saved(output="10.89:1") == pytest.approx(1 / 10.89)
    gears = {"shafts.1.name": "a", "shafts.2.name": "b", "shafts.2.ratio": "23/71"}
    for number, (shaft, teeth) in enumerate((("a", 23), ("b", 67))):
        gears |= {f"gears.{number}.name": shaft, f"gears.{number}.shaft": shaft, f"gears.{number}.teeth": teeth}
    assert "mesh with no other" in served.send("/setup/preview", gears)["html"]
    assert "mesh with no other" not in served.send("/setup/preview", gears | {"gears.1.teeth": 71})["html"]


def test_a_bearing_in_the_set_up_outranks_what_was_there_before(served, files):
    served.add(files["outer_race"], bearing="6312")
    bearing = {"bearings.1.name": "DE", "bearings.1.designation": "6312", "bearings.1.orders": "3.1; 4.9; 2; 0.38"}
    served.send("/setup?name=P-1", bearing)
    served.send("/setup?name=P-1", bearing | {"bearings.1.designation": "6205"})
    assert served.plant.asset("P-1").label == "outer_race"


def test_a_manifest_that_lacks_a_rate_or_a_clear_date_is_refused_before_anything_is_added(served, tmp_path):
    np.save(recording := tmp_path / "a.npy", simulated().samples)
    (manifest := tmp_path / "list.csv").write_text("file,asset,date\na.npy,P-1,03/12/2026")
    dropped = [("files", (path.name, path.read_bytes())) for path in (recording, manifest)]
    assert "may come first" in served.send("/add", files=dropped)["error"]
    manifest.write_text("file,asset,date\na.npy,P-1,2026-12-03")
    assert list(served.send(served.upload(recording, manifest), {"rpm": "1480"})["problems"]) == ["rate_hz"]
    assert not served.plant.assets()
