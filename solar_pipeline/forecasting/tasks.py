"""The three tasks by name."""

from solar_pipeline.forecasting.estimate.table import ESTIMATE
from solar_pipeline.forecasting.outlook.table import OUTLOOK
from solar_pipeline.forecasting.power.table import DAY_AHEAD
from solar_pipeline.forecasting.task import Task

TASKS: dict[str, Task] = {"day_ahead": DAY_AHEAD, "outlook": OUTLOOK, "estimate": ESTIMATE}
