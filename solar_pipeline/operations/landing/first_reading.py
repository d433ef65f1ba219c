"""How `add` and `inspect` read a file that no source describes yet, and all that they must ask about it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from solar_pipeline.core.errors import ReadError, Unsettled
from solar_pipeline.core.sites import Site
from solar_pipeline.core.sources import Source
from solar_pipeline.ingest import issues
from solar_pipeline.ingest.clock import HOUR, as_seconds, local_clock
from solar_pipeline.ingest.files import File
from solar_pipeline.ingest.formats import recognise
from solar_pipeline.ingest.providers import provider_format
from solar_pipeline.ingest.reader import UNREAD_FORECAST, Reading, read, table_of
from solar_pipeline.operations import timing
from solar_pipeline.quality.clock_faults import WRONG_ZONE, lateness
from solar_pipeline.quality.feed import Feed

MOST_QUESTIONS = 6


def read_sides(file: File, options: Source, timezone: str | None, capacity_kw: float | None) -> list[Reading]:
    """One reading, or two for a file with measurements and a forecast side by side."""
    readings = [read(file, side, timezone, capacity_kw) for side in _sides(file, options)]
    for reading in readings:
        if UNREAD_FORECAST in reading.notes:
            reading.notes.remove(UNREAD_FORECAST)
        if doubt := issues.one_issue_as_many(file.name, reading.rows, reading.source.forecast, timing.now()):
            raise doubt
    return readings


def _sides(file: File, options: Source) -> list[Source]:
    """`options` for each side of the file. Listed columns go to the side that their headers are on."""
    if provider_format(file):
        return [options]
    layout = recognise(file)[1]
    table = table_of(layout, options)
    forecast, sign = options.forecast, issues.says_forecast(file.name, table)
    has_issues = layout.forecast or issues.issue_column(table, options) or (forecast and forecast.by_columns)
    if has_issues or layout.columns is not None or not (forecast or sign):
        return [options]
    predicted, measured = issues.sides(table, options, forecast)
    if not (predicted and measured) or (options.columns and not forecast):
        return [options]
    if not forecast:
        raise issues.when_issued(sign or file.name, table)
    if not sign:  # nothing would tell the reader to leave the forecast out of the measurements
        return [options]
    own = {name: column for name, column in options.columns.items() if table.header(column.headers[0]) in measured}
    others = {name: column for name, column in options.columns.items() if name not in own}
    forecast_side = options.model_copy(update={"columns": others})
    measured_side = options.model_copy(update={"columns": own, "extra": {}, "forecast": None})
    return [measured_side, forecast_side] if own or not others else [forecast_side]


def require_site_clock(site: Site, reading: Reading) -> None:
    """A file that states no zone is taken to follow the site's clock. Ask, where the sun says that it is in UTC."""
    if not reading.zone or reading.source.time.zone:
        return
    rows = reading.rows.drop_duplicates("time").sort_values("time").assign(source=len(site.sources))
    late = lateness(Feed(site, rows, rows["time"].iloc[0].year, {}))
    utc = as_seconds(rows["time"])
    offset = np.median(local_clock(utc, site.timezone) - utc)
    if len(late) > 1 and abs(late.median()) > WRONG_ZONE and abs(late.median() + offset) < 0.75 * HOUR:
        hours = abs(late.median()) / HOUR
        doubt = f"On the clock of {site.timezone}, its daylight would be {hours:.0f} hours from the sun's."
        raise Unsettled(doubt, "time.zone", f"UTC fits; or {site.timezone}", "UTC")


def all_questions(first: Unsettled, options: Source, attempt: Callable[[Source], object]) -> list[Unsettled]:
    """`first`, and what `attempt` asks next when each proposal is taken, so that one more command is enough."""
    questions = [first]
    while (last := questions[-1]).proposal is not None and len(questions) < MOST_QUESTIONS:
        options = options.updated(nested(last.key, last.proposal))
        try:
            attempt(options)
        except Unsettled as question:
            if all(question.doubt != each.doubt for each in questions):
                questions.append(question)
                continue
        except ReadError:
            pass
        break
    return questions


def nested(key: str, value: Any) -> dict[str, Any]:
    """`{"time": {"zone": value}}` for `time.zone`."""
    block, _, inner = key.partition(".")
    return {block: {inner: value} if inner else value}
