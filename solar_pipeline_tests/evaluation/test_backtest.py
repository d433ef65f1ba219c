import pandas as pd
import pytest

from solar_pipeline.evaluation.backtest import backtest, folds
from solar_pipeline.forecasting.names import BASELINES
from solar_pipeline.forecasting.tasks import TASKS
from solar_pipeline_tests.made_up_sites import plant, station


@pytest.mark.parametrize(
    ("name", "history", "target", "days"),
    [
        ("day_ahead", plant, "ac_power", ("2024-03-10", "2024-03-20")),
        ("outlook", station, "insolation", ("2020-04-01", "2020-06-01")),
    ],
)
def test_baselines_are_those_of_nightly_refits_however_seldom_models_are_fitted(name, history, target, days):
    task, history = TASKS[name], history()
    issues = task.specification.backtest_issues(history.site, *pd.to_datetime(days))
    table = task.table(history, target, issues)

    def replayed(refit_every):
        origins = folds(task, table, issues, refit_every)
        rows = backtest(task, table, origins, {model: {} for model in BASELINES}, history.site.levels)
        return rows[~rows.total].sort_values(["model", "issued_at", "valid_at"], ignore_index=True)

    pd.testing.assert_frame_equal(replayed(365), replayed(1))
