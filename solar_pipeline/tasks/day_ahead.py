"""Hourly power, or irradiance at a station, from the issue time to the end of tomorrow."""

from functools import partial

import numpy as np
import pandas as pd

from solar_pipeline.features.plant import clear_yield, peak_known
from solar_pipeline.features.solar_days import SolarDays, ratio
from solar_pipeline.features.weather import latest_forecast, overdue
from solar_pipeline.sites import Site
from solar_pipeline.sun import DAY, DAYLIGHT_ZENITH, HOUR
from solar_pipeline.tasks.history import History
from solar_pipeline.tasks.task import Task

RADIATION = ["ghi", "dni", "poa_global"]
PHYSICS_HOURS = 24  # with fewer daylight hours measured than this, history has little to say


def targets(history: History) -> list[str]:
    """Power for a plant, even one that has measured nothing yet; otherwise irradiance, if it is measured hourly."""
    measured = [name for name in ("ac_power", "ghi") if history.hourly.filter(regex=f"^{name}").notna().any(axis=None)]
    return ["ac_power"] if history.site.plant.capacity_kw else measured[:1]


def issue_times(site: Site, days: pd.DatetimeIndex) -> pd.DatetimeIndex:
    clock = site.day_ahead.issue_time
    return site.utc(days + pd.Timedelta(hours=clock.hour, minutes=clock.minute))


def backtest_issues(site: Site, first: pd.Timestamp, last: pd.Timestamp) -> pd.DatetimeIndex:
    return issue_times(site, pd.date_range(first, last) - DAY)


def refit_every(days_of_history: int) -> int:
    """A refit pays when the history has grown by a good share."""
    return int(np.clip(days_of_history // 12, 1, 61))


def table(history: History, target: str, issues: pd.DatetimeIndex, reach: int = 1) -> pd.DataFrame:
    """A row for each hour from each of `issues` to the end of the day `reach` days on, and the rows to learn from."""
    site, issues = history.site, pd.DatetimeIndex(issues).tz_convert("UTC").as_unit("us")
    first = min([issues.min(), *history.hourly.index[:1]])
    last = max([issues.max(), *history.hourly.index[-1:]])
    days = SolarDays.spanning(site, first - (reach + 2) * DAY, last + (reach + 2) * DAY)
    measured = days.measured(history.hourly, target)
    rows = _rows(days, issues, measured.observed.notna().to_numpy(), reach)
    at = rows.pop("position").to_numpy()
    every, issue = pd.DatetimeIndex(rows.issued_at.unique()), pd.factorize(rows.issued_at)[0]

    clear, size, limit = days.sky.ghi.to_numpy(), np.ones(len(every)), np.full(len(every), np.inf)
    if target == "ac_power":
        clear, size = clear_yield(site, days.sky), np.maximum(peak_known(measured, every), site.plant.capacity_kw or 0)
        size, limit = np.where(size > 0, size, 1), size if site.plant.capacity_kw else limit
    back = days.ended_by(every)[:, None] - np.arange(1, 25)
    last_day = measured.observed.to_numpy()[back]
    withdrawn = measured.withdrawn_at.to_numpy("datetime64[us]")[back] <= every.to_numpy("datetime64[us]")[:, None]
    there = ~np.isnan(last_day) & ~withdrawn & (back >= 0)
    persistence = ratio(np.where(there, last_day, 0).sum(1), (clear[back] * there).sum(1) * size)

    weather = latest_forecast(history.weather, rows.issued_at, rows.valid_at)
    reached = weather.pop("weather_issued_at").notna()
    basis = {
        "older weather forecast": reached & overdue(history.weather, rows.issued_at),
        "weather forecast": weather.filter(RADIATION).notna().any(axis=1),
        "sky forecast": reached,
        "climatology": ~np.isnan(persistence[issue]),
    }
    clock = site.local(rows.valid_at)
    rows = rows.assign(
        scale=clear[at] * size[issue],
        limit=limit[issue],
        persistence=persistence[issue],
        basis=np.select(list(basis.values()), list(basis), "physics"),
        zenith=days.sky.zenith.to_numpy()[at],
        azimuth=days.sky.azimuth.to_numpy()[at],
        hour=clock.hour,
        day_of_year=clock.dayofyear,
    )
    return pd.concat([rows, measured.iloc[at].reset_index(drop=True), weather], axis=1)


def _rows(days: SolarDays, asked: pd.DatetimeIndex, measured: np.ndarray, reach: int) -> pd.DataFrame:
    """The hours of the issues asked for, and each measured daylight hour as the site's usual issue saw it."""
    site = days.site
    dates = site.dates(days.hours[[0, -1]])
    dates = pd.date_range(dates[0] + DAY, dates[1] - (reach + 1) * DAY)
    usual = issue_times(site, dates[(dates - pd.Timestamp(0)).days % reach == 0])
    issues = usual.union(asked).unique()
    today = site.dates(issues)
    first, tomorrow, end = map(days.starting_from, [issues, site.utc(today + DAY), site.utc(today + (reach + 1) * DAY)])
    issue = np.repeat(np.arange(len(issues)), end - first)
    at = np.concatenate([np.arange(*span) for span in zip(first, end, strict=True)])
    ahead = at >= tomorrow[issue]
    trains = issues.isin(usual)[issue] & ahead & measured[at] & (days.sky.ghi.to_numpy()[at] > 0)
    rows = {
        "issued_at": issues[issue],
        "valid_at": days.hours[at],
        "valid_until": days.hours[at] + HOUR,
        "position": at,
        "trains": trains,
        "scored": ahead & (days.sky.zenith.to_numpy()[at] < DAYLIGHT_ZENITH),
    }
    return pd.DataFrame(rows)[trains | issues.isin(asked)[issue]].reset_index(drop=True)


def day_ahead(reach: int = 1) -> Task:
    """The task whose forecasts run to the end of the day `reach` days after their issue."""
    return Task("day_ahead", "blend", targets, partial(table, reach=reach), backtest_issues, refit_every)


DAY_AHEAD = day_ahead()
