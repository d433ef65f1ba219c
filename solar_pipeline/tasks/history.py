"""What the lake holds on one site, and what of it was known at a given time."""

from dataclasses import dataclass, field

import pandas as pd

from solar_pipeline.sites import Site


@dataclass(frozen=True)
class History:
    """`hourly` and `daily` are indexed by `time`; the others are as the lake stores them. Any may be empty."""

    site: Site
    hourly: pd.DataFrame = field(default_factory=pd.DataFrame)
    daily: pd.DataFrame = field(default_factory=pd.DataFrame)
    weather: pd.DataFrame = field(default_factory=pd.DataFrame)
    lag_windows: pd.DataFrame = field(default_factory=pd.DataFrame)
