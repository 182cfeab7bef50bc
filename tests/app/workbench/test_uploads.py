"""Dropped files and folders go where a batch would put them."""

import json
from datetime import datetime

import pytest
from helpers import RATE, RPM, simulated

from vibdoc.plant.plant import Plant

pytestmark = pytest.mark.xdist_group("workbench")


def message(*axes, **stated):
    samples = simulated().samples[:4096].astype(float).round(4).tolist()
    return json.dumps({"fs": RATE, "rpm": RPM, "unit": "g"} | stated | dict.fromkeys(axes or ["data"], samples))


def dropped(served, files, page=""):
    return served.send(f"/add?asset={page}", files=[("files", each) for each in files.items()])


def added_as_filled_in(served):
    (draft,) = served.bench.drafts.all()
    form = draft.form()
    own = {f"files.{number}.{name}": text for number, each in form["files"].items() for name, text in each.items()}
    return served.send(draft.address, own | {"asset": form["asset"]})


def places(plant):
    return {(each.name, one.point, one.time) for each in plant.assets() for one in plant.readings(each.name)}


def test_an_upload_and_a_batch_place_the_same_folder_alike(served, tmp_path):
    files = {
        "2026-03-14/P-101/MDE/1.json": message(),
        "2026-03-14/P101_PDE_H.json": message("x", "y"),
        "2026-03-14/P-102_MDE.json": message("MDE", "MNDE"),
        "2026-03-14/P-103_MDE_V.json": message(point="PNDE", direction="A"),
        "2026-03-14/export 7.json": message(machine="Kiln drive", point="MDE"),
        f"P-104 {'very ' * 20}long - Motor Inboard Horizontal - 20260315.json": message(),
    }
    batched = Plant(tmp_path / "batched", create=True)
    for plant in (batched, served.plant):
        for name in ("P-101", "P-104"):
            plant.set_machine(name)
    for name, text in files.items():
        (tmp_path / "route" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "route" / name).write_text(text)
    assert not batched.add(tmp_path / "route").errors
    dropped(served, files, page="P-101")
    added_as_filled_in(served)
    assert places(served.plant) == places(batched) and len(places(batched)) == 8
    assert ("P-103", "PNDE axial", datetime(2026, 3, 14)) in places(batched)


def test_a_tag_like_the_plants_own_is_another_machine_and_is_pointed_out(served):
    served.plant.set_machine("P-101")
    address = dropped(served, dict.fromkeys(["P-101/P-101-B.json", "rec_001.json"], message()), page="P-101")["go"]
    assert [own["asset"] for own in served.bench.drafts.all()[0].form()["files"].values()] == ["P-101-B", ""]
    notes = [served.client.get(f"{address}/files/{number}").json()["html"] for number in (1, 2)]
    assert ["would be a new machine. If it is one of these, type that name: P-101" in each for each in notes] == [1, 0]


def test_a_manifest_tells_files_of_one_name_apart_by_their_folders(served):
    rows = [f"{month}\\MDE.json,P-1,MDE,2026-0{month}-05" for month in (1, 2, 3)]
    manifest = "\n".join(["file,asset,point,date", *rows])
    recordings = {month: message(rpm=1000 * month) for month in (1, 2, 3)}
    assert "Drop the folder" in dropped(served, {"list.csv": manifest, "MDE.json": recordings[1]})["error"]
    folder = {"route/list.csv": manifest} | {f"route/{month}/MDE.json": recordings[month] for month in (2, 1)}
    address = dropped(served, folder)["go"]
    served.send(f"{address}/more", files=[("files", ("MDE.json", recordings[3]))])
    served.send(address)
    assert [round(each.rpm, -3) for each in served.plant.readings("P-1")] == [1000, 2000, 3000]


def test_a_meters_log_is_a_manifest_under_any_headings(served):
    served.send(dropped(served, {"pen.csv": "Tag;Position;Date;Vel mm/s;Temp °C\nP-1;MDE;15.06.2026;1,6;50\n"})["go"])
    assert served.plant.readings("P-1")[0].indicators == {"velocity": 1.6, "temperature": 50}


def test_too_many_files_are_refused_with_a_remedy(served):
    assert "in parts" in dropped(served, {f"{number}.csv": "0" for number in range(501)})["error"]


def test_a_folder_that_is_dragged_onto_the_page_keeps_its_subfolders(served, visit, browser, tmp_path):
    if browser.browser_type.name != "chromium":
        pytest.skip("only Chromium can be told to drag a folder")
    served.plant.set_machine("P-101")
    (folder := tmp_path / "Route 2026-03-14/P-101/MDE").mkdir(parents=True)
    (folder / "1.json").write_text(message())
    page = visit(served, "/add")
    page.wait_for_load_state("networkidle")
    mouse = page.context.new_cdp_session(page)
    dragged = {"items": [], "files": [str(folder.parents[1])], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        mouse.send("Input.dispatchDragEvent", {"type": step, "x": 30, "y": 600, "data": dragged})
    page.click("text=Add and diagnose")
    page.wait_for_url("**/readings/*")
    assert places(served.plant) == {("P-101", "MDE", datetime(2026, 3, 14))}


def test_a_form_that_is_sent_before_the_scripts_have_come_waits_for_them(served, visit):
    address, page, held = dropped(served, {"P-1.json": message()})["go"], visit(served), []
    page.route("**/forms.js", lambda request: held.append(request))
    page.goto(address, wait_until="commit")
    page.click("text=Add and diagnose", no_wait_after=True)
    held[0].continue_()
    page.unroute("**/forms.js")
    page.wait_for_url("**/readings/*")
