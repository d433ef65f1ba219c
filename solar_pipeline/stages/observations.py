"""Validated observations become hourly and daily ones, a year at a time."""

from functools import partial

import pandas as pd

from solar_pipeline.aggregation.daily import daily
from solar_pipeline.aggregation.hourly import hourly
from solar_pipeline.aggregation.quarter_hours import quarter_hours
from solar_pipeline.core.sites import Site
from solar_pipeline.lake import Lake, Part
from solar_pipeline.lake.stage import PLACE, stage
from solar_pipeline.operations.margins import with_margins, year_and_margins
from solar_pipeline.quality.timeline import DAILY

SEAM = pd.Timedelta(days=2)  # no hour depends on readings further away


@stage(
    by="year",
    version=2,
    inputs=("validated_observations",),
    also_writes=("quarter_hour_observations",),
    settings=PLACE,
    reads=partial(year_and_margins, "validated_observations", SEAM),
)
def hourly_observations(lake: Lake, site: Site, year: int) -> tuple[pd.DataFrame, ...]:
    """Hours of the site's clock, and quarter-hours where the readings are that fine.

    A blank night is zero; a blank in daylight stays missing.
    """
    readings = with_margins(lake, site, "validated_observations", year, (SEAM, SEAM))
    if readings.empty:
        return ()
    return _of_year(site, hourly(site, readings), year), _of_year(site, quarter_hours(site, readings), year)


@stage(by="year", version=1, inputs=("hourly_observations", "validated_observations"), settings=PLACE)
def daily_observations(lake: Lake, site: Site, year: int) -> pd.DataFrame:
    """Days of the site's calendar, with insolation and energy where the day is complete."""
    hours, readings = (Part(table, site.name, year) for table in daily_observations.inputs)
    has_daily_rows = len(lake.read(readings, ["duration"], [("duration", ">=", DAILY)]))
    return daily(site, lake.read(hours), lake.read(readings) if has_daily_rows else pd.DataFrame())


def _of_year(site: Site, table: pd.DataFrame, year: int) -> pd.DataFrame:
    """The year's rows, without the columns that only its neighbours fill."""
    rows = table[site.local(table["time"]).year == year]
    named = [name for name in rows if rows[name].notna().any() or f"{name}_provisional" in rows]
    return rows[named].reset_index(drop=True)
