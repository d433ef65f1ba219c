"""The weather measured during each local day, as it stood when that day ended."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from solar_pipeline.core.as_of import as_first_known
from solar_pipeline.forecasting.estimate.traces import Grids
from solar_pipeline.sites import Site
from solar_pipeline.sun import DAY, HOUR, clear_hours

BEFORE = 48  # hours laid out ahead of each day
LONGEST_DAY = 25
CURVE_HOURS = range(-12, 12)  # from solar noon


@dataclass(frozen=True)
class LocalDays:
    """A row for each of `dates`, and a column for each hour from two days before it to its end."""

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


def curves(days: LocalDays, grids: Grids) -> dict[str, np.ndarray]:
    """For each day, `<variable>:<hours from solar noon>`."""
    noon = np.where(days.own, days.grid(days.sky.zenith), np.inf).argmin(axis=1)
    columns = {offset: BEFORE + (noon - BEFORE + offset) % 24 for offset in CURVE_HOURS}
    rows = np.arange(len(noon))
    return {f"{name}:{offset:+d}h": grid[rows, at] for name, grid in grids.items() for offset, at in columns.items()}


def curves_in(features: pd.DataFrame) -> tuple[pd.DataFrame, Grids]:
    """The features that belong to no curve, and the curves as grids again."""
    found = [re.fullmatch(r"(.+):[+-]\d+h", name) for name in features]
    names = dict.fromkeys(match[1] for match in found if match)
    hours = {name: [f"{name}:{offset:+d}h" for offset in CURVE_HOURS] for name in names}
    grids = {name: features.reindex(columns=columns).to_numpy(float) for name, columns in hours.items()}
    return features.loc[:, [not match for match in found]], grids
