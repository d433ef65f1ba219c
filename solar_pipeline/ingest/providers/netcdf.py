"""NetCDF that follows the CF conventions, or that wgrib2 or cfgrib made of GRIB. Only the site's point is loaded.

A variable without bounds for its time is read as follows, unless `time.marks` says otherwise:

- An amount, such as J/m², that never falls: a total from the start of the run.
- Another amount, or `cell_methods` of `time: mean`: belonging to the step before its time.
- cfgrib's `avg`: GFS's means for NCEP, ICON's for DWD, else the step before.
- wgrib2's, blank at lead 0; or without that lead, radiation on a latitude-longitude grid: GFS's means.
- Anything else: an instant.
"""

from typing import Any

import numpy as np

from solar_pipeline.core.errors import NoValues, ReadError
from solar_pipeline.core.sources import Source
from solar_pipeline.ingest.clock import HOUR, as_seconds
from solar_pipeline.ingest.providers import grids
from solar_pipeline.ingest.providers.delivery import Delivery, Field, grid_library

MOST_VALUES = 2_000_000  # of one variable at one point
MEMBERS = {"number", "member", "ensemble_member", "realization", "ens"}
RUNS = {"forecast_reference_time", "reftime", "init_time"}
RADIATION = ("ghi", "dni", "dhi", "(direct)")
GFS_WINDOW = 6 * HOUR  # GFS's means run from the last multiple of this lead
BRIGHTEST = 1400  # W/m²
MEANINGS = {
    "instant": "instants",
    "end": "belonging to the step before each time",
    "start": "belonging to the step after each time",
    "run": "running from the start of the run",
    "gfs": "means that start afresh every 6 hours, as GFS's do",
}


def decode(content: bytes, source: Source) -> Delivery:
    netcdf, xarray = grid_library("netCDF4"), grid_library("xarray")
    with netcdf.Dataset("forecast.nc", memory=content) as file:
        grids.check_points(max(map(len, file.dimensions.values()), default=0))
        data = xarray.open_dataset(xarray.backends.NetCDF4DataStore(file), decode_timedelta=True)
        data = data.set_coords([key for key in data.data_vars if _is_run(data[key])])
        latitude, longitude = _coordinate(data, "latitude", "north"), _coordinate(data, "longitude", "east")
        sizes = dict(latitude.sizes) | dict(longitude.sizes)
        grids.check_points(np.prod(list(sizes.values()), dtype=float).item())
        latitude, longitude = xarray.broadcast(latitude, longitude)
        point = grids.grid_point(latitude.values.ravel(), longitude.values.ravel(), source)
        point.require_cover(source)
        data = data.isel(dict(zip(latitude.dims, np.unravel_index(point.index, latitude.shape), strict=True)))
        notes = [point.note]
        found = {str(key): _fields(data, key, source, notes) for key in data.data_vars}
    unread = [header for header, fields in found.items() if not fields]
    if len(unread) == len(found):
        raise NoValues(f"None of its variables is known: {', '.join(unread[:20])}. List them under `columns`.")
    fields = [each for own in found.values() for each in own]
    notes = list(dict.fromkeys(notes))
    return Delivery(fields, point.place, notes, unread, None, grids.LONGEST_DELAY_HOURS, model=str(point.place))


def _coordinate(data: Any, name: str, toward: str) -> Any:
    for key, each in data.variables.items():
        if str(key).lower() in (name, name[:3]) or each.attrs.get("units") == f"degrees_{toward}":
            return data[key]
    raise ReadError(f"It has no {name}. Write it with the latitude and longitude of its points.")


def _is_run(variable: Any) -> bool:
    return variable.dtype.kind == "M" and bool({variable.name, variable.attrs.get("standard_name")} & RUNS)


def _times(series: Any) -> tuple[Any, Any]:
    """The coordinates of the valid time and of the run. Either may be None."""
    dates = [each for each in series.coords.values() if each.dtype.kind == "M"]
    lead = next((each for each in series.coords.values() if each.dtype.kind == "m"), None)
    run = next(filter(_is_run, dates), None)
    valid = sorted((each for each in dates if not _is_run(each)), key=lambda each: each.name != "valid_time")
    if run is None and lead is not None and valid and (len(valid) > 1 or not set(lead.dims) <= set(valid[0].dims)):
        run = valid.pop()  # a time beside a lead of its own dimension is the run's
    if valid:
        return valid[0], run
    return None if run is None or lead is None else run + lead, run


def _fields(data: Any, header: str, source: Source, notes: list[str]) -> list[Field]:
    """A field for each run of the variable, as the mean of any ensemble. None for what is unknown or has levels."""
    series, key = data[header], str(header).lower()
    name = grids.NAMES.get(key) or grids.NAMES.get(series.attrs.get("standard_name")) or grids.HRRR_NAMES.get(key)
    valid, run = _times(series)
    if valid is None or not (name or header in source.listed_headers):
        return []
    if series.size > MOST_VALUES:
        raise ReadError(f"It has more than the limit of {MOST_VALUES:,} values for one point. Split it by run.")
    others = [each for each in series.dims if each not in valid.dims and (run is None or each not in run.dims)]
    if any(series.sizes[each] > 1 and each not in MEMBERS for each in others):
        return []
    series = series.astype(float).mean(others) if others else series.astype(float)

    def flat(times: Any) -> np.ndarray:
        return as_seconds(times.broadcast_like(series).transpose(*series.dims).values.ravel())

    values, ends, unit = series.values.ravel(), flat(valid), grids.model_unit(str(data[header].attrs.get("units", "")))
    stated = valid.attrs["reference_time"] if valid.attrs.get("reference_time_type") == 3 else np.nan  # by wgrib2
    runs = np.full(len(ends), float(stated)) if run is None else flat(run)
    attributes, bounds = data.attrs | data[header].attrs, data.get(valid.attrs.get("bounds", ""))
    is_period = name in RADIATION or grids.is_total(name, unit) or "mean" in attributes.get("cell_methods", "")
    if bounds is not None and is_period and "time: point" not in attributes.get("cell_methods", ""):
        first, last = (flat(bounds.isel({bounds.dims[-1]: edge})) for edge in (0, -1))
        return [Field(header, name, unit, first, last, values, runs)]
    fields = []
    for each in np.unique(runs):
        own = np.flatnonzero(((runs == each) | np.isnan(runs)) & np.isfinite(ends))
        own = own[np.argsort(ends[own])]
        meaning = _meaning(name, unit, attributes, ends[own], ends[own] - each, values[own])
        if name in RADIATION or meaning != "instant":
            meaning = source.time.marks or meaning
            notes.append(f"{header!r} has no bounds, and was read as {MEANINGS[meaning]}. If not, set `time.marks`.")
        if meaning == "instant" or key not in grids.HRRR_NAMES:
            first, last, amounts = _periods(meaning, ends[own], each, values[own])
            fields.append(Field(header, name, unit, first, last, amounts, each))
    return fields


def _meaning(
    name: str | None, unit: str | None, attributes: dict[str, Any], times: np.ndarray, leads: np.ndarray, values: Any
) -> str:
    """The key of `MEANINGS` for a variable without bounds. wgrib2 and cfgrib both drop the periods that GRIB states."""
    known = values[np.isfinite(values)]
    if grids.is_total(name, unit):
        if (np.diff(known) >= -1e-3 * known.max(initial=0)).all():
            return "run"
        if unit == "J/m2" and (values[1:] / np.diff(times) > BRIGHTEST).any():
            raise ReadError("Its radiation is added up, but starts afresh at times. Write it with bounds for `time`.")
        return "end"
    if attributes.get("GRIB_stepType") == "avg":
        by_centre = {"kwbc": "gfs", "edzw": "run"} if np.isfinite(leads).all() else {}
        return by_centre.get(attributes.get("GRIB_centre", ""), "end")
    if "wgrib2" in attributes.get("History", "") and np.isfinite(leads).all():
        if (leads == 0).any():  # a mean has no value at the start of the run
            is_mean = name in (*RADIATION, "cloud_cover") and np.isnan(values[leads == 0]).all()
        else:  # of NCEP's models, the global ones are on a regular or Gaussian grid
            is_mean = name in RADIATION and attributes.get("GRIB2_grid_template") in (0, 40)
        return "gfs" if is_mean else "instant"
    return "end" if "time: mean" in attributes.get("cell_methods", "") else "instant"


def _periods(meaning: str, times: np.ndarray, run: float, values: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each value's start and end, and the values."""
    if meaning == "instant":
        return times, times, values
    if meaning == "gfs":
        return run + (np.ceil((times - run) / GFS_WINDOW) - 1).clip(min=0) * GFS_WINDOW, times, values
    if meaning == "run" and np.isfinite(run):
        return np.full(len(times), run), times, values
    if len(times) < 2:
        raise ReadError("One time does not show how long its values last. Write it with bounds for `time`.")
    if meaning == "run":
        return np.full(len(times), times[0]), times, values - np.nan_to_num(values[0])
    gaps = np.diff(times)
    if meaning == "end":
        return times - np.r_[gaps[0], gaps], times, values
    return times, times + np.r_[gaps, gaps[-1]], values
