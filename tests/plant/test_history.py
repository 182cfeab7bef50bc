"""What a plant makes of a machine's rounds."""

import random
from datetime import datetime

import numpy as np
import pytest

from vibdoc.plant.past import BASELINE_READINGS
from vibdoc.plant.points import PointKey
from vibdoc.plant.records import State
from vibdoc.recordings.settings import Settings

H, OUTER, INNER = "healthy", "outer_race", "inner_race"


def month(number):
    return datetime(2024, number, 5, 9)


@pytest.mark.parametrize("named", [True, False])
def test_a_point_neither_clears_another_nor_is_its_baseline(route, named):
    kinds = [OUTER] * 3 + [H] * 3
    route.add([route.row(kind, 1, minute=n, gain=n + 1, point=f"P{n}" * named) for n, kind in enumerate(kinds)])
    (only,) = route.plant.rounds("P-1")
    assert route.asset().label == only.findings[0].label == OUTER and len(only.readings) == 6
    assert not any(route.plant.baseline(reading) for reading in only.readings)
    route.add([route.row(H, 2, point="P5" * named)], "february.csv")
    assert route.asset().label == OUTER
    route.add([route.row(H, 3, minute=n, point=f"P{n}" * named) for n in range(6)], "march.csv")
    assert route.asset().state == State.OK


def test_a_logger_at_one_unnamed_point_gets_a_baseline(route):
    route.add([route.row(H, 1, minute=10 * n) for n in range(5)])
    assert len(route.plant.rounds("P-1")) == 5 and route.plant.baseline(route.plant.readings("P-1")[-1]).readings == 4


@pytest.mark.parametrize("point", ["", "MDE"])
def test_of_two_readings_on_one_day_the_worse_stands(route, point):
    route.add([route.row(kind, 0, time="2024-01-01", point=point) for kind in (OUTER, H)])
    assert route.asset().label == OUTER


def test_the_order_of_arrival_does_not_matter(route, other_route):
    def history(plant):
        readings = plant.readings("P-1")
        return [(r.time, r.point, r.findings, r.in_baseline, r.forecast, r.indicators) for r in readings]

    rows = route.months(H, H, H, OUTER, OUTER, H, H, point="MDE")
    rows += [route.row(H, n, minute=2, gain=1 + n * n / 8, point="PDE") for n in range(1, 8)]
    route.add(rows)
    random.Random(1).shuffle(rows)
    for number, row in enumerate(rows):
        other_route.plant.add(route.manifest([row], f"{number}.csv"), route.settings)
    assert history(other_route.plant) == history(route.plant)
    assert other_route.asset().findings == route.asset().findings


@pytest.mark.parametrize(
    ("kinds", "since"),
    [
        ((H, INNER, H, OUTER), 4),
        ((H, OUTER, H, OUTER), 2),
        ((OUTER, H, H, OUTER), 4),
        ((H, OUTER, "stopped", OUTER), 2),
    ],
)
def test_since_is_the_start_of_this_fault(route, kinds, since):
    route.add(route.months(*kinds))
    assert (route.asset().label, route.asset().since) == (OUTER, month(since))


def test_a_stop_or_a_failed_file_is_no_recovery(route):
    route.add(route.months(H, OUTER, "stopped", "broken"))
    asset = route.asset()
    assert (asset.state, asset.label, len(asset.failures)) == (State.ALARM, OUTER, 1)
    assert any("does not clear" in remark for remark in asset.remarks)
    assert route.plant.trends("P-1")[0].stops == (month(3),)


def test_a_reading_that_could_not_show_the_fault_does_not_clear_it(route):
    route.add(route.months(H, OUTER, point="MDE"))
    (meter := route.folder / "meter.csv").write_text("asset,point,date,velocity_mm_s\nP-1,MDE,2024-03-05,0.8")
    assert not route.plant.add(meter).errors
    assert route.asset().label == OUTER


def test_failed_missing_and_overdue_machines_are_never_green(route):
    rows = route.months(H, "broken", asset="failed") + route.months("broken", asset="never read")
    rows += route.months(H, H, H, asset="missing", point="MDE") + route.months(H, H, asset="missing", point="PDE")
    route.add(rows + route.months(H, H, H, asset="sound") + route.months(H, asset="late"))
    states = {asset.name: asset.state for asset in route.plant.assets(now=month(3))}
    assert states == {
        "failed": "failed",
        "never read": "failed",
        "missing": "overdue",
        "late": "overdue",
        "sound": "ok",
    }


def test_every_finding_of_a_round_is_kept(route):
    route.add([route.row(OUTER, 1, point="MDE"), route.row(INNER, 1, point="PDE"), route.row(H, 1, point="PNDE")])
    assert {(each.label, each.point) for each in route.asset().findings} == {(OUTER, "MDE"), (INNER, "PDE")}


def test_one_signal_in_two_units_is_a_flat_trend(route):
    route.add(
        [route.row(H, n, gain=gain, unit=unit) for n, gain, unit in ((1, 1, "g"), (2, 9.81, "m/s2"), (3, 1e3, "mg"))]
    )
    for trend in route.plant.trends("P-1")[:2]:
        assert len(trend.values) == 3 and max(trend.values) < 1.3 * min(trend.values)


@pytest.mark.parametrize("untimed", [1, 2])
def test_a_row_with_no_time_keeps_its_place(route, untimed):
    rows = route.months(H, OUTER, H)
    rows[untimed]["time"] = ""
    route.add(rows)
    assert route.asset().label == H


@pytest.mark.parametrize(
    ("before", "after", "label"),
    [
        ("X130_DE_time", "X097_DE_time", H),
        ("probe", "new_probe", H),
        ("DE", "NDE", OUTER),
        ("Accel (DE)", "Accel (NDE)", OUTER),
    ],
)
def test_a_renamed_channel_is_the_same_point_unless_it_names_another(route, before, after, label):
    rows = route.months(OUTER, H)
    for row, name in zip(rows, (before, after), strict=True):
        np.savez(route.folder / f"{name}.npz", **{name: np.load(route.folder / row["file"])})
        row |= {"file": f"{name}.npz", "channel": name}
    route.add(rows)
    assert route.asset().label == label


def test_spellings_of_one_point():
    keys = {PointKey.of(*each) for each in (("MDE", "H"), ("motor drive end", "horizontal"), ("mde-h", ""))}
    assert len(keys) == 1 and PointKey.of("MNDE", "H") not in keys and PointKey.of("MDE", "V") not in keys
    assert len({PointKey.of(*each) for each in (("MDE x", ""), ("MDE", "y"), ("", "", "x"), ("", "", "Y (g)"))}) == 4


def test_a_baseline_does_not_creep_up_with_a_slow_fault(route):
    route.add([route.row(H, 0, time=f"{2000 + n}-01-01", gain=1.06**n, point="MDE") for n in range(24)])
    readings = route.plant.readings("P-1")
    assert sum(reading.in_baseline for reading in readings) == BASELINE_READINGS
    assert not readings[3].findings[0].is_flagged and route.asset().state == State.ALARM


def test_one_odd_reading_does_not_linger(route):
    route.add([route.row(H, n, gain=1.9 if n == 5 else 1) for n in range(1, 8)])
    assert route.asset().state == State.OK and not any(each.label.is_alarm for each in route.plant.readings("P-1"))


def test_a_baseline_is_for_a_like_speed(route):
    route.add([*route.months(H, H), route.row(H, 3, rpm=1000), route.row(H, 4)])
    baselines = [route.plant.baseline(reading) for reading in route.plant.readings("P-1")]
    assert [each and each.readings for each in baselines] == [None, 1, None, 2]


def test_a_machine_that_became_quieter_gets_a_new_baseline(route):
    route.add([route.row(H, n, gain=1 if n < 4 else 0.35) for n in range(1, 9)])
    last = route.plant.readings("P-1")[-1]
    assert route.plant.baseline(last).indicators["acceleration"] == pytest.approx(last.indicators["acceleration"], 0.3)


def test_a_repair_awaits_a_reading_and_leaves_other_findings(route):
    route.add(route.months(H, H, OUTER, point="MDE") + route.months(H, H, INNER, point="PDE"))
    route.plant.record("p-1", "repair", time=datetime(2024, 3, 20), point="motor DE")
    assert [each.label for each in route.asset().findings] == [INNER]
    route.plant.record("P-1", "repair", time=datetime(2024, 3, 21))
    assert route.asset().state == State.UNKNOWN
    route.add([route.row(H, 4, point=point) for point in ("MDE", "PDE")], "after.csv")
    assert route.asset().state == State.OK and route.plant.baseline(route.plant.readings("P-1")[-1]).readings == 2


def test_a_machine_that_a_repair_made_far_quieter_gets_a_new_baseline(route):
    route.add(route.months(H, H, H, point="MDE"))
    route.plant.record("P-1", "repair", time=datetime(2024, 3, 20))
    route.add([route.row(H, month, point="MDE", gain=0.15) for month in (4, 5)], "after.csv")
    assert route.asset().state == State.OK and route.plant.baseline(route.plant.readings("P-1")[-1]).readings == 1


def test_like_machines_are_compared_until_there_is_a_history(route):
    rows = [route.row(H, 1, asset=f"M-{n}", point="MDE", gain=0.2) for n in range(4)]
    route.add([*rows, route.row(H, 1, point="MDE")])
    assert route.asset().state == State.WATCH and "4 like machines" in route.asset().findings[0].reason
    assert route.asset("M-0").state == State.OK
    (order,) = route.plant.work_orders()
    dismissal = route.plant.record("P-1", "call", found=H, finding=order.number)
    assert route.asset().state == State.OK
    route.plant.forget("P-1", event=dismissal.id)
    for peer in ("M-2", "M-3"):
        assert route.plant.work_orders()[0].number == order.number
        route.plant.forget(peer)
    assert route.asset().state == State.OK
    route.plant.undo()
    assert route.asset().state == State.WATCH
    route.add([route.row(H, 2, point="MDE")], "february.csv")
    assert route.asset().state == State.OK and not route.plant.findings(closed=True)


def test_overall_values_are_trended_and_forecast(route):
    lines = [f"F-7,fan DE,2024-{n + 1:02}-01,{2 + 0.5 * n},fan.toml" for n in range(8)]
    (route.folder / "fan.toml").write_text("alarms = { alert_mm_s = 4.5, danger_mm_s = 7.1 }")
    (meter := route.folder / "meter.csv").write_text("\n".join(["asset,point,date,velocity_mm_s,machine", *lines]))
    assert not route.plant.add(meter).errors
    asset, (trend,) = route.asset("F-7"), route.plant.trends("F-7")
    assert asset.state == State.ALARM and (trend.values[-1], trend.danger) == (5.5, 7.1)
    assert asset.forecast.low < (7.1 - 5.5) / 0.5 * 30.4 < asset.forecast.high
    assert asset.forecast.lasts_until(datetime(2025, 8, 1)) is False


def test_a_point_spelt_in_several_ways_has_one_name_everywhere(route):
    route.add([route.row(H, 1, point="MDE"), route.row(OUTER, 2, point="motor drive end")])
    (order,), last = route.plant.work_orders(), route.plant.readings("P-1")[-1]
    assert {order.point, route.asset().findings[0].point, last.point, last.findings[0].point} == {"MDE"}


def test_a_point_that_is_silent_while_the_others_run_is_not_green(route):
    route.add(route.months(H, "stopped", point="MDE") + route.months(H, H, point="PDE"))
    assert route.asset().state == State.UNKNOWN and "no vibration at MDE" in route.asset().findings[0].reason
    route.add([route.row("stopped", 3, point=point) for point in ("MDE", "PDE")], "march.csv")
    assert route.asset().state == State.STOPPED


def test_naming_the_points_clears_nothing_until_one_could_have_shown_it(route):
    route.add([*route.months(H, OUTER), route.row("stopped", 3, point="MDE")])
    assert route.asset().label == OUTER
    (meter := route.folder / "meter.csv").write_text("asset,point,date,velocity_mm_s\nP-1,MDE,2024-04-05,0.8")
    route.plant.add(meter)
    assert route.asset().label == OUTER
    route.add([route.row(H, 5, point="MDE")], "may.csv")
    assert route.asset().label == H


def test_a_correction_that_names_no_file_is_an_error_and_loses_nothing(route):
    route.add([row := route.row(OUTER, 1, point="MDE")])
    ((file, error),) = route.add([row | {"file": "mistyped.npy"}]).errors
    assert file in error and route.asset().label == OUTER


def add_spectra(route, rounds):
    """Each round is the velocity and the envelope, as times the usual, and the envelope's unit and lines."""
    hz = np.arange(1601) * 0.625
    for month, (shaking, ringing, unit, lines) in enumerate(rounds, start=1):
        floor = np.random.default_rng(month).rayleigh(0.002, (2, len(hz)))
        floor[0, 39:42] += [0.7, 1.4, 0.7]
        forms = {"Velocity (mm/s RMS)": shaking * floor[0], f"Envelope ({unit})": ringing * floor[1, :lines]}
        for name, heights in forms.items():
            file = route.folder / f"P-1_MDE_H_2024-{month:02}-05_{name[:3].lower()}.csv"
            table = np.c_[hz[: len(heights)], heights]
            np.savetxt(file, table, delimiter=",", header=f"Frequency (Hz),{name}", comments="")
    assert not route.plant.add(route.folder, Settings(rpm=1500, bearing="6205")).errors


USUAL = [(1, 1, "gE", 1601)] * 3


@pytest.mark.parametrize(("shaking", "months"), [(0.42, {4, 5, 6}), (1, set())], ids=["on standby", "greased"])
def test_rounds_are_doubted_only_where_every_form_has_fallen(route, shaking, months):
    add_spectra(route, USUAL + [(shaking, 0.25, "gE", 1601)] * 3)
    doubted = [each for each in route.plant.readings("P-1") if each.findings[0].label == "inconclusive"]
    assert {each.time.month for each in doubted} == months and len(doubted) == 2 * len(months)
    assert not any(each.in_baseline for each in doubted)


@pytest.mark.parametrize(("unit", "lines", "is_alarm"), [("gE", 801, True), ("gSE", 1601, False)])
def test_an_envelope_compares_across_half_its_fmax_and_never_across_units(route, unit, lines, is_alarm):
    add_spectra(route, USUAL + [(1, 9, unit, lines)] * 3)
    assert any(each.label.is_alarm for each in route.plant.findings()) == is_alarm


@pytest.mark.parametrize("gain", [0.1, 0.28])
def test_a_loose_sensor_or_a_machine_on_standby_is_not_green_and_clears_nothing(route, gain):
    for asset, third in (("sound", H), ("P-1", OUTER)):
        route.add([*route.months(H, H, third, asset=asset), route.row(H, 4, gain=gain, asset=asset)], f"{asset}.csv")
    assert route.asset().label == OUTER and "loose sensor" in route.asset("sound").findings[0].reason
    assert not route.plant.readings("sound")[-1].in_baseline
    route.plant.record("sound", "baseline", time=datetime(2024, 4, 1))
    assert route.asset("sound").state == State.OK


def test_readings_at_half_speed_clear_no_alarm(route):
    route.add([route.row(OUTER, 1), route.row(H, 2, rpm=740), route.row(H, 3, rpm=740)])
    assert route.asset().label == OUTER and "at 740 rpm" in " ".join(route.asset().remarks)
    route.add([route.row(H, 4)], "april.csv")
    assert route.asset().state == State.OK


def test_a_mistyped_year_keeps_no_machine_green(route):
    route.add([route.row(OUTER, 1), route.row(H, 0, time="2042-02-05")])
    asset = route.plant.asset("P-1", now=month(2))
    assert asset.state == State.UNKNOWN and "2042" in asset.findings[0].reason


def test_a_level_that_rises_from_the_start_stays_out_of_the_baseline(route):
    lines = [f"P-1,MDE,2024-0{n}-05,{level}" for n, level in enumerate((1.0, 1.3, 1.6, 1.9, 2.2, 2.5), start=1)]
    (meter := route.folder / "meter.csv").write_text("\n".join(["asset,point,date,velocity_mm_s", *lines]))
    route.plant.add(meter)
    assert [reading.in_baseline for reading in route.plant.readings("P-1")] == [True] * 3 + [False] * 3


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (2, 3, 0, 1), (3, 0, 2, 1)])
def test_a_point_that_gains_a_direction_keeps_its_history(route, order):
    rows = [route.row(H, n, point="MDE", direction="H" if n == 3 else "") for n in range(1, 5)]
    for number in order:
        route.add([rows[number]], f"{number}.csv")
    readings = route.plant.readings("P-1")
    assert {each.point for each in readings} == {"MDE horizontal"} and route.asset().state == State.OK
    assert [route.plant.baseline(each).readings for each in readings[1:]] == [1, 2, 3]
    assert route.plant.examine(readings[-1]).measurement.signals[0].baseline.readings == 3


def test_readings_whose_files_have_gone_follow_a_direction_and_its_correction(route):
    route.add(route.months(H, OUTER, point="MDE"))
    for file in route.folder.glob("*.npy"):
        file.unlink()
    (later,) = route.add([route.row(OUTER, 3, point="MDE V")], "march.csv").sources
    assert [point.name for point in route.asset().points] == ["MDE V"] and route.asset().since == month(2)
    route.plant.forget("P-1", source=later)
    assert [point.name for point in route.asset().points] == ["MDE"]


def test_a_point_that_gains_several_directions_is_none_of_them_and_says_so(route):
    first = route.row(OUTER, 1, point="MDE")
    route.add([first])
    route.add([route.row(H, 2, point="MDE", direction="H")], "early.csv")
    route.add([route.row(H, 2, point="MDE", direction="V")], "late.csv")
    assert not any(map(route.plant.baseline, route.plant.readings("P-1")))
    assert route.asset().state == State.OK and "name no direction" in route.asset().remarks[0]
    route.add([first | {"direction": "V"}])
    assert len(route.plant.readings("P-1", "MDE V")) == 2 and not route.asset().remarks


def test_a_direction_that_was_measured_beside_a_point_does_not_clear_it(route):
    route.add([route.row(OUTER, 1, point="MDE"), *route.months(H, H, point="MDE", direction="A")])
    assert route.asset().label == OUTER and len(route.asset().points) == 2


def test_a_narrow_spectrum_is_not_held_against_a_wide_one(route):
    rows = []
    for month, fmax_hz in enumerate((200, 200, 1000), start=1):
        hz = np.arange(1, 1601) * fmax_hz / 1600
        mm_s = 0.002 * np.random.default_rng(month).uniform(0.8, 1.2, len(hz))
        for order, height in {1: 0.4, 2: 0.15, 3: 0.1, 13.4: 1.6}.items():
            mm_s[np.abs(hz - order * 25) < hz[0] / 2] = height
        header = "Frequency (Hz),Velocity (mm/s RMS)"
        np.savetxt(route.folder / f"{month}.csv", np.column_stack([hz, mm_s]), "%g", ",", header=header, comments="")
        rows.append(f"{month}.csv,P-1,MDE,2024-0{month}-05,1500")
    (manifest := route.folder / "m.csv").write_text("\n".join(["file,asset,point,date,rpm", *rows]))
    route.plant.add(manifest)
    assert [each.label for each in route.plant.readings("P-1")] == ["no_fault_seen"] * 3


def test_a_collectors_envelope_is_held_against_its_baseline(cli, route):
    hz, rows = np.arange(1, 1601) * 0.625, []
    for month, gain in enumerate((1, 1.1, 10), start=1):
        floor = gain * 0.002 * np.random.default_rng(month).uniform(0.8, 1.2, len(hz))
        header = "Frequency (Hz),Envelope (gE)"
        np.savetxt(route.folder / f"{month}.csv", np.column_stack([hz, floor]), "%g", ",", header=header, comments="")
        rows.append(f"{month}.csv,P-1,MDE,2024-0{month}-05,1480")
    (manifest := route.folder / "m.csv").write_text("\n".join(["file,asset,point,date,rpm", *rows]))
    route.plant.add(manifest)
    last = route.plant.readings("P-1")[-1]
    assert (last.label, last.severity) == ("abnormal", "moderate")
    assert f"{last.indicators['envelope']:.3g}" in cli("plant", "history", route.out, "P-1")[1]


def test_a_probe_has_limits_and_a_forecast_of_its_displacement(route):
    turns, rows = np.arange(10_240) / 5120 * 50, ["file,asset,point,date,rate_hz,rpm,unit"]
    for month, swing_um in enumerate((60, 85, 110, 135, 160), start=1):
        noise = np.random.default_rng(month).normal(0, 0.1, len(turns))
        np.save(route.folder / f"{month}.npy", swing_um / 2 * np.cos(2 * np.pi * turns) + noise)
        rows.append(f"{month}.npy,K-1,DE,2024-0{month}-01,5120,3000,µm")
    (manifest := route.folder / "probes.csv").write_text("\n".join(rows), encoding="utf-8")
    route.plant.add(manifest)
    trend, forecast = route.plant.trends("K-1")[0], route.asset("K-1").forecast
    assert (trend.indicator, round(trend.alert), round(trend.danger)) == ("displacement", 164, 241)
    assert forecast.indicator == "displacement" and forecast.low < (241 - 160) / 25 * 30.4 < forecast.high


@pytest.mark.parametrize(
    ("envelope", "degrees", "found"),
    [(5.5, 55, "moderate"), (5.5, 86, "severe"), (3, 86, "moderate"), (0.9, 86, "minor")],
)
def test_heat_makes_a_noisy_bearing_a_grade_graver(route, envelope, degrees, found):
    levels = [(0.8, 52)] * 4 + [(envelope, degrees)]
    rows = [f"P-1,MDE,2024-0{month}-01,1.5,{each},{heat}" for month, (each, heat) in enumerate(levels, start=1)]
    (pen := route.folder / "pen.csv").write_text(
        "\n".join(["asset,point,date,velocity_mm_s,envelope (gE),temperature", *rows])
    )
    assert not route.plant.add(pen).errors
    (sign,) = route.asset().findings
    assert sign.severity == found and ("86 °C" in sign.reason) == (degrees == 86)
    assert ("34 °C above its baseline" in sign.reason) == (degrees == 86 and envelope > 1)
    assert all("grease" in order.test for order in route.plant.work_orders() if envelope > 1)
