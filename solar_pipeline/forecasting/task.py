"""What a task is, and the table that it makes."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from solar_pipeline.condition.delivery import TERMS
from solar_pipeline.forecasting.forecaster import CONTEXT
from solar_pipeline.forecasting.history import History
from solar_pipeline.sites import Site

# A task's table holds these, the models' CONTEXT, and features. No model receives these.
OUTCOME = {
    "observed": "What models learn: the target as first measured, or null. For a plant, what it could have made.",
    "metered": "Optional: the target as the lake now has it, outages and limits included. Forecasts are scored on it.",
    "available_at": "Optional: when `observed` arrived, which is after the interval if a longer reading covers it.",
    "withdrawn_at": "When a quality finding withdrew `observed`, if one did.",
    "irradiance": "Hourly power tables only: W/m² as first measured, for a model that learns it on the way to power.",
    "size": "Optional: the plant's kW as known at the issue, on which `scale` rests.",
    "trains": "Whether models learn from the row. The same whichever issue times were asked for.",
    "scored": "Whether verification counts the row: daylight, and within the task's reach.",
    "basis": "What the forecast had to go on.",
    **TERMS,
}


def feature_names(table: pd.DataFrame) -> list[str]:
    return [name for name in table if name not in CONTEXT and name not in OUTCOME]


def size_by(table: pd.DataFrame, cutoff: pd.Timestamp) -> float:
    """The `size` of the last issue by `cutoff`. NaN where there was none."""
    sizes = table.loc[(table.issued_at <= cutoff) & (table["size"] > 0), "size"]
    return sizes.iloc[-1] if len(sizes) else float("nan")


def informative_features(X: pd.DataFrame, y: pd.Series) -> pd.DataFrame:
    """Every feature that varies, with its absolute correlation with the ratio of the target to `scale`."""
    features = X[feature_names(X)]
    varies = features.max() > features.min()
    importance = features.loc[:, varies].corrwith(y / X.scale).abs()
    return pd.DataFrame({"selected": varies, "importance": importance}, features.columns).reset_index(names="feature")


@dataclass(frozen=True)
class Task:
    name: str
    default_model: str
    #: The lake's columns that this site's data allow it to predict. The first is the main one.
    targets: Callable[[History], list[str]]
    #: (history, target, issue times): a row for every interval of those issues, and the rows to learn from.
    table: Callable[[History, str, pd.DatetimeIndex], pd.DataFrame]
    #: (site, first day, last day): when a backtest of those local days issues.
    backtest_issues: Callable[[Site, pd.Timestamp, pd.Timestamp], pd.DatetimeIndex]
    #: Days between a backtest's refits, given the days of history before it.
    refit_every: Callable[[int], int]
    #: (X, y) of a fold's training rows: `feature`, `selected` and `importance` for each feature.
    select: Callable[[pd.DataFrame, pd.Series], pd.DataFrame] = informative_features
    #: (table, cut-off): the table as the model fitted at that cut-off is given it.
    for_fit: Callable[[pd.DataFrame, pd.Timestamp], pd.DataFrame] = lambda table, cutoff: table
    #: Spans, in days from the issue, whose totals are forecast too.
    totals: tuple[int, ...] = ()
