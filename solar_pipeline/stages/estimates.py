"""What the site should have measured, over its whole history: to fill gaps and to reveal underperformance."""

import logging
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from solar_pipeline.core.as_of import measured_times
from solar_pipeline.core.distributions import mean_of
from solar_pipeline.core.errors import DataError
from solar_pipeline.core.schema import DAILY_TOTALS, GRID
from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import DAY
from solar_pipeline.forecasting.calibration import Calibration, Record
from solar_pipeline.forecasting.engine import Fitted, Recipe, chosen, fit, select
from solar_pipeline.forecasting.estimate.table import ESTIMATE, MEASURED_WEATHER, PLANT, table_of_days
from solar_pipeline.forecasting.history import History
from solar_pipeline.forecasting.issued import describe
from solar_pipeline.forecasting.table import Table
from solar_pipeline.lake import Lake, Part, stack
from solar_pipeline.lake.cache import cached
from solar_pipeline.lake.fingerprints import LEARNERS, content_digest
from solar_pipeline.lake.stage import PLANT as PLANT_KEYS
from solar_pipeline.lake.stage import stage
from solar_pipeline.operations import timing
from solar_pipeline.operations.history import by_time

log = logging.getLogger(__name__)
TABLE = "estimates"
UNSEEN_DAYS = 30  # the model learns nothing from the latest days, so that a new fault cannot become its norm


@stage(
    by="site",
    version=7,
    inputs=("hourly_observations", "daily_observations", "potential_output"),
    settings=(*PLANT_KEYS, "estimate", "quantiles"),
    libraries=LEARNERS,
    writes_itself=True,
    describes_today=True,
)
def estimates(lake: Lake, site: Site) -> None:
    """What the pyranometer or the plant should have read, going by measured weather. Not a forecast.

    There is a part for each target. `value` is `observed` where there is one; else it is `mean`, and `filled`.
    """
    history = _begun_by(lake, site, timing.now())
    inputs = estimates.fingerprint(lake, site, len(history.hourly), len(history.daily))
    targets, undisturbed = ESTIMATE.targets(history), history.undisturbed()
    for part in lake.parts(TABLE, site.name):
        if part.key not in targets:
            lake.remove(part)
    for target in targets:
        lake.refresh([Part(TABLE, site.name, target)], inputs, partial(_estimate, lake, history, undisturbed, target))


def _begun_by(lake: Lake, site: Site, now: pd.Timestamp) -> History:
    """Rows dated in the future would move the cut-off, and show the model the days that it must not see."""
    hourly, daily, potential = (lake.read_all(table, site.name) for table in estimates.inputs)
    hourly, daily = by_time(hourly), by_time(daily)
    return History(site, hourly[hourly.index < now], daily[daily.index < now], potential=potential)


def _estimate(lake: Lake, history: History, undisturbed: History, target: str) -> pd.DataFrame:
    """The cut-off seldom moves. On the other nights the cache has the model, and the estimates before the cut-off."""
    site = history.site
    measured = history.daily if target in DAILY_TOTALS else history.hourly
    first, last = site.dates(measured.index[[0, -1]])
    if target in PLANT:  # before its first reading a plant may not have stood, and its size shows only after it
        first = min(last, site.dates(measured_times(measured, target))[0] + DAY)
    cutoff_day = _cutoff_day(first, last)
    cutoff = site.utc([cutoff_day])[0]

    def learn() -> tuple[Recipe, Fitted, pd.DataFrame]:
        table = _with_weather(table_of_days(undisturbed, target, pd.date_range(first, last)))
        recipe = Recipe(site.estimate.model or ESTIMATE.default_model, cutoff, site.estimate.settings)
        recipe = replace(recipe, features=chosen(select(ESTIMATE, table, recipe)))
        fitted = fit(ESTIMATE, table, recipe)
        return recipe, fitted, _estimated(site, recipe, fitted, table.rows[table.rows.valid_at < cutoff])

    inputs = estimates.fingerprint_of(site, first, cutoff, _digests_before(undisturbed, cutoff))
    try:
        recipe, fitted, earlier = cached((lake.store.location(), site.name, TABLE, target), inputs, learn)
    except DataError as error:
        log.info(
            "%s: no estimate of %s yet, as the last %d days stay unseen: %s", site.name, target, UNSEEN_DAYS, error
        )
        return pd.DataFrame()

    unseen = _with_weather(table_of_days(undisturbed, target, pd.date_range(cutoff_day, last)))
    rows = stack([earlier, _estimated(site, recipe, fitted, unseen.rows)])
    observed = pd.Series(measured[target].reindex(rows.valid_at).to_numpy(), rows.index)
    rows = rows.drop(columns="issued_at").assign(target=target, model=recipe.model, observed=observed)
    return rows.assign(value=observed.fillna(rows["mean"]), filled=observed.isna())


def _with_weather(table: Table) -> Table:
    return replace(table, rows=table.rows[table.rows.basis == MEASURED_WEATHER])


def _digests_before(history: History, cutoff: pd.Timestamp) -> list[str]:
    """What identifies the hours and days before `cutoff`, whatever columns later ones add."""
    earlier = (rows[rows.index < cutoff] for rows in (history.hourly, history.daily))
    return [content_digest(rows.dropna(axis="columns", how="all").reset_index()) for rows in earlier]


def _cutoff_day(first: pd.Timestamp, last: pd.Timestamp) -> pd.Timestamp:
    """At least UNSEEN_DAYS before the `last` day measured: a Monday, or with over a year before it a month's first."""
    day = last - UNSEEN_DAYS * DAY
    return day.replace(day=1) if day.replace(day=1) - first > 365 * DAY else day - day.weekday() * DAY


def _estimated(site: Site, recipe: Recipe, fitted: Fitted, rows: pd.DataFrame) -> pd.DataFrame:
    """The mean and the site's quantiles for a table's `rows`. A year at a time, which bounds the memory."""
    years = []
    for _, year in rows.groupby(rows.valid_at.dt.year):
        quantiles, is_lit = np.zeros((len(year), len(GRID))), (year.scale > 0).to_numpy()
        if is_lit.any():
            quantiles[is_lit] = np.sort(_calibrated(fitted, recipe.inputs(year[is_lit]), recipe.cutoff))
        years.append(describe(year, quantiles.clip(0, year[["limit"]].to_numpy()), site.levels))
    return stack(years)


def _calibrated(fitted: Fitted, X: pd.DataFrame, cutoff: pd.Timestamp) -> np.ndarray:
    """Quantiles at GRID for each row of `X`: the model's mean, in a band calibrated on the days that it held out.

    Their bias is no guide to the sign of the next month's, but it is to its size, so each error also counts mirrored.
    Errors after the cut-off are left out, or the band would widen to take in a new fault.
    """
    held_out = fitted.record
    mirrored = Record(held_out.rows.assign(probability=1 - held_out.rows.probability), held_out.quantiles)
    raw = fitted.model.predict_quantiles(X)
    band = Calibration().apply(X.assign(issued_at=cutoff), raw, held_out.joined(mirrored))
    return band + (mean_of(raw) - mean_of(band))[:, None]
