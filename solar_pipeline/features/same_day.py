"""The weather measured during each local day, as it stood when that day ended.

Sunshine leaves a trace in other weather: it warms the air above the night's low, dries it, and stirs the wind.
Derived features have a colon in their name.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from solar_pipeline.features.as_known import as_first_known
from solar_pipeline.features.solar_days import weighted_mean
from solar_pipeline.sites import Site
from solar_pipeline.sun import DAY, HOUR, clear_hours

BEFORE = 72  # hours of the day before that are laid out ahead of each day
LONGEST_DAY = 25
THERMAL = ("temp_air", "relative_humidity", "cloud_cover")
CURVE_HOURS = range(-9, 10)  # from solar noon


@dataclass(frozen=True)
class LocalDays:
    """A row for each of `dates`, and a column for each hour from the start of the day before."""

    site: Site
    dates: pd.DatetimeIndex

    @cached_property
    def starts(self) -> pd.DatetimeIndex:
        return self.site.utc(self.dates)

    @cached_property
    def ends(self) -> pd.DatetimeIndex:
        return self.site.utc(self.dates + DAY)

    @cached_property
    def hours(self) -> pd.DatetimeIndex:
        """The UTC start of each cell, row after row."""
        offsets = np.tile(np.arange(-BEFORE, LONGEST_DAY), len(self.dates))
        return self.starts.repeat(BEFORE + LONGEST_DAY) + pd.to_timedelta(offsets, unit="h").as_unit("us")

    @cached_property
    def own(self) -> np.ndarray:
        """Marks the hours of each day itself."""
        offsets = np.arange(-BEFORE, LONGEST_DAY)
        return (offsets >= 0) & (offsets < ((self.ends - self.starts) / HOUR).to_numpy()[:, None])

    @cached_property
    def sky(self) -> pd.DataFrame:
        """`clear_hours` for each cell."""
        return clear_hours(self.site, self.hours.unique()).reindex(self.hours)

    def grid(self, values: np.ndarray | pd.Series | pd.Index) -> np.ndarray:
        return np.asarray(values).reshape(len(self.dates), BEFORE + LONGEST_DAY)

    def known(self, hourly: pd.DataFrame, name: str, by: pd.DatetimeIndex) -> np.ndarray:
        """A column of the hourly table, as it stood at each day's time in `by`."""
        hours = hourly.filter(like=name).reindex(self.hours)
        first, limit = as_first_known(hours, name), by.repeat(BEFORE + LONGEST_DAY)
        unknown = (self.hours + HOUR > limit) | (first.withdrawn_at <= limit)
        if f"{name}_available_at" in hours:
            unknown |= hours[f"{name}_available_at"] > limit
        return self.grid(first.observed.mask(unknown))


def curves(days: LocalDays, weather: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """For each day, `<variable>:<hours from solar noon>`."""
    noon = np.where(days.own, days.grid(days.sky.zenith), np.inf).argmin(axis=1)
    columns = {offset: BEFORE + (noon - BEFORE + offset) % 24 for offset in CURVE_HOURS}
    rows = np.arange(len(noon))
    return {f"{name}:{offset:+d}h": grid[rows, at] for name, grid in weather.items() for offset, at in columns.items()}


def traces(days: LocalDays, weather: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """For each hour, how each variable moved around it, and how it stands against the day and the night before."""
    sun = days.grid(days.sky.ghi)
    today, yesterday = sun * days.own, np.arange(sun.shape[1]) // 24 == BEFORE // 24 - 1
    dawn = days.own & (np.cumsum(today, axis=1) < 0.01 * today.sum(axis=1, keepdims=True))
    columns = _combined(weather)
    for name, grid in (weather | columns).items():
        if name in ("wind_direction", "temp_max", "temp_min"):
            continue
        columns[f"{name}:day"] = _over(grid, today)
        columns[f"{name}:rise"] = _shifted(grid, 1) - _shifted(grid, -1)
        columns[f"{name}:bump"] = grid - (_shifted(grid, 1) + _shifted(grid, -1)) / 2
        if name in THERMAL:
            columns[f"{name}:3h"] = (_shifted(grid, 1) + _shifted(grid, -1) + grid) / 3
            columns[f"{name}:7h"] = sum(_shifted(grid, hours) for hours in range(-3, 4)) / 7
            columns[f"{name}:dawn"] = _over(grid, dawn)
            columns[f"{name}:dusk"] = _over(grid, days.own & (np.cumsum(today, axis=1) > 0.99 * today.sum(axis=1, keepdims=True)))
            columns[f"{name}:before"] = grid - _shifted(grid, -3)
            columns[f"{name}:after"] = _shifted(grid, 3) - grid
            columns[f"{name}:since_dawn"] = grid - _over(grid, dawn)
            columns[f"{name}:day_since_dawn"] = _over(grid, today) - _over(grid, dawn)
            columns[f"{name}:yesterday"] = _over(grid, yesterday * np.ones_like(sun))
    if {"temp_air", "relative_humidity"} <= set(weather):
        t, rh = weather["temp_air"], weather["relative_humidity"]
        fall = (t < 0.5) * (np.nan_to_num(weather["precipitation"]) if "precipitation" in weather else np.nan_to_num(((rh - 80) / 15).clip(0, 1) * (weather.get("cloud_cover", 100) >= 85)))
        cover = np.zeros_like(t)
        for hour in range(1, t.shape[1]):
            cover[:, hour] = (cover[:, hour - 1] * 0.98 + fall[:, hour] - 0.15 * np.nan_to_num(t[:, hour] + sun[:, hour] / 150).clip(0)).clip(0)
        columns["snow:cover"] = np.sqrt(cover)
        g = np.log(rh.clip(1) / 100) + 17.62 * t / (243.12 + t)
        columns["dew:point"] = dew = 243.12 * g / (17.62 - g)
        columns["dew:rise"] = _shifted(dew, 2) - _shifted(dew, -2)
        columns["dew:yesterday"] = dew - _over(dew, yesterday * np.ones_like(sun))
    if "cloud_cover" in weather:
        columns["kasten:x"] = k = 1 - 0.75 * (weather["cloud_cover"] / 100) ** 3.4
        columns["kasten:day"] = _over(k, today)
        columns["kasten:3h"] = (k + _shifted(k, 1) + _shifted(k, -1)) / 3
    return columns


def _combined(weather: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    columns = {}
    if {"temp_max", "temp_min"} <= set(weather):
        columns["temp:range"] = weather["temp_max"] - weather["temp_min"]
        if "temp_air" in weather:
            columns["temp:peak"] = weather["temp_max"] - weather["temp_air"]
    if {"wind_speed", "wind_direction"} <= set(weather):
        angle = np.radians(weather["wind_direction"])
        columns["wind:east"], columns["wind:north"] = (weather["wind_speed"] * part(angle) for part in (np.sin, np.cos))
    return columns


def _over(grid: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.broadcast_to(weighted_mean(grid, weights)[:, None], grid.shape)


def _shifted(grid: np.ndarray, hours: int) -> np.ndarray:
    """The value so many hours later, or the hour's own where that is unknown."""
    later = np.pad(grid, [(0, 0), (3, 3)], constant_values=np.nan)[:, 3 + hours : 3 + hours + grid.shape[1]]
    return np.where(np.isnan(later), grid, later)
