"""Forecasts as their providers send them. These are no tables: each decoder gives a `Delivery` for one place."""

import re
from collections.abc import Callable

from solar_pipeline.core.sources import Source
from solar_pipeline.ingest.files import JSON, File
from solar_pipeline.ingest.providers import grib, mosmix, netcdf, services
from solar_pipeline.ingest.providers.delivery import Delivery

DECODERS: dict[str, Callable[[bytes, Source], Delivery]] = {
    "Open-Meteo JSON": services.open_meteo,
    "Solcast JSON": services.solcast,
    "forecast.solar JSON": services.forecast_solar,
    "DWD MOSMIX": mosmix.decode,
    "GRIB": grib.decode,
    "NetCDF": netcdf.decode,
}
GRIDS = ("GRIB", "NetCDF")  # a model's run may be spread over many such files
LIBRARIES = ("eccodes", "netCDF4", "xarray")  # those of the `grids` extra
_JSON_KEYS = {
    "Open-Meteo JSON": r'"(utc_offset_seconds|generationtime_ms|hourly_units)"|"error":\s*true',
    "Solcast JSON": r'"(period_end|response_status)"|\A\s*{\s*"forecasts"',
    "forecast.solar JSON": r'"(watts|watt_hours_period|ratelimit)"',
}


def provider_format(file: File) -> str | None:
    """The key of `DECODERS`, from the file's first bytes. GRIB also names its centre, as in `GRIB from ECMWF`."""
    if file.container == "GRIB":
        return f"GRIB from {grib.centre(file.content)}"
    if file.container is None and JSON.match(file.content):
        return next((name for name, keys in _JSON_KEYS.items() if re.search(keys, file.head)), None)
    return file.container


def decode(file: File, source: Source) -> Delivery:
    """What a file that has a `provider_format` holds for the `source`'s place."""
    return DECODERS[file.container or str(provider_format(file))](file.content, source)
