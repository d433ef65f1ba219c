"""Issued forecasts beside what was measured later. Unlike a backtest, this cannot be run again with hindsight."""

import numpy as np
import pandas as pd

from solar_pipeline.condition.availability import was_available
from solar_pipeline.core.schema import quantile_column
from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import DAY, HOUR
from solar_pipeline.evaluation.metrics import DECILES, pinball
from solar_pipeline.evaluation.outcomes import as_hours
from solar_pipeline.forecasting.rows import days_ahead, in_daylight, is_derived, steps_of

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


def as_measured(site: Site, forecasts: pd.DataFrame) -> pd.DataFrame:
    """With the rows that were derived from hours as those hours, since nothing finer was measured to score them."""
    if not is_derived(forecasts).any():
        return forecasts
    clock = site.local(forecasts.valid_at)
    return as_hours(forecasts, forecasts.valid_at - (clock - clock.floor("h")).to_numpy())


def with_actuals(
    site: Site, rows: pd.DataFrame, actuals: pd.DataFrame, potential: pd.DataFrame, first_day: int
) -> pd.DataFrame:
    """Forecast `rows` of one target and step, beside their `actuals`: `observed` and `metered`, by time.

    Adds `scored`, for daylight from `first_day` days after the issue; `available`, by the table `potential_output`;
    and the `reference_loss` of a persistence ensemble.
    """
    valid_at = pd.DatetimeIndex(rows.valid_at)
    of_a_plant = rows.target.isin(("ac_power", "energy"))
    rows = rows.assign(
        **actuals.reindex(valid_at).set_axis(rows.index),
        scored=in_daylight(site, rows) & (days_ahead(site, rows) >= first_day),
        available=~of_a_plant | was_available(site, potential, rows.valid_at, rows.valid_until),
    )
    ensemble = _persistence_ensemble(rows, actuals.observed)
    return rows.assign(reference_loss=pinball(ensemble.assign(observed=rows.observed)))


def _persistence_ensemble(rows: pd.DataFrame, values: pd.Series) -> pd.DataFrame:
    """Deciles of the same time of day on the 30 days before the issue."""
    back = np.ceil((rows.valid_until - rows.issued_at) / DAY).to_numpy().astype("timedelta64[D]")
    latest, which = np.unique(rows.valid_at.to_numpy("datetime64[us]") - back, return_inverse=True)
    times = pd.DatetimeIndex((latest - np.arange(ENSEMBLE_DAYS).astype("timedelta64[D]")[:, None]).ravel(), tz="UTC")
    nearest = values.reindex(times, method="nearest", tolerance=min(steps_of(rows).max(), HOUR))
    past = np.sort(nearest.to_numpy().reshape(ENSEMBLE_DAYS, -1), axis=0)
    ranks = np.outer(DECILES, np.isfinite(past).sum(axis=0) - 1).round().astype(int)
    deciles = np.take_along_axis(past, ranks, axis=0).T[which]
    return pd.DataFrame(deciles, rows.index, list(map(quantile_column, DECILES)))
