"""The templates, and what they may call."""

from functools import cache
from typing import Any

from fastapi.responses import HTMLResponse
from jinja2 import Environment

from vibdoc.app.workbench.addresses import address, finding_address, machine_address, reading_address
from vibdoc.app.workbench.bench import Workbench
from vibdoc.app.workbench.settings_form import OF_BASELINE, RARE, USUAL
from vibdoc.app.workbench.states import asset_state, finding_state, point_state
from vibdoc.app.workbench.wording import (
    asks_for_metric,
    counted,
    day,
    file_name,
    for_a_page,
    from_today,
    limit_name,
    moment,
    quantity,
    with_days,
)
from vibdoc.core.wording import percent
from vibdoc.plant.wording import forecast_sentence
from vibdoc.recordings.inspection import Inspection
from vibdoc.recordings.settings import SETTINGS
from vibdoc.reports.compiled import templates_beside
from vibdoc.reports.states import state_name

_FILTERS = (
    *(counted, day, file_name, for_a_page, forecast_sentence, from_today, moment, percent, quantity, with_days),
    *(asks_for_metric, asset_state, finding_state, limit_name, point_state, state_name),
)


@cache
def _templates() -> Environment:
    templates = templates_beside(__file__, lstrip_blocks=True)
    templates.filters |= {each.__name__: each for each in _FILTERS}
    templates.globals |= {each.__name__: each for each in (address, finding_address, machine_address, reading_address)}
    templates.globals.update(Inspection=Inspection, SETTINGS=SETTINGS, USUAL=USUAL, RARE=RARE, OF_BASELINE=OF_BASELINE)
    return templates


def fragment(template: str, **context: Any) -> str:
    return _templates().get_template(template).render(context)


def page(bench: Workbench, template: str, status: int = 200, **context: Any) -> HTMLResponse:
    """A whole view, within the shell."""
    return HTMLResponse(fragment(template, job=bench.jobs.running(), **context), status)
