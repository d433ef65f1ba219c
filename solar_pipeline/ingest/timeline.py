"""When each row of a table applies and, in a forecast, when it was issued."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from solar_pipeline.errors import ReadError, Unsettled
from solar_pipeline.ingest import clock
from solar_pipeline.ingest.delimited import second_header
from solar_pipeline.ingest.headers import offset_name
from solar_pipeline.ingest.stamps import DAY, Stamps
from solar_pipeline.ingest.table import Table
from solar_pipeline.sources import Forecast, Time

TYPICAL_YEAR = "It is a typical year, pieced together from different years. A typical-year file holds no history."


@dataclass(frozen=True)
class Clocks:
    """The file's way of telling time, and the zone of the site's own days."""

    time: Time
    site_zone: str | None


def stamped_rows(table: Table, stamps: Stamps, names: tuple[str, ...], valued: np.ndarray) -> np.ndarray:
    """The rows with a stamp, oldest first. Others may be notes or totals, but not readings."""
    known = ~np.isnan(stamps.clock)
    rows = np.flatnonzero(known)
    others = np.flatnonzero(~known)
    if len(others):
        worded = others[table.column(names[0]).take(others).is_valid().to_numpy()]
        if (row := second_header(table, worded[:1000], table.header(names[0]))) is not None:
            raise ReadError(f"Line {table.lines[row]} starts a second table with other columns. Give it its own file.")
    for row in others[valued[others]]:
        text = " ".join(str(table.column(name)[row].as_py() or "") for name in names).strip()
        if not len(rows) or text[:1].isdigit() or (row < rows[-1] and (not text or any(map(str.isdigit, text)))):
            order = f" in the order {stamps.order}" if stamps.order else ""
            raise ReadError(f"Line {table.lines[row]}: {text[:40]!r} is not a date and time{order}. Correct it.")
    if not len(rows):
        raise ReadError(f"{names[0]!r} holds no dates.")
    _refuse_typical_year(stamps.clock[rows])
    steps = np.diff(stamps.clock[rows])
    return rows[::-1] if (steps < 0).sum() > (steps > 0).sum() else rows


def _refuse_typical_year(seconds: np.ndarray) -> None:
    if len(seconds) in (8760, 8784) and np.ptp(seconds) > 2 * 366 * DAY:
        days = clock.as_times(np.unique(seconds[seconds % DAY == 12 * 3600 + seconds[0] % 3600]))
        if len(set(days.strftime("%m%d"))) == len(days) >= 365:
            raise ReadError(TYPICAL_YEAR)


def between_readings(seconds: np.ndarray, valued: np.ndarray) -> np.ndarray:
    """Blank rows that another channel, such as a battery's, put between readings. A blank night is not among them."""
    gaps = np.diff(np.r_[seconds[0], seconds[valued], seconds[-1]])
    return ~valued & (gaps[np.cumsum(valued)] < np.fmax(3 * clock.HOUR, 1.5 * clock.usual_gap(gaps[1:-1])))


def is_daily(seconds: np.ndarray, stamps: Stamps, time: Time) -> bool:
    gap = time.step_minutes * 60 if time.step_minutes else clock.usual_gap(np.diff(np.sort(seconds)))
    if gap > 1.5 * DAY and len(seconds) > 2:
        raise ReadError(f"Its rows are {gap / DAY:.0f} days apart. Export daily or finer values.")
    return gap > 0.9 * DAY or not stamps.has_clock


def in_utc(stamps: Stamps, rows: np.ndarray, clocks: Clocks) -> np.ndarray:
    """An offset in the stamp comes first, then the source's or the format's zone, then the site's."""
    utc = stamps.clock[rows] - stamps.offset[rows]
    if (bare := np.isnan(utc)).any():
        zone = clocks.time.zone or clocks.site_zone
        if zone is None:
            raise Unsettled("Its times have no zone.", "time.zone", "a name such as Europe/Berlin, or UTC-05:00")
        utc[bare] = clock.to_utc(stamps.clock[rows][bare], zone, clocks.time.marks == "end")
    return utc


def skipped_hour(seconds: float, line: int, zone: str) -> Unsettled:
    when = clock.as_times(np.array([seconds]))[0]
    winter = offset_name((when - pd.Timedelta(days=2)).tz_localize(zone).utcoffset().total_seconds())
    doubt = f"Line {line} has a reading at {when}, which clocks in {zone} skipped: the file ignores daylight saving."
    return Unsettled(doubt, "time.zone", f"{winter} for standard time all year, or UTC")


def site_days(stamps: Stamps, rows: np.ndarray, clocks: Clocks) -> tuple[np.ndarray, np.ndarray]:
    """The start and length of the site's day that each daily row is about."""
    zone = clocks.site_zone or clocks.time.zone or "UTC"
    local = stamps.clock[rows]
    if (local % DAY).any() and not np.isnan(stamps.offset[rows]).any():
        local = clock.local_clock(local - stamps.offset[rows], zone)
    ends_the_day = clocks.time.marks == "end" and stamps.has_clock
    midnight = (local - (DAY / 2 if ends_the_day else 0)) // DAY * DAY
    start = clock.first_moment(midnight, zone)
    return start, clock.first_moment(midnight + DAY, zone) - start


def row_lengths(utc: np.ndarray, series: np.ndarray, time: Time) -> np.ndarray:
    """Seconds that each of the sorted rows lasts. Each of `series` is one issue of a forecast."""
    if time.step_minutes:
        return np.full(len(utc), time.step_minutes * 60)
    gaps = np.where(np.diff(series) == 0, np.diff(utc), np.nan)
    if np.isnan(gaps).all():
        gaps = np.full(len(gaps), clock.usual_gap(np.diff(np.sort(utc))))
    if np.isnan(gaps).all():
        raise Unsettled("One row does not show how long it lasts.", "time.step_minutes", "60 for an hour")
    return clock.durations(gaps, time.marks == "end")


def issued_by_rule(starts: np.ndarray, rule: Forecast, zone: str) -> np.ndarray:
    """`rule.issued` on the site's clock, `days_before` the day or month in which each row starts."""
    assert rule.issued is not None
    local = clock.local_clock(starts, zone).astype("datetime64[s]")
    first = local.astype("datetime64[M]" if rule.covers == "month" else "datetime64[D]").astype("datetime64[s]")
    time_of_day = rule.issued.hour * 3600 + rule.issued.minute * 60
    return clock.first_moment(first.astype(float) - rule.days_before * DAY + time_of_day, zone)
