"""Asset lists: how they are read, what they set up, and what a later one changes."""

import csv
import json
from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from helpers import RATE, RPM, simulated
from hypothesis import given
from hypothesis import strategies as st

from vibdoc.core.errors import VibdocError
from vibdoc.machine import flat
from vibdoc.machine.components import Machine, Sensor
from vibdoc.machine.files import as_toml, machine_from, read_machine
from vibdoc.machine.tables import parse_toml
from vibdoc.plant.lists.importing import list_table
from vibdoc.plant.lists.meanings import MEANINGS, meaning_named
from vibdoc.plant.lists.reading import is_asset_list
from vibdoc.plant.plant import Plant
from vibdoc.recordings.manifest import Row
from vibdoc.recordings.settings import Settings

LIST = """\
Tag,Equipment No.,Service,Section,ABC,Class,Motor HP,Speed (RPM),Fan RPM,Motor Brg DE,Driven IB bearing,Teeth,Maker
P-1,10004711,Kühlwasser,Hall,High,Centrifugal pump,7.5,3560,,SKF 6312-2Z/C3,6208,,Acme
F-2,10004712,Draught,Kiln,2,Blower,40,1780,890,6310,sleeve,,
G-3,10004713,Belt,Yard,C,Reducer,50,1780,,6310,6208,20/80 25/50,
"""


@pytest.fixture
def plant(tmp_path):
    return Plant(tmp_path / "plant", create=True)


def take(plant, text, columns=None, **options):
    (file := plant.folder.parent / "list.csv").write_text(text, encoding="utf-8")
    return plant.import_list(file, columns, **options)


def machine(plant, name):
    return read_machine(plant.asset(name).machine)


def cells(plant):
    return {row["asset"]: {name: text for name, text in row.items() if text} for row in list_table(plant)[1]}


def bearings_at(machine, point):
    return [(each.bearing.name, each.shaft.ratio) for each in machine.bearings_at(Sensor("1", point))]


def test_a_planners_list_sets_the_machines_up(plant):
    imported = take(plant, LIST)
    assert (imported.added, imported.unused, imported.errors) == (("P-1", "F-2", "G-3"), ["Maker"], ())
    asset, pump, fan, gearbox = plant.asset("P-1"), *(machine(plant, name) for name in imported.added)
    assert (asset.maintenance_number, asset.description, asset.area) == ("10004711", "Kühlwasser", "Hall")
    assert [plant.asset(name).criticality for name in imported.added] == ["A", "B", "C"]
    assert (pump.kind, pump.power_kw, pump.rpm) == ("pump", pytest.approx(5.593, abs=0.001), 3560)
    assert (bearings_at(pump, "MDE"), bearings_at(pump, "PDE")) == ([("6312", 1)], [("6208", 1)])
    assert fan.kind == "fan" and fan.sleeve_at(Sensor("1", "FDE")).shaft.ratio == 0.5
    assert [gear.mesh_order for gear in gearbox.gears] == [20, 20, 6.25, 6.25]
    assert (bearings_at(gearbox, "GDE"), gearbox.shafts[-1].ratio) == ([("6208", 1)], 0.125)


def with_semicolons(path):
    rows = [
        [cell.replace("7.5", "7,5").replace("3560", "3.560") for cell in row] for row in csv.reader(LIST.splitlines())
    ]
    lines = ["Asset register", "Printed on;2026-01-05", "", *map(";".join, rows), ";;;", "Total;3"]
    path.write_bytes("\r\n".join(lines).encode("cp1252"))
    return path


def as_workbook(path):
    """With a cover, numbers as numbers, a wrapped heading, and the units in a row of their own."""
    workbook = openpyxl.Workbook()
    workbook.active.append(["Reliability department"])
    sheet = workbook.create_sheet("Machines")
    header, *rows = csv.reader(LIST.splitlines())
    header[6:8], header[9] = ["Power", "Speed"], "Motor Brg\nDE"
    for row in [header, [None] * 6 + ["hp", "1/min"], *rows]:
        sheet.append([float(cell) if cell and cell.replace(".", "").isdigit() else cell or None for cell in row])
    workbook.save(path.with_suffix(".xlsx"))
    return path.with_suffix(".xlsx")


@pytest.mark.parametrize("saved", [with_semicolons, as_workbook])
def test_a_list_as_people_save_it_gives_the_same_plant(plant, tmp_path, saved):
    take(plant, LIST)
    other = Plant(tmp_path / "other", create=True)
    assert not other.import_list(saved(tmp_path / "saved.csv")).errors
    assert cells(other) == cells(plant)


@pytest.mark.parametrize(
    ("heading", "cell", "expected"),
    [
        ("HP", "7 1/2", {"power_kw": "5.59275"}),
        ("Power", "100 hp", {"power_kw": "74.57"}),
        ("RatedPowerKW", "0,75", {"power_kw": "0.75"}),
        ("Alarm (in/s pk)", "0.3", {"alert_mm_s": "5.388"}),
        ("Alarm (g)", "3", {"acceleration_alert": "3"}),
        ("Bearing temp. trip (°F)", "203", {"temperature_danger": "95"}),
        ("Mtr Brg (DE/ODE)", "Tilt pad", {"motor_de_bearing": "sleeve", "motor_nde_bearing": "sleeve"}),
        ("Gearing", "25.4:1", {"ratio": "25.4"}),
        ("PM Freq", "4 wkly", {"interval_days": "28"}),
        ("Criticality (5=worst)", "5", {"criticality": "A"}),
        ("Motor bearings", "6312-2Z/C3 / 6310", {"motor_de_bearing": "6312", "motor_nde_bearing": "6310"}),
        ("Bearing, motor non-drive end", '"6,205"', {"motor_nde_bearing": "6205"}),
        ("MOB bearing", "3.585; 5.415; 2.357; 0.398", {"motor_nde_bearing": "3.585 5.415 2.357 0.398"}),
        ("Criticality", "Non-critical", {"criticality": "C"}),
        ("Survey frequency", "Quarterly", {"interval_days": "91"}),
        ("Gear ratio", "3.09:1", {"ratio": "3.09"}),
        ("VFD?", "Y", {"drive": "yes"}),
        ("Drive type", "VFD + V-belt", {"drive": "yes"}),
        ("Mtr spd", "900-1480", {"rpm": "1480", "drive": "yes"}),
        ("Mounting", "spring isolators", {"support": "flexible"}),
        ("Freq. of survey", "4 wks", {"interval_days": "28"}),
        ("Motor bearings", "same as P-7", {}),
        ("MIB", "6312", {"motor_de_bearing": "6312"}),
        ("MIB", "2.8", {}),
        ("Lager BS", "6208", {"nde_bearing": "6208"}),
        ("ASSETTYPE", "Pump", {"type": "Pump", "kind": "pump"}),
        ("Type", "Piston compressor", {"type": "Piston compressor", "kind": "reciprocating"}),
        ("Description", "Fan of the pump room", {"description": "Fan of the pump room"}),
    ],
)
def test_headings_and_cells(plant, heading, cell, expected):
    take(plant, f'Asset,"{heading}"\nM-1,{cell if cell.startswith(chr(34)) else chr(34) + cell + chr(34)}\n')
    assert cells(plant) == {"M-1": {"asset": "M-1"} | expected}


def test_every_meaning_can_be_asked_for_by_its_name():
    assert [meaning_named(name) for name in MEANINGS] == list(MEANINGS)


def test_only_the_names_are_needed_and_such_a_machine_stays(plant):
    assert take(plant, "Machine\nP-1\nP-2\n").added == ("P-1", "P-2")
    plant.forget("P-1", event=plant.record("P-1", "comment", "noisy").id)
    assert [(asset.name, asset.machine) for asset in plant.assets()] == [("P-1", None), ("P-2", None)]


def test_a_correction_is_shown_and_remembered(plant, cli, tmp_path):
    (file := tmp_path / "own.csv").write_text("Unit ref,Rating,Area\nFeeder,100,Hall\n")
    code, _, error = cli("plant", "import", tmp_path / "new", file)
    assert code == 2 and "--column 'Unit ref=asset'" in error and not (tmp_path / "new").exists()
    flags = ("--column", "unit ref=asset", "--column", "Rating=Horsepower", "--column", "Area=unused")
    code, printed, _ = cli("plant", "import", plant.folder, file, *flags, "--dry-run")
    assert code == 0 and "100 → 74.57 kW" in printed and "not used: Area." in printed and not plant.assets()
    cli("plant", "import", plant.folder, file, *flags)
    file.write_text("Unit ref,Rating,Area\nFeeder,200,Hall\n")
    printed = json.loads(cli("plant", "import", plant.folder, file, "--json")[1])
    assert printed["changed"] == {"Feeder": ["power_kw 74.57 → 149.14"]}
    with pytest.raises(VibdocError, match="no column 'size'"):
        plant.import_list(file, {"Size": "power_kw"})


def test_an_export_comes_back_unchanged_and_its_edits_count(plant, cli, tmp_path):
    take(plant, LIST + "=A1+P4,,-spare,,,,,,,XQ-9,,,\n")
    file = tmp_path / "edit.csv"
    for _ in range(2):  # an export may replace an earlier one
        assert cli("plant", "export", plant.folder, "assets", "--out", file)[0] == 0
    assert "'=A1+P4" in file.read_text()
    again = plant.import_list(file)
    assert (again.added, again.changed, again.unchanged, again.unused) == ((), {}, 4, [])
    file.write_text(file.read_text().replace("20/80 25/50", "20/60").replace("Kiln", "none").replace("3560", ""))
    assert plant.import_list(file).changed == {"F-2": ("area Kiln → none",), "G-3": ("teeth 20/80 25/50 → 20/60",)}
    assert (len(machine(plant, "G-3").gears), machine(plant, "P-1").rpm) == (2, 3560)
    assert len(list((plant.folder / "machines").iterdir())) == 3


def test_machines_of_one_type_share_a_set_up_and_follow_it(plant):
    take(plant, "asset,type,area,rpm,motor DE bearing\nP-1,T5,Hall,1480,6312\nP-2,t5,,,\nP-3,T5,,2960,\nP-4,T6,,,\n")
    assert machine(plant, "P-2") == machine(plant, "P-1") and not plant.asset("P-2").area
    assert (machine(plant, "P-3").rpm, plant.asset("P-4").machine) == (2960, None)
    imported = take(plant, "asset,type,motor DE bearing\nP-1,,6310\nP-5,T5,\n")
    assert list(imported.changed) == ["P-1", "P-2", "P-3"]
    assert {machine(plant, name).bearings[0].bearing.name for name in ("P-2", "P-3", "P-5")} == {"6310"}
    assert cells(plant)["P-2"] == {"asset": "P-2", "type": "t5"}
    # What a person sets for one machine is its own.
    plant.set_machine("P-2", as_toml(machine(plant, "P-2")).replace("6310", "6205"))
    assert list(take(plant, "asset,motor DE bearing\nP-1,6309\n").changed) == ["P-1", "P-3", "P-5"]


def test_the_driven_shafts_speed_comes_from_whatever_a_row_and_its_type_say(plant):
    imported = take(
        plant,
        """Tag,Type,RPM,Motor RPM,Fan RPM,Drive,Motor sheave (in),Fan sheave (in),Gear ratio
F-1,Big,1,1500,1000,V-belt
F-2,Big,,,1200
F-3,,,1500,,Belt,6,9
G-4,,,,60,Gear,,,25
P-5,,,1475,1450
F-6,,,,980,Belt
""",
    )
    speeds = {name: machine(plant, name) for name in imported.added}
    speeds = {name: (own.rpm, round(own.rpm * own.shaft_at(Sensor("1", "FDE")).ratio)) for name, own in speeds.items()}
    assert [*speeds.values()] == [(1500, 1000), (1500, 1200), (1500, 1000), (1500, 60), (1475, 1475), (980, 980)]
    assert [note[-5:] for note in imported.notes if "turn together" in note] == ["(F-6)"]


@pytest.mark.parametrize("stated_rpm", [RPM, 2960, None])
def test_a_belt_driven_fans_file_may_state_the_fans_speed_or_the_motors(plant, tmp_path, stated_rpm):
    take(plant, f"Tag,Motor RPM,Fan RPM,Motor bearings,Fan bearings\nF-1,2960,{RPM},6312,6205")
    np.save(tmp_path / "a.npy", simulated("outer_race").samples)
    plant.add(
        [Row(tmp_path, {"file": "a.npy", "asset": "F-1", "point": "FDE"})], Settings(rate_hz=RATE, rpm=stated_rpm)
    )
    assert [(each.label, each.component) for each in plant.findings()] == [("outer_race", "bearing driven DE")]


def test_tags_name_the_machines_before_words_do_and_words_tell_the_kind(plant):
    assert take(plant, "Machine,Plant No.\nFeed pump,21-P-1\nFeed pump,21-P-2").added == ("21-P-1", "21-P-2")
    take(plant, "Machine,kW\nAir handler 2,11")
    assert machine(plant, "Air handler 2").kind == "fan"


def test_a_description_tells_the_kind_and_an_overruled_machine_file_is_named(plant, tmp_path):
    take(plant, "Asset,Description,RPM\nF-1,Fan of the pump room,990\nF-2,Fan,\n")
    assert (machine(plant, "F-1").kind, plant.asset("F-2").machine) == ("fan", None)
    (tmp_path / "fan.toml").write_text("rpm = 1480")
    rows = "".join(f"{name},2026-01-05,1.0,fan.toml\n" for name in ("F-1", "F-2"))
    (history := tmp_path / "history.csv").write_text("asset,date,velocity (mm/s),machine\n" + rows)
    assert "not used for machines that a list has set up, such as F-1" in plant.add(history).notes[0]


def test_a_type_that_only_names_a_kind_is_shared_unless_its_machines_differ(plant):
    rows = ["P-1,Centrifugal pump,55,6312", "P-2,Centrifugal pump,90,", "F-1,Fan,30,6310", "F-2,fan,,", "M-1,Mixer,,"]
    imported = take(plant, "\n".join(["Asset,Type,kW,Bearing", *rows]))
    assert (machine(plant, "P-2").kind, machine(plant, "P-2").bearings) == ("pump", ())
    assert any("fills in nothing" in note and "centrifugal pump" in note for note in imported.notes)
    assert machine(plant, "F-2") == machine(plant, "F-1") and machine(plant, "F-2").bearings
    assert (plant.asset("P-2").type, machine(plant, "M-1").kind) == ("Centrifugal pump", "mixer")


def test_a_set_up_for_a_type_changes_all_of_it_but_for_their_own_values(plant, cli, tmp_path):
    take(plant, "Asset,Type,kW,Bearing\nP-1,Feed,55,6312\nP-2,feed,,\nP-3,Feed,90,\nP-4,Feed,,6208\nP-5,Other,55,6312")
    changed = flat.machine_with({"power_kw": "55", "de_bearing": "6205", "nde_bearing": "6205"}, Machine())
    (file := tmp_path / "feed.toml").write_text(as_toml(replace(changed, sensors=(Sensor("1", "MDE"),))))
    assert cli("plant", "describe", plant.folder, "P-2", "--machine", file, "--type")[0] == 0
    found = [machine(plant, f"P-{number}") for number in range(1, 6)]
    assert [(each.power_kw, each.bearings[0].bearing.name) for each in found] == [
        *((55, "6205"), (55, "6205"), (90, "6205")),
        *((55, "6208"), (55, "6312")),
    ]
    assert found[0].sensors and not take(plant, "Asset,Type\nP-1,Feed").changed


def test_a_register_with_no_known_heading_for_its_tags_ditto_marks_and_a_hidden_sheet(plant, tmp_path):
    book = openpyxl.Workbook()
    rows = [["Item", "Ref", "SAP no", "Dept", "kW"], ["KILN"], [1, "21-P-101A", "0047", "Kiln", 55], ["YARD"]]
    for row in [*rows, [2, "21-P-101B", None, '"', "ditto"], [None, "Note: from nameplates"]]:
        book.active.append(row)
    old = book.create_sheet("Removed")
    old.append(["Tag", "kW"]), old.append(["11-P-001", 4])
    old.sheet_state = "hidden"
    book.save(file := tmp_path / "register.xlsx")
    imported = plant.import_list(file)
    assert is_asset_list(file) and imported.added == ("21-P-101A", "21-P-101B") and not imported.errors
    assert cells(plant)["21-P-101B"] == {"asset": "21-P-101B", "area": "Kiln", "power_kw": "55"}
    assert "Ref" in imported.notes[0] and "Removed" in imported.notes[1]
    assert not take(plant, "Tag,SAP no\n21-P-101A,47").changed


def test_a_turbine_drives_and_a_bearing_of_no_unit_is_tried_at_each(plant):
    rows = ["T-1,Turbine,5400,1800,sleeve,6312,", "T-2,Turbine-driven pump,3000,,sleeve,6312,"]
    text = "\n".join(
        ["Tag,Service,RPM,Output RPM,Turbine DE brg,Driven DE brg,Bearing", *rows, "F-1,Fan,1500,750,,,6310"]
    )
    take(plant, text)
    for name in ("T-1", "T-2"):
        assert machine(plant, name).sleeve_at(Sensor("1", "turbine DE")).shaft.ratio == 1
        assert not machine(plant, name).motor
    assert machine(plant, "T-2").kind == "pump"
    assert [bearings_at(machine(plant, "F-1"), at) for at in ("MDE", "FDE")] == [[("6310", 1)], [("6310", 0.5)]]
    assert not take(plant, text).changed


def test_a_lists_limits_hold_for_stored_readings_and_come_back_in_its_export(plant, tmp_path):
    history = "Machine,Point,Date,Env (gE),Brg Temp (°F)\nC-1,MDE,2024-01-05,0.7,199\nC-2,MDE,2024-01-05,0.7,199"
    (file := tmp_path / "history.csv").write_text(history, encoding="utf-8")
    assert not plant.add(file).notes and not plant.findings()
    imported = take(plant, "Tag,Temp alarm °C,Env alarm gE,Env trip gE\nC-1,90,,\nC-2,,0.4,0.6\nC-3,,6,4")
    assert {each.asset: each.reason[:8] for each in plant.findings()} == {"C-1": "Temperat", "C-2": "Envelope"}
    assert cells(plant)["C-1"]["temperature_alert"] == "90" and "C-3" in imported.errors[0]
    take(plant, "Tag,Temp alarm °C\nC-1,none")
    assert not plant.findings("C-1")


def test_an_unknown_bearing_stops_nothing_and_is_looked_up_again(plant, own_home):
    text = "Asset,RPM,Motor DE bearing,Motor NDE bearing\nM-1,1480,XQ-9,6205\n"
    imported = take(plant, text)
    assert not imported.errors and "XQ-9" in imported.notes[0] and cells(plant)["M-1"]["motor_de_bearing"] == "XQ-9"
    assert [each.place for each in machine(plant, "M-1").bearings] == ["motor NDE"]
    (own_home / "bearings.toml").write_text("[XQ-9]\norders = [3.052, 4.948, 1.992, 0.382]\n")
    assert take(plant, text).changed and bearings_at(machine(plant, "M-1"), "MDE") == [("XQ-9", 1)]


def test_what_cannot_be_used_is_named_and_the_rest_is_imported(plant, cli, tmp_path):
    rows = ["P-1,Hall,fast,,", ",Yard,1480,,", "P-2,Hall,1480,,", "p-2,Yard,990,,", "P-3,Kiln,1480,9,5"]
    (file := tmp_path / "bad.csv").write_text("\n".join(["Asset,Area,RPM,Alert,Danger", *rows]))
    code, printed, errors = cli("plant", "import", plant.folder, file)
    assert code == 1 and "'fast' is no speed" in printed and "(line 2)" in printed
    assert all(part in errors for part in ("(line 3)", "P-2 in line 5", "Swap them. (P-3)"))
    assert {name: [*own.values()][1:] for name, own in cells(plant).items()} == {
        "P-1": ["Hall"],
        "P-2": ["Hall", "1480"],
        "P-3": ["Kiln"],
    }
    assert "P2 and P-2" in take(plant, "Asset\nP2\n").notes[0]


def test_doubtful_rows_are_neither_dropped_nor_taken_unsaid(plant):
    imported = take(plant, "Tag,kW\nBoiler house,\nTotal flow pump,55\nTotal,55\n")
    assert imported.added == ("Boiler house", "Total flow pump")
    assert "only a name" in imported.notes[0] and "(Boiler house)" in imported.notes[0]
    with pytest.raises(VibdocError, match="line 3 has a stray quotation mark"):
        take(plant, 'Tag,Service\nP-1,Feed\nP-2,"Big\nP-3,Small\n')


def test_titles_among_tags_are_no_machines_and_a_cell_may_refer_to_the_row_above(plant):
    rows = ["DRYER,,", "F-101,V-belt 4xSPB,6314", "F-102,direct,same as 101", "F-103,,", "Total: 3 machines,,"]
    imported = take(plant, "\n".join(["Tag,Drive,Motor DE brg", *rows]))
    assert imported.added == ("F-101", "F-102", "F-103") and cells(plant)["F-102"]["motor_de_bearing"] == "6314"
    assert "(DRYER)" in imported.notes[0] and not any("not used" in note for note in imported.notes)


def test_a_list_keeps_what_a_machine_file_has_beyond_it(plant):
    toml = """shafts = [{ name = "main" }]
        bearings = [{ name = "MDE", designation = "6205" }]
        sensors = [{ channel = "1", bearing = "MDE" }]"""
    plant.set_machine("P-1", toml)
    take(plant, "Asset,RPM,Motor DE bearing\nP-1,990,6312\n")
    changed = machine(plant, "P-1")
    assert (changed.rpm, changed.bearings_at(changed.sensors[0])[0].bearing.name) == (990, "6312")
    assert take(plant, "Asset,Teeth\nP-1,20/60\n").errors and machine(plant, "P-1") == changed


def test_new_limits_judge_the_readings_again_and_criticality_ranks_equal_findings(plant, tmp_path):
    rows = "".join(f"{name},MDE,2026-01-05,{level}\n" for name, level in (("P-1", 5.1), ("P-2", 5.0)))
    (history := tmp_path / "history.csv").write_text("asset,point,date,velocity (mm/s)\n" + rows)
    plant.add(history)
    assert not any(asset.label.is_alarm for asset in plant.assets())
    take(plant, "Asset,Alert,Danger\nP-1,2.8,4.5\nP-2,2.8,4.5\n")
    assert [(asset.name, asset.label.is_alarm) for asset in plant.assets()] == [("P-1", True), ("P-2", True)]
    take(plant, "Asset,Criticality,SAP no\nP-2,A,4712\n")
    assert {order.asset: order.maintenance_number for order in plant.work_orders()} == {"P-1": "", "P-2": "4712"}
    assert [asset.name for asset in plant.assets()] == ["P-2", "P-1"]
    assert "vibdoc batch" in plant.import_list(history).notes[0]


def test_a_list_is_told_from_a_manifest_and_a_recording(tmp_path, files):
    samples = "".join(f"{number / 1000},{number % 7}\n" for number in range(500))
    others = {
        "manifest.csv": "file,asset,bearing,description\na.csv,P-1,6205,x\nb.csv,P-2,6205,y\n",
        "export.csv": "Asset,Description\nP-1,Feed pump\ntime,acceleration (g)\n" + samples,
    }
    for name, text in (others | {"list.csv": LIST}).items():
        (tmp_path / name).write_text(text)
    assert [path.name for path in (*tmp_path.glob("*.csv"), files["healthy"]) if is_asset_list(path)] == ["list.csv"]


@given(
    st.fixed_dictionaries(
        {},
        optional={
            "kind": st.sampled_from(["pump", "fan", "motor", "turbine", "gearbox", "mixer"]),
            "rpm": st.sampled_from(["1478", "23.5"]),
            "drive": st.just("yes"),
            "vanes": st.just("7"),
            "teeth": st.sampled_from(["23/71", "71/23 19/58"]),
            **dict.fromkeys(flat.BEARINGS, st.sampled_from(["6205", "sleeve", "3.585 5.415 2.357 0.398"])),
        },
    )
)
def test_cells_come_back_from_the_machine_file_that_they_make(written):
    written = flat.in_own_names(written, written.get("kind"))
    made = flat.machine_with(written, Machine())
    stored = machine_from(parse_toml(as_toml(made), "machine"))
    assert stored == made and flat.cells_of(stored) == written
