"""What any forecast's rows say of themselves, whatever the site's step and reach are now. Needs none of the models."""

import numpy as np
import pandas as pd

from solar_pipeline.core import sun
from solar_pipeline.core.arrays import middles_of
from solar_pipeline.core.sites import Site

DISTRIBUTION = r"^(mean|q\d[\d.]*)$"  # the names of the columns that describe it
# The values of `within_hour`: what a step under an hour has its shape and its band from.
MEASURED, SUN_PATH = "measurements", "sun's path"


def is_derived(rows: pd.DataFrame) -> pd.Series:
    """Marks the intervals that are their hour's forecast laid along the sun's path, for want of finer measurements."""
    return ~rows.total & (rows.get("within_hour") == SUN_PATH)


def steps_of(rows: pd.DataFrame) -> pd.Series:
    """The length of each row's interval, in which every day counts as 24 hours, whatever the clocks did."""
    length = rows.valid_until - rows.valid_at
    return length.mask(length > sun.HOUR, sun.DAY)


def days_ahead(site: Site, rows: pd.DataFrame) -> np.ndarray:
    """The days of the site's calendar from each row's issue to its interval: 0 for today, and 1 for tomorrow."""
    return (site.dates(rows.valid_at) - site.dates(rows.issued_at)).days.to_numpy()


def in_daylight(site: Site, rows: pd.DataFrame) -> np.ndarray:
    """Marks the rows that are days, and the shorter ones in whose middle the sun is high enough to verify them."""
    which, middles = pd.factorize(middles_of(rows))
    is_high = sun.position(site, middles).zenith.to_numpy() < sun.DAYLIGHT_ZENITH
    return (steps_of(rows) == sun.DAY).to_numpy() | is_high[which]
