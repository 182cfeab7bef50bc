"""JSON in the layouts that wireless sensors and their gateways send."""

import json
from datetime import datetime, timedelta

import numpy as np
import pytest

import vibdoc
from vibdoc import VibdocError
from vibdoc.app.cli import main
from vibdoc.recordings.measurement import overalls_by_sensor

RATE = 2560
TIMES = np.arange(1024) / RATE
AXES = dict(zip("xyz", np.random.default_rng(0).normal(0, 0.1, (3, len(TIMES))).round(3).tolist(), strict=True))
ROWS = [list(row) for row in zip(*AXES.values(), strict=True)]
HZ = (2.5 * np.arange(401)).tolist()
LINES = (0.01 + 0.001 * np.random.default_rng(1).random(401) + 3 * (np.arange(401) == 10)).round(4).tolist()
MOMENT = datetime(2026, 3, 8, 15, 43, 44)
UNIX = 1772984624
FLAT = {"sample_rate": RATE, "unit": "g", **AXES}


@pytest.fixture
def read(tmp_path):
    def read(message, name="a.json", **settings):
        (path := tmp_path / name).write_text(message if isinstance(message, str) else json.dumps(message))
        return vibdoc.read(path, **settings)

    return read


def records(stamp):
    return [{"timestamp": stamp(t), **dict(zip("xyz", row, strict=True))} for t, row in zip(TIMES, ROWS, strict=True)]


WAVEFORMS = {
    "flat": FLAT,
    "wrapped": {"payload": {"meta": {"samplingFrequency": "2.56 kHz", "units": "g", "bits": 16}, "data": AXES}},
    "wrapped as text": {"topic": "a/b", "payload": json.dumps(FLAT)},
    "rows of numbers": {
        "interval_ms": 1000 / RATE,
        "sensors": [{"name": axis, "units": "g"} for axis in AXES],
        "values": ROWS,
    },
    "a matrix with names": {"fs": RATE, "unit": "g", "axes": [*AXES], "samples": [*AXES.values()]},
    "a list of channels": {
        "odr": "2560Hz",
        "channels": [{"axis": axis, "unit": "g", "samples": samples} for axis, samples in AXES.items()],
    },
    "records with Unix time": {"unit": "g", "samples": records(lambda t: 1000 * (UNIX + t))},
    "records with ISO time": {"unit": "g", "data": records(lambda t: f"{MOMENT + timedelta(seconds=t)}Z")},
    "a rate with its unit": {"sampleRate": {"value": 2.56, "unit": "kHz"}, "unit": "g", **AXES},
    "numbers as text": {"fs": "2560", "unit": "g", **{axis: ",".join(map(str, own)) for axis, own in AXES.items()}},
    "counts": {"fs": RATE, "unit": "g", "scale": 0.001, **{k: [round(1e3 * x) for x in v] for k, v in AXES.items()}},
    "other values' units": {"battery": {"level": 3.1, "unit": "V"}, "interval": 3600, "resolution": 16, **FLAT},
    "a list of one": [FLAT],
}


@pytest.mark.parametrize("layout", WAVEFORMS)
def test_a_waveform(read, layout):
    recording = read(WAVEFORMS[layout])
    assert [(each.name, each.unit) for each in recording.channels] == [(axis, "g") for axis in AXES]
    assert (recording.rate_hz, recording.simultaneous) == (RATE, True)
    np.testing.assert_allclose(recording.samples, [*AXES.values()], atol=1e-6)


def test_one_record_a_line_under_any_ending(read):
    text = "\n".join(map(json.dumps, records(lambda t: t)))
    assert read(text, "a.log", unit="g").samples.shape == (3, len(TIMES))


def test_records_give_their_first_time(read):
    assert read({"unit": "g", "samples": records(lambda t: 1000 * (UNIX + t))}).time == MOMENT


def test_missing_samples_and_values_are_named(read):
    assert np.isnan(read(FLAT | {"x": [None, "n/a", *AXES["x"][2:]]}).samples).sum() == 2
    recording = read({"velocity": {"unit": "mm/s", "x": None, "y": "2,5", "z": -1}})
    assert [(each.sensor, each.level.value) for each in recording.overalls] == [("y", 2.5)]
    assert "velocity.x" in recording.notes[0] and "velocity.z" in recording.notes[1]


def test_only_the_vibration_of_a_message_is_diagnosed(read):
    recording = read({"fs": RATE, "accel": AXES, "gyro": AXES, "mag": AXES, "fft": LINES})
    assert (recording.channel_names, recording.spectra) == (["accel.x", "accel.y", "accel.z"], ())


def test_the_unit_of_an_overall_value_is_not_the_waveform_s(read):
    recording = read({"fs": RATE, "overall": {"rms": 2.1, "unit": "mm/s"}, "waveform": AXES["x"]})
    assert (recording.unit, str(recording.overalls[0].level)) == (None, "2.1 mm/s RMS")


@pytest.mark.parametrize(
    "stated",
    [
        {"machine": "P-101", "point": "MDE", "rpm": 1482, "timestamp": "2026-03-08T16:43:44+01:00"},
        {"assetId": "P-101", "measurementPoint": "MDE", "speed_hz": 24.7, "ts": UNIX * 1000},
        {"asset": {"id": "P-101", "name": "Feed pump", "rpm": 1482}, "location": "MDE", "time": UNIX},
        {"meta": {"machine_id": "P-101", "point_id": "MDE", "speed": "1482 rpm", "measured_at": str(UNIX * 10**9)}},
    ],
)
@pytest.mark.parametrize("data", [FLAT, {"velocity_rms_mm_s": 2.0}, {"df": 2.5, "spectrum": LINES}])
def test_what_a_message_states(read, stated, data):
    recording = read(stated | data)
    assert (recording.asset, recording.point, recording.rpm, recording.time) == ("P-101", "MDE", 1482, MOMENT)


def test_several_points_keep_their_names(read):
    points = [{"point": point, "waveform": AXES["x"]} for point in ("MDE", "MNDE")]
    recording = read({"fs": RATE, "points": points})
    assert (recording.point, recording.channel_names) == ("", ["MDE", "MNDE"])
    recording = read({"points": [{"point": "MDE", "vel_mm_s": 1}, {"point": "PDE", "vel_mm_s": 9}]})
    assert (recording.point, [each.sensor for each in recording.overalls]) == ("", ["MDE", "PDE"])


def test_no_overall_value_hides_another(read):
    recording = read({"left": {"vel_mm_s": 1}, "right": {"vel_mm_s": 9}})
    assert [own[0].level.value for own in overalls_by_sensor(recording).values()] == [1, 9]


def test_the_times_of_a_gateway_s_receivers_are_no_readings(read):
    receivers = [{"rssi": -50, "time": UNIX}, {"rssi": -60, "time": UNIX + 1}]
    assert read({"rx": receivers, "payload": {"value": 2.4, "unit": "mm/s"}}).overalls[0].level.value == 2.4


SPECTRA = {
    "two lists": {"frequencies": HZ, "amplitudes": LINES},
    "pairs": {"spectrum": [list(pair) for pair in zip(HZ, LINES, strict=True)]},
    "records": {"lines": [{"f": hz, "amp": line} for hz, line in zip(HZ, LINES, strict=True)]},
    "a line spacing": {"fftFreqInterval": 2.5, "fs": RATE, "fftAmps": LINES},
    "a resolution alone": {"resolution_hz": 2.5, "values": LINES},
    "fmax": {"type": "spectrum", "fmax": 1000, "values": LINES},
    "frequencies further out": {"fs": RATE, "freqs": HZ, "fft": {"x": LINES}},
}


@pytest.mark.parametrize("layout", SPECTRA)
def test_a_spectrum(read, layout):
    recording = read({"unit": "mm/s", **SPECTRA[layout]})
    (spectrum,) = recording.spectra
    assert (recording.channels, spectrum.unit, spectrum.envelope) == ((), "mm/s", False)
    np.testing.assert_allclose([spectrum.hz, spectrum.amplitudes], [HZ, LINES])


def test_a_whole_fft_ends_at_half_the_rate(read):
    assert read({"fs": 1280, "fft": LINES[:256]}).spectra[0].hz[10] == 25


@pytest.mark.parametrize("said", [{"envelope_spectrum": LINES}, {"type": "demod spectrum", "values": LINES}])
def test_an_envelope_spectrum(read, said):
    assert read({"df": 2.5, "unit": "g", **said}).spectra[0].envelope


LEVELS = {
    "units in the names": {
        "sensor_data": {"x_rms_ACC_G": 0.2, "x_max_ACC_G": 0.9, "x_velocity_mm_sec": 4.5, "x_peak_one_Hz": 35},
        "frame": {"data": list(range(70, 0, -1)), "range_g": 16},
    },
    "by axis": {
        "units": {"acceleration": "g", "velocity": "mm/s"},
        "x": {"accPeak": 0.9, "accRms": 0.2, "velRms": 4.5, "crestFactor": 4.5},
    },
    "by kind": {"acceleration": {"unit": "g RMS", "x": 0.2}, "velocity": {"unit": "mm/s", "x": 4.5}},
    "a list": {
        "metrics": [
            {"name": "x a-Rms", "value": 0.2, "unit": "g"},
            {"name": "x v-Rms", "value": 4.5, "unit": "mm/s"},
            {"name": "battery", "value": 3.1, "unit": "V"},
        ]
    },
    "beside limits": {"alarm": {"x_velocity_mm_s": 7.1}, "x_grms": "0.2", "x_vrms": "4.5 mm/s", "acc_z_g": 0.98},
}


@pytest.mark.parametrize("layout", LEVELS)
def test_overall_values(read, layout):
    recording = read(LEVELS[layout])
    found = {name: [str(each.level) for each in own] for name, own in overalls_by_sensor(recording).items()}
    assert (found, recording.channels) == ({"x": ["0.2 g RMS", "4.5 mm/s RMS"]}, ())


def test_a_shared_unit_is_only_for_its_own_kind(read):
    recording = read({"unit": "g", "acc_rms": 0.2, "vel_rms": 4.5})
    assert [str(each.level) for each in recording.overalls] == ["0.2 g RMS"]
    assert "velocity" in recording.notes[0]
    assert len(read({"unit": "g", "acc_rms": 0.2, "vel_rms": 4.5}, unit="mm/s").overalls) == 2


def test_an_envelope_in_g_is_no_acceleration(read):
    assert [each.level.unit for each in read({"acc_rms_g": 0.2, "envelope_rms_g": 3}).overalls] == ["g", "gE"]


@pytest.mark.parametrize("said", [{"temperature": 40}, {"temp_f": 104}, {"temp": {"value": 104, "unit": "°F"}}])
def test_the_temperature(read, said):
    assert read(FLAT | said).temperature_c == pytest.approx(40)
    assert read(said | {"battery_level": 80}).temperature_c == pytest.approx(40)


REFUSED = {
    "cut short": json.dumps(FLAT)[:500],
    "holds no vibration": {"battery": 3.1, "temperature": 30, "acc_x_g": 0.01},
    "base64": {"fs": RATE, "temp": 30, "data": "QUJD" * 200},
    "states no unit for": {"velocity_rms": 2.0},
    "no frequencies, df or fmax": {"fs": RATE, "spectrum": LINES},
    "several machines": [FLAT | {"machine": name} for name in ("P-1", "P-2")],
    "several machines.": {key: {"machine": key, "vel_mm_s": 2} for key in ("P-1", "P-2")},
    "several times": [{"ts": UNIX + 60 * minute, "vel_mm_s": 2.0} for minute in range(3)],
    "several sensors": [{"axis": "xy"[row % 2], "value": x} for row, x in enumerate(AXES["x"])],
    "among its samples": {"fs": RATE, "x": [*AXES["x"], "high"]},
    "differ in length": {"fs": RATE, "values": [*ROWS, [0.1]]},
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_its_cause(read, cause):
    with pytest.raises(VibdocError, match=cause):
        read(REFUSED[cause])


def test_a_batch_takes_a_message_of_overall_values(tmp_path, capsys):
    (folder := tmp_path / "in").mkdir()
    levels = {f"{axis}_velocity_mm_s": level for axis, level in zip("xyz", (1, 19, 1), strict=True)}
    (folder / "a.json").write_text(json.dumps({"machine": "P-101", "point": "MDE", "ts": UNIX, **levels}))
    assert vibdoc.diagnose(folder / "a.json").severity == "severe"
    assert main(["batch", str(folder), "--out", str(tmp_path / "plant")]) == 0
    assert "P-101: abnormal, severe" in capsys.readouterr().out
