"""Rewrite the table of quantities in data-dictionary.md from the schema: python docs/data_dictionary.py"""

import re
from math import isfinite
from pathlib import Path

from solar_pipeline.schema import FIELDS, Quantity

PAGE = Path(__file__).with_name("data-dictionary.md")
HEADER = "| Column | Unit | Possible values | Combined by | Meaning |\n|---|---|---|---|---|\n"


def row(name: str, field: Quantity) -> str:
    bounds = f"{field.low:g} to {field.high:g}" if isfinite(field.high) else "by the plant"
    return f"| `{name}` | {field.unit} | {bounds} | {field.combine} | {field.description} |\n"


def current_page() -> str:
    table = HEADER + "".join(row(name, field) for name, field in FIELDS.items())
    return re.sub(re.escape(HEADER) + r"(\|.*\n)*", table, PAGE.read_text(encoding="utf-8"))


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
