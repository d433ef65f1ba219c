"""Brazil's INMET automatic stations: hours that end at the stamp, in UTC. Headers vary a little between years."""

import re

from solar_pipeline.core.sources import Time
from solar_pipeline.ingest.files import File
from solar_pipeline.ingest.headers import words
from solar_pipeline.ingest.layout import Layout, place, present

# The yearly archive's headers, then those of the website's table.
COLUMNS = {
    "radiacao": ("ghi", "kJ/m2"),
    "temperatura do ar|temp ins": ("temp_air", "degC"),
    "temperatura maxima|temp max": ("temp_max", "degC"),
    "temperatura minima|temp min": ("temp_min", "degC"),
    "temperatura do ponto|pto orvalho ins": ("temp_dew", "degC"),
    "umidade relativa do ar|umi ins": ("relative_humidity", "%"),
    "vento velocidade|vel vento": ("wind_speed", "m/s"),
    "vento rajada|raj vento": ("wind_gust", "m/s"),
    "vento dire|dir vento": ("wind_direction", "deg"),
    "pressao atmosferica ao nivel da|pressao ins": ("pressure", "hPa"),
    "precipita|chuva": ("precipitation", "mm"),
}


def station(file: File) -> Layout | None:
    table = file.table
    if not any(re.fullmatch("hora (utc|medicao)", words(header)) for header in table.headers):
        return None
    known = {h: each for h in table.headers for start, each in COLUMNS.items() if re.match(start, words(h))}
    where = place(*map(table.stated, ("latitude", "longitude", "altitude")))
    return (
        Layout(table, Time(zone="UTC", marks="end", order="dmy"), present(table, known), place=where) if known else None
    )
