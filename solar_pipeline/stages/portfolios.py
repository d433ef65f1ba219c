"""A portfolio's total."""

import pandas as pd

from solar_pipeline.lake import Lake
from solar_pipeline.lake.stage import stage
from solar_pipeline.operations.portfolios import Portfolio, current_total


def _of_members(lake: Lake, portfolio: Portfolio, horizon: str) -> list[object]:
    return [lake.digests(table, site.name, horizon) for site in portfolio.sites for table in portfolio_forecasts.inputs]


@stage(
    by="portfolio",
    version=2,
    inputs=("forecasts", "backtests", "track_record"),
    settings=("members", "sites"),
    libraries=("scipy",),
    reads=_of_members,
)
def portfolio_forecasts(lake: Lake, portfolio: Portfolio, horizon: str) -> pd.DataFrame:
    """The total of a group of plants for each horizon, with quantiles that respect how their errors go together."""
    return current_total(lake, portfolio, horizon)
