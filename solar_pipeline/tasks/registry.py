"""The three tasks by name."""

from solar_pipeline.tasks.day_ahead import DAY_AHEAD
from solar_pipeline.tasks.estimate import ESTIMATE
from solar_pipeline.tasks.outlook import OUTLOOK
from solar_pipeline.tasks.task import Task

TASKS: dict[str, Task] = {"day_ahead": DAY_AHEAD, "outlook": OUTLOOK, "estimate": ESTIMATE}
