"""Quarter-hours of the synthetic plant under drifting clouds. None of it was measured or forecast anywhere."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from solar_pipeline_tests.synthetic_leads import PLACE, QUARTER
from solar_pipeline_tests.synthetic_site import ZONE

MEMORY = 0.92  # the share of a cloud's shadow that is still there a quarter-hour later


def drifting_clouds(first, last, seed=0):
    """`ac_power` by quarter-hour, and an hourly forecast from 11:00 on the day before, which misses the clouds."""
    rng = np.random.default_rng(seed)
    times = pd.date_range(first, last, freq=QUARTER, tz=ZONE, inclusive="left")
    clear = PLACE.get_clearsky(times + QUARTER / 2, "simplified_solis").ghi.to_numpy()
    day, days = pd.factorize(times.tz_localize(None).normalize())
    of_day = rng.uniform(0.4, 0.9, len(days))[day]
    clouds = lfilter([0.15 * np.sqrt(1 - MEMORY**2)], [1, -MEMORY], rng.normal(size=len(times)))
    measured = pd.DataFrame(
        {"time": times.tz_convert("UTC"), "ac_power": 0.09 * clear * (of_day + clouds).clip(0.1, 1.1)}
    )
    forecast = means_of(measured[["time"]].assign(ghi=clear * (of_day + rng.normal(0, 0.06, len(days))[day])), 60)
    issued_at = (days[day[::4]] - pd.Timedelta("13h")).tz_localize(ZONE).tz_convert("UTC")
    return measured, forecast.assign(issued_at=issued_at)


def means_of(rows, minutes):
    return rows.resample(f"{minutes}min", on="time").mean().reset_index()
