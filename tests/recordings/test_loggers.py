"""A channel is vibration only on evidence, and a unit is taken only where it is that channel's."""

from datetime import datetime

import numpy as np
import pytest
import pyuff
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

import vibdoc
from vibdoc import VibdocError
from vibdoc.core.units import STANDARD_GRAVITY

RATE = 800
TIMES = np.arange(1000) / RATE
NOISE = np.random.default_rng(0).normal(0, 0.1, (6, len(TIMES))).round(3)
X = NOISE[0]
COUNTS = np.round(512 * NOISE).astype(int)


def rows(*columns):
    return "".join(",".join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("loggers") / "a.csv"

    def read(text, **settings):
        path.write_text(text, encoding="utf-8")
        return vibdoc.read(path, **settings)

    return read


def names_and_units(recording):
    return [(each.name, each.unit) for each in recording.sensed]


@pytest.mark.parametrize(
    ("kept", "left_out"),
    [
        ("Ax,Ay", "Gx,Mz"),
        ("gFx,gFy", "wx,Bz"),
        ("x,y", "Bx,lux"),
        ("Acceleration X(g)", "Angular velocity X(°/s),Field X(uT),Q0"),
        ("acc_x", "angular_velocity_x,rot_x,m_x"),
        ("A1 (g),Gearbox,Ch3,housing", "Altitude"),
        ("vib,MNDE,V", "velocity (rad/s)"),
        ("alpha,beta", "gyro"),
    ],
)
def test_what_nothing_calls_vibration_is_left_out_beside_what_is(read, kept, left_out):
    names = f"{kept},{left_out}".split(",")
    text = f"time,{kept},{left_out}\n" + rows(TIMES, *NOISE[: len(names)])
    recording = read(text)
    assert recording.channel_names == kept.split(",")
    assert all(name in str(recording.notes) for name in left_out.split(","))
    assert read(text, channel=len(names)).channel_names == names[-1:]


def test_a_table_of_sensors_gives_each_its_own_scale(read):
    header = ";Start time, 2026-02-03, 07:08:09\n;Part, ODR (Hz), Sens (counts/unit), Units\n"
    header += ";Gyro, 100, 16, dps\n;Accel, 800, 512, g\n;Ax, Gx\n"
    recording = read(header + rows(*COUNTS[:2]))
    assert (names_and_units(recording), recording.rate_hz) == ([("Ax", "g")], RATE)
    assert recording.time == datetime(2026, 2, 3, 7, 8, 9)
    np.testing.assert_allclose(recording.samples, X, atol=1e-3)


def test_a_table_of_channels_gives_each_its_own_unit(read):
    header = "Channel,Sensor,Unit,Range\n1,a,mm/s,high\n2,b,N,high\n3,c,g,low\nRate: 800 Hz\nCh1,Ch2,Ch3\n"
    assert names_and_units(read(header + rows(*NOISE[:3]))) == [("Ch1", "mm/s"), ("Ch3", "g")]


@pytest.mark.parametrize("scale", ["Sensitivity: 512 LSB/g", "Counts per g: 512", "Sensitivity (counts/g),512"])
def test_counts_to_a_g(read, scale):
    recording = read(f"{scale}\ntime,acc\n" + rows(TIMES, COUNTS[0]))
    assert recording.unit == "g"
    np.testing.assert_allclose(recording.samples, X, atol=1e-3)


@pytest.mark.parametrize("header", ["Unit: g\ntime,acc", "time,acc (16g)"])
def test_whole_numbers_are_not_taken_for_g(read, header):
    recording = read(f"{header}\n" + rows(TIMES, COUNTS[0]))
    assert recording.unit is None and "counts" in recording.notes[0]


def test_a_setting_above_the_names_is_no_row_of_units(read):
    recording = read(";Deadband, 0, counts\n;Timeout, 5,sec\n;Time, Ax, Ay\n" + rows(TIMES, *COUNTS[:2]))
    assert (names_and_units(recording), recording.rate_hz) == ([("Ax", None), ("Ay", None)], RATE)


def test_an_analyser_s_name_makes_no_spectrum_of_a_waveform(read):
    assert read("FFT analyser export\nRate: 800 Hz\nacc\n" + rows(COUNTS[0, :512] + 2048)).channel_names == ["acc"]


def test_a_scope_s_settings_name_its_channels(read):
    header = "Vertical Offset,CH1:0.000,CH2:-0.500\nSecond,Volt,Volt\n"
    assert names_and_units(read(header + rows(TIMES, *NOISE[:2]))) == [("CH1", "V"), ("CH2", "V")]


@pytest.mark.parametrize("name", ["X (25g)", "Z [±16 g]"])
def test_a_sensor_s_range_gives_its_unit(read, name):
    assert read(f"time,{name}\n" + rows(TIMES, X)).unit == "g"


def test_a_header_s_unit_is_not_for_another_kind_of_motion(read):
    recording = read("Unit: g\ntime,acc,velocity\n" + rows(TIMES, *NOISE[:2]))
    assert names_and_units(recording) == [("acc", "g"), ("velocity", None)]


def test_of_two_units_in_a_header_neither_is_taken(read):
    text = "[Input 1]\nUnit: g\n[Input 2]\nUnit: mm/s\ntime,Ch1,Ch2\n" + rows(TIMES, *NOISE[:2])
    assert names_and_units(read(text)) == [("Ch1", None), ("Ch2", None)]
    assert "g and mm/s" in read(text).notes[0]


@given(codes=st.lists(st.integers(20, 10**6) | st.integers(-(10**6), -20), min_size=2, max_size=2))
def test_any_whole_number_far_outside_the_samples_is_a_missing_one(read, codes):
    samples = X.copy()
    samples[[100, 700]] = codes
    assert list(np.flatnonzero(np.isnan(read("time,acc (g)\n" + rows(TIMES, samples)).samples))) == [100, 700]


def test_a_blow_that_rings_is_no_code(read):
    samples = COUNTS[0].copy()
    samples[300:340] += (20_000 * (-0.7) ** np.arange(40)).astype(int)
    assert not np.isnan(read("time,acc\n" + rows(TIMES, samples)).samples).any()


@pytest.mark.parametrize("rate_hz", [102_400, 192_000, 204_800])
def test_milliseconds_at_a_high_rate_are_asked_about(read, rate_hz):
    text = "time,acc (g)\n" + rows((1000 * np.arange(len(X)) / rate_hz).round(6), X)
    with pytest.raises(VibdocError, match="seconds or milliseconds"):
        read(text)
    assert read(text, rate_hz=rate_hz).rate_hz == rate_hz


def test_header_structs_describe_the_data_that_they_are_named_after(tmp_path):
    variables = {"File_Header": {"SampleFrequency": "800,00"}}
    for number, (name, unit) in enumerate([("Load", "N"), ("PDE", "m/s²"), ("PNDE", "g")], start=1):
        variables |= {f"Channel_{number}_Header": {"SignalName": name, "Unit": unit}}
        variables |= {f"Channel_{number}_Data": NOISE[number]}
    savemat(path := tmp_path / "a.mat", variables)
    assert names_and_units(vibdoc.read(path)) == [("PDE", "m/s2"), ("PNDE", "g")]


def test_values_in_si_units_beside_a_unit_for_display(tmp_path):
    quantity = {"label": "g", "unit_transformation": {"offset": 0.0, "factor": 1 / STANDARD_GRAVITY}}
    signal = {"x_values": {"increment": 1 / RATE}, "y_values": {"values": X, "quantity": quantity}}
    savemat(path := tmp_path / "a.mat", {"Signal": signal})
    assert vibdoc.read(path).unit == "m/s2"
    np.testing.assert_allclose(vibdoc.read(path, unit="g").samples, X / STANDARD_GRAVITY, rtol=1e-6)


def uff(path, *before, **function):
    common = {"type": 58, "func_type": 1, "id1": "DE", "data": X, "x": TIMES, "binary": 0, "abscissa_spacing": 1}
    common |= {"rsp_node": 1, "rsp_dir": 1, "ref_node": 1, "ref_dir": 1, "orddenom_spec_data_type": 0}
    common |= {"abscissa_spec_data_type": 17, "ordinate_spec_data_type": 12, "ordinate_axis_units_lab": "NONE"}
    pyuff.UFF(str(path)).write_sets([*before, common | function], "add")
    return path


@pytest.mark.parametrize("binary", [0, 1])
def test_uff_labels_in_windows_1252(tmp_path, binary):
    path = uff(tmp_path / "a.uff", binary=binary, id1="Lxxfter", ordinate_axis_units_lab="m/sQ")
    path.write_bytes(path.read_bytes().replace(b"m/sQ", b"m/s\xb2", 1).replace(b"Lxxfter", b"L\xfcfter ", 1))
    assert names_and_units(vibdoc.read(path)) == [("Lüfter", "m/s2")]
    if not binary:
        path.write_bytes(b"\r".join(path.read_bytes().splitlines()))
        assert names_and_units(vibdoc.read(path)) == [("Lüfter", "m/s2")]


@pytest.mark.parametrize(
    ("function", "unit", "gain"),
    [({}, "m/s2", 1e-3), ({"ordinate_spec_data_type": 11}, "m/s", 1e-3), ({"ordinate_axis_units_lab": "g"}, "g", 1)],
)
def test_uff_units_from_data_set_164(tmp_path, function, unit, gain):
    units = {"type": 164, "units_code": 5, "units_description": "mm", "temp_mode": 1}
    units |= {"length": 1000.0, "force": 1000.0, "temp": 1.0, "temp_offset": 273.15}
    recording = vibdoc.read(uff(tmp_path / "a.uff", units, **function))
    assert recording.unit == unit
    np.testing.assert_allclose(recording.samples, gain * X, rtol=1e-5)
