"""Collectors' folders: where and when each file was taken, and what is said where that is in doubt."""

import shutil
import sqlite3
from contextlib import closing
from datetime import datetime

import numpy as np
import pytest
from helpers import RATE

from vibdoc.core.errors import VibdocError
from vibdoc.plant.points import PointKey
from vibdoc.plant.respelling import respell_points
from vibdoc.plant.store import Store

H, OUTER = "healthy", "outer_race"


def add_folder(route, files):
    for name, kind in files.items():
        (route.folder / name).parent.mkdir(exist_ok=True)
        np.save(route.folder / name, route.samples(kind))
    return route.plant.add(route.folder, route.settings)


def history(route):
    return [(each.point, each.time) for each in route.plant.readings("P-1")]


def test_a_date_that_could_be_either_way_round_is_refused_until_another_name_settles_it(route):
    (error,) = add_folder(route, {"P-1_MDE_11-02-2024.npy": H}).errors
    assert "day or the month" in error[1]
    assert not add_folder(route, {"P-1_MDE_10-25-2024.npy": OUTER}).errors
    assert history(route) == [("MDE", datetime(2024, 10, 25)), ("MDE", datetime(2024, 11, 2))]
    assert len(route.plant.assets()) == 1


def test_an_export_that_repeats_an_earlier_one_doubles_nothing(route, tmp_path):
    add_folder(route, {"P-1_MDE_2024-01-05.npy": OUTER})
    before = route.plant.readings("P-1")
    again = shutil.copytree(route.folder, tmp_path / "again")
    shutil.copy(again / "P-1_MDE_2024-01-05.npy", again / "P-1_MDE_2024-02-05.npy")
    added = route.plant.add(again, route.settings)
    assert (added.rows, added.computed, added.notes) == (2, 1, ())
    assert history(route) == [("MDE", datetime(2024, month, 5)) for month in (1, 2)]
    assert route.plant.readings("P-1")[0].id == before[0].id


def test_a_folder_may_give_the_date_and_files_with_none_are_named(route):
    route.plant.set_machine("P-1")
    (note,) = add_folder(route, {"Route 2024-03-14/P1_MDE.npy": H, "P1_PDE.npy": H}).notes
    assert "no date" in note and note.endswith(": P1_PDE.npy.")
    assert history(route)[0] == ("MDE", datetime(2024, 3, 14)) and history(route)[1][0] == "PDE"


def test_a_point_under_two_names_is_told_of_and_can_be_joined(cli, route):
    rows = route.months(H, H, OUTER, point="Pos 3", direction="H")
    route.add(rows[:2], "first.csv")
    (route.folder / "copy.npy").write_bytes((route.folder / rows[1]["file"]).read_bytes())
    later = [rows[1] | {"point": "PDE", "file": "copy.npy"}, rows[2] | {"point": "PDE"}]
    assert "count twice" in route.add(later, "second.csv").notes[0]
    (route.folder / rows[0]["file"]).unlink()
    with pytest.raises(VibdocError, match="--merge"):
        route.plant.rename_point("P-1", "pos 3", "PDE")
    assert cli("plant", "rename", route.out, "P-1", "PDE", "--point", "pos 3", "--merge")[0] == 0
    assert [point for point, _ in history(route)] == ["PDE horizontal"] * 3
    assert route.plant.baseline(route.plant.readings("P-1")[-1]).readings == 2
    route.plant.add(route.folder / "first.csv", route.settings)
    assert [point for point, _ in history(route)] == ["PDE horizontal"] * 3 and route.asset().label == OUTER


def test_a_row_with_no_machine_file_keeps_that_of_its_point(route):
    (route.folder / "pump.toml").write_text('kind = "pump"\nalarms = { alert_mm_s = 3.3, danger_mm_s = 9 }')
    first, second = route.months(H, H, point="MDE")
    route.add([first | {"machine": "pump.toml"}, second])
    assert [each.limits["alert"] for each in route.plant.readings("P-1")] == [3.3, 3.3]
    assert route.asset().machine.name == "pump.toml"


def test_a_point_is_one_however_often_its_name_says_so_and_whatever_its_channels_unit(route):
    def add(month, point, headings):
        samples = np.column_stack([route.samples(H, day)[:RATE] for day in (0, 1)])
        np.savetxt(route.folder / f"{month}.csv", samples, "%.4f", ",", header=headings, comments="")
        route.add([{"file": f"{month}.csv", "asset": "P-1", "point": point, "time": f"2024-0{month}-05"}])

    add(1, "PIB - Pump Inboard", "H [g],V [g]")
    with closing(sqlite3.connect(route.out / "plant.sqlite", isolation_level=None)) as database:  # as 0.3.0 had them
        database.execute("UPDATE points SET key = 'pump DE pump inboard|' || substr(key, 9, 1) || ' [g]|'")
        respell_points(Store(route.out, database))
    add(2, "PDE", "Horizontal,Vertical")
    assert [len(trend.times) for trend in route.plant.trends("P-1") if trend.indicator == "velocity"] == [2, 2]
    assert PointKey.of("DE compressor C", "") != PointKey.of("DE compressor", "")


@pytest.mark.parametrize(
    ("name", "direction", "as_in_0_3"),
    [
        ("MDE", "H", {"Motor DE bearing H": "motor DE bearing|horizontal|", "MotorDE Horz": "motorde horz||"}),
        ("MNDE", "", {"Motor N.D.E.": "motor n d e||", "Mtr O/B brg": "motor o b brg||"}),
        ("M2", "V", {"M2V": "m2v||"}),
        ("A pump DE", "", {"Pump A DE": "pump DE a||"}),
    ],
)
def test_spellings_of_one_point_and_their_stored_keys(route, name, direction, as_in_0_3):
    assert {PointKey.of(each, "") for each in as_in_0_3} == {key := PointKey.of(name, direction)}
    route.plant.set_machine("P-1")
    with closing(sqlite3.connect(route.out / "plant.sqlite", isolation_level=None)) as database:
        for spelt, stored in as_in_0_3.items():
            database.execute("REPLACE INTO points (id, asset, key, name) VALUES (1, 1, ?, ?)", (stored, spelt))
            respell_points(Store(route.out, database))
            assert database.execute("SELECT key FROM points").fetchall() == [(str(key),)]


def test_folders_name_a_known_machine_and_a_point_but_never_take_another_machines_file(route):
    route.plant.set_machine("P-1")
    (route.folder / "2024-03-14/P1").mkdir(parents=True)
    names = ["PIH.npy", "MDE - Motor Drive End/TWF.npy", "Gearbox Input Vertical.npy", "P-1-B_MDE.npy"]
    add_folder(route, {f"2024-03-14/P1/{name}": H for name in names})
    assert sorted(point for point, _ in history(route)) == ["MDE", "PI horizontal", "gearbox input vertical"]
    assert {each.name: each.last_measured for each in route.plant.assets()} == dict.fromkeys(
        ("P-1", "P-1-B"), datetime(2024, 3, 14)
    )


def test_a_name_may_have_its_machine_after_its_area_or_its_point_and_a_sensors_axis(route):
    route.plant.set_machine("P-1", area="North")
    names = ["North_P-1_MotorDE_X", "North_P-1_MotorDE_Y", "PDE_H_P-1", "South_P-1_MDE", "PDE_H_P-1_B"]
    (route.folder / "PNDE").mkdir()
    add_folder(route, {f"{name}_2024-03-14.npy": H for name in (*names, "PNDE/P-1")})
    assert sorted(point for point, _ in history(route)) == ["PDE horizontal", "PNDE", "motor DE X", "motor DE Y"]


def test_values_below_a_merged_cell_are_refused_and_remarks_are_passed_over(route):
    rows = ["P-1,MDE,2024-01-05,2,TBD", ",PDE,2024-01-05,9,", ",Subtotal,,11,", "Notes: taken cold"]
    (meter := route.folder / "m.csv").write_text("\n".join(["asset,point,date,velocity_mm_s,rpm", *rows]))
    added = route.plant.add(meter)
    assert added.rows == 2 and [error[:23] for _, error in added.errors] == ["Line 3 names no machine"]
