"""What the command line, the pages and the chat all say of a plant."""

from datetime import datetime
from typing import NamedTuple

from vibdoc.core.labels import Severity
from vibdoc.plant.records import DAY, Asset, Forecast, Repair, State
from vibdoc.table.thresholds import LOAD_RISE

DEADLINE = 14 * DAY  # of a moderate fault


class Answer(NamedTuple):
    """`lasts` is None where the history cannot tell."""

    lasts: bool | None
    sentence: str


def unfinished_sentence(waiting: int) -> str:
    return (
        f"A batch is unfinished, so this may lack the worst machine. Rows waiting: {waiting}. Run it again to resume."
    )


def forecast_sentence(forecast: Forecast) -> str:
    low, likely, high = (f"{forecast.date(days):%Y-%m-%d}" for days in (forecast.low, forecast.likely, forecast.high))
    limit = f"{forecast.limit:.3g} {forecast.unit}".strip()
    what = f"the danger limit of {limit}" if forecast.is_of_motion else "four times its baseline"
    when = f"about {likely} (80% range: {low} to {high})"
    return f"At this trend the {forecast.indicator} at {forecast.point} reaches {what} {when}."


def failed_repair_sentence(repair: Repair) -> str:
    sentence = f"The repair on {repair.time:%Y-%m-%d} failed"
    sound, after = repair.sound.get("velocity"), repair.after.get("velocity")
    if sound and after and after > LOAD_RISE * sound:
        return (
            f"{sentence}: the velocity was {sound:.2g} mm/s when the machine was sound, and {after:.2g} mm/s after it."
        )
    return f"{sentence}."


def can_run_until(asset: Asset, time: datetime) -> Answer:
    """A forecast sees only a trend. It never overrules a severe finding, nor vouches for a damaged part."""
    day, forecast, alarm = f"{time:%Y-%m-%d}", asset.forecast, asset.label.is_alarm
    if alarm and asset.severity == Severity.SEVERE:
        return Answer(False, f"It should not run until {day}: its fault is already severe.")
    lasts = forecast.lasts_until(time) if forecast else None
    due = min((each.due for each in asset.open_findings if each.due), default=None)
    if lasts is False:
        return Answer(False, f"At this trend it will not last until {day}.")
    if forecast and lasts is None:
        return Answer(
            None, f"It may not last until {day}, which lies within the forecast's range. Measure it more often."
        )
    if due and due.date() < time.date():
        return Answer(None, f"Its history cannot vouch for it until {day}, and its work is due by {due:%Y-%m-%d}.")
    if lasts and forecast and (forecast.is_of_motion or not alarm):
        return Answer(
            True, f"At this trend it stays below its limit until {day}. Keep measuring, as a trend can change."
        )
    if asset.state == State.OK:
        return Answer(True, f"Nothing in its readings speaks against running until {day}. Keep to its rounds.")
    return Answer(None, f"Its history cannot tell whether it lasts until {day}. Measure it more often.")
