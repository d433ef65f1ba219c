"""The traces that sunshine leaves in other weather: it warms the air above the night's low, and dries it.

Each variable is a grid of days by hours.
"""

import numpy as np

from solar_pipeline.core.arrays import weighted_mean
from solar_pipeline.core.sun import clear_sky_index_under

Grids = dict[str, np.ndarray]

SNOW = "snow:cover"
TELLING = ("temp_air", "relative_humidity", "cloud_cover")  # these tell most of the sun, and get the most traces
PLAIN = ("wind_direction", "temp_max", "temp_min", "pressure", SNOW)  # these get none
REACH = 3  # hours looked at on either side


def traces(weather: Grids, clear: np.ndarray) -> Grids:
    """For each hour, how each variable moved around it and stands against its day. `clear` is the sun's curve."""
    share = np.cumsum(clear, axis=1) / clear.sum(axis=1, keepdims=True).clip(1e-9)
    columns = _combined(weather)
    for name in filter(weather.__contains__, ("ghi", "poa_global")):
        columns[f"{name}:index"] = weather[name] / (clear + 1e-3 * clear.max(axis=1, keepdims=True) + 1e-9)
    for name, grid in (weather | columns).items():
        if name in PLAIN:
            continue
        near = {
            hours: _shifted(grid, hours) for hours in ((-1, 1) if name not in TELLING else range(-REACH, REACH + 1))
        }
        derived = {"day": _over(grid, clear), "rise": near[1] - near[-1], "bump": grid - (near[1] + near[-1]) / 2}
        if name in TELLING:
            dawn = _over(grid, share < 0.01)
            derived |= {"before": grid - near[-REACH], "after": near[REACH] - grid, "dusk": _over(grid, share > 0.99)}
            derived |= {"3h": (near[-1] + grid + near[1]) / 3, "7h": sum(near.values()) / len(near)}
            derived |= {"since_dawn": grid - dawn, "day_since_dawn": derived["day"] - dawn}
        columns |= {f"{name}:{key}": values for key, values in derived.items()}
    return columns


def snow_cover(weather: Grids, sun: np.ndarray) -> Grids:
    """A rough measure of the snow that lies at each hour, which warmth and `sun` (W/m²) melt.

    Where precipitation is not measured, freezing, damp and overcast hours stand for snowfall.
    """
    if "temp_air" not in weather:
        return {}
    damp = ((weather.get("relative_humidity", np.nan) - np.full(sun.shape, 80)) / 15).clip(0, 1)
    falling = weather.get("precipitation", np.full(sun.shape, np.nan))
    falling = np.where(np.isnan(falling), damp * ~np.less(weather.get("cloud_cover", 100), 85), falling)
    gain = np.nan_to_num(falling * (weather["temp_air"] < 0.5) - 0.15 * (weather["temp_air"] + sun / 150).clip(0))
    cover = np.zeros(sun.shape)
    for hour in range(1, sun.shape[1]):
        cover[:, hour] = (0.98 * cover[:, hour - 1] + gain[:, hour]).clip(0)
    return {SNOW: np.sqrt(cover)}


def _combined(weather: Grids) -> Grids:
    columns = {}
    if {"temp_max", "temp_min"} <= set(weather):
        columns["temp:range"] = weather["temp_max"] - weather["temp_min"]
    if {"temp_max", "temp_air"} <= set(weather):
        columns["temp:peak"] = weather["temp_max"] - weather["temp_air"]
    if {"wind_speed", "wind_direction"} <= set(weather):
        angle = np.radians(weather["wind_direction"])
        columns["wind:east"], columns["wind:north"] = (weather["wind_speed"] * part(angle) for part in (np.sin, np.cos))
    if "cloud_cover" in weather:
        columns["cloud:index"] = clear_sky_index_under(weather["cloud_cover"])
    return columns


def _over(grid: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.broadcast_to(weighted_mean(grid, weights)[:, None], grid.shape)


def _shifted(grid: np.ndarray, hours: int) -> np.ndarray:
    """The value so many hours later, or the hour's own where that is unknown."""
    later = np.pad(grid, [(0, 0), (REACH, REACH)], constant_values=np.nan)[:, REACH + hours :][:, : grid.shape[1]]
    return np.where(np.isnan(later), grid, later)
