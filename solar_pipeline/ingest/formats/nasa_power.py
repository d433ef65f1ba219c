"""NASA POWER's daily and hourly CSV for a point. Units are in the header block, and vary with the community chosen."""

import re

from solar_pipeline.core.sources import Time, offset_name
from solar_pipeline.core.units import unit_name
from solar_pipeline.ingest.files import File
from solar_pipeline.ingest.layout import Layout, column, place

PARAMETERS = {
    "ALLSKY_SFC_SW_DWN": "ghi",
    "ALLSKY_SFC_SW_DNI": "dni",
    "ALLSKY_SFC_SW_DIFF": "dhi",
    "T2M": "temp_air",
    "T2M_MAX": "temp_max",
    "T2M_MIN": "temp_min",
    "T2MDEW": "temp_dew",
    "RH2M": "relative_humidity",
    "WS2M": "wind_speed",
    "WS10M": "wind_speed",
    "WD2M": "wind_direction",
    "WD10M": "wind_direction",
    "PS": "pressure",
    "PRECTOTCORR": "precipitation",
    "CLOUD_AMT": "cloud_cover",
}


def point(file: File) -> Layout | None:
    """Hours start at the stamp, in UTC or in local solar time (LST): the longitude's whole hours ahead of UTC."""
    if not re.search(r"NASA/POWER", file.head[:1000], re.IGNORECASE):
        return None
    table, columns = file.table, {}
    for name, quantity in PARAMETERS.items():
        stated = re.search(r"\(([^()]*)\)\W*$", table.stated(rf"{name}\s") or "")
        if table.find(name) and stated:
            amount = re.sub(r"/(day|hr|hour)$", "", stated[1])
            unit = unit_name(stated[1]) or unit_name(amount) or unit_name(f"{amount}/m2")  # "MJ/hr" is per m²
            columns[quantity] = [column(name, unit, counter="none")]
    found = (
        re.search(rf"{word} +(-?[\d.]+)", file.head, re.IGNORECASE) for word in ("latitude", "longitude", "region =")
    )
    where = place(*(each and each[1] for each in found))
    in_utc = "UTC" in (table.stated("dates") or "")
    zone = offset_name(0 if in_utc else round(where.get("longitude", 0) / 15) * 3600)
    return Layout(table, Time(zone=zone, marks="start"), columns, place=where)
