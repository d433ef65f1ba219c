"""What Dagster's UI shows of each partition."""

from typing import Any

import dagster as dg

from solar_pipeline.lake import Lake, Part
from solar_pipeline.schema import FIELDS

Metadata = dict[str, Any]


def describe(lake: Lake, part: Part) -> Metadata:
    """Rows, period, schema and location, from the part's footer."""
    footer = lake.footer(part)
    if footer is None:
        return {"dagster/row_count": 0}
    columns = [dg.TableColumn(name, kind, _meaning(name)) for name, kind in footer.columns.items()]
    period = {"period": f"{footer.first} to {footer.last}"} if footer.first else {}
    return period | {
        "dagster/row_count": footer.rows,
        "dagster/column_schema": dg.TableSchema(columns),
        "path": dg.MetadataValue.path(lake.store.location(part.path)),
    }


def _meaning(column: str) -> str | None:
    return f"{FIELDS[column].description} ({FIELDS[column].unit})" if column in FIELDS else None
