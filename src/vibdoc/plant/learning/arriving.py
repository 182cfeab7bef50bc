"""A round that is being judged, and so is not yet in the store, as learning sees it."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from vibdoc.plant.learning.visits import Heard, Levels, Visit, change_of, is_comparable, is_dangerous
from vibdoc.plant.past import Past, Trace

if TYPE_CHECKING:
    from vibdoc.plant.judging import Judged


def arriving(
    asset: int,
    readings: Sequence["Judged"],
    pasts: Mapping[str, Past],
    of_its_type: Collection[Levels],
    faulty: Collection[datetime] = (),
) -> tuple[Visit, dict[int, Heard]]:
    """The round against its baseline less the `faulty` rounds, and the readings that can be compared, by place."""
    heard = {
        place: Heard(
            0, each.name, each.trace, each.profile, Levels.of(str(each.key), each.trace, each.profile), each.findings
        )
        for place, each in enumerate(readings)
        if each.profile and is_comparable(each.trace)
    }
    baseline = [
        Levels.of(key, trace, profile)
        for key in {str(readings[place].key) for place in heard} & pasts.keys()
        for text, profile in pasts[key].stored_baseline
        if (trace := Trace.parsed(text)).round not in faulty
    ]
    change = change_of([each.levels for each in heard.values()], baseline, of_its_type)
    signs = tuple(sign for each in heard.values() for sign in each.signs)
    dangerous = any(is_dangerous(each.trace, each.limits, each.findings) for each in readings)
    return Visit(asset, readings[0].trace.round, change, signs, dangerous), heard
