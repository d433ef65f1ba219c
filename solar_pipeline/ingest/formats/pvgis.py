"""PVGIS hourly series: satellite readings at an instant, in UTC, on the plane that was asked for."""

import re

from solar_pipeline.core.sources import Time
from solar_pipeline.ingest.files import File
from solar_pipeline.ingest.layout import Layout, column, place, present

WEATHER = {"T2m": ("temp_air", "degC"), "WS10m": ("wind_speed", "m/s")}
COMPONENTS = ["Gb(i)", "Gd(i)", "Gr(i)"]


def series(file: File) -> Layout | None:
    """Irradiance on a level plane is `ghi`. `P` is a simulation, not a plant's output, and is left unread."""
    if not re.search("Radiation database", file.head[:1000], re.IGNORECASE):
        return None
    table = file.table
    columns = present(table, WEATHER)
    is_level = re.match(r"0(\.0)? ", table.stated("slope") or "")
    if parts := ["G(i)"] if table.find("G(i)") else [name for name in COMPONENTS if table.find(name)]:
        columns["ghi" if is_level else "poa_global"] = [column(parts, "W/m2")]
    where = place(*(table.stated(rf"{name} \(.*?\)") for name in ("latitude", "longitude", "elevation")))
    return Layout(table, Time(zone="UTC", marks="instant"), columns, place=where)
