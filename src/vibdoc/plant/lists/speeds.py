"""A set-up holds the motor's speed and a ratio. A list may give the driven shaft's speed or the pulleys instead."""

import math
from collections.abc import Mapping

from vibdoc.machine.components import MachineKind
from vibdoc.machine.flat import Cells, number_text
from vibdoc.plant.lists.meanings import ASSET
from vibdoc.plant.lists.reading import Notes

SAME_RATIO = 0.05  # a list's speeds are rounded, or synchronous
INDIRECT = ("driven_rpm", "motor_pulley", "driven_pulley", "transmission", "varies")  # cells that no set-up keeps
_AS_COUPLED = (
    "Nothing says how fast the driven shaft turns beside the motor, so the two are taken to turn together. Behind a "
    "belt or gears, one's bearings are then not recognised: give both speeds, the pulleys or the ratio."
)


def ratio_of_teeth(teeth: str) -> float:
    """The motor's speed over the driven shaft's, from a cell such as "23/71 19/58"."""
    return math.prod(int(driven) / int(driving) for driving, driven in (stage.split("/") for stage in teeth.split()))


def speed_cells(row: Mapping[str, str], setup: Cells, notes: Notes) -> dict[str, str]:
    """The `rpm`, `ratio` and `drive` that a row's indirect cells give, beside all else that it and its type say."""
    driven_rpm, motor_pulley, driven_pulley = (float(row.get(name) or 0) for name in INDIRECT[:3])
    ratio = ratio_of_teeth(setup["teeth"]) if "teeth" in setup else float(setup.get("ratio", 0))
    cells = {"drive": "yes"} if row.get("varies") else {}
    if driven_rpm and "rpm" in setup:
        ratio = float(setup["rpm"]) / driven_rpm
        # A pump's plate says 1,450 rpm where its motor's says 1,475.
        is_coupled = (
            abs(ratio - 1) < SAME_RATIO and not row.get("transmission") and setup.get("kind") != MachineKind.FAN
        )
        return cells | {"ratio": number_text(1 if is_coupled else ratio)}
    if motor_pulley and driven_pulley:
        ratio = driven_pulley / motor_pulley
        cells["ratio"] = number_text(ratio)
    if driven_rpm:
        cells["rpm"] = number_text(driven_rpm * (ratio or 1))
    if not ratio and (driven_rpm or motor_pulley or driven_pulley or row.get("transmission")):
        notes.add(_AS_COUPLED, row[ASSET])
    return cells
