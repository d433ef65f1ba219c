"""The outlook: daily insolation and plant energy on each of the 28 days from a local midnight."""

import numpy as np
import pandas as pd

from solar_pipeline.condition.delivery import delivery_terms
from solar_pipeline.core.as_of import as_first_known
from solar_pipeline.core.clear_days import clear_days, clear_peaks
from solar_pipeline.core.grid import ratio
from solar_pipeline.forecasting.history import History
from solar_pipeline.forecasting.outlook.daily_weather import daily_forecast
from solar_pipeline.forecasting.outlook.lags import LEVELS, is_lag
from solar_pipeline.forecasting.outlook.selection import eliminate
from solar_pipeline.forecasting.point import ratio_of
from solar_pipeline.forecasting.task import Task, feature_names, informative_features, size_by
from solar_pipeline.schema import DAILY_TOTALS, OUTLOOK_DAYS
from solar_pipeline.sites import Site
from solar_pipeline.sun import DAY, extraterrestrial_insolation

REACH = max(OUTLOOK_DAYS.values())
TRAINING_STEP = 14  # days between the past issues that models learn from in full; of the others, only the first day
TWILIGHT_LIMIT = 0.2  # kWh/m² that may arrive while the sun is below the horizon
LAGS_KEPT = 6
SELECTION_DAYS = 3650  # the latest days suffice to rank the lags


def targets(history: History) -> list[str]:
    measured = [name for name in DAILY_TOTALS if as_first_known(history.daily, name).observed.notna().any()]
    return [name for name in DAILY_TOTALS if name in measured or (name == "energy" and history.site.plant.capacity_kw)]


def backtest_issues(site: Site, first: pd.Timestamp, last: pd.Timestamp) -> pd.DatetimeIndex:
    return site.utc(pd.date_range(first, max(first, last - (REACH - 1) * DAY), freq="7D"))


def table(history: History, target: str, issues: pd.DatetimeIndex) -> pd.DataFrame:
    """A row for each issue and day.

    `lead` is 0 on the first day. `normal` is a ratio to `scale`, and `year_ago` is in the target's unit. The levels
    and lags are those of `lag_windows` at the issue, and `forecast:<name>` is the day's weather forecast.
    """
    site = history.site
    known = as_first_known(history.at_potential().daily, target)
    known["metered"] = history.daily.reindex(columns=[target])[target].astype(float)
    known = known.set_axis(site.dates(known.index) if len(known) else pd.DatetimeIndex([]))
    rows = _days(site, known.observed.dropna().index, issues)
    issue_days, dates = site.dates(rows.issued_at), site.dates(rows.valid_at)

    windows = history.lag_windows.set_index("date") if len(history.lag_windows) else pd.DataFrame()
    past = _at(windows, issue_days, target, ["latest", "size", *LEVELS])
    day = _at(windows, dates, target, ["normal", "year_ago"])
    lags = windows[[name for name in windows if is_lag(name)]].reindex(issue_days).reset_index(drop=True)
    weather = daily_forecast(site, history.weather, rows)
    basis = {
        "weather forecast": weather.filter(regex="^forecast:(clear_sky_index|dni|poa_global)$").notna().any(axis=1),
        "sky forecast": weather.notna().any(axis=1),
        "history": issue_days > known.observed.dropna().index.min(),
    }

    size = past["size"].fillna(1 if target == "insolation" else site.plant.capacity_kw or 0)
    clear = clear_days(site, dates, target)
    scale = size * clear
    if target == "energy":
        peak_hours = np.nan_to_num(ratio(clear, clear_peaks(site, dates)), nan=1)
        rows = rows.join(delivery_terms(history.condition, rows, peak_hours))
    angle = 2 * np.pi * dates.day_of_year / 365.25
    rows = rows.assign(
        size=size,
        scale=scale,
        limit=extraterrestrial_insolation(site, dates) + TWILIGHT_LIMIT if target == "insolation" else np.inf,
        persistence=past.latest / size,
        scored=scale > 0,
        basis=np.select(list(basis.values()), list(basis), "physics"),
        normal=day.normal / size,
        year_ago=day.year_ago,
        year_sine=np.sin(angle),
        year_cosine=np.cos(angle),
    )
    return pd.concat([rows, known.reindex(dates).reset_index(drop=True), past[list(LEVELS)], weather, lags], axis=1)


def select(X: pd.DataFrame, y: pd.Series) -> pd.DataFrame:
    """RFE among the lags, by what they add to the normal and the levels on an outlook's first day."""
    lags = [name for name in feature_names(X) if is_lag(name)]
    first = np.flatnonzero(X.lead == 0)[-SELECTION_DAYS:]
    days = X.iloc[first]
    surprise = (ratio_of(days, y.iloc[first]) - days.normal).fillna(0)
    levels = np.nan_to_num(days[list(LEVELS)].to_numpy())
    surprise -= levels @ np.linalg.lstsq(levels, surprise)[0]
    others = informative_features(days.drop(columns=lags), y.iloc[first]).assign(selected=True)
    return pd.concat([eliminate(days[lags], surprise, LAGS_KEPT), others], ignore_index=True)


def _days(site: Site, measured: pd.DatetimeIndex, issues: pd.DatetimeIndex) -> pd.DataFrame:
    """Every day of `issues`, and the rows to learn from: each measured day as earlier issues would have seen it."""
    leads = np.arange(REACH)
    asked = pd.DataFrame({"date": site.dates(issues).repeat(REACH), "lead": np.tile(leads, len(issues))})
    asked["issued_at"] = issues.tz_convert("UTC").as_unit("us").repeat(REACH)
    asked["date"] += asked.lead * DAY

    number = (measured - pd.Timestamp(0)).days.to_numpy()
    day, lead = np.nonzero((leads == 0) | ((number[:, None] - leads) % TRAINING_STEP == 0))
    past = pd.DataFrame({"date": measured[day], "lead": lead, "issued_at": site.utc(measured[day] - lead * DAY)})

    rows = pd.concat([past.assign(trains=True), asked.assign(trains=False)]).drop_duplicates(["issued_at", "lead"])
    rows = rows.sort_values(["issued_at", "lead"], ignore_index=True)
    return rows.assign(valid_at=site.utc(rows.date), valid_until=site.utc(rows.date + DAY)).drop(columns="date")


def at_one_size(table: pd.DataFrame, cutoff: pd.Timestamp) -> pd.DataFrame:
    """With every ratio taken to the plant's size as known at `cutoff`, so that a new estimate of it moves nothing."""
    factor = (size_by(table, cutoff) / table["size"].where(table["size"] > 0)).fillna(1)
    return table.assign(
        scale=table.scale * factor, persistence=table.persistence / factor, normal=table.normal / factor
    )


def _at(windows: pd.DataFrame, dates: pd.DatetimeIndex, target: str, names: list[str]) -> pd.DataFrame:
    values = windows.reindex(index=dates, columns=[f"{target}_{name}" for name in names])
    return pd.DataFrame(values.to_numpy(float), columns=names)


OUTLOOK = Task(
    name="outlook",
    default_model="seasonal-analogs",
    targets=targets,
    table=table,
    backtest_issues=backtest_issues,
    refit_every=lambda history_days: 7 if history_days < 180 else 28 if history_days < 730 else 91,
    select=select,
    for_fit=at_one_size,
    totals=tuple(OUTLOOK_DAYS.values()),
)
