"""The main ways through the workbench, in a browser."""

import io
import json
import re
import zipfile
from urllib.parse import quote

import numpy as np
import pytest
from helpers import BEARING, RATE, RPM, simulated
from playwright.sync_api import expect

from vibdoc.agent.writers import Writer
from vibdoc.recordings.manifest import Row

pytestmark = pytest.mark.xdist_group("workbench")
in_one_browser = pytest.mark.parametrize("browser", ["chromium"], indirect=True)  # a language model is slow
ODD_NAME = "<img src=x>/../Cooling-water-circulation-pump-north-number-12 & %{y}"


def ask(page, question):
    page.fill("[name=question]", question)
    page.press("[name=question]", "Enter")


def type_in(page, field, text):
    """Key by key: after a mere `fill`, Firefox reports no change when the field is left."""
    page.fill(field, "")
    page.locator(field).press_sequentially(text)


def settled(page):
    page.wait_for_load_state("networkidle")
    expect(page.locator(".thinking")).to_have_count(0)


def test_from_an_empty_plant_to_a_report_with_a_correction_on_the_way(served, visit, download, tmp_path):
    np.save(file := tmp_path / "motor.npy", simulated("inner_race").samples)
    page = visit(served)
    page.set_input_files("[name=files]", file)
    expect(page.locator(".file .error")).to_contain_text("sample rate")
    page.click("text=Add and diagnose")
    expect(page.locator("[name=rate_hz]")).to_be_focused()
    for name, value in {"rate_hz": f"{RATE / 1000} kHz", "rpm": str(RPM), "bearing": "6203"}.items():
        type_in(page, f"[name={name}]", value)
    expect(page.locator(".file .facts")).to_contain_text(f"{RATE} Hz")
    page.press("[name=bearing]", "Enter")
    expect(page.locator("#settings .facts")).to_contain_text("6203")
    expect(page.locator("#verdict h2")).not_to_have_text("Inner race defect")

    # The card, the settings, the form, the chart and the report all follow the chat.
    ask(page, "it should be a 6205 bearing")
    expect(page.locator("#verdict h2")).to_have_text("Inner race defect")
    expect(page.locator("#settings .facts")).to_contain_text("6205")
    expect(page.locator("#correction [name=bearing]")).to_have_value("6205")
    expect(page.locator("#peaks")).to_contain_text("harmonic 2 of BPFI")
    page.click("summary:text('Report')")
    report = json.loads(zipfile.ZipFile(io.BytesIO(download(page, "text=All pages"))).read("report.json"))
    assert report["verdict"]["fault_label"] == "inner_race"

    # A baseline from the form keeps the correction and the conversation.
    np.save(baseline := tmp_path / "before.npy", simulated().samples)
    page.click("text=Correct these settings")
    page.click("text=A baseline of your own")
    page.set_input_files("[name=baseline]", baseline)
    page.click("button:text('Diagnose again')")
    expect(page.locator("#settings .facts")).to_contain_text(re.compile(r"6205.*before\.npy", re.DOTALL))
    expect(page.locator(".asked")).to_have_text("it should be a 6205 bearing")

    page.click("text=Correct these settings")
    page.click("button:text-is('Delete')")
    expect(page.locator(".drop")).to_be_visible()
    assert not list(served.plant.folder.rglob("*.npy"))


def test_a_stopped_server_loses_no_question_and_a_restart_no_conversation(served, visit, files):
    page = visit(served, served.add(files["outer_race"]))
    ask(page, "<b>what do I do?</b>")
    expect(page.locator(".answer")).to_contain_text("Replace the bearing")
    settled(page)
    assert page.evaluate("scrollY") == 0
    served.stop()
    page.mouse.wheel(0, 5000)
    ask(page, "how bad is it?")
    expect(page.locator("#asking .error")).to_be_in_viewport()
    expect(page.locator("[name=question]")).to_have_value("how bad is it?")

    served.start()
    page.reload()
    expect(page.locator("#verdict h2")).to_have_text("Outer race defect")
    expect(page.locator(".asked")).to_have_text("<b>what do I do?</b>")
    page.locator(".answer .claim").first.press("Enter")
    expect(page.locator("dialog")).to_contain_text("outer race defect")


def test_the_scope_works_by_keyboard_and_its_address_keeps_it(served_demo, visit):
    page = visit(served_demo)
    page.keyboard.press("/")
    page.keyboard.type("p101")
    expect(page.locator(".machines tbody tr")).to_have_count(1)
    page.press(".machines tbody a", "Enter")
    expect(page.locator(".trends .js-plotly-plot").first).to_be_visible()
    page.press("text=See the spectra", "Enter")
    page.press("#peaks button >> nth=0", "Enter")
    expect(page.locator(".readout")).to_contain_text("BPFO")
    page.press("[name=frequency]:checked", "ArrowRight")
    expect(page.locator(".readout")).to_contain_text("CPM")
    page.press("#spectrum .plot", "+")
    page.wait_for_url(re.compile("to_hz"))

    page.reload()
    expect(page.locator("#spectrum")).to_contain_text(re.compile(r"Reset zoom.*Cursor", re.DOTALL))
    expect(page.locator("#spectrum .xtitle")).to_have_text("Frequency (CPM)")
    latest = page.url
    page.keyboard.press("[")
    expect(page.locator("text=Later")).to_be_visible()
    assert page.url != latest and "frequency=CPM" in page.url
    page.check("[value=waterfall]")
    expect(page.locator("#spectrum .scatterlayer .trace")).to_have_count(9)
    page.check("[value=earlier]")
    expect(page.locator("#spectrum .legend button", has_text=re.compile(r"^\d+ \w+ \d{4}$"))).to_have_count(3)
    page.check("[name=shap]")
    expect(page.locator("#spectrum .legend")).to_contain_text("SHAP")
    expect(page.locator(".share").first).to_be_attached()


def test_a_cursor_keeps_its_frequency_and_a_click_on_a_flank_finds_the_peak(served, visit, files):
    page = visit(served, served.add(files["outer_race"]) + "?view=envelope&from_hz=0&to_hz=400")
    settled(page)
    bpfo_hz = BEARING.bpfo * RPM / 60
    type_in(page, "[name=cursor]", f"{2 * bpfo_hz:.1f}")
    page.check("[value=orders]")
    expect(page.locator("#spectrum .xtitle")).to_contain_text("orders")
    expect(page.locator(".readout")).to_contain_text("harmonic 2 of BPFO")
    page.locator("#spectrum").scroll_into_view_if_needed()
    area = page.locator("#spectrum .nsewdrag").bounding_box()
    page.mouse.click(area["x"] + area["width"] * bpfo_hz / 400 + 4, area["y"] + area["height"] / 2, delay=200)
    expect(page.locator(".readout")).to_contain_text(re.compile(r"·\s+BPFO\s*$"))


def test_inches_reach_the_list_the_charts_and_the_limits(served, visit, files):
    reading = served.add(files["outer_race"])
    page, velocity = visit(served, f"{reading}?view=velocity"), served.plant.asset("P-1").points[0].velocity_mm_s

    def tallest():
        settled(page)
        return page.locator("#spectrum .plot").evaluate("plot => Math.max(...plot.data[0].y)")

    metric = tallest()
    with page.expect_navigation():
        page.select_option("#units", "inch")
    assert tallest() == pytest.approx(metric / 25.4, rel=1e-4) and "mm/s" not in page.inner_text("main")
    ask(page, "how much is 0.15 ips in metric?")
    expect(page.locator(".answer")).to_contain_text("3.81 mm/s")
    page.goto("/")
    assert float(page.inner_text("td.number")) == pytest.approx(velocity / 25.4, rel=0.01)
    page.goto("/setup?name=P-1&template=motor")
    page.get_by_label("Alert (in/s RMS)").fill("0,2")
    page.get_by_label("Danger (in/s RMS)").fill("0.4")
    page.click("text=Save the machine")
    expect(page.locator("h1")).to_have_text("P-1")
    assert served.plant.readings("P-1")[0].limits == pytest.approx({"alert": 5.08, "danger": 10.16})


def test_a_file_that_a_manifest_lacks_is_supplied_on_its_page(served, visit, files, tmp_path):
    first, second = files["healthy"], files["outer_race"]
    (manifest := tmp_path / "manifest.csv").write_text(
        f"file,asset,date\n{first.name},P-1,2026-01-05\n{second.name},P-1,2026-02-05\n"
    )
    page = visit(served, served.upload(manifest, first))
    settled(page)
    with page.expect_file_chooser() as chooser:
        page.click(".error >> text=Choose it")
    chooser.value.set_files(second)
    expect(page.locator(".file h2")).to_contain_text("2 rows to add")
    page.click("text=Add and diagnose")
    expect(page.locator("h1")).to_have_text("P-1")
    assert len(served.plant.rounds("P-1")) == 2


def test_a_machine_is_set_up_from_a_template_with_no_toml(served, visit):
    page = visit(served, "/setup")
    page.click("text=Belt-driven fan")
    fields = {"name": "F-1", "rpm": "1500", "shafts.2.ratio": "120/200", "bearings.3.designation": "62O5"}
    for name, value in fields.items():
        page.fill(f"[name='{name}']", value)
    page.click("text=Add a gear")
    page.click("[aria-label='Remove this gear']")
    page.click("text=Save the machine")
    expect(page.locator("[name='bearings.3.designation'] + .error")).to_be_visible()
    type_in(page, "[name='bearings.3.designation']", "6205")
    page.keyboard.press("Tab")
    expect(page.locator("#preview")).to_contain_text(re.compile(r"fan 1×\s*15 Hz"))
    page.click("text=Save the machine")
    expect(page.locator("h1")).to_have_text("F-1")
    expect(page.locator(".housings")).to_contain_text("fan DE 6205")


def test_no_page_overflows_a_phone_and_names_stay_text(served_demo, visit, files, tmp_path):
    served, plant = served_demo, served_demo.plant
    odd_reading = served.add(files["outer_race"], asset=ODD_NAME, **{"files.1.point": ODD_NAME})
    plant.record(ODD_NAME, "comment", ODD_NAME, by=ODD_NAME)
    (failed,) = plant.add([Row(tmp_path, {"file": f"{'long' * 30}.csv", "asset": ODD_NAME})]).sources
    gearbox = plant.asset("G-301 Conveyor drive")
    addresses = [
        "/",
        "/review",
        "/work",
        "/add",
        served.upload(*files.values()),
        "/setup",
        "/setup?template=gearbox",
        "/nothing",
    ]
    addresses += [f"/machine?name={quote(name, safe='')}" for name in (ODD_NAME, gearbox.name)]
    addresses += [odd_reading, f"/readings/{gearbox.points[0].reading}?sidebands=1", f"/sources/{failed}"]
    page = visit(served, width=390)
    for address in addresses:
        page.goto(address)
        settled(page)
        page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, address
        assert page.locator("main img").count() == 0, address
    page.click("#toggle-assistant")
    page.click("#starters button >> nth=0")
    expect(page.locator(".answer")).to_be_in_viewport()
    assert page.evaluate("log.scrollWidth <= log.clientWidth && document.documentElement.scrollWidth <= 390")


@in_one_browser
def test_the_lora_reporter_words_the_verdict(served, visit, files):
    page = visit(served, served.add(files["outer_race"]))
    page.select_option("[name=writer]", "lora")
    ask(page, "What is wrong?")
    expect(page.locator(".answer .tag")).to_have_text("lora", timeout=300_000)


@in_one_browser
def test_ollamas_models_are_offered_and_their_prose_follows_the_facts(serve, visit, files, llm):
    served = serve(writer=Writer(llm=llm))
    page = visit(served, served.add(files["outer_race"]))
    page.select_option("[name=writer]", label=f"{llm.name} (Ollama)")
    with page.expect_response(re.compile("/assistant/prose"), timeout=300_000) as prose:
        ask(page, "What is wrong?")
        expect(page.locator(".answer")).to_contain_text("outer race defect")
    assert prose.value.ok and "written without it" not in prose.value.json()["html"]
    expect(page.locator(".answer")).to_have_count(1)


def test_another_reading_of_a_question_is_a_click_away(served, visit):
    page = visit(served)
    ask(page, "zorp quux kurtosis gribble?")
    page.wait_for_selector(".alternatives")
    page.click(".alternatives button:text('General knowledge')")
    expect(page.locator(".answer").last.locator(".note").first).to_have_text("General knowledge")


def test_a_repair_from_the_chat_reaches_the_page_after_a_yes(served, visit, tmp_path):
    np.save(tmp_path / "motor.npy", simulated("inner_race").samples)
    cells = {"file": "motor.npy", "asset": "M-1", "date": "2026-01-05", "rate_hz": RATE, "rpm": RPM, "bearing": "6205"}
    served.plant.add([Row(tmp_path, {name: str(cell) for name, cell in cells.items()})])
    page = visit(served)
    expect(page.locator("main")).to_contain_text("Inner race")
    ask(page, "M-1 was repaired yesterday, close it out")
    page.click(".alternatives button:text('Yes')")
    expect(page.locator("main")).not_to_contain_text("Inner race")
    expect(page.locator(".answer").last).to_contain_text("Recorded: a repair")
