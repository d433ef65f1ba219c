"""The estimate: what the pyranometer or the plant should have read, given the weather measured at the same time.

It is no forecast. An issue is the start of a local day: models learn from earlier days, and read that day's weather.
"""

import numpy as np
import pandas as pd

from solar_pipeline.core.as_of import as_first_known
from solar_pipeline.core.clear_days import clear_days
from solar_pipeline.core.grid import ratio
from solar_pipeline.core.local_days import BEFORE, LocalDays, curves
from solar_pipeline.core.plant import clear_yield
from solar_pipeline.core.plant_size import most_possible, size_at, size_at_dawn
from solar_pipeline.forecasting.estimate.traces import Grids, snow_cover, traces
from solar_pipeline.forecasting.history import History
from solar_pipeline.forecasting.task import Task
from solar_pipeline.schema import DAILY_TOTALS
from solar_pipeline.sites import Site
from solar_pipeline.sun import DAY, DAYLIGHT_ZENITH, HOUR

MEASURED_WEATHER = "measured weather"
PLANT = ("ac_power", "energy")
IRRADIANCE = ("ghi", "dni", "dhi", "poa_global", "insolation")
NOT_VARIABLES = r"^date$|_(?:provisional|withdrawn_at|available_at)$"


def targets(history: History) -> list[str]:
    """Each measure of the sun that has weather beside it: a plant's first, hours before days."""
    found = []
    for target in (*PLANT, "ghi", "insolation"):
        rows = history.daily if target in DAILY_TOTALS else history.hourly
        if rows.loc[as_first_known(rows, target).observed.notna(), _inputs(rows, target)].notna().any(axis=None):
            found.append(target)
    return found


def backtest_issues(site: Site, first: pd.Timestamp, last: pd.Timestamp) -> pd.DatetimeIndex:
    return site.utc(pd.date_range(first, last))


def table(history: History, target: str, issues: pd.DatetimeIndex) -> pd.DataFrame:
    """A row for each hour, or for a daily target each day, of `issues`; and each measured one, to learn from."""
    site, daily, history = history.site, target in DAILY_TOTALS, history.undisturbed()
    measured = as_first_known(history.daily if daily else history.hourly, target).dropna(subset="observed")
    dates = site.dates(issues.append(measured.index) if len(measured) else issues).unique().sort_values()
    days = LocalDays(site, dates.as_unit("us"))
    rows, weather = (_days if daily else _hours)(history, target, days)
    informed = weather.filter(regex="^[^:]*$").notna().any(axis=1)
    rows = rows.assign(
        trains=rows.observed.notna() & informed & (rows.scale > 0),
        basis=np.where(informed, MEASURED_WEATHER, "history"),
        day_of_year=site.local(rows.valid_at).day_of_year,
    )
    asked = site.dates(rows.issued_at).isin(site.dates(issues))
    return rows.join(weather)[rows.trains | asked].reset_index(drop=True)


def _hours(history: History, target: str, days: LocalDays) -> tuple[pd.DataFrame, pd.DataFrame]:
    site, own = history.site, days.own.ravel()
    hours, sky, day = days.hours[own], days.sky[own], np.nonzero(days.own)[0]
    clear = _clear(target, days)
    size, limit = np.ones(len(days.dates)), np.full(len(days.dates), np.inf)
    if target in PLANT:
        size, best = size_at(site, history.hourly, days.starts).to_numpy().T
        limit = most_possible(site, best)
    yesterday = days.known(history.hourly, target, days.starts)[:, BEFORE - 24 : BEFORE]
    persistence = ratio(
        np.nansum(yesterday, axis=1), (clear[:, BEFORE - 24 : BEFORE] * ~np.isnan(yesterday)).sum(axis=1) * size
    )
    rows = as_first_known(history.hourly.reindex(hours), target).reset_index(drop=True)
    rows = rows.assign(
        issued_at=days.starts[day],
        valid_at=hours,
        valid_until=hours + HOUR,
        scale=clear[days.own] * size[day],
        limit=limit[day],
        persistence=persistence[day],
        scored=sky.zenith.to_numpy() < DAYLIGHT_ZENITH,
        zenith=sky.zenith.to_numpy(),
        azimuth=sky.azimuth.to_numpy(),
        hour=site.local(hours).hour,
    )
    weather = _weather(history, target, days)
    if target in PLANT:
        light = (as_first_known(history.hourly.reindex(hours), name).observed for name in ("ghi", "poa_global"))
        rows["irradiance"] = next(light).fillna(next(light)).to_numpy()
    weather = {name: grid[:, BEFORE:] for name, grid in weather.items()}
    weather |= traces(weather, (days.grid(days.sky.ghi) * days.own)[:, BEFORE:])
    return rows, pd.DataFrame({name: grid[days.own[:, BEFORE:]] for name, grid in weather.items()}, rows.index)


def _days(history: History, target: str, days: LocalDays) -> tuple[pd.DataFrame, pd.DataFrame]:
    site = history.site
    yesterday = as_first_known(history.daily.reindex(site.utc(days.dates - DAY)), target)
    latest = yesterday.observed.mask(yesterday.withdrawn_at <= days.starts).to_numpy()
    today = history.daily.reindex(days.starts)
    rows = as_first_known(today, target).reset_index(drop=True)
    scale = clear_days(site, days.dates, target)
    if target in PLANT:
        scale = scale * size_at_dawn(site, days.dates, rows, scale)
    rows = rows.assign(
        issued_at=days.starts,
        valid_at=days.starts,
        valid_until=days.ends,
        scale=scale,
        limit=np.inf,
        persistence=ratio(latest, scale),
        scored=scale > 0,
    )
    means = {name: as_first_known(today, name).observed.to_numpy() for name in _inputs(today, target)}
    weather = _weather(history, target, days)
    hourly = curves(days, weather | {"clear": _clear(target, days)}) if weather else {}
    return rows, pd.DataFrame(means | hourly, rows.index)


def _clear(target: str, days: LocalDays) -> np.ndarray:
    return days.grid(clear_yield(days.site, days.sky) if target in PLANT else days.sky.ghi)


def _inputs(rows: pd.DataFrame, target: str) -> list[str]:
    """Irradiance is weather to a plant, but nothing that measures the sun is an input for irradiance."""
    barred = PLANT if target in PLANT else PLANT + IRRADIANCE
    names = rows.columns.astype(str).str.removesuffix("_provisional").unique()
    return [name for name in names[~names.str.contains(NOT_VARIABLES)] if name not in barred]


def _weather(history: History, target: str, days: LocalDays) -> Grids:
    weather = {name: days.known(history.hourly, name, days.ends) for name in _inputs(history.hourly, target)}
    return weather | snow_cover(weather, days.grid(days.sky.ghi)) if weather and target in PLANT else weather


ESTIMATE = Task(
    name="estimate",
    default_model="same-day-blend",
    targets=targets,
    table=table,
    backtest_issues=backtest_issues,
    refit_every=lambda history_days: int(np.clip(history_days // 8, 7, 92)),
)
