"""From findings to work orders, and from what was found back to training data."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from vibdoc.core.errors import VibdocError
from vibdoc.core.labels import Condition
from vibdoc.plant.findings.subjects import housing_of, is_bearing_damage
from vibdoc.plant.points import PointKey
from vibdoc.plant.records import DAY, LEVEL_UNITS, Event, PlantFinding, Reading, WorkOrder
from vibdoc.plant.wording import failed_repair_sentence, forecast_sentence

CONFIRMED_WITHIN = 90 * DAY  # an older reading may have been taken before the fault began


def work_order(finding: PlantFinding, asset: Mapping[str, str], reading: Reading | None) -> WorkOrder:
    """An open finding as a planner needs it. `asset` is its machine's row, and `reading` the last that showed it."""
    evidence = [finding.reason, *filter(None, [finding.own_view]), *(_levels(reading) if reading else ())]
    evidence += [forecast_sentence(reading.forecast)] if reading and reading.forecast else []
    evidence += dict.fromkeys(step.note for step in finding.history if step.test)
    evidence += [failed_repair_sentence(each) for each in finding.repairs if each.passed is False]
    return WorkOrder(
        number=finding.number,
        asset=finding.asset,
        area=asset["area"],
        point=finding.point,
        component=finding.component,
        label=finding.label,
        severity=finding.severity,
        priority=finding.priority,
        since=finding.since,
        due=finding.due,
        task=finding.action,
        test="" if finding.tested else (finding.fault.test if finding.fault else "") or finding.label.test,
        evidence=tuple(evidence),
        parts=_parts(finding, reading) if reading else (),
        stage=finding.stage,
        late=finding.late,
        order=finding.order,
        maintenance_number=asset["maintenance_number"],
        criticality=asset["criticality"],
    )


def _levels(reading: Reading) -> Iterator[str]:
    for name, level in reading.levels.items():
        yield f"On {reading.time:%Y-%m-%d} the {name} at {reading.point} was {level:.3g} {LEVEL_UNITS[name]}."


def _parts(finding: PlantFinding, reading: Reading) -> tuple[str, ...]:
    """Only what the machine's description names: a guessed part number is worse than none."""
    if not is_bearing_damage(finding.label):
        return ()
    from vibdoc.recordings.loading import machine_of  # it imports every reader

    try:
        mounts = machine_of(reading.source.settings).bearings
    except VibdocError:
        return ()
    housing = housing_of(finding.component) or PointKey.of(finding.point, "").housing
    own = [mount for mount in mounts if mount.place in finding.component or housing_of(mount.place) == housing != ""]
    own = own or [mount for mount in mounts if not housing_of(mount.place)]
    names = [mount.bearing.name for mount in own if any(map(str.isdigit, mount.bearing.name))]
    return tuple(dict.fromkeys(f"bearing {name}" for name in names)) or (f"the bearing at {finding.point}",)


def confirmed_readings(event: Event, readings: Sequence[Reading], after: datetime) -> list[Reading]:
    """The last readings before something was found, at its point or else at the one that was worst."""
    earlier = [
        reading
        for reading in readings
        if max(after, event.time - CONFIRMED_WITHIN) <= reading.time < event.time
        and reading.source.path
        and reading.label != Condition.STOPPED
    ]
    if not (earlier and event.found):
        return []
    latest = list({reading.point: reading for reading in earlier}.values())
    if event.point:
        latest = [reading for reading in latest if PointKey.of(reading.point, "").is_at(event.point)]
    elif event.found != Condition.HEALTHY:
        latest = [max(latest, key=lambda reading: reading.findings[0].rank)]
    return latest
