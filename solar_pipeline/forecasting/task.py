"""A task: a specification, with the functions that turn a site's history into its table."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from solar_pipeline.core.specification import Specification
from solar_pipeline.forecasting.history import History
from solar_pipeline.forecasting.selection import varying_features
from solar_pipeline.forecasting.table import Feature, Table


@dataclass(frozen=True)
class Stacking:
    """How a task takes another's forecasts as features. Its base is that task's default model, an `engine.Base`."""

    task: str  # whose forecasts it corrects
    #: (table, the time of its memory, the last issue to serve): the base that is in force at that time.
    fit: Callable[[Table, pd.Timestamp, pd.Timestamp], Any]
    #: (table, some of its rows, base): those rows, with the features that come from the base's forecasts.
    apply: Callable[[Table, pd.DataFrame, Any], pd.DataFrame]


@dataclass(frozen=True)
class Task:
    specification: Specification
    default_model: str
    #: The lake's columns that a site's data allow it to predict. The first is the main one.
    targets: Callable[[History], list[str]]
    #: Builds `table`, given the specification first.
    build: Callable[[Specification, History, str, pd.DatetimeIndex, pd.DataFrame | None], Table]
    #: Days between a backtest's refits, given the days of history before it.
    refit_every: Callable[[int], int]
    #: (X, y, features) of the training rows: `feature`, `selected` and `importance`. A model may choose instead.
    select: Callable[[pd.DataFrame, pd.Series, list[Feature]], pd.DataFrame] = varying_features
    #: (a table's rows, the memory at a cut-off): the rows as that cut-off's model is given them, to fit or predict.
    in_hindsight: Callable[[pd.DataFrame, pd.DataFrame], pd.DataFrame] = lambda rows, memory: rows
    stacking: Stacking | None = None

    @property
    def name(self) -> str:
        return self.specification.task

    def table(
        self, history: History, target: str, issues: pd.DatetimeIndex, memory: pd.DataFrame | None = None
    ) -> Table:
        """A row for every interval of `issues`, and the rows to learn from.

        With a fitted model's `memory`, those are only the rows since its cut-off, and `history` need only begin
        `history.LOOK_BACK` before it.
        """
        return self.build(
            self.specification, history, target, pd.DatetimeIndex(issues).tz_convert("UTC").as_unit("us"), memory
        )
