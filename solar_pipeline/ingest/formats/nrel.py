"""NREL's satellite database (NSRDB) and its ground stations (MIDC)."""

import re

from solar_pipeline.core.sources import Time, offset_name
from solar_pipeline.ingest.delimited import read_delimited
from solar_pipeline.ingest.files import File
from solar_pipeline.ingest.headers import named_quantities
from solar_pipeline.ingest.layout import Layout, place, present

NSRDB = {
    "GHI": ("ghi", "W/m2"),
    "DNI": ("dni", "W/m2"),
    "DHI": ("dhi", "W/m2"),
    "Temperature": ("temp_air", "degC"),
    "Dew Point": ("temp_dew", "degC"),
    "Relative Humidity": ("relative_humidity", "%"),
    "Wind Speed": ("wind_speed", "m/s"),
    "Wind Direction": ("wind_direction", "deg"),
    "Pressure": ("pressure", "hPa"),
}
MIDC_ZONES = {"EST": -5, "CST": -6, "MST": -7, "PST": -8, "HST": -10}


def nsrdb(file: File) -> Layout | None:
    """Readings at an instant. The SUNY model's for South Asia are for half past, as their zenith angles show."""
    stated = file.table.stated_under("location id")
    if not re.fullmatch(r"-?\d\d?([.,]\d+)?", stated.get("time zone", "")):
        return None
    zone = offset_name(float(stated["time zone"].replace(",", ".")) * 3600)
    time = Time(zone=zone, marks="start" if "ghi perez units" in stated else "instant")
    where = place(*map(stated.get, ("latitude", "longitude", "elevation")))
    return Layout(file.table, time, present(file.table, NSRDB), place=where)


def midc(file: File) -> Layout | None:
    """The clock's column is headed by its zone, and keeps standard time all year.

    Some stations' raw files have more cells than headers.
    """
    if re.search(r"\bYear,DOY,[ECMPH]ST,", file.head[:100]):
        table = read_delimited(file.content, unnamed_cells=True)
    elif re.search(r"\b[ECMPH]ST\b", file.head[:5000], re.IGNORECASE):
        table = file.table
    else:
        return None
    zone = next((name for name in MIDC_ZONES if table.find(name)), None)
    date = ("Year", "DOY") if table.find("DOY") else ("DATE (MM/DD/YYYY)",)
    if zone is None or not all(map(table.find, date)):
        return None
    time = Time(column=(*date, zone), zone=offset_name(MIDC_ZONES[zone] * 3600), marks="end")
    return Layout(table, time, named_quantities(table))
