"""NCEP's Climate Forecast System Reanalysis as exported for SWAT: a row a day, with no units in the header."""

from solar_pipeline.core.sources import Time
from solar_pipeline.ingest.files import File
from solar_pipeline.ingest.layout import Layout, place, present

PLACE = ("Latitude", "Longitude", "Elevation")
COLUMNS = {
    "Solar": ("ghi", "MJ/m2"),
    "Max Temperature": ("temp_max", "degC"),
    "Min Temperature": ("temp_min", "degC"),
    "Precipitation": ("precipitation", "mm"),
    "Wind": ("wind_speed", "m/s"),
    "Relative Humidity": ("relative_humidity", "fraction"),
}


def swat_export(file: File) -> Layout | None:
    table = file.table
    columns = present(table, COLUMNS)
    if not all(map(table.find, ("Date", *PLACE))) or not {"ghi", "temp_max"} & set(columns):
        return None
    return Layout(table, Time(column=("Date",), order="mdy"), columns, place=place(*map(table.first, PLACE)))
