"""Backtests of the lake's history: what the standing backtest and the hindcasts share."""

from collections.abc import Iterable

import pandas as pd

from solar_pipeline.evaluation.backtest import backtest, folds
from solar_pipeline.evaluation.rivals import with_rivals
from solar_pipeline.forecasting.history import History
from solar_pipeline.forecasting.issued import with_target
from solar_pipeline.forecasting.task import Task
from solar_pipeline.lake.fingerprints import content_digest
from solar_pipeline.operations.champions import settings_of


def digest_until(history: History, end: pd.Timestamp) -> list[str]:
    """New rows leave this as it is; a corrected file changes it."""
    weather = history.weather[history.weather.time < end] if len(history.weather) else history.weather
    tables = (history.hourly[history.hourly.index < end], history.daily[history.daily.index < end], weather)
    return [content_digest(table.dropna(axis=1, how="all")) for table in tables]


def replay_days(
    history: History, task: Task, days: tuple[pd.Timestamp, pd.Timestamp], names: Iterable[str], fit_lasts: int = 1
) -> pd.DataFrame:
    """The forecasts of each target by the models of these `names` and by any rivals, over the span of `days`.

    A fit lasts at least `fit_lasts` days.
    """
    site = history.site
    issues = task.specification.sampled_issues(site, *days)
    models = {name: settings_of(site, task, name) for name in names}
    results = []
    for target in task.targets(history):
        table = task.table(history, target, issues)
        origins = folds(task, table, issues, None, fit_lasts)
        results.append(with_target(backtest(task, table, origins, models, site.levels), target))
    return with_rivals(site, history.weather, pd.concat(results, ignore_index=True))
