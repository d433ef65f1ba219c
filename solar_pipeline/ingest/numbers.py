"""Cells as numbers, whichever way they group thousands and mark decimals."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from solar_pipeline.core.errors import Unsettled
from solar_pipeline.core.sources import Source
from solar_pipeline.core.units import unit_name
from solar_pipeline.ingest.bad_lines import BadLines, require_few
from solar_pipeline.ingest.table import Table

# What NREL, NOAA, NASA, INMET and Campbell write for a missing value.
SENTINELS = (-999, -999.9, -999.99, -6999, -7999, -9999, -9999.9, -9999.99, -99999)
# A number that can only have this decimal mark. "1,234" and "1.234" prove nothing.
PROOF = {
    mark: rf"^[-+]?(?:(?:0?|\d{{4,}}|[\d{other}]*[{other}]\d{{3}})[{mark}]\d+|\d+[{mark}](?:\d\d?|\d{{4,}})"
    rf"|\d+(?:[{other}]\d{{3}}){{2,}})(?:[eE][-+]?\d+)?$"
    for mark, other in (".,", ",.")
}
VALID = {
    mark: rf"^[-+]?(?:(?:\d+|\d{{1,3}}(?:[{other}]\d\d\d?)*[{other}]\d{{3}})(?:[{mark}]\d*)?|[{mark}]\d+)"
    r"(?:[eE][-+]?\d+)?$"
    for mark, other in (".,", ",.")
}


class Numbers:
    """Reads the columns of one table, which share a decimal mark unless a column proves its own.

    `bad` holds, by header, the lines on which a cell has digits but is no number.
    """

    def __init__(self, table: Table, source: Source, usual_decimal: str | None = None) -> None:
        self.table, self.source = table, source
        self.sentinels = 0
        self.bad: dict[str, BadLines] = {}
        texts = [column for column in table.cells.slice(0, 300).columns if column.type == pa.string()]
        sample = pa.chunked_array([chunk for column in texts for chunk in column.chunks], pa.string())
        proven = _proven(pc.unique(sample))
        self.decimal = source.decimal or (proven[0] if len(proven) == 1 else usual_decimal)

    def __call__(self, name: str, unit: str | None = None) -> np.ndarray:
        """NaN where a cell is blank, a word, a sentinel or bad. A cell may repeat the column's `unit`."""
        cells = self.table.column(name)
        values = self._plain(cells)
        if values is None:
            encoded = self.table.text(name).combine_chunks().dictionary_encode()
            values = self._spelt(name, encoded.dictionary, unit).take(encoded.indices).to_numpy(zero_copy_only=False)
        marked = [float(text) for text in self.source.missing if re.match(VALID["."], text) and "," not in text]
        coded = np.isin(values, [*SENTINELS, *marked])
        self.sentinels += int(coded.sum())
        return np.where(np.isfinite(values) & ~coded, values, np.nan)

    def _plain(self, cells: pa.ChunkedArray) -> np.ndarray | None:
        has_points = self.decimal == "." or (self.decimal is None and self.table.delimiter != ";")
        try:
            return cells.cast(pa.float64(), safe=False).to_numpy() if has_points or cells.type != pa.string() else None
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return None

    def _spelt(self, name: str, written: pa.Array, unit: str | None) -> pa.Array:
        texts = pc.replace_substring_regex(pc.utf8_normalize(written, "NFKC"), r"[\s'’]", "")
        texts = pc.replace_substring_regex(texts, r"^(?:−([\d.,].*)|\(([\d.,]+)\)|([\d.,]+)-)$", r"-\1\2\3")
        suffixes = pc.unique(pc.replace_substring_regex(texts, r"^[-+\d.,]*", "")).to_pylist()
        for suffix in (each for each in suffixes if unit and unit_name(each) == unit):
            texts = pc.replace_substring_regex(texts, f"{re.escape(suffix)}$", "")
        mark = self._mark(name, texts, unit)
        valid = pc.match_substring_regex(texts, VALID[mark])
        wrong = pc.and_not(pc.match_substring_regex(texts, r"^[^#]*\d"), valid)
        if spoilt := [text for text in written.filter(wrong).to_pylist() if text not in self.source.missing]:
            rows = self.table.take(np.flatnonzero(pc.is_in(self.table.text(name), pa.array(spoilt))))
            bad = {
                line: f"{text[:40]!r} in {name!r} is not a number with the decimal mark {mark!r}"
                for line, text in zip(rows.lines.tolist(), rows.text(name).to_pylist(), strict=True)
            }
            remedy = "Correct it, or list it under the source's `missing`."
            self.bad[self.table.header(name)] = require_few(bad, len(self.table), remedy)
        bare = pc.replace_substring(pc.if_else(valid, texts, None), "," if mark == "." else ".", "")
        return pc.replace_substring(bare, ",", ".").cast(pa.float64())

    def _mark(self, name: str, texts: pa.Array, unit: str | None) -> str:
        for mark in (self.source.decimal, *_proven(texts), self.decimal):
            if mark:
                return mark
        unclear = texts.filter(pc.match_substring_regex(texts, r"^[-+]?\d+[.,]\d{3}$")).to_pylist()
        are_whole = self.table.delimiter == "," and (unit in ("W", "Wh") or pc.any(pc.utf8_is_digit(texts)).as_py())
        if unclear and (self.table.delimiter == ";" or "," in unclear[0]) and not are_whole:
            raise Unsettled(f"{unclear[0]} in {name!r} may have decimals or thousands.", "decimal", '"." or ","')
        return "."


def _proven(texts: pa.Array) -> list[str]:
    """The decimal marks that some of `texts` prove, the commoner first."""
    counts = {mark: pc.sum(pc.match_substring_regex(texts, proof)).as_py() for mark, proof in PROOF.items()}
    return sorted((mark for mark in counts if counts[mark]), key=lambda mark: -counts[mark])
