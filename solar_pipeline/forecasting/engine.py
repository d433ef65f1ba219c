"""The step that every task and model shares, at night and in a backtest: select, fit, then issue."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import has_fit_parameter

from solar_pipeline.condition import delivery
from solar_pipeline.forecasting.calibration import Record, quantiles_at
from solar_pipeline.forecasting.forecaster import CONTEXT, Forecaster, mean_of
from solar_pipeline.forecasting.registry import make_model
from solar_pipeline.forecasting.task import Task, feature_names
from solar_pipeline.forecasting.totals import totals_over_days
from solar_pipeline.schema import GRID, quantile_column

IDENTITY = ["issued_at", "valid_at", "valid_until", "basis"]


@dataclass(frozen=True)
class Recipe:
    """All that it takes, beside the lake's data, to fit the same model again."""

    model: str
    cutoff: pd.Timestamp
    features: tuple[str, ...]
    settings: dict[str, Any] = field(default_factory=dict)
    seed: int = 0


@dataclass(frozen=True)
class Fitted:
    """A fitted model, with the quantiles that it gave out of sample to the table's rows at `held_out`."""

    recipe: Recipe
    model: Forecaster
    held_out: pd.Index
    held_out_quantiles: np.ndarray


def known(rows: pd.DataFrame, at: pd.Timestamp) -> np.ndarray:
    """Marks the rows whose measurement had arrived by `at` and had not been withdrawn."""
    return _within(_counted(rows), at)


def _counted(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """From when, and until when, each row's measurement counted."""
    since = rows.get("available_at", rows.valid_until).where(rows.observed.notna())
    return since.to_numpy("datetime64[us]"), rows.withdrawn_at.to_numpy("datetime64[us]")


def _within(spans: tuple[np.ndarray, np.ndarray], at: pd.Timestamp) -> np.ndarray:
    return (spans[0] <= at.asm8) & ~(spans[1] <= at.asm8)


def training_rows(table: pd.DataFrame, cutoff: pd.Timestamp) -> pd.DataFrame:
    return table[table.trains & (table.scale > 0) & known(table, cutoff)]


def select(task: Task, table: pd.DataFrame, cutoff: pd.Timestamp) -> pd.DataFrame:
    """The task's choice of features, made on what was known at `cutoff`."""
    rows = training_rows(task.for_fit(table, cutoff), cutoff)
    return task.select(rows[[*CONTEXT, *feature_names(rows)]], rows.observed)


def chosen(selection: pd.DataFrame) -> tuple[str, ...]:
    return tuple(selection.feature[selection.selected])


def fit(task: Task, table: pd.DataFrame, recipe: Recipe) -> Fitted:
    """The costly step. Raises DataError when the model has too little to learn from."""
    model = make_model(recipe.model, task.name, recipe.settings)
    if "random_state" in model.get_params() and "random_state" not in recipe.settings:
        model.set_params(random_state=recipe.seed)
    table = task.for_fit(table, recipe.cutoff)
    rows = training_rows(table, recipe.cutoff)
    if model.selects_features:
        seen = pd.concat([rows, table[table.issued_at == recipe.cutoff]]) if model.reads_new_features else rows
        recipe = replace(recipe, features=tuple(name for name in feature_names(seen) if seen[name].notna().any()))
    X = _inputs(rows, recipe)
    taught = {"irradiance": rows.get("irradiance")} if has_fit_parameter(model, "irradiance") else {}
    held_out, quantiles = model.fit(X, rows.observed, **taught).out_of_sample(X, rows.observed)
    return Fitted(recipe, model, rows.index[held_out], quantiles)


def issue(
    task: Task, table: pd.DataFrame, fitted: Fitted, issues: pd.DatetimeIndex, levels: list[float]
) -> pd.DataFrame:
    """Forecasts at `issues`, none before the fit's cut-off. Each is updated from the errors known by its time."""
    table = task.for_fit(table, fitted.recipe.cutoff)
    asked = table.issued_at.isin(issues)
    since_fit = table.trains & (table.valid_until > fitted.recipe.cutoff) & (table.valid_until <= issues.max())
    rows = table[asked | since_fit]
    X, lit = _inputs(rows, fitted.recipe).copy(), (rows.scale > 0).to_numpy()
    raw = np.zeros((len(rows), len(GRID)))
    if lit.any():
        raw[lit] = fitted.model.predict_quantiles(X[lit])

    checkable = lit & since_fit[rows.index].to_numpy()
    past = pd.concat([table.loc[fitted.held_out], rows[checkable]])
    record = Record.of(past, np.vstack([fitted.held_out_quantiles, raw[checkable]]))

    final, totals, counted = raw.copy(), [], _counted(past)
    for issued_at in issues:
        own = rows.issued_at.array == issued_at
        so_far = record.where(_within(counted, issued_at))
        if (own & lit).any():
            final[own & lit] = fitted.model.update(X[own & lit], raw[own & lit], so_far)
        final[own] = np.sort(final[own], axis=1).clip(0, rows.limit.to_numpy()[own, None])
        sums = totals_over_days(final[own], so_far, task.totals)
        if "level" in rows:
            days = [slice(span) for span in task.totals]
            sums = [delivery.of_total(rows[own][d], final[own][d], each) for d, each in zip(days, sums, strict=True)]
        totals += sums
    own = asked[rows.index].to_numpy()
    if "level" in rows:
        final[own] = delivery.of_intervals(rows[own], final[own])
    intervals = describe(rows[own], final[own], levels).assign(total=False)
    spans = [_totals(task, rows[own], np.array(totals), levels)] if totals else []
    return pd.concat([intervals, *spans], ignore_index=True).assign(model=fitted.recipe.model)


def describe(rows: pd.DataFrame, quantiles: np.ndarray, levels: list[float]) -> pd.DataFrame:
    """Distributions at GRID as a forecast table's columns: the rows' IDENTITY, `mean` and a column a level."""
    values = np.column_stack([mean_of(quantiles), quantiles_at(quantiles, np.array(levels))])
    return rows[IDENTITY].join(pd.DataFrame(values, rows.index, ["mean", *map(quantile_column, levels)]))


def _inputs(rows: pd.DataFrame, recipe: Recipe) -> pd.DataFrame:
    return rows[[*CONTEXT, *recipe.features]]


def _totals(task: Task, days: pd.DataFrame, quantiles: np.ndarray, levels: list[float]) -> pd.DataFrame:
    """A row for each issue and span, from its first day's start to its last day's end."""
    first = np.flatnonzero(~days.issued_at.duplicated())[:, None]
    spans = days[IDENTITY].iloc[first.repeat(len(task.totals))].reset_index(drop=True)
    spans["valid_until"] = days.valid_until.array[(first + task.totals - 1).ravel()]
    return describe(spans, quantiles, levels).assign(total=True)
