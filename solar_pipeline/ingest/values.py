"""Which columns to read, and their values in the lake's units."""

import re

import numpy as np

from solar_pipeline.errors import ReadError, Unsettled
from solar_pipeline.ingest.headers import named_quantities, stated_unit, words
from solar_pipeline.ingest.layout import Layout
from solar_pipeline.ingest.numbers import Numbers
from solar_pipeline.ingest.table import Table
from solar_pipeline.schema import QUANTITIES
from solar_pipeline.sources import Column, Source
from solar_pipeline.units import UNITS, measures

SENSOR_FAULT = -888.88  # HOBO's code for a sensor that does not answer; kept as it is, for validation to report
TARGETS = {"ghi", "poa_global", "ac_power"}
# pvlib's names that imply their unit. Its `ac_power` is in W and the lake's in kW, so that one must say.
USUAL_UNITS = dict.fromkeys(["ghi", "dni", "dhi", "gti", "poa global"], "W/m2")
USUAL_UNITS |= {"temp air": "degC", "temp dew": "degC", "wind direction": "deg"}

Chosen = dict[str, list[tuple[Column, np.ndarray]]]


def choose(numbers: Numbers, layout: Layout, source: Source, notes: list[str], by_day: bool) -> Chosen:
    """Each name's column with its numbers as written, followed by any twins that fill its blanks.

    In a table `by_day`, energy comes before power, which there is mostly the day's peak.
    """
    table = numbers.table
    known = named_quantities(table) if layout.columns is None else layout.columns
    chosen: Chosen = {}
    for name, given in source.columns.items():
        column = _with_unit(table, name, given, known.get(name, []))
        chosen[name] = [(column, _combined(name, column, numbers))]
    for name, candidates in {} if source.columns else known.items():
        ranked = sorted(candidates, key=lambda column: by_day and not is_amount(column))
        if filled := _filled(name, ranked, numbers, notes):
            chosen[name] = filled
    if not source.columns:
        _account_for_the_rest(layout, table, chosen, source, notes)
    for name, column in (source.extra or ({} if source.columns else layout.extra)).items():
        chosen[name] = [(column, _combined(name, column, numbers))]
    if not any(np.isfinite(values).any() for twins in chosen.values() for _, values in twins):
        raise ReadError("It has no values of irradiance, power or weather.")
    if numbers.sentinels:
        notes.append(f"{numbers.sentinels:,} cells hold a code for a missing value, such as -9999, and are null.")
    return chosen


def _with_unit(table: Table, name: str, column: Column, known: list[Column]) -> Column:
    header = table.header(column.headers[0])
    preset = next((each.unit for each in known if each.headers[0] == header), None)
    if unit := column.unit or preset or stated_unit(table, header, name):
        return column.model_copy(update={"unit": unit})
    raise _unknown_unit(name, header)


def require_units(table: Table, columns: dict[str, Column]) -> None:
    """A bare `GHI` is in W/m² within a day, but a day's value may as well be a total."""
    for name, column in columns.items():
        if column.unit == "W/m2" and not stated_unit(table, column.headers[0], name):
            raise _unknown_unit(name, column.headers[0])


def _unknown_unit(name: str, header: str, chosen: Chosen | None = None) -> Unsettled:
    """The example lists what is already `chosen`, as a source with `columns` reads no others."""
    units = ", ".join(unit for unit in UNITS if measures(unit, name))
    listed: dict[str, tuple[str, str | None]] = {name: (header, "...")}
    listed |= {key: (twins[0][0].headers[0], twins[0][0].unit) for key, twins in (chosen or {}).items()}
    example = ", ".join(f'{key}: {{from: "{text}", unit: "{unit}"}}' for key, (text, unit) in listed.items())
    return Unsettled(f"{header!r} states no unit.", "columns", f"{{{example}}}, in {units}")


def _filled(name: str, candidates: list[Column], numbers: Numbers, notes: list[str]) -> list[tuple[Column, np.ndarray]]:
    """The first candidate with values, and its twins: those that have values only where it has none."""
    filled: list[tuple[Column, np.ndarray]] = []
    for column in candidates:
        if column.unit is None:
            column = column.model_copy(update={"unit": USUAL_UNITS.get(words(column.headers[0]))})
        if column.unit is None or np.isnan(values := _combined(name, column, numbers)).all():
            continue
        if not any((np.isfinite(values) & np.isfinite(others)).any() for _, others in filled):
            filled.append((column, values))
        elif name == "ac_power" and UNITS[column.unit].hours == UNITS[filled[0][0].unit or ""].hours:
            both = f"{filled[0][0].headers[0]!r} and {column.headers[0]!r}"
            example = "{ac_power: {from: ...}} with one header, or a list of those to add up"
            raise Unsettled(f"Both {both} may be the plant's output.", "columns", example)
        else:
            notes.append(f"{name} is from {filled[0][0].headers[0]!r}; to use {column.headers[0]!r}, set `columns`.")
    return filled


def _account_for_the_rest(layout: Layout, table: Table, chosen: Chosen, source: Source, notes: list[str]) -> None:
    """No quantity is passed over in silence. Ask about power, and about irradiance if nothing else can be forecast."""
    found = {*chosen, *source.extra}
    for name, (column, *_) in named_quantities(table).items():
        header = column.headers[0]
        if name in found or not re.match(r"[-+.]?\d", table.first(header)):
            continue
        is_needed = name in TARGETS and not TARGETS & found
        if column.unit is None and layout.columns is None and (is_needed or name == "ac_power"):
            raise _unknown_unit(name, header, chosen)
        if column.unit is None and (layout.columns is None or is_needed):
            notes.append(f"{header!r} states no unit, and was not read. If it is {name}, list it under `columns`.")
        elif is_needed:
            notes.append(f"{header!r} is not part of this format. To read it as {name}, list it under `columns`.")
    if not found and layout.columns is None:
        doubt = f"None of its headers ({', '.join(table.headers[:30])}) names a quantity and its unit."
        raise Unsettled(doubt, "columns", "such as {ac_power: {from: HEADER, unit: kW}}, or ghi in W/m2")


def _combined(name: str, column: Column, numbers: Numbers) -> np.ndarray:
    parts = [numbers(header, column.unit) for header in column.headers]
    if len(parts) == 2 and name == "wind_speed":
        return np.hypot(*parts)
    if len(parts) == 2 and name == "wind_direction":
        return np.degrees(np.arctan2(-parts[0], -parts[1])) % 360
    return parts[0] if len(parts) == 1 else np.sum(parts, axis=0)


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
    if unit and name in QUANTITIES and unit.of != QUANTITIES[name].unit:
        if capacity_kw is None:
            raise ReadError("Its power is a share of the plant's capacity. Set `plant.capacity_kw` in the site file.")
        converted = converted / 100 * capacity_kw
    return converted if name == "ac_power" else np.where(abs(values - SENSOR_FAULT) < 0.03, SENSOR_FAULT, converted)
