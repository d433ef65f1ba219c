"""What a cloudless day gives. Dividing by it takes the sun's part out of the seasons and leaves the weather's."""

import numpy as np
import pandas as pd

from solar_pipeline.core.plant import clear_yield
from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import clear_sky

TWILIGHT = 0.03  # kWh/m²: the sky gives about this much on a day when the sun barely rises
DAYS = np.linspace(0, 366, 123).astype(int)  # every third day of a year stands for those between


def clear_days(site: Site, dates: pd.DatetimeIndex, target: str) -> np.ndarray:
    """Clear-sky `insolation` (kWh/m²), or `energy` for each kW of the plant (kWh/kW). Zero in a polar night."""
    daily = np.interp(dates.day_of_year - 1, DAYS, _half_hours(site, target).mean(axis=1) * 24)
    return np.where(daily > 0, np.hypot(daily, TWILIGHT), 0)


def clear_peaks(site: Site, dates: pd.DatetimeIndex) -> np.ndarray:
    """A plant's output at a clear noon, as a share of its capacity."""
    return np.interp(dates.day_of_year - 1, DAYS, _half_hours(site, "energy").max(axis=1))


def _half_hours(site: Site, target: str) -> np.ndarray:
    """An array of (DAYS, 48): kW/m² for `insolation`, else a share of the plant's capacity."""
    hours = (24 * DAYS[:, None] + np.arange(48) / 2 - site.longitude / 15).ravel()
    sky = clear_sky(site, pd.Timestamp("2001-01-01", tz="UTC") + pd.to_timedelta(hours, unit="h"))
    power = sky.ghi.to_numpy() / 1000 if target == "insolation" else clear_yield(site, sky)
    return power.reshape(len(DAYS), -1)
