"""A machine's own limits, in a browser."""

from playwright.sync_api import expect

from vibdoc.plant.limits import Limit


def test_limits_are_set_in_the_unit_that_shows_taken_from_the_history_and_removed(served, visit, tmp_path):
    (assets := tmp_path / "assets.csv").write_text("asset,type\nP-1,Feed\nP-2,Feed")
    rows = [f"{name},MDE,2024-0{month}-05,2,50" for name in ("P-1", "P-2") for month in range(1, 8)]
    (history := tmp_path / "history.csv").write_text("\n".join(["asset,point,date,velocity_mm_s,temperature", *rows]))
    served.plant.import_list(assets), served.plant.add(history)
    page = visit(served, "/machine?name=P-1")
    page.get_by_role("link", name="Limits").click()
    page.select_option("#units", "inch")
    expect(page.locator("#set")).to_contain_text("Alert (in/s RMS)")
    page.select_option("#set [name=type]", "Feed")
    page.fill("[name=alert]", "fast")
    page.get_by_role("button", name="Set the limit").click()
    expect(page.get_by_role("alert")).to_contain_text("is no number")
    page.fill("[name=alert]", "0.05")
    page.get_by_role("button", name="Set the limit").click()
    expect(page.locator("#own")).to_contain_text("the type Feed")
    assert served.plant.limits("P-2") == [Limit("velocity", 1.27, None, type="Feed")] and served.plant.findings("P-2")

    page.select_option("#measure", "temperature")
    expect(page.locator("#offered")).to_contain_text("Temperature at each point")
    page.get_by_role("button", name="Take those of MDE").click()
    expect(page.locator("#own")).to_contain_text("Temperature")
    page.locator("#own tr", has_text="Velocity").get_by_role("button").click()
    expect(page.locator("#own")).not_to_contain_text("Velocity")
    assert served.plant.limits("P-1") == [Limit("temperature", 60, 70, "MDE")] and not served.plant.findings()


def test_the_page_opens_on_what_is_measured_and_finds_it_in_any_of_a_points_readings(served, tmp_path):
    rows = ["asset,point,time,displacement (µm),Env (gE)", "K-1,DE,2024-01-05 09:00,,1", "K-1,DE,2024-01-05 09:01,40,"]
    (history := tmp_path / "history.csv").write_text("\n".join(rows), encoding="utf-8")
    served.plant.add(history)
    assert "peak to peak at each point" in served.client.get("/limits?name=K-1").text
    assert "Envelope at each point" in served.client.get("/limits?name=K-1&measure=envelope").text
