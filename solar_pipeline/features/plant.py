"""What a plant would give under a clear sky, and the most that it has shown."""

import numpy as np
import pandas as pd
import pvlib

from solar_pipeline.sites import Site
from solar_pipeline.sun import HOUR

PERFORMANCE_RATIO = 0.85  # PVWatts' default system losses are 14%
USUAL_TILT = 30  # degrees; arrays are tilted about as much as the latitude, up to this


def on_plane(sky: pd.DataFrame, tilt: float, azimuth: float) -> np.ndarray:
    """The irradiance (W/m²) that `sky`, as from `sun.clear_hours`, puts on a plane."""
    angles = (sky[name].to_numpy() for name in ("apparent_zenith", "azimuth"))
    light = (sky[name].to_numpy() for name in ("dni", "ghi", "dhi"))
    return pvlib.irradiance.get_total_irradiance(tilt, azimuth, *angles, *light)["poa_global"]


def clear_yield(site: Site, sky: pd.DataFrame) -> np.ndarray:
    """Output under a clear sky as a share of capacity. An array faces the equator unless the site file says not."""
    tilt = min(abs(site.latitude), USUAL_TILT) if site.plant.tilt is None else site.plant.tilt
    azimuth = (180 if site.latitude > 0 else 0) if site.plant.azimuth is None else site.plant.azimuth
    return PERFORMANCE_RATIO * np.maximum(on_plane(sky, tilt, azimuth), sky.ghi.to_numpy() / 2) / 1000


def peak_known(measured: pd.DataFrame, issues: pd.DatetimeIndex) -> np.ndarray:
    """The highest of the hours in `measured` (from `as_first_known`) that counted at each issue time, or 0."""
    ends = pd.DatetimeIndex(measured.get("available_at", measured.index.to_series() + HOUR).cummax())
    lasting = np.fmax.accumulate(np.r_[0, measured.observed.where(measured.withdrawn_at.isna())])
    peaks = lasting[ends.searchsorted(issues, side="right")]
    passing = (measured.observed > lasting[1:]).to_numpy()
    counted = issues.searchsorted(ends[passing]), issues.searchsorted(measured.withdrawn_at[passing])
    for value, first, last in zip(measured.observed[passing], *counted, strict=True):
        peaks[first:last] = np.maximum(peaks[first:last], value)
    return peaks
