"""Sliding windows: a row for each date, holding what was known of the days before it as it began."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from solar_pipeline.features.differences import NOTICE, VARIABLES, YEAR, series_of
from solar_pipeline.schema import DAILY_TOTALS

LAGS = {"_difference": 12, "_anomaly": 2, "": 1}
LEVEL_DAYS = (3, 10, 30, 90, 365, 1095, 3650)


def lag_windows(differences: pd.DataFrame) -> pd.DataFrame:
    """From `seasonal_differences`: `_lag_<n>` of each variable, difference and anomaly, where 1 is yesterday.

    A daily total also has `_level_<days>`, its mean anomaly over so many days, with `_days_<days>`, how many of them
    were measured; `_latest`, its latest clear-sky index; and `_size`, a plant's kW.
    Its `_season` and `_year_ago` describe the date itself, and were known four weeks before it.
    """
    if differences.empty:
        return pd.DataFrame()
    columns = {}
    for name in filter(differences.__contains__, VARIABLES):
        for kind, count in LAGS.items():
            series = series_of(differences, name, kind)
            columns |= {f"{name}{kind}_lag_{lag}": series.lag(lag) for lag in range(1, count + 1)}
        if name in DAILY_TOTALS:
            columns |= {f"{name}_{key}": values for key, values in _long_memory(differences, name).items()}
    return differences[["time", "date"]].join(pd.DataFrame(columns, differences.index, dtype="float32"))


def is_lag(feature: str) -> bool:
    return re.search(r"_lag_\d+$", feature) is not None


def _long_memory(differences: pd.DataFrame, name: str) -> dict[str, np.ndarray]:
    series, anomaly = series_of(differences, name), series_of(differences, name, "_anomaly")
    clear = differences[f"{name}_clear"].where(lambda clear: clear > 0)
    index = replace(series, values=series.values / clear.to_numpy())
    latest = np.full(len(clear), np.nan)
    for lag in range(NOTICE, 0, -1):
        latest = np.where(np.isnan(value := index.lag(lag)), latest, value)
    columns = {"latest": latest, "size": differences[f"{name}_size"].to_numpy()}
    for days in LEVEL_DAYS:
        total, count = anomaly.sums(np.ones(days))
        columns |= {f"level_{days}": total / np.where(count > 0, count, np.nan), f"days_{days}": count}
    alive = columns[f"days_{YEAR}"] > 0  # after a year without a measurement it is as beyond the table's end
    columns = {key: np.where(alive, values, np.nan) for key, values in columns.items()}
    return columns | {"season": differences[f"{name}_season"].to_numpy(), "year_ago": series.lag(YEAR, NOTICE)}
