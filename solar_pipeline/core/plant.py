"""What a plant would give under a clear sky."""

import numpy as np
import pandas as pd
import pvlib

from solar_pipeline.core.sites import Site

PERFORMANCE_RATIO = 0.85  # PVWatts' default system losses are 14%
USUAL_TILT = 30  # degrees; arrays are tilted about as much as the latitude, up to this


def on_plane(sky: pd.DataFrame, tilt: float, azimuth: float) -> np.ndarray:
    """The irradiance (W/m²) that `sky`, as from `sun.clear_intervals`, puts on a plane."""
    angles = (sky[name].to_numpy() for name in ("apparent_zenith", "azimuth"))
    light = (sky[name].to_numpy() for name in ("dni", "ghi", "dhi"))
    return pvlib.irradiance.get_total_irradiance(tilt, azimuth, *angles, *light)["poa_global"]


def clear_yield(site: Site, sky: pd.DataFrame) -> np.ndarray:
    """Output under a clear sky as a share of capacity. An array faces the equator unless the site file says not."""
    tilt = min(abs(site.latitude), USUAL_TILT) if site.plant.tilt is None else site.plant.tilt
    azimuth = (180 if site.latitude > 0 else 0) if site.plant.azimuth is None else site.plant.azimuth
    return PERFORMANCE_RATIO * np.maximum(on_plane(sky, tilt, azimuth), sky.ghi.to_numpy() / 2) / 1000
