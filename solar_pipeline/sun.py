"""Where the sun is and what a clear sky would deliver. Nothing here depends on a measurement."""

import numpy as np
import pandas as pd
import pvlib

from solar_pipeline.sites import Site

HOUR = pd.Timedelta(hours=1)
DAY = pd.Timedelta(days=1)
DAYLIGHT_ZENITH = 85  # degrees; forecasts are verified only while the sun is higher
SAMPLES = 4  # points that stand for an interval


def position(site: Site, times: pd.DatetimeIndex) -> pd.DataFrame:
    """The sun's `zenith`, `apparent_zenith` and `azimuth` (degrees) and `solar_time` (hours) at `times`."""
    return pvlib.solarposition.ephemeris(times, site.latitude, site.longitude)


def clear_sky(site: Site, times: pd.DatetimeIndex) -> pd.DataFrame:
    """The sun's position, and Ineichen's clear-sky `ghi`, `dni` and `dhi` and `dni_extra` (W/m²), at `times`."""
    sun = position(site, times)
    dni_extra = pvlib.irradiance.get_extra_radiation(times)
    location = pvlib.location.Location(site.latitude, site.longitude, altitude=site.altitude)
    sky = location.get_clearsky(times, solar_position=sun, dni_extra=dni_extra)
    return sun.join(sky).assign(dni_extra=dni_extra)


def clear_hours(site: Site, starts: pd.DatetimeIndex) -> pd.DataFrame:
    """`clear_sky` for the hours from `starts`: irradiance is the hour's mean, the position its mid-point's."""
    offsets = pd.to_timedelta((np.arange(SAMPLES) + 0.5) / SAMPLES, unit="h")
    samples = [clear_sky(site, starts + offset)[["ghi", "dni", "dhi", "dni_extra"]].to_numpy() for offset in offsets]
    hours = position(site, starts + HOUR / 2).set_axis(starts)
    hours[["ghi", "dni", "dhi", "dni_extra"]] = np.mean(samples, axis=0)
    return hours


def extraterrestrial_insolation(site: Site, dates: pd.DatetimeIndex) -> np.ndarray:
    """A day's irradiation on a level surface above the air, kWh/m² (Duffie and Beckman, equation 1.10.3)."""
    day = dates.day_of_year.to_numpy()
    latitude, declination = np.radians(site.latitude), pvlib.solarposition.declination_spencer71(day)
    sunset = np.arccos(np.clip(-np.tan(latitude) * np.tan(declination), -1, 1))
    height = np.cos(latitude) * np.cos(declination) * np.sin(sunset) + sunset * np.sin(latitude) * np.sin(declination)
    return 24 / np.pi * pvlib.irradiance.get_extra_radiation(day) / 1000 * height
