"""Times as seconds since 1970, which checks and aggregation do arithmetic on, and the sun's height at them."""

from typing import Any

import numpy as np
import pandas as pd

from solar_pipeline.core.sites import Site
from solar_pipeline.ingest.clock import as_seconds

MINUTE, HOUR, DAY = 60.0, 3600.0, 86400.0
NEVER = np.inf
DAILY = 23 * HOUR  # rows at least this long are a day's summary; daylight saving makes one day this short
SOLAR = ("ghi", "dni", "dhi", "poa_global", "ac_power")  # zero while the sun is down


def to_seconds(times: Any) -> np.ndarray:
    """A missing time is `NEVER`."""
    return as_seconds(times, missing=NEVER)


def spans(readings: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """When each row starts, and when it is complete: an instant at its stamp, a mean at its interval's end."""
    start = to_seconds(readings["time"])
    return start, start + np.where(readings["instant"], 0, readings["duration"])


def logging_step(end: np.ndarray, duration: np.ndarray) -> np.ndarray:
    """The step of one sensor, which exceeds its rows' `duration` where it fills only every so many rows.

    That is taken to be so when its last four gaps were all longer, and three hours at most.
    """
    gaps, step = np.diff(end, prepend=-NEVER), duration.astype(float)
    rows = np.flatnonzero(gaps > 1.2 * duration)
    shortest = np.minimum.reduce([gaps[(rows - back).clip(min=0)] for back in range(4)])
    step[rows] = np.where((shortest > 1.2 * duration[rows]) & (shortest <= 3 * HOUR), shortest, duration[rows])
    return step


def solar_days(site: Site, seconds: np.ndarray) -> np.ndarray:
    """Days of true solar time since 1970: whole at solar midnight, whatever the site's time zone."""
    from pvlib.solarposition import equation_of_time_spencer71

    return (seconds + MINUTE * _slowly(equation_of_time_spencer71, seconds)) / DAY + site.longitude / 360


def sun_height(site: Site, start: np.ndarray, end: np.ndarray | None = None) -> np.ndarray:
    """The cosine of the sun's zenith at `start`, or its greatest from `start` to `end`. Good to half a degree."""
    from pvlib.solarposition import declination_spencer71

    days = solar_days(site, start)
    if end is not None:
        last = days + (end - start) / DAY
        nearest_noon = np.floor((days + last) / 2) + 0.5
        days = np.minimum(np.maximum(nearest_noon, days), last)
    latitude, declination = np.radians(site.latitude), _slowly(declination_spencer71, start)
    return np.sin(latitude) * np.sin(declination) - np.cos(latitude) * np.cos(declination) * np.cos(2 * np.pi * days)


def _slowly(of_day_of_year: Any, seconds: np.ndarray) -> np.ndarray:
    """A function of the season, evaluated once a day and interpolated. The mean year drifts under a day from ours."""
    if not len(seconds):
        return seconds
    days = np.arange(seconds.min() // DAY, seconds.max() // DAY + 2)
    return np.interp(seconds / DAY, days, of_day_of_year(days % 365.2422 + 1))
