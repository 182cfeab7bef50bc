"""A reading's round, as a case to show and to report on."""

from vibdoc.app.workbench.wording import file_name
from vibdoc.core.storage import content_checksum
from vibdoc.plant.plant import Plant
from vibdoc.plant.records import Reading
from vibdoc.reports.cover import Cover
from vibdoc.tools.case import Case


def case_of(plant: Plant, reading: Reading) -> Case:
    """A round of one file goes by that file's name and checksum."""
    source = reading.source
    checksums = list(dict.fromkeys(each.source.checksum for each in plant.round_of(source).readings))
    if len(checksums) == 1 and source.file:
        return Case.of(plant.examine(reading), file_name(source.file), source.checksum, source.settings)
    return Case.of(plant.examine(reading), source.asset, content_checksum(checksums), source.settings)


def cover_of(plant: Plant, reading: Reading) -> Cover:
    """With the machine's findings as they stand now, and trends as they stood then.

    Those are of the round's leading point or, where it shows nothing, of the point that last had a finding.
    """
    asset, visit = plant.asset(reading.source.asset), plant.round_of(reading.source)
    findings, points = plant.findings(asset.name, closed=True), {each.point for each in visit.readings}
    earlier = [each for each in findings if each.point in points and each.since and each.since <= visit.time]
    latest = max(earlier, key=lambda each: each.last_shown or visit.time, default=None)
    leader = latest if latest and not visit.findings[0].is_flagged else visit.findings[0]
    trends = plant.trends(asset.name, leader.point or reading.point, until=visit.readings[-1].time)
    return Cover(
        asset.name,
        visit.time,
        asset.area,
        trends,
        plant.events(asset.name),
        findings=findings,
        like_cases=plant.like_cases(asset.name, start=visit.time),
        is_earlier=(asset.last_measured or visit.time) > max(each.time for each in visit.readings),
    )
