"""The scores of a site's standing backtests, which its report and Dagster's UI share."""

import pandas as pd

from solar_pipeline.evaluation.verification import leaderboard
from solar_pipeline.lake import Lake, fingerprint, stack
from solar_pipeline.lake.cache import cached
from solar_pipeline.reports import words
from solar_pipeline.sites import Site


def horizon_leaderboard(lake: Lake, site: Site, horizon: str) -> pd.DataFrame:
    """The leaderboard of each target in the horizon's standing backtest, the main target first."""

    def build() -> pd.DataFrame:
        rows = lake.read_all("backtests", site.name, under=horizon)
        boards = (leaderboard(rows[rows.target == target]).assign(target=target) for target in words.targets(rows))
        return stack(board.assign(horizon=horizon) for board in boards)

    inputs = fingerprint(lake.digests("backtests", site.name, horizon))
    return cached((lake.store.location(), site.name, "leaderboard", horizon), inputs, build)
