"""Find the table in delimited text: its separator, its header and its first row. Cells stay text."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from solar_pipeline.core.errors import ReadError
from solar_pipeline.core.units import unit_name
from solar_pipeline.ingest.bad_lines import require_few
from solar_pipeline.ingest.dates import looks_like_stamp
from solar_pipeline.ingest.table import Table, check_width, distinct_headers

HEAD_BYTES = 500_000
HEAD_ROWS = 150
DELIMITERS = "\t;|,"
NUMBER = re.compile(r"[-+−]?[\d.,]*\d(e[-+]?\d+)?", re.IGNORECASE)
# ="12:00" and its quoted forms, which portals write so that a spreadsheet leaves the cell alone.
KEPT_AS_TEXT = re.compile(rb'="([^"\r\n]*)"(?!")|"=?""([^"\r\n]+)"""')
# What loggers write between the header and the data, besides units.
ANNOTATION = re.compile(r"[\[(].*[\])]|avg|smp|m(ax|in)|tot|tm[xn]|std|wvc|ts|rn|v(olts)?|analog|status|[-=]+", re.I)


@dataclass(frozen=True)
class _Row:
    """`end` is the number of the row's last line, and `stamp` the position of its first cell that tells a time."""

    cells: list[str]
    end: int
    stamp: int | None

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def read_delimited(content: bytes, unnamed_cells: bool = False) -> Table:
    """The table in UTF-8 `content`, whatever titles, units and notes surround it.

    In a format with `unnamed_cells`, every row may go on beyond the last header.
    """
    head = content[:HEAD_BYTES].decode(errors="ignore")
    if not head.strip():
        raise ReadError("It is empty.")
    if re.match(r'\s*(<[!?a-z]|[{\[]\s*[{"])', head, re.IGNORECASE):
        raise ReadError("It is a web page, XML or JSON of no known provider. Export it as CSV.")
    if '"' in head and ('="' in head or '"""' in head) and KEPT_AS_TEXT.search(content[:HEAD_BYTES]):
        content = KEPT_AS_TEXT.sub(rb'"\1\2"', content)
        head = content[:HEAD_BYTES].decode(errors="ignore")
    splits = {delimiter: _rows(head, delimiter) for delimiter in DELIMITERS if delimiter in head}
    delimiter = max(splits, key=lambda each: sum(row.stamp is not None for row in splits[each]), default=",")
    rows = splits.get(delimiter, [])
    check_width(max((len(row.cells) for row in rows), default=0))
    start = _first_reading(rows)
    if start is None and re.search(r"\S +\S", head) and not set(head) & set("\t;|"):
        return read_delimited(re.sub(rb"(?<=\S) +(?=\S)", b"\t", re.sub(rb"(?m)^# +", b"#", content)))
    if start is None:
        raise ReadError(f"Its first {HEAD_ROWS} lines hold no row with a date and a value.")
    if start == 0:
        raise ReadError("It has no header. Add a first line that names each column.")
    top = start - 1
    while top and _is_under_header(rows[top], rows[top - 1], len(rows[start].cells)):
        top -= 1
    if len(rows[top].filled) < max(len(row.filled) for row in rows[start : start + 5]) / 2:
        raise ReadError("No line above its readings names their columns. Add a header.")
    width = Counter(len(row.cells) for row in rows[start:]).most_common(1)[0][0]
    headers = distinct_headers(rows[top].cells)
    cells, surplus = _cells(content, delimiter, rows[start - 1].end, width, headers)
    under = [row.cells for row in rows[top + 1 : start]]
    below = {header: [row[i] for row in under if i < len(row) and row[i]] for i, header in enumerate(headers)}
    lines = np.arange(len(cells)) + rows[start - 1].end + 1
    overlong = {int(lines[row]): "it has more cells than the header" for row in surplus if not unnamed_cells}
    require_few(overlong, len(cells), "Is a number split at a comma?")
    return Table(cells, lines, [row.cells for row in rows[:top]], below, delimiter).without(overlong)


def _rows(head: str, delimiter: str) -> list[_Row]:
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter, skipinitialspace=delimiter != "\t")
    rows = []
    try:
        for row in islice((row for row in reader if "".join(row).strip()), HEAD_ROWS):
            cells = [cell.strip() for cell in row]
            stamps = (i for i, cell in enumerate(cells) if len(cells) > 1 and looks_like_stamp(cell))
            rows.append(_Row(cells, reader.line_num, next(stamps, None)))
    except csv.Error:  # an endless cell: this is not the delimiter
        pass
    return rows


def _first_reading(rows: list[_Row]) -> int | None:
    """Readings have a stamp in the place where most rows do. A dated title has no number beside it."""
    places = Counter(row.stamp for row in reversed(rows) if row.stamp is not None)
    if not places:
        return None
    place = places.most_common(1)[0][0]
    dated = [i for i, row in enumerate(rows) if place < len(row.cells) and looks_like_stamp(row.cells[place])]
    valued = (i for i in dated if any(NUMBER.fullmatch(cell) for j, cell in enumerate(rows[i].cells) if j != place))
    start = next(valued, dated[0])
    while start and (start - 1 in dated or _is_spoilt(rows, start - 1, place)):
        start -= 1
    return start


def _is_spoilt(rows: list[_Row], index: int, place: int) -> bool:
    """A reading with a wrong or no stamp, which must not be taken for the header."""
    stamp = "".join(rows[index].cells[place : place + 1])
    others = [cell for cell in rows[index].filled if cell != stamp]
    is_numbers = all(re.match(r"[-+.]?\d", cell) for cell in others)
    # Under a word, numbers may be a header's hours.
    return index > 0 and is_numbers and (bool(re.match(r"\d|$", stamp)) or 0 < len(others) < 12)


def _is_under_header(row: _Row, above: _Row, width: int) -> bool:
    """Whether `row` holds units or a remark. A comment that alone has a cell for each column is the header itself."""
    if len(above.filled) < max(2, len(row.filled) / 2):
        return False
    is_comment, is_under_comment = (each.cells[0].startswith("#") for each in (row, above))
    names_time = bool(re.fullmatch(r"(?i)#\s*(date|time|datum|zeit)\S*( \S+)?", row.cells[0]))
    is_header = len(row.cells) == width and (is_under_comment or names_time or len(above.cells) != width)
    known = sum(bool(unit_name(cell) or ANNOTATION.fullmatch(cell)) for cell in row.filled)
    return known >= 0.4 * len(row.filled) or (is_comment and not is_header) or len(row.filled) == 1


def _cells(content: bytes, delimiter: str, skip: int, width: int, headers: list[str]) -> tuple[pa.Table, list[int]]:
    """A row for each line after the first `skip`, and the rows that have values beyond the last header.

    Arrow parses the lines of the usual `width`, and `csv` the others.
    """
    offset = list(islice(re.finditer(rb"\r\n?|\n", content), skip))[-1].end()
    names = [str(position) for position in range(width)]
    odd: dict[int, list[str]] = {}

    def set_aside(row: Any) -> str:
        odd[row.number - 1] = next(csv.reader([row.text], delimiter=delimiter, skipinitialspace=True), [])
        return "skip"

    has_padded_quotes = b'"' in content and b' "' in content  # one byte is sought far more quickly than two
    body = content[offset:].replace(f'{delimiter} "'.encode(), f'{delimiter}"'.encode()) if has_padded_quotes else None
    try:
        usual = pyarrow.csv.read_csv(
            pa.BufferReader(body or pa.py_buffer(content).slice(offset)),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 23),
            pyarrow.csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False, invalid_row_handler=set_aside),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), strings_can_be_null=True, null_values=["", " "]
            ),
        )
    except pa.ArrowInvalid as error:
        raise ReadError(f"Its rows cannot be told apart: {str(error)[:200]}") from None
    rows = np.delete(np.arange(len(usual) + len(odd)), list(odd))
    surplus = [row for row, cells in odd.items() if any(NUMBER.match(cell.strip()) for cell in cells[len(headers) :])]
    for column in usual.columns[len(headers) :]:
        surplus += list(rows[np.flatnonzero(pc.match_substring_regex(column, r"\S").fill_null(False))])
    columns = (usual.columns + [pa.nulls(len(usual), pa.string())] * len(headers))[: len(headers)]
    table = pa.table(columns, names=headers)
    if not odd:
        return table, surplus
    if (last := len(usual) + len(odd) - 1) in odd and not content.endswith((b"\n", b"\r")):
        odd[last] = odd[last][:-1] if len(odd[last]) < min(width, len(headers)) else odd[last]  # cut off mid-cell
    padded = [[cells[i] or None if i < len(cells) else None for cells in odd.values()] for i in range(len(headers))]
    both = pa.concat_tables([table, pa.table(padded, schema=table.schema)])
    return both.take(np.argsort(np.r_[rows, list(odd)])), surplus
