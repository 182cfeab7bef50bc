"""The stages by which a machine's speed changes from each shaft to the next."""

import math
from dataclasses import dataclass
from itertools import pairwise, product

from vibdoc.machine.components import (
    SAME_SPEED,
    WIDEST_BELT_RATIO,
    Gear,
    Link,
    Machine,
    MachineKind,
    PlanetaryStage,
    Shaft,
)


@dataclass(frozen=True)
class Stage:
    """A belt or a mesh. Where their teeth are known, `gears` are the driving and the driven one."""

    driving: Shaft
    driven: Shaft
    link: Link
    gears: tuple[Gear, ...] = ()
    planetary: PlanetaryStage | None = None

    @property
    def ratio(self) -> float:
        return self.driven.ratio / self.driving.ratio

    @property
    def has_teeth(self) -> bool:
        return bool(self.gears or self.planetary)


def stages_of(machine: Machine) -> list[Stage]:
    """In the order of its shafts. A planetary stage whose carrier is not listed comes last."""
    stages: list[Stage] = []
    for driving, driven in pairwise(machine.shafts):
        taken = [gear for stage in stages for gear in stage.gears]
        pairs = product((gear for gear in machine.gears if gear not in taken), machine.gears)
        gears = next(((a, b) for a, b in pairs if (a.shaft, b.shaft) == (driving, driven) and a.meshes_with(b)), ())
        planetary = next((each for each in machine.planetary if each.shaft == driving and each.drives(driven)), None)
        if gears or planetary:
            stages.append(Stage(driving, driven, Link.MESH, gears, planetary))
        elif link := _link_with_no_teeth(machine, driving, driven):
            stages.append(Stage(driving, driven, link))
    others = [each for each in machine.planetary if each not in [stage.planetary for stage in stages]]
    return stages + [Stage(each.shaft, Shaft("carrier", each.carrier_order), Link.MESH, (), each) for each in others]


def _link_with_no_teeth(machine: Machine, driving: Shaft, driven: Shaft) -> Link | None:
    """Few know a belt's own rate, so a change of speed that pulleys can give is one, unless it is a gearbox's."""
    step = max(driving.ratio, driven.ratio) / min(driving.ratio, driven.ratio)
    if driving.belt_order:
        return Link.BELT
    if math.isclose(step, 1, rel_tol=SAME_SPEED):
        return None
    is_gearbox = machine.kind in (MachineKind.GEARBOX, MachineKind.TURBINE) and not machine.has_gears
    is_geared = is_gearbox or driven in machine.geared_shafts[1:] or step > WIDEST_BELT_RATIO
    return Link.MESH if is_geared and not driven.belt_order else Link.BELT
