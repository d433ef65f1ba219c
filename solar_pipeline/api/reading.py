"""`read`: any file that the pipeline reads, as a DataFrame."""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import tzinfo
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

import numpy as np
import pandas as pd
from pydantic import ValidationError

from solar_pipeline.api.frames import as_parquet
from solar_pipeline.api.wording import warn
from solar_pipeline.core.errors import ReadError, SiteError, Unsettled
from solar_pipeline.core.settings import what_is_invalid
from solar_pipeline.core.sources import Source, Time, zone_name
from solar_pipeline.ingest import reader, timeline
from solar_pipeline.ingest.bad_lines import summary
from solar_pipeline.ingest.clock import as_seconds
from solar_pipeline.ingest.devices import contradict, merge_source, overlap
from solar_pipeline.ingest.files import Content, File, by_name
from solar_pipeline.ingest.issues import one_issue_as_many
from solar_pipeline.ingest.merging import merge_forecasts, with_runs
from solar_pipeline.ingest.reading import Reading

PathLike = str | os.PathLike[str]
FORECAST_BESIDE = "Only its measurements were read. Pass `forecast` to read the forecast beside them."


class SourceKeys(TypedDict, total=False):
    """The keys of a source in the site file. docs/site-file.md explains each."""

    sheet: str
    where: Mapping[str, str]
    point: tuple[float, float]
    sum_over: str
    decimal: Literal[".", ","]
    missing: str | Sequence[str]
    time: Mapping[str, Any]
    forecast: Mapping[str, Any]
    units: Mapping[str, str]
    columns: Mapping[str, Any]
    extra: Sequence[str] | Mapping[str, Any]


def read(
    files: PathLike | Iterable[PathLike] | pd.DataFrame,
    *,
    timezone: str | tzinfo | None = None,
    capacity_kw: float | None = None,
    **source: Unpack[SourceKeys],
) -> pd.DataFrame:
    """Read measurements or weather forecasts into the lake's columns and units. No value is judged yet.

    Parameters
    ----------
    files
        A file, a folder or a list of them, all of one kind; or a DataFrame with headers and units of its own.
    timezone
        The site's, such as "Europe/Berlin". It is also the clock of stamps that state no zone.
    capacity_kw
        Needed only where power is given as a share of it.
    **source
        How to read what the files leave open, as in a site file: `time={"marks": "end"}`, `units={"P": "W"}`,
        `columns={"ac_power": {"from": "P", "unit": "MW"}}`, `forecast={"issued": "12:00"}`, ...

    Returns
    -------
    A row an interval, indexed by its start in UTC. A forecast also has `issued_at`. Only where the index does not
    show it, `duration` has each row's seconds, and `instant` marks readings of an instant.

    Raises
    ------
    PipelineError
        Where a file cannot be read, or could be read in two ways. What was assumed or skipped is a DataWarning.
    """
    try:
        options = Source.model_validate({"files": "*", **source})
        zone = zone_name(str(timezone)) if timezone else None
    except ValidationError as error:
        raise SiteError(what_is_invalid(error)) from None
    except ValueError as error:
        raise SiteError(f"timezone: {error}") from None
    readings = {name: _read(name, content, options, zone, capacity_kw) for name, content in _contents(files).items()}
    rows = _merged(readings, options.sum_over)
    warn(remark for name, reading in readings.items() for remark in _remarks(name, reading, len(readings) > 1))
    if not _needs_durations(rows):
        rows = rows.drop(columns="duration")
    if not rows["instant"].any():
        rows = rows.drop(columns="instant")
    return rows.drop(columns=["file", "source"], errors="ignore").set_index("time")


def _contents(files: PathLike | Iterable[PathLike] | pd.DataFrame) -> dict[str, Content]:
    if isinstance(files, pd.DataFrame):
        has_stamps = isinstance(files.index, pd.DatetimeIndex) or any(files.index.names)
        return {"the frame": partial(as_parquet, files.reset_index(drop=not has_stamps))}
    paths = list(files) if isinstance(files, Iterable) and not isinstance(files, str) else [files]
    if not paths or hasattr(files, "read") or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise ReadError("Give `read` a path, a list of paths or a DataFrame.")
    return by_name(Path(path).expanduser() for path in paths)


def _read(name: str, content: Content, source: Source, zone: str | None, capacity_kw: float | None) -> Reading:
    try:
        return reader.read(File(name, content(), source.sheet), source, zone, capacity_kw)
    except Unsettled as error:
        block, _, key = error.key.partition(".")
        argument = f"{block}={{{key!r}: ...}}" if key else f"{block}=..."
        if error.key == "time.zone" and not zone:
            argument = "timezone=..."
        raise ReadError(f"{name}: {error.doubt} Pass {argument} ({error.example}).") from None
    except ReadError as error:
        message = str(error).replace("Set `plant.capacity_kw` in the site file", "Pass capacity_kw=..")
        raise ReadError(f"{name}: {message}") from None


def _merged(readings: dict[str, Reading], sum_over: str | None) -> pd.DataFrame:
    """As the pipeline joins the files of one source."""
    forecasts = [name for name, reading in readings.items() if "issued_at" in reading.rows]
    if len(forecasts) == len(readings):
        files = [(each.rows if each.steps is None else each.steps).assign(source=0) for each in readings.values()]
        return with_runs(merge_forecasts(files), pd.DataFrame()).reset_index(drop=True)
    if forecasts:
        measured = next(name for name in readings if name not in forecasts)
        raise ReadError(f"{forecasts[0]} holds a forecast and {measured} measurements. Read each kind by itself.")
    files = [each.rows.assign(file=name, **each.totals) for name, each in readings.items()]
    in_order = sorted(files, key=lambda rows: rows["time"].iloc[0])
    for one, other in () if sum_over else pairwise(in_order):
        if overlap(one, other) and contradict(one, other):
            raise ReadError(
                f"{one['file'].iloc[0]} and {other['file'].iloc[0]} give different power for the same hours. Pass "
                "sum_over='files' to add them up as devices, or sum_over='none' if one corrects the other."
            )
    return merge_source(files, sum_over)


def _remarks(name: str, reading: Reading, is_one_of_many: bool) -> list[str]:
    """Notes name no file, so that one that holds for many is said once."""
    doubt = one_issue_as_many(name, reading.rows, reading.source.forecast, pd.Timestamp.now("UTC"))
    own = [f"{name}: {text}" for text in (summary(reading.skipped), doubt and doubt.doubt) if text]
    notes = [FORECAST_BESIDE if note == reader.UNREAD_FORECAST else note for note in reading.notes]
    return [*own, *(f"{'Of the files' if is_one_of_many else name}: {note}" for note in notes)]


def _needs_durations(rows: pd.DataFrame) -> bool:
    """Whether the reader would give the rows other lengths than they have, from their starts alone."""
    starts = as_seconds(rows["time"])
    series = as_seconds(rows["issued_at"]) if "issued_at" in rows else np.zeros(len(rows))
    try:
        shown = timeline.row_lengths(starts, series, Time(marks="start"), True, np.full(len(rows), np.nan))
    except Unsettled:
        return True
    return not np.allclose(shown, rows["duration"])
