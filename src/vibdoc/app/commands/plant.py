"""`plant`."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from tabulate import tabulate

from vibdoc.core.dates import in_zone, parse_date
from vibdoc.core.errors import VibdocError
from vibdoc.core.storage import write_json
from vibdoc.detectors.registry import INDICATORS
from vibdoc.machine.tables import read_text
from vibdoc.plant import export as exports
from vibdoc.plant.limits import FEWEST_READINGS, Limit, measure_named
from vibdoc.plant.plant import Plant
from vibdoc.plant.records import LEVEL_UNITS, Asset, PlantFinding, Sign, State, Step
from vibdoc.plant.spreadsheet import save_csv, write_csv
from vibdoc.plant.wording import can_run_until, forecast_sentence, unfinished_sentence
from vibdoc.recordings.temperatures import TEMPERATURE

_OFFERED = (*LEVEL_UNITS, "temperature")  # unless a measure is named


def _day(time: datetime | None) -> str:
    return f"{time:%Y-%m-%d}" if time else ""


def _named(finding: Sign) -> str:
    suspect = f" ({finding.suspect}?)" if finding.suspect else ""
    return f"{finding.label}{suspect}" + (f", {finding.severity}" if finding.label.is_alarm else "")


def _at(finding: Sign) -> str:
    return f" at {finding.point}" if finding.point else ""


def _standing(finding: PlantFinding) -> str:
    order = f" as {finding.order}" if finding.order else ""
    due = f", due {_day(finding.due)}{', late' * finding.late}" if finding.due and finding.is_open else ""
    return f"{finding.number}, {finding.stage}{order}{due}"


def step_line(finding: PlantFinding, step: Step) -> str:
    return f"{finding.number}, {_named(finding)}{_at(finding)}: {step.text}"


def _print_json(content: Any) -> None:
    print(json.dumps(content, indent=1))


def refresh_page(plant: Plant) -> None:
    from vibdoc.reports.fleet import write_fleet_page

    write_fleet_page(plant)


def await_turn(plant: Plant) -> None:
    from vibdoc.plant.batch.run import wait_for_batch

    wait_for_batch(plant.folder, lambda: print("Waiting for a batch to finish…", file=sys.stderr, flush=True))


def _details(asset: Asset, until: datetime | None) -> Iterator[str]:
    if asset.findings[0].is_flagged or asset.state in (State.FAILED, State.UNKNOWN):
        yield f"{asset.findings[0].reason} {asset.action}"
    yield from (f"{_standing(finding)}." for finding in asset.open_findings[:1])
    yield from (f"Also {_named(each)}{_at(each)}: {_standing(each)}." for each in asset.open_findings[1:])
    if asset.forecast:
        yield forecast_sentence(asset.forecast)
    if until:
        yield can_run_until(asset, until).sentence
    yield from asset.remarks


def status(arguments: Namespace) -> None:
    plant = Plant(arguments.folder)
    assets = plant.assets()
    if arguments.area:
        areas = sorted({asset.area for asset in assets} - {""})
        if not (assets := [asset for asset in assets if asset.area.casefold() == arguments.area.casefold()]):
            raise VibdocError(f"No machine is in the area {arguments.area!r}. Areas: {', '.join(areas) or 'none'}.")
    if waiting := plant.unfinished():
        print(unfinished_sentence(waiting), file=sys.stderr if arguments.json else sys.stdout)
    if arguments.json:
        _print_json([exports.status_json(asset, arguments.until) for asset in assets])
        return
    for asset in assets:
        finding = asset.findings[0]
        where = f"{_at(finding)}, since {_day(asset.since)}" if finding.is_flagged else ""
        what = "repaired" if asset.awaits_check and asset.state == State.UNKNOWN else _named(finding)
        unmeasured = "not examined yet" if asset.waiting else "no reading"
        measured = f"measured {_day(asset.last_measured)}" if asset.last_measured else unmeasured
        print(f"{asset.state.upper():8}{asset.name}: {what}{where}; {measured}{'; new' if asset.new else ''}")
        for line in _details(asset, arguments.until):
            print(f"{'':8}  {line}")


def findings(arguments: Namespace) -> None:
    listed = Plant(arguments.folder).findings(arguments.asset, closed=arguments.all)
    if arguments.json:
        _print_json(list(map(exports.whole_finding_json, listed)))
        return
    for finding in listed:
        _print_finding(finding)
        for step in finding.history if arguments.asset else ():
            source = f"event {step.event}" if step.event else f"test {step.test}" if step.test else ""
            said = ": ".join(filter(None, [source, step.by, step.note]))
            print(f"    {_day(step.time)}  {step.text}{f' ({said})' if said else ''}")
    if not listed:
        print("No finding is open.")


def _print_finding(finding: PlantFinding) -> None:
    component = f" ({finding.component})" if finding.component else ""
    print(f"{finding.asset}: {_named(finding)}{_at(finding)}{component}, since {_day(finding.since)}")
    print(f"  {_standing(finding)}. {finding.action} {finding.own_view}".rstrip())


def history(arguments: Namespace) -> None:
    plant = Plant(arguments.folder)
    readings, events = plant.readings(arguments.asset, arguments.point), plant.events(arguments.asset)
    if arguments.json:
        _print_json(
            {"readings": list(map(exports.reading_json, readings)), "events": list(map(exports.record_json, events))}
        )
        return
    lines: list[tuple[Any, ...]] = []
    names = [name for name in LEVEL_UNITS if any(name in reading.levels for reading in readings)]
    names += [TEMPERATURE] * any(TEMPERATURE in reading.indicators for reading in readings)
    blank = [""] * len(names)
    for reading in readings:
        levels = [(reading.indicators if name == TEMPERATURE else reading.levels).get(name) for name in names]
        found = "; ".join(_named(each) + " [only heard]" * each.echo for each in reading.findings)
        found += " [baseline]" * reading.in_baseline
        lines.append(
            (reading.time, reading.source.id, reading.point, *(f"{x:.3g}" if x else "" for x in levels), found)
        )
    for source in (source for each in plant.rounds(arguments.asset) for source in each.failures):
        lines.append((source.time, source.id, source.point, *blank, f"failed: {source.error}"))
    for each in events:
        said = ": ".join(filter(None, [each.kind, each.found and f"found {each.found}", each.text, each.by]))
        lines.append((each.time, f"event {each.id}", each.point, *blank, said))
    table = [(f"{time:%Y-%m-%d %H:%M}", *rest) for time, *rest in sorted(lines, key=lambda line: line[0])]
    headings = ("time", "row", "point", *(INDICATORS[name].unit or name for name in names), "finding")
    print(tabulate(table, headings, disable_numparse=True))


def event(arguments: Namespace) -> None:
    plant = Plant(arguments.folder)
    names = ("by", "point", "found", "finding", "severity", "due", "order")
    details = {name: getattr(arguments, name) for name in names}
    with in_zone(plant.zone):
        time = parse_date(arguments.time, today=plant.now()) if arguments.time else None
    if arguments.kind in ("repair", "baseline"):
        await_turn(plant)
    recorded = plant.record(arguments.asset, arguments.kind, arguments.text, time=time, **details)
    refresh_page(plant)
    print(f"Event {recorded.id}: {recorded.kind} of {recorded.asset}, {recorded.time:%Y-%m-%d %H:%M}.")
    every = plant.findings(recorded.asset, closed=True)
    steps = [(each, step) for each in every for step in each.history if step.event == recorded.id]
    for finding, step in steps:
        print(step_line(finding, step))
    if not steps and (recorded.found or recorded.kind == "repair"):
        print("It concerns no open finding.")
    if recorded.kind == "repair" and (left := [each for each in every if each.is_open]):
        print(f"Still open: {'; '.join(f'{each.number}, {_named(each)}{_at(each)}' for each in left)}.")


def describe(arguments: Namespace) -> None:
    plant = Plant(arguments.folder, create=True)
    toml = read_text(arguments.machine) if arguments.machine else None
    await_turn(plant)
    plant.set_machine(
        arguments.asset, toml, area=arguments.area, interval_days=arguments.interval, for_type=arguments.type
    )
    refresh_page(plant)
    asset = plant.asset(arguments.asset)
    print(f"{asset.name}: {_named(asset.findings[0])}.")


def limits(arguments: Namespace) -> None:
    plant, asset = Plant(arguments.folder), arguments.asset
    measure = arguments.measure and measure_named(arguments.measure)
    has_levels = arguments.alert is not None or arguments.danger is not None
    if (ways := has_levels + arguments.from_history + arguments.remove) > 1 or (ways and not measure):
        raise VibdocError("To change a limit, give its measure, and either its levels, --from-history or --remove.")
    offered = [] if has_levels or arguments.remove else plant.suggested_limits(asset, arguments.point)
    offered = [each for each in offered if each.measure in ([measure] if measure else _OFFERED)]
    if arguments.from_history and not offered:
        raise VibdocError(f"No point has {FEWEST_READINGS} sound readings of {measure} yet. Give --alert and --danger.")
    if ways:
        await_turn(plant)
        for each in offered or [Limit(measure, arguments.alert, arguments.danger, arguments.point)]:
            levels = {"alert": each.alert, "danger": each.danger}
            plant.set_limit(asset, measure, **levels, point=each.point, for_type=arguments.type)
        refresh_page(plant)
    rows = [(each, f"type {each.type}" if each.type else "its own") for each in plant.limits(asset)]
    rows += [(each, "offered") for each in offered if not ways]
    table = [(each.measure, each.point or "all", each.alert, each.danger, whose) for each, whose in rows]
    print(tabulate(table, ("measure", "point", "alert", "danger", "")) if table else "It has no limits of your own.")


def learn(arguments: Namespace) -> None:
    from tqdm import tqdm

    plant = Plant(arguments.folder)
    if not arguments.show:
        await_turn(plant)
        if arguments.undo:
            print(f"Model {plant.unlearn().number} is undone.")
        else:
            with tqdm(desc="machines", disable=None, leave=False) as bar:
                plant.learn(lambda done, total: _advance(bar, done, total))
        refresh_page(plant)
    if (learnt := plant.learnt()) is None:
        print("No learnt model is in use.")
        return
    print(f"Model {learnt.number}, learnt on {_day(learnt.time)}, is in use.")
    for proof in learnt.proofs:
        print(f"\n{proof.name}. {proof.summary}\n{tabulate([each.row for each in proof.scores], 'keys')}")
        print(*proof.notes, sep="\n")


def _advance(bar: Any, done: int, total: int) -> None:
    bar.total = total
    bar.update(done - bar.n)


def like(arguments: Namespace) -> None:
    cases = Plant(arguments.folder).like_cases(arguments.asset)
    print("\n".join(each.sentence for each in cases) or "No case that people have spoken of is like its latest round.")


def rename(arguments: Namespace) -> None:
    plant = Plant(arguments.folder)
    await_turn(plant)
    if arguments.point:
        plant.rename_point(arguments.asset, arguments.point, arguments.name, merge=arguments.merge)
    else:
        plant.rename(arguments.asset, arguments.name, merge=arguments.merge)
    refresh_page(plant)
    asset = plant.asset(arguments.asset if arguments.point else arguments.name)
    now = arguments.name if arguments.point else asset.name
    print(f"{arguments.point or arguments.asset} is now {now}: {_named(asset.findings[0])}.")


def tests(arguments: Namespace) -> None:
    kept = Plant(arguments.folder).field_tests(arguments.asset)
    if arguments.json:
        _print_json([vars(each) | {"time": each.time.isoformat()} for each in kept])
        return
    for each in kept:
        print(f"{each.id}  {_day(each.time)}  {each.asset}  {each.test} {each.finding}\n    {each.result['summary']}")
    if not kept:
        print("No field test has been kept.")


def forget(arguments: Namespace) -> None:
    plant = Plant(arguments.folder)
    if arguments.test:
        from vibdoc.plant.field_keeping import forget_test

        await_turn(plant)
        forget_test(plant.folder, arguments.asset, arguments.test)
        refresh_page(plant)
        print(f"Forgot field test {arguments.test}.")
        return
    if not (arguments.event or arguments.yes) and sys.stdin and sys.stdin.isatty():
        _ask_before_forgetting(plant, arguments)
    await_turn(plant)
    count = plant.forget(arguments.asset, point=arguments.point, source=arguments.row, event=arguments.event)
    refresh_page(plant)
    undoing = f"Readings forgotten: {count}. For 30 days, `vibdoc plant undo` brings them back."
    print(f"Forgot event {arguments.event}." if arguments.event else undoing)


def _ask_before_forgetting(plant: Plant, arguments: Namespace) -> None:
    readings = plant.readings_of(arguments.row) if arguments.row else plant.readings(arguments.asset, arguments.point)
    points = ", ".join(dict.fromkeys(reading.point for reading in readings)) or "no point"
    whole = "" if arguments.row or arguments.point else ", with the machine, its set-up and its events"
    if input(f"Forget {len(readings)} readings, at {points}{whole}? [y/N] ").strip().lower() not in ("y", "yes"):
        raise VibdocError("Nothing was forgotten.")


def report(arguments: Namespace) -> None:
    from vibdoc.reports.month import last_month, write_month

    plant = Plant(arguments.folder)
    for file in write_month(plant, arguments.month or last_month(plant), arguments.out, pdf=arguments.pdf):
        print(file)


def undo(arguments: Namespace) -> None:
    plant = Plant(arguments.folder)
    if arguments.list:
        lines = [(each.number, f"{each.time:%Y-%m-%d %H:%M}", each.what) for each in plant.removals()]
        print(tabulate(lines, ("N", "time", "what")) if lines else "Nothing was forgotten or replaced lately.")
        return
    await_turn(plant)
    removal = plant.undo(arguments.number)
    refresh_page(plant)
    print(f"Undone. {removal.what}.")


def zone(arguments: Namespace) -> None:
    plant = Plant(arguments.folder, create=bool(arguments.name))
    if arguments.name:
        plant.set_zone(arguments.name)
    print(f"The plant's clock is that of {plant.zone}, where it is now {plant.now():%Y-%m-%d %H:%M}.")


def backup(arguments: Namespace) -> None:
    plant = Plant(arguments.folder)
    await_turn(plant)
    print(f"{arguments.file} holds the plant's {plant.back_up(arguments.file)} files.")
    print("Recordings that lie outside the plant's folder are not in it: back those up too.")


def restore(arguments: Namespace) -> None:
    from vibdoc.plant.backup import restore

    restore(arguments.file, arguments.folder)
    print(f"{arguments.folder} holds the plant again. Machines: {len(Plant(arguments.folder).assets())}.")


def export(arguments: Namespace) -> None:
    plant, out = Plant(arguments.folder), arguments.out
    columns, rows = exports.table(plant, arguments.what)
    if out is None and arguments.json:
        _print_json(list(rows))
    elif out is None:
        write_csv(sys.stdout, rows, columns, line_end="\n")
    elif out.is_file() and not exports.is_export(out):
        raise VibdocError(f"{out} exists, and is no earlier export. Choose another --out, or delete it first.")
    elif arguments.json or out.suffix.lower() == ".json":
        write_json(out, list(rows))
    elif out.suffix.lower() == ".csv":
        save_csv(out, rows, columns)
    else:
        raise VibdocError(f"--out {out} ends in neither .csv nor .json. Give a file's name with one of them.")
