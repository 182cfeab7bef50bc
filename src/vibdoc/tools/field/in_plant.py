"""A field test on a machine of a plant: it takes the machine's description and coefficients, and stays with it."""

from contextlib import suppress
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from vibdoc.core.errors import VibdocError
from vibdoc.core.wording import listed, quoted
from vibdoc.machine.components import Machine
from vibdoc.machine.files import read_machine
from vibdoc.plant import field_tests
from vibdoc.plant.field_keeping import keep_test
from vibdoc.plant.findings.ledger import spelt_out
from vibdoc.plant.plant import Plant
from vibdoc.plant.records import Asset, Stage
from vibdoc.recordings.loading import read_with
from vibdoc.recordings.measurement import sensors_in
from vibdoc.recordings.settings import SETTINGS, Settings, Source
from vibdoc.reports.cover import day_of
from vibdoc.tools.field.acceptance import Acceptance
from vibdoc.tools.field.balancing import SAME_SPEED, FirstRun
from vibdoc.tools.field.gears import BEARING_FAULTS, TOOTH_FAULTS
from vibdoc.tools.field.running import Outcome, run_test
from vibdoc.tools.interface import Limit, Reply, said

# By the labels that each may bear out, or else explain as a resonance.
_CONFIRMS = {
    "phase": ("unbalance", "misalignment", "bent_shaft", "looseness", "eccentric_pulley", "abnormal"),
    "resonance": ("resonance", "unbalance", "looseness", "vane_pass", "abnormal"),
    "balance": ("unbalance",),
    "orbit": ("oil_whirl", "rub"),
    "current": ("rotor_bar",),
    "average": TOOTH_FAULTS,
    "cepstrum": tuple(BEARING_FAULTS.values()),
}


def tests_for(fault: str | None) -> list[str]:
    """The field tests that would confirm a fault, or correct it."""
    return [test for test, labels in _CONFIRMS.items() if fault in labels]


def _check_alike(known: dict[str, Any], first: FirstRun) -> None:
    """Coefficients from other sensors, or another speed or radius, would give a confident wrong weight."""
    speed, radius = (known.get(name, {}).get("value") for name in ("speed", "radius"))
    if first.points and known["points"] and (list(first.points), first.unit) != (known["points"], known["unit"]):
        differs = f"at {listed(list(map(quoted, known['points'])))}, in {known['unit']}"
    elif speed and first.speed and abs(first.speed.value / speed - 1) > SAME_SPEED:
        differs = f"at {speed:.0f} rpm"
    elif radius and first.radius and abs(first.radius.value / radius - 1) > 0.01:
        differs = f"at a radius of {radius:g} mm"
    elif first.angles != known["angles"]:
        differs = f"with angles {known['angles']} the rotation"
    else:
        return
    raise VibdocError(f"The machine's coefficients were found {differs}. Measure as then, or make new trial runs.")


def _balanced(
    plant: Plant, asset: str, recordings: tuple[Source, ...], given: dict[str, Any], date: datetime | None
) -> Outcome:
    """With a first run and no trials, the coefficients of the machine's last like balancing stand in for them."""
    has_own = any(given.get(name) for name in ("trial", "trial_run", "coefficients"))
    earlier = [each for each in field_tests.tests_of(plant.folder, asset) if each.values_of("influence")]
    if has_own or not earlier or not (recordings or given.get("original")):
        return run_test("balance", recordings, given, asset, date)
    refusals = []
    for job in earlier:
        (known,) = job.values_of("influence")
        try:
            kept = {name: known[name] for name in ("coefficients", "angles")}
            outcome = run_test("balance", recordings, kept | given, asset, date)
            _check_alike(known, next(each for each in outcome.evidence if isinstance(each, FirstRun)))
        except VibdocError as error:
            refusals.append(error)
            continue
        unit = f", for readings in {known['unit']}" if known["unit"] else ""
        return _with_note(
            outcome, f"These are the coefficients of {day_of(job.time)}{unit}. Keep to that day's sensors and mark."
        )
    raise VibdocError(f"{refusals[0]} The last balancing was on {day_of(earlier[0].time)}.", refusals[0].setting)


def _with_note(outcome: Outcome, note: str) -> Outcome:
    return replace(outcome, reply=Reply(outcome.reply.statements + said(Limit(note)), outcome.reply.charts))


def _with_unchecked(outcome: Outcome, plant: Plant, asset: str) -> Outcome:
    """A certificate says what the plant knows of the machine, and its own recordings may not have shown."""
    alarms = [each for each in plant.findings(asset, closed=True) if each.label.is_alarm]
    if outcome.decision == "accepted" and any(each.is_open for each in alarms):
        others = outcome.reply.statements
        (given,) = (each for each in outcome.results if isinstance(each, Acceptance))
        withheld = replace(
            given, decision="not judged", reason="it has an alarm that is neither repaired nor dismissed"
        )
        outcome = replace(
            outcome, reply=Reply(said(withheld) + [each for each in others if each.evidence is not given])
        )
    unchecked = [each.label.phrase for each in alarms if each.is_open or each.stage == Stage.DONE]
    note = "The plant has findings that are open, or whose repair no reading has checked"
    return _with_note(outcome, f"{note}: {listed(unchecked)}.") if unchecked else outcome


def _from_machine_file(file: Path, test: str, recordings: tuple[Source, ...], given: dict[str, Any]) -> dict[str, Any]:
    """A test is often wired anew, so the machine's sensors hold only for a recording that has every one of them."""
    if test == "fmax":
        return {"machine": file}
    machine = read_machine(file)
    if not recordings:
        # Behind a belt or gears, the rotor that is meant may turn at another speed than the stated one.
        has_one_speed = test == "calculate" or all(shaft.ratio == 1 for shaft in machine.shafts)
        return {"rpm": machine.rpm} if machine.rpm and has_one_speed else {}
    is_wired_as_usual = False
    with suppress(VibdocError):  # the test itself will name what is wrong with the file
        settings = Settings.of({name: value for name, value in given.items() if name in SETTINGS})
        is_wired_as_usual = len(sensors_in(read_with(recordings[0], settings, Machine()), machine)) == len(
            machine.sensors
        )
    return {"machine": machine if is_wired_as_usual else replace(machine, sensors=(), links=())}


def _speed_of(plant: Plant, asset: Asset, number: str) -> float | None:
    """That at which a finding showed: the one of that number, or else the leading one. On a drive, it may be any."""
    named = [each for each in plant.findings(asset.name, closed=True) if each.number == spelt_out(number)]
    finding = next(iter(named or asset.open_findings), None)
    return plant.reading(finding.reading).rpm if finding and finding.reading else None


def run_in_plant(
    plant: Plant,
    asset: str,
    finding: str,
    test: str,
    recordings: tuple[Source, ...],
    given: dict[str, Any],
    date: datetime | None,
) -> Outcome:
    """Run a test with what the plant knows of the machine, and keep its result."""
    known = plant.asset(asset)
    if known.machine and "machine" not in given:
        given = _from_machine_file(known.machine, test, recordings, given) | given
    if test == "resonance" and not given.keys() & {"rpm", "at_rpm"} and (rpm := _speed_of(plant, known, finding)):
        given = given | {"at_rpm": rpm}
    if test == "balance":
        outcome = _balanced(plant, known.name, recordings, given, date)
    else:
        outcome = run_test(test, recordings, given, known.name, date)
    if test == "accept":
        outcome = _with_unchecked(outcome, plant, known.name)
    result, sheet = outcome.to_json(), asdict(outcome.sheet)
    return replace(outcome, kept=keep_test(plant.folder, known.name, date or plant.now(), finding, result, sheet))
