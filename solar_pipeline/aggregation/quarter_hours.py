"""Readings that come every 30 minutes or more often become the quarter-hours of the site's clock.

They are cut by the same rules as the hours, and have the same point-in-time columns, so four of them average to their
hour. A reading that straddles two quarter-hours is shared between them, and the first is available only at its end.
`<column>_step` tells a true quarter-hour from a part of a 20- or 30-minute reading.

Where an hourly source is listed before a finer one, the hourly one wins, and the finer one's quarter-hours are
withdrawn as each hour arrives.
"""

import numpy as np
import pandas as pd

from solar_pipeline.aggregation.hourly import hour_edges, interval_values, lake_rows
from solar_pipeline.core.sites import Site
from solar_pipeline.ingest.clock import utc_times
from solar_pipeline.quality.timeline import DAILY, HOUR, MINUTE, NEVER, to_seconds

COLUMNS = ("ac_power", "ghi", "poa_global")  # what is forecast, and what foretells it
QUARTER_HOUR = 15 * MINUTE
LONGEST_STEP = 30 * MINUTE


def quarter_hours(site: Site, readings: pd.DataFrame) -> pd.DataFrame:
    """`quarter_hour_observations` from `validated_observations`. Hourly readings give no rows."""
    readings = readings[readings["duration"] < DAILY]
    is_fine = readings["duration"] <= LONGEST_STEP
    names = [name for name in COLUMNS if name in readings and readings.loc[is_fine, name].notna().any()]
    if not names:
        return pd.DataFrame({"time": utc_times(np.array([]))})
    hours = hour_edges(readings[is_fine], site.timezone)
    edges = np.arange(hours[0], hours[-1] + 1, QUARTER_HOUR)
    values = interval_values(site, readings[is_fine], names, edges, QUARTER_HOUR)
    for name, found in values.items():
        found["step"] = found["step"].replace(0, np.nan).ffill()  # a blank night has the step of the day before it
        found.loc[~(found["step"] <= LONGEST_STEP), ["value", "available_at"]] = np.nan  # it fills only some rows
        found["withdrawn_at"] = np.minimum(found["withdrawn_at"], _overruled_at(site, readings, name, edges))
    rows = lake_rows(values, edges)
    position = np.searchsorted(edges, to_seconds(rows["time"]))
    steps = {f"{name}_step": found["step"].where(found["value"].notna()) for name, found in values.items()}
    return rows.assign(**{column: step.to_numpy()[position] for column, step in steps.items()})


def _overruled_at(site: Site, readings: pd.DataFrame, name: str, edges: np.ndarray) -> np.ndarray:
    """For each quarter-hour between `edges`, when its hour was taken from a coarser source that is listed first.

    From then on the finer source's readings would contradict the hour. Mostly that is `NEVER`.
    """
    is_coarse = readings["duration"] > LONGEST_STEP
    if readings.loc[is_coarse, name].isna().all():
        return np.full(len(edges) - 1, NEVER)
    hours = hour_edges(readings, site.timezone)
    hour = interval_values(site, readings, [name], hours, HOUR)[name]
    overruled_at = np.where(hour["step"] > LONGEST_STEP, np.maximum(hour["available_at"], hours[1:]), NEVER)
    return overruled_at[np.searchsorted(hours, edges[:-1], side="right") - 1]
