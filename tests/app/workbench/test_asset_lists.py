"""An asset list, dropped in the workbench."""

import pytest
from playwright.sync_api import expect

from vibdoc.machine.files import read_machine

pytestmark = pytest.mark.xdist_group("workbench")


def test_a_dropped_list_is_checked_corrected_and_imported(served, visit, tmp_path):
    (file := tmp_path / "plant list.csv").write_text(
        "Tag;Service;ABC;Rating\nP-1;<b>Feed</b> pump;A;100\nF-2;Fan;C;10\n"
    )
    page = visit(served)
    page.set_input_files("[name=files]", file)
    expect(page.locator("#counts")).to_contain_text("2 new machines, 0 changed and 0 unchanged. Not used: Rating.")
    page.wait_for_load_state()
    page.get_by_label("Rating is read as").select_option("power_hp")
    expect(page.locator("#columns")).to_contain_text("100 → 74.57 kW")
    assert not served.plant.assets()
    page.click("button:text('Import')")
    expect(page.locator("tbody")).to_contain_text("<b>Feed</b> pump")
    expect(page.locator("h1")).to_have_text("Asset list")
    assert read_machine(served.plant.asset("P-1").machine).power_kw == 74.57
    assert "P-1,<b>Feed</b> pump,,A" in served.client.get("/assets.csv").text


def test_a_list_with_unknown_headings_asks_for_the_names(served, tmp_path):
    address = served.send("/assets", files={"files": ("odd.csv", b"Ref,Zone\nBig pump,Hall\n")})["go"]
    assert "No column names the machines" in served.client.get(address).text
    assert address in served.client.get("/assets").text
    fields = {"columns.1.heading": "Ref", "columns.1.shown": "unused", "columns.1.meaning": "asset"}
    assert served.send(address, fields) == {"go": "/assets"} and served.plant.asset("Big pump").area == "Hall"
    assert "holds no machines" in served.send("/assets", files={"files": ("empty.csv", b"Asset\n")})["error"]
