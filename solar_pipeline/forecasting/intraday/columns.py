"""The intraday table's columns that its models read by name, and the ages at which a measurement stops counting."""

from solar_pipeline.core.schema import quantile_column
from solar_pipeline.forecasting.power.ensemble import PROBABILITIES

# In hours of daylight without a measurement: a correction counts in full until the first, and is gone by the second.
FRESH_HOURS, STALE_HOURS = 3, 6

HOURS_ON = "latest:hours_on"  # from the last measurement to the row's quarter-hour; NaN across a night
UNMEASURED_HOURS = "latest:unmeasured_hours"  # of daylight, from the last measurement to the issue
OFFSET = "sun:dawn_offset"  # in the target's unit: an index is (value + OFFSET) / (scale + OFFSET)
LAST_ERROR = "day_ahead:last_error"  # the last measurement's index less the middle of its day-ahead forecast
ROUGHNESS = "day_ahead:roughness"  # the mean change of that error from one quarter-hour to the next
REVISION = "day_ahead:revision"  # by how much a newer weather forecast has raised the index
QUANTILES = [f"day_ahead:{quantile_column(probability)}" for probability in PROBABILITIES]  # as indices
OF_DAY_AHEAD = [
    *QUANTILES,
    LAST_ERROR,
    ROUGHNESS,
    REVISION,
    *(f"day_ahead:{name}" for name in ("error_90min", "error_today", "error_change", "last_middle", "last_spread")),
    *(f"day_ahead:{name}" for name in ("middle", "spread", "change", "under_clear_days", "is_missing")),
]
