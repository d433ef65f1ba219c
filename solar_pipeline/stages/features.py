"""The daily features, each built from the table before it."""

import pandas as pd

from solar_pipeline.condition.potential import restated
from solar_pipeline.forecasting.outlook import differences, lags
from solar_pipeline.lake import Lake, Part
from solar_pipeline.lake.stage import PLANT, stage
from solar_pipeline.sites import Site
from solar_pipeline.stages.condition import plant_condition
from solar_pipeline.stages.history import by_time


@stage(by="site", version=1, inputs=("hourly_observations", "daily_observations", "potential_output"), settings=PLANT)
def seasonal_differences(lake: Lake, site: Site) -> pd.DataFrame:
    """Each day's values less those of a year before, and less the seasonal mean of earlier years."""
    hourly, daily, potential = (lake.read_all(table, site.name) for table in seasonal_differences.inputs)
    _, daily = restated(site, by_time(hourly), by_time(daily), potential)
    return differences.seasonal_differences(site, daily, hourly)


@stage(by="site", version=1, inputs=("seasonal_differences",))
def lag_windows(lake: Lake, site: Site) -> pd.DataFrame:
    """For each day, the differences of the days before it, as they were known that morning."""
    return lags.lag_windows(lake.read(Part("seasonal_differences", site.name)))


def all_features(lake: Lake, site: Site) -> None:
    """All that `read_history` needs beside the observations, for a command that runs no asset."""
    for refresh in (plant_condition, seasonal_differences, lag_windows):
        refresh(lake, site)
