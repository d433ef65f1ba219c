"""What the lake holds, declared once: quantities and quantile levels.

Times are UTC and mark the start of an interval. A missing value is null, never zero.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa


@dataclass(frozen=True)
class Quantity:
    """A measured or forecast variable. Values outside `low` to `high` are physically impossible."""

    unit: str
    low: float
    high: float
    description: str
    combine: Literal["mean", "sum", "max", "min", "direction"] = "mean"


# Names are pvlib's. The irradiance floor leaves room for a thermopile's offset at night.
QUANTITIES = {
    "ghi": Quantity("W/m²", -50, 2000, "Global horizontal irradiance"),
    "dni": Quantity("W/m²", -50, 1420, "Direct normal irradiance"),
    "dhi": Quantity("W/m²", -50, 1400, "Diffuse horizontal irradiance"),
    "poa_global": Quantity("W/m²", -50, 2200, "Irradiance in the plane of the array"),
    "ac_power": Quantity("kW", -np.inf, np.inf, "Plant output"),
    "temp_air": Quantity("°C", -90, 60, "Air temperature"),
    "temp_max": Quantity("°C", -90, 60, "Highest air temperature of the interval", "max"),
    "temp_min": Quantity("°C", -90, 60, "Lowest air temperature of the interval", "min"),
    "temp_dew": Quantity("°C", -90, 40, "Dew point"),
    "relative_humidity": Quantity("%", 0, 105, "Relative humidity"),
    "wind_speed": Quantity("m/s", 0, 75, "Wind speed"),
    "wind_gust": Quantity("m/s", 0, 115, "Gust speed", "max"),
    "wind_direction": Quantity("°", 0, 360, "Where the wind comes from, clockwise from north", "direction"),
    "pressure": Quantity("Pa", 45_000, 110_000, "Air pressure at the station"),
    "precipitation": Quantity("mm", 0, 2000, "Precipitation during the interval", "sum"),
    "snowfall": Quantity("cm", 0, 300, "Fresh snow that fell during the interval", "sum"),
    "snow_depth": Quantity("cm", 0, 1200, "Depth of the snow on the ground"),
    "cloud_cover": Quantity("%", 0, 100, "Share of the sky covered by cloud"),
}

SNOW = ("snowfall", "snow_depth")

DAILY_TOTALS = {
    "insolation": Quantity("kWh/m²", 0, 14, "Global horizontal irradiation of the day", "sum"),
    "energy": Quantity("kWh", 0, np.inf, "Plant output of the day", "sum"),
}
TOTAL_OF = {"ghi": "insolation", "ac_power": "energy"}
FIELDS = QUANTITIES | DAILY_TOTALS

FIRST_YEAR = 1940  # the start of the longest reanalysis

# Models describe a distribution by its quantiles at GRID. Forecast tables keep LEVELS, and any that a site asks for.
GRID = np.r_[0.001, np.arange(1, 100) / 100, 0.999]
LEVELS = tuple(step / 20 for step in range(1, 20))


def quantile_column(level: float) -> str:
    """`q05` for 0.05, `q02.5` for 0.025."""
    whole, _, fraction = f"{level * 100:g}".partition(".")
    return f"q{whole:0>2}" + (f".{fraction}" if fraction else "")


TIME = pa.timestamp("us", tz="UTC")
