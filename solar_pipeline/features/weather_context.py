"""Each forecast variable in its context: the hours around, the whole day, and the days just past.

Weather models misplace clouds by hours, so an hour's neighbours say nearly as much as the hour itself. A feature is
named `<variable>:<view>`. Radiation is taken as a share of the clear sky's.
"""

import numpy as np
import pandas as pd

from solar_pipeline.features.recent import Recent, by_day
from solar_pipeline.features.solar_days import ratio, weighted_mean
from solar_pipeline.features.weather import latest_forecast

RADIATION = ("ghi", "dni", "dhi", "poa_global")
TWILIGHT = 20  # W/m², added to the clear sky's so that dawn has a usable index

_APART = np.arange(24) - np.arange(24)[:, None]
SIDES = {"before": (_APART < 0) * 0.6 ** np.abs(_APART), "after": (_APART > 0) * 0.6 ** np.abs(_APART)}


def weather_features(
    weather: pd.DataFrame, recent: Recent, issue: np.ndarray, at: np.ndarray
) -> tuple[dict[str, np.ndarray], pd.DataFrame]:
    """For the rows that pair `issue` with the hour `at`: the derived features, and the plain forecast."""
    days = recent.days
    day, keys = pd.factorize(issue * len(days.hours) + at // 24 * 24)
    issued, midnight = np.divmod(keys, len(days.hours))
    hours = midnight[:, None] + np.arange(24)
    ahead = latest_forecast(weather, recent.issues[issued.repeat(24)], days.hours[hours.ravel()]).iloc[:, :-1]
    past = _with_derived(latest_forecast(weather, days.hours, days.hours).iloc[:, :-1])
    clear, hour = days.sky.ghi.to_numpy(), at % 24
    lately = recent.weights(2) * clear[recent.positions]

    features: dict[str, np.ndarray] = {}
    for name, column in _with_derived(ahead).items():
        values = column.to_numpy().reshape(-1, 24)
        before = np.where(recent.age > 0, past[name].to_numpy(np.float32)[recent.positions], np.nan)
        radiant = (
            np.full(len(values), True) if name in RADIATION else _follows_sun(before, clear[recent.positions])[issued]
        )
        reference = (days.sky[name if name in ("dni", "dhi") else "ghi"].to_numpy() + TWILIGHT) / 1000
        unit = np.where(radiant[:, None], reference[hours], 1)
        index = values / unit
        own_day = weighted_mean(index, np.where(radiant[:, None], unit, clear[hours]))
        index_before = before / reference[recent.positions]
        usual = np.where(radiant, weighted_mean(index_before, lately)[issued], weighted_mean(before, lately)[issued])
        views = {
            "hour": index[day, hour],
            **{side: weighted_mean(index[day], unit[day] * kernel[hour]) for side, kernel in SIDES.items()},
            "day": own_day[day],
        }
        against_past = {"change": (own_day - usual)[day]}
        if radiant.any():
            brightest = np.fmax.reduce(by_day(index_before), axis=1)
            share = np.where(radiant[:, None], ratio(index + 10, brightest[issued] + 10).clip(0, 2), np.nan)
            views |= {"of_brightest": share[day, hour], "day_of_brightest": weighted_mean(share, clear[hours])[day]}
        if name not in RADIATION:
            against_past["night_change"] = np.where(radiant, np.nan, weighted_mean(index[:, :7], np.ones(7)) - usual)[
                day
            ]
        if name in ("temp_air", "relative_humidity"):
            views |= _daily_cycle(values, day, hour)
        if name == "ghi":
            gains = recent.ratios(recent.clear * index_before / 1000)
            against_past |= {f"gain_{span}": gain[issue] for span, gain in gains.items()}
            against_past["implied"] = views["hour"] * against_past["gain_10d"]
            views["over_envelope"] = values[day, hour] / (recent.envelope_at(issue, at) + TWILIGHT / 1000)
        views |= recent.if_fresh(against_past, issue, at)
        features |= {f"{name}:{view}": value for view, value in views.items()}
    if {"temp_air", "relative_humidity"} <= set(ahead):
        celsius, humidity = ahead[["temp_air", "relative_humidity"]].to_numpy()[day * 24 + hour].T
        saturation = 6.11 * np.exp(17.27 * celsius / (celsius + 237.3))  # hPa, by Tetens' formula
        features["relative_humidity:vapour"] = saturation * humidity / 100
        features["relative_humidity:deficit"] = saturation * (1 - humidity / 100)
    return features, ahead.iloc[day * 24 + hour].reset_index(drop=True)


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
