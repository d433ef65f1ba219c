"""Which columns to read, and their numbers as written."""

import numpy as np

from solar_pipeline.core.errors import NoValues
from solar_pipeline.core.sources import Column, Source, is_lake_name
from solar_pipeline.ingest import questions
from solar_pipeline.ingest.conversion import is_amount
from solar_pipeline.ingest.headers import named_quantities, stated_unit, words
from solar_pipeline.ingest.layout import Layout
from solar_pipeline.ingest.numbers import Numbers

TARGETS = {"ghi", "poa_global", "ac_power"}
# pvlib's names that imply their unit. Its `ac_power` is in W and the lake's in kW, so that one must say.
USUAL_UNITS = dict.fromkeys(["ghi", "dni", "dhi", "gti", "poa global"], "W/m2")
USUAL_UNITS |= {"temp air": "degC", "temp dew": "degC", "wind direction": "deg", "snowfall": "cm", "snow depth": "cm"}

Chosen = dict[str, list[tuple[Column, np.ndarray]]]


def choose(
    numbers: Numbers, layout: Layout, source: Source, notes: list[str], by_day: bool, predictors: list[str]
) -> Chosen:
    """Each name's column with its numbers as written, followed by any twins that fill its blanks.

    In a table `by_day`, energy comes before power, which there is mostly the day's peak. Unless the source lists its
    columns, those of `predictors` that name no quantity are read as extra columns.
    """
    table = numbers.table
    known = named_quantities(table) if layout.columns is None else layout.columns
    chosen: Chosen = {}
    for name, given in source.columns.items():
        column = _with_unit(numbers, name, given, known.get(name, []))
        chosen[name] = [(column, _combined(name, column, numbers))]
    if "ac_power" in chosen:
        questions.require_every_twin(numbers, chosen["ac_power"][0][0])
    for name, candidates in {} if source.columns else known.items():
        ranked = sorted(candidates, key=lambda column: by_day and not is_amount(column))
        if filled := _filled(name, ranked, numbers, notes):
            chosen[name] = filled
    if not source.columns:
        _account_for_the_rest(layout, numbers, chosen, source, notes, predictors)
    extra = source.extra or ({} if source.columns else layout.extra or _extra(predictors, chosen))
    for name, column in extra.items():
        chosen[name] = [(column, _combined(name, column, numbers))]
    if not any(np.isfinite(values).any() for twins in chosen.values() for _, values in twins):
        raise NoValues("It has no values of irradiance, power or weather.")
    if numbers.sentinels:
        notes.append(f"{numbers.sentinels:,} cells hold a code for a missing value, such as -9999, and are null.")
    return chosen


def headers_of(chosen: Chosen) -> set[str]:
    return {header for twins in chosen.values() for column, _ in twins for header in column.headers}


def _extra(predictors: list[str], chosen: Chosen) -> dict[str, Column]:
    """The unused `predictors`, each under its header's words. A name that the lake has gets `_as_written`."""
    used = headers_of(chosen)
    names = {h: h if h.isidentifier() else "_".join(words(h).split()) for h in predictors if h not in used}
    return {
        name + "_as_written" * is_lake_name(name): Column.model_validate(header)
        for header, name in names.items()
        if name
    }


def _with_unit(numbers: Numbers, name: str, column: Column, known: list[Column]) -> Column:
    header = numbers.table.header(column.headers[0])
    preset = next((each.unit for each in known if each.headers[0] == header), None)
    if unit := column.unit or preset or stated_unit(numbers.table, header, name):
        return column.model_copy(update={"unit": unit})
    raise questions.unknown_units(numbers, dict.fromkeys(column.headers, name), name)


def require_units(numbers: Numbers, columns: dict[str, Column]) -> None:
    """A bare `GHI` is in W/m² within a day, but a day's value may as well be a total."""
    for name, column in columns.items():
        if column.unit == "W/m2" and not stated_unit(numbers.table, column.headers[0], name):
            raise questions.unknown_units(numbers, {column.headers[0]: name}, name)


def _filled(name: str, candidates: list[Column], numbers: Numbers, notes: list[str]) -> list[tuple[Column, np.ndarray]]:
    """The first candidate with values, and its twins: those that have values only where it has none."""
    filled: list[tuple[Column, np.ndarray]] = []
    rivals = []
    for column in candidates:
        if column.unit is None:
            column = column.model_copy(update={"unit": USUAL_UNITS.get(words(column.headers[0]))})
        if column.unit is None or np.isnan(values := _combined(name, column, numbers)).all():
            continue
        if not any((np.isfinite(values) & np.isfinite(others)).any() for _, others in filled):
            filled.append((column, values))
        elif name == "ac_power" and is_amount(column) == is_amount(filled[0][0]):
            rivals.append(column)
        else:
            notes.append(f"{name} is from {filled[0][0].headers[0]!r}; to use {column.headers[0]!r}, set `columns`.")
    if rivals:
        raise questions.several_outputs(numbers.table, [column for column, _ in filled] + rivals)
    return filled


def _account_for_the_rest(
    layout: Layout, numbers: Numbers, chosen: Chosen, source: Source, notes: list[str], predictors: list[str]
) -> None:
    """No quantity is passed over in silence. Ask about power, and about the others where nothing would be left."""
    table, found = numbers.table, {*chosen, *source.extra}
    unread = {
        column.headers[0]: (name, column.unit)
        for name, columns in named_quantities(table).items()
        for column in (columns if name == "ac_power" else columns[:1])
        if name not in found and table.holds_numbers(column.headers[0])
    }
    unitless = {header: name for header, (name, unit) in unread.items() if unit is None}
    needed = TARGETS if not TARGETS & found else {"ac_power"}
    if layout.columns is None:
        asked = [name for name in unitless.values() if name in needed]
        if asked := asked or ([] if found - {"wind_direction"} else list(unitless.values())):
            raise questions.unknown_units(numbers, unitless, asked[0])
        if not found and not predictors:
            raise questions.nothing_named(table)
    for header, (name, unit) in unread.items():
        is_needed = name in TARGETS and not TARGETS & found
        if unit is None and header not in predictors and (layout.columns is None or is_needed):
            notes.append(f"{header!r} states no unit, and was not read. If it is {name}, give its unit under `units`.")
        elif is_needed:
            notes.append(f"{header!r} is not part of this format. To read it as {name}, list it under `columns`.")


def _combined(name: str, column: Column, numbers: Numbers) -> np.ndarray:
    parts = [numbers(header, column.unit) for header in column.headers]
    if len(parts) == 2 and name == "wind_speed":
        return np.hypot(*parts)
    if len(parts) == 2 and name == "wind_direction":
        return np.degrees(np.arctan2(-parts[0], -parts[1])) % 360
    return parts[0] if len(parts) == 1 else np.sum(parts, axis=0)
