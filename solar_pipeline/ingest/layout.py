"""What a format knows of its files, and the site file need not say."""

from dataclasses import dataclass, field
from typing import Any

from solar_pipeline.core.sources import Column, Forecast, Time
from solar_pipeline.ingest.table import Table


@dataclass(frozen=True)
class Layout:
    """What is left out is taken from the headers.

    `columns` lists each quantity's candidates, best first. `place` holds the site-file keys that the file states.
    `time.order` only breaks a tie, as a spreadsheet may have rewritten the dates.
    """

    table: Table
    time: Time = field(default_factory=Time)
    columns: dict[str, list[Column]] | None = None
    extra: dict[str, Column] = field(default_factory=dict)
    forecast: Forecast | None = None
    place: dict[str, Any] = field(default_factory=dict)
    decimal: str | None = None


def column(header: str | list[str], unit: str | None = None, **more: Any) -> Column:
    return Column.model_validate({"from": header, "unit": unit, **more})


def present(table: Table, known: dict[str, tuple[str, str]]) -> dict[str, list[Column]]:
    """Of a format's `known` headers, each with its quantity and unit, those that `table` has."""
    columns: dict[str, list[Column]] = {}
    for name, (quantity, unit) in known.items():
        if header := table.find(name):
            columns.setdefault(quantity, []).append(column(header, unit, counter="none"))
    return columns


def place(latitude: str | None, longitude: str | None, altitude: str | None = None) -> dict[str, Any]:
    """Those of the three that are numbers."""
    found = {}
    for key, text in {"latitude": latitude, "longitude": longitude, "altitude": altitude}.items():
        try:
            found[key] = round(float((text or "").replace(",", ".")), 5)
        except ValueError:
            continue
    return found
