"""What the lake holds on one site."""

from dataclasses import dataclass, field, replace
from typing import Self

import pandas as pd

from solar_pipeline.condition.potential import restated
from solar_pipeline.core.sites import Site

LOOK_BACK = pd.Timedelta(days=75)  # before a model's cut-off: all that issuing from it reads of the history


@dataclass(frozen=True)
class History:
    """`hourly` and `daily` are indexed by `time`; the others are as the lake stores them. Any may be empty."""

    site: Site
    hourly: pd.DataFrame = field(default_factory=pd.DataFrame)
    daily: pd.DataFrame = field(default_factory=pd.DataFrame)
    weather: pd.DataFrame = field(default_factory=pd.DataFrame)
    lag_windows: pd.DataFrame = field(default_factory=pd.DataFrame)
    condition: pd.DataFrame = field(default_factory=pd.DataFrame)
    potential: pd.DataFrame = field(default_factory=pd.DataFrame)

    def at_potential(self) -> Self:
        """With a plant's output as it could have been: at its first level, with no outage and no limit."""
        hourly, daily = restated(self.site, self.hourly, self.daily, self.potential)
        return replace(self, hourly=hourly, daily=daily)

    def undisturbed(self) -> Self:
        """With a plant's output as measured, but withdrawn where it was down or held back for a while."""
        as_measured = self.potential.assign(potential=self.potential.get("ac_power"))
        return replace(self, potential=as_measured).at_potential()
