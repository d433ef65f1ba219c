"""What GRIB and NetCDF have in common: the names and units of weather models, and the site's point on a grid."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from solar_pipeline.core.errors import ReadError
from solar_pipeline.core.sources import Source
from solar_pipeline.core.units import unit_name
from solar_pipeline.ingest.providers.delivery import distance_km, not_covered, which_point

MOST_POINTS = 30_000_000
NEAR_KM = 25  # a point this near serves the site, however fine or small the grid
# Hours allowed from the start of a run until all of it is public. ECMWF's open data are the slowest.
DELAY_HOURS, LONGEST_DELAY_HOURS = {"NCEP": 6, "DWD": 6}, 9
# As ecCodes, cfgrib, wgrib2 and the CF conventions call them. Those in brackets are parts, which `steps` puts together.
_NAMES = {
    "ghi": "ssrd dswrf sdswrf avg_sdswrf dswrf_surface rsds swdown surface_downwelling_shortwave_flux_in_air "
    "integral_of_surface_downwelling_shortwave_flux_in_air_wrt_time",
    "(direct)": "fdir aswdir_s",
    "dhi": "aswdifd_s",
    "temp_air": "2t t2m t_2m tmp_2maboveground tas air_temperature_2m",
    "temp_dew": "2d d2m td_2m dpt_2maboveground",
    "relative_humidity": "2r r2 relhum_2m rh_2maboveground hurs relative_humidity_2m",
    "wind_speed": "10si si10 wind_10maboveground sfcwind wind_speed_10m",
    "(eastward)": "10u u10 u_10m ugrd_10maboveground uas x_wind_10m",
    "(northward)": "10v v10 v_10m vgrd_10maboveground vas y_wind_10m",
    "pressure": "sp pres_surface surface_air_pressure",
    "cloud_cover": "tcc avg_tcc tcdc clct tcdc_entireatmosphere clt cloud_area_fraction",
    "precipitation": "tp tot_prec precipitation_amount precipitation_amount_acc",
    "snow_depth": "sde snod_surface",
}
NAMES = {header: name for name, headers in _NAMES.items() for header in headers.split()}
HRRR_NAMES = {"vbdsf": "dni", "vddsf": "dhi"}  # as instants; GFS's means of these names are of visible light alone
_UNITS = {"kgm-2": "mm", "kg/m2": "mm", "(0-1)": "fraction", "1": "fraction", "ws/m2": "J/m2", "wsm-2": "J/m2"}


def model_unit(text: str) -> str | None:
    return _UNITS.get(text.lower().translate(str.maketrans("", "", " *^"))) or unit_name(text)


def is_total(name: str | None, unit: str | None) -> bool:
    """Whether it is an amount, which cannot belong to an instant."""
    return unit in ("J/m2", "kJ/m2", "MJ/m2", "Wh/m2") or (name == "precipitation" and unit in ("m", "mm"))


def check_points(count: int) -> None:
    if count > MOST_POINTS:
        raise ReadError(f"It has more than the limit of {MOST_POINTS:,} grid points. Cut out the site's region.")


@dataclass(frozen=True)
class GridPoint:
    """The nearest point of a grid: its `index` in the flattened grid, and whether it `covers` the place asked for."""

    index: int
    latitude: float
    longitude: float
    distance_km: float
    covers: bool

    @property
    def place(self) -> dict[str, Any]:
        return {"latitude": round(self.latitude, 4), "longitude": round(self.longitude, 4)}

    @property
    def note(self) -> str:
        return f"The grid point at {self.latitude:.5g}, {self.longitude:.5g} was read, {self.distance_km:.0f} km away."

    def require_cover(self, source: Source) -> None:
        if not self.covers and source.wanted_point:
            raise not_covered("grid point", self.latitude, self.longitude, source.wanted_point)


def grid_point(latitudes: np.ndarray, longitudes: np.ndarray, source: Source) -> GridPoint:
    """Of any grid, flattened. A point covers three quarters of the way to the next: a cell, with its corners."""
    if source.wanted_point is None and len(latitudes) > 1:
        raise which_point("a grid")
    distances = distance_km(latitudes, longitudes, source.wanted_point or (latitudes[0], longitudes[0]))
    index = int(distances.argmin())
    latitude, longitude, distance = float(latitudes[index]), float(longitudes[index]), float(distances[index])
    reach = float(NEAR_KM)
    if distance > reach:  # meridians close in toward the poles, so the spacing is that to another parallel
        others = abs(latitudes - latitude) > 1e-4
        spacing = distance_km(latitudes[others], longitudes[others], (latitude, longitude))
        reach = 0.75 * spacing.min() if len(spacing) else reach
    return GridPoint(index, latitude, (longitude + 180) % 360 - 180, distance, distance <= reach)
