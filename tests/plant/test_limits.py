"""A user's own limits on trended measures."""

import json

import pytest
from helpers import RATE

from vibdoc.core.errors import VibdocError
from vibdoc.plant.limits import from_history, level_typed
from vibdoc.plant.records import State

H = "healthy"


def test_a_limit_on_any_measure_opens_a_finding_that_only_that_measure_clears(cli, route):
    route.add(route.months(H, H, point="MDE") + route.months(H, H, point="PDE"))
    level = route.plant.readings("P-1", "PDE")[-1].indicators["high_frequency"]
    for file in route.folder.glob("*.npy"):
        file.unlink()
    limit = ("plant", "limits", route.out, "P-1", "High frequency", "--point", "pump DE")
    assert cli(*limit, "--alert", level / 2, "--danger", level * 2)[0] == 0
    (finding,) = route.plant.findings()
    assert (finding.point, finding.severity) == ("PDE", "moderate") and "your alert limit" in finding.reason
    (trend,) = (each for each in route.plant.trends("P-1", "PDE") if each.indicator == "high_frequency")
    assert trend.alert == pytest.approx(level / 2)
    (meter := route.folder / "m.csv").write_text(
        "asset,point,date,velocity_mm_s\nP-1,PDE,2024-03-05,1\nP-1,PDE,2024-04-05,1"
    )
    route.plant.add(meter)
    assert route.asset().state == State.ALARM
    assert cli(*limit, "--remove")[0] == 0 and not route.plant.findings(closed=True)


def test_the_most_particular_limit_holds(route):
    (assets := route.folder / "assets.csv").write_text("asset,type\nP-1,Feed\nP-2,Feed\nP-3,Other")
    route.plant.import_list(assets)
    lines = [f"P-{n},{point},2024-01-05,2" for n in (1, 2, 3) for point in ("MDE", "PDE")]
    (meter := route.folder / "m.csv").write_text("\n".join(["asset,point,date,velocity_mm_s", *lines]))
    route.plant.add(meter)

    both = {"MDE", "PDE"}

    def alarms():
        return {each.asset: (each.point, *each.heard_at) for each in route.plant.findings() if each.label.is_alarm}

    route.plant.set_limit("P-1", "velocity", alert=1.5, for_type=True)
    assert {name: set(points) for name, points in alarms().items()} == {"P-1": both, "P-2": both}
    route.plant.set_limit("P-2", "velocity", alert=3)
    route.plant.set_limit("P-1", "velocity", alert=3, point="MDE")
    assert alarms() == {"P-1": ("PDE",)}
    for wrong in ({"alert": 3, "danger": 2}, {"alert": 0}, {"alert": 1, "point": "FDE"}):
        with pytest.raises(VibdocError):
            route.plant.set_limit("P-1", "velocity", **wrong)


def test_limits_are_offered_from_the_sound_history(cli, route):
    def add(*levels, start=1):
        lines = [f"P-1,MDE,2024-{month:02}-05,{level}" for month, level in enumerate(levels, start)]
        (meter := route.folder / f"{start}.csv").write_text("\n".join(["asset,point,date,velocity_mm_s", *lines]))
        route.plant.add(meter)

    add(0.5, 0.52, 0.48, 0.5, 0.51)
    assert not route.plant.suggested_limits("P-1")
    add(0.49, 20, start=6)
    assert [(each.alert, each.danger) for each in route.plant.suggested_limits("P-1")] == [(0.8, 1.2)]
    assert "0.8" in cli("plant", "limits", route.out, "P-1")[1] and not route.plant.limits("P-1")
    cli("plant", "limits", route.out, "P-1", "velocity", "--from-history")
    assert route.plant.limits("P-1") == route.plant.suggested_limits("P-1")


def test_a_sensors_temperature_is_trended_and_alarms_only_at_a_limit(route):
    rows = []
    for month, degrees in enumerate((20, 21, 19, 20, 22, 20, 60, 62, 61), start=1):
        (route.folder / f"{month}.json").write_text(json.dumps({"velocity_rms_mm_s": 1, "temperature": degrees}))
        rows.append({"file": f"{month}.json", "asset": "P-1", "point": "MDE", "time": f"2024-{month:02}-05"})
    assert not route.plant.add(route.manifest(rows[:6])).errors
    offered = {each.measure: (each.alert, each.danger) for each in route.plant.suggested_limits("P-1")}
    route.plant.add(route.manifest(rows))
    assert offered["temperature"] == (30, 40) and [each.label for each in route.plant.findings()] == ["watch"]
    assert route.plant.trends("P-1")[-1].values[-1] == 61
    route.plant.set_limit("P-1", "temperature", alert=50)
    assert [(each.since.month, each.reason[:18]) for each in route.plant.findings()] == [(7, "Temperature: 61 °C")]


@pytest.mark.parametrize(
    ("heading", "cell"),
    [("temperature", "60"), ("Bearing Temp. (°F)", "140"), ("Temp", "140 °F"), ("Temperatur in °C", "60,0")],
)
def test_a_manifests_temperature_is_trended_with_a_file_or_with_overall_values(route, heading, cell):
    rows = [
        route.months(H)[0] | {"velocity_mm_s": ""},
        {"asset": "P-1", "point": "PDE", "time": "2024-01-05", "velocity_mm_s": 1},
    ]
    added = route.add([row | {"Ambient temp": 20, heading: cell} for row in rows])
    assert added.notes == ("These columns are not used: Ambient temp.",) and not added.errors
    assert [each.indicators["temperature"] for each in route.plant.readings("P-1")] == [60, 60]
    assert all(route.plant.examine(each) for each in route.plant.readings("P-1"))


def test_a_meters_displacement_is_trended_and_can_have_a_limit(route):
    (meter := route.folder / "m.csv").write_text("asset,point,date,Displacement (mils)\nT-1,DE,2024-01-05,2")
    route.plant.add(meter)
    route.plant.set_limit("T-1", "displacement", alert=45)
    assert "50.8 µm, above your alert limit" in route.plant.findings()[0].reason


@pytest.mark.parametrize(
    ("text", "measure", "level"),
    [
        ("4,5", "velocity", 4.5),
        ("0.3 ips pk", "velocity", 5.388),
        ("2 mils", "displacement", 50.8),
        ("176 F", "temperature", 80),
        ("4 gE", "envelope", 4),
    ],
)
def test_a_level_may_be_typed_with_its_unit(text, measure, level):
    assert level_typed(text, measure) == level
    with pytest.raises(VibdocError):
        level_typed("3 bar", measure)


def test_a_passed_limit_shows_in_the_reading_its_examination_and_its_report(cli, route):
    route.plant.set_machine("P-1")
    route.plant.set_limit("P-1", "temperature", alert=85, danger=95)
    route.plant.set_limit("P-1", "acceleration", danger=0.01)
    route.manifest([row | {"temperature": 104} for row in route.months("outer_race", point="MDE")])
    assert cli("batch", route.folder, "--out", route.out, *route.flags)[0] == 0
    (reading,), expected = route.plant.readings("P-1"), {("outer_race", "severe"), ("overheating", "severe")}
    for findings in (reading.findings, route.plant.findings(), route.plant.examine(reading).findings):
        assert {(each.label, each.severity) for each in findings} == expected
    assert "above your danger limit" in (route.out / reading.source.report).read_text(encoding="utf-8")
    assert {each.measure for each in route.plant.findings()} == {"", "temperature"}
    assert "104" in cli("plant", "history", route.out, "P-1")[1]
    route.plant.set_limit("P-1", "temperature", alert=110)
    assert [each.label for each in route.plant.readings("P-1")[0].findings] == ["outer_race"]


def test_a_temperature_by_itself_is_watched_when_hot_and_clears_no_vibration(route):
    rows = ["P-1,MDE,2024-01-05,9,", "P-1,MDE,2024-02-05,,60", "P-1,MDE,2024-03-05,,60", "P-2,MDE,2024-03-05,,118"]
    (meter := route.folder / "m.csv").write_text("\n".join(["asset,point,date,velocity_mm_s,temp", *rows]))
    assert not route.plant.add(meter).errors
    assert {each.asset: each.label for each in route.plant.findings()} == {"P-1": "abnormal", "P-2": "watch"}
    assert route.plant.examine(route.plant.readings("P-2")[0]).verdict.fault_label == "watch"
    route.plant.set_limit("P-2", "temperature", alert=80, point=route.plant.readings("P-2")[0].point)
    assert [each.label for each in route.plant.findings("P-2")] == ["overheating"]


@pytest.mark.parametrize(
    ("usual", "now", "found"),
    [(54, 149, ("overheating", "severe")), (140, 149, ("watch", "minor")), (54, 850, ("watch", "minor"))],
)
def test_a_bearing_that_has_got_too_hot_for_its_grease_is_an_alarm_with_no_limit(route, usual, now, found):
    rows = [f"P-1,MDE,2024-0{month}-05,1.2,{degrees}" for month, degrees in enumerate((usual, usual, now), 1)]
    (meter := route.folder / "m.csv").write_text("\n".join(["asset,point,date,velocity_mm_s,temp", *rows]))
    route.plant.add(meter)
    assert [(each.label, each.severity) for each in route.plant.findings()] == [found]


def test_an_envelope_beside_a_waveform_is_trended_and_held_to_its_limit(route):
    route.plant.set_machine("P-1")
    route.plant.set_limit("P-1", "envelope", alert=4)
    rows = route.months("healthy", "healthy", point="MDE")
    rows = [row | {"Env (gE)": level, "velocity_mm_s": 9} for row, level in zip(rows, (1.5, 6), strict=True)]
    assert route.add(rows).notes == ("These columns are not used: velocity_mm_s.",)
    stated = {"fs": RATE, "unit": "g", "x_envelope_gE": 7, "y_envelope_gE": 2}
    axes = {axis: route.samples("healthy")[:RATE].tolist() for axis in "xy"}
    (route.folder / "m.json").write_text(json.dumps(stated | axes))
    route.add([{"file": "m.json", "asset": "P-1", "point": "PDE", "time": "2024-02-05 09:00"}], "more.csv")
    trends = {each.point: each.values for each in route.plant.trends("P-1") if each.indicator == "envelope"}
    assert trends == {"MDE": (1.5, 6), "PDE x": (7,), "PDE y": (2,)}
    assert "above your alert limit of 4" in route.plant.readings("P-1", "MDE")[-1].findings[0].reason


def test_one_hot_reading_does_not_raise_the_limit_that_is_offered():
    assert from_history("temperature", "MDE", [60, 61, 62, 60, 61, 62, 99]).alert == 71


@pytest.mark.parametrize("velocity", ["", "1.2"])
def test_a_bearing_far_above_its_own_temperature_is_watched_with_no_limit(route, velocity):
    rows = [f"P-1,MDE,2024-0{month}-05,{velocity},{degrees}" for month, degrees in enumerate((50, 53, 61, 72, 86), 1)]
    (meter := route.folder / "m.csv").write_text("\n".join(["asset,point,date,velocity_mm_s,temp", *rows]))
    route.plant.add(meter)
    *earlier, last = route.plant.readings("P-1")
    assert (
        not any(each.findings[0].is_flagged for each in earlier)
        and "above its baseline of 57" in last.findings[0].reason
    )
    for findings in (route.plant.findings(), route.plant.examine(last).findings):
        assert [(each.label, each.suspect) for each in findings] == [("watch", "overheating")]
