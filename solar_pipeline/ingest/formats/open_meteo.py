"""Open-Meteo's CSV export. Radiation and rain cover the step before the stamp."""

import re

from solar_pipeline.ingest.files import File
from solar_pipeline.ingest.headers import stated_unit
from solar_pipeline.ingest.layout import Layout, column, place
from solar_pipeline.ingest.table import folded
from solar_pipeline.sources import Column, Time, offset_name

VARIABLES = {
    "shortwave_radiation": "ghi",
    "shortwave_radiation_sum": "ghi",
    "direct_normal_irradiance": "dni",
    "diffuse_radiation": "dhi",
    "global_tilted_irradiance": "poa_global",
    "temperature_2m": "temp_air",
    "temperature_2m_mean": "temp_air",
    "temperature_2m_max": "temp_max",
    "temperature_2m_min": "temp_min",
    "dew_point_2m": "temp_dew",
    "relative_humidity_2m": "relative_humidity",
    "wind_speed_10m": "wind_speed",
    "wind_gusts_10m": "wind_gust",
    "wind_direction_10m": "wind_direction",
    "surface_pressure": "pressure",
    "precipitation": "precipitation",
    "precipitation_sum": "precipitation",
    "cloud_cover": "cloud_cover",
}
_UNSPACED = {folded(name): quantity for name, quantity in VARIABLES.items()}  # older exports: `windspeed_10m`


def export(file: File) -> Layout | None:
    """Of an export with an hourly and then a daily table, the first."""
    if not re.search("utc_offset_seconds", file.head[:1000], re.IGNORECASE):
        return None
    if blocks := list(re.finditer(rb"(?im)^\W*time\b", file.content))[1:2]:
        file.content = file.content[: blocks[0].start()]
    table = file.table
    stated = table.stated_under("utc_offset_seconds")
    columns: dict[str, list[Column]] = {}
    for header in table.headers:
        if quantity := _UNSPACED.get(folded(header.split("(")[0])):
            columns[quantity] = [column(header, stated_unit(table, header, quantity), counter="none")]
    offset = stated.get("utc_offset_seconds", "")
    time = Time(zone=offset_name(int(offset)) if re.fullmatch(r"-?\d{1,5}", offset) else None, marks="end")
    return Layout(table, time, columns, place=place(*map(stated.get, ("latitude", "longitude", "elevation"))))
