"""The blocks of the site file that say how each task forecasts."""

from datetime import time
from typing import Any, Literal

import pandas as pd
from pydantic import Field

from solar_pipeline.core.settings import ClockTime, Settings


class TaskSettings(Settings):
    model: str | None = None
    settings: dict[str, Any] = Field(default_factory=dict)

    @property
    def specified(self) -> dict[str, Any]:
        """The fields of the task's `Specification` that this block sets."""
        return {}


class DayAheadSettings(TaskSettings):
    """`days` are the whole days that the forecast reaches beyond the issue's own."""

    issue_time: ClockTime = time(6)
    step_minutes: Literal[15, 30, 60] = 60
    days: int = Field(default=1, ge=1, le=7)

    @property
    def specified(self) -> dict[str, Any]:
        return {"step": pd.Timedelta(minutes=self.step_minutes), "reach": pd.offsets.Day(self.days + 1)}

    @property
    def after_midnight(self) -> pd.Timedelta:
        """The issue time as a span of the site's clock, to add to a date."""
        return pd.Timedelta(hours=self.issue_time.hour, minutes=self.issue_time.minute)


class IntradaySettings(TaskSettings):
    """A forecast of the next `hours` is issued at midnight of the site's clock, and then `every_minutes`."""

    every_minutes: Literal[15, 30, 60, 120, 180, 240, 360] = 60
    hours: int = Field(default=6, ge=1, le=12)

    @property
    def specified(self) -> dict[str, Any]:
        return {"every": pd.Timedelta(minutes=self.every_minutes), "reach": pd.offsets.Hour(self.hours)}
