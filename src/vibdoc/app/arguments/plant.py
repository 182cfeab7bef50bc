"""`batch`, `plant`, `eval trends` and `eval learning`."""

from argparse import ArgumentParser
from datetime import datetime
from pathlib import Path
from typing import Any

from vibdoc.app.arguments.intake import add_import
from vibdoc.app.arguments.shared import command, count, date, flag_type, llm_flags, number, recording_flags, suite
from vibdoc.core.dates import parse_coming_date

EVENTS = ("acknowledge", "comment", "call", "add", "plan", "repair", "inspection", "baseline")
EXPORTS = ("orders", "status", "readings", "events", "training", "assets")
coming_date = flag_type(lambda text: parse_coming_date(text, datetime.now()))


def add_commands(commands: Any) -> None:
    _add_batch(commands)
    plant = commands.add_parser("plant", help="look at and look after the machines that batches have added")
    actions = plant.add_subparsers(required=True, metavar="ACTION")
    add_import(actions)
    _add_plant(actions)


def _add_batch(commands: Any) -> None:
    batch = command(commands, "batch", "batch.batch", "add many recordings to a plant, and rank its machines")
    add = batch.add_argument
    add("source", type=Path, metavar="MANIFEST|FOLDER")
    add("--out", type=Path, required=True, metavar="DIR", help="the plant's folder; it is made if it is new")
    add("--verdicts-only", action="store_true", help="write no report for each round")
    add("--all-reports", action="store_true", help="write one also for rounds that are under three days apart")
    add("--yes", action="store_true", help="do not ask before rows replace readings")
    add("--folders", default="", metavar="LEVELS", help="what a folder's subfolders name, such as asset/point")
    add("--workers", type=count, metavar="N", help="default: one for each core")
    add("--ray", metavar="ADDRESS", help="run on a Ray cluster")
    add("--watch", action="store_true", help="keep adding files as they arrive, until Ctrl+C")
    add("--settle", type=number, metavar="S", help="with --watch: seconds that a file must rest (default: 10)")
    add("--webhook", metavar="URL", help="post each new or worse alarm to this address, once")
    recording_flags(batch)
    llm_flags(batch)


def _add_plant(actions: Any) -> None:
    def action(name: str, purpose: str, *, asset: bool = True) -> ArgumentParser:
        parser = command(actions, name, f"plant.{name}", purpose)
        parser.add_argument("folder", type=Path, metavar="DIR", help="the --out folder of `vibdoc batch`")
        if asset:
            parser.add_argument("asset", metavar="ASSET")
        return parser

    add = action("status", "list the machines, the most urgent first", asset=False).add_argument
    add("--area", help="only the machines of this area")
    add("--until", type=coming_date, metavar="DATE", help="say which can run until then, such as the next shutdown")
    add("--json", action="store_true")

    add = action("findings", "list the open findings with their numbers, the gravest first", asset=False).add_argument
    add("asset", nargs="?", metavar="ASSET", help="only this machine's, each with its history")
    add("--all", action="store_true", help="the closed ones too")
    add("--json", action="store_true")

    add = action("tests", "list the field tests that were kept, the latest first", asset=False).add_argument
    add("asset", nargs="?", metavar="ASSET", help="only this machine's")
    add("--json", action="store_true")

    add = action("history", "list a machine's readings and events").add_argument
    add("--point", help="only this point")
    add("--json", action="store_true")

    add = action("event", "record what was done to a machine, or said of it").add_argument
    add("kind", type=str.lower, choices=EVENTS)
    add("text", nargs="?", default="", metavar="TEXT")
    add("--time", metavar="DATE", help="when it happened (default: now)")
    add("--point", default="", help="where (default: the whole machine)")
    add("--found", metavar="LABEL", help="the fault, such as outer_race, or a cause of your own; healthy dismisses")
    add("--finding", default="", metavar="NUMBER", help="the one that is meant, as `findings` lists it")
    add("--severity", metavar="minor|moderate|severe", help="your own grade for it")
    add("--due", type=coming_date, metavar="DATE", help="your own date for its work")
    add("--order", default="", metavar="NUMBER", help="its number in your maintenance system")
    add("--by", default="", metavar="NAME")

    add = action("describe", "set a machine's file, area or interval; a new one is added").add_argument
    add("--machine", type=Path, metavar="FILE.toml", help="used for all its readings, in place of their own")
    add("--type", action="store_true", help="the other machines of its type take the changes too")
    add("--area")
    add("--interval", type=number, metavar="DAYS", help="between its rounds (default: as they have been)")

    add = action("limits", "list or set your own limits on a machine's trended measures").add_argument
    add("measure", nargs="?", metavar="MEASURE", help="such as velocity, acceleration or 1x")
    add("--alert", type=number, metavar="LEVEL", help="above it, the finding is moderate")
    add("--danger", type=number, metavar="LEVEL", help="above it, the finding is severe")
    add("--point", default="", help="only this point")
    add("--type", action="store_true", help="for all machines of its type")
    add("--from-history", action="store_true", help="take each point's limits from its sound readings")
    add("--remove", action="store_true")

    only = action(
        "learn", "learn each type's own faults from people's calls", asset=False
    ).add_mutually_exclusive_group()
    only.add_argument("--show", action="store_true", help="only show the model in use, with its proof")
    only.add_argument(
        "--undo", action="store_true", help="take back the model in use, and the verdicts that it changed"
    )

    action("like", "list the earlier cases that are most like a machine's latest round")

    add = action("rename", "give a machine another name, or merge it into another").add_argument
    add("name", metavar="NEW")
    add("--point", metavar="OLD", help="rename this point of it, and not the machine")
    add("--merge", action="store_true", help="join its history to that of the machine called NEW; it cannot be undone")

    forget = action("forget", "remove a machine and its history, or only a part of it")
    forget.add_argument("--yes", action="store_true", help="do not ask first")
    only = forget.add_mutually_exclusive_group()
    only.add_argument("--point", help="only this point's readings")
    only.add_argument("--row", type=count, metavar="N", help="only this row, as `history` numbers it")
    only.add_argument("--event", type=count, metavar="N", help="only this event")
    only.add_argument("--test", type=count, metavar="N", help="only this field test, as `tests` numbers it")

    add = action("report", "write a month for a manager, on two pages", asset=False).add_argument
    add("--month", type=date, metavar="YYYY-MM", help="default: last month")
    add("--out", type=Path, metavar="FILE.html|FILE.pdf|DIR", help="default: the plant's folder months/")
    add("--pdf", action="store_true", help="write a PDF beside the page")

    add = action("undo", "bring back what was last forgotten or replaced", asset=False).add_argument
    add("number", nargs="?", type=count, metavar="N", help="an earlier one, as --list numbers it")
    add("--list", action="store_true", help="only list what can be brought back")

    add = action("zone", "show or set the time zone of the plant's clock", asset=False).add_argument
    add("name", nargs="?", metavar="ZONE", help="such as Europe/Berlin")

    add = action("backup", "write the whole plant to one zip file", asset=False).add_argument
    add("file", type=Path, metavar="FILE.zip")

    add = action("restore", "make a plant from a backup, in a new folder", asset=False).add_argument
    add("file", type=Path, metavar="FILE.zip")

    add = action("export", "write work orders or history for another program", asset=False).add_argument
    add("what", nargs="?", type=str.lower, choices=EXPORTS, default="orders", help="default: orders")
    add("--out", type=Path, metavar="FILE.csv|FILE.json", help="default: print it")
    add("--json", action="store_true", help="print JSON in place of CSV")


def add_suites(suites: Any) -> None:
    trends = suite(suites, "trends", "trend_evals", "alarms and forecasts over time, from each reading's past alone")
    trends.add_argument(
        "manifests", nargs="*", type=Path, metavar="MANIFEST", help="real histories, in place of simulated"
    )
    trends.add_argument("--cases", type=count, default=40, metavar="N", help="simulated machines of each kind")
    trends.add_argument("--seed", type=int, default=0, metavar="N")

    learning = suite(
        suites, "learning", "learning_evals", "what a plant learns from calls, on cases that were left out"
    )
    add = learning.add_argument
    add("manifests", nargs="*", type=Path, metavar="MANIFEST", help="labelled real machines, in place of simulated")
    add("--fleets", type=count, default=4, metavar="N", help="simulated fleets of like pumps")
    add("--networks", action="store_true", help="also fine-tune the shipped networks on each manifest (minutes)")
    add("--seed", type=int, default=0, metavar="N")
