"""The daily features, each built from the table before it."""

import pandas as pd

from solar_pipeline.condition.potential import restated
from solar_pipeline.forecasting.outlook import differences, lags
from solar_pipeline.lake import Lake, Part, fingerprint
from solar_pipeline.sites import Site
from solar_pipeline.stages.condition import plant_condition
from solar_pipeline.stages.history import by_time


def all_features(lake: Lake, site: Site) -> None:
    """All that `read_history` needs beside the observations, for a command that runs no asset."""
    for stage in (plant_condition, seasonal_differences, lag_windows):
        stage(lake, site)


def seasonal_differences(lake: Lake, site: Site) -> None:
    sources = ("hourly_observations", "daily_observations", "potential_output")

    def build() -> pd.DataFrame:
        hourly, daily, potential = (lake.read_all(table, site.name) for table in sources)
        _, daily = restated(site, by_time(hourly), by_time(daily), potential)
        return differences.seasonal_differences(site, daily, hourly)

    inputs = fingerprint(site, [lake.digests(table, site.name) for table in sources])
    lake.refresh(Part("seasonal_differences", site.name), inputs, build)


def lag_windows(lake: Lake, site: Site) -> None:
    source = Part("seasonal_differences", site.name)
    inputs = fingerprint(lake.digest(source))
    lake.refresh(Part("lag_windows", site.name), inputs, lambda: lags.lag_windows(lake.read(source)))
