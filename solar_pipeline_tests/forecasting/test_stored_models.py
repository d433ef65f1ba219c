"""Issuing from a stored model and the last weeks gives the forecast that the whole history would."""

from dataclasses import replace

import pandas as pd
import pytest

from solar_pipeline.evaluation.backtest import backtest
from solar_pipeline.forecasting.engine import Recipe, chosen, fit, issue, select
from solar_pipeline.forecasting.history import LOOK_BACK
from solar_pipeline.forecasting.outlook.differences import seasonal_differences
from solar_pipeline.forecasting.outlook.lags import lag_windows
from solar_pipeline.forecasting.storage import from_arrays, to_arrays
from solar_pipeline.forecasting.tasks import TASKS
from solar_pipeline_tests.forecasting.test_day_ahead import SITE, WHOLE

ENERGY = WHOLE.hourly.ac_power.groupby(SITE.dates(WHOLE.hourly.index)).sum()
DAILY = pd.DataFrame({"date": ENERGY.index, "energy": ENERGY.to_numpy()}, SITE.utc(ENERGY.index))
HISTORY = replace(WHOLE, daily=DAILY, lag_windows=lag_windows(seasonal_differences(SITE, DAILY)))


def last_weeks(history, since):
    by_index = {name: getattr(history, name)[since:] for name in ("hourly", "daily")}
    by_column = {
        name: getattr(history, name).query("time >= @since", local_dict={"since": since})
        for name in ("weather", "lag_windows")
    }
    return replace(history, **by_index, **by_column)


@pytest.mark.parametrize(
    ("name", "target", "model", "days_later"),
    [
        ("day_ahead", "ac_power", "blend", 0),
        ("day_ahead", "ac_power", "blend", 3),
        ("outlook", "energy", "seasonal-analogs", 0),
        ("outlook", "energy", "seasonal-analogs", 3),
        ("outlook", "energy", "climatology", 0),
    ],
)
def test_a_stored_model_issues_what_a_backtest_scores(name, target, model, days_later, monkeypatch):
    task = TASKS[name]
    cutoff, later = task.specification.issue_times(
        SITE, pd.Timestamp("2022-08-01") + pd.to_timedelta([0, days_later], "D")
    )
    table, recipe = task.table(HISTORY, target, pd.DatetimeIndex([cutoff])), Recipe(model, cutoff)
    recipe = replace(recipe, features=chosen(select(task, table, recipe)))
    stored = from_arrays(to_arrays(fit(task, table, recipe)))
    both = pd.DatetimeIndex([cutoff, later]).unique()
    scored = backtest(task, task.table(HISTORY, target, both), [both], {model: {}}, SITE.levels).query(
        "issued_at == @later"
    )

    monkeypatch.delattr(type(stored.model), "fit")
    recent = task.table(last_weeks(HISTORY, cutoff - LOOK_BACK), target, both[-1:], stored.memory)
    issued = issue(task, recent, recipe, stored, both[-1:], SITE.levels)
    assert issued["mean"].sum() > 0
    pd.testing.assert_frame_equal(issued, scored[issued.columns].reset_index(drop=True), rtol=1e-4, atol=1e-4)
