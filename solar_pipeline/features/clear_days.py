"""What a cloudless day gives. Dividing by it takes the sun's part out of the seasons and leaves the weather's."""

import numpy as np
import pandas as pd

from solar_pipeline.features.plant import clear_yield
from solar_pipeline.sites import Site
from solar_pipeline.sun import clear_sky

TWILIGHT = 0.03  # kWh/m²: the sky gives about this much on a day when the sun barely rises
HEADROOM = 1.3  # cold, trackers or an oversized array can beat the plain clear-sky model by this much
DAYS = np.linspace(0, 366, 123).astype(int)  # every third day of a year stands for those between


def plant_size(site: Site, energy: pd.Series, clear: np.ndarray) -> np.ndarray:
    """A plant's kW as each day began: as stated, unless its best day so far shows more. 0 while nothing is known.

    `energy` is as first measured on successive days, and `clear` is `clear_days` for them.
    """
    best = energy.cummax() / (energy * 0 + clear).cummax().where(lambda clearest: clearest > 0)
    shown = best.ffill().shift().fillna(0).to_numpy()
    return np.maximum(site.plant.capacity_kw, shown / HEADROOM) if site.plant.capacity_kw else shown


def clear_days(site: Site, dates: pd.DatetimeIndex, target: str) -> np.ndarray:
    """Clear-sky `insolation` (kWh/m²), or `energy` for each kW of the plant (kWh/kW). Zero in a polar night."""
    hours = (24 * DAYS[:, None] + np.arange(48) / 2 - site.longitude / 15).ravel()
    sky = clear_sky(site, pd.Timestamp("2001-01-01", tz="UTC") + pd.to_timedelta(hours, unit="h"))
    power = sky.ghi.to_numpy() / 1000 if target == "insolation" else clear_yield(site, sky)
    daily = np.interp(dates.day_of_year - 1, DAYS, power.reshape(len(DAYS), -1).mean(axis=1) * 24)
    return np.where(daily > 0, np.hypot(daily, TWILIGHT), 0)
