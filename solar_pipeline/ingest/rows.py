"""Which rows of a table are readings, in order of issue and time, each once."""

import numpy as np
import pandas as pd

from solar_pipeline.errors import ReadError
from solar_pipeline.ingest import timeline
from solar_pipeline.ingest.clock import HOUR
from solar_pipeline.ingest.numbers import Numbers
from solar_pipeline.ingest.repeats import each_time_once, require_one_series
from solar_pipeline.ingest.stamps import Stamps
from solar_pipeline.ingest.table import Table
from solar_pipeline.ingest.timeline import Clocks
from solar_pipeline.ingest.values import Chosen, is_amount
from solar_pipeline.sources import ANY_FILE


def row_times(
    table: Table, stamps: Stamps, chosen: Chosen, clocks: Clocks, notes: list[str]
) -> tuple[pd.DataFrame, np.ndarray]:
    """Each reading's `issued`, `utc`, `clock` (as written) and, if daily, `length`, in seconds; and its row."""
    values = [numbers for twins in chosen.values() for _, numbers in twins]
    valued = np.logical_or.reduce([np.isfinite(numbers) for numbers in values])
    rows = timeline.stamped_rows(table, stamps, clocks.time.column, valued)
    if not any(is_amount(twins[0][0]) for twins in chosen.values()):
        rows = rows[~timeline.between_readings(stamps.clock[rows], valued[rows])]
    times = _times(table, stamps, rows, clocks)
    if (skipped := np.isnan(times["utc"])).any():
        if wrong := [row for row in rows[skipped] if any(abs(numbers[row]) > 0 for numbers in values)]:
            raise timeline.skipped_hour(stamps.clock[wrong[0]], table.lines[wrong[0]], clocks.zone)
        notes.append(
            f"It has empty rows in an hour that {clocks.zone} skipped. If its clock is another, set `time.zone`."
        )
        rows, times = rows[~skipped], {key: each[~skipped] for key, each in times.items()}
    kept = each_time_once(table, rows, (times["issued"], times["utc"]), values, notes)
    require_one_series(table, rows[kept], times["utc"][kept])
    return pd.DataFrame({key: each[kept] for key, each in times.items()}), rows[kept]


def _times(table: Table, stamps: Stamps, rows: np.ndarray, clocks: Clocks) -> dict[str, np.ndarray]:
    """Any two of the issue time, the lead and the time give the third."""
    forecast = clocks.forecast
    times = {"issued": np.zeros(len(rows)), "clock": stamps.clock[rows]}
    if forecast and forecast.issued_column:
        times["issued"] = timeline.issued_by_column(table.take(rows), forecast.issued_column, clocks)
    leads = _leads(table.take(rows), forecast.lead_column) if forecast and forecast.lead_column else None
    if forecast and forecast.issued_column and leads is not None:
        return times | {"utc": times["issued"] + leads, "clock": times["clock"] + leads}
    if timeline.is_daily(times["clock"], stamps, clocks.time):
        times["utc"], times["length"] = timeline.site_days(stamps, rows, clocks)
    else:
        times["utc"] = timeline.in_utc(stamps, rows, clocks)
    return times if leads is None else times | {"issued": times["utc"] - leads}


def _leads(table: Table, name: str) -> np.ndarray:
    hours = Numbers(table, ANY_FILE)(name)
    if np.isnan(hours).any():
        raise ReadError(f"Line {table.lines[np.isnan(hours)][0]} has no lead, in hours, under {name!r}. Correct it.")
    return hours * HOUR
