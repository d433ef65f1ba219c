"""A plant's output beside the light that it had, laid out as solar days by 24 hours."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from solar_pipeline.condition.snow_weather import SnowWeather, snow_weather
from solar_pipeline.core.arrays import ratio
from solar_pipeline.core.as_of import measured_times
from solar_pipeline.core.grid import TimeGrid
from solar_pipeline.core.local_days import measured_days
from solar_pipeline.core.plant import clear_yield
from solar_pipeline.core.plant_size import high_mark, withdrawn_on
from solar_pipeline.core.schedule import Schedule
from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import DAY, HOUR, clear_sky
from solar_pipeline.weather.forecasts import LAYOUT, latest_forecasts

MIN_COVERAGE = 0.6  # of a day's light, for the day to be judged as a whole
DIMMEST_DAY = 0.02  # of the clear sky's light. A pyranometer that reads less over a day is covered or broken
DEEP_NIGHT = -0.2  # cosine of the zenith, with the sun 12° down: dark even on a clock that is an hour off
STANDBY_MARGIN = 2  # times the night's highest reading, which noise by day stays under
MOST_STANDBY = 0.02  # of the plant's capacity. More at night is a faulty meter's reading
LEAST_RUNNING = 0.2  # an hour in which a smaller share of the plant ran says too little of the whole
MOST_CUT = 3  # times a day's total under a declared limit: the most that the day is taken to have offered


@dataclass(frozen=True)
class PlantDays:
    """Arrays of (days, 24), each day as it stood when it was `judged_at`: at sunset, or when its last row came.

    `power` is in kW, and NaN where it was not measured. Where a day has only a total, `is_spread` marks it, and
    `power` is that total spread along the sun's path. `light` holds irradiance as a share of the clear sky's, by its
    origin and the most telling first: `poa_global`, `ghi`, `forecast`.

    What the site file declares is allowed for here, so that nothing finds it again: `clear` is scaled by what was
    `running`, and `power` is NaN where a declared outage or a part of an hour makes it meaningless.
    """

    site: Site
    hours: pd.DatetimeIndex  # the start of each cell, row after row
    judged_at: pd.DatetimeIndex
    power: np.ndarray
    first_power: np.ndarray  # as first measured, before any check withdrew it
    arrived_at: np.ndarray  # when that was, in UTC without a zone
    withdrawn_at: np.ndarray  # when a check withdrew it, or NaT
    around_the_clock: np.ndarray  # `first_power` of metered hours, the night's included
    is_spread: np.ndarray
    is_declared_out: np.ndarray  # those meaningless hours
    running: np.ndarray  # the capacity that is declared to have run, over the plant's first
    declared_kw: np.ndarray  # the declared limit, or infinity
    light: dict[str, np.ndarray]
    first_light: dict[str, np.ndarray]  # of the sensors, as it stood when the hour's power arrived
    snow: SnowWeather | None  # for a site with data on snow
    sky: pd.DataFrame  # `sun.clear_sky` at the middle of each cell
    sun: np.ndarray  # the cosine of the zenith
    on_plane: np.ndarray  # clear-sky output as a share of capacity, for the stated or the usual tilt
    on_level: np.ndarray  # clear-sky irradiance, kW/m²

    def __len__(self) -> int:
        return len(self.power)

    @cached_property
    def shape(self) -> np.ndarray:
        """Of a clear day. For a fixed array of unknown tilt, it lies halfway between a level and a tilted one's."""
        is_known = self.site.plant.tilt is not None or self.site.plant.mount == "tracker"
        return self.on_plane if is_known else np.sqrt(self.on_plane * self.on_level)

    @cached_property
    def clear(self) -> np.ndarray:
        """The `shape`, for what was running."""
        return self.shape * self.running

    @cached_property
    def peak(self) -> np.ndarray:
        """Each day's highest hour, kW."""
        return np.fmax.reduce(self.power, axis=1)

    @cached_property
    def first_size(self) -> np.ndarray:
        """The kW that the plant's best days had reached by the end of each day, had nothing been declared to change.
        0 before it has produced.
        """
        power = ratio(self.power, self.running)
        of_peak = self.withdrawn_at[np.arange(len(self)), np.nan_to_num(power, nan=-np.inf).argmax(axis=1)]
        return high_mark(np.fmax.reduce(power, axis=1), withdrawn_on(self.judged_at, of_peak))

    @cached_property
    def size(self) -> np.ndarray:
        """`first_size`, for the most that was running on each day."""
        return self.first_size * self.running.max(axis=1)

    @cached_property
    def stands(self) -> np.ndarray:
        """Marks what no check has withdrawn since."""
        return np.isnat(self.withdrawn_at)

    @cached_property
    def standby(self) -> np.ndarray:
        """The kW (days) that the meter's noise can explain, going by the night before each day. 0 for most meters."""
        at_night = np.where(self.sun < DEEP_NIGHT, self.around_the_clock, np.nan)
        morning, evening = (
            np.fmax.reduce(kw, axis=1, initial=0) * ((kw > 0).sum(axis=1) > (kw == 0).sum(axis=1))  # not a lone blip
            for kw in np.hsplit(at_night, 2)
        )
        noise = STANDBY_MARGIN * np.maximum(morning, np.r_[0, evening[:-1]])
        most = MOST_STANDBY * np.maximum(np.r_[0, self.size[:-1]], self.site.plant.capacity_kw or 0)
        has_produced = np.r_[False, np.logical_or.accumulate(self.peak > noise)[:-1]]
        return np.where(has_produced | bool(self.site.plant.capacity_kw), np.minimum(noise, most), noise)

    @cached_property
    def is_whole(self) -> np.ndarray:
        """Marks the days of which enough was measured."""
        return ratio((self.shape * ~np.isnan(self.power)).sum(axis=1), self.shape.sum(axis=1)) >= MIN_COVERAGE

    def day_of(self, time: pd.Timestamp) -> int:
        """The number of the first day that was judged at or after `time`."""
        return int((self.judged_at < time).sum())

    def noon(self, days: np.ndarray | pd.Series) -> pd.DatetimeIndex:
        """The middle of each of these `days`, given by number. NaN gives NaT."""
        return (self.hours[0] + pd.to_timedelta(np.asarray(days, float) + 0.5, unit="D")).as_unit("us")


def plant_days(site: Site, hourly: pd.DataFrame, daily: pd.DataFrame, weather: pd.DataFrame) -> PlantDays | None:
    """From the lake's tables, of which the first two are indexed by time. None where no output was ever measured."""
    measured = measured_times(hourly, "ac_power").union(measured_times(daily, "energy"))
    if measured.empty:
        return None
    grid = TimeGrid.spanning(site, measured[0] - DAY, measured[-1] + DAY)
    hours = grid.starts
    sky = clear_sky(site, hours + HOUR / 2)
    sun, on_level = np.cos(np.radians(sky.zenith.to_numpy())), sky.ghi.to_numpy() / 1000
    on_plane = clear_yield(site, sky)

    is_lit = grid.by_day(on_level > 0)
    judged_at = hours[:: grid.per_day] + (grid.per_day - is_lit[:, ::-1].argmax(axis=1)) * HOUR
    positions = grid.by_day(np.arange(len(hours)))
    meter, *sensors = (grid.measured(hourly, name) for name in ("ac_power", "poa_global", "ghi"))
    power, poa, ghi = (each.known(judged_at, positions) for each in (meter, *sensors))
    running, declared_kw, is_declared_out = _declared(grid)
    # What a plant made on a day that it is declared to have been down must still show.
    is_off = pd.Series(on_plane * running).groupby(site.dates(hours)).transform("sum").to_numpy() == 0
    totals = _spread(grid, daily, "energy", on_plane * (running + is_off), np.where(is_off, np.inf, declared_kw))
    first_power = np.where(is_lit, grid.by_day(meter.observed), np.nan)
    is_spread = np.isnan(first_power).all(axis=1) & ~np.isnan(totals).all(axis=1)
    snow = snow_weather(grid, hourly, daily, weather, is_spread)
    judged_at = judged_at.where(~(snow.waits if snow else is_spread), site.utc(site.dates(judged_at - HOUR) + DAY))
    arrived_at = grid.by_day(meter.available_at)
    ghi = np.where(is_spread[:, None], 1000 * _spread(grid, daily, "insolation", on_level), ghi)

    forecast = (
        latest_forecasts(site, weather.filter([*LAYOUT, "ghi"]), hours, hours).values.reindex(columns=["ghi"]).ghi
    )
    light = {
        "poa_global": ratio(poa.ravel() / 1000, on_plane),
        "ghi": ratio(ghi.ravel() / 1000, on_level),
        "forecast": ratio(forecast.to_numpy() / 1000, on_level),
    }
    first_light = {
        name: ratio(sensor.known(pd.DatetimeIndex(meter.available_at)) / 1000, clear)
        for name, sensor, clear in zip(("poa_global", "ghi"), sensors, (on_plane, on_level), strict=True)
    }
    return PlantDays(
        site=site,
        hours=hours,
        judged_at=judged_at,
        power=np.where(is_lit & ~grid.by_day(is_declared_out), np.where(is_spread[:, None], totals, power), np.nan),
        first_power=np.where(is_lit & is_spread[:, None], totals, first_power),
        arrived_at=np.where(is_spread[:, None], judged_at.tz_localize(None).to_numpy()[:, None], arrived_at),
        withdrawn_at=grid.by_day(meter.withdrawn_at),
        around_the_clock=grid.by_day(meter.observed),
        is_spread=is_spread,
        is_declared_out=grid.by_day(is_declared_out),
        running=grid.by_day(running),
        declared_kw=grid.by_day(declared_kw),
        light={origin: grid.by_day(share) for origin, share in light.items()},
        first_light={origin: grid.by_day(share) for origin, share in first_light.items()},
        snow=snow,
        sky=sky,
        sun=grid.by_day(sun),
        on_plane=grid.by_day(on_plane),
        on_level=grid.by_day(on_level),
    )


def _declared(grid: TimeGrid) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each hour: `PlantDays.running`, `declared_kw` and `is_declared_out`."""
    schedule, starts = Schedule.of(grid.site), grid.starts
    first, last = (schedule.period_at(times) for times in (starts, starts + HOUR - pd.Timedelta(seconds=1)))
    limit_kw = np.minimum(schedule.limit_kw[first], schedule.limit_kw[last])
    is_out = (schedule.share[first] < LEAST_RUNNING) | (first != last)
    return schedule.mean(schedule.running, starts, starts + HOUR), limit_kw, is_out


def _spread(
    grid: TimeGrid, daily: pd.DataFrame, total: str, shape: np.ndarray, limit: np.ndarray | None = None
) -> np.ndarray:
    """Each local day's `total`, shared among its hours in proportion to `shape`. An array of (days, 24).

    Under a `limit` for each hour, the shape is raised and cut off until it holds the total.
    """
    dates = grid.site.dates(grid.starts)
    day, totals = pd.factorize(dates)[0], measured_days(grid.site, daily, total, dates).observed
    if limit is not None and np.isfinite(limit).any():
        plain = np.nan_to_num(ratio(totals, np.bincount(day, shape)[day]))
        low, high = plain, MOST_CUT * plain
        for _ in range(20):
            middle = (low + high) / 2
            is_short = np.bincount(day, np.minimum(middle * shape, limit))[day] < totals
            low, high = np.where(is_short, middle, low), np.where(is_short, high, middle)
        shape = np.where(plain > 0, np.minimum(low * shape, limit), shape)
    return grid.by_day(totals * np.nan_to_num(ratio(shape, np.bincount(day, shape)[day])))
