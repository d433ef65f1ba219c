"""Rivals' forecasts of power beside ours: for each of our rows, the latest that each had issued by the same time."""

import pandas as pd

from solar_pipeline.core.sites import Site
from solar_pipeline.forecasting.names import RIVAL
from solar_pipeline.forecasting.rows import DISTRIBUTION, steps_of
from solar_pipeline.weather.forecasts import rivals_power


def rival_columns(site: Site, weather: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """For forecast `rows` with unique labels, a column `rival:<source>` in kW for each rival that reaches any."""
    power = rows[rows.target == "ac_power"]
    by_step = [
        rivals_power(site, weather, own.issued_at, own.valid_at, step).set_axis(own.index)
        for step, own in power.groupby(steps_of(power))
    ]
    rivals = pd.concat(by_step) if by_step else pd.DataFrame()
    return rivals.reindex(rows.index).dropna(axis=1, how="all").add_prefix(RIVAL)


def with_rivals(site: Site, weather: pd.DataFrame, backtest: pd.DataFrame) -> pd.DataFrame:
    """A `backtest`'s rows, then each rival's as those of a model. Having no band, each quantile is its value."""
    ours = backtest[(backtest.target == "ac_power") & backtest.model.isin(backtest.model[:1])]
    distribution = backtest.filter(regex=DISTRIBUTION).columns
    theirs = [
        ours.assign(**dict.fromkeys(distribution, power), model=name, basis="rival")
        for name, power in rival_columns(site, weather, ours).items()
    ]
    return pd.concat([backtest, *theirs], ignore_index=True)
