"""NOAA's SURFRAD daily files: no header, UTC, means that end at the stamp, and west longitude written positive."""

import re

import pandas as pd
import pyarrow as pa

from solar_pipeline.core.sources import Time
from solar_pipeline.ingest.bad_lines import require_few
from solar_pipeline.ingest.files import File
from solar_pipeline.ingest.layout import Layout, place, present
from solar_pipeline.ingest.table import Table

STATION = re.compile(r"^\s*([\d.]+)\s+-?([\d.]+)\s+(\d+)\s+m\s+version.*\n", re.MULTILINE)
WIDTH = 48
TIME = {0: "year", 2: "month", 3: "day", 4: "hour", 5: "minute"}
# Positions as in pvlib.iotools.surfrad. A flag follows each value; 1 means bad.
FIELDS = {
    8: ("ghi", "W/m2"),
    12: ("dni", "W/m2"),
    14: ("dhi", "W/m2"),
    38: ("temp_air", "degC"),
    40: ("relative_humidity", "%"),
    42: ("wind_speed", "m/s"),
    44: ("wind_direction", "deg"),
    46: ("pressure", "hPa"),
}


def surfrad(file: File) -> Layout | None:
    if not (station := STATION.search(file.head[:500].replace("\r", "\n"))):
        return None
    lines = [line.split() for line in file.content[station.end() :].decode(errors="replace").splitlines()]
    bad = {n: f"it has not {WIDTH} cells" for n, line in enumerate(lines, 3) if len(line) not in (0, WIDTH)}
    require_few(bad, len(lines), "It starts as a SURFRAD file, but does not go on as one.")
    cells = pd.DataFrame([line if len(line) == WIDTH else [None] * WIDTH for line in lines], columns=range(WIDTH))
    columns = {name: cells[position] for position, name in TIME.items()}
    columns |= {name: cells[position].mask(cells[position + 1] == "1") for position, (name, _) in FIELDS.items()}
    table = Table.of(pa.table({name: pa.array(each, pa.string()) for name, each in columns.items()}), first_line=3)
    time = Time(column=tuple(TIME.values()), zone="UTC", marks="end")
    known = {name: (name, unit) for name, unit in FIELDS.values()}
    return Layout(
        table.without(bad), time, present(table, known), place=place(station[1], f"-{station[2]}", station[3])
    )
