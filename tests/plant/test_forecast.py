from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vibdoc.evals.trends import evaluate_trends
from vibdoc.plant.forecast import crossing
from vibdoc.plant.wording import can_run_until

DAYS = np.arange(-8, 1) * 30.0
LINE = 6 + DAYS / 60


def test_a_line_reaches_its_limit_on_time():
    found = crossing(DAYS, LINE, 7.0)
    assert found.low < 60 < found.high and (found.likely, found.rate_per_day) == pytest.approx((60, 1 / 60), rel=0.1)


def test_a_bearings_range_allows_for_a_jump_and_for_a_stall():
    steady, erratic = (crossing(DAYS, LINE, 7.0, erratic=each) for each in (False, True))
    assert erratic.low < steady.low / 2 and erratic.high >= -3 * DAYS[0] > steady.high


@pytest.mark.parametrize(
    ("days", "values"),
    [
        (DAYS[-3:], [2, 4, 6]),
        (DAYS, LINE[::-1]),
        (DAYS, [2, 2.1, 1.9, 2, 2, 4, 4.1, 3.9, 4.1]),
        (DAYS, [2, 2.1, 1.9, 2, 2, 2.1, 2, 1.9, 5]),
        (DAYS, LINE / 20),
        (DAYS, [1.5, 1.5, 2.2, 3, 3.7, 4.5, 4.4, 4.6, 4.5]),
    ],
    ids=["too few", "falling", "a step", "one jump", "too far off", "flattened"],
)
def test_no_forecast_where_the_history_supports_none(days, values):
    assert crossing(days, np.array(values, float), 7.0) is None


@given(st.lists(st.floats(0.01, 6.9), min_size=9, max_size=9), st.floats(0.001, 100))
def test_any_history_gives_an_ordered_range_in_any_unit(values, scale):
    values = np.sort(values)
    if found := crossing(DAYS, values, 7.0):
        assert 0 <= found.low <= found.likely <= found.high < np.inf
        assert crossing(DAYS * scale, values * scale, 7.0 * scale).likely == pytest.approx(
            found.likely * scale, 0.05, 1e-6
        )


def test_whether_it_lasts_until_the_shutdown(route):
    lines = [f"F-7,2024-{n + 1:02}-01,{1 + 0.4 * n},fan.toml" for n in range(8)]
    (route.folder / "fan.toml").write_text("alarms = { alert_mm_s = 4.5, danger_mm_s = 7.1 }")
    (meter := route.folder / "meter.csv").write_text("\n".join(["asset,date,velocity_mm_s,machine", *lines]))
    route.plant.add(meter)
    days = (datetime(2024, 9, 1), datetime(2025, 4, 10), datetime(2026, 1, 1))
    assert [can_run_until(route.asset("F-7"), day).lasts for day in days] == [True, None, False]


def test_the_suite_runs():
    outcome = evaluate_trends([], cases=2, seed=0)
    assert len(outcome.tables) == 3 and outcome.thresholds["the 80% range holds the truth in 70 to 90%"]
