"""A horizon is a task and a reach. The four outlooks are cut from one forecast, so they agree on every day."""

import pandas as pd

from solar_pipeline.forecasting.task import Task
from solar_pipeline.forecasting.tasks import TASKS
from solar_pipeline.schema import OUTLOOK_DAYS
from solar_pipeline.sun import DAY


def task_of(horizon: str) -> Task:
    return TASKS["outlook" if horizon in OUTLOOK_DAYS else horizon]


def within(forecasts: pd.DataFrame, horizon: str) -> pd.DataFrame:
    """The rows of a task's forecasts that belong to `horizon`: its intervals and its own total."""
    if horizon in OUTLOOK_DAYS:
        days = ((forecasts.valid_until - forecasts.issued_at) / DAY).round()
        forecasts = forecasts[(days == OUTLOOK_DAYS[horizon]) | ((days < OUTLOOK_DAYS[horizon]) & ~forecasts.total)]
    return forecasts.assign(horizon=horizon).reset_index(drop=True)
