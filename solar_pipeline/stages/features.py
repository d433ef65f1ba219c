"""A plant's condition and the daily features, each built from the table before it."""

import pandas as pd

from solar_pipeline.condition.assessment import Assessment
from solar_pipeline.condition.findings import findings
from solar_pipeline.condition.plant_days import plant_days
from solar_pipeline.condition.potential import restated
from solar_pipeline.condition.snow_cover import snow_table
from solar_pipeline.core.sites import Site
from solar_pipeline.forecasting.outlook import differences, lags
from solar_pipeline.lake import Lake, Part
from solar_pipeline.lake.stage import PLANT, stage
from solar_pipeline.operations.history import OBSERVED, by_time, read_observed


@stage(
    by="site",
    version=5,
    inputs=OBSERVED,
    also_writes=("potential_output", "plant_findings", "snow_cover"),
    settings=(*PLANT, "source_names"),
)
def plant_condition(lake: Lake, site: Site) -> tuple[pd.DataFrame, ...]:
    """A plant's outages, limits, snow and level of output from day to day, and what it could have made without them.

    A site that has measured no output has none of its tables.
    """
    if (days := plant_days(site, *read_observed(lake, site))) is None:
        return ()
    plant = Assessment.of(days)
    return plant.condition(), plant.potential(), findings(plant), snow_table(days, plant.snow)


@stage(by="site", version=2, inputs=("hourly_observations", "daily_observations", "potential_output"), settings=PLANT)
def seasonal_differences(lake: Lake, site: Site) -> pd.DataFrame:
    """Each day's values less those of a year before, and less the seasonal mean of earlier years."""
    hourly, daily, potential = (lake.read_all(table, site.name) for table in seasonal_differences.inputs)
    _, daily = restated(site, by_time(hourly), by_time(daily), potential)
    return differences.seasonal_differences(site, daily, by_time(hourly))


@stage(by="site", version=1, inputs=("seasonal_differences",))
def lag_windows(lake: Lake, site: Site) -> pd.DataFrame:
    """For each day, the differences of the days before it, as they were known that morning."""
    return lags.lag_windows(lake.read(Part("seasonal_differences", site.name)))


def all_features(lake: Lake, site: Site) -> None:
    """All that `read_history` needs beside the observations, for a command that runs no asset."""
    for refresh in (plant_condition, seasonal_differences, lag_windows):
        refresh(lake, site)
