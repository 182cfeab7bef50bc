"""How a machine and its points stand, as the classes that the stylesheets give a colour and a shape."""

from collections.abc import Collection
from dataclasses import replace

from vibdoc.app.workbench.addresses import reading_address
from vibdoc.app.workbench.train import Spot
from vibdoc.app.workbench.wording import quantity
from vibdoc.core.labels import Condition, Severity
from vibdoc.plant.records import Asset, PointState, Reading, Sign, State, WorkOrder
from vibdoc.reports.states import state_of

_OWN_CLASSES = {State.FAILED: "failed", State.UNKNOWN: "inconclusive", State.OVERDUE: "overdue"}
_ECHO_RANK = Condition.WATCH.rank(Severity.NONE)


def finding_state(finding: Sign | WorkOrder) -> str:
    return state_of(finding.label, finding.severity)


def point_state(point: PointState | Reading, in_round: Collection[Reading] = ()) -> str:
    """A bearing that only hears its neighbour's fault must not look like the one to replace.

    The faulty point's own readings are no echoes, whichever of its forms shows the fault best.
    """
    forms = [each.findings[0] for each in in_round if each.point == point.findings[0].point]
    if any(each.label.is_alarm and not each.echo for each in forms):
        return finding_state(point.findings[0])
    own = [finding for finding in point.findings if not finding.echo]
    is_echo = point.findings[0].echo and not any(finding.label.is_alarm for finding in own)
    return "echo" if is_echo else finding_state(own[0])


def asset_state(asset: Asset) -> str:
    """A machine that is late, or whose files failed, is never green."""
    if asset.last_measured is None and not asset.failures:
        return "unmeasured"
    if asset.awaits_check and asset.state == State.UNKNOWN:
        return "repaired"
    return _OWN_CLASSES.get(asset.state) or finding_state(asset.findings[0])


def _spot(name: str, point: PointState | Reading, reading_id: int, mm_s: float | None, um: float | None) -> Spot:
    state, level = point_state(point), quantity(mm_s, "mm/s") if mm_s else quantity(um, "µm") if um else ""
    rank = _ECHO_RANK if state == "echo" else point.findings[0].rank
    return Spot(name, state, rank, level, reading_address(reading_id))


def spots_of_asset(asset: Asset) -> list[Spot]:
    spots = []
    for point in asset.points:
        spot = _spot(point.name, point, point.reading, point.velocity_mm_s, point.displacement_um)
        is_stale = (point.missing or asset.overdue) and not point.findings[0].is_flagged
        spots.append(replace(spot, state="overdue") if is_stale else spot)
    return spots


def spots_of_round(readings: Collection[Reading]) -> list[Spot]:
    """Where a point was taken in several forms, each says which it is."""
    spots = []
    for reading in readings:
        levels = reading.levels
        spot = _spot(reading.point, reading, reading.id, levels.get("velocity"), levels.get("displacement"))
        twins = [each for each in readings if (each.point, each.form) == (reading.point, reading.form)]
        spot = replace(spot, state=point_state(reading, readings))
        if reading.is_envelope:
            spot = replace(spot, text="envelope")
        elif len(twins) > 1 and reading.bandwidth > min(each.bandwidth for each in twins):
            spot = replace(spot, text="wide band")
        spots.append(spot)
    return spots
