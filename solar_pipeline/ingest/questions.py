"""What to ask about a table's columns, each with the answer that is likeliest. None is ever assumed."""

import json
import re

import numpy as np

from solar_pipeline.core.errors import Blank, Unsettled
from solar_pipeline.core.schema import QUANTITIES
from solar_pipeline.core.sources import Column
from solar_pipeline.core.units import UNITS, measures
from solar_pipeline.ingest.headers import PART, is_other_thing, named_quantities, stated_unit, words
from solar_pipeline.ingest.numbers import Numbers
from solar_pipeline.ingest.table import Table
from solar_pipeline.ingest.time_headers import value_headers

# For each of the lake's units, the unit that is likely where a column's highest values lie in a range.
LIKELY: dict[str, list[tuple[float, float, str]]] = {
    "W/m²": [(0.2, 2, "kW/m2"), (200, 2000, "W/m2")],
    "°C": [(-50, 50, "degC"), (50, 130, "degF"), (220, 330, "K")],
    "%": [(0.1, 1.05, "fraction"), (10, 105, "%")],
    "m/s": [(0, 40, "m/s")],
    "°": [(16, 360, "deg")],
    "Pa": [(20, 33, "inHg"), (60, 110, "kPa"), (800, 1100, "hPa"), (60_000, 110_000, "Pa")],
    "mm": [(-1, 200, "mm")],
}


def unknown_units(numbers: Numbers, unitless: dict[str, str], needed: str) -> Unsettled:
    """Ask for the `needed` quantity's unit, and propose one for the other `unitless` headers, given by quantity."""
    highs = {header: float(np.nanquantile(np.r_[numbers(header), 0], 0.99, method="higher")) for header in unitless}
    proposal = {}
    for header, name in unitless.items():
        ranges = LIKELY.get(QUANTITIES[name].unit, [])
        if likely := next((unit for low, high, unit in ranges if low < highs[header] <= high), None):
            proposal[header] = likely
        elif name in (needed, "ac_power", "ghi"):
            proposal[header] = Blank(_units_of(name)[0])
    listed = ", ".join(
        f"{header!r} (up to about {float(format(highs[header], '.3g')):g})"
        for header in unitless
        if unitless[header] == needed
    )
    verb = "states" if list(unitless.values()).count(needed) == 1 else "state"
    doubt = f"{listed} {verb} no unit" + (", nor do others." if set(unitless.values()) != {needed} else ".")
    return Unsettled(doubt, "units", f"{{HEADER: UNIT}}, with {needed} in {', '.join(_units_of(needed))}", proposal)


def _units_of(quantity: str) -> list[str]:
    return [unit for unit in UNITS if measures(unit, quantity)]


def nothing_named(table: Table) -> Unsettled:
    """Offers the headers that may hold the output, with the unit of those that state one."""
    headers = [header for header in value_headers(table) if not is_other_thing(header)][:30]
    headers = ["value"] if table.headers[-2:] == ["hour", "value"] else headers  # the hours were columns
    stated = {header: unit for header in headers if (unit := stated_unit(table, header, "ac_power")) and unit != "%"}
    offered = stated | {header: Blank("kW") for header in headers if not stated_unit(table, header)}
    doubt = "None of its headers names a quantity and its unit."
    doubt += f" The output may be under {' or '.join(map(repr, offered))}." if offered else ""
    example = "such as {HEADER: kW} for power, kWh for energy, or W/m2 for irradiance"
    return Unsettled(doubt, "units", example, offered if len(offered) == 1 else None)


def several_outputs(table: Table, outputs: list[Column]) -> Unsettled:
    """Their sum is proposed where they look like the parts of one plant, beside the table's other quantities."""
    headers = [column.headers[0] for column in outputs]
    are_parts = len({re.sub(r" #\d+$|\d", "", header) for header in headers}) == 1
    are_parts |= all(re.search(PART, words(header)) for header in headers)
    others = {name: columns[0] for name, columns in named_quantities(table).items() if columns[0].unit}
    proposal: dict[str, object] = {name: column.headers[0] for name, column in others.items()}
    proposal["ac_power"] = {"from": headers}
    doubt = (
        f"{'Both' if len(headers) == 2 else 'Each of'} {' and '.join(map(repr, headers))} may be the plant's output."
    )
    example = (
        f"{{ac_power: {{from: ...}}}} with one header, or {json.dumps(headers, ensure_ascii=False)} to add them up"
    )
    can_add = are_parts and len({column.unit for column in outputs}) == 1
    return Unsettled(doubt, "columns", example, proposal if can_add else None)


def require_every_twin(numbers: Numbers, power: Column) -> None:
    """Power under a header that stands twice is not read from the first alone, unless that is asked for by `#1`."""
    table = numbers.table
    listed = set(map(table.header, power.headers))
    for header in (table.header(name) for name in power.headers if not name.endswith(" #1")):
        twins = table.twins(header)
        if twins and not listed & set(twins):
            known = np.isfinite(numbers(header, power.unit))
            if any((known & np.isfinite(numbers(twin, power.unit))).any() for twin in twins):
                every = json.dumps([header, *twins], ensure_ascii=False)
                example = f'with `from: {every}` to add them up, or `from: "{header} #1"` for the first alone'
                raise Unsettled(f"The header {header!r} stands {len(twins) + 1} times.", "columns", example)
