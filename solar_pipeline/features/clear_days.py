"""What a cloudless day gives. Dividing by it takes the sun's part out of the seasons and leaves the weather's."""

import numpy as np
import pandas as pd

from solar_pipeline.features.plant import clear_yield
from solar_pipeline.sites import Site
from solar_pipeline.sun import clear_sky

TWILIGHT = 0.03  # kWh/m²: the sky gives about this much on a day when the sun barely rises
DAYS = np.linspace(0, 366, 123).astype(int)  # every third day of a year stands for those between


def clear_days(site: Site, dates: pd.DatetimeIndex, target: str) -> np.ndarray:
    """Clear-sky `insolation` (kWh/m²), or `energy` for each kW of the plant (kWh/kW). Zero in a polar night."""
    hours = (24 * DAYS[:, None] + np.arange(48) / 2 - site.longitude / 15).ravel()
    sky = clear_sky(site, pd.Timestamp("2001-01-01", tz="UTC") + pd.to_timedelta(hours, unit="h"))
    power = sky.ghi.to_numpy() / 1000 if target == "insolation" else clear_yield(site, sky)
    daily = np.interp(dates.dayofyear - 1, DAYS, power.reshape(len(DAYS), -1).mean(axis=1) * 24)
    return np.where(daily > 0, np.hypot(daily, TWILIGHT), 0)
