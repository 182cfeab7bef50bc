"""Acknowledgements, work orders, exports and webhooks."""

import csv
import io
import json
from datetime import datetime

import pytest

from vibdoc.recordings.manifest import read_manifest

H, OUTER, INNER = "healthy", "outer_race", "inner_race"


def test_status_as_json(cli, route):
    route.add(route.months(H, OUTER, OUTER, point="MDE") + route.months(H, H, asset="A-1"))
    first, second = json.loads(cli("plant", "status", route.out, "--json")[1])
    fixed = ("asset", "fault_label", "point", "since", "last_measured", "further_findings")
    assert [first[name] for name in fixed] == ["P-1", OUTER, "MDE", "2024-02-05T09:00:00", "2024-03-05T09:00:00", []]
    assert (second["fault_label"], second["severity"], second["since"], second["days_to_limit"]) == (
        H,
        "none",
        None,
        None,
    )
    assert "Did you mean P-1?" in cli("plant", "history", route.out, "P1")[2]


def test_an_acknowledged_alarm_is_new_again_when_it_gets_worse(cli, route):
    route.add([route.row(OUTER, 1, gain=0.2)])
    assert route.asset().new
    assert cli("plant", "event", route.out, "P-1", "acknowledge", "seen", "--by", "AB")[0] == 0
    route.add([route.row(OUTER, 2, gain=0.2)], "same.csv")
    assert not route.asset().new and "acknowledge: seen: AB" in cli("plant", "history", route.out, "P-1")[1]
    route.add([route.row(OUTER, 3, gain=40)], "worse.csv")
    assert route.asset().new


def test_a_work_order_lasts_from_the_finding_to_the_repair(cli, route):
    route.add(route.months(H, OUTER, asset="=P-1", point="MDE"))
    (order,) = csv.DictReader(io.StringIO(cli("plant", "export", route.out)[1]))
    assert (order["asset"], order["point"], order["parts"]) == ("'=P-1", "MDE", "bearing 6205")
    assert "bearing" in order["task"] and "mm/s" in order["evidence"] and order["priority"] in "123"
    route.add([route.row(OUTER, 3, asset="=P-1", point="MDE")], "march.csv")
    assert [each["number"] for each in json.loads(cli("plant", "export", route.out, "--json")[1])] == [order["number"]]
    cli("plant", "event", route.out, "=P-1", "repair")
    assert not route.plant.work_orders()


def test_what_was_found_becomes_a_manifest_for_training(cli, route, tmp_path):
    rows = route.months(H, OUTER, OUTER, point="MDE") + route.months(H, H, H, point="PDE")
    route.add(rows)
    event = ("plant", "event", route.out, "P-1")
    assert "is no label" in cli(*event, "repair", "--found", "rust")[2]
    cli(*event, "inspection", "--found", "healthy", "--point", "PDE", "--time", "2024-03-10")
    cli(*event, "repair", "--found", "Inner race", "--time", "2024-03-11")
    cli("plant", "export", route.out, "training", "--out", tmp_path / "found.csv")
    found = [(row.path(), row.cells["label"], row.value("rpm")) for row in read_manifest(tmp_path / "found.csv")]
    assert found == [(route.folder / rows[5]["file"], H, 1480), (route.folder / rows[2]["file"], INNER, 1480)]


def test_a_webhook_hears_once_of_each_new_or_worse_alarm(cli, route, hook):
    def batch(*rows):
        arguments = ("--out", route.out, "--verdicts-only", "--webhook", hook.url, *route.flags)
        code, _, errors = cli("batch", route.manifest(rows), *arguments)
        return code, len(hook.messages), "secret" in errors

    hook.code = 500
    assert batch(route.row(OUTER, 1, gain=0.2), route.row(H, 1, asset="P-2")) == (1, 0, False)
    hook.code = 200
    assert batch(route.row(OUTER, 2, gain=0.2)) == (0, 1, False)
    assert batch(route.row(OUTER, 3, gain=0.2)) == (0, 1, False)
    assert batch(route.row(OUTER, 4, gain=40)) == (0, 2, False)
    assert (hook.messages[1]["asset"], hook.messages[1]["severity"]) == ("P-1", "severe")
    assert b"secret" not in (route.out / "plant.sqlite").read_bytes()


def test_a_repair_on_the_day_of_a_finding_comes_after_it(cli, route):
    route.add(route.months(H, OUTER, point="MDE"))
    cli("plant", "event", route.out, "P-1", "repair", "--time", "2024-02-05")
    assert "not been measured since its repair" in route.asset().findings[0].reason


def test_a_repair_in_the_future_hides_no_alarm(cli, route):
    route.add([route.row(OUTER, 1)])
    assert "in the future" in cli("plant", "event", route.out, "P-1", "repair", "--time", "2099-01-20")[2]
    assert route.asset().label == OUTER and not route.plant.events()


def test_a_machine_can_be_listed_before_its_first_round(cli, route):
    assert cli("plant", "describe", route.out, "P-9", "--area", "Hall 2")[0] == 0
    assert [(asset.name, asset.area, asset.state) for asset in route.plant.assets()] == [("P-9", "Hall 2", "unknown")]


@pytest.mark.parametrize("ending", [".csv", ".json"])
def test_an_export_replaces_only_an_earlier_one(cli, route, ending):
    route.add([route.row(OUTER, 1)])
    route.plant.record("P-1", "inspection", found=OUTER, time=datetime(2024, 1, 9))
    out, own = route.folder / f"export{ending}", route.folder / f"own{ending}"
    for what in ("orders", "status", "readings", "events", "training", "orders"):
        assert cli("plant", "export", route.out, what, "--out", out)[0] == 0
    own.write_text(text := "file,asset,point\n1.npy,P-1,MDE\n")
    assert "no earlier export" in cli("plant", "export", route.out, "--out", own)[2] and own.read_text() == text
