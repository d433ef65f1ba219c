"""Tables as Parquet files that remember what they were built from, so that nothing is built twice."""

import json
import logging
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from solar_pipeline.core.errors import LakeError, SiteError
from solar_pipeline.core.settings import NAME, suggestion
from solar_pipeline.core.sites import Site, checked_name, parse_site
from solar_pipeline.core.table_schemas import TABLES
from solar_pipeline.lake.fingerprints import content_digest
from solar_pipeline.lake.store import Store, StoredFile

log = logging.getLogger(__name__)
FORMAT_VERSION = 1
FORMAT_FILE = "format_version"
FOOTER_KEY = b"solar_pipeline"
ROW_GROUP = 2**16  # rows; a reader of a few days skips the other groups of a year of minutes
DICTIONARY_BYTES = 2**15  # a column with more distinct values is smaller, and twice as quick to write, without one
# What a key must look like, by what divides the table. Any other file, such as `2026 (copy).parquet`, is no part of it.
KEYS = {"year": r"\d{4}", "issue and revision": r"(\d{8}T\d{6}Z-r\d+|\d{4}-\d\d)"}
IRREPLACEABLE = ("forecasts", "portfolio_archive", "champions", "chosen_models")
DAMAGE = (pa.ArrowException, OSError, ValueError, TypeError)  # what bytes that are no table of ours can raise


@dataclass(frozen=True)
class Part:
    """One file of a table. `key` is a year, a horizon or whatever else divides a site's rows."""

    table: str
    site: str
    key: str | int = "data"

    @property
    def path(self) -> str:
        return f"{self.table}/site={checked_name(self.site)}/{self.key}.parquet"


@dataclass(frozen=True)
class Footer:
    """What a part says of itself. `digest` identifies its content and `inputs` what it was built from."""

    digest: str
    inputs: str
    rows: int
    columns: dict[str, str]
    first: str | None
    last: str | None


@cache
def _warn_of_stray(location: str) -> None:
    log.warning("Ignoring %s, which is no part of its table. Move it away: other readers would count it.", location)


@lru_cache(maxsize=4096)
def _parsed_site(name: str, content: bytes) -> Site:
    """Every tick of a schedule reads every site file."""
    return parse_site(name, content)


def stack(frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """The rows of `frames`, one below the other. Without any rows, an empty frame."""
    return pd.concat([frame for frame in frames if len(frame)] or [pd.DataFrame()], ignore_index=True)


def to_frame(table: pa.Table) -> pd.DataFrame:
    return table.to_pandas(use_threads=False, ignore_metadata=True)


class Lake:
    """The lake at `url`, else at `SOLAR_LAKE`, else in `./data_lake`."""

    def __init__(self, url: str | Path | Store | None = None) -> None:
        self.store = url if isinstance(url, Store) else Store(str(url or os.environ.get("SOLAR_LAKE") or "data_lake"))
        self._footers: dict[Part, tuple[str, Footer | None]] = {}
        try:
            self._versioned = self.store.exists(FORMAT_FILE)
        except Exception as error:  # each object store's client has errors of its own for an address or a credential
            raise LakeError(f"Cannot open the lake at {self.store.location()}: {error}") from None
        version = self.store.get(FORMAT_FILE).decode(errors="replace").strip() if self._versioned else None
        if version not in (None, str(FORMAT_VERSION)):
            raise LakeError(
                f"The lake at {self.store.location()} has format {version}, and this solar-pipeline reads format "
                f"{FORMAT_VERSION}. Upgrade solar-pipeline; the lake was not changed."
            )

    def site_names(self) -> list[str]:
        matches = (re.fullmatch(rf"({NAME})\.yaml", name) for name in self.store.names("sites"))
        return [match[1] for match in matches if match]

    def misnamed_sites(self) -> dict[str, str]:
        """Each YAML file in `sites/` that is not read because of its name, with a sentence that says what to do."""
        found = {}
        for file in self.store.files("sites"):
            path = Path(file.name)
            if path.suffix.lower() in (".yaml", ".yml") and not re.fullmatch(rf"{NAME}\.yaml", file.name):
                name = re.sub(r"[^\w-]+", "-", path.stem).strip("-")[:64] or "site"
                found[file.name] = (
                    f"sites/{file.name} is not read: a site file lies in sites/ itself, ends in .yaml, and is named "
                    f"with up to 64 letters, digits, '_' and '-'. Rename it to sites/{name}.yaml, or move it away."
                )
        return found

    def site(self, name: str) -> Site:
        try:
            return _parsed_site(name, self.store.get(f"sites/{checked_name(name)}.yaml"))
        except FileNotFoundError:
            names = self.site_names()
            hint = suggestion(name, names) if names else "create it with `solar-pipeline add`"
            hint = next((why for file, why in self.misnamed_sites().items() if Path(file).stem == name), hint)
            raise SiteError(f"No site {name!r} in {self.store.location('sites')}; {hint}") from None
        except OSError as error:
            raise SiteError(f"sites/{name}.yaml cannot be read: {error.strerror or error}") from None

    def landed(self, site: str, folder: str = "landing") -> list[StoredFile]:
        """The files in one of a site's two landing folders: `landing` or `fetched`."""
        return self.store.files(f"{folder}/{checked_name(site)}")

    def parts(self, table: str, site: str, under: str = "") -> list[Part]:
        """A site's parts in order of key: all, or those whose key starts with the folder `under`."""
        return [Part(table, site, key) for key in self.part_keys(table, site, under)]

    def part_keys(self, table: str, site: str, under: str = "") -> list[str]:
        """The keys of `parts`, for a reader that wants a few among years of issues."""
        folder, prefix = f"{table}/site={checked_name(site)}/", under and f"{under}/"
        names = self.store.names((folder + under).rstrip("/"))
        pattern = re.compile("/".join(KEYS.get(by, r"[\w-]+") for by in TABLES[table].by or ["site"]))
        keys = []
        for key in (prefix + name.removesuffix(".parquet") for name in names if name.endswith(".parquet")):
            if pattern.fullmatch(key):
                keys.append(key)
            else:
                _warn_of_stray(self.store.location(f"{folder}{key}.parquet"))
        return keys

    def footer(self, part: Part) -> Footer | None:
        """None where the part is absent, or damaged or saved by another program and so due to be rebuilt."""
        try:
            version = self.store.version(part.path)
            if (known := self._footers.get(part)) and known[0] == version:
                return known[1]
            with self.store.open(part.path) as file:
                footer = _footer_of(pq.read_metadata(file))
        except FileNotFoundError:
            return None
        except DAMAGE as error:
            if isinstance(error, OSError) and (error.errno or type(error) is not OSError):
                raise  # the storage failed, and the file may be whole: Arrow's own OSError is bare
            return None
        self._footers[part] = version, footer
        return footer

    def digest(self, part: Part) -> str | None:
        footer = self.footer(part)
        return footer.digest if footer else None

    def digests(self, table: str, site: str, key: str | int | None = None) -> list[tuple[str | int, str | None]]:
        """The key and digest of a site's parts: all or, if the table is divided that way, one year's or horizon's."""
        if key is not None and ("year" if isinstance(key, int) else "horizon") in TABLES[table].by:
            parts = self.parts(table, site, under=str(key)) or [Part(table, site, key)]
        else:
            parts = self.parts(table, site)
        # An issued forecast never changes, so its key is enough, and years of them need not be opened.
        return [(part.key, None if table == "forecasts" else self.digest(part)) for part in parts]

    def read(self, part: Part, columns: list[str] | None = None, filters: Any = None) -> pd.DataFrame:
        """The columns that were written, or those of them in `columns`. An absent part is an empty frame."""
        table = self.read_arrow(part, columns, filters)
        return pd.DataFrame() if table is None else to_frame(table)

    def read_arrow(self, part: Part, columns: list[str] | None = None, filters: Any = None) -> pa.Table | None:
        """As `read`, for rows that are joined before they become a frame. An absent part is None."""
        try:
            content = self.store.get(part.path)
        except FileNotFoundError:
            return None
        try:
            return _parse(content, columns, filters)
        except DAMAGE:
            remedy = "Restore it from a backup, or delete it" if part.table in IRREPLACEABLE else "Delete it"
            raise LakeError(f"{self.store.location(part.path)} is damaged. {remedy} and run again.") from None

    def read_all(self, table: str, site: str, columns: list[str] | None = None, under: str = "") -> pd.DataFrame:
        """The rows of all of a site's `parts`."""
        return self.read_parts(self.parts(table, site, under), columns)

    def read_parts(self, parts: Iterable[Part], columns: list[str] | None = None) -> pd.DataFrame:
        """The `stack` of `parts`. Like ones become a frame at once, which for a small file costs as much as reading."""
        tables = filter(None, (self.read_arrow(part, columns) for part in parts))
        return stack(to_frame(pa.concat_tables(alike)) for _, alike in groupby(tables, attrgetter("schema")))

    def write(self, part: Part, frame: pd.DataFrame, inputs: str = "", *, overwrite: bool = True) -> None:
        """Store `frame` without its index. Writing what is already there changes nothing."""
        table = _conform(frame, TABLES[part.table].schema)
        times = frame.get("time", frame.get("valid_at"))
        first, last = (None, None) if times is None or frame.empty else (str(times.min()), str(times.max()))
        columns = {name: str(table.schema.field(name).type) for name in frame}
        footer = Footer(content_digest(frame), inputs, len(frame), columns, first, last)
        if footer == self.footer(part):
            return
        if not self._versioned:
            self.store.put(FORMAT_FILE, f"{FORMAT_VERSION}\n".encode())
            self._versioned = True
        self.store.put(part.path, _serialized(table, footer), overwrite=overwrite)

    def remove(self, part: Part) -> None:
        self.store.remove(part.path)

    def is_current(self, part: Part, inputs: str) -> bool:
        footer = self.footer(part)
        return footer is not None and footer.inputs == inputs

    def refresh(
        self, parts: list[Part], inputs: str, build: Callable[[], pd.DataFrame | tuple[pd.DataFrame, ...]]
    ) -> None:
        """Build `parts` at once, unless all were built from these `inputs`. If none has rows, none is kept."""
        if all(self.is_current(part, inputs) for part in parts):
            return
        built = build()
        frames = built if isinstance(built, tuple) else (built,)
        if all(frame.empty for frame in frames):
            for part in parts:
                self.remove(part)
        else:
            for part, frame in zip(parts, frames, strict=True):
                self.write(part, frame, inputs)


def _footer_of(metadata: pq.FileMetaData) -> Footer | None:
    text = (metadata.metadata or {}).get(FOOTER_KEY)
    return Footer(**json.loads(text)) if text else None


def _serialized(table: pa.Table, footer: Footer) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(
        table.replace_schema_metadata({FOOTER_KEY: json.dumps(vars(footer))}),
        sink,
        row_group_size=ROW_GROUP,
        use_dictionary=[name for name in table.column_names if name != "time"],  # times seldom repeat
        dictionary_pagesize_limit=DICTIONARY_BYTES,
        write_page_checksum=True,
    )
    return sink.getvalue().to_pybytes()


def _parse(content: bytes, columns: list[str] | None, filters: Any) -> pa.Table:
    """A file that another program saved again has lost its footer, and is read with all of its columns."""
    source = pa.BufferReader(content)
    file = pq.ParquetFile(source, page_checksum_verification=True)
    footer = _footer_of(file.metadata)
    written = footer.columns if footer else [name for name in file.schema_arrow.names if not name.startswith("__")]
    wanted = [name for name in written if columns is None or name in columns]
    read = partial(pq.read_table, source, filters=filters, page_checksum_verification=True) if filters else file.read
    return read(columns=wanted, use_threads=False)


def _conform(frame: pd.DataFrame, schema: pa.Schema) -> pa.Table:
    """The declared columns in their declared types, null where `frame` lacks them, and then its others."""
    given = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
    blank = {kind: pa.nulls(len(frame), kind) for kind in set(schema.types)}  # shared, as each takes a column's memory
    declared = {
        field.name: given[field.name].cast(field.type) if field.name in frame else blank[field.type] for field in schema
    }
    return pa.table(declared | {name: given[name] for name in given.column_names if name not in declared})
