"""The month's report, from a meter's readings and people's events."""

import io
from datetime import datetime

import pytest
from pypdf import PdfReader

from vibdoc.plant.month import Outcome, month_of

LIMITS = "alarms = { alert_mm_s = 4.5, danger_mm_s = 7.1 }"


def add(route, levels, area=lambda name: "Hall"):
    """`levels` are each machine's velocities, on the 5th of each month from January."""
    lines = [
        f"{name},{area(name)},MDE,2024-{month:02}-05,{level},fan.toml"
        for name, own in levels.items()
        for month, level in enumerate(own, start=1)
    ]
    (route.folder / "fan.toml").write_text(LIMITS)
    (file := route.folder / "meter.csv").write_text("\n".join(["asset,area,point,date,velocity_mm_s,machine", *lines]))
    assert not route.plant.add(file).errors


@pytest.fixture
def plant(route):
    levels = {"sound": [1] * 5, "late": [1, 5, 5, 5, 5], "new": [1, 1, 1, 8, 8], "missed": [1, 1]}
    add(route, levels | {"mended": [1, 1, 5, 1, 1], "botched": [1, 1, 5, 5, 5], "<b>loud": [5] * 5})
    for name in ("mended", "botched"):
        route.plant.record(name, "repair", found="unbalance", time=datetime(2024, 3, 20))
    route.plant.record("<b>loud", "call", found="healthy", time=datetime(2024, 4, 10))
    route.plant.record("sound", "add", found="looseness", severity="minor", time=datetime(2024, 5, 10))
    return route.plant


def test_a_month_is_as_it_stood_then(plant):
    april = month_of(plant, datetime(2024, 4, 15))

    def names(pairs):
        return sorted(finding.asset for finding, _ in pairs)

    assert sorted(name for name, health in april.health.items() if health == "alarm") == ["botched", "late", "new"]
    assert (april.health["missed"], april.health["sound"], april.health_before["mended"]) == (
        "unknown",
        "no fault",
        "unknown",
    )
    assert (names(april.new), names(april.closed)) == (["new"], ["<b>loud", "mended"])
    assert names(april.late) == ["botched", "late", "new"]
    assert {each.asset: april.result_of(repair) for each, repair in april.repairs} == {"mended": True, "botched": False}
    assert (len(april.due), april.missed) == (7, ["missed"])
    assert [(each.asset.name, round(each.days)) for each in april.burdens] == [
        ("late", 86),
        ("botched", 41),
        ("new", 26),
        ("mended", 15),
    ]
    assert april.outcomes == {Outcome.OTHER: 2, Outcome.NONE: 1}
    march = month_of(plant, datetime(2024, 3, 1))
    assert [march.result_of(repair) for _, repair in march.repairs] == [None, None]
    assert month_of(plant, datetime(2024, 5, 1)).outcomes[Outcome.MISSED] == 1


@pytest.mark.parametrize("month", ["2024-04", "April 2024", "04/2024"])
def test_the_report_is_one_file_in_which_names_stay_text(cli, plant, month):
    code, out, _ = cli("plant", "report", plant.folder, "--month", month)
    page = (plant.folder / "months/2024-04.html").read_text()
    assert code == 0 and "2024-04.html" in out and "April 2024" in page and "&lt;b&gt;loud" in page
    assert "<b>loud" not in page and " src=" not in page


def test_a_month_that_has_not_begun_or_a_file_of_ones_own_is_refused(cli, plant, tmp_path):
    assert "has not begun" in cli("plant", "report", plant.folder, "--month", "2099-01")[2]
    (own := tmp_path / "own.html").write_text("mine")
    assert cli("plant", "report", plant.folder, "--out", own)[0] == 2 and own.read_text() == "mine"


def test_a_large_plant_still_takes_two_pages(cli, route, browser, tmp_path):
    kinds = ([1, 5, 5], [1, 1, 8], [5, 5, 1], [1])
    levels = {f"Machine number {n} with a rather long name": kinds[n % 4] for n in range(60)}
    add(route, levels, area=lambda name: f"Area {name.split()[2]}")
    for name in list(levels)[2::4]:
        route.plant.record(name, "repair", found="unbalance", time=datetime(2024, 2, 20))
    for month in ("2024-02", "2024-03"):
        assert cli("plant", "report", route.out, "--month", month, "--out", tmp_path / "march.pdf")[0] == 0
    first, second = (page.extract_text() for page in PdfReader(io.BytesIO((tmp_path / "march.pdf").read_bytes())).pages)
    assert "Late work" in first and "And 6 more" in first and "borne out" in second


def test_a_fault_that_vibdoc_names_only_after_the_call_is_not_to_its_credit(route):
    route.plant.set_machine("A", "")
    route.plant.record("A", "add", found="outer_race", severity="minor", time=datetime(2024, 1, 1))
    route.add([route.row("outer_race", 2, asset="A")])
    (finding,) = route.plant.findings()
    assert finding.called == "outer_race"
    assert month_of(route.plant, datetime(2024, 3, 1)).outcomes == {Outcome.MISSED: 1}


def test_a_dismissed_fault_that_comes_back_is_new_and_no_false_alarm(route):
    add(route, {"fan": [5, 5, 9]})
    route.plant.record("fan", "call", found="healthy", time=datetime(2024, 1, 10))
    february, march = (month_of(route.plant, datetime(2024, month, 1)) for month in (2, 3))
    assert (len(february.new), february.outcomes, february.open_alarms) == (0, {Outcome.NONE: 1}, {})
    assert (len(march.new), march.outcomes, march.open_alarms) == (1, {}, {"severe": 1})
