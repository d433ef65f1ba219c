"""Issued forecasts beside what was measured later. Unlike a backtest, this cannot be run again with hindsight."""

import numpy as np
import pandas as pd

from solar_pipeline.core import sun
from solar_pipeline.core.schema import TOTAL_OF, quantile_column
from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import DAY, HOUR
from solar_pipeline.evaluation.metrics import DECILES, pinball

IN_TIME = 6 * HOUR  # a revision written later than this after its issue time does not replace the first
CURRENT_FOR = 25 * HOUR  # until the next regular issue, on the longest day of the clock
ENSEMBLE_DAYS = 30


def was_live(forecasts: pd.DataFrame) -> pd.Series:
    """Marks the rows that were written before their next issue was due, as a late run's are and no replay's."""
    return forecasts.written_at < forecasts.issued_at + CURRENT_FOR


def as_issued(forecasts: pd.DataFrame) -> pd.DataFrame:
    """Of each issue, the last revision written in time; or the first, with `in_time` false, for a replay."""
    rows = forecasts.assign(in_time=forecasts.written_at <= forecasts.issued_at + IN_TIME)
    last_in_time = rows.revision.where(rows.in_time).groupby(rows.issued_at).transform("max")
    return rows[rows.revision == last_in_time.fillna(rows.groupby("issued_at").revision.transform("min"))]


def measured(site: Site, rows: pd.DataFrame, values: pd.Series) -> pd.DataFrame:
    """One target's forecast `rows` with `observed`, `scored`, and the `reference_loss` of a persistence ensemble."""
    valid_at = pd.DatetimeIndex(rows.valid_at)
    counts = np.ones(len(rows), bool)
    if values.name in TOTAL_OF:
        daylight = sun.position(site, valid_at + HOUR / 2).zenith.to_numpy() < sun.DAYLIGHT_ZENITH
        counts = daylight & (site.dates(valid_at) > site.dates(rows.issued_at))
    rows = rows.assign(observed=values.reindex(valid_at).to_numpy(), scored=counts)
    return rows.assign(reference_loss=pinball(_persistence_ensemble(rows, values).assign(observed=rows.observed)))


def _persistence_ensemble(rows: pd.DataFrame, values: pd.Series) -> pd.DataFrame:
    """Deciles of the same time of day on the 30 days before the issue."""
    back = np.ceil((rows.valid_until - rows.issued_at) / DAY).to_numpy()
    days = np.add.outer(np.arange(ENSEMBLE_DAYS), back).astype("timedelta64[D]")
    times = pd.DatetimeIndex((rows.valid_at.to_numpy("datetime64[us]") - days).ravel(), tz="UTC")
    past = np.sort(values.reindex(times, method="nearest", tolerance=HOUR).to_numpy().reshape(days.shape), axis=0)
    ranks = np.outer(DECILES, np.isfinite(past).sum(axis=0) - 1).round().astype(int)
    return pd.DataFrame(np.take_along_axis(past, ranks, axis=0).T, rows.index, list(map(quantile_column, DECILES)))
