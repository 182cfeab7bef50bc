"""Findings in a real plant: calls, work, numbers, and what each interface shows."""

import csv
import io
import json
import zipfile
from datetime import datetime, timedelta

import numpy as np
import pytest
from helpers import RATE, ROOT, RPM

from vibdoc.core.errors import VibdocError
from vibdoc.plant.events import label_found
from vibdoc.plant.plant import Plant
from vibdoc.plant.records import State
from vibdoc.tools.query import query_plant

H, OUTER, INNER = "healthy", "outer_race", "inner_race"
ORDERS = {  # as release 0.3.0 numbered them
    ("Pump 1", OUTER): "WO-19653EDD",
    ("Pump 1", INNER): "WO-DAC21F45",
    ("Pump 3", OUTER): "WO-AFD5D1CF",
}
LIMITS = "alarms = { alert_mm_s = 4.5, danger_mm_s = 7.1 }"


def meter(route, *levels, start=1, point="MDE"):
    """A velocity a month, with no file."""
    lines = [f"P-1,{point},2024-{month:02}-05,{level},fan.toml" for month, level in enumerate(levels, start)]
    (route.folder / "fan.toml").write_text(LIMITS)
    (file := route.folder / f"meter-{point}-{start}.csv").write_text(
        "\n".join(["asset,point,date,velocity_mm_s,machine", *lines])
    )
    assert not route.plant.add(file).errors


def with_line(route, month, mm_s, order=1, **cells):
    """A sound recording, and a line at an order of the shaft."""
    row, hz = route.row(H, month, point="MDE", **cells), order * RPM / 60
    samples = np.load(route.folder / row["file"])
    peak_g = mm_s * np.sqrt(2) * 2 * np.pi * hz / 9810
    np.save(route.folder / row["file"], samples + peak_g * np.sin(2 * np.pi * hz * np.arange(len(samples)) / RATE))
    return row


def findings_json(cli, route, *flags):
    return json.loads(cli("plant", "findings", route.out, "--json", *flags)[1])


def test_every_interface_gives_the_same_findings(cli, route):
    route.add(route.months(H, OUTER, OUTER, point="MDE") + route.months(H, H, INNER, point="PDE"))
    assert cli("plant", "event", route.out, "P-1", "add", "--found", "pipe strain", "--severity", "minor")[0] == 0
    (status,) = json.loads(cli("plant", "status", route.out, "--json")[1])
    lists = (
        findings_json(cli, route),
        [status, *status["further_findings"]],
        json.loads(cli("plant", "export", route.out, "--json")[1]),
    )
    keys = ("number", "fault_label", "severity", "point", "since", "due", "late", "stage")
    first, *others = (sorted([each[key] for key in keys] for each in listed) for listed in lists)
    assert {each[1] for each in first} == {OUTER, INNER, "pipe strain"} and others == [first, first]
    said = " ".join(each.text for each in query_plant.func(route.out, "work").statements)
    assert all(number in said and number in cli("plant", "findings", route.out)[1] for number, *_ in first)


def test_work_is_due_from_the_first_reading_and_then_late(cli, route):
    meter(route, 5, 5, 5)
    (on_time,), (late,) = (route.plant.work_orders(now=datetime(2024, 1, day)) for day in (19, 20))
    assert (on_time.due, on_time.late, late.late) == (datetime(2024, 1, 19), False, True)
    assert on_time.task.endswith("by 2024-01-19.") and late.task.endswith("as it was moderate on 2024-01-05.")
    assert "late" in cli("plant", "status", route.out)[1]


def test_an_alarm_and_its_forecast_go_on_when_waveforms_follow_overall_values(route):
    meter(route, 0.8, 0.8, 0.8, 0.8, 1.5, 2.1, 2.6, 3.0)
    (before,) = route.plant.findings()
    route.add([with_line(route, month, level, machine="fan.toml") for month, level in ((9, 3.3), (10, 3.7))])
    (after,) = route.plant.findings()
    assert after.number == before.number and route.asset().state == State.ALARM and route.asset().forecast
    assert after.last_shown.month == 10 and not any(each.in_baseline for each in route.plant.readings("P-1")[-2:])


def test_a_bad_repair_fails_against_the_sound_machine_and_never_becomes_its_baseline(cli, route):
    route.add(route.months(H, H, H, OUTER, point="MDE"))
    route.plant.record("P-1", "repair", time=datetime(2024, 4, 20))
    route.add([with_line(route, month, 4, order=2) for month in (5, 6)], "after.csv")
    left, repaired = route.plant.findings(closed=True)
    assert (repaired.label, repaired.stage, left.is_open, route.asset().state) == (OUTER, "failed", True, State.ALARM)
    assert repaired.repairs[0].after["velocity"] > 3 * repaired.repairs[0].sound["velocity"]
    assert "The repair on 2024-04-20 failed" in cli("plant", "status", route.out)[1]
    assert not any(each.in_baseline for each in route.plant.readings("P-1")[-2:])


def test_work_is_planned_done_and_verified(cli, route):
    route.add(route.months(H, OUTER, point="MDE"))
    (finding,) = findings_json(cli, route)
    event = ("plant", "event", route.out, "P-1")
    cli(*event, "plan", "--finding", finding["number"][3:].lower(), "--order", "4711", "--due", "2099-03-01")
    (order,) = csv.DictReader(io.StringIO(cli("plant", "export", route.out)[1]))
    assert (order["stage"], order["order"], order["due"][:10]) == ("planned", "4711", "2099-03-01")
    assert cli(*event, "repair", "--point", order["component"], "--time", "2024-02-20")[0] == 0
    assert [each["stage"] for each in findings_json(cli, route)] == ["done"] and not route.plant.work_orders()
    route.add([route.row(H, 3, point="MDE")], "march.csv")
    (closed,) = findings_json(cli, route, "--all")
    assert (closed["number"], closed["stage"], closed["order"]) == (finding["number"], "verified", "4711")
    assert not findings_json(cli, route) and route.asset().state == State.OK


@pytest.mark.parametrize(
    "said",
    [
        {"kind": "acknowledge"},
        {"kind": "call", "found": H},
        {"kind": "inspection", "found": "unbalance", "severity": "severe"},
        {"kind": "add", "found": "pipe strain"},
        {"kind": "plan", "order": "7", "due": datetime(2099, 1, 1)},
        {"kind": "repair", "time": datetime(2024, 5, 20)},
        {"kind": "baseline", "time": datetime(2024, 5, 1)},
    ],
    ids=lambda said: said["kind"],
)
def test_an_event_and_its_removal_leave_no_trace(route, said):
    def state():
        return route.asset(), [(each.number, each) for each in route.plant.findings(closed=True)]

    meter(route, 1, 1, 1, 5, 5, 5, 5, 5)
    before, event = state(), route.plant.record("P-1", **said)
    assert state() != before
    route.plant.forget("P-1", event=event.id)
    assert state() == before


def test_a_machine_with_no_readings_takes_a_finding_and_outlasts_it(route):
    route.plant.set_machine("P-1", area="Hall")
    added = route.plant.record("P-1", "add", found="looseness")
    assert route.asset().state == State.ALARM
    route.plant.forget("P-1", event=added.id)
    assert route.asset().state == State.UNKNOWN


def test_rounds_that_come_one_by_one_give_what_all_at_once_give(route, other_route):
    levels = (1, 1, 5, 5, 1, 5, 8, 8, 1, 1, 5)
    meter(other_route, *levels)
    for month in (*range(4, 12), 1, 3, 2):
        meter(route, levels[month - 1], start=month)
    assert route.plant.findings(closed=True) == other_route.plant.findings(closed=True) != []


def test_a_call_survives_a_new_judgement_and_a_rename(route):
    meter(route, 5, 5)
    (finding,) = route.plant.findings()
    route.plant.record("P-1", "call", "bump test", by="AB", finding=finding.number, found="resonance")
    for limits in ("alert_mm_s = 4", "alert_mm_s = 40", "alert_mm_s = 4"):
        route.plant.set_machine("P-1", f"alarms = {{ {limits} }}")
        assert [each.label for each in route.plant.findings()] == ["resonance"]
    route.plant.rename("P-1", "Feed pump")
    (after,) = route.plant.findings()
    assert (after.number, after.history[-1].by, after.history[-1].note) == (finding.number, "AB", "bump test")


def test_a_dismissal_says_nothing_of_a_reading_that_is_uploaded_after_it(route):
    meter(route, 5)
    route.plant.record("P-1", "call", found=H)
    meter(route, 5.2, start=2)
    assert route.asset().state == State.PARTIAL and not route.plant.findings()
    meter(route, 9, start=3)
    assert (route.asset().state, route.asset().new) == (State.ALARM, True)


def test_a_machine_that_has_always_run_like_that(route):
    meter(route, 5, 5)
    route.plant.record("P-1", "baseline", "since it was built")
    meter(route, 5.1, 4.9, start=3)
    assert not route.plant.findings()
    meter(route, 8.5, start=5)
    assert route.asset().state == State.ALARM


@pytest.mark.parametrize(
    ("said", "message"),
    [
        ({"found": "outer_rase"}, "Did you mean outer_race"),
        ({"found": "stopped"}, "how a reading went"),
        ({"severity": "awful"}, "no severity"),
        ({"severity": "minor"}, "several findings"),
        ({"found": H, "finding": "WO-1"}, "no finding WO-1"),
        ({"found": H, "severity": "minor"}, "has no severity"),
        ({}, "A call needs"),
    ],
)
def test_a_call_that_is_unclear_is_refused_whole(route, said, message):
    meter(route, 5)
    route.plant.record("P-1", "add", found=OUTER, point="MDE")
    route.plant.record("P-1", "add", found="unbalance")
    before = route.plant.findings(), route.plant.events()
    with pytest.raises(VibdocError, match=message):
        route.plant.record("P-1", "call", **said)
    assert (route.plant.findings(), route.plant.events()) == before


def test_two_recordings_of_a_point_a_minute_apart_are_one_round(route):
    route.add([route.row(H, month, minute=minute, point="MDE") for month in (1, 2) for minute in (0, 1)])
    assert len(route.plant.rounds("P-1")) == 2 and [each.name for each in route.asset().points] == ["MDE"]
    assert route.asset().due.month == 3


def test_a_plant_of_0_3_0_keeps_its_numbers_events_and_acknowledgements(tmp_path):
    zipfile.ZipFile(ROOT / "tests/stored/plant-0.3.0.zip").extractall(tmp_path)  # it holds no recordings
    plant = Plant(tmp_path)
    orders = {(each.asset, each.label): each.number for each in plant.work_orders()}
    assert orders == ORDERS
    assert {each.name: each.new for each in plant.assets()} == {"Pump 1": False, "Pump 2": False, "Pump 3": True}
    assert [each.stage for each in plant.findings("Pump 2", closed=True)] == ["verified"]
    acknowledged, *others = sorted(plant.events(), key=lambda each: each.id)
    assert [each.text for each in others] == ["new bearing", "looked fine"]
    plant.forget("Pump 1", event=acknowledged.id)
    assert plant.asset("Pump 1").new and {each.number for each in plant.work_orders()} == set(ORDERS.values())


@pytest.mark.parametrize(
    ("typed", "label"),
    [
        ("Imbalance", "unbalance"),
        ("outer ring", OUTER),
        ("Outer race defect", OUTER),
        ("no fault", H),
        ("Soft  foot", "soft foot"),
    ],
)
def test_a_cause_is_taken_for_a_label_only_where_it_is_another_form_of_its_name(typed, label):
    assert label_found(typed) == label


def test_a_date_that_is_nearer_than_the_grade_asks_for_says_why(route):
    meter(route, 1.3, 1.3, 1.3, 1.9, 2.8, 4.2)
    (early,) = route.plant.findings(now=datetime(2024, 6, 6))
    (finding,) = route.plant.findings(now=early.due - timedelta(days=10))
    assert (finding.severity, early.priority, finding.priority) == ("minor", 3, 2)
    assert finding.action.endswith(f"by {finding.due:%Y-%m-%d}, as it was heading for its limit on 2024-06-05.")


def test_a_machine_that_is_green_by_a_dismissal_says_so_while_the_fault_shows(route):
    meter(route, 9)
    route.plant.record("P-1", "call", found="healthy", time=datetime(2024, 1, 6))
    assert "(severe), which was dismissed on 2024-01-06" in route.asset().remarks[-1]
    meter(route, 1, start=2)
    assert not route.asset().dismissals


def test_a_repair_that_names_nothing_ends_no_finding_that_readings_cannot_check(route):
    meter(route, 5)
    route.plant.record("P-1", "add", found="pipe strain", severity="minor")
    with pytest.raises(VibdocError, match="no reading can check"):
        route.plant.record("P-1", "repair")
    route.plant.record("P-1", "repair", found="pipe strain")
    assert [each.label for each in route.plant.findings() if each.is_open] == ["abnormal"]
