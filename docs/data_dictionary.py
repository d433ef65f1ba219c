"""Rewrite the tables in data-dictionary.md from the declarations: python docs/data_dictionary.py"""

import re
from collections import defaultdict
from collections.abc import Iterable
from math import isfinite
from pathlib import Path

from solar_pipeline.core.schema import FIELDS
from solar_pipeline.core.table_schemas import TABLES
from solar_pipeline.core.table_schemas.columns import PLACEHOLDERS

PAGE = Path(__file__).with_name("data-dictionary.md")
TYPES = {"timestamp[us, tz=UTC]": "time", "timestamp[us]": "date", "string": "text", "int64": "integer"}


def code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def quantities() -> Iterable[tuple[str, ...]]:
    for name, field in FIELDS.items():
        bounds = f"{field.low:g} to {field.high:g}" if isfinite(field.high) else "by the plant"
        yield f"`{name}`", field.unit, bounds, field.combine, field.description


def tables() -> Iterable[tuple[str, ...]]:
    for name, table in TABLES.items():
        optional = f"; only where used: {code(table.optional)}" if table.optional else ""
        yield f"`{name}`", ", ".join(table.by) or "site", table.holds, code(table.columns) + optional


def columns() -> Iterable[tuple[str, ...]]:
    """Each column once, or once for each meaning and then with its tables."""
    uses = defaultdict(lambda: defaultdict(list))
    for table_name, table in TABLES.items():
        for name, (kind, meaning) in (table.columns | table.optional).items():
            uses[name][TYPES.get(str(kind), str(kind)), meaning].append(table_name)
    for name, meanings in sorted(uses.items()):
        for (kind, meaning), where in meanings.items():
            yield f"`{name}`" + (f" in {code(where)}" if len(meanings) > 1 and len(where) < 4 else ""), kind, meaning


def placeholders() -> Iterable[tuple[str, ...]]:
    for name, values in PLACEHOLDERS.items():
        yield f"`{name}`", code(values) if len(values) < 10 else f"`{values[0]}`, `{values[1]}` … `{values[-1]}`"


SECTIONS = {
    "| Column | Unit | Possible values | Combined by | Meaning |": quantities,
    "| Table | A file for each | Holds | Columns |": tables,
    "| Column | Type | Meaning |": columns,
    "| In a name | Stands for each of |": placeholders,
}


def current_page() -> str:
    page = PAGE.read_text(encoding="utf-8")
    for header, rows in SECTIONS.items():
        lines = [header, "|---" * (header.count("|") - 1) + "|", *(f"| {' | '.join(row)} |" for row in rows())]
        page = re.sub(re.escape(header) + r"\n(\|.*\n)*", "\n".join(lines) + "\n", page)
    return page


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
