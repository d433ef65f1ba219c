"""Each forecast variable in its context: the hours around, the whole day, and the days just past.

Weather models misplace clouds by hours, so an hour's neighbours say nearly as much as the hour itself. A feature is
named `<variable>:<view>`. Radiation is taken as a share of the clear sky's.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from solar_pipeline.core.grid import ratio, weighted_mean
from solar_pipeline.forecasting.power.recent import Recent, by_day
from solar_pipeline.weather.forecasts import latest_forecast

RADIATION = ("ghi", "dni", "dhi", "poa_global")
TWILIGHT = 20  # W/m², added to the clear sky's so that dawn has a usable index

_APART = np.arange(24) - np.arange(24)[:, None]
SIDES = {"before": (_APART < 0) * 0.6 ** np.abs(_APART), "after": (_APART > 0) * 0.6 ** np.abs(_APART)}


@dataclass(frozen=True)
class _Layout:
    """Rows pair an `issue` with the hour `at`. Forecasts are read a whole solar day at a time, as of that issue."""

    issue: np.ndarray
    at: np.ndarray
    day: np.ndarray  # which of the days read each row lies in
    issued: np.ndarray  # the issue of each day read
    hours: np.ndarray  # the 24 positions of each day read


def weather_features(
    weather: pd.DataFrame, recent: Recent, issue: np.ndarray, at: np.ndarray
) -> tuple[dict[str, np.ndarray], pd.DataFrame]:
    """For the rows that pair `issue` with the hour `at`: the derived features, and the plain forecast."""
    times = recent.days.hours
    day, keys = pd.factorize(issue * len(times) + at // 24 * 24)
    issued, midnight = np.divmod(keys, len(times))
    layout = _Layout(issue, at, day, issued, midnight[:, None] + np.arange(24))
    ahead = latest_forecast(weather, recent.issues[issued.repeat(24)], times[layout.hours.ravel()]).iloc[:, :-1]
    past = _with_derived(latest_forecast(weather, times, times))
    plain = ahead.iloc[day * 24 + at % 24].reset_index(drop=True)

    features: dict[str, np.ndarray] = {}
    for name, column in _with_derived(ahead).items():
        before = np.where(recent.age > 0, past[name].to_numpy(np.float32)[recent.positions], np.nan)
        views = _views(name, column.to_numpy().reshape(-1, 24), before, recent, layout)
        features |= {f"{name}:{view}": values for view, values in views.items()}
    if {"temp_air", "relative_humidity"} <= set(plain):
        celsius, humidity = plain[["temp_air", "relative_humidity"]].to_numpy().T
        saturation = 6.11 * np.exp(17.27 * celsius / (celsius + 237.3))  # hPa, by Tetens' formula
        features["relative_humidity:vapour"] = saturation * humidity / 100
        features["relative_humidity:deficit"] = saturation * (1 - humidity / 100)
    return features, plain


def _views(name: str, values: np.ndarray, before: np.ndarray, recent: Recent, rows: _Layout) -> dict[str, np.ndarray]:
    """One variable's features. `values` has a row for each day read, and `before` one for each issue's past."""
    sky, day, hour = recent.days.sky, rows.day, rows.at % 24
    clear, clear_before = (sky.ghi.to_numpy()[positions] for positions in (rows.hours, recent.positions))
    radiant = (_follows_sun(before, clear_before) | (name in RADIATION))[rows.issued, None]
    reference = (sky[name if name in ("dni", "dhi") else "ghi"].to_numpy() + TWILIGHT) / 1000
    unit = np.where(radiant, reference[rows.hours], 1)
    index, index_before = values / unit, before / reference[recent.positions]

    whole_day = weighted_mean(index, np.where(radiant, unit, clear))
    views = {"hour": index[day, hour], "day": whole_day[day]}
    views |= {side: weighted_mean(index[day], unit[day] * kernel[hour]) for side, kernel in SIDES.items()}
    if name in ("temp_air", "relative_humidity"):
        views |= _daily_cycle(values, day, hour)
    if radiant.any():
        brightest = np.fmax.reduce(by_day(index_before), axis=1)[rows.issued]
        share = np.where(radiant, ratio(index + 10, brightest + 10).clip(0, 2), np.nan)
        views |= {"of_brightest": share[day, hour], "day_of_brightest": weighted_mean(share, clear)[day]}

    weights = recent.weights(2) * clear_before
    lately = np.where(radiant[:, 0], *(weighted_mean(past, weights)[rows.issued] for past in (index_before, before)))
    against_past = {"change": (whole_day - lately)[day]}
    if name not in RADIATION:
        night = weighted_mean(np.where(radiant, np.nan, values[:, :7]), np.ones(7))
        against_past["night_change"] = (night - lately)[day]
    if name == "ghi":
        gains = recent.ratios(recent.clear * index_before / 1000)
        against_past |= {f"gain_{span}": gain[rows.issue] for span, gain in gains.items()}
        against_past["implied"] = views["hour"] * against_past["gain_10d"]
        views["over_envelope"] = values[day, hour] / (recent.envelope_at(rows.issue, rows.at) + TWILIGHT / 1000)
    return views | recent.if_fresh(against_past, rows.issue, rows.at)


def _with_derived(forecast: pd.DataFrame) -> pd.DataFrame:
    """Wind as components, and rain on a milder scale."""
    derived: dict[str, pd.Series] = {}
    if "wind_direction" in forecast:
        angle, speed = np.radians(forecast.wind_direction), forecast.get("wind_speed", 1)
        derived |= {"wind_direction:east": speed * np.sin(angle), "wind_direction:north": speed * np.cos(angle)}
    if "precipitation" in forecast:
        derived["precipitation"] = np.sqrt(forecast.precipitation.clip(lower=0))
    return forecast.assign(**derived).drop(columns="wind_direction", errors="ignore")


def _follows_sun(values: np.ndarray, clear: np.ndarray) -> np.ndarray:
    """Marks the rows of past hours in which a variable of unknown meaning was there by day and absent at night."""
    return weighted_mean(np.abs(values), clear == 0) < 0.03 * weighted_mean(values, clear)


def _daily_cycle(values: np.ndarray, day: np.ndarray, hour: np.ndarray) -> dict[str, np.ndarray]:
    """Sunshine warms and dries the air, so the swing of a forecast tells of the sunshine that it expects."""
    low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    dawn, noon = (weighted_mean(values[:, first : first + 4], np.ones(4)) for first in (4, 12))
    slope = (values[day, (hour + 1) % 24] - values[day, hour - 1]) * np.sign(14.5 - hour)
    return {
        "range": (high - low)[day],
        "rise": values[day, hour] - low[day],
        "dawn_to_noon": (noon - dawn)[day],
        "slope": slope,
    }
