"""A month of an analyst's work in a browser, from the asset list to the manager's report."""

import re
from datetime import date, timedelta

import pytest
from helpers import simulated
from playwright.sync_api import expect

from vibdoc.simulation.saving import save_recording

pytestmark = pytest.mark.xdist_group("workbench")
MONTH = (date.today().replace(day=1) - timedelta(days=1)).replace(day=1)
ASSETS = """Tag;Description;Area;Criticality;kW;Bearing DE
P-1;Feed pump;Boiler house;A;55;6205
F-2;Exhaust fan;Boiler house;B;30;6205
F-3;Roof fan;Yard;C;30;6205
P-4;Cooling pump;Yard;C;55;6205
"""


def add_round(page, folder, day, faults):
    """Drop one file for each machine, named as a collector names them."""
    files = [folder / f"{asset}_DE_H_{MONTH.replace(day=day)}.csv" for asset in faults]
    for number, (file, own) in enumerate(zip(files, faults.values(), strict=True)):
        save_recording(simulated(*own, seed=10 * day + number), file)
    with page.expect_navigation():  # until it has loaded, since a script sends the files
        page.click(".bar >> text=Add data")
    page.set_input_files("[name=files]", files)
    expect(page.locator(".file .facts")).to_have_count(len(files))
    page.reload()
    page.click("text=Add and diagnose")
    page.wait_for_url(lambda url: "/add" not in url)


def press(page, key):
    page.wait_for_load_state("networkidle")
    page.keyboard.press(key)


def downloaded(page, download, visit_file, menu, link):
    page.click(f"summary:text({menu!r})")
    visit_file.write_bytes(download(page, f"text={link}"))
    opened = page.context.browser.new_page()
    opened.goto(visit_file.as_uri())
    text = opened.inner_text("body")
    opened.close()
    return text


def test_a_months_work(served, visit, download, tmp_path):
    (assets := tmp_path / "assets.csv").write_text(ASSETS)
    page = visit(served)
    page.set_input_files("[name=files]", assets)
    page.click("button:text('Import')")
    expect(page.locator("h1")).to_have_text("Asset list")

    add_round(page, tmp_path, 1, dict.fromkeys(("P-1", "F-2", "F-3", "P-4"), ()))
    page.click(".bar >> text=Review")
    expect(page.locator("h1")).to_have_text("Nothing to review")
    add_round(page, tmp_path, 14, {"P-1": ["outer_race"], "F-2": ["unbalance"], "F-3": ["unbalance"], "P-4": []})

    # The three machines that changed come one after another, each with its evidence.
    page.click(".bar >> text=Review")
    expect(page.locator(".eyebrow")).to_contain_text("1 of 3")
    while page.inner_text("h1") != "P-1":
        with page.expect_navigation():
            press(page, "]")
    expect(page.locator("#spectrum .legend")).to_contain_text("BPFO")
    expect(page.locator("#trend .js-plotly-plot")).to_be_visible()
    page.fill("#review [name=by]", "R. Oak")
    page.keyboard.press("Escape")
    page.keyboard.press("m")
    page.keyboard.type("Loud at 4 mm/s, and dry")
    page.keyboard.press("Escape")
    page.keyboard.press("c")
    expect(page.locator("#done")).to_contain_text(re.compile(r"P-1.*confirmed", re.DOTALL))

    served.stop()
    served.start()
    page.reload()
    expect(page.locator("h1")).to_have_text("F-2")
    press(page, "d")
    expect(page.locator("#done")).to_contain_text(re.compile(r"F-2.*dismissed", re.DOTALL))
    press(page, "u")
    expect(page.locator("h1")).to_have_text("F-2")
    press(page, "m")
    page.keyboard.type("Clean it at the weekend\n")
    expect(page.locator("h1")).to_have_text("F-3")
    press(page, "d")
    expect(page.locator("h1")).to_have_text("Nothing to review")
    assert {each.asset for each in served.plant.findings()} == {"P-1", "F-2"}
    assert {each.by for each in served.plant.events()} == {"R. Oak"}

    # The fan's report has the date that the analyst gave it, and no other.
    (fan,), (pump,) = served.plant.findings("F-2"), served.plant.findings("P-1")
    due = date.today() + timedelta(days=40)
    page.click("text=See the work")
    page.click(f"a:text-is('{fan.number}')")
    page.fill("#plan [name=order]", "4711")
    page.fill("#plan [name=due]", str(due))
    page.click("text=Mark as planned")
    expect(page.locator("#verdict")).to_contain_text("4711")
    page.click(".eyebrow >> text=F-2")
    report = downloaded(page, download, tmp_path / "fan.html", "Report", "One file")
    first_page = report.partition("For the analyst")[0]
    assert f"balance the rotor by {due.day} {due:%B %Y}" in first_page and fan.action not in first_page
    assert re.search(r"Clean it at the weekend\s+R\. Oak", first_page) and "planned as 4711" in first_page

    # In inches, all but the analyst's own words is converted.
    with page.expect_navigation():
        page.select_option("#units", "inch")
    page.goto("/machine?name=P-1")
    expect(page.locator(".trends")).to_contain_text("in/s")
    assert re.findall(r".{0,10}mm/s", page.inner_text("main")) == ["Loud at 4 mm/s"]
    report = downloaded(page, download, tmp_path / "pump.html", "Report", "One file")
    assert "Confirmed: an outer race defect. Loud at 4 mm/s" in report and report.count("mm/s") == 1

    page.click(f"a:text-is('{pump.number}')")
    page.fill("#repair [name=time]", str(MONTH.replace(day=20)))
    page.click("button:text('Record the repair')")
    expect(page.locator("#verdict")).to_contain_text("to be checked")
    add_round(page, tmp_path, 27, {"P-1": []})
    page.click(".bar >> text=Work")
    expect(page.locator("main")).to_contain_text("Repair passed")
    expect(page.locator(".order")).to_have_count(1)

    month = downloaded(page, download, tmp_path / "month.html", "Month's report", f"{MONTH:%B %Y}, HTML")
    assert all(each in month for each in (f"{MONTH:%B %Y}", "Boiler house", "F-2", "P-1")) and "mm/s" not in month
