"""A made-up station with a plant, laid out as `raw_observations`."""

import numpy as np
import pandas as pd
import pvlib
from scipy.signal import lfilter

from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import clear_sky
from solar_pipeline.quality.validation import validate

SITE = Site(name="roof", latitude=40, longitude=-105, timezone="America/Denver")


def rows_at(times, step=3600, instant=False, source=0, **columns):
    times = pd.DatetimeIndex(pd.to_datetime(times, utc=True)).as_unit("us")
    values = {name: np.broadcast_to(np.array(column, float), len(times)).copy() for name, column in columns.items()}
    return pd.DataFrame({"time": times, "duration": float(step), "instant": instant, "source": source, **values})


def station(site=SITE, start="2021-01-01", days=365, step=3600, azimuth=180, cloudy=True):
    rng = np.random.default_rng(0)
    times = pd.date_range(site.utc([start])[0], periods=days * 86400 // step, freq=f"{step}s")

    def wander(hours):
        keep = np.exp(-step / 3600 / hours)
        return lfilter([np.sqrt(1 - keep**2)], [1, -keep], rng.normal(size=len(times)))

    sky = clear_sky(site, times + pd.Timedelta(seconds=step / 2)).reset_index(drop=True)
    clear = np.clip(0.8 + 0.3 * wander(20), 0.2, 1) * rng.uniform(0.94, 1, len(times)) if cloudy else 1
    tilted = pvlib.irradiance.get_total_irradiance(35, azimuth, sky.zenith, sky.azimuth, sky.dni, sky.ghi, sky.dhi)
    air = 10 + 5 * wander(70) + sky.ghi / 120 + 0.3 * wander(1)
    humidity = np.clip(60 + 12 * wander(20), 10, 100)
    wind = abs(3 + 1.5 * wander(6))
    return rows_at(
        times,
        step,
        ghi=(sky.ghi * clear).round(1),
        ac_power=(tilted["poa_global"] * clear / 100).round(3),
        temp_air=air.round(1),
        temp_dew=pvlib.atmosphere.tdew_from_rh(air, humidity).round(1),
        relative_humidity=humidity.round(),
        wind_speed=wind.round(1),
        wind_gust=(1.6 * wind).round(1),
        pressure=(83000 + 500 * wander(50)).round(-1),
    )


def during(rows, first, last, site=SITE):
    """The rows from `first` up to `last` on the site's clock."""
    clock = site.local(rows["time"])
    return (clock >= first) & (clock < last)


def checked(rows, site=SITE, year=2021, zones=None):
    return validate(site, rows, year, zones)
