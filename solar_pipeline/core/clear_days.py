"""What a cloudless day gives. Dividing by it takes the sun's part out of the seasons and leaves the weather's."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
import pandas as pd

from solar_pipeline.core.arrays import seconds
from solar_pipeline.core.plant import clear_yield, with_design
from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import DAY, clear_sky

TWILIGHT = 0.03  # kWh/m²: the sky gives about this much on a day when the sun barely rises
DAYS = np.linspace(0, 366, 123).astype(int)  # every third day of a year stands for those between


def clear_days(site: Site, dates: pd.DatetimeIndex, target: str) -> np.ndarray:
    """Clear-sky `insolation` (kWh/m²), or `energy` for each kW of the plant (kWh/kW). Zero in a polar night."""
    daily = _on_dates(site, dates, target, np.mean) * 24
    return np.where(daily > 0, np.hypot(daily, TWILIGHT), 0)


def clear_peaks(site: Site, dates: pd.DatetimeIndex) -> np.ndarray:
    """A plant's output at a clear noon, as a share of its capacity."""
    return _on_dates(site, dates, "energy", np.max)


def _on_dates(site: Site, dates: pd.DatetimeIndex, target: str, summary: Callable[..., np.ndarray]) -> np.ndarray:
    """The `summary` of each date's `_half_hours`, for the plant as it is mounted at that date's noon."""
    changes, designs = site.designs()
    period = np.searchsorted(seconds(site.local(changes)), seconds(dates + DAY / 2), side="right")
    values = np.zeros(len(dates))
    for number in np.unique(period):
        year = summary(_half_hours(with_design(site, designs[number]), target), axis=1)
        values[period == number] = np.interp(dates.day_of_year[period == number] - 1, DAYS, year)
    return values


def _half_hours(site: Site, target: str) -> np.ndarray:
    """An array of (DAYS, 48): kW/m² for `insolation`, else a share of the plant's capacity."""
    sky = _sky(site.latitude, site.longitude, site.altitude)
    power = sky.ghi.to_numpy() / 1000 if target == "insolation" else clear_yield(site, sky)
    return power.reshape(len(DAYS), -1)


@lru_cache(maxsize=4)  # every daily table of a site asks, several times
def _sky(latitude: float, longitude: float, altitude: float | None) -> pd.DataFrame:
    """`clear_sky` at each half hour of DAYS."""
    place = Site(name="place", latitude=latitude, longitude=longitude, altitude=altitude, timezone="UTC")
    hours = (24 * DAYS[:, None] + np.arange(48) / 2 - longitude / 15).ravel()
    return clear_sky(place, pd.Timestamp("2001-01-01", tz="UTC") + pd.to_timedelta(hours, unit="h"))
