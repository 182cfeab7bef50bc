"""Alarms and forecasts over time. All go through a real plant, where a verdict rests only on earlier readings."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from vibdoc.core.labels import Condition
from vibdoc.diagnosis.diagnose import examine
from vibdoc.evals.histories import COLLECTOR, LAWS, level_history, machine_rows
from vibdoc.evals.outcome import Outcome, rate
from vibdoc.plant.forecast import crossing
from vibdoc.plant.plant import Plant
from vibdoc.plant.records import DAY, Reading
from vibdoc.recordings.manifest import read_manifest
from vibdoc.recordings.profile import ENVELOPE_ORDERS, Profile, centres
from vibdoc.recordings.settings import Settings
from vibdoc.simulation.machines import SimulatedMachine, machine_for
from vibdoc.simulation.trains import Layout, Train

SOUND_ROUNDS = 14
FALSE_ALARMS = 1 / 500
SOUND_BEFORE, FINAL_DEPTH = 6, 0.1
GROWTH = np.array([-0.3, -0.2, -0.1, 0, 0, 0, 0, 0])  # in sizes of the simulator, from that of the final depth
_PROBED_SIZES = (-0.6, -0.45, -0.3, -0.15, 0.0, 0.15)
SHOWS = 1.5  # a comb shows once it is this much deeper than in any sound reading
LATE = 2  # readings
LEVEL_HISTORIES = 10  # of each law, for each case
COVERAGE = (0.7, 0.9)


def _sound_machines(plant: Plant, folder: Path, seeds: range, outcome: Outcome) -> None:
    for seed in seeds:
        layout = Layout.SOME if seed % 2 else Layout.ONE
        simulated = machine_for([], seed, layout=layout)
        plant.add(list(machine_rows(folder, f"sound-{seed}", simulated, [None] * SOUND_ROUNDS)))
    histories = [plant.rounds(f"sound-{seed}") for seed in seeds]
    rows = []
    for name, span in (("a machine's first round", slice(1)), ("later rounds", slice(1, None))):
        labels = [reading.label for rounds in histories for each in rounds[span] for reading in each.readings]
        alarms, watches = sum(label.is_alarm for label in labels), labels.count(Condition.WATCH)
        rows.append({"readings of": name, "alarms": rate(alarms, len(labels)), "watch": rate(watches, len(labels))})
    outcome.tables[f"{len(seeds)} sound machines whose load and speed vary (simulated)"] = rows
    readings = [reading for rounds in histories for each in rounds for reading in each.readings]
    false = [f"{r.source.asset} {r.time:%Y-%m} {r.point}: {r.label}" for r in readings if r.label.is_alarm]
    outcome.details["false alarms"] = false
    outcome.thresholds["under one false alarm in 500 sound readings"] = len(false) < FALSE_ALARMS * len(readings)


def _comb_depth(simulated: SimulatedMachine, profile: Profile | None) -> float:
    """The deepest modulation near the true BPFO. It is read from the profile, and owes nothing to a detector."""
    site = simulated.defect("outer_race").site
    mount = next(mount for mount in simulated.machine.bearings if mount.place == site.housing.place)
    near = np.abs(centres(ENVELOPE_ORDERS) / (mount.bearing.bpfo * mount.shaft.ratio) - 1) < 0.02
    return float(np.nanmax(profile.envelope[near], initial=0)) if profile else 0.0


def _size_at_final_depth(simulated: SimulatedMachine) -> float:
    """The defect's size that gives FINAL_DEPTH."""
    depths = []
    for size in _PROBED_SIZES:
        recording = simulated.record([simulated.defect("outer_race", size)], collector=COLLECTOR, seed=99)
        depths.append(
            _comb_depth(simulated, examine(recording, Settings(machine=simulated.machine)).results[0].profile)
        )
    return float(np.interp(np.log(FINAL_DEPTH), np.log(np.maximum.accumulate(depths) + 1e-6), _PROBED_SIZES))


def _growing_combs(plant: Plant, folder: Path, seeds: range, outcome: Outcome) -> None:
    delays, depths, rises = [], [], []
    for seed in seeds:
        simulated = machine_for(["outer_race"], seed, train=Train.GEARBOX, layout=Layout.ONE)
        sizes = [*[None] * SOUND_BEFORE, *(_size_at_final_depth(simulated) + GROWTH)]
        plant.add(list(machine_rows(folder, f"comb-{seed}", simulated, sizes)))
        readings = plant.readings(f"comb-{seed}")
        depth = np.array([_comb_depth(simulated, reading.profile) for reading in readings])
        showing = np.flatnonzero(depth > SHOWS * depth[:SOUND_BEFORE].max())
        # It has to go on showing, or no reading could confirm it.
        shown = next((n for n in showing if {n + 1, n + LATE} <= set(showing)), None)
        if shown is None:
            continue
        flagged = next((n for n in range(shown, len(readings)) if readings[n].findings[0].is_flagged), 99)
        levels = [reading.indicators["acceleration"] for reading in readings]
        delays.append(int(flagged - shown))
        depths.append(depth[shown])
        rises.append(levels[shown] / np.median(levels[:SOUND_BEFORE]))
    in_time = sum(delay <= LATE for delay in delays)
    outcome.details["comb delays"] = delays
    outcome.tables[
        f"An outer race defect that grows to a depth of 0.1 under gears, on {len(seeds)} machines (simulated)"
    ] = [
        {
            "it shows on": len(delays),
            "flagged within two readings": rate(in_time, len(delays)),
            "depth on showing, median": f"{np.median(depths):.2f}" if delays else "–",
            "overall level then, median": f"{np.median(rises):.2f}×" if delays else "–",
        }
    ]
    outcome.thresholds["a comb is flagged within two readings of showing"] = 0 < in_time == len(delays)


def _forecasts(count: int, seed: int, outcome: Outcome) -> None:
    rng, rows, held, given = np.random.default_rng(seed), [], 0, 0
    for law in LAWS:
        histories = [level_history(law, rng) for _ in range(count)]
        found = [(each, crossing(each.days, each.values, each.limit)) for each in histories]
        pairs = [(each.days_left, forecast) for each, forecast in found if forecast]
        hits = sum(forecast.low <= truth <= forecast.high for truth, forecast in pairs)
        early = sum(truth < forecast.low for truth, forecast in pairs)
        width = np.median([(forecast.high - forecast.low) / truth for truth, forecast in pairs] or [np.nan])
        rows.append(
            {
                "growth": law,
                "given": rate(len(pairs), count),
                "range holds": rate(hits, len(pairs)),
                "limit came sooner": rate(early, len(pairs)),
                "width over time left": f"{width:.2f}",
            }
        )
        held, given = held + hits, given + len(pairs)
    flat = [crossing(np.arange(-11, 1) * 30.0, rng.lognormal(0, 0.12, 12), 3.0) for _ in range(count)]
    rows.append({"growth": "all", "range holds": rate(held, given)})
    rows.append({"growth": "none", "given": rate(sum(each is not None for each in flat), count)})
    outcome.tables["Forecasts on levels (simulated)"] = rows
    outcome.thresholds["the 80% range holds the truth in 70 to 90%"] = COVERAGE[0] <= held / given <= COVERAGE[1]


def forecast_hits(readings: Sequence[Reading]) -> Iterator[bool]:
    """Whether each range held. Where a limit was never reached, it counts only if it ended before the readings did."""
    for reading in readings:
        if forecast := reading.forecast:
            later = [each for each in readings if each.point == reading.point and each.time > reading.time]
            reached = [each for each in later if each.indicators.get(forecast.indicator, 0) >= forecast.limit]
            if reached:
                # It was crossed at some time since the reading before.
                before = max((each.time for each in later if each.time < reached[0].time), default=reading.time)
                yield forecast.date(forecast.low) <= reached[0].time and before <= forecast.date(forecast.high)
            elif later and forecast.date(forecast.high) < later[-1].time:
                yield False


def _history_row(plant: Plant, name: str, labels: dict[int, str], outcome: Outcome) -> dict[str, Any]:
    """`labels` are the manifest's, by source."""
    asset, rounds = plant.asset(name), [each for each in plant.rounds(name) if each.readings]
    flagged = [n for n, each in enumerate(rounds) if each.findings[0].is_flagged]
    alarms = [n for n in flagged if rounds[n].findings[0].label.is_alarm]
    truths = [labels.get(each.readings[0].source.id, "") for each in rounds]
    onset = next((n for n, truth in enumerate(truths) if truth not in ("", "healthy", "stopped")), None)
    life = max((rounds[-1].time - rounds[0].time) / DAY, 1e-9)
    shares = [(each.time - rounds[0].time) / DAY / life for each in rounds]
    if onset is not None:
        in_time = any(onset - LATE <= n <= onset + LATE for n in flagged)
        outcome.thresholds[f"{name}: flagged within two readings of the onset"] = in_time
        outcome.thresholds[f"{name}: no alarm while labelled healthy"] = all(truths[n] != "healthy" for n in alarms)
    hits = list(forecast_hits(plant.readings(name)))
    forecast = asset.forecast
    return {
        "asset": name,
        "rounds": len(rounds),
        "labelled onset": "" if onset is None else onset + 1,
        "first flag": flagged[0] + 1 if flagged else "",
        "first alarm": f"{alarms[0] + 1}, at {shares[alarms[0]]:.0%} of its time" if alarms else "",
        "now": f"{asset.label} at {asset.findings[0].point} since {asset.since:%Y-%m-%d}"
        if asset.since
        else asset.label,
        "days to limit": f"{forecast.likely:.3g} ({forecast.low:.3g} to {forecast.high:.3g})" if forecast else "",
        "forecasts that held": rate(sum(hits), len(hits)),
        "alarm at share": shares[alarms[0]] if alarms else None,
    }


def _recorded(plant: Plant, manifests: Sequence[Path], outcome: Outcome) -> None:
    """A `seconds_left` column marks a run to failure."""
    labels, to_failure = {}, defaultdict[str, bool](bool)
    for manifest in manifests:
        rows = read_manifest(manifest)
        added = plant.add(manifest)
        outcome.notes += [f"{file}: {error}" for file, error in added.errors]
        for row, source in zip(rows, added.sources, strict=True):
            labels[source] = row.cells.get("label", "")
            to_failure[row.asset] |= "seconds_left" in row.cells
    table = []
    for name in (name for name in to_failure if name and plant.asset(name).last_measured):
        table.append(line := _history_row(plant, name, labels, outcome))
        first_alarm = line.pop("alarm at share")
        if to_failure[name]:
            outcome.thresholds[f"{name}: an alarm by its last reading"] = plant.asset(name).label.is_alarm
            outcome.thresholds[f"{name}: none in the first tenth of its life"] = (
                first_alarm is None or first_alarm > 0.1
            )
    outcome.tables["The manifests' machines"] = table


def evaluate_trends(manifests: Sequence[Path], cases: int, seed: int) -> Outcome:
    """With manifests, only they are measured."""
    outcome = Outcome("trends")
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        plant = Plant(folder / "plant", create=True)
        if manifests:
            _recorded(plant, manifests, outcome)
            return outcome
        first = 1000 * seed
        _sound_machines(plant, folder, range(first, first + cases), outcome)
        _growing_combs(plant, folder, range(first, first + max(cases // 2, 1)), outcome)
    _forecasts(LEVEL_HISTORIES * cases, seed, outcome)
    return outcome
