"""Hourly power, or irradiance at a station, from the issue time to the end of tomorrow."""

from functools import partial
from typing import Literal

import numpy as np
import pandas as pd

from solar_pipeline.condition.delivery import delivery_terms
from solar_pipeline.core.grid import Measured, SolarDays
from solar_pipeline.core.plant import clear_yield
from solar_pipeline.core.plant_size import most_possible, size_at
from solar_pipeline.forecasting.forecaster import CONTEXT
from solar_pipeline.forecasting.history import History
from solar_pipeline.forecasting.power.envelope import shape_times
from solar_pipeline.forecasting.power.recent import HISTORY_FEATURES, Recent
from solar_pipeline.forecasting.power.weather_features import weather_features
from solar_pipeline.forecasting.task import OUTCOME, Task, size_by
from solar_pipeline.sites import Site
from solar_pipeline.sun import DAY, DAYLIGHT_ZENITH, HOUR
from solar_pipeline.weather.forecasts import is_older

Reach = Literal["tomorrow", "month"]
DAYS_AHEAD = {"tomorrow": 3, "month": 33}  # in solar days, which can be half a day off the clock's
RADIATION = ["ghi", "dni", "poa_global"]
MISJUDGED = 2  # times too large or too small
PHYSICS_HOURS = 60  # with fewer daylight hours measured than this, history has little to say


def targets(history: History) -> list[str]:
    """Power for a plant, even one that has measured nothing yet; otherwise irradiance, if it is measured hourly."""
    measured = [name for name in ("ac_power", "ghi") if history.hourly.filter(regex=f"^{name}").notna().any(axis=None)]
    return ["ac_power"] if history.site.plant.capacity_kw else measured[:1]


def issue_times(site: Site, days: pd.DatetimeIndex) -> pd.DatetimeIndex:
    return site.utc(days + site.day_ahead.after_midnight)


def backtest_issues(site: Site, first: pd.Timestamp, last: pd.Timestamp) -> pd.DatetimeIndex:
    return issue_times(site, pd.date_range(first, last) - DAY)


def _monthly_issues(site: Site, first: pd.Timestamp, last: pd.Timestamp) -> pd.DatetimeIndex:
    return issue_times(site, pd.date_range(first, last, freq="MS"))


def refit_every(days_of_history: int) -> int:
    """A short history has most to gain from each new day, and is the cheapest to fit."""
    return int(np.clip((days_of_history / 130) ** 2, 2, 46))


def table(history: History, target: str, issues: pd.DatetimeIndex, reach: Reach = "tomorrow") -> pd.DataFrame:
    """A row for each hour from each of `issues` to the end of `reach`, and the rows to learn from."""
    site, asked = history.site, pd.DatetimeIndex(issues).tz_convert("UTC").as_unit("us")
    span = asked.union(history.hourly.index[[0, -1]]) if len(history.hourly) else asked
    days = SolarDays.spanning(site, span.min(), span.max(), DAYS_AHEAD[reach])
    is_power, hourly = target == "ac_power", history.at_potential().hourly
    measured = Measured(hourly, target, days.hours)
    rows = _rows(days, asked, ~np.isnan(measured.values), reach)
    at = rows.pop("position").to_numpy()
    issue, issues = pd.factorize(rows.issued_at)

    physical, times = days.sky.ghi.to_numpy() / 1000, issues.union(shape_times(issues).unique())
    sizes = pd.DataFrame({"size": 1000.0, "best": np.nan}, times)
    if is_power:
        physical, sizes = clear_yield(site, days.sky), size_at(site, hourly, times)
        rows = rows.join(delivery_terms(history.condition, rows))
    size, best = sizes.loc[issues].to_numpy()[issue].T
    recent = Recent.of(days, physical, measured, issues, sizes["size"])
    weather, forecast = weather_features(history.weather.rename(columns=_free_name), recent, issue, at)
    clock = site.local(rows.valid_at)
    rows = rows.assign(
        size=size,
        scale=recent.envelope_at(issue, at) * size,
        limit=most_possible(site, best, rows.level.to_numpy()) if is_power else np.inf,
        metered=history.hourly.reindex(index=rows.valid_at, columns=[target])[target].to_numpy(float),
        persistence=recent.last_day()[issue],
        basis=_basis(forecast, is_older(history.weather, rows.issued_at, rows.valid_at), recent.hours_known()[issue]),
        zenith=days.sky.zenith.to_numpy()[at],
        azimuth=days.sky.azimuth.to_numpy()[at],
        hour=clock.hour,
        day_of_year=clock.day_of_year,
    )
    outcomes = measured.outcomes
    if is_power:
        ghi, poa = (Measured(history.hourly, name, days.hours).values for name in ("ghi", "poa_global"))
        outcomes = outcomes.assign(irradiance=np.where(np.isnan(ghi), poa, ghi))
    derived = pd.DataFrame(recent.features(issue, at) | weather, dtype=np.float32)
    return pd.concat([rows, outcomes.iloc[at].reset_index(drop=True), forecast, derived], axis=1)


def without_misjudged_sizes(table: pd.DataFrame, cutoff: pd.Timestamp) -> pd.DataFrame:
    """An issue that took the plant for far larger or smaller than it turned out by `cutoff` teaches nothing."""
    misjudged = np.abs(np.log(table["size"] / size_by(table, cutoff))) > np.log(MISJUDGED)
    return table.assign(trains=table.trains & ~(misjudged & (table.issued_at < cutoff)))


def _free_name(column: str) -> str:
    """A user's extra variable keeps its name, unless the table has a use for that name itself."""
    taken = column in (*CONTEXT, *OUTCOME, *HISTORY_FEATURES, "zenith", "azimuth", "hour", "day_of_year")
    return f"{column}_forecast" if taken and column != "issued_at" else column.replace(":", "_")


def _basis(forecast: pd.DataFrame, late: np.ndarray, hours_known: np.ndarray) -> np.ndarray:
    reached = forecast.notna().any(axis=1)
    cases = {
        "older weather forecast": reached & late,
        "weather forecast": forecast.filter(RADIATION).notna().any(axis=1),
        "sky forecast": reached,
        "climatology": hours_known >= PHYSICS_HOURS,
    }
    return np.select(list(cases.values()), list(cases), "physics")


def _rows(days: SolarDays, asked: pd.DatetimeIndex, measured: np.ndarray, reach: Reach) -> pd.DataFrame:
    """The hours of the issues asked for, and each measured daylight hour as the site's usual issue saw it."""
    site, monthly = days.site, reach == "month"
    learnable = measured & (days.sky.ghi.to_numpy() > 0)
    dates = site.dates(days.hours[learnable]).unique()
    usual = issue_times(site, dates.to_period("M").start_time.unique() if monthly else dates - DAY)
    issues = usual.union(asked).unique().sort_values()
    today = site.dates(issues)
    opens, closes = (today, today + pd.offsets.MonthBegin()) if monthly else (today + DAY, today + 2 * DAY)
    first, start, end = map(days.starting_from, [issues, site.utc(opens), site.utc(closes)])
    issue = np.repeat(np.arange(len(issues)), end - first)
    at = np.concatenate([np.arange(*span) for span in zip(first, end, strict=True)])
    ahead = at >= start[issue]
    trains = issues.isin(usual)[issue] & ahead & learnable[at]
    rows = {
        "issued_at": issues[issue],
        "valid_at": days.hours[at],
        "valid_until": days.hours[at] + HOUR,
        "position": at,
        "trains": trains,
        "scored": ahead & (days.sky.zenith.to_numpy()[at] < DAYLIGHT_ZENITH),
    }
    return pd.DataFrame(rows)[trains | issues.isin(asked)[issue]].reset_index(drop=True)


def day_ahead(reach: Reach = "tomorrow") -> Task:
    """The task whose forecasts run to the end of tomorrow or, issued on a month's first day, of that month."""
    issues = backtest_issues if reach == "tomorrow" else _monthly_issues
    return Task(
        "day_ahead", "blend", targets, partial(table, reach=reach), issues, refit_every, for_fit=without_misjudged_sizes
    )


DAY_AHEAD = day_ahead()
