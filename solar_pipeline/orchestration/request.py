"""What a run is asked to do: the settings in Dagster's launchpad."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import Any

import dagster as dg
from pydantic import Field

from solar_pipeline.lake import Lake
from solar_pipeline.operations.occasion import Occasion
from solar_pipeline.orchestration.home import held_open
from solar_pipeline.threads import exit_quickly, limit_threads

Occasions = Callable[[str | None, str], Occasion]  # of a lake's URL and a site's name


class Request(dg.ConfigurableResource[Any]):
    """When to issue forecasts, and with which models."""

    as_of: str | None = Field(
        None,
        description="By default each horizon's current issue is made, or brought up to date. Give `now` for a fresh "
        "forecast, or a time such as 2024-06-30T15:00, on the site's clock unless it has an offset.",
    )
    model: str | None = Field(
        None, description="A model, such as lightgbm, to make this issue and its revisions in place of the champion."
    )
    challengers: list[str] = Field(
        [], description="Models to add to the backtest, or `all`. One that is clearly better becomes the champion."
    )

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Occasions]:
        """A run reads a site's file once, and its steps share the result."""
        limit_threads()
        exit_quickly()

        @cache
        def occasion(url: str | None, site: str) -> Occasion:
            lake = Lake(url)
            return Occasion(lake, lake.site(site), self.as_of, self.model, self.challengers)

        with held_open(context.instance, context.run.run_id) if context.instance and context.run else nullcontext():
            yield occasion
