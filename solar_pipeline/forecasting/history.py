"""What the lake holds on one site."""

from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Self

import pandas as pd

from solar_pipeline.condition.potential import restated
from solar_pipeline.core.as_of import Measurements
from solar_pipeline.core.schema import QUANTITIES
from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import QUARTER_HOUR
from solar_pipeline.core.sun import HOUR

LOOK_BACK = pd.Timedelta(days=75)  # before a model's cut-off: all that issuing from it reads of the history


@dataclass(frozen=True)
class History:
    """`hourly`, `daily` and `quarter_hours` are indexed by `time`, the rest as in the lake. Any may be empty."""

    site: Site
    hourly: pd.DataFrame = field(default_factory=pd.DataFrame)
    daily: pd.DataFrame = field(default_factory=pd.DataFrame)
    weather: pd.DataFrame = field(default_factory=pd.DataFrame)
    lag_windows: pd.DataFrame = field(default_factory=pd.DataFrame)
    condition: pd.DataFrame = field(default_factory=pd.DataFrame)
    potential: pd.DataFrame = field(default_factory=pd.DataFrame)
    quarter_hours: pd.DataFrame = field(default_factory=pd.DataFrame)
    snow: pd.DataFrame = field(default_factory=pd.DataFrame)

    def at_potential(self) -> Self:
        """With a plant's output as it could have been: at its first level, with no outage and no limit."""
        hourly, daily = restated(self.site, self.hourly, self.daily, self.potential)
        quarter_hours = _quarter_hours_at_potential(self.site, self.quarter_hours, self.potential)
        return replace(self, hourly=hourly, daily=daily, quarter_hours=quarter_hours)

    def reported_late(self, delay: timedelta) -> Self:
        """As if each hour and quarter-hour, and what was found in them, had arrived `delay` later than it did."""
        return replace(
            self,
            hourly=_later(self.hourly, HOUR, delay),
            quarter_hours=_later(self.quarter_hours, QUARTER_HOUR, delay),
            condition=_shifted(self.condition, "^known_at$", delay),
            snow=_shifted(self.snow, "^known_at$", delay),
            potential=_shifted(self.potential, "^set_aside_at$", delay),
        )

    def undisturbed(self) -> Self:
        """With a plant's output as measured, but withdrawn where it was down or held back for a while."""
        as_measured = self.potential.assign(potential=self.potential.get("ac_power"))
        return replace(self, potential=as_measured).at_potential()


def _quarter_hours_at_potential(site: Site, quarter_hours: pd.DataFrame, potential: pd.DataFrame) -> pd.DataFrame:
    """Each quarter-hour is scaled, or set aside, as its hour is."""
    if potential.empty or quarter_hours.empty:
        return quarter_hours
    starts = pd.DatetimeIndex(quarter_hours.index)
    of_their_hours = potential.set_index("time").reindex(starts, method="ffill", tolerance=0.99 * HOUR)
    return restated(site, quarter_hours, pd.DataFrame(), of_their_hours.reset_index(names="time"))[0]


def _later(rows: pd.DataFrame, step: pd.Timedelta, delay: timedelta) -> pd.DataFrame:
    """Hours or quarter-hours, each of length `step`, whose values are available and withdrawn `delay` later."""
    starts = pd.DatetimeIndex(rows.index)
    arrivals = {
        f"{name}_available_at": pd.to_datetime(
            Measurements.read(rows, name, starts, starts + step).available_at, utc=True
        )
        for name in rows.columns.intersection(list(QUANTITIES))
    }
    return _shifted(rows.assign(**arrivals), "_(available|withdrawn)_at$", delay)


def _shifted(rows: pd.DataFrame, pattern: str, delay: timedelta) -> pd.DataFrame:
    return rows.assign(**{name: rows[name] + delay for name in rows.filter(regex=pattern)})
