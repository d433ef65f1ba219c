"""Onset's HOBO loggers, exported by HOBOware or HOBOlink. Headers name each sensor, its unit and its serial number."""

import re

from solar_pipeline.core.sources import Time
from solar_pipeline.ingest.files import File
from solar_pipeline.ingest.headers import named_quantities
from solar_pipeline.ingest.layout import Layout


def hoboware(file: File) -> Layout | None:
    """The time's header holds the offset, which stays the same all year. The order of dates is the user's choice."""
    headers = "\n".join(file.table.headers)
    is_own = re.search(r"LGR S/N|^(#|Anz\.)\n.*(\n.*)?, GMT[-+]\d\d:\d\d", headers, re.IGNORECASE)
    return _layout(file) if is_own else None


def hobolink(file: File) -> Layout | None:
    return _layout(file) if re.search(r"\([^()]+ \d{5,}:\d{5,}", " ".join(file.table.headers)) else None


def _layout(file: File) -> Layout:
    return Layout(
        file.table,
        Time(marks="instant"),
        named_quantities(file.table),
        decimal="." if file.table.delimiter == "," else None,
    )
