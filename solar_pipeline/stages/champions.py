"""Promotion: a model that the standing backtest shows to be clearly better takes over."""

import logging

import pandas as pd

from solar_pipeline.core.sites import Site
from solar_pipeline.evaluation.promotion import successor
from solar_pipeline.lake import Lake, fingerprint
from solar_pipeline.lake.cache import cached
from solar_pipeline.lake.stage import stage
from solar_pipeline.operations.champions import Champion, champion, record
from solar_pipeline.operations.measured import MEASURED
from solar_pipeline.operations.timing import may_promote

log = logging.getLogger(__name__)


@stage(
    by="horizon",
    version=1,
    inputs=("backtests", *MEASURED, "weather_forecasts"),
    settings=tuple(Site.model_fields),
    writes_itself=True,
    describes_today=True,
)
def champions(lake: Lake, site: Site, horizon: str, as_of: pd.Timestamp) -> None:
    """Which model issues the horizon's forecasts from the next issue on: each promotion, pin and roll-back."""
    reigning, tested = champion(lake, site, horizon), lake.digests("backtests", site.name, horizon)
    if reigning.pinned or not lake.parts("backtests", site.name, horizon):
        return

    def judge() -> tuple[str, str] | None:
        return successor(lake.read_all("backtests", site.name, under=horizon), reigning.model)

    winner = cached((lake.store.location(), site.name, "successor", horizon), fingerprint(tested, reigning), judge)
    if winner and may_promote(lake, site, as_of):
        log.info("%s: %s is the new %s champion: %s", site.name, winner[0], horizon, winner[1])
        record(lake, site, horizon, "promoted", Champion(*winner), as_of)
