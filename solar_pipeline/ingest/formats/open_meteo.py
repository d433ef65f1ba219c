"""Open-Meteo's CSV export. Radiation and rain cover the step before the stamp."""

import math
import re
from contextlib import suppress
from itertools import pairwise

import numpy as np

from solar_pipeline.core.errors import ReadError
from solar_pipeline.core.sources import Column, Time, offset_name
from solar_pipeline.ingest.clock import DAY, HOUR, as_times, usual_gap
from solar_pipeline.ingest.delimited import read_delimited
from solar_pipeline.ingest.files import File
from solar_pipeline.ingest.headers import stated_unit
from solar_pipeline.ingest.layout import Layout, column, place
from solar_pipeline.ingest.stamps import read_stamps
from solar_pipeline.ingest.table import Table, folded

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
    "snowfall": "snowfall",
    "snowfall_sum": "snowfall",
    "snow_depth": "snow_depth",
    "cloud_cover": "cloud_cover",
}
_UNSPACED = {folded(name): quantity for name, quantity in VARIABLES.items()}  # older exports: `windspeed_10m`


def export(file: File) -> Layout | None:
    """Of an export with several tables, the hourly one, or else the longest."""
    if not re.search("utc_offset_seconds", file.head[:1000], re.IGNORECASE):
        return None
    table = max(_tables(file.content), key=lambda each: (_step(each) == HOUR, len(each)))
    stated = table.stated_under("utc_offset_seconds")
    columns: dict[str, list[Column]] = {}
    for header in table.headers:
        if quantity := _UNSPACED.get(folded(header.split("(")[0])):
            columns[quantity] = [column(header, stated_unit(table, header, quantity), counter="none")]
    where = place(*map(stated.get, ("latitude", "longitude", "elevation")))
    if not re.fullmatch(r"-?\d{1,5}", stated.get("utc_offset_seconds", "")):
        return Layout(table, Time(marks="end"), columns, place=where)
    table, offset = true_stamps(table, int(stated["utc_offset_seconds"]))
    return Layout(table, Time(zone=offset_name(offset), marks="end"), columns, place=where)


def _tables(content: bytes) -> list[Table]:
    """Each table under the lines that state the place. Blank lines stand for the others, to keep the line numbers."""
    starts = [found.start() for found in re.finditer(rb"(?im)^[^\w\n]*(current_weather_)?time\b", content)] or [0]
    return [
        read_delimited(content[: starts[0]] + b"\n" * content.count(b"\n", starts[0], start) + content[start:end])
        for start, end in pairwise([*starts, len(content)])
    ]


def _step(table: Table) -> float:
    """Seconds between the first rows. NaN where that is not plain, as for the one row of current weather."""
    with suppress(ReadError):
        return usual_gap(np.diff(read_stamps(table.take(np.arange(min(len(table), 9))), ("time",), None, "").clock))
    return np.nan


def true_stamps(table: Table, offset: int) -> tuple[Table, int]:
    """The table, and the seconds by which its stamps are really ahead of UTC.

    Hourly values belong to whole hours of UTC, but are labelled with whole hours of a zone such as India's. In Unix
    time, a day is stamped with its local midnight.
    """
    part_hour = int(math.fmod(offset, HOUR)) if _step(table) == HOUR else 0
    if not (table.find("time") and re.fullmatch(r"\d{9,10}", table.first("time"))):
        return table, offset - part_hour * bool(part_hour and re.search(r"\d[T ]\d+:00", table.first("time")))
    seconds = read_stamps(table, ("time",), None, "").clock
    if not np.nansum((seconds + offset) % DAY):
        return table.with_column("time", as_times(seconds + offset).strftime("%Y-%m-%d")), offset
    return table.with_column("time", as_times(seconds + part_hour * (seconds % HOUR > 0))), 0
