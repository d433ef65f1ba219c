"""How large a plant is, for forecasting: as stated, unless its best days say otherwise. No single day can set it."""

import numpy as np
import pandas as pd

from solar_pipeline.core.arrays import ratio
from solar_pipeline.core.as_of import Measurements, measured_times
from solar_pipeline.core.clear_days import clear_peaks
from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import DAY, HOUR, extraterrestrial_insolation

HEADROOM = 1.3  # cold, trackers or an oversized array can beat the plain clear-sky model by this much
LEAST_SHARE, SHARE_A_DAY = 0.5, 0.03  # of its capacity, that a plant must have shown; in its first days, less
STRONG_SUN = 6  # kWh/m² above the air. Darker days count for far less, as they can be dull or snowy for weeks
ABOVE_MARK = 1.05  # what the very best hour may add to the high mark


def high_mark(values: np.ndarray, withdrawn: np.ndarray | None = None) -> np.ndarray:
    """The 98th percentile, rounded down, of the last 365 positive daily `values` as each day ended. Before any, 0.

    `withdrawn` is the number of the day from which each no longer counts, as from `withdrawn_on`.
    """
    rolling = pd.Series(values).where(values > 0).dropna().rolling(365, min_periods=1).quantile(0.98, "lower")
    marks = rolling.reindex(range(len(values))).ffill().fillna(0).to_numpy(copy=True)
    for day in () if withdrawn is None else np.unique(withdrawn[withdrawn < len(values)]):
        if (values[withdrawn == day] >= marks[day]).any():
            marks[day:] = high_mark(np.where(withdrawn <= day, np.nan, values))[day:]
    return marks


def withdrawn_on(day_ends: pd.DatetimeIndex, withdrawn_at: np.ndarray) -> np.ndarray:
    """For each of `withdrawn_at`, the number of the first day that ended after it. "Never" is past the last day."""
    return np.searchsorted(day_ends.tz_localize(None).to_numpy(), withdrawn_at)


def plant_size(
    site: Site, dates: pd.DatetimeIndex, mark: np.ndarray, output: np.ndarray, clear: np.ndarray
) -> np.ndarray:
    """A plant's kW as each of successive `dates` ended. 0 while nothing is known.

    `output` is each day's energy (kWh) or peak (kW), `mark` its `high_mark`, and `clear` the same for each kW of
    capacity under a clear sky.
    """
    shown = np.nan_to_num(ratio(mark, high_mark(np.where(output > 0, clear, np.nan))))
    if not (stated := site.plant.capacity_kw):
        return shown
    sunny_days = np.cumsum((output > 0) * (extraterrestrial_insolation(site, dates) / STRONG_SUN).clip(max=1) ** 4)
    is_overstated = shown < stated * np.minimum(SHARE_A_DAY * sunny_days, LEAST_SHARE)
    return np.where(is_overstated, shown, np.maximum(stated, shown / HEADROOM))


def size_at_dawn(site: Site, dates: pd.DatetimeIndex, energy: Measurements, clear: np.ndarray) -> np.ndarray:
    """`plant_size` as each of `dates` began. `energy` has a value for each date."""
    day_ends = site.utc(dates + DAY)
    counted = energy.known(day_ends)
    mark = high_mark(counted, withdrawn_on(day_ends, energy.withdrawn_at))
    return np.r_[site.plant.capacity_kw or 0, plant_size(site, dates, mark, counted, clear)[:-1]]


def size_at(site: Site, hourly: pd.DataFrame, times: pd.DatetimeIndex) -> pd.DataFrame:
    """By `times`, from the days that had ended: the plant's `size` (kW; 1 if unknown) and its `best` hours (kW)."""
    stated = site.plant.capacity_kw or 0
    hours = measured_times(hourly, "ac_power")
    if hours.empty:
        return pd.DataFrame({"size": stated or 1.0, "best": 0.0}, times)
    power, dates = Measurements.read(hourly, "ac_power", hours, hours + HOUR), site.dates(hours)
    counted = pd.Series(power.known(site.utc(dates + DAY)))
    peak_hours = counted.fillna(-np.inf).groupby(dates).idxmax()
    days, peaks = pd.DatetimeIndex(peak_hours.index), counted[peak_hours].to_numpy()
    day_ends = site.utc(days + DAY)
    mark = high_mark(peaks, withdrawn_on(day_ends, power.withdrawn_at[peak_hours]))

    ended = day_ends.searchsorted(times, side="right")
    size = np.r_[stated, plant_size(site, days, mark, peaks, clear_peaks(site, days))][ended]
    for position in np.flatnonzero(size == 0):  # on its first day, a plant is as large as its best hour so far
        size[position] = np.fmax.reduce(power.known(times[position]), initial=0)
    best = ABOVE_MARK * np.r_[0, mark][ended]
    return pd.DataFrame({"size": np.where(size > 0, size, 1), "best": best}, times)


def most_possible(site: Site, best: np.ndarray, level: np.ndarray | float = 1) -> np.ndarray:
    """The kW that no forecast exceeds: the stated capacity, unless the plant's `best` hours do. Else infinity.

    `best` and the result are at the plant's first level, of which it now has the share `level`.
    """
    stated = (site.plant.capacity_kw or np.inf) / np.maximum(level, 1)
    return np.where(best > ABOVE_MARK * stated, best, stated)
