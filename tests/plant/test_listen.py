"""Live sensors, through a real Mosquitto. Their signals are simulated."""

import json
import os
import re
import sqlite3
import subprocess
import threading
import time
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from helpers import RATE, RPM, VIBDOC, simulated
from mqtt_broker import MOSQUITTO, Mosquitto

from vibdoc.core.errors import VibdocError
from vibdoc.plant.batch.executors import Here
from vibdoc.plant.live.broker import Broker, Connection
from vibdoc.plant.live.feed import Feed
from vibdoc.plant.live.inbox import Inbox, opened_inbox
from vibdoc.plant.live.topics import Pattern
from vibdoc.plant.plant import Plant
from vibdoc.plant.store import opened
from vibdoc.recordings.settings import Settings

HOUR = timedelta(hours=1)
NOW = datetime.now().replace(microsecond=0)
needs_broker = pytest.mark.skipif(not MOSQUITTO, reason="Mosquitto is not installed")


def waveform(*faults, hours_ago=0, **more):
    samples = simulated(*faults).samples[:RATE].astype(float).round(4).tolist()
    when = (NOW - hours_ago * HOUR).isoformat()
    return json.dumps({"timestamp": when, "rpm": RPM, "sample_rate": RATE, "unit": "g", "samples": samples} | more)


def overall(level, hours_ago=None, **more):
    when = {} if hours_ago is None else {"timestamp": (NOW - hours_ago * HOUR).isoformat()}
    return json.dumps({"velocity_rms_mm_s": level} | when | more)


def levels(plant, asset="P-1"):
    return [round(reading.levels["velocity"], 3) for reading in plant.readings(asset)]


def count(plant):
    return sum(len(plant.readings(asset.name)) for asset in plant.assets())


def until(condition, seconds=120):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, "it did not happen in time"
        time.sleep(0.05)


@pytest.fixture
def plant(tmp_path):
    return Plant(tmp_path / "plant", create=True)


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as running:
        yield running


@pytest.fixture
def listen(plant):
    """Start `vibdoc listen` as a program of its own, and wait until it has subscribed."""
    started = []

    def start(address, *flags, **variables):
        command = [*VIBDOC, "listen", address, "--out", plant.folder, "--workers", 1, *flags]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        started.append(subprocess.Popen([*map(str, command)], env=os.environ | variables, **pipes))
        assert (line := started[-1].stdout.readline()).startswith("Listening"), line
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def ended(process):
    process.terminate()
    printed = process.stdout.read()
    assert process.wait() == 0, printed
    return printed


@pytest.fixture
def feed(plant):
    """The listener without a broker."""
    with opened_inbox(plant.folder, "plant/#") as inbox:
        yield Feed(plant, inbox, Pattern("plant/#"), Settings(), Here())


def fed(feed, *payloads, topic="plant/P-1/MDE/H", resent=False):
    for payload in payloads:
        feed.inbox.put(topic, payload.encode(), resent=resent)
    return feed.add_waiting()


@needs_broker
def test_waveforms_spectra_and_overall_values_are_judged_and_a_bad_payload_stops_nothing(plant, broker, listen):
    process = listen(f"{broker.address}/plant/#", "--bearing", 6205)
    spectrum = {"type": "spectrum", "df": 1, "unit": "mm/s", "rpm": RPM, "spectrum": [0.01] * 1000}
    broker.publish(
        [
            ("plant/P-1/MDE/H", b"\xff\x00 no JSON"),
            ("plant/P-1/MDE/H", waveform("outer_race")[:5000]),
            ("plant/P-1/MDE/H", waveform("outer_race")),
            ("plant/P-2/PDE", json.dumps(spectrum)),
            ("plant/gateway7", overall(1.5, machine="F-3", point="FDE")),
            ("elsewhere/P-4/MDE", overall(1.0)),
        ]
    )
    printed = ""
    while sum(map(int, re.findall(r"(\d+) added", printed))) < 3:
        printed += next(process.stdout)
    printed += ended(process)
    assert {asset.name: [point.name for point in asset.points] for asset in plant.assets()} == {
        "P-1": ["MDE horizontal"],
        "P-2": ["PDE"],
        "F-3": ["FDE"],
    }
    assert plant.asset("P-1").label == "outer_race" and "P-1: outer_race" in printed and "cut short" in printed
    assert len(list((plant.folder / "set-aside").iterdir())) == 2 and "P-1" in (plant.folder / "index.html").read_text()
    assert plant.examine(plant.readings("P-1")[0]).verdict.fault_label == "outer_race"


@needs_broker
def test_kills_and_a_brokers_restart_lose_and_double_nothing(plant, broker, listen):
    address, sent = f"{broker.address}/plant/+/+", [round(1 + number / 1000, 3) for number in range(150)]
    messages = [("plant/P-1/MDE", overall(level, hours_ago=200 - number)) for number, level in enumerate(sent)]
    for part, pause_s in enumerate((0, 0.1, 0.5)):
        process = listen(address)
        broker.publish(messages[40 * part : 40 * part + 30])
        time.sleep(pause_s)
        process.kill()
        process.wait()
        broker.publish(messages[40 * part + 25 : 40 * part + 40])  # while nobody listens, and some for a second time
    process = listen(address)
    assert "Another `listen`" in subprocess.run(process.args, capture_output=True, text=True).stderr
    broker.stop()
    broker.start().publish(messages[120:])
    until(lambda: count(plant) >= len(sent))
    assert "Connected to" in ended(process) and levels(plant) == sent


@needs_broker
def test_a_message_that_could_not_be_stored_comes_again(broker):
    at, kept = Broker.at(f"{broker.address}/plant/#"), []

    def full_disk(message):
        raise sqlite3.OperationalError("database or disk is full")

    with pytest.raises(sqlite3.OperationalError), Connection(at, print, "session", full_disk).opened() as connection:
        broker.publish([("plant/P-1", "first")])
        until(connection.check)
    with Connection(at, print, "session", kept.append).opened():
        until(lambda: kept, seconds=20)
    assert [message.payload for message in kept] == [b"first"]


def self_signed(folder, name, *locking):
    """The files of a key and of its certificate."""
    key, signed = folder / f"{name}.key", folder / f"{name}.pem"
    request = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN={name}"
    files = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", signed]
    subprocess.run([*request.split(), *(locking or ["-nodes"]), *files], check=True, capture_output=True)
    return key, signed


@needs_broker
def test_tls_and_a_password_that_is_stored_nowhere(plant, listen, cli, tmp_path):
    (key, signed), users, secret = self_signed(tmp_path, "broker"), tmp_path / "users", "Zq7-secret"
    subprocess.run(["mosquitto_passwd", "-b", "-c", users, "ann", secret], check=True)
    with Mosquitto(tmp_path, f"certfile {signed}", f"keyfile {key}", f"password_file {users}") as broker:
        host = f"127.0.0.1:{broker.port}/plant/#"
        for address, flags, cause in (
            (f"mqtts://ann:{secret}@{host}", (), "is not trusted"),
            (f"mqtts://ann:wrong@{host}", ("--ca-file", signed), "not authorized"),
            (f"mqtt://ann:{secret}@{host}", (), "needs mqtts://"),
            (f"mqtts://ann:{secret}@127.0.0.1:99999", (), "no broker's"),
        ):
            code, _, error = cli("listen", address, "--out", plant.folder, *flags)
            assert code == 2 and cause in error and secret not in error
        process = listen(f"mqtts://ann@{host}", "--ca-file", signed, VIBDOC_MQTT_PASSWORD=secret)
        login = {"auth": {"username": "ann", "password": secret}, "tls": {"ca_certs": str(signed)}}
        broker.publish([("plant/P-1/MDE", overall(2.0))], **login)
        until(lambda: count(plant))
        assert secret not in ended(process)
    assert not [file for file in plant.folder.rglob("*") if file.is_file() and secret.encode() in file.read_bytes()]


@needs_broker
def test_a_certificate_of_ones_own_and_a_password_file(plant, listen, cli, tmp_path):
    (key, signed), (own_key, own) = self_signed(tmp_path, "broker"), self_signed(tmp_path, "ann")
    others = self_signed(tmp_path, "stranger"), self_signed(tmp_path, "locked", "-passout", "pass:word")
    both, stranger, locked = (file.with_suffix(".both") for file, _ in ((own, 0), *others))
    for file, parts in zip((both, stranger, locked), ((own_key, own), *others), strict=True):
        file.write_text("".join(part.read_text() for part in parts))
    users, secret, password = tmp_path / "users", "Zq7 sécret", tmp_path / "password.txt"
    subprocess.run(["mosquitto_passwd", "-b", "-c", users, "ann", secret], check=True)
    password.write_text(f"{secret}\r\n", encoding="utf-16")  # as PowerShell saves it
    tls = f"certfile {signed}", f"keyfile {key}", f"cafile {own}", "require_certificate true"
    with Mosquitto(tmp_path, *tls, f"password_file {users}") as broker:
        address, trust = f"mqtts://ann@127.0.0.1:{broker.port}/plant/#", ("--ca-file", signed)
        for at, flags, cause in (
            (address, ("--password-file", password), "--certificate"),
            (address, ("--password-file", password, "--certificate", stranger), "--certificate"),
            (address, ("--password-file", password, "--certificate", own), "with its key"),
            (address, ("--password-file", password, "--certificate", locked), "passphrase"),
            (address, ("--password-file", tmp_path / "lost.txt", "--certificate", both), "lost.txt"),
            (address, ("--certificate", both), "--password-file"),
            (address.replace("ann@", ""), ("--password-file", password, "--certificate", both), "needs a user"),
        ):
            code, _, error = cli("listen", at, "--out", plant.folder, *trust, *flags)
            assert code == 2 and cause in error and secret not in error
        process = listen(address, *trust, "--certificate", both, "--password-file", password)
        login = {"auth": {"username": "ann", "password": secret}, "tls": {"ca_certs": signed, "certfile": both}}
        broker.publish([("plant/P-1/MDE", overall(2.0))], **login)
        until(lambda: count(plant))
        assert secret not in ended(process)
    assert not [file for file in plant.folder.rglob("*") if file.is_file() and secret.encode() in file.read_bytes()]


@pytest.fixture
def webhook():
    """Its address, and what was posted to it. It refuses the first post."""
    posted = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            posted.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(204 if len(posted) > 1 else 503)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/alarms", posted
        server.shutdown()


@needs_broker
def test_the_webhook_hears_of_an_alarm_once_even_if_it_refuses_at_first(plant, broker, listen, webhook):
    (address, posted), printed = webhook, ""
    for hours_ago, level in enumerate((30, 31, 32)):
        process = listen(f"{broker.address}/plant/#", "--webhook", address)
        broker.publish([("plant/P-1/MDE", overall(level, hours_ago=3 - hours_ago)), ("plant/P-2/MDE", overall(1))])
        until(lambda count=hours_ago + 1: "P-1" in str(plant.assets()) and len(levels(plant)) == count)
        printed += ended(process)
    assert "did not take an alarm (503)" in printed
    assert [(each["asset"], each["severity"]) for each in posted] == [("P-1", "severe")] * 2


@needs_broker
def test_the_demos_sensors_play_into_a_broker(plant, broker, listen, cli, monkeypatch):
    from vibdoc.app import demo_sensors

    pump = demo_sensors.stories()[:1]
    monkeypatch.setattr(demo_sensors, "stories", lambda: pump)
    process = listen(f"{broker.address}/demo/#")
    code, printed, _ = cli("demo", "--publish", f"{broker.address}/demo")
    assert code == 0 and printed.startswith("15 simulated messages")
    until(lambda: count(plant) == 15)
    ended(process)
    assert len(plant.asset(pump[0].name).points) == 5


def test_a_kill_between_the_plant_and_the_inbox_doubles_nothing(feed, monkeypatch):
    def killed(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(Inbox, "finish", killed)
        fed(feed, overall(1.1), overall(1.2), overall(1.3, hours_ago=1))
    assert feed.add_waiting().added == 3 and feed.add_waiting() is None
    assert levels(feed.plant) == [1.3, 1.1, 1.2]


def test_a_repeat_counts_once_and_all_else_of_the_same_second_is_kept(feed):
    fed(feed, waveform(), overall(1.5, hours_ago=0), waveform("inner_race"))
    again = fed(feed, waveform(counter=2), overall(1.5, hours_ago=0), overall(1.5, hours_ago=1))
    assert (again.added, again.repeats, count(feed.plant)) == (1, 2, 4)
    assert len(list(feed.plant.folder.glob("recordings/*/*"))) == 4


def test_equal_values_with_no_time_are_a_new_reading_unless_they_are_sent_again(feed):
    assert fed(feed, overall(1.5), overall(1.5)).added == 1
    with sqlite3.connect(feed.plant.folder / "messages.sqlite") as database:
        database.execute("UPDATE taken SET received = ?", ((NOW - HOUR).isoformat(),))
    assert (fed(feed, overall(1.5), resent=True).added, fed(feed, overall(1.5)).added) == (0, 1)


def test_each_axis_may_come_by_itself(feed):
    fed(feed, *(json.dumps({f"{axis}_velocity_mm_s": 1.0}) for axis in "xyz"), topic="plant/P-1/MDE")
    assert [point.name for point in feed.plant.asset("P-1").points] == ["MDE x", "MDE y", "MDE z"]


def test_what_was_set_aside_is_tried_again_with_other_settings(feed):
    bare = json.dumps(json.loads(waveform())["samples"])
    assert "--rate" in fed(feed, bare).notes[0] and not feed.plant.assets()
    feed = replace(feed, settings=Settings(rate_hz=RATE, rpm=RPM))
    feed.take_back()
    assert feed.add_waiting().added == count(feed.plant) == 1 and not list(feed.plant.folder.glob("set-aside/*"))


def test_messages_find_their_machine_by_its_number_and_after_a_rename_and_never_another(feed, tmp_path):
    (file := tmp_path / "list.csv").write_text("Tag,SAP no\nP-1,4711\nP-2,4712\n")
    feed.plant.import_list(file)
    fed(feed, overall(1.1, hours_ago=3), topic="plant/4711/MDE")
    assert fed(feed, overall(1.0), topic="plant/p1/P-2/MDE").set_aside == 1
    assert "names P-1, and its payload P-2" in fed(feed, overall(9.0, machine="P-2")).notes[0]
    assert "new machine" in fed(feed, overall(1.2, hours_ago=2), topic="plant/P01/MDE").notes[0]
    feed.plant.rename("P01", "P-1", merge=True)
    fed(feed, overall(1.3, hours_ago=1), topic="plant/P01/MDE")
    assert (levels(feed.plant), levels(feed.plant, "P-2"), len(feed.plant.assets())) == ([1.1, 1.2, 1.3], [], 2)


def test_a_temperature_may_come_by_itself_and_a_topic_does_not_rename_an_area(feed):
    feed.plant.set_machine("P-1", area="Stock prep")
    feed.plant.set_limit("P-1", "temperature", alert=80, point="MDE")
    feed = replace(feed, pattern=Pattern("plant/{area}/{asset}/{point}/#"))
    heat = [json.dumps({"temperature": degrees}) for degrees in (60, 118)]
    assert fed(feed, overall(1.0), *heat, topic="plant/StockPrep/P-1/MDE/temp").added == 3
    asset = feed.plant.asset("P-1")
    assert (asset.area, asset.state) == ("Stock prep", "alarm") and "118 °C" in asset.findings[0].reason


def test_a_bare_value_is_named_by_its_topic(feed):
    for name, value in {"velocity_rms_mm_s": "9.5", "temperature": "140 °F", "envelope_gE": '"1.5"'}.items():
        assert fed(feed, value, topic=f"plant/P-1/MDE/{name}").added == 1
    assert fed(feed, "3.1", topic="plant/P-1/MDE/pressure").set_aside == 1
    status = fed(feed, '{"battery": 3.1, "rssi": -70}', topic="plant/P-1/MDE/status")
    assert status.set_aside == 0 and "passed over" in status.notes[0] and feed.add_waiting() is None
    trends = {each.indicator: each.values for each in feed.plant.trends("P-1")}
    assert trends == {"velocity": (9.5,), "temperature": (60,), "envelope": (1.5,)}
    assert feed.plant.asset("P-1").state == "alarm"


def test_a_wrong_clock_gives_way_to_the_time_of_arrival(feed):
    assert "wrong clock" in fed(feed, overall(1.0, timestamp="2099-01-01 00:00")).notes[-1]
    assert abs(feed.plant.readings("P-1")[0].time - datetime.now()) < HOUR


def test_a_silent_sensor_shows_as_silent_until_it_reports_again(feed):
    feed = replace(feed, settings=Settings(bearing="6205"))
    fed(feed, *(waveform(hours_ago=ago) for ago in (2, 1, 0)))
    fed(feed, *(waveform(hours_ago=ago) for ago in (24, 0)), topic="plant/P-1/PDE/H")
    assert feed.plant.asset("P-1", datetime.now() + 2.5 * HOUR).state == "ok"
    late = feed.plant.asset("P-1", datetime.now() + 3.5 * HOUR)
    assert (late.silent, late.state) == (("MDE horizontal",), "overdue") and "Silent" in late.remarks[0]
    fed(feed, *(overall(1.0, hours_ago=ago) for ago in (101, 100)), topic="plant/P-2/MDE")
    assert feed.plant.asset("P-2").silent
    fed(feed, overall(1.0, hours_ago=0), topic="plant/P-2/MDE")
    assert not feed.plant.asset("P-2").silent


def kept_hours(plant, first, point="MDE"):
    """The hours after `first` whose messages and spectra the plant still has, but for those of the baseline."""
    readings = [each for each in plant.readings("P-1", point) if not each.in_baseline]
    assert all(each.source.path.is_file() == bool(each.profile) for each in readings)
    return [round(first - (NOW - each.time) / HOUR) for each in readings if each.profile]


def test_old_messages_are_thinned_to_a_days_first_of_each_verdict_and_what_a_finding_cites(feed):
    feed, first = replace(feed, settings=Settings(bearing="6205"), keep_days=99), 72 + NOW.hour  # just after a midnight
    hours = [*range(8), 24, 25, 26, 27, 28, 71, 72]
    fed(feed, *(waveform(*["outer_race"] * (26 <= hour <= 28), hours_ago=first - hour) for hour in hours[:-1]))
    before = feed.plant.findings(closed=True), levels(feed.plant)
    assert kept_hours(feed.plant, first) == hours[6:-1]
    fed(replace(feed, keep_days=1), waveform(hours_ago=first - 72))
    assert kept_hours(feed.plant, first) == [24, 26, 28, 71, 72]
    assert all(each.source.path.is_file() for each in feed.plant.readings("P-1") if each.in_baseline)
    feed.plant.set_limit("P-1", "velocity", alert=99)  # which works the findings out anew
    assert (feed.plant.findings(closed=True), levels(feed.plant)[:-1]) == before
    with pytest.raises(VibdocError, match="--keep-days"):
        feed.plant.examine(feed.plant.readings("P-1")[7])


def test_a_watch_that_comes_and_goes_keeps_no_more_messages(feed):
    feed, first = replace(feed, keep_days=99), 96 + NOW.hour
    fed(feed, *(waveform(hours_ago=first - hour) for hour in (*range(6), 24, 25, 26)))
    with opened(feed.plant.folder) as store:
        flickering = feed.plant.readings("P-1")[-2].id
        store.execute("UPDATE readings SET trace = json_set(trace, '$.label', 'watch') WHERE id = ?", (flickering,))
    fed(replace(feed, keep_days=1), waveform(hours_ago=first - 96))
    assert kept_hours(feed.plant, first) == [24, 96]


def test_thinning_keeps_whole_rounds_what_people_spoke_of_and_a_silent_sensors_last_days(feed):
    feed, first = replace(feed, keep_days=99), 240 + NOW.hour
    hours = [*range(8), 72, 73, 74, 120, 121, 168, 169]
    for point in ("MDE", "PDE"):
        loud = {74: 30} if point == "PDE" else {}
        messages = (overall(loud.get(hour, 1), hours_ago=first - hour) for hour in hours)
        fed(feed, *messages, topic=f"plant/P-1/{point}")
    feed.plant.record("P-1", "comment", "noisy", time=NOW - (first - 122) * HOUR)
    fed(replace(feed, keep_days=2), overall(1, hours_ago=0), topic="plant/P-2/MDE")
    assert kept_hours(feed.plant, first) == kept_hours(feed.plant, first, "PDE") == [72, 74, 120, 121, 168, 169]


def test_messages_from_before_there_was_thinning_stay(feed):
    fed(replace(feed, keep_days=99), *(overall(1, hours_ago=ago) for ago in range(600, 590, -1)))
    with closing(sqlite3.connect(feed.plant.folder / "messages.sqlite")) as database:
        database.execute("PRAGMA user_version = 1")
    with opened_inbox(feed.plant.folder, "plant/#"):
        fed(feed, overall(1, hours_ago=0))
    assert all(each.source.path.is_file() for each in feed.plant.readings("P-1"))


@pytest.mark.parametrize(
    ("pattern", "topic", "expected"),
    [
        ("#", "site/hall/P-1/ch2/waveform", ("P-1", "ch2", "")),
        ("#", "site/hall/F-9/motor/DE/h", ("F-9", "motor DE", "h")),
        ("site/+/+", "site/F-9/top", ("F-9", "top", "")),
        ("site/{point}/{asset}/#", "site/MDE/F-9/data", ("F-9", "MDE", None)),
        ("#", "site/hall/F-9/top", (None, None, None)),
    ],
)
def test_what_a_topic_names(pattern, topic, expected):
    names = Pattern(pattern).names_in(topic, {"P-1": "P-1"}.get)
    assert tuple(map(names.get, ("asset", "point", "direction"))) == expected


@pytest.mark.parametrize("pattern", ["site/#/data", "site/P+", "site/{sensor}"])
def test_a_topic_that_cannot_be_is_refused(pattern):
    with pytest.raises(VibdocError):
        Pattern(pattern)


def test_messages_with_and_without_a_time_share_the_plants_clock(feed):
    feed.plant.set_zone("Pacific/Honolulu")
    fed(feed, overall(1.1, timestamp=int(time.time()) - 600), overall(1.2))
    now = feed.plant.now()
    assert [round((now - each.time) / HOUR * 6) for each in feed.plant.readings("P-1")] == [1, 0]
    assert not feed.plant.asset("P-1").silent and feed.plant.asset("P-1", now + HOUR).silent
