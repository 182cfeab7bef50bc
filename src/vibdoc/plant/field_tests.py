"""The results of field tests, which stay with their machine."""

import json
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from sqlite3 import Row as Stored
from typing import Any

from vibdoc.machine.tested import Tested
from vibdoc.plant import codec
from vibdoc.plant.lookup import asset_id
from vibdoc.plant.past import restarts
from vibdoc.plant.records import DAY, EventKind, FieldResult
from vibdoc.plant.store import Store, opened
from vibdoc.recordings.measurement import Measurement

HOLDS_FOR = 90 * DAY  # what a test says of a fault, for the judge; one may begin after it. A structure's modes stay.
_SAME_MODE = 0.03
_LISTED = "SELECT t.id, a.name, t.time, t.test, t.finding, t.result FROM field_tests t JOIN assets a ON a.id = t.asset"


@dataclass(frozen=True)
class KeptTest:
    """`result` is what the test's `--json` gives. `finding` is the number of the one that it was made for, if any."""

    id: int
    asset: str
    time: datetime
    test: str
    finding: str
    result: dict[str, Any]

    def values_of(self, kind: str) -> list[dict[str, Any]]:
        """Those of each evidence of a kind."""
        return [each["values"] for each in self.result["evidence"].values() if each["kind"] == kind]


def _kept(row: Stored) -> KeptTest:
    time, result = datetime.fromisoformat(row["time"]), json.loads(row["result"])
    return KeptTest(row["id"], row["name"], time, row["test"], row["finding"], result)


def tests_of(folder: Path, asset: str | None = None) -> list[KeptTest]:
    """The latest first."""
    with opened(folder) as store:
        owner = asset_id(store, asset) if asset else None
        rows = store.execute(f"{_LISTED} WHERE ?1 IS NULL OR t.asset = ?1 ORDER BY t.time DESC, t.id DESC", (owner,))
        return list(map(_kept, rows))


def results_of(store: Store, asset: int) -> list[FieldResult]:
    """As the findings take them in. One with a bare date follows that day's readings."""
    that_day = "SELECT max(time) FROM sources WHERE asset = t.asset AND time BETWEEN t.time AND date(t.time) || 'U'"
    time = f"coalesce(iif(time(t.time) = '00:00:00', ({that_day}), NULL), t.time)"
    query = f"SELECT id, {time} AS time, result, about FROM field_tests t WHERE asset = ?"
    found = []
    for row in store.execute(query, (asset,)):
        result = json.loads(row["result"])
        said = {"said": vars(_said(result)), "summary": result["summary"], "severity": result.get("severity")}
        own = {"id": row["id"], "time": row["time"], "title": result.get("title", result["test"])}
        found.append(codec.typed(FieldResult, own | said | {"about": json.loads(row["about"])}))
    return found


def _said(result: dict[str, Any]) -> Tested:
    return codec.typed(Tested, {name: result.get(name, ()) for name in ("supports", "against", "parts")})


@dataclass(frozen=True)
class Known:
    """What the judge of a round knows from field tests."""

    natural_hz: tuple[float, ...] = ()
    tested: tuple[Tested, ...] = ()

    def given_to(self, measurement: Measurement) -> Measurement:
        if self == Known():
            return measurement
        machine = replace(measurement.machine, natural_hz=self.natural_hz, tested=self.tested)
        return Measurement(tuple(replace(signal, machine=machine) for signal in measurement.signals))


class FieldTests:
    """One machine's, read once for all its rounds."""

    def __init__(self, store: Store, asset: int) -> None:
        query = f"{_LISTED} WHERE t.asset = ? ORDER BY t.time DESC, t.id DESC"
        self._tests = list(map(_kept, store.execute(query, (asset,))))
        self._repairs = [datetime.fromisoformat(time) for time, _ in restarts(store, asset, EventKind.REPAIR)]

    def known_in(self, start: str) -> Known:
        """In the round that began then: from the tests before it, and since the last repair."""
        time = datetime.fromisoformat(start)
        repaired = max((each for each in self._repairs if each <= time), default=datetime.min)
        tests = [each for each in self._tests if repaired <= each.time <= time]
        said = (_said(each.result) for each in reversed(tests) if time - each.time <= HOLDS_FOR)
        telling = tuple(each for each in said if each.supports or each.against)
        return Known(tuple(natural_frequencies_hz(tests)), telling)


def with_sheet(folder: Path, number: int) -> tuple[KeptTest, dict[str, Any]] | None:
    with opened(folder) as store, store.transaction(write=False):
        row = store.execute(f"{_LISTED} WHERE t.id = ?", (number,)).fetchone()
        sheet = store.execute("SELECT sheet FROM field_tests WHERE id = ?", (number,)).fetchone()
        return (_kept(row), json.loads(sheet[0])) if row else None


def natural_frequencies_hz(tests: list[KeptTest]) -> list[float]:
    """All that were measured, the lowest first. Of several measurements of one, the latest stands."""
    found: list[float] = []
    for hz in (values["frequency"]["value"] for test in tests for values in test.values_of("natural_frequency")):
        if all(abs(hz / other - 1) > _SAME_MODE for other in found):
            found.append(hz)
    return sorted(found)
