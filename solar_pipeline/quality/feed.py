"""What a check is given: one source's rows (a feed), or one column of them (a sensor). Times are in seconds."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from solar_pipeline.core.schema import QUANTITIES
from solar_pipeline.core.sites import Site
from solar_pipeline.core.table_schemas import READING_COLUMNS
from solar_pipeline.quality.believed_days import Output, PlantBounds, plant_bounds
from solar_pipeline.quality.expectations import impossible
from solar_pipeline.quality.timeline import (
    DAILY,
    DAY,
    HOUR,
    NEVER,
    logging_step,
    solar_days,
    spans,
    sun_height,
)

CLOCK_SLACK = HOUR  # a clock or a longitude may be this far off without any reading being blamed for it
MEMORY = 30 * DAY  # how far back a check looks, except for a plant's size and the clock


def value_columns(table: pd.DataFrame) -> list[str]:
    """The quantities in a table of readings or hours, and then its extra columns."""
    extra = [name for name in table.select_dtypes("number") if name not in READING_COLUMNS]
    return [name for name in QUANTITIES if name in table] + extra


class Feed:
    """The rows of one source, all daily or all shorter, in order of time: a `year` and its margins."""

    def __init__(
        self, site: Site, rows: pd.DataFrame, year: int, zones: Mapping[str, str], first_kw: float = np.nan
    ) -> None:
        """`zones` has the clock that each file was read by, unless its stamps state their own offset.

        `first_kw` is the plant's size in the source's first year, if that lies before the `rows`.
        """
        self.site, self.rows, self.zones, self.first_kw = site, rows, zones, first_kw
        self.source = int(rows["source"].iloc[0])
        self.settings = site.sources[self.source] if self.source < len(site.sources) else None
        self.start, self.end = spans(rows)
        self.duration = rows["duration"].to_numpy(float)
        self.is_daily = bool(self.duration[0] >= DAILY)
        self.year = tuple(moment.timestamp() for moment in site.year_span(year))
        self.in_year = (self.start >= self.year[0]) & (self.start < self.year[1])
        measured = [name for name in QUANTITIES if name in rows and rows[name].notna().any()]
        self.values = {name: rows[name].to_numpy(float) for name in measured}
        self._hidden = {name: np.isnan(values) for name, values in self.values.items()}

    @cached_property
    def day(self) -> np.ndarray:
        """Solar time at each row's middle, in days. Its whole part names the day from one solar midnight on."""
        return solar_days(self.site, (self.start + self.end) / 2)

    @cached_property
    def sun(self) -> np.ndarray:
        """The greatest cosine of the zenith during each row."""
        return sun_height(self.site, self.start, self.end)

    @cached_property
    def sun_at_most(self) -> np.ndarray:
        """`sun`, were the clock off by up to `CLOCK_SLACK`."""
        return sun_height(self.site, self.start - CLOCK_SLACK, self.end + CLOCK_SLACK)

    @cached_property
    def impossible(self) -> dict[str, np.ndarray]:
        return impossible(self.values)

    @cached_property
    def plant(self) -> PlantBounds:
        power, step = self.usable("ac_power"), self.duration.copy()
        present = ~np.isnan(power)
        step[present] = logging_step(self.end[present], self.duration[present])
        output = Output(power, np.floor(self.day), self.sun, self.end, step)
        return plant_bounds(output, self.site.plant.largest_kw, self.first_kw)

    def usable(self, column: str) -> np.ndarray:
        """A column without the readings that earlier checks ruled out on sight."""
        if column not in self.values:
            return np.full(len(self.end), np.nan)
        return np.where(self._hidden[column], np.nan, self.values[column])

    def hide(self, column: str, rows: np.ndarray) -> None:
        if column in self.values:
            self._hidden[column][rows] = True

    def sensor(self, column: str) -> "Sensor":
        """Of the readings that are usable now."""
        recent = (self.end > self.year[0] - MEMORY) | (column == "ac_power")
        return Sensor(self, column, np.flatnonzero(recent & ~self._hidden[column]))


class Sensor:
    """The usable readings of one column. `rows` are their positions in the feed."""

    def __init__(self, feed: Feed, column: str, rows: np.ndarray) -> None:
        self.feed, self.column, self.rows = feed, column, rows
        self.value, self.end = feed.values[column][rows], feed.end[rows]
        self.step = logging_step(self.end, feed.duration[rows])
        self.gap = np.diff(self.end, prepend=-NEVER)
        self.change = np.diff(self.value, prepend=np.nan)

    @cached_property
    def sun(self) -> np.ndarray:
        return self.feed.sun[self.rows]

    @cached_property
    def day(self) -> np.ndarray:
        return np.floor(self.feed.day[self.rows])

    @cached_property
    def same_day(self) -> np.ndarray:
        return np.diff(self.day, prepend=np.nan) == 0

    @cached_property
    def is_coarse(self) -> np.ndarray:
        """Whether every reading so far was a whole number."""
        return np.logical_and.accumulate(self.value - np.floor(self.value) == 0)

    @cached_property
    def _after_silence(self) -> np.ndarray:
        return self.gap > np.maximum(DAY, 2 * self.step)

    def earlier_peak(self, days: int, quantile: float = 1.0) -> np.ndarray:
        """A quantile of the daily peaks of the `days` before each reading's own, or NaN."""
        day = (self.day - self.day.min()).astype(int)
        peaks = np.zeros(day.max() + 1)
        np.maximum.at(peaks, day, self.value)
        window = pd.Series(peaks).where(peaks > 0).rolling(days, min_periods=1, closed="left")
        return window.quantile(quantile).to_numpy()[day]

    @cached_property
    def size(self) -> np.ndarray:
        """About what a clear noon gives, as known at each reading: in kW for a plant, else in W/m²."""
        return self.feed.plant.size[self.rows] if self.column == "ac_power" else np.full(len(self.rows), 1000.0)

    @property
    def ceiling(self) -> np.ndarray:
        """The most that each reading could be."""
        is_power = self.column == "ac_power"
        return self.feed.plant.ceiling[self.rows] if is_power else np.full(len(self.rows), QUANTITIES[self.column].high)

    def on_sight(self, wrong: np.ndarray) -> np.ndarray:
        """The verdict on readings that are known to be `wrong` as soon as they are made."""
        return np.where(wrong, self.end, NEVER)

    def no_fault(self) -> np.ndarray:
        """The verdict of a check that can stop early."""
        return np.full(len(self.rows), NEVER)

    def longest_spell(self, member: np.ndarray) -> float:
        """The most seconds that successive `member` readings stand for. Far quicker than `spells`, and never less."""
        rows = np.flatnonzero(member)
        others_before = rows - np.arange(len(rows))  # the same throughout a spell
        return np.bincount(others_before, self.step[rows]).max(initial=0)

    def runs(self, continues: np.ndarray) -> "Runs":
        """Stretches in which each reading `continues` the one before. A silence of over a day ends one too."""
        first = np.arange(len(self.rows))
        first *= ~continues | self._after_silence
        return Runs(self.end, np.maximum.accumulate(first, out=first))

    def spells(self, member: np.ndarray, continues: np.ndarray | bool = True) -> "Runs":
        """`runs` of readings that are each a `member`."""
        return self.runs(member & np.r_[False, member[:-1]] & continues)


@dataclass(frozen=True)
class Runs:
    """`first` is the position at which each reading's run began."""

    end: np.ndarray
    first: np.ndarray

    @cached_property
    def count(self) -> np.ndarray:
        return np.arange(len(self.first)) - self.first + 1

    def total(self, amounts: np.ndarray) -> np.ndarray:
        """The sum of `amounts` over each run so far."""
        running = np.cumsum(amounts)
        return running - (running - amounts)[self.first]

    def verdict(self, proven: np.ndarray, wrong: np.ndarray | bool = True) -> np.ndarray:
        """When each `wrong` reading was known to be so: once its run was first `proven`, and not before its end."""
        proven_at = np.full(len(self.end), NEVER)  # of each run, at the position of its first reading
        if not proven.any():
            return proven_at
        np.minimum.at(proven_at, self.first[proven], self.end[proven])
        return np.where(wrong, np.maximum(self.end, proven_at[self.first]), NEVER)
