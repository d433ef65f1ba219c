"""Which rows of a table are readings, in order of issue and time, each once."""

import numpy as np
import pandas as pd

from solar_pipeline.errors import ReadError
from solar_pipeline.ingest import timeline
from solar_pipeline.ingest.bad_lines import BadLines, require_few, summary
from solar_pipeline.ingest.clock import HOUR
from solar_pipeline.ingest.numbers import Numbers
from solar_pipeline.ingest.repeats import each_time_once, require_one_series
from solar_pipeline.ingest.stamps import Stamps, read_stamps
from solar_pipeline.ingest.table import Table
from solar_pipeline.ingest.timeline import Clocks
from solar_pipeline.ingest.values import Chosen, is_amount
from solar_pipeline.sources import ANY_FILE, Forecast

LONGEST_LEAD = 366 * 24  # hours


def row_times(
    table: Table, stamps: Stamps, chosen: Chosen, clocks: Clocks, notes: list[str], skipped: BadLines
) -> tuple[pd.DataFrame, np.ndarray]:
    """Each reading's `issued`, `utc`, `clock` (as written) and, if daily, `length`, in seconds; and its row.

    Lines in `skipped` are left out, and those whose times cannot be read are added to it.
    """
    values = [numbers for twins in chosen.values() for _, numbers in twins]
    valued = np.logical_or.reduce([np.isfinite(numbers) for numbers in values])
    skipped |= timeline.bad_stamps(table, stamps, clocks.time.column, valued)
    issued, leads = _issues(table, clocks, valued, skipped), _leads(table, clocks.forecast, valued, skipped)
    is_timed = ~np.isnan(stamps.clock + issued + (0 if leads is None else leads))
    rows = np.flatnonzero(is_timed & ~np.isin(table.lines, list(skipped)))
    if not valued[rows].any():
        raise ReadError(f"It has no line with both a time and a value. {summary(skipped) or ''}".strip())
    rows = timeline.oldest_first(stamps, rows)
    if not any(is_amount(twins[0][0]) for twins in chosen.values()):
        rows = rows[~timeline.between_readings(stamps.clock[rows], valued[rows])]
    times = _times(stamps, rows, clocks, issued, leads)
    if (absent := np.isnan(times["utc"])).any():
        if wrong := [row for row in rows[absent] if any(abs(numbers[row]) > 0 for numbers in values)]:
            raise timeline.skipped_hour(stamps.clock[wrong[0]], table.lines[wrong[0]], clocks.zone)
        notes.append(
            f"It has empty rows in an hour that {clocks.zone} skipped. If its clock is another, set `time.zone`."
        )
        rows, times = rows[~absent], {key: each[~absent] for key, each in times.items()}
    kept = each_time_once(table, rows, (times["issued"], times["utc"]), values, notes)
    require_one_series(table, rows[kept], times["utc"][kept])
    return pd.DataFrame({key: each[kept] for key, each in times.items()}), rows[kept]


def _times(
    stamps: Stamps, rows: np.ndarray, clocks: Clocks, issued: np.ndarray, leads: np.ndarray | None
) -> dict[str, np.ndarray]:
    """Any two of the issue time, the lead and the time give the third."""
    times = {"issued": issued[rows], "clock": stamps.clock[rows]}
    if clocks.forecast and clocks.forecast.issued_column and leads is not None:
        return times | {"utc": times["issued"] + leads[rows], "clock": times["clock"] + leads[rows]}
    if timeline.is_daily(times["clock"], stamps, clocks.time):
        times["utc"], times["length"] = timeline.site_days(stamps, rows, clocks)
    else:
        times["utc"] = timeline.in_utc(stamps, rows, clocks)
    return times if leads is None else times | {"issued": times["utc"] - leads[rows]}


def _issues(table: Table, clocks: Clocks, valued: np.ndarray, skipped: BadLines) -> np.ndarray:
    """Each row's issue time in seconds, NaN where it is unreadable. Zero without a column of issue times."""
    if not (clocks.forecast and (names := clocks.forecast.issued_column)):
        return np.zeros(len(table))
    stamps = read_stamps(table, names, clocks.time.order, "")
    skipped |= timeline.bad_stamps(table, stamps, names, valued)
    return timeline.issued_by_column(stamps, clocks)


def _leads(table: Table, forecast: Forecast | None, valued: np.ndarray, skipped: BadLines) -> np.ndarray | None:
    """Each row's lead time in seconds, NaN where it is unreadable. None without a column of leads."""
    if not (forecast and (name := forecast.lead_column)):
        return None
    hours = Numbers(table, ANY_FILE)(name)
    hours = np.where(abs(hours) <= LONGEST_LEAD, hours, np.nan)
    bad = dict.fromkeys(table.lines[np.isnan(hours) & valued].tolist(), f"it has no lead, in hours, under {name!r}")
    skipped |= require_few(bad, int(valued.sum()), "Correct it, or set `forecast.lead_column`.")
    return hours * HOUR
