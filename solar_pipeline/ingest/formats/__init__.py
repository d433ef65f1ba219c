"""Formats known by their content. Each is a function that gives a file's `Layout`, or None if it is not its own."""

from collections.abc import Callable

from solar_pipeline.ingest.files import File
from solar_pipeline.ingest.formats import (
    campbell,
    cfsr,
    davis,
    hobo,
    inmet,
    kma,
    lake,
    nasa_power,
    noaa,
    nrel,
    open_meteo,
    pvgis,
    sma,
    solcast,
    typical_year,
)
from solar_pipeline.ingest.layout import Layout

ANY_TABLE = "table"

# Those that look only at a file's first lines come before those that need its table.
FORMATS: dict[str, Callable[[File], Layout | None]] = {
    "typical year": typical_year.refuse,
    "SURFRAD": noaa.surfrad,
    "KMA forecast archive": kma.forecast_archive,
    "Open-Meteo": open_meteo.export,
    "NASA POWER": nasa_power.point,
    "PVGIS series": pvgis.series,
    "MIDC": nrel.midc,
    "HOBOware": hobo.hoboware,
    "HOBOlink": hobo.hobolink,
    "Campbell TOA5": campbell.toa5,
    "CFSR": cfsr.swat_export,
    "INMET": inmet.station,
    "KMA ASOS": kma.asos,
    "NSRDB": nrel.nsrdb,
    "Davis WeatherLink": davis.weatherlink,
    "Solcast": solcast.series,
    "SMA WebUI or Sunny Explorer": sma.inverter,
    "SMA Sunny Portal": sma.sunny_portal,
    "the lake's own columns": lake.own_columns,
}


def recognise(file: File) -> tuple[str, Layout]:
    for name, layout_of in FORMATS.items():
        if layout := layout_of(file):
            return name, layout
    return ANY_TABLE, Layout(file.table)
