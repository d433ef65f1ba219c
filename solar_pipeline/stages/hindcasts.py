"""Hindcasts: a past year's forecasts as they would have been issued. They never enter the archive."""

import pandas as pd

from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import HORIZONS, LONGEST, site_horizons
from solar_pipeline.core.sun import DAY
from solar_pipeline.evaluation.verification import leaderboard, scored
from solar_pipeline.forecasting.history import History
from solar_pipeline.forecasting.names import BASELINES
from solar_pipeline.forecasting.tasks import task_of
from solar_pipeline.lake import Lake, Part, stack
from solar_pipeline.lake.fingerprints import LEARNERS
from solar_pipeline.lake.locks import lock
from solar_pipeline.lake.stage import FORECASTING, stage
from solar_pipeline.operations.champions import champion
from solar_pipeline.operations.history import HISTORY, read_history
from solar_pipeline.operations.replaying import digest_until, replay_days
from solar_pipeline.operations.timing import now


@stage(
    by="year",
    version=6,
    inputs=(*HISTORY, "champions", "chosen_models"),
    also_writes=("hindcast_scores",),
    settings=FORECASTING,
    libraries=LEARNERS,
    writes_itself=True,
    holds_site=False,
)
def hindcasts(lake: Lake, site: Site, year: int) -> None:
    """The forecasts that would have been issued in the year, and their scores against the baselines.

    Each task's longest horizon is replayed as `solar-pipeline backtest` would, by the champion of the year's start.
    That takes minutes, so the site is locked only to read and to write, and its forecasts need not wait.
    """
    with lock(lake, site.name):
        history = read_history(lake, site)
    start, end = site.year_span(year)
    horizons = [horizon for horizon in site_horizons(site) if horizon in LONGEST.values()]
    models = {horizon: champion(lake, site, horizon, start).model for horizon in horizons}
    days = _measured_days(history, year)

    def build() -> tuple[pd.DataFrame, pd.DataFrame]:
        rows = stack(_replayed(history, horizon, model, days) for horizon, model in models.items() if days)
        groups = scored(rows).groupby(["horizon", "target"], sort=False) if len(rows) else ()
        boards = (
            leaderboard(own).assign(year=year, horizon=horizon, target=target) for (horizon, target), own in groups
        )
        return rows, stack(boards)

    inputs = hindcasts.fingerprint_of(site, days, models, digest_until(history, end) if days else None)
    parts = [Part(table, site.name, year) for table in hindcasts.outputs]
    if all(lake.is_current(part, inputs) for part in parts):
        return
    built = build()
    with lock(lake, site.name):
        lake.site(site.name)  # raises if it has been renamed or removed meanwhile
        lake.refresh(parts, inputs, lambda: built)


def _measured_days(history: History, year: int) -> tuple[pd.Timestamp, pd.Timestamp] | None:
    """The year's first and last day that have measurements, and are over."""
    if history.daily.empty:
        return None
    dates = history.daily.date
    dates = dates[(dates.dt.year == year) & (dates <= history.site.dates([now()])[0] - DAY)]
    return (dates.min(), dates.max()) if len(dates) else None


def _replayed(history: History, horizon: str, model: str, days: tuple[pd.Timestamp, pd.Timestamp]) -> pd.DataFrame:
    task = task_of(horizon)
    if not task.targets(history):
        return pd.DataFrame()
    rows = replay_days(history, task, days, dict.fromkeys([model, *BASELINES]))
    return HORIZONS[horizon].cut(rows).assign(horizon=horizon)
