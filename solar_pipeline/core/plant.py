"""What a plant would give under a clear sky."""

import numpy as np
import pandas as pd
import pvlib
from pvlib.pvsystem import FixedMount, SingleAxisTrackerMount

from solar_pipeline.core.arrays import seconds
from solar_pipeline.core.plant_settings import Design
from solar_pipeline.core.sites import Site

PERFORMANCE_RATIO = 0.85  # PVWatts' default system losses are 14%
USUAL_TILT = 30  # degrees; arrays are tilted about as much as the latitude, up to this
MOST_ROTATION, GROUND_COVERAGE = 55, 0.35  # of a usual tracker: degrees, and the width of its rows over their pitch


def mount_of(design: Design, latitude: float) -> FixedMount | SingleAxisTrackerMount:
    """What the site file leaves out is as usual: an array faces the equator, and a tracker's axis lies level along
    the meridian. A tracker backtracks.
    """
    azimuth = (180 if latitude > 0 else 0) if design.azimuth is None else design.azimuth
    if design.mount == "tracker":
        return SingleAxisTrackerMount(design.tilt or 0, azimuth, MOST_ROTATION, backtrack=True, gcr=GROUND_COVERAGE)
    return FixedMount(min(abs(latitude), USUAL_TILT) if design.tilt is None else design.tilt, azimuth)


def orientation(site: Site, sun: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The modules' tilt and azimuth (degrees) at each time of `sun`, as from `sun.position`. At night, trackers
    lie level.
    """
    changes, designs = site.designs()
    period, angles = np.searchsorted(seconds(changes), seconds(sun.index), side="right"), np.zeros((2, len(sun)))
    for number in np.unique(period):
        own = period == number
        mount = mount_of(designs[number], site.latitude)
        facing = mount.get_orientation(sun.apparent_zenith.to_numpy()[own], sun.azimuth.to_numpy()[own])
        angles[0, own], angles[1, own] = facing["surface_tilt"], facing["surface_azimuth"]
    tilt, azimuth = np.nan_to_num(angles)
    return tilt, azimuth


def on_plane(sky: pd.DataFrame, tilt: np.ndarray | float, azimuth: np.ndarray | float) -> np.ndarray:
    """The irradiance (W/m²) that `sky`, as from `sun.clear_intervals`, puts on a plane."""
    angles = (sky[name].to_numpy() for name in ("apparent_zenith", "azimuth"))
    light = (sky[name].to_numpy() for name in ("dni", "ghi", "dhi"))
    return pvlib.irradiance.get_total_irradiance(tilt, azimuth, *angles, *light)["poa_global"]


def clear_yield(site: Site, sky: pd.DataFrame) -> np.ndarray:
    """Output under a clear sky as a share of capacity, on the plant's mount at each time of `sky`."""
    return PERFORMANCE_RATIO * np.maximum(on_plane(sky, *orientation(site, sky)), sky.ghi.to_numpy() / 2) / 1000


def with_design(site: Site, design: Design) -> Site:
    """The site with a plant that is always as `design` says."""
    keys = {key: getattr(design, key) for key in Design.model_fields}
    return site.model_copy(update={"plant": site.plant.model_copy(update=keys | {"changes": ()})})
