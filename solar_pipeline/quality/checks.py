"""Every check, by the name that flags and findings carry.

They run in this order, and a reading that one rules out on sight is hidden from those after it.
"""

import numpy as np
import pandas as pd

from solar_pipeline.quality import clock_faults, dew_point, flatlines, from_plane, gaps, limits, plant
from solar_pipeline.quality.timeline import NEVER, to_seconds

CHECKS = {
    "daylight_saving": clock_faults.DAYLIGHT_SAVING,
    "wrong_zone": clock_faults.ZONE,
    "clock_shift": clock_faults.SHIFT,
    "declared": plant.DECLARED,
    "sentinel": limits.SENTINEL,
    "wrong_unit": limits.WRONG_UNIT,
    "range": limits.RANGE,
    "beyond_plant": plant.BEYOND_PLANT,
    "dead_wind": flatlines.DEAD_WIND,
    "dead_pyranometer": flatlines.DEAD_PYRANOMETER,
    "pinned": flatlines.PINNED,
    "stuck": flatlines.STUCK,
    "interpolated": flatlines.INTERPOLATED,
    "sun_limit": limits.SUN_LIMIT,
    "spike": limits.SPIKE,
    "dew_point_above_air": dew_point.ABOVE_AIR,
    "dew_point_missing": dew_point.MISSING,
    "ghi_derived": from_plane.DERIVED,
    "night_offset": limits.NIGHT,
    "components": limits.COMPONENTS,
    "saturated": flatlines.SATURATED,
    "above_capacity": plant.ABOVE_CAPACITY,
    "clipping": plant.CLIPPING,
    "gap": gaps.GAP,
    "incomplete": gaps.INCOMPLETE,
    "long_rows": gaps.LONG_ROWS,
}
EXCLUDING = [name for name, check in CHECKS.items() if check.excludes]
METER_WAS_RIGHT = ("declared",)  # these exclude true readings of a plant that was held back, which are still settled


def excluded_at(readings: pd.DataFrame, column: str) -> np.ndarray:
    """When each of the validated `readings` of `column` was ruled out, in seconds, or `NEVER`."""
    if f"{column}_flag" not in readings or not readings[f"{column}_flag"].count():
        return np.full(len(readings), NEVER)
    return np.where(readings[f"{column}_flag"].isin(EXCLUDING), to_seconds(readings[f"{column}_known_at"]), NEVER)
