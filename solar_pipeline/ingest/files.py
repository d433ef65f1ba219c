"""A file's bytes as a table: text in any encoding, a workbook or Parquet, each perhaps compressed."""

import codecs
import csv
import gzip
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

import charset_normalizer
import pyarrow as pa
import pyarrow.parquet as pq

from solar_pipeline.errors import ReadError, Unsettled
from solar_pipeline.ingest.bad_lines import BadLines, first_damage, without_damage
from solar_pipeline.ingest.delimited import HEAD_BYTES, read_delimited
from solar_pipeline.ingest.table import Table, check_width

MAX_BYTES = 1_000_000_000
MAX_WORKBOOK_BYTES = 300_000_000  # unpacked
MAX_CELLS = 200_000_000
# The strict Korean and Chinese sets: their supersets would take a Western "°F" for one of their own letters.
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "euc_kr", "gb2312"]
SHORTEST_HEADER = 10  # bytes; binary data before that make it a picture or the like, not a damaged table
EXCEL_DAY_ZERO = datetime(1899, 12, 31)


def check_size(size: int, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise ReadError(f"It holds more than the limit of {limit // 10**6:,} MB. Split it, by year for example.")


class File:
    """`content` is Parquet, or else UTF-8 text whose first lines are `head` and whose `damaged` lines are blank."""

    def __init__(self, name: str, content: bytes, sheet: str | None = None) -> None:
        check_size(len(content))
        self.name = name.rpartition("/")[2]
        try:
            self.content, self.damaged = _unpack(content, sheet)
        except (OSError, EOFError, zlib.error, zipfile.BadZipFile, KeyError, SyntaxError, RuntimeError) as error:
            raise ReadError(f"It is damaged or cut short ({error}). Export or copy it again.") from None
        self.is_parquet = self.content.startswith(b"PAR1")
        self.head = "" if self.is_parquet else self.content[:HEAD_BYTES].decode(errors="ignore")

    @cached_property
    def table(self) -> Table:
        """Takes the place of `content`, so that a large file is not held twice."""
        table = _parquet(self.content) if self.is_parquet else read_delimited(self.content)
        self.content = b""
        return table


def open_path(path: Path, sheet: str | None = None) -> File:
    """A file on this machine, outside the lake."""
    try:
        check_size(path.stat().st_size)
        return File(path.name, path.read_bytes(), sheet)
    except OSError as error:
        raise ReadError(f"It cannot be opened: {error.strerror}.") from None


def by_name(paths: Iterable[Path]) -> dict[str, Path]:
    """Each file by the name that it will land under. A folder's files keep their paths within it."""
    files: dict[str, Path] = {}
    for path in paths:
        if not path.exists():
            raise ReadError(f"{path} does not exist.")
        inside = {each.relative_to(path).as_posix(): each for each in sorted(path.rglob("*")) if each.is_file()}
        found = (
            {name: each for name, each in inside.items() if is_data(name)}
            if path.is_dir()
            else {path.name.lstrip("."): path}
        )
        if not found:
            raise ReadError(f"{path} holds no files.")
        for name, file in found.items():
            if files.setdefault(name, file) != file and files[name].read_bytes() != file.read_bytes():
                raise ReadError(f"{files[name]} and {file} have one name. Rename one, or add the folder above both.")
    return files


def is_data(name: str) -> bool:
    """False for what is hidden, and for what Excel and Windows leave in folders."""
    return not re.search(r"(?i)(^|/)(\.|~\$|thumbs\.db$|desktop\.ini$)", name)


def _unpack(content: bytes, sheet: str | None) -> tuple[bytes, BadLines]:
    if content.startswith(b"\x1f\x8b"):
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
        check_size(len(content))
    if content.startswith(b"PK\x03\x04"):
        return _workbook(content, sheet), {}
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise ReadError("It is an Excel 97 workbook, or has a password. Save it as .xlsx or CSV.")
    if content.startswith(b"PAR1"):
        return content, {}
    return without_damage(_as_utf8(content))


def _as_utf8(content: bytes) -> bytes:
    """The encoding is judged on the lines before any binary damage. UTF-16 is full of zeros, so on its first lines."""
    sound = content[:1024]
    if b"\0" not in content[:8] and not content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        damage = first_damage(content)
        sound = content if damage is None else content[: content.rfind(b"\n", 0, damage) + 1]
    found = charset_normalizer.from_bytes(sound, cp_isolation=ENCODINGS, threshold=1).best()
    text = content.decode(found.encoding if found else "utf_8", errors="replace").lstrip("\ufeff").rstrip("\0\x1a")
    if (
        len(sound) < min(len(content), SHORTEST_HEADER)
        or (not found and "\ufffd" in text.partition("\n")[0])
        or text.startswith("%PDF")
    ):
        raise ReadError("It is not a table in text, .xlsx or Parquet. Export it as CSV, in UTF-8.")
    return text.encode()


def _workbook(content: bytes, sheet: str | None) -> bytes:
    """One sheet as tab-separated text."""
    import openpyxl

    members = zipfile.ZipFile(io.BytesIO(content)).infolist()
    if not any(member.filename.startswith("xl/") for member in members):
        raise ReadError("It is an archive, not an .xlsx workbook. Unpack it, or save it as .xlsx or CSV.")
    check_size(sum(member.file_size for member in members), MAX_WORKBOOK_BYTES)
    with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
        sheets = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets
        texts = {each.title: _sheet_text(each) for each in sheets if sheet in (None, each.title)}
    tables = [title for title, text in texts.items() if len(texts) == 1 or _is_table(text)]
    if len(tables) != 1:
        doubt = f"It has no sheet {sheet!r}." if sheet else f"{len(tables)} of its sheets hold a table of readings."
        raise Unsettled(doubt, "sheet", f"one of {', '.join(tables or [each.title for each in sheets])}")
    return texts[tables[0]]


def _sheet_text(sheet: Any) -> bytes:
    sheet.reset_dimensions()  # some exporters state them wrongly
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows(map(_cell_text, row) for row in sheet.iter_rows(values_only=True))
    return text.getvalue().encode()


def _cell_text(cell: Any) -> Any:
    """Excel keeps 24:00 as a day after its day zero. A number 1.234 gets a fourth decimal: it is not 1,234."""
    if isinstance(cell, datetime) and cell.year <= 1900:
        cell = cell - EXCEL_DAY_ZERO
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(cell, datetime):
        return (cell + timedelta(seconds=0.5)).replace(microsecond=0)
    return f"{cell}0" if isinstance(cell, float) and len(str(cell).partition(".")[2]) == 3 else cell


def _is_table(text: bytes) -> bool:
    try:
        return len(read_delimited(text)) > 1
    except ReadError:
        return False


def _parquet(content: bytes) -> Table:
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        check_width(file.metadata.num_columns)
        if file.metadata.num_rows * file.metadata.num_columns > MAX_CELLS:
            raise ReadError(f"It holds more than the limit of {MAX_CELLS:,} cells. Split it, by year for example.")
        cells = file.read(use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise ReadError(f"It is damaged or cut short ({error}). Export or copy it again.") from None
    flat = [field.name for field in cells.schema if not pa.types.is_nested(field.type)]
    return Table.of(cells.select(flat))
