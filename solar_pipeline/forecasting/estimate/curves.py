"""A daily row carries the course of its day as curves: a feature for each variable and each hour from solar noon."""

import numpy as np
import pandas as pd

from solar_pipeline.core.local_days import BEFORE, HOURS_A_DAY, LocalDays
from solar_pipeline.forecasting.estimate.traces import Grids
from solar_pipeline.forecasting.table import Feature, Group

CURVE_HOURS = np.arange(HOURS_A_DAY) - HOURS_A_DAY // 2


def as_curves(days: LocalDays, grids: Grids) -> dict[Feature, np.ndarray]:
    """Each of `grids` (days, OFFSETS) as features named `<variable>:<hours from solar noon>`."""
    noon = np.where(days.own, days.of(days.grid.sky.zenith), np.inf).argmin(axis=1)
    columns = BEFORE + (noon[:, None] - BEFORE + CURVE_HOURS) % HOURS_A_DAY
    return {
        Feature(name, Group.CURVE, variable): values
        for variable, grid in grids.items()
        for name, values in zip(_names(variable), np.take_along_axis(grid, columns, axis=1).T, strict=True)
    }


def curves_in(X: pd.DataFrame, features: list[Feature]) -> Grids:
    """The curves among `features` as arrays (rows, CURVE_HOURS) again."""
    variables = dict.fromkeys(feature.variable for feature in features if feature.group is Group.CURVE)
    return {variable: X.reindex(columns=_names(variable)).to_numpy(float) for variable in variables}


def _names(variable: str) -> list[str]:
    return [f"{variable}:{hour:+d}h" for hour in CURVE_HOURS]
