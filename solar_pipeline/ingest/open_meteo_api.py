"""Weather forecasts from Open-Meteo's web service, in the lake's columns. The data are licensed CC BY 4.0."""

import json
import os
import time
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote_plus, urlencode
from urllib.request import urlopen

import numpy as np
import pandas as pd

from solar_pipeline.core.errors import ReadError
from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import DAY, HOUR

# Radiation and precipitation describe the hour before their stamp; the others are instants.
HOUR_BEFORE = {
    "shortwave_radiation": "ghi",
    "direct_normal_irradiance": "dni",
    "diffuse_radiation": "dhi",
    "precipitation": "precipitation",
}
INSTANTS = {
    "temperature_2m": "temp_air",
    "relative_humidity_2m": "relative_humidity",
    "cloud_cover": "cloud_cover",
    "wind_speed_10m": "wind_speed",
}
FORECAST_DAYS = 16
PUBLICATION_DELAY = 6 * HOUR
TIMEOUT_SECONDS = 30
PAUSES_SECONDS = (1, 5, 20)  # before each further attempt


def current_forecast(site: Site) -> pd.DataFrame:
    """The newest forecast, from the start of today in UTC."""
    return _hours(site, "api", "", {"forecast_days": FORECAST_DAYS})


def past_forecasts(site: Site, first: pd.Timestamp, last: pd.Timestamp) -> pd.DataFrame:
    """For the local days from `first` to `last`, what had been published by the issue time of the day before.

    This asks the previous-runs service. The archive and historical-forecast services know what happened.
    """
    clock = site.day_ahead.after_midnight
    age = int(np.ceil((2 * DAY - clock + PUBLICATION_DELAY) / DAY))
    span = {"start_date": f"{first - DAY:%Y-%m-%d}", "end_date": f"{last + DAY:%Y-%m-%d}"}
    hours = _hours(site, "previous-runs-api", f"_previous_day{age}", span)
    days = site.dates(hours.time)
    return hours.assign(issued_at=site.utc(days - DAY + clock))[(days >= first) & (days <= last)]


def _hours(site: Site, service: str, suffix: str, span: dict[str, Any]) -> pd.DataFrame:
    names = {name + suffix: column for name, column in (HOUR_BEFORE | INSTANTS).items()}
    query = {"latitude": site.latitude, "longitude": site.longitude, "hourly": ",".join(names), **span}
    stamped = _request(service, query | {"timezone": "GMT", "wind_speed_unit": "ms"}).rename(columns=names)
    stamped = stamped.reindex(columns=list(names.values()))
    hours, instants = stamped.shift(-1), list(INSTANTS.values())
    hours[instants] = (hours[instants] + stamped[instants]) / 2
    return hours.dropna(how="all").round(2).reset_index(names="time")


def _request(service: str, query: dict[str, Any]) -> pd.DataFrame:
    """The response's hourly block by time. No message raised here holds the address, which holds the key."""
    key = os.environ.get("OPEN_METEO_API_KEY", "").strip()
    own_host = os.environ.get("OPEN_METEO_HOST")
    if service != "api":
        own_host = os.environ.get("OPEN_METEO_HISTORY_HOST") or own_host
    host = own_host or f"{'customer-' if key else ''}{service}.open-meteo.com"
    address = f"{host.rstrip('/')}/v1/forecast?{urlencode(query | ({'apikey': key} if key else {}))}"
    for pause in (*PAUSES_SECONDS, None):
        try:
            with urlopen(address if "://" in host else f"https://{address}", timeout=TIMEOUT_SECONDS) as response:
                block = pd.DataFrame(json.load(response)["hourly"])
            return block.set_index(pd.to_datetime(block.pop("time"), utc=True)).astype(float)
        except HTTPError as error:
            problem = f"status {error.code}, {error.read(300).decode(errors='replace')}"
            if error.code < 500 and error.code != 429:
                break
        except (OSError, HTTPException) as error:
            problem = f"no answer ({getattr(error, 'reason', type(error).__name__)})"
        except (ValueError, KeyError, TypeError):
            problem = "an answer that is cut off or not a forecast"
        if pause is not None:
            time.sleep(pause)
    hidden = problem.replace(key, "***").replace(quote_plus(key), "***") if key else problem
    raise ReadError(f"Open-Meteo gave {hidden}. Forecasts go on from the weather already in the lake.")
