"""The lake's own column names and units, as `inspect --hourly` prints them and fetched forecasts are kept."""

import re

from solar_pipeline.core.schema import QUANTITIES
from solar_pipeline.core.sources import Forecast, Time
from solar_pipeline.ingest.files import File
from solar_pipeline.ingest.layout import Layout, present


def own_columns(file: File) -> Layout | None:
    """`time` starts each interval, and says that it is UTC. With `issued_at`, the rows are a forecast."""
    table = file.table
    if not {"time"} < set(table.headers) <= {"issued_at", "time", *QUANTITIES}:
        return None
    if not re.search(r"(Z|\+00:?00)$", table.first("time")):
        return None
    columns = present(table, {name: (name, quantity.unit) for name, quantity in QUANTITIES.items()})
    forecast = Forecast(issued_column=("issued_at",)) if "issued_at" in table.headers else None
    time = Time(column=("time",), marks="start", step_minutes=60 if len(table) == 1 else None)
    return Layout(table, time, columns, forecast=forecast)
