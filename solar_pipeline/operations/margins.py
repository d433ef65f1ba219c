"""A year of a table with the edges of its neighbours, for work that looks across New Year."""

import pandas as pd

from solar_pipeline.core.sites import Site
from solar_pipeline.lake import Lake, Part, stack
from solar_pipeline.lake.fingerprints import content_digest


def year_and_margins(table: str, ahead: pd.Timedelta, lake: Lake, site: Site, year: int) -> list[str | None]:
    """What identifies a year and its margins. The newest year grows every night, so only its start counts."""
    digests = [lake.digest(Part(table, site.name, year + offset)) for offset in (-1, 0, 1, 2)]
    if digests[2] and not digests[3]:
        margin = [("time", "<", site.year_span(year)[1] + ahead)]
        digests[2] = content_digest(lake.read(Part(table, site.name, year + 1), filters=margin))
    return digests[:3]


def with_margins(
    lake: Lake, site: Site, table: str, year: int, margins: tuple[pd.Timedelta, pd.Timedelta]
) -> pd.DataFrame:
    """The year's rows, and those within `margins` before and after it."""
    start, end = site.year_span(year)
    parts = (Part(table, site.name, year + offset) for offset in (-1, 0, 1))
    return stack(_between(lake, part, start - margins[0], end + margins[1]) for part in parts)


def _between(lake: Lake, part: Part, start: pd.Timestamp, end: pd.Timestamp) -> pd.DataFrame:
    """Filtering copies every row, so a part that lies wholly between the two is read as it is."""
    footer = lake.footer(part)
    if footer and all(time and start <= pd.Timestamp(time) < end for time in (footer.first, footer.last)):
        return lake.read(part)
    return lake.read(part, filters=[("time", ">=", start), ("time", "<", end)])
