"""What a run is asked to do: the settings in Dagster's launchpad."""

import inspect
from collections.abc import Callable
from typing import Any

import dagster as dg
import pandas as pd
from pydantic import Field

from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import HORIZONS
from solar_pipeline.lake import Lake
from solar_pipeline.lake.stage import Stage
from solar_pipeline.operations import timing
from solar_pipeline.threads import limit_threads


class LakeResource(dg.ConfigurableResource[Any]):
    """Where the data are."""

    url: str | None = Field(None, description="A path or URL. By default SOLAR_LAKE, or else ./data_lake.")

    def create_resource(self, context: dg.InitResourceContext) -> Lake:
        limit_threads()  # every run has a lake, whether the daemon, a Celery worker or a command executes it
        return Lake(self.url)


class Request(dg.ConfigurableResource[Any]):
    """When to issue forecasts, and with which models."""

    as_of: str | None = Field(
        None,
        description="Issue as of this time, such as 2024-06-30T15:00, on the site's clock unless it has an offset. "
        "By default now, or the end of the data when that is long past.",
    )
    revise: bool = Field(False, description="Issue nothing new: bring each horizon's current issue up to date.")
    model: str | None = Field(None, description="A model, such as lightgbm, to issue with in place of the champion.")
    challengers: list[str] = Field(
        [], description="Models to add to the backtest, or `all`. One that is clearly better becomes the champion."
    )
    replay: bool | None = Field(
        None,
        description="Only archive the forecasts, and leave the site's models, backtests, health and report alone. "
        "By default so when `as_of` is in the past of a site in operation.",
    )

    def time(self, lake: Lake, site: Site) -> pd.Timestamp:
        if not self.as_of:
            return timing.default_as_of(lake, site)
        as_of = timing.parse_time(self.as_of, site)
        if self.replay is None:  # the plan says which it is, and has checked the time
            timing.check_as_of(lake, site, as_of)
        return as_of

    def is_replay(self, lake: Lake, site: Site) -> bool:
        if self.replay is not None:
            return self.replay
        return bool(self.as_of) and timing.is_replay(lake, site, self.time(lake, site))

    def issue_time(self, lake: Lake, site: Site, horizon: str) -> pd.Timestamp:
        if self.revise and timing.end_of_old_data(lake, site) is None:
            return timing.current_issue(lake, site, horizon)
        return HORIZONS[horizon].issue_as_of(site, self.time(lake, site))

    def arguments(self, stage: Stage, lake: Lake, site: Site, key: str) -> list[Any]:
        """What a stage's function takes after the lake and the site, found by the names of its parameters."""
        offered: dict[str, Callable[[], Any]] = {
            "year": lambda: int(key),
            "horizon": lambda: key,
            "as_of": lambda: self.time(lake, site),
            "issued_at": lambda: self.issue_time(lake, site, key),
            "model": lambda: self.model,
            "challengers": lambda: self.challengers,
            "replay": lambda: self.is_replay(lake, site),
        }
        return [offered[name]() for name in list(inspect.signature(stage.function).parameters)[2:]]
