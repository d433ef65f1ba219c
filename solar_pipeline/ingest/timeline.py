"""When each row of a table applies."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from solar_pipeline.core.errors import ReadError, Unsettled
from solar_pipeline.core.sources import Forecast, Time, offset_name
from solar_pipeline.ingest import clock
from solar_pipeline.ingest.bad_lines import BadLines, require_few
from solar_pipeline.ingest.clock import DAY
from solar_pipeline.ingest.stamps import Stamps
from solar_pipeline.ingest.table import Table

TYPICAL_YEAR = "It is a typical year, pieced together from different years. A typical-year file holds no history."


@dataclass(frozen=True)
class Clocks:
    """The file's way of telling time, and the zone of the site's own days."""

    time: Time
    forecast: Forecast | None
    site_zone: str | None

    @property
    def zone(self) -> str:
        """The source's or the format's zone, else the site's."""
        if zone := self.time.zone or self.site_zone:
            return zone
        raise Unsettled("Its times have no zone.", "time.zone", "a name such as Europe/Berlin, or UTC-05:00")


def bad_stamps(table: Table, stamps: Stamps, names: tuple[str, ...], valued: np.ndarray) -> BadLines:
    """The lines whose stamp cannot be read, but for blank ones. `valued` marks the rows that hold a value."""
    rows = np.flatnonzero(np.isnan(stamps.clock))
    unstamped = table.take(rows)
    cells = zip(*(unstamped.text(name).fill_null("").to_pylist() for name in names), strict=True)
    order = f" in the order {stamps.order}" if stamps.order else ""
    bad = {
        line: f"{text[:40]!r} is not a date and time{order}"
        for line, text, has_values in zip(unstamped.lines.tolist(), map(" ".join, cells), valued[rows], strict=True)
        if has_values or text.strip()
    }
    lost = {line: bad[line] for line in unstamped.lines[valued[rows]].tolist()}
    require_few(lost, int(valued.sum()), "Correct it, or set `time.order` or `time.column`.")
    return bad


def oldest_first(stamps: Stamps, rows: np.ndarray) -> np.ndarray:
    """`rows` as written, or reversed in a file that has the newest first."""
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
    if gap > 1.5 * DAY and len(seconds) > 2 and np.diff(np.unique(seconds)).min() > 1.5 * DAY:
        raise ReadError(f"Its rows are {gap / DAY:.0f} days apart. Export daily or finer values.")
    return gap > 0.9 * DAY or not stamps.has_clock


def in_utc(stamps: Stamps, rows: np.ndarray, clocks: Clocks) -> np.ndarray:
    """An offset in the stamp comes before any zone. NaN in an hour that the zone skipped."""
    utc = stamps.clock[rows] - stamps.offset[rows]
    if (bare := np.isnan(utc)).any():
        utc[bare] = clock.to_utc(stamps.clock[rows][bare], clocks.zone, clocks.time.marks == "end")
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


def spans_whole_days(seconds: np.ndarray) -> bool:
    """Whether stamps run from one step after a midnight to a midnight, as those that end their intervals do."""
    first, last = np.nanmin(seconds, initial=np.inf), np.nanmax(seconds, initial=0)
    if last % DAY or last - first < DAY / 2:
        return False
    return bool(first % DAY == clock.usual_gap(np.diff(np.unique(seconds))))


def row_lengths(utc: np.ndarray, series: np.ndarray, time: Time, may_hold: bool, stated: np.ndarray) -> np.ndarray:
    """Seconds that each of the sorted rows lasts. Each of `series` is one issue of a forecast, or one device.

    A length that the file has `stated` (else NaN) is believed, as far as the neighbouring row.
    """
    if time.step_minutes:
        return np.full(len(utc), time.step_minutes * 60)
    gaps = np.where(np.diff(series) == 0, np.diff(utc), np.nan)
    is_stated = stated > 0
    stated = np.fmin(stated, np.r_[np.nan, gaps] if time.marks == "end" else np.r_[gaps, np.nan])
    if is_stated.all():
        return stated
    if np.isnan(gaps).all():
        gaps = np.full(len(gaps), clock.usual_gap(np.diff(np.sort(utc))))
    if np.isnan(gaps).all():
        raise Unsettled("One row does not show how long it lasts.", "time.step_minutes", "60 for an hour")
    return np.where(is_stated, stated, clock.durations(gaps, time.marks == "end", may_hold))
