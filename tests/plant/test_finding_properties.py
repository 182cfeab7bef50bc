"""Properties of a whole plant over random histories: those that its store, and not only its rules, could break."""

import csv
import io
import re
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from vibdoc.agent.writers import Writer
from vibdoc.app.workbench.bench import Workbench
from vibdoc.app.workbench.server import web_app
from vibdoc.core.errors import VibdocError
from vibdoc.plant import export, webhook
from vibdoc.plant.plant import Plant
from vibdoc.reports.fleet import write_fleet_page
from vibdoc.tools.query import query_plant

START, ALERT = datetime(2024, 1, 1, 9), 4.5
SAID = (
    {"kind": "acknowledge"},
    {"kind": "call", "found": "healthy"},
    {"kind": "call", "found": "unbalance", "severity": "severe"},
    {"kind": "add", "found": "pipe strain", "severity": "minor"},
    {"kind": "plan", "order": "7", "due": datetime(2099, 1, 1)},
    {"kind": "repair"},
    {"kind": "baseline"},
)
levels = st.lists(st.tuples(*[st.sampled_from([5, 1, 1, 2, 6, 9])] * 2), min_size=3, max_size=8)
events = st.lists(st.tuples(st.integers(0, 7), st.sampled_from(SAID)), max_size=4)
quickly = settings(
    max_examples=12, deadline=None, derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


def new_plant(folder, name="plant"):
    plant = Plant(Path(folder) / name, create=True)
    plant.set_machine("P-1", f"alarms = {{ alert_mm_s = {ALERT}, danger_mm_s = 7.1 }}")
    return plant


def add_round(plant, history, number):
    """A meter's velocities at two points, every ten days."""
    time, manifest = START + timedelta(10 * number), plant.folder.parent / f"{number}.csv"
    rows = (f"P-1,{point},{time},{mm_s}" for point, mm_s in zip(("MDE", "PDE"), history[number], strict=True))
    manifest.write_text("\n".join(["asset,point,time,velocity_mm_s", *rows]))
    assert not plant.add(manifest).errors


def recorded(plant, after_round, said):
    """The event, or None where the machine has no such finding."""
    try:
        return plant.record("P-1", time=START + timedelta(10 * after_round + 2), by="AB", **said)
    except VibdocError:
        return None


def lived(folder, history, calls):
    plant = new_plant(folder)
    for number in range(len(history)):
        add_round(plant, history, number)
    assert plant.findings(closed=True) or max(map(max, history)) < ALERT
    for call in calls:
        recorded(plant, *call)
    return plant


@quickly
@given(levels, st.lists(st.integers(0, 7), max_size=2, unique=True), st.randoms(use_true_random=False))
def test_the_order_in_which_rounds_and_repairs_arrive_does_not_matter(history, repairs, random):
    with TemporaryDirectory() as folder:
        orderly, plant = lived(folder, history, [(n, {"kind": "repair"}) for n in repairs]), new_plant(folder, "mixed")
        arrivals = [partial(add_round, plant, history, number) for number in range(len(history))]
        arrivals += [partial(recorded, plant, number, {"kind": "repair"}) for number in repairs]
        for arrive in random.sample(arrivals, len(arrivals)):
            arrive()

        def told(plant):
            findings = plant.findings(closed=True)
            return [(each.stage, each.due, each.point, [(s.time, s.text) for s in each.history]) for each in findings]

        assert told(plant) == told(orderly)


@quickly
@given(levels, events, st.integers(0, 7), st.sampled_from(SAID))
def test_an_event_and_its_removal_leave_no_trace(history, calls, after_round, said):
    def state():
        return plant.asset("P-1"), plant.readings("P-1"), [(each.number, each) for each in plant.findings(closed=True)]

    with TemporaryDirectory() as folder:
        plant = lived(folder, history, calls)
        before = state()
        if event := recorded(plant, after_round, said):
            plant.forget("P-1", event=event.id)
        assert state() == before


@quickly
@given(history=levels, calls=events)
def test_every_interface_gives_the_same_findings(hook, history, calls):
    def numbers(text):
        return set(re.findall(r"WO-[0-9A-F]{8}", text))

    with TemporaryDirectory() as folder:
        plant = lived(folder, history, calls)
        findings = {each.number: each for each in plant.findings() if each.is_open}
        expected = {
            number: (each.label, each.severity, each.due and each.due.isoformat()) for number, each in findings.items()
        }
        status = export.status_json(plant.asset("P-1"))
        orders = list(csv.DictReader(io.StringIO(export.work_orders_csv(plant.work_orders()))))
        hook.messages.clear()
        webhook.send_news(plant.folder, httpx.URL(hook.url))
        watches = [export.finding_json(each) for each in findings.values() if not each.label.is_alarm]
        for listed in ([status, *status["further_findings"]], orders, hook.messages + watches):
            own = {each["number"]: each for each in listed if each["number"]}
            assert {
                n: (each["fault_label"], each["severity"], each["due"] or None) for n, each in own.items()
            } == expected
        assert (
            numbers(" ".join(each.text for each in query_plant.func(plant.folder, "work").statements))
            == expected.keys()
        )
        client = TestClient(web_app(Workbench(plant, "Plant", Writer())), "http://127.0.0.1")
        assert (
            numbers(client.get("/work").text.partition("Repaired or closed")[0].partition("Latest events")[0])
            == expected.keys()
        )
        assert numbers(client.get("/machine?name=P-1").text) >= expected.keys()
        write_fleet_page(plant)
        page = (plant.folder / "index.html").read_text(encoding="utf-8")
        assert all(each.label.heading.lower() in page.lower() for each in plant.asset("P-1").open_findings[:1])
