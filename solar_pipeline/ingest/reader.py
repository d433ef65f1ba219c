"""The one table reader. What a source says comes first, then what the format knows, then what the headers reveal."""

import re
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from solar_pipeline.errors import ReadError, Unsettled
from solar_pipeline.ingest import clock, counters, time_headers, timeline
from solar_pipeline.ingest.bad_lines import BadLines
from solar_pipeline.ingest.files import File
from solar_pipeline.ingest.formats import recognise
from solar_pipeline.ingest.headers import words
from solar_pipeline.ingest.layout import Layout
from solar_pipeline.ingest.numbers import Numbers
from solar_pipeline.ingest.rows import row_times
from solar_pipeline.ingest.stamps import read_stamps
from solar_pipeline.ingest.table import Table
from solar_pipeline.ingest.values import choose, in_lake_units, is_amount, require_units
from solar_pipeline.sources import ANY_FILE, Column, Forecast, Source, Time

COUNTER_WORDS = "total|life|today|daily|cumul|count|meter|gesamt|tages|zahler"


@dataclass(frozen=True)
class Reading:
    """`rows` have `time`, `duration`, `instant` and the lake's columns, and `issued_at` if they are a forecast.

    `source` describes the file in full, with all that was inferred. `notes` say what was assumed or left out.
    `zone` is the clock that the stamps were read by, unless they state their own offset. `totals` holds the readings
    of lifetime counters, row for row, so that the next file can go on from them. `skipped` are the bad lines.
    """

    format: str
    rows: pd.DataFrame
    source: Source
    place: dict[str, Any]
    unread: list[str]
    notes: list[str]
    zone: str | None
    totals: dict[str, np.ndarray]
    skipped: BadLines


def read(
    file: File, source: Source = ANY_FILE, timezone: str | None = None, capacity_kw: float | None = None
) -> Reading:
    """Read `file` for a site in `timezone`, or raise a `ReadError` that says why not."""
    format_name, layout = recognise(file)
    table = layout.table.where(source.where).hours_as_rows()
    if not len(table):
        raise ReadError("It has no rows.")
    forecast = source.forecast or layout.forecast or _forecast_in_headers(file, table, source)
    time = _time(table, layout, source, forecast, timezone)
    hints = " ".join([file.name, *time.column, *table.below.get(time.column[0], []), "/".join(layout.time.order or "")])
    stamps = read_stamps(table, time.column, source.time.order, hints)
    table, stamps = timeline.without_notes(table, stamps, time.column[0])
    notes: list[str] = []
    if not forecast and time_headers.FORECAST.search(words(file.name)):
        notes.append("Its name speaks of a forecast, but its source has no `forecast`: it was read as measurements.")
    numbers = Numbers(table, source, layout.decimal)
    chosen = choose(numbers, layout, source, notes, by_day=not stamps.has_clock)
    used = {table.header(header) for twins in chosen.values() for column, _ in twins for header in column.headers}
    skipped = file.damaged | table.skipped
    for header in sorted(used):
        skipped |= numbers.bad.get(header, {})
    time = time.model_copy(
        update={"order": stamps.order, "marks": time.marks or ("end" if stamps.has_hour_24 else None)}
    )
    spans, rows = row_times(table, stamps, chosen, timeline.Clocks(time, forecast, timezone), notes, skipped)
    daily = "length" in spans
    columns = {name: _with_counter(name, twins[0][0], twins[0][1][rows], spans) for name, twins in chosen.items()}
    if daily and layout.columns is None and not source.columns:
        require_units(table, columns)
    time = _with_marks(time, columns, daily, notes)
    unread = [header for header in table.headers if header not in {*used, *time.column, *source.where}]
    frame = _intervals(spans, time, columns)
    zone = (time.zone or timezone) if np.isnan(stamps.offset[rows]).any() else None
    del spans, stamps
    totals = {}
    for name, column in columns.items():
        (_, first), *twins = chosen.pop(name)
        parts = (_converted(name, each, values[rows], frame, capacity_kw) for each, values in [(column, first), *twins])
        frame[name] = reduce(np.fmax, parts)
        if column.counter == "lifetime" and is_amount(column) and not forecast:
            totals[name + counters.TOTAL] = in_lake_units(name, column, first[rows], np.ones(1), capacity_kw)
    frame = _as_rows(frame, forecast, timezone or time.zone or "UTC", list(columns))
    extra = {name: columns.pop(name) for name in list(columns) if name in source.extra or name in layout.extra}
    described = source.model_copy(update={"time": time, "forecast": forecast, "columns": columns, "extra": extra})
    return Reading(format_name, frame, described, layout.place, unread, notes, zone, totals, skipped)


def _forecast_in_headers(file: File, table: Table, source: Source) -> Forecast | None:
    """A forecast must not pass for a measurement: it has a column of issue times, or the source says what it is."""
    dates = [header for header in table.headers if time_headers.holds_dates(table, header)]
    issued = [header for header in dates if time_headers.ISSUED.search(words(header))]
    if issued and len(dates) > 1 and issued[0] not in source.time.column:
        return Forecast(issued_column=(issued[0],))
    named = [] if source.columns else [file.name, *table.headers]
    if sign := next((name for name in named if time_headers.FORECAST.search(words(name))), None):
        example = 'such as {issued: "12:00", days_before: 1}; for measurements, list their `columns` instead'
        raise Unsettled(f"{sign!r} speaks of a forecast, but no column says when it was issued.", "forecast", example)
    return None


def _time(table: Table, layout: Layout, source: Source, forecast: Forecast | None, timezone: str | None) -> Time:
    issued = forecast.issued_column if forecast else ()
    by_lead = issued if forecast and forecast.lead_column else ()
    names = source.time.column or layout.time.column or by_lead or time_headers.time_columns(table, issued)
    if not names:
        raise Unsettled("No column holds dates.", "time.column", f"from {', '.join(table.headers[:30])}")
    names = tuple(map(table.header, names))
    if "hour" in table.headers and "value" in table.headers and len(names) == 1:
        names = (*names, "hour")
    stated = {"zone": time_headers.stated_zone(table, names, timezone), "marks": time_headers.stated_marks(names)}
    given = layout.time.model_dump(exclude_none=True) | source.time.model_dump(exclude_none=True)
    try:
        return Time.model_validate(stated | given | {"column": names})
    except ValidationError:
        raise Unsettled(f"Its zone {stated['zone']!r} is unknown.", "time.zone", "such as Europe/Berlin") from None


def _with_counter(name: str, column: Column, values: np.ndarray, spans: pd.DataFrame) -> Column:
    if column.counter or not is_amount(column):
        return column
    is_named = bool(re.search(COUNTER_WORDS, words(column.headers[0])))
    kind = counters.kind_of_counter(values, spans["clock"].to_numpy(), is_named)
    if kind is None:
        doubt = f"{column.headers[0]!r} never falls, so it may be a running total."
        example = f"{{{name}: {{from: {column.headers[0]}, counter: ...}}}}, with daily, lifetime or none"
        raise Unsettled(doubt, "columns", example)
    return column if kind == "none" else column.model_copy(update={"counter": kind})


def _with_marks(time: Time, columns: dict[str, Column], daily: bool, notes: list[str]) -> Time:
    counted = any(column.counter in ("daily", "lifetime") for column in columns.values())
    if time.marks == "instant" and not daily and (counted or any(map(is_amount, columns.values()))):
        if not counted:
            raise Unsettled("Energy belongs to an interval, not to an instant.", "time.marks", "start or end")
        return time.model_copy(update={"marks": "end"})
    if time.marks is None and not daily and not counted:
        notes.append("It does not say what its stamps mark; they were taken as the start of each interval.")
    return time.model_copy(update={"marks": time.marks or ("end" if counted and not daily else "start")})


def _intervals(spans: pd.DataFrame, time: Time, columns: dict[str, Column]) -> pd.DataFrame:
    """`start` and `duration` in seconds, and the `day` on the file's clock in which a daily counter runs."""
    utc, issued = spans["utc"].to_numpy(), spans["issued"].to_numpy()
    daily = "length" in spans
    has_amounts = any(is_amount(each) and each.counter in (None, "none") for each in columns.values())
    duration = spans["length"].to_numpy() if daily else timeline.row_lengths(utc, issued, time, not has_amounts)
    back = duration if time.marks == "end" and not daily else 0
    day = (spans["clock"].to_numpy() - back) // clock.DAY
    instant = time.marks == "instant" and not daily
    return pd.DataFrame(
        {"_issued": issued, "_start": utc - back, "_day": day, "duration": duration, "instant": instant}
    )


def _converted(
    name: str, column: Column, values: np.ndarray, frame: pd.DataFrame, capacity_kw: float | None
) -> np.ndarray:
    duration = frame["duration"].to_numpy()
    if column.counter in ("daily", "lifetime"):
        periods = frame["_issued"].to_numpy() + (frame["_day"].to_numpy() if column.counter == "daily" else 0)
        values = counters.amounts(
            values, frame["_start"].to_numpy() + duration, duration, periods, column.counter == "daily"
        )
    return in_lake_units(name, column, values, duration / clock.HOUR, capacity_kw)


def _as_rows(frame: pd.DataFrame, forecast: Forecast | None, zone: str, names: list[str]) -> pd.DataFrame:
    starts = frame["_start"].to_numpy()
    rows = frame.drop(columns=["_issued", "_start", "_day"])
    rows.insert(0, "time", clock.as_times(starts).tz_localize("UTC"))
    if forecast:
        issued = (
            frame["_issued"].to_numpy() if forecast.issued is None else timeline.issued_by_rule(starts, forecast, zone)
        )
        rows.insert(0, "issued_at", clock.as_times(issued + forecast.delay_hours * clock.HOUR).tz_localize("UTC"))
        return rows.dropna(subset=names, how="all", ignore_index=True)
    return rows
