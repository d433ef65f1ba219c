"""Plants' forecasts, brought to the same rows. Intervals are matched in UTC, and days by each plant's own calendar."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from solar_pipeline.core.arrays import seconds
from solar_pipeline.core.sites import Site
from solar_pipeline.forecasting.rows import DISTRIBUTION


def same_days(sites: Sequence[Site], forecasts: Sequence[pd.DataFrame]) -> list[pd.DataFrame]:
    """Of each plant's days and totals over days, those that all plants have, in one order."""
    tables = [
        rows.set_index([site.dates(rows[end]) for end in ("valid_at", "valid_until")])
        for site, rows in zip(sites, forecasts, strict=True)
    ]
    shared = [span for span in tables[0].index if all(span in table.index for table in tables)]
    return [table.loc[shared].reset_index(drop=True) for table in tables]


def same_intervals(forecasts: Sequence[pd.DataFrame]) -> list[pd.DataFrame]:
    """Each plant's forecast over the intervals that all reach, at the longest of their steps.

    Where clocks differ by part of a step, the intervals are those of most plants. A plant's rows that overlap one are
    averaged, by how much they do.
    """
    if any(rows.empty for rows in forecasts):
        return [rows[:0] for rows in forecasts]
    steps = [int(seconds(rows.valid_until)[0] - seconds(rows.valid_at)[0]) for rows in forecasts]
    coarsest = [rows for rows, step in zip(forecasts, steps, strict=True) if step == max(steps)]
    offsets = [seconds(rows.valid_at)[0] % max(steps) for rows in coarsest]
    shared = coarsest[offsets.index(Counter(offsets).most_common(1)[0][0])][["valid_at", "valid_until", "total"]]
    first, last = max(rows.valid_at.min() for rows in forecasts), min(rows.valid_until.max() for rows in forecasts)
    shared = shared[(shared.valid_at >= first) & (shared.valid_until <= last)].reset_index(drop=True)
    return [shared.join(_averaged(rows, shared)) for rows in forecasts]


def _averaged(forecast: pd.DataFrame, intervals: pd.DataFrame) -> pd.DataFrame:
    """The `mean` and quantiles of `forecast` over each of `intervals`."""
    starts = np.maximum.outer(seconds(intervals.valid_at), seconds(forecast.valid_at))
    overlap = (np.minimum.outer(seconds(intervals.valid_until), seconds(forecast.valid_until)) - starts).clip(0)
    weights, numbers = overlap / overlap.sum(axis=1, keepdims=True), forecast.filter(regex=DISTRIBUTION)
    return pd.DataFrame(weights @ numbers.to_numpy(float), columns=numbers.columns)
