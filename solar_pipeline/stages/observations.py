"""Raw observations become validated, hourly and daily ones, a year at a time."""

import gc
import logging

import pandas as pd

from solar_pipeline.aggregation.daily import daily
from solar_pipeline.aggregation.hourly import hourly
from solar_pipeline.lake import Lake, Part, fingerprint
from solar_pipeline.lake.tables import content_digest
from solar_pipeline.quality.flags import PATIENCE
from solar_pipeline.quality.timeline import DAILY
from solar_pipeline.quality.validation import validate
from solar_pipeline.sites import Site

log = logging.getLogger(__name__)

LOOK_BACK = pd.Timedelta(days=366)  # a clock is judged against its last two changes of season
LOOK_AHEAD = pd.Timedelta(seconds=PATIENCE)
LARGE = 100_000  # rows; beyond this, the cycles that hold a year's arrays must go before the next year is read
SEAM = pd.Timedelta(days=2)  # no hour depends on readings further away


def validated_observations(lake: Lake, site: Site, year: int) -> None:
    """Refresh the year's flagged readings, with its `quality_findings` and `quality_checks`."""
    source = "raw_observations"
    tables = ("validated_observations", "quality_findings", "quality_checks")
    parts = [Part(table, site.name, year) for table in tables]
    if lake.digest(Part(source, site.name, year)) is None:
        for part in parts:
            lake.remove(part)
        return
    inputs = fingerprint(
        _settings(site), site.plant, site.exclude, site.sources, _inputs(lake, site, source, year, LOOK_AHEAD)
    )
    if all(lake.is_current(part, inputs) for part in parts):
        return
    log.info("%s: validating %d", site.name, year)
    files = lake.read(Part("landed_files", site.name), ["file", "zone"]).dropna()
    zones = {row["file"]: row["zone"] for row in files.to_dict("records")}
    result = validate(site, _with_margins(lake, site, source, year, (LOOK_BACK, LOOK_AHEAD)), year, zones)
    for part, frame in zip(parts, result, strict=True):
        lake.write(part, frame, inputs)
    if len(result.readings) > LARGE:
        gc.collect()


def hourly_observations(lake: Lake, site: Site, year: int) -> None:
    source = "validated_observations"

    def build() -> pd.DataFrame:
        readings = _with_margins(lake, site, source, year, (SEAM, SEAM))
        return readings if readings.empty else _of_year(site, hourly(site, readings), year)

    inputs = fingerprint(_settings(site), _inputs(lake, site, source, year, SEAM))
    lake.refresh(Part("hourly_observations", site.name, year), inputs, build)


def daily_observations(lake: Lake, site: Site, year: int) -> None:
    hours, readings = (Part(table, site.name, year) for table in ("hourly_observations", "validated_observations"))

    def build() -> pd.DataFrame:
        has_daily_rows = len(lake.read(readings, ["duration"], [("duration", ">=", DAILY)]))
        return daily(site, lake.read(hours), lake.read(readings) if has_daily_rows else pd.DataFrame())

    inputs = fingerprint(_settings(site), lake.digest(hours), lake.digest(readings))
    lake.refresh(Part("daily_observations", site.name, year), inputs, build)


def _settings(site: Site) -> tuple[float, float, str]:
    return site.latitude, site.longitude, site.timezone


def _inputs(lake: Lake, site: Site, table: str, year: int, ahead: pd.Timedelta) -> list[str | None]:
    """What identifies a year and its margins. The newest year grows every night, so only its start counts."""
    digests = [lake.digest(Part(table, site.name, year + offset)) for offset in (-1, 0, 1, 2)]
    if digests[2] and not digests[3]:
        margin = [("time", "<", site.year_span(year)[1] + ahead)]
        digests[2] = content_digest(lake.read(Part(table, site.name, year + 1), filters=margin))
    return digests[:3]


def _with_margins(
    lake: Lake, site: Site, table: str, year: int, margins: tuple[pd.Timedelta, pd.Timedelta]
) -> pd.DataFrame:
    start, end = site.year_span(year)
    within = [("time", ">=", start - margins[0]), ("time", "<", end + margins[1])]
    frames = [lake.read(Part(table, site.name, year + offset), filters=within) for offset in (-1, 0, 1)]
    frames = [frame for frame in frames if len(frame)]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()


def _of_year(site: Site, table: pd.DataFrame, year: int) -> pd.DataFrame:
    """The year's rows, without the columns that only its neighbours fill."""
    rows = table[site.local(table["time"]).year == year]
    named = [name for name in rows if rows[name].notna().any() or f"{name}_provisional" in rows]
    return rows[named].reset_index(drop=True)
