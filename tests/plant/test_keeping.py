"""Nothing is lost or replaced unsaid: reruns, names, the clock, undoing and backups."""

import os
import shutil
import sqlite3
import subprocess
import threading
import zipfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import RATE, RPM, VIBDOC
from nptdms import ChannelObject, TdmsWriter

from vibdoc.agent.chat.conversation import Conversation
from vibdoc.agent.writers import Writer
from vibdoc.core.errors import VibdocError
from vibdoc.plant.batch import job
from vibdoc.plant.batch.run import writing
from vibdoc.plant.naming import Machines
from vibdoc.plant.past import LATEST_READINGS
from vibdoc.plant.plant import Plant
from vibdoc.recordings.places import Guess, guess_place

H, OUTER = "healthy", "outer_race"


def story(plant):
    """All that a plant tells of its machines."""
    return {
        (asset.name, asset.area, asset.label): (
            [(each.number, each) for each in plant.findings(asset.name, closed=True)],
            [(each.time, each.point, each.label) for each in plant.readings(asset.name)],
            plant.events(asset.name),
        )
        for asset in plant.assets()
    }


def test_a_rerun_keeps_the_settings_that_it_does_not_give(cli, route):
    command = ("batch", route.manifest([route.row(OUTER, 1)]), "--out", route.out, "--verdicts-only")
    cli(*command, *route.flags)
    before = route.plant.readings("P-1")
    _, out, notes = cli(*command, "--rate", RATE, "--workers", 1)
    assert "1 unchanged" in out and "keep their bearing, speed and unit" in notes
    assert route.plant.readings("P-1") == before and not route.plant.removals()
    assert "plant undo" in cli(*command, "--unit", "m/s2", "--workers", 1)[2]
    (settings,) = (each.source.settings for each in route.plant.readings("P-1"))
    assert (settings.unit, settings.rpm) == ("m/s2", RPM)


def test_a_replaced_reading_is_named_and_can_be_had_back_without_its_file(cli, route):
    route.add(rows := route.months(H, OUTER, point="MDE"))
    before = story(route.plant)
    (route.folder / rows[1]["file"]).unlink()
    (note,) = route.add([route.row(H, 2, point="MDE")], "other.csv").notes
    assert "P-1's reading of 2024-02-05" in note and route.asset().label == H
    assert cli("plant", "undo", route.out)[0] == 0 and story(route.plant) == before
    assert "gave way" in cli("plant", "undo", route.out, "--list")[1]
    route.plant.undo()
    assert route.asset().label == H


@pytest.mark.parametrize(
    ("at_a_terminal", "answer", "flags", "label"),
    [(True, "n", (), OUTER), (True, "y", (), H), (True, None, ("--yes",), H), (False, None, (), H)],
)
def test_a_batch_says_first_what_it_will_replace(cli, route, monkeypatch, at_a_terminal, answer, flags, label):
    route.add([route.row(OUTER, 1, point="MDE")])
    monkeypatch.setattr("sys.stdin", SimpleNamespace(isatty=lambda: at_a_terminal))
    monkeypatch.setattr("builtins.input", lambda prompt: answer)
    other = route.manifest([route.row(H, 1, point="MDE"), route.row(H, 1, asset="P-2")], "other.csv")
    code, _, said = cli("batch", other, "--out", route.out, "--verdicts-only", *route.flags, *flags)
    assert "will replace P-1's reading of 2024-01-05" in said and route.asset().label == label
    assert (code, len(route.plant.assets())) == ((0, 2) if label == H else (2, 1))


def test_the_hour_that_comes_twice_loses_no_reading_and_keeps_their_order(route):
    route.plant.set_zone("Europe/Berlin")
    times = ("01:30+02:00", "02:30+02:00", "02:30+01:00", "03:30+01:00")
    for level, time in enumerate(times, start=1):
        (file := route.folder / f"{level}.csv").write_text(
            f"asset,point,time,velocity_mm_s\nP-1,MDE,2024-10-27T{time},0.{level}"
        )
        route.plant.add(file)
    route.plant.record("P-1", "comment", "between", time=datetime(2024, 10, 27, 1, 15, tzinfo=UTC))
    readings = route.plant.readings("P-1")
    assert [each.levels["velocity"] for each in readings] == [0.1, 0.2, 0.3, 0.4]
    assert readings[1].time < route.plant.events()[0].time < readings[2].time


@pytest.mark.parametrize("part", [{}, {"point": "MDE"}, {"source": 2}])
def test_what_was_forgotten_can_be_had_back(route, part):
    route.add(route.months(H, OUTER, point="MDE", area="Hall") + route.months(H, H, point="PDE"))
    route.plant.set_machine("P-1", 'name = "pump"')
    route.plant.record("P-1", "plan", order="4711")
    before = story(route.plant)
    route.plant.forget("P-1", **part)
    assert story(route.plant) != before
    route.plant.undo()
    assert story(route.plant) == before and route.asset().machine.is_file()
    with pytest.raises(VibdocError, match="Nothing was forgotten"):
        route.plant.undo()


def test_a_backup_holds_the_whole_plant(cli, route, tmp_path):
    route.add(route.months(H, OUTER, point="MDE"))
    route.plant.set_machine("P-1", 'name = "pump"')
    route.plant.record("P-1", "call", found=OUTER, by="AB")
    Conversation(Writer(), id="plant", store=route.out).ask("hello")
    before, file, restored = story(route.plant), tmp_path / "backup.zip", tmp_path / "restored"
    assert cli("plant", "backup", route.out, route.out / "backup.zip")[0] == 2
    assert cli("plant", "backup", route.out, file)[0] == 0
    assert "not empty" in cli("plant", "restore", route.out, file)[2]
    shutil.rmtree(route.out)
    assert cli("plant", "restore", restored, file)[0] == 0
    assert story(Plant(restored)) == before and Plant(restored).asset("P-1").machine.is_file()
    assert len(Conversation(Writer(), id="plant", store=restored).history()) == 1
    for database in restored.glob("*.sqlite"):
        with closing(sqlite3.connect(database)) as connection:
            assert connection.execute("PRAGMA journal_mode").fetchone() == ("delete",)
    zipfile.ZipFile(other := tmp_path / "other.zip", "w").close()
    assert "no earlier backup" in cli("plant", "backup", restored, other)[2]


def test_the_store_alone_still_knows_each_machines_set_up(route):
    route.plant.set_machine("P-1", "alarms = { alert_mm_s = 0.01, danger_mm_s = 0.02 }")
    shutil.rmtree(route.out / "machines")
    assert not route.add([route.row(H, 1)]).errors and route.asset().state == "alarm"


def test_readings_and_events_share_the_plants_clock(cli, route):
    assert "Asia/Shanghai" in cli("plant", "zone", route.out, "shanghai")[1]
    stated = {"wf_increment": 1 / RATE, "wf_start_time": np.datetime64("2024-03-20T06:00:00"), "unit_string": "g"}
    with TdmsWriter(route.folder / "a.tdms") as writer:
        writer.write_segment([ChannelObject("run", "MDE", route.samples(OUTER), stated)])
    route.add([route.row(OUTER, 0, file="a.tdms"), route.row(OUTER, 0, asset="P-2", time="2024-03-20T06:00Z")])
    assert {each.last_measured for each in route.plant.assets()} == {datetime(2024, 3, 20, 14)}
    cli("plant", "event", route.out, "P-1", "repair", "--time", "2024-03-20 11:00")
    assert route.asset().label == OUTER
    assert route.plant.record("P-2", "comment", "x", time=datetime(2024, 3, 20, 7, tzinfo=UTC)).time.hour == 15
    assert abs(route.plant.now() - datetime.now(UTC).replace(tzinfo=None)).total_seconds() > 7.9 * 3600
    assert "no time zone" in cli("plant", "zone", route.out, "Atlantis")[2]


def test_a_command_waits_for_a_batch(cli, route, monkeypatch):
    route.add([route.row(H, 1)])
    monkeypatch.setattr("vibdoc.plant.batch.run.LOCK_WAIT_S", 0)
    holding = threading.Event()

    def batch():
        with writing(route.out):
            holding.set()
            threading.Event().wait(0.5)

    (thread := threading.Thread(target=batch)).start()
    holding.wait()
    assert cli("plant", "rename", route.out, "P-1", "P-2")[0] == 0
    thread.join()


@pytest.mark.parametrize(
    ("name", "machine", "guess"),
    [
        ("CWP-1A_MDE_H_2026-10-14.csv", "CWP-1A", Guess("MDE", "horizontal", datetime(2026, 10, 14))),
        ("P101_MDE_H_14.10.2026.csv.gz", "P101", Guess("MDE", "horizontal", datetime(2026, 10, 14))),
        (
            "P-101 Feed pump - Motor Inboard Horizontal - 20261014_093000.wav",
            "P-101 Feed pump",
            Guess("motor DE", "horizontal", datetime(2026, 10, 14, 9, 30)),
        ),
        ("2026-10-14 F-201-B fan non-drive end V.txt", "F-201-B", Guess("fan NDE", "vertical", datetime(2026, 10, 14))),
        ("P101_PDE_03-12-2026.csv", "P101", Guess("PDE")),
        ("21-P-1A_PIH_06-Jul-2024.txt", "21-P-1A", Guess("PI", "horizontal", datetime(2024, 7, 6))),
        ("P1_MDE_05Oct2024 0955.txt", "P1", Guess("MDE", "", datetime(2024, 10, 5, 9, 55))),
        ("P1 MDE Aug 3, 2024 2.10 PM.txt", "P1", Guess("MDE", "", datetime(2024, 8, 3, 14, 10))),
        ("P1_MDE_25.10.24.txt", "P1", Guess("MDE", "", datetime(2024, 10, 25))),
        ("1500004711_MDE_1700000000.txt", "1500004711", Guess("MDE", "", datetime.fromtimestamp(1_700_000_000))),
        ("Decanter 12 2024_MDE.txt", "Decanter 12 2024", Guess("MDE")),
    ],
)
def test_what_a_collectors_name_says(name, machine, guess):
    assert (guess_place(name), guess_place(name).machine) == (guess, machine)


def test_a_name_is_a_machines_only_if_it_fits_exactly():
    machines = Machines.of([("P-101 Feed pump", "10004711"), ("F-201", ""), ("M-1 east", ""), ("M-1 west", "")])
    assert {machines.called(each) for each in ("P101", "p 101", "P-101 feed", "10004711")} == {"P-101 Feed pump"}
    assert not any(map(machines.called, ("P1012", "P-10", "F-201-B", "F-201 B", "F_201_B", "M-1", "")))


@pytest.mark.parametrize("in_a_subfolder", [True, False])
def test_a_folder_takes_machines_points_and_dates_from_names(cli, route, in_a_subfolder):
    route.plant.set_machine("F-7 Fan")
    (folder := route.folder / ("F-7 Fan" if in_a_subfolder else "")).mkdir(exist_ok=True)
    command = ("batch", route.folder, "--out", route.out, "--verdicts-only", "--folders", "asset", *route.flags)
    for kind, date in ((OUTER, "2024-10-05"), (H, "2024-01-05")):
        np.save(folder / f"F7_MDE_H_{date}.npy", route.samples(kind))
        assert cli(*command)[0] == 0
    (asset,) = route.plant.assets()
    assert (asset.name, asset.label, asset.since) == ("F-7 Fan", OUTER, datetime(2024, 10, 5))
    assert [each.point for each in route.plant.readings(asset.name)] == ["MDE horizontal"] * 2
    assert "2 unchanged" in cli(*command)[1] and not route.plant.removals()


def test_hourly_rounds_get_a_report_only_for_news(cli, route):
    kinds = (H, H, H, OUTER, OUTER)
    rows = [route.row(kind, 0, point="MDE", time=f"2024-01-05 {n:02}:00") for n, kind in enumerate(kinds)]
    command = ("batch", route.manifest(rows), "--out", route.out, *route.flags)

    def reports():
        return [each.report for each in route.plant.rounds("P-1")]

    cli(*command)
    assert list(map(bool, reports())) == [True, False, False, True, False] and route.asset().report == reports()[3]
    assert "5 unchanged" in cli(*command)[1]
    cli(*command, "--all-reports")
    assert all(reports())


def test_a_late_reading_has_only_its_neighbours_judged_again(route, monkeypatch):
    def add(name, hours):
        lines = [f"P-1,MDE,{datetime(2024, 1, 1) + timedelta(hours=hour)},1" for hour in hours]
        (file := route.folder / name).write_text("\n".join(["asset,point,time,velocity_mm_s", *lines]))
        route.plant.add(file)

    add("most.csv", (hour for hour in range(7, 240) if hour != 55))
    judged, judge = [], job.judge
    monkeypatch.setattr(job, "judge", lambda *given, **more: judged.append(1) or judge(*given, **more))
    add("late.csv", [55])
    assert 1 <= len(judged) <= 1 + LATEST_READINGS


def test_a_folders_manifests_are_used_whatever_their_names(route):
    rows = route.months(H, OUTER, point="MDE")
    route.manifest(rows[:1], "january.csv"), route.manifest(rows[1:], "february.csv")
    added = route.plant.add(route.folder, route.settings)
    assert not added.errors and "february.csv, january.csv" in added.notes[0]
    assert [(each.name, each.label) for each in route.plant.assets()] == [("P-1", OUTER)]


@pytest.mark.parametrize(("variable", "zone"), [("Asia/Shanghai", "Asia/Shanghai"), ("CST-8", "Etc/GMT-8")])
def test_a_new_plant_takes_the_computers_zone(tmp_path, variable, zone):
    subprocess.run([*VIBDOC, "plant", "describe", tmp_path, "P-1"], env=os.environ | {"TZ": variable}, check=True)
    assert str(Plant(tmp_path).zone) == zone
