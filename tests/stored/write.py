"""Stores one of everything as this release does, in all-VERSION.zip. Run it for each release, and keep the older ones.

tests/test_stored.py opens them all. A model folder is not among them: models-*.zip hold one of each format.
"""

import json
import os
import shutil
import zipfile
from contextlib import chdir
from pathlib import Path
from shlex import split
from tempfile import TemporaryDirectory

from vibdoc import Plant, __version__
from vibdoc.agent.chat.conversation import Conversation, Focus
from vibdoc.app.cli import main
from vibdoc.plant.batch.executors import Here
from vibdoc.plant.live.feed import Feed
from vibdoc.plant.live.inbox import opened_inbox
from vibdoc.plant.live.topics import Pattern
from vibdoc.recordings.settings import Settings

TOPIC = "site/{asset}/{point}"
FILES = {
    "assets.csv": "Tag,Type,Area,Criticality,kW,RPM,Motor bearings\n"
    + "".join(f"{tag},CP-50,Boiler house,A,30,1480,6205\n" for tag in ("P-1", "P-2", "P-3"))
    + "F-1,,Kiln,B,30,1480,6205\nM-1,,Kiln,C,5,1480,\n",
    "rounds.csv": "file,asset,point,date\n"
    + "".join(f"plant/route/sound.npz,{tag},MDE,2026-01-05\n" for tag in ("P-1", "P-2", "P-3", "F-1"))
    + "plant/route/outer_race.npz,P-1,MDE,2026-02-02\nplant/route/outer_race.npz,P-2,MDE,2026-02-02\n"
    + "plant/route/unbalance.npz,F-1,MDE,2026-02-02\nplant/route/sound.npz,P-1,MDE,2026-02-20\n",
    "pump.md": "# Oil\nThe oil temperature trips at 82 °C.\n",
    "home/bearings.toml": "[own-bearing]\norders = [3.585, 5.415, 2.357, 0.398]\n",
}
COMMANDS = """
plant import plant assets.csv
simulate --rate 12800 --duration 1 --seed 1 --out plant/route/sound.npz
simulate --rate 12800 --duration 1 --seed 1 --out plant/route/outer_race.npz --fault outer_race
simulate --rate 12800 --duration 1 --seed 1 --out plant/route/unbalance.npz --fault unbalance
batch rounds.csv --out plant --verdicts-only --workers 1
plant event plant P-1 repair "new bearing" --found outer_race --by "A. B." --time 2026-02-10
plant event plant P-2 call "it stood for a year" --found "standstill marks" --by "A. B." --point MDE --time 2026-02-03
plant event plant F-1 plan --order 4711 --time 2026-02-03
plant limits plant M-1 temperature --alert 80 --danger 95
balance --plant plant --asset F-1 --original 7.1@40 --trial 11@0 --trial-run 4.2@110
plant learn plant
plant forget plant P-3 --yes
report plant/route/outer_race.npz --bearing own-bearing --comment "Rough." --by "A. B." --out report
kb add pump.md
"""


def message(hour: int) -> bytes:
    return json.dumps({"time": f"2026-03-02T{hour:02}:00", "velocity_rms_mm_s": 1.4, "temperature": 85}).encode()


def held_by(plant: Plant) -> dict:
    """What a user would miss."""
    return {
        "machines": {each.name: [each.area, each.criticality, bool(each.machine)] for each in plant.assets()},
        "readings": {
            asset.name: [[f"{each.time}", each.point, each.levels["velocity"]] for each in plant.readings(asset.name)]
            for asset in plant.assets()
        },
        "findings": {each.number: [each.asset, each.label, each.stage] for each in plant.findings(closed=True)},
        "events": [[each.asset, each.kind, each.text, each.by, each.found, each.order] for each in plant.events()],
        "limits": [[each.measure, each.alert, each.danger] for each in plant.limits("M-1")],
        "tests": [[each.asset, each.test] for each in plant.field_tests()],
        "has learnt": plant.learnt() is not None,
    }


def write_all() -> None:
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")
    for command in COMMANDS.strip().splitlines():
        assert main(split(command)) == 0, command
    plant = Plant("plant")
    with opened_inbox(plant.folder, TOPIC) as inbox:
        inbox.put("site/M-1/MDE", message(8), resent=False)
        Feed(plant, inbox, Pattern(TOPIC), Settings(), Here()).add_waiting()
        inbox.put("site/M-1/MDE", message(9), resent=False)  # which still waits
    talk = Conversation(id="P-2", store=plant.folder)
    talk.look_at(Focus(plant.folder, "P-2"))
    talk.ask("What is wrong?")
    Path("held.json").write_text(json.dumps(held_by(plant), indent=1))
    for made_anew in ("plant/vibdoc-plotly.js", "report/vibdoc-plotly.js"):
        Path(made_anew).unlink()
    plant.back_up("backup.zip")
    for folder in ("plant", "home/vectors", "home/searches"):
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    archive = Path(__file__).resolve().with_name(f"all-{__version__}.zip")
    with TemporaryDirectory() as scratch, chdir(scratch):
        os.environ["VIBDOC_HOME"] = "home"
        write_all()
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as stored:
            for file in sorted(filter(Path.is_file, Path().rglob("*"))):
                stored.write(file)
    print(archive)
