"""What stands between a table's readings: repeated headers, totals, footnotes, and the start of another table."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from solar_pipeline.core.errors import ReadError
from solar_pipeline.core.units import unit_name
from solar_pipeline.ingest.clock import DAY
from solar_pipeline.ingest.stamps import Stamps
from solar_pipeline.ingest.table import Table, folded

TOTALS = r"^#|^\D*(total|sum|gesamt|average|avg|mean|mittel|\bmax|\bmin|합계|평균|合计)"
TIME_HEADER = r"(date|time|stamp|day|week|month|year|hour|period|datum|uhr|zeit|tag|monat|jahr|utc|local|\W)+"


def without_notes(table: Table, stamps: Stamps, name: str) -> tuple[Table, Stamps]:
    """Leave out repeated headers and titles, totals, and the footnotes after the last stamp."""
    others = np.flatnonzero(np.isnan(stamps.clock))
    if len(others) in (0, len(table)):
        return table, stamps
    texts = table.take(others).text(name).fill_null("")
    heading = [name, *table.below.get(name, []), *(cell for row in table.above for cell in row if cell)]
    is_heading = pc.is_in(texts, pa.array(heading)).to_numpy()
    _refuse_second_table(table, stamps, others[~is_heading | pc.equal(texts, name).to_numpy()][:1000], name)
    is_total = pc.match_substring_regex(texts, TOTALS, ignore_case=True).to_numpy()
    is_last = others > np.flatnonzero(~np.isnan(stamps.clock))[-1]
    is_footer = is_last & ~pc.match_substring_regex(texts, r"^\d").to_numpy()
    kept = np.delete(np.arange(len(table)), others[is_heading | is_total | is_footer])
    return table.take(kept), stamps.take(kept)


def _refuse_second_table(table: Table, stamps: Stamps, unstamped: np.ndarray, time_header: str) -> None:
    """A header among the `unstamped` rows may only repeat the first, over rows of the same kind."""
    expected = [folded(re.sub(r" #\d+$|^column \d+$", "", header)) for header in table.headers]
    for row in unstamped:
        cells = _cells(table, row)
        if cells == expected and not _changes_step(table, stamps, row, time_header):
            continue
        if folded(time_header) in cells or _is_header(table, row, time_header):
            raise ReadError(f"Line {table.lines[row]} starts a second table, unlike the first. Give it its own file.")


def _cells(table: Table, row: int) -> list[str]:
    return [folded(str(column[row].as_py() or "")) for column in table.cells.columns]


def _is_header(table: Table, row: int, time_header: str) -> bool:
    """Words over rows that start as stamps do, which follow a blank line, name a time or state a unit."""
    cells, position = _cells(table, row), table.headers.index(time_header)
    filled = [cell for cell in cells if cell]
    if len(filled) < 2 or not all(re.match(r"[^-+\d]", cell) for cell in filled):
        return False
    has_unit = any(unit_name(text) for cell in filled for text in re.findall(r"[(\[](.+?)[)\]]", cell))
    is_set_off = not any(_cells(table, row - 1)) or has_unit or bool(re.fullmatch(TIME_HEADER, cells[position]))
    below = range(row + 1, min(row + 3, len(table)))  # a row of units may come first
    return is_set_off and any(_cells(table, each)[position][:1].isdigit() for each in below)


def _changes_step(table: Table, stamps: Stamps, row: int, time_header: str) -> bool:
    """Whether whole days stand on one side of `row`, and times of day on the other."""
    near = np.arange(max(row - 20, 0), min(row + 20, len(table)))
    stamped = near[~np.isnan(stamps.clock[near])]
    sides = [side for side in (stamped[stamped < row][-3:], stamped[stamped > row][:3]) if len(side)]
    are_days = [
        not (stamps.clock[side] % DAY).any() and (len(side) > 1 or ":" not in table.take(side).first(time_header))
        for side in sides
    ]
    return len(set(are_days)) > 1
