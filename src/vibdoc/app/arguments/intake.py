"""`plant import` and `listen`."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from vibdoc.app.arguments.shared import command, count, flag_type, recording_flags
from vibdoc.core.numbers import Scale


def _correction(text: str) -> tuple[str, str]:
    heading, equals, meaning = text.rpartition("=")
    if not equals:
        raise ArgumentTypeError("write the heading and its meaning, as in 'Rating=power_hp'")
    return heading, meaning


def add_import(actions: Any) -> None:
    add = command(actions, "import", "lists.import_", "add or update machines from an asset list").add_argument
    add("folder", type=Path, metavar="DIR", help="the plant's folder; it is made if it is new")
    add("list", type=Path, metavar="LIST", help="a CSV file or a workbook, with a row for each machine")
    add(
        "--column",
        type=_correction,
        action="append",
        default=[],
        metavar="HEADING=MEANING",
        help="say what a column means, such as Rating=power_hp or Notes=unused; the plant remembers it",
    )
    add("--dry-run", action="store_true", help="show how the list is read and what would change, and store nothing")
    add("--json", action="store_true")


def broker_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("the broker").add_argument
    add("--password-file", type=Path, metavar="FILE", help="default: the variable VIBDOC_MQTT_PASSWORD")
    add("--ca-file", type=Path, metavar="FILE", help="with mqtts://: the certificate that signed the broker's")
    add("--certificate", type=Path, metavar="FILE", help="with mqtts://: your own certificate and its key, in one file")


def add_commands(commands: Any) -> None:
    minutes = flag_type(Scale("time", "minutes", {"minutes": 1, "min": 1, "h": 60, "d": 1440}, (1, 9999)).parse)
    listen = command(commands, "listen", "listen.listen", "add what sensors report over MQTT to a plant")
    add = listen.add_argument
    add("address", metavar="mqtt://HOST/TOPIC", help="such as 'mqtts://USER@HOST:8883/plant/{asset}/{point}'")
    add("--out", type=Path, required=True, metavar="DIR", help="the plant's folder; it is made if it is new")
    add("--silent-after", type=minutes, metavar="MINUTES", help="default: three of each sensor's own intervals")
    add(
        "--keep-days", type=count, metavar="N", help="then messages with no news are thinned to one a day (default: 14)"
    )
    add("--idle", type=count, metavar="S", help="end once no message has come for so long (default: never)")
    add("--workers", type=count, metavar="N", help="default: one for each core")
    add("--webhook", metavar="URL", help="post each new or worse alarm to this address, once")
    broker_flags(listen)
    recording_flags(listen)
