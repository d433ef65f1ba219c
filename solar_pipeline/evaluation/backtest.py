"""Replay history with a rolling origin. Selection, scaling, fitting and calibration all happen inside each fold."""

import logging
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from solar_pipeline.core.errors import DataError
from solar_pipeline.core.sun import DAY, HOUR
from solar_pipeline.evaluation.outcomes import with_outcomes
from solar_pipeline.forecasting.engine import Recipe, chosen, fit, issue, select
from solar_pipeline.forecasting.issued import IDENTITY
from solar_pipeline.forecasting.names import BASELINES
from solar_pipeline.forecasting.table import CONTEXT, OF_A_SOURCE, Table, names, training_rows
from solar_pipeline.forecasting.task import Task

log = logging.getLogger(__name__)
FIRST_REFIT_DAYS = 7  # after a source has joined


def folds(
    task: Task, table: Table, issues: pd.DatetimeIndex, refit_every: int | None, at_least: int = 1
) -> list[pd.DatetimeIndex]:
    """The issue times that share a fit. The first of each is the fit's cut-off.

    Fits are `refit_every` days apart, or else as many as suit the task and the history, but `at_least` so many.
    Those days count from the time of the table's memory, which for a rolling forecast is the midnight before.
    """
    groups, is_rolling = [], task.specification.is_rolling
    fits = table.memory.index[table.memory.index.searchsorted(issues, side="right") - 1] if is_rolling else issues
    outcomes = table.rows[[*CONTEXT, "trains", "observed", "available_at", "withdrawn_at", "basis"]]
    joined = _sources_joined(table)
    while len(issues):
        usual = task.refit_every(_days_of_history(outcomes, issues[0]))
        days = refit_every or max(min(usual, _days_to_learn_sources(joined, issues[0])), at_least)
        shared = fits < fits[0] + days * DAY - 2 * HOUR  # a day is shorter when the clocks change
        groups.append(issues[shared])
        issues, fits = issues[~shared], fits[~shared]
    return groups


def _days_of_history(rows: pd.DataFrame, cutoff: pd.Timestamp) -> int:
    """Since the first training row that had a weather forecast, if any had: only those teach a model to use one."""
    firsts = training_rows(rows, cutoff).groupby("basis").valid_at.min()
    with_weather = firsts[["forecast" in basis for basis in firsts.index]]
    return (cutoff - (with_weather if len(with_weather) else firsts).min()).days if len(firsts) else 0


def _sources_joined(table: Table) -> pd.Series:
    """When any weather forecast first reached the table, and when each of several sources or rivals did."""
    rows, bases = table.rows, [basis for basis in table.rows.basis.unique() if "forecast" in basis]
    has = [rows.basis.isin(bases), *(rows[name].notna() for name in names(table.features, *OF_A_SOURCE))]
    return pd.Series([rows.issued_at[own].min() for own in has], dtype=rows.issued_at.dtype).dropna()


def _days_to_learn_sources(joined: pd.Series, cutoff: pd.Timestamp) -> float:
    """The longest that a fit may last: until a source joins, and then for half as long as that has been there."""
    age = ((cutoff - joined) / DAY).to_numpy()
    return np.where(age < 0, -age, np.maximum(age // 2, FIRST_REFIT_DAYS)).min(initial=np.inf)


def backtest(
    task: Task,
    table: Table,
    origins: list[pd.DatetimeIndex],
    models: dict[str, dict[str, Any]],
    levels: list[float],
    required: str | None = None,
) -> pd.DataFrame:
    """Forecasts by `models` (names and their settings) for the `folds` in `origins`, beside what happened.

    The baselines are refitted for every issue, as at night: they learn nothing between fits, so an old fit would
    flatter every other model. A rolling forecast's baselines live on the latest measurement, and share its fits.

    Where a model could not be fitted, its rows are there without values; if that leaves
    the `required` model without any forecast, DataError says why.
    """
    forecasts, failures = [], defaultdict(list)
    for number, issues in enumerate(origins, 1):
        log.info("%s backtest: fit %d of %d, as of %s", task.name, number, len(origins), f"{issues[0]:%Y-%m-%d}")
        for name, settings in models.items():
            recipe = Recipe(name, issues[0], settings)
            recipe = replace(recipe, features=() if name in BASELINES else chosen(select(task, table, recipe)))
            try:
                fitted = fit(task, table, recipe, issues)
            except DataError as error:
                failures[name].append(str(error))
                blank = table.intervals.loc[table.intervals.issued_at.isin(issues), IDENTITY]
                forecasts.append(blank.assign(mean=np.nan, total=False, model=name))
            else:
                refit = name in BASELINES and not task.specification.is_rolling
                forecasts.append(issue(task, table, recipe, fitted, issues, levels, refit=refit))
    for name, reasons in failures.items():
        if name == required and len(reasons) == len(origins):
            raise DataError(f"{name} gave no forecast: {reasons[-1]}")
        log.warning("%s gave no forecast from %d of %d fits: %s", name, len(reasons), len(origins), reasons[-1])
    return with_outcomes(pd.concat(forecasts, ignore_index=True), table)
