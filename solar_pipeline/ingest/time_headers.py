"""Which columns tell the time, and what their headers say of its zone and meaning."""

import re

import numpy as np
import pandas as pd

from solar_pipeline.core.sources import ANY_FILE, Marks, offset_name
from solar_pipeline.ingest.dates import STAMP, looks_like_stamp, parse_clock, zone_offset
from solar_pipeline.ingest.headers import stated_unit, words
from solar_pipeline.ingest.numbers import Numbers
from solar_pipeline.ingest.stamps import DAY_OF_YEAR, iso_seconds
from solar_pipeline.ingest.table import Table

PARTS = ["year|yr|yyyy|jahr|ano|annee|년", "month|mo|mon|monat|mes|mois|월", "day|dy|dd|tag|dia|jour|일"]
PARTS += ["hour|hr|hh|stunde|hora|heure|시", "minute|min|minuto|분", "second|sec"]
LENGTH = r"(?:periode?|interval+|duration|dauer)(?: length)?(?: in)? ?(s|sec|seconds|min|minutes|h|hours)?"
ZONE_NAME = r"(?:Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific|US)(?:/[A-Za-z_]+(?:-[A-Za-z]+)*)+"
ZONE_WORDS = r"time ?zone|zeitzone|tz\b"
TIME_WORDS = (
    r"time|date|\bts\b|epoch|unix|\butc\b|zeit|datum|\bhora\b|heure|\bdata\b|fecha|hour|period|stamp|시간|시각|时间"
)


def time_columns(table: Table, other_than: tuple[str, ...] = ()) -> tuple[str, ...]:
    """The column of dates and that of clock times, or the columns named after a date's parts.

    Times that say they are in UTC come before local ones, which daylight saving makes ambiguous.
    """
    headers = [header for header in table.headers if header not in other_than]
    local = _time_columns(table, headers)
    in_utc = _time_columns(table, [h for h in headers if _is_in_utc(table, h, local)])
    has_times = len(in_utc) > 1 or (in_utc and _has_clock(table, in_utc[0]) and _variety(table, in_utc[0]) > 1)
    is_by_day = len(local) == 1 and not _has_clock(table, local[0])
    return in_utc if has_times and not is_by_day else local


def _is_in_utc(table: Table, header: str, local: tuple[str, ...]) -> bool:
    """Whether its header says so, or its stamps have an offset and the minutes and seconds of the `local` ones."""
    if re.search(r"\b(utc|gmt)\b(?! \d| offset)", words(header)):
        return True
    stamps = (re.match(STAMP, table.first(name)) for name in (header, *local[-1:]))
    clocks = [found for stamp in stamps if stamp and (found := parse_clock(stamp["clock"]))]
    return len(clocks) == 2 and not np.isnan(clocks[0][1]) and (clocks[0][0] - clocks[1][0]) % 900 == 0


def value_headers(table: Table) -> list[str]:
    """The headers over numbers that are no part of a time."""
    times = time_columns(table)
    return [h for h in table.headers if h not in times and table.holds_numbers(h) and not holds_dates(table, h)]


def _time_columns(table: Table, headers: list[str]) -> tuple[str, ...]:
    parts = [next((h for h in headers if re.fullmatch(names, words(h)) and "%" not in h), "") for names in PARTS]
    dates = [h for h in headers if holds_dates(table, h)]
    clocks = [h for h in headers if h not in dates and _holds_clock(table, h)]
    clocks.sort(key=lambda header: (table.first(header).replace(".", "").isdigit(), -_variety(table, header)))
    clock = [part for part in parts[3:] if part] if parts[3] and (parts[4] or not clocks) else clocks[:1]
    clock += [header for header in headers if table.first(header).upper() in ("AM", "PM")][: bool(clock)]
    if dates:
        date = max((h for h in dates if _has_clock(table, h)), key=lambda h: _variety(table, h), default=None)
        if date or (clock and _is_time_of_something(table, dates[0], clock[0])):
            return (date or dates[0],)
        return (dates[0], *clock)
    day_of_year = [h for h in headers if DAY_OF_YEAR.fullmatch(h)]
    if parts[0] and (all(parts[1:3]) or day_of_year):
        return (*(parts[:3] if all(parts[1:3]) else [parts[0], day_of_year[0]]), *clock)
    return ()


def holds_dates(table: Table, header: str) -> bool:
    """A bare number counts only in the first column, or under a header that speaks of time."""
    cell = next(filter(looks_like_stamp, table.sample(header)), "")
    if re.fullmatch(r"[\d.,]*", cell) and cell.count(".") < 2:
        is_first = header == table.headers[0] and len(cell) > 7
        return len(cell.removesuffix(".0")) > 4 and (is_first or bool(re.search(TIME_WORDS, words(header))))
    return True


def _variety(table: Table, header: str) -> int:
    """Distinct cells among the first. A stamp has more than a sunrise or a date of commissioning."""
    return len(table.column(header).slice(0, 50).drop_null().unique())


def _is_time_of_something(table: Table, date: str, clock: str) -> bool:
    """With one row a day, a clock time that varies is that of a peak or a sunrise, and no part of the stamp."""
    return _variety(table, date) == min(len(table), 50) > 2 and _variety(table, clock) > 1


def _has_clock(table: Table, header: str) -> bool:
    cells = [str(cell).strip() for cell in table.column(header).slice(0, 50).drop_null()]
    stamps = [re.match(STAMP, cell) for cell in cells]
    counted = not any(stamps) and any(len(cell) > 7 for cell in cells)
    return counted or any(stamp and (parse_clock(stamp["clock"]) or [0])[0] for stamp in stamps)


def _holds_clock(table: Table, header: str) -> bool:
    cell = next(filter(parse_clock, table.sample(header)), "")
    named = re.search(TIME_WORDS, words(header)) or zone_offset(header) is not None
    is_number = re.fullmatch(r"[\d.,]*", cell)
    return bool(
        parse_clock(cell)
        and (named if is_number else ":" in cell or named)
        and not (is_number and stated_unit(table, header))
    )


def stated_zone(table: Table, names: tuple[str, ...], site_zone: str | None) -> str | None:
    """A zone in the time columns' headers, as in `Date Time, GMT-05:00`, or on a `Time zone` line or column.

    Portals name a zone by its standard offset all year, so one of the site's own offsets there means the site's zone.
    A zone's name comes before an offset beside it, which is that of the day of the export.
    """
    text = " ".join(cell for name in names for cell in (name, *table.below.get(name, [])))
    text = re.sub(r"(?i)(UTC|GMT) ?([-+−–]) ?", lambda found: found[1] + ("+" if found[2] == "+" else "-"), text)
    if named := re.search(ZONE_NAME, text):
        return named[0]
    if unsigned := re.search(r"(?i)(UTC|GMT)[ _]?\d+", text):
        return unsigned[0]
    if re.search(r"\b[A-Z]{2,3}[TZ] ?/ ?[A-Z]{2,3}[TZ]\b", text):  # EST/EDT: a clock that changes, as the site's does
        return None
    for found in re.findall(r"(?:UTC|GMT)[-+][\d:]+|[-+]\d\d:?\d\d|[a-z]+", text, re.IGNORECASE):
        if len(found) > 1 and (offset := zone_offset(found)) is not None and found.lower() not in ("cet", "mez"):
            return offset_name(offset)
    columns = [header for header in table.headers if re.fullmatch(ZONE_WORDS, words(header))]
    columns += [h for h in table.headers if words(h) == "utc offset" and zone_offset(table.first(h)) is not None]
    stated = table.first(columns[0]) if columns else table.stated(ZONE_WORDS)
    if named := re.search(ZONE_NAME, stated or _titles(table)):
        return named[0]
    if not stated and re.search(
        r"(?i)\btime(s|stamps?)?( are| is)?( in|:)? \(?UTC\b(?! ?[-+])(?!.*\d:\d\d)", _titles(table)
    ):
        return "UTC"
    if site_zone and stated and (offset := zone_offset(stated)) is not None:
        own = pd.date_range("2024-01-01", periods=2, freq="6MS", tz=site_zone)
        return None if offset in [each.utcoffset().total_seconds() for each in own] else offset_name(offset)
    return stated or None


def _titles(table: Table) -> str:
    return "\n".join(" ".join(row) for row in table.above)


def stated_marks(table: Table, names: tuple[str, ...]) -> Marks | None:
    """What the time columns' headers say, or else a title. One that goes on with a date gives the file's period."""
    label = words(" ".join(names))
    if re.search(r"\bend(ing|e)?\b|^(?!.*(from|von)).*\b(to|bis|until)$", label):
        return "end"
    if re.search("start|begin", label):
        return "start"
    text = "\n".join([_titles(table), *table.below.get(names[0], [])])
    step, edge = "(?:period|interval|hour)", "(end|start|begin)(?:n?ing)?"
    found = re.search(
        rf"(?i)\b(?:{edge} of (?:the |each )?{step}|{step}[-_ ]{edge})\b(?![^\w\n)]*(?:date|\w* ?\d))", text
    )
    return None if not found else "end" if (found[1] or found[2]).lower() == "end" else "start"


def stated_lengths(table: Table) -> tuple[str, np.ndarray] | None:
    """The column that gives each row's length, as `Period [s]` or as `PT15M`, and those lengths in seconds."""
    for header in table.headers:
        if found := re.fullmatch(LENGTH, words(" ".join([header, *table.below.get(header, [])]))):
            if table.first(header).startswith("PT"):
                return header, iso_seconds(table.text(header).combine_chunks())
            if found[1]:
                return header, Numbers(table, ANY_FILE)(header) * {"s": 1, "m": 60, "h": 3600}[found[1][0]]
    return None
