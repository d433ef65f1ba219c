"""Which rows of a table are readings, in order of issue and time, each once."""

import re

import numpy as np
import pandas as pd

from solar_pipeline.core.errors import ReadError, Unsettled
from solar_pipeline.core.sources import ANY_FILE, Forecast
from solar_pipeline.ingest import timeline
from solar_pipeline.ingest.bad_lines import BadLines, require_few, summary
from solar_pipeline.ingest.clock import HOUR, first_moment
from solar_pipeline.ingest.conversion import is_amount
from solar_pipeline.ingest.headers import BARE_TOTAL, words
from solar_pipeline.ingest.issues import seconds_of
from solar_pipeline.ingest.numbers import Numbers
from solar_pipeline.ingest.repeats import each_time_once, require_one_series
from solar_pipeline.ingest.stamps import Stamps, read_stamps
from solar_pipeline.ingest.table import Table
from solar_pipeline.ingest.timeline import Clocks
from solar_pipeline.ingest.values import Chosen

LONGEST_LEAD = 366 * 24  # hours


def row_times(
    table: Table,
    stamps: Stamps,
    chosen: Chosen,
    clocks: Clocks,
    devices: str | None,
    notes: list[str],
    skipped: BadLines,
) -> tuple[pd.DataFrame, np.ndarray]:
    """Each reading's `series`, `utc`, `clock` (as written) and, if daily, `length`, in seconds; and its row.

    `series` is the issue time, a round's time of day, or a number for each device named under `devices`.
    Lines in `skipped` are left out, and those whose times cannot be read are added to it.
    """
    values = [numbers for twins in chosen.values() for _, numbers in twins]
    valued = np.logical_or.reduce([np.isfinite(numbers) for numbers in values])
    skipped |= timeline.bad_stamps(table, stamps, clocks.time.column, valued)
    series = _devices(table, devices, valued, skipped) if devices else _issues(table, clocks, valued, skipped)
    leads = _leads(table, clocks.forecast, valued, skipped)
    is_timed = ~np.isnan(stamps.clock + series + (0 if leads is None else leads))
    rows = np.flatnonzero(is_timed & ~np.isin(table.lines, list(skipped)))
    if not valued[rows].any():
        raise ReadError(f"It has no line with both a time and a value. {summary(skipped) or ''}".strip())
    rows = timeline.oldest_first(stamps, rows)
    if not any(is_amount(twins[0][0]) for twins in chosen.values()):
        rows = rows[~timeline.between_readings(stamps.clock[rows], valued[rows])]
    if devices or (clocks.forecast and clocks.forecast.rounds):  # else each would seem to repeat the hour
        rows = rows[np.argsort(series[rows], kind="stable")]
    times = _times(stamps, rows, clocks, series, leads)
    if (absent := np.isnan(times["utc"])).any():
        if wrong := [row for row in rows[absent] if any(abs(numbers[row]) > 0 for numbers in values)]:
            raise timeline.skipped_hour(stamps.clock[wrong[0]], table.lines[wrong[0]], clocks.zone)
        notes.append(
            f"It has empty rows in an hour that {clocks.zone} skipped. If its clock is another, set `time.zone`."
        )
        rows, times = rows[~absent], {key: each[~absent] for key, each in times.items()}
    require_one_series(table, rows[valued[rows]], times["utc"][valued[rows]], devices)
    kept = each_time_once(table, rows, (times["series"], times["utc"]), values, notes)
    return pd.DataFrame({key: each[kept] for key, each in times.items()}), rows[kept]


def _times(
    stamps: Stamps, rows: np.ndarray, clocks: Clocks, series: np.ndarray, leads: np.ndarray | None
) -> dict[str, np.ndarray]:
    """Any two of the issue time, the lead and the time give the third."""
    times = {"series": series[rows], "clock": stamps.clock[rows]}
    if clocks.forecast and clocks.forecast.issued_column and leads is not None:
        return times | {"utc": times["series"] + leads[rows], "clock": times["clock"] + leads[rows]}
    if timeline.is_daily(times["clock"], stamps, clocks.time):
        times["utc"], times["length"] = timeline.site_days(stamps, rows, clocks)
    else:
        times["utc"] = timeline.in_utc(stamps, rows, clocks)
    return times if leads is None else times | {"series": times["utc"] - leads[rows]}


def _devices(table: Table, name: str, valued: np.ndarray, skipped: BadLines) -> np.ndarray:
    """A number for each row's device, NaN where it names none."""
    numbers, devices = pd.factorize(table.labels(name).to_pandas())
    if total := next((device for device in devices if re.fullmatch(BARE_TOTAL, words(device))), None):
        raise Unsettled(f"{total!r} under {name!r} is already a sum.", "where", f"{{{name}: {total}}}, not `sum_over`")
    return _known(table, np.where(numbers < 0, np.nan, numbers), valued, skipped, f"it names no device under {name!r}")


def _issues(table: Table, clocks: Clocks, valued: np.ndarray, skipped: BadLines) -> np.ndarray:
    """Each row's issue time, or its round's time of day, in seconds. NaN where unreadable; zero without either."""
    forecast = clocks.forecast
    if forecast and (name := forecast.round_column):
        times = {label.lstrip("0") or "0": seconds_of(time) for label, time in forecast.rounds.items()}
        seconds = table.labels(name).to_pandas().map(times).to_numpy(float)
        return _known(table, seconds, valued, skipped, f"its {name!r} is not among `forecast.rounds`")
    if not (forecast and (names := forecast.issued_column)):
        return np.zeros(len(table))
    stamps = read_stamps(table, names, clocks.time.order, "")
    skipped |= timeline.bad_stamps(table, stamps, names, valued)
    issued = stamps.clock - stamps.offset
    if (bare := np.isnan(issued) & ~np.isnan(stamps.clock)).any():
        issued[bare] = first_moment(stamps.clock[bare], clocks.zone)
    return issued


def _leads(table: Table, forecast: Forecast | None, valued: np.ndarray, skipped: BadLines) -> np.ndarray | None:
    """Each row's lead time in seconds, NaN where it is unreadable. None without a column of leads."""
    if not (forecast and (name := forecast.lead_column)):
        return None
    hours = Numbers(table, ANY_FILE)(name)
    seconds = np.where(abs(hours) <= LONGEST_LEAD, hours * HOUR, np.nan)
    return _known(table, seconds, valued, skipped, f"it has no lead, in hours, under {name!r}")


def _known(table: Table, keys: np.ndarray, valued: np.ndarray, skipped: BadLines, fault: str) -> np.ndarray:
    """`keys`, after the `valued` rows that lack one have been added to `skipped`."""
    bad = dict.fromkeys(table.lines[np.isnan(keys) & valued].tolist(), fault)
    skipped |= require_few(bad, int(valued.sum()), "Correct the file or its source.")
    return keys
