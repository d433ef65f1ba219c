"""Read a file that a test has just made up."""

import pandas as pd

from solar_pipeline.core.sources import Source
from solar_pipeline.ingest.files import File
from solar_pipeline.ingest.reader import read


def reading(content, timezone="UTC", name="export.csv", capacity_kw=None, **source):
    source = Source.model_validate({"files": "*"} | source)
    content = content.encode() if isinstance(content, str) else content
    return read(File(name, content, source.sheet), source, timezone, capacity_kw)


def rows(content, timezone="UTC", **source):
    return reading(content, timezone, **source).rows


def utc(*times):
    return [pd.Timestamp(time, tz="UTC") for time in times]


def series(header, values, start="2024-06-01 10:00", step="1h"):
    times = pd.date_range(start, periods=len(values), freq=step)
    return f"Time,{header}\n" + "".join(f"{time},{value}\n" for time, value in zip(times, values, strict=True))
