"""All that each release stored, as tests/stored/write.py made it, opens whole and can be worked with."""

import json
import zipfile
from datetime import datetime

import pytest
from helpers import ROOT
from stored.write import TOPIC, held_by

import vibdoc
from vibdoc.agent.chat.conversation import Conversation
from vibdoc.kb.passages import lookup
from vibdoc.plant.batch.executors import Here
from vibdoc.plant.live.feed import Feed
from vibdoc.plant.live.inbox import opened_inbox
from vibdoc.plant.live.topics import Pattern
from vibdoc.recordings.manifest import Row
from vibdoc.recordings.settings import Settings

ARCHIVES = {file.stem.removeprefix("all-"): file for file in sorted(ROOT.glob("tests/stored/all-*.zip"))}


@pytest.fixture(params=ARCHIVES)
def plant(request, cli, own_home, tmp_path):
    zipfile.ZipFile(ARCHIVES[request.param]).extractall(tmp_path)
    assert cli("plant", "restore", tmp_path / "plant", tmp_path / "backup.zip")[0] == 0
    return vibdoc.Plant(tmp_path / "plant")


def test_this_release_has_its_samples():
    assert vibdoc.__version__ in ARCHIVES, "Run `make stored`."


def test_a_plant_holds_all_that_it_held(plant, tmp_path):
    assert held_by(plant) == json.loads((tmp_path / "held.json").read_text())
    assert Conversation(id="P-2", store=plant.folder).history()[0].message == "What is wrong?"
    plant.undo()
    assert len(plant.readings("P-3")) == 1


def test_a_plant_goes_on(plant, cli):
    (fan,) = plant.findings("F-1")
    cells = {"file": "route/unbalance.npz", "asset": "F-1", "point": "MDE", "date": "2026-03-01"}
    plant.add([Row(plant.folder, cells)])
    assert [(each.number, each.order, each.last_shown) for each in plant.findings("F-1")] == [
        (fan.number, "4711", datetime(2026, 3, 1))
    ]
    assert "add 1" in cli("balance", "--plant", plant.folder, "--asset", "F-1", "--original", "7.1@40")[1]

    plant.undo()
    plant.add([Row(plant.folder, cells | {"file": "route/outer_race.npz", "asset": "P-3"})])
    assert "standstill marks" in cli("plant", "like", plant.folder, "P-3")[1]

    with opened_inbox(plant.folder, TOPIC) as inbox:
        assert Feed(plant, inbox, Pattern(TOPIC), Settings(), Here()).add_waiting().added == 1


def test_the_report_verifies_and_the_state_folder_serves(plant, cli, tmp_path):
    assert cli("verify", tmp_path / "report")[0] == 0
    assert "82 °C" in lookup("At what oil temperature does it trip?")[0].text
    assert vibdoc.diagnose(plant.folder / "route/outer_race.npz", bearing="own-bearing").fault_label == "outer_race"
