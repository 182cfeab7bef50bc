"""The field tests."""

import json
import sys
from argparse import Namespace
from pathlib import Path

from vibdoc.app.commands import settings_of
from vibdoc.app.commands.plant import await_turn, refresh_page, step_line
from vibdoc.plant.plant import Plant
from vibdoc.tools.field.entry import field_test
from vibdoc.tools.field.running import arguments_of, takes_recording


def run(arguments: Namespace) -> int:
    """A machine that is not accepted exits with 1."""
    name = arguments.command
    given = {each.name: getattr(arguments, each.name) for each in arguments_of(name)}
    given |= settings_of(arguments).given() if takes_recording(name) else {}
    given |= {each: getattr(arguments, each) for each in ("asset", "date", "plant", "finding")}
    plant = Plant(arguments.plant) if arguments.plant else None
    if plant:
        await_turn(plant)
    outcome = field_test(name, *getattr(arguments, "files", ()), **given)
    print(json.dumps(outcome.to_json()) if arguments.json else outcome)
    aside = sys.stderr if arguments.json else sys.stdout
    if plant and outcome.kept:
        refresh_page(plant)
        steps = (step_line(*each) for each in plant.steps_of_test(outcome.kept, arguments.asset))
        print(f"Kept as test {outcome.kept}.", *steps, sep="\n", file=aside)
    if arguments.out or arguments.pdf:
        page = outcome.save(arguments.out or Path(), pdf=arguments.pdf)
        written = [f"Page: {page}", *([f"Also: {page.with_suffix('.pdf')}"] if arguments.pdf else [])]
        print(*written, sep="\n", file=aside)
    return int(outcome.decision not in (None, "accepted"))
