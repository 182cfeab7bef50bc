"""`plant import`."""

import json
import sys
from argparse import Namespace
from dataclasses import asdict
from itertools import islice

from tabulate import tabulate

from vibdoc.plant.lists.importing import Imported, import_list
from vibdoc.plant.lists.meanings import ASSET, UNUSED
from vibdoc.plant.plant import Plant
from vibdoc.reports.fleet import write_fleet_page

SHOWN = 20  # changed machines


def import_(arguments: Namespace) -> int:
    imported = import_list(arguments.folder, arguments.list, dict(arguments.column), dry_run=arguments.dry_run)
    if not arguments.dry_run:
        write_fleet_page(Plant(arguments.folder))
    if arguments.json:
        print(json.dumps(asdict(imported), indent=1))
    else:
        _print_account(imported, dry_run=arguments.dry_run)
    for error in imported.errors:
        print(f"error: {error}", file=sys.stderr)
    return int(bool(imported.errors) or not any(column.meaning == ASSET for column in imported.columns))


def _print_account(imported: Imported, *, dry_run: bool) -> None:
    used = [column for column in imported.columns if column.meaning != UNUSED]
    rows = [(column.heading, column.meaning, "; ".join(column.examples)) for column in used]
    print(tabulate(rows, ("column", "read as", "for example"), disable_numparse=True))
    if imported.unused:
        print(f"These columns are not used: {', '.join(imported.unused)}.")
    if not any(column.meaning == ASSET for column in used):
        print("No column names the machines.")
    print("To correct one, give --column 'HEADING=MEANING'.\n")
    for name, changes in islice(imported.changed.items(), SHOWN):
        print(f"{name}: {'; '.join(changes)}")
    if len(imported.changed) > SHOWN:
        print(f"and {len(imported.changed) - SHOWN:,} more, which --json lists.")
    for note in imported.notes:
        print(f"note: {note}")
    counts = (
        f"Machines: {len(imported.added):,} new, {len(imported.changed):,} changed, {imported.unchanged:,} unchanged."
    )
    print(f"{counts} This was a dry run, and nothing is stored." if dry_run else counts)
