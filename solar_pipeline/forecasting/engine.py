"""The three steps that every task and model shares, at night and in a backtest: `select`, `fit`, then `issue`.

No forecast sees its future, because:

- each row of a table holds only what was known at its own `issued_at`;
- `select` and `fit` see only the outcomes that were known at the cut-off (`training_rows`);
- `issue` corrects each forecast only by the errors that were known at its issue time.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from solar_pipeline.core.arrays import positions
from solar_pipeline.core.as_of import Measurements
from solar_pipeline.core.schema import GRID
from solar_pipeline.forecasting.calibration import Record
from solar_pipeline.forecasting.forecaster import Forecaster
from solar_pipeline.forecasting.issued import described_totals, intervals_and_days, span_totals
from solar_pipeline.forecasting.registry import contained, make_model
from solar_pipeline.forecasting.selection import varying_features
from solar_pipeline.forecasting.table import CONTEXT, OWN_CONTEXT, Table, is_learnable, names, training_rows
from solar_pipeline.forecasting.task import Task


@dataclass(frozen=True)
class Recipe:
    """All that it takes, beside the lake's data, to fit the same model again. `settings` are its parameters."""

    model: str
    cutoff: pd.Timestamp
    settings: dict[str, Any] = field(default_factory=dict)
    features: tuple[str, ...] = ()
    seed: int = 0

    def inputs(self, rows: pd.DataFrame) -> pd.DataFrame:
        """What the model is given of a table's `rows`. A feature that they lack is NaN."""
        return rows.reindex(columns=[*CONTEXT, *rows.columns.intersection(OWN_CONTEXT), *self.features])


@dataclass(frozen=True)
class Fitted:
    """All that issuing needs of the past: the model, its out-of-sample `record`, and the table's `memory`.

    A model that corrects another task's forecasts keeps that task's model as its `base`.
    """

    model: Forecaster
    record: Record
    memory: pd.DataFrame
    base: "Base | None" = None


@dataclass(frozen=True)
class Base:
    """The model whose forecasts another corrects. See `task.Stacking`."""

    recipe: Recipe
    fitted: Fitted


def select(task: Task, table: Table, recipe: Recipe) -> pd.DataFrame:
    """`feature`, `selected` and `importance` for each feature: the model's choice, or else the task's."""
    rows = training_rows(task.in_hindsight(table.rows, _memory_at(table, recipe.cutoff)), recipe.cutoff)
    X = rows[[*CONTEXT, *names(table.features)]]
    model = make_model(recipe.model, task.name, recipe.settings)
    if (wanted := model.inputs(X, table.features)) is None:
        selection = task.select(X, rows.observed, table.features)
        return selection.assign(selected=selection.selected & ~selection.feature.isin(model.ignores))
    scores = varying_features(X, rows.observed, [feature for feature in table.features if feature.name in wanted])
    every = pd.DataFrame({"feature": names(table.features)})
    return every.assign(
        selected=every.feature.isin(wanted), importance=every.feature.map(scores.set_index("feature").importance)
    )


def chosen(selection: pd.DataFrame) -> tuple[str, ...]:
    return tuple(selection.feature[selection.selected])


def fit(
    task: Task, table: Table, recipe: Recipe, issues: pd.DatetimeIndex | None = None, base: Base | None = None
) -> Fitted:
    """The costly step, for the forecasts at `issues` (by default the cut-off). Raises DataError on too little data.

    A task that corrects another's forecasts fits that one's model first, unless it is given as `base`.
    """
    model = make_model(recipe.model, task.name, recipe.settings)
    if "random_state" in model.get_params() and "random_state" not in recipe.settings:
        model.set_params(random_state=recipe.seed)
    memory = _memory_at(table, recipe.cutoff)
    rows = task.in_hindsight(table.rows, memory)
    training = training_rows(rows, recipe.cutoff)
    issues = pd.DatetimeIndex([recipe.cutoff]) if issues is None else issues
    if task.stacking and recipe.features:
        base = base or task.stacking.fit(table, memory.index[0], issues.max())
        training = task.stacking.apply(table, training, base)
    upcoming = _to_forecast(rows, recipe.cutoff, issues)
    offered = {
        "features": [feature for feature in table.features if feature.name in recipe.features],
        "upcoming": recipe.inputs(upcoming[upcoming.scale > 0]),
        "irradiance": training.get("irradiance"),
    }
    X, y = recipe.inputs(training), training.observed
    with contained(recipe.model):
        model.fit(X, y, **{name: value for name, value in offered.items() if has_fit_parameter(model, name)})
        held_out, quantiles = model.out_of_sample(X, y)
    return Fitted(model, Record.of(training[held_out], quantiles), memory, base)


def issue(
    task: Task,
    table: Table,
    recipe: Recipe,
    fitted: Fitted,
    issues: pd.DatetimeIndex,
    levels: list[float],
    refit: bool = False,
) -> pd.DataFrame:
    """Forecasts at `issues`, none before the cut-off: the columns of `issued.describe`, `total` and `model`.

    Where the table has `parts`, those stand in for its hours, and `within_hour` is added.

    With `refit`, a model without features is fitted anew for each issue. That is how a backtest gives the baselines
    their nightly fits, without the cost of a fold for every night.
    """
    every = task.in_hindsight(table.rows, fitted.memory)
    rows = _to_forecast(every, recipe.cutoff, issues)
    if task.stacking and fitted.base:
        rows = task.stacking.apply(table, rows, fitted.base)
    X, is_lit = recipe.inputs(rows).copy(), (rows.scale > 0).to_numpy()
    raw = np.zeros((len(rows), len(GRID)))
    if is_lit.any():
        with contained(recipe.model):
            raw[is_lit] = fitted.model.predict_quantiles(X[is_lit])

    verifiable = is_learnable(rows)
    record = fitted.record.joined(Record.of(rows[verifiable], raw[verifiable]))
    outcomes, issue_of_row = Measurements.of(record.rows), issues.get_indexer(rows.issued_at)
    refitted = _refitter(fitted.model, every, recipe.cutoff) if refit else None
    limit, potential, totals = rows[["limit"]].to_numpy(), raw.copy(), []
    for number, issued_at in enumerate(issues):
        own = issue_of_row == number
        so_far = record.where(outcomes.is_known(issued_at))
        if (lit := own & is_lit).any():
            X_lit = X.iloc[positions(lit)]
            if refitted and issued_at > recipe.cutoff:
                raw[lit] = refitted(issued_at).predict_quantiles(X_lit)
            potential[lit] = fitted.model.update(X_lit, raw[lit], so_far)
        potential[own] = np.sort(potential[own], axis=1).clip(0, limit[own])
        if spans := task.specification.totals:
            totals += span_totals(table, rows.iloc[positions(own)], potential[own], so_far, spans)

    asked = issue_of_row >= 0
    forecasts = intervals_and_days(table, rows[asked], potential[asked], fitted.record, levels)
    return pd.concat([*forecasts, *described_totals(totals, levels)], ignore_index=True).assign(model=recipe.model)


def _refitter(model: Forecaster, rows: pd.DataFrame, since: pd.Timestamp) -> Callable[[pd.Timestamp], Forecaster]:
    """Fits a model without features on the `training_rows` among a table's `rows`, at any cut-off `since` a time."""
    rows = rows[is_learnable(rows) & ~(rows.withdrawn_at <= since)]
    X, y, outcomes = rows[[*CONTEXT]].copy(), rows.observed, Measurements.of(rows)

    def fitted_at(cutoff: pd.Timestamp) -> Forecaster:
        known = positions(outcomes.is_known(cutoff))
        return clone(model).fit(X.iloc[known], y.iloc[known])

    return fitted_at


def _memory_at(table: Table, cutoff: pd.Timestamp) -> pd.DataFrame:
    return table.memory.loc[:cutoff].tail(1)


def _to_forecast(rows: pd.DataFrame, cutoff: pd.Timestamp, issues: pd.DatetimeIndex) -> pd.DataFrame:
    """The rows of `issues`, and those measured since the cut-off, whose errors correct them."""
    since_fit = rows.trains & (rows.valid_until > cutoff) & (rows.valid_until <= issues.max())
    return rows[rows.issued_at.isin(issues) | since_fit]
