"""The four tasks by name."""

from solar_pipeline.core.specification import HORIZONS
from solar_pipeline.forecasting.estimate.table import ESTIMATE
from solar_pipeline.forecasting.intraday.table import INTRADAY
from solar_pipeline.forecasting.outlook.table import OUTLOOK
from solar_pipeline.forecasting.power.table import DAY_AHEAD
from solar_pipeline.forecasting.task import Task

TASKS = {task.name: task for task in (INTRADAY, DAY_AHEAD, OUTLOOK, ESTIMATE)}


def task_of(horizon: str) -> Task:
    return TASKS[HORIZONS[horizon].task]
