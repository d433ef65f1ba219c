"""Raw observations become validated, hourly and daily ones, a year at a time."""

import gc
import logging
from functools import partial

import pandas as pd

from solar_pipeline.aggregation.daily import daily
from solar_pipeline.aggregation.hourly import hourly
from solar_pipeline.aggregation.quarter_hours import quarter_hours
from solar_pipeline.core.sites import Site
from solar_pipeline.lake import Lake, Part, stack
from solar_pipeline.lake.fingerprints import VALIDATORS, content_digest
from solar_pipeline.lake.stage import PLACE, stage
from solar_pipeline.quality.flags import PATIENCE
from solar_pipeline.quality.timeline import DAILY
from solar_pipeline.quality.validation import plant_sizes, validate

log = logging.getLogger(__name__)

LOOK_BACK = pd.Timedelta(days=366)  # a clock is judged against its last two changes of season
LOOK_AHEAD = pd.Timedelta(seconds=PATIENCE)
LARGE = 100_000  # rows; beyond this, the cycles that hold a year's arrays must go before the next year is read
SEAM = pd.Timedelta(days=2)  # no hour depends on readings further away


def _year_and_margins(table: str, ahead: pd.Timedelta, lake: Lake, site: Site, year: int) -> list[str | None]:
    """What identifies a year and its margins. The newest year grows every night, so only its start counts."""
    digests = [lake.digest(Part(table, site.name, year + offset)) for offset in (-1, 0, 1, 2)]
    if digests[2] and not digests[3]:
        margin = [("time", "<", site.year_span(year)[1] + ahead)]
        digests[2] = content_digest(lake.read(Part(table, site.name, year + 1), filters=margin))
    return digests[:3]


def _first_year(lake: Lake, site: Site, year: int) -> Part | None:
    """The site's first raw observations, if no capacity tells the plant's unit and `LOOK_BACK` does not reach them."""
    parts = [part for part in lake.parts("raw_observations", site.name) if int(part.key) < year - 1]
    if site.plant.capacity_kw or not parts:
        return None
    footer = lake.footer(parts[0])
    return parts[0] if footer is None or "ac_power" in footer.columns else None


def _raw_rows(lake: Lake, site: Site, year: int) -> list[str | None]:
    """What identifies the raw observations by which a year is validated."""
    first = _first_year(lake, site, year)
    return [*_year_and_margins("raw_observations", LOOK_AHEAD, lake, site, year), lake.digest(first) if first else None]


@stage(
    by="year",
    version=4,
    inputs=("raw_observations", "landed_files"),
    also_writes=("quality_findings", "quality_checks"),
    settings=(*PLACE, "altitude", "plant", "exclude", "sources"),
    libraries=VALIDATORS,
    reads=_raw_rows,
)
def validated_observations(lake: Lake, site: Site, year: int) -> tuple[pd.DataFrame, ...]:
    """The raw values, with a flag on each that failed a check. Later stages use only what passed."""
    if lake.digest(Part("raw_observations", site.name, year)) is None:
        return ()
    log.info("%s: validating %d", site.name, year)
    files = lake.read(Part("landed_files", site.name), ["file", "zone"]).dropna()
    zones = {row["file"]: row["zone"] for row in files.to_dict("records")}
    first = _first_year(lake, site, year)
    first_kw = plant_sizes(site, lake.read(first), int(first.key)) if first else {}
    raw = _with_margins(lake, site, "raw_observations", year, (LOOK_BACK, LOOK_AHEAD))
    result = validate(site, raw, year, zones, first_kw)
    if len(result.readings) > LARGE:
        gc.collect()
    return result


@stage(
    by="year",
    version=2,
    inputs=("validated_observations",),
    also_writes=("quarter_hour_observations",),
    settings=PLACE,
    reads=partial(_year_and_margins, "validated_observations", SEAM),
)
def hourly_observations(lake: Lake, site: Site, year: int) -> tuple[pd.DataFrame, ...]:
    """Hours of the site's clock, and quarter-hours where the readings are that fine.

    A blank night is zero; a blank in daylight stays missing.
    """
    readings = _with_margins(lake, site, "validated_observations", year, (SEAM, SEAM))
    if readings.empty:
        return ()
    return _of_year(site, hourly(site, readings), year), _of_year(site, quarter_hours(site, readings), year)


@stage(by="year", version=1, inputs=("hourly_observations", "validated_observations"), settings=PLACE)
def daily_observations(lake: Lake, site: Site, year: int) -> pd.DataFrame:
    """Days of the site's calendar, with insolation and energy where the day is complete."""
    hours, readings = (Part(table, site.name, year) for table in daily_observations.inputs)
    has_daily_rows = len(lake.read(readings, ["duration"], [("duration", ">=", DAILY)]))
    return daily(site, lake.read(hours), lake.read(readings) if has_daily_rows else pd.DataFrame())


def _with_margins(
    lake: Lake, site: Site, table: str, year: int, margins: tuple[pd.Timedelta, pd.Timedelta]
) -> pd.DataFrame:
    start, end = site.year_span(year)
    within = [("time", ">=", start - margins[0]), ("time", "<", end + margins[1])]
    return stack(lake.read(Part(table, site.name, year + offset), filters=within) for offset in (-1, 0, 1))


def _of_year(site: Site, table: pd.DataFrame, year: int) -> pd.DataFrame:
    """The year's rows, without the columns that only its neighbours fill."""
    rows = table[site.local(table["time"]).year == year]
    named = [name for name in rows if rows[name].notna().any() or f"{name}_provisional" in rows]
    return rows[named].reset_index(drop=True)
