"""A column's numbers in the lake's units."""

import numpy as np

from solar_pipeline.core.errors import ReadError
from solar_pipeline.core.schema import QUANTITIES, SNOW
from solar_pipeline.core.sources import Column
from solar_pipeline.core.units import UNITS

SENSOR_FAULT = -888.88  # HOBO's code for a sensor that does not answer; kept as it is, for validation to report


def is_amount(column: Column) -> bool:
    """Whether it is energy, which belongs to an interval and may be counted up."""
    return column.unit is not None and UNITS[column.unit].hours == 1


def in_lake_units(
    name: str, column: Column, values: np.ndarray, hours: np.ndarray, capacity_kw: float | None
) -> np.ndarray:
    """Energy in an interval of `hours` becomes its mean power, and a rate of rain its amount."""
    unit = UNITS.get(column.unit or "")
    converted = values * column.scale
    if unit:
        converted = converted * unit.factor + unit.offset
        converted = converted / hours**unit.hours if unit.hours else converted
    if unit and name in SNOW:
        converted = converted / UNITS["cm"].factor
    elif unit and name in QUANTITIES and unit.of != QUANTITIES[name].unit:
        if capacity_kw is None:
            raise ReadError("Its power is a share of the plant's capacity. Set `plant.capacity_kw` in the site file.")
        converted = converted / 100 * capacity_kw
    return converted if name == "ac_power" else np.where(abs(values - SENSOR_FAULT) < 0.03, SENSOR_FAULT, converted)
