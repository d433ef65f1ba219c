"""The intraday table's columns that its models read by name, and the ages at which a measurement stops counting."""

from solar_pipeline.core.schema import quantile_column
from solar_pipeline.forecasting.power.ensemble import PROBABILITIES

# In hours of daylight without a measurement: a correction counts in full until the first, and is gone by the second.
FRESH_HOURS, STALE_HOURS = 3, 6

HOURS_ON = "latest:hours_on"  # from the last measurement to the row's quarter-hour; NaN across a night
UNMEASURED_HOURS = "latest:unmeasured_hours"  # of daylight, from the last measurement to the issue
OFFSET = "sun:dawn_offset"  # in the target's unit: an index is (value + OFFSET) / (scale + OFFSET)
OF_LAST_MEASUREMENT = ["latest:index", "day_ahead:last_middle", "day_ahead:roughness"]  # see `LastMeasurement`
REVISION = "day_ahead:revision"  # by how much a newer weather forecast has raised the index
QUANTILES = [f"day_ahead:{quantile_column(probability)}" for probability in PROBABILITIES]  # as indices
OF_DAY_AHEAD = [
    *QUANTILES,
    REVISION,
    *(f"day_ahead:{name}" for name in ("last_error", "error_90min", "error_today", "error_change", "roughness")),
    *(f"day_ahead:{name}" for name in ("last_middle", "last_spread", "middle", "spread", "change")),
    *(f"day_ahead:{name}" for name in ("under_clear_days", "is_missing")),
]
