"""Solcast's time series: means over the period that ends at the stamp, with no units in the header."""

from solar_pipeline.core.sources import Time
from solar_pipeline.ingest.files import File
from solar_pipeline.ingest.layout import Layout, present

COLUMNS = {
    "ghi": ("ghi", "W/m2"),
    "dni": ("dni", "W/m2"),
    "dhi": ("dhi", "W/m2"),
    "gti": ("poa_global", "W/m2"),
    "air_temp": ("temp_air", "degC"),
    "dewpoint_temp": ("temp_dew", "degC"),
    "relative_humidity": ("relative_humidity", "%"),
    "surface_pressure": ("pressure", "hPa"),
    "wind_speed_10m": ("wind_speed", "m/s"),
    "wind_direction_10m": ("wind_direction", "deg"),
    "precipitation_rate": ("precipitation", "mm/h"),
}


def series(file: File) -> Layout | None:
    table = file.table
    if not all(map(table.find, ("period_end", "period", "ghi"))):
        return None
    return Layout(table, Time(column=("period_end",), marks="end"), present(table, COLUMNS))
