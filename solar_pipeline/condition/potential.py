"""The hours and days that models learn from: a plant's output as it could have been."""

import numpy as np
import pandas as pd

from solar_pipeline.core.arrays import ratio
from solar_pipeline.core.as_of import Measurements
from solar_pipeline.core.sites import Site


def restated(
    site: Site, hourly: pd.DataFrame, daily: pd.DataFrame, potential: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`hourly` and `daily`, indexed by time, with `ac_power` and `energy` as the table `potential_output` has them.

    What was set aside is withdrawn from that moment, just as a reading is that a quality check rules out.
    """
    if potential.empty:
        return hourly, daily
    hours = potential.set_index("time")
    days = hours.groupby(site.utc(site.dates(hours.index))).agg(
        {"ac_power": "sum", "potential": "sum", "set_aside_at": "min"}
    )
    return _restate(hourly, "ac_power", hours), _restate(daily, "energy", days)


def _restate(rows: pd.DataFrame, column: str, potential: pd.DataFrame) -> pd.DataFrame:
    if rows.empty or rows.filter(regex=f"^{column}(_provisional)?$").empty:
        return rows
    known = Measurements.read(rows, column, rows.index, rows.index).to_frame().set_axis(rows.index)
    potential = potential.reindex(rows.index)
    value = known.observed * np.nan_to_num(ratio(potential.potential.to_numpy(), potential.ac_power.to_numpy()), nan=1)
    withdrawn_at = pd.concat([known.withdrawn_at, potential.set_aside_at], axis=1).min(axis=1)
    columns = {
        column: value.where(withdrawn_at.isna()),
        f"{column}_provisional": value.where(withdrawn_at.notna()),
        f"{column}_withdrawn_at": withdrawn_at,
    }
    return rows.assign(**columns)
