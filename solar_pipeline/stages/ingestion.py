"""From the landing folders to `raw_observations` and `weather_forecasts`. A file is parsed once, until it changes."""

import hashlib
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pandas as pd

from solar_pipeline.errors import ReadError
from solar_pipeline.ingest.bad_lines import summary
from solar_pipeline.ingest.files import File, check_size, is_data
from solar_pipeline.ingest.reader import read
from solar_pipeline.ingest.repeats import merge_forecasts, merge_observations
from solar_pipeline.lake import Lake, Part, StoredFile, fingerprint
from solar_pipeline.quality.weather import validate_forecasts
from solar_pipeline.sites import Site
from solar_pipeline.sources import ANY_FILE, Source
from solar_pipeline.stages.vanished import check_not_vanished

log = logging.getLogger(__name__)

PARSED = "parsed_files"
SLOW_BYTES = 20_000_000
PAUSES_SECONDS = (0.1, 1)  # before each further attempt to fetch a file from storage
TIME = "datetime64[us, UTC]"
# `table` is where the rows go, `years` the site's years that they touch, and `part` their key in `parsed_files`.
# `skipped` names the `bad_lines`. `retry` says that the `error` is the storage's, and not the file's.
LANDED_FILES = {
    **dict.fromkeys(["file", "format", "zone", "table", "error", "notes", "skipped", "years", "part", "inputs"], "str"),
    **{"source": "int64", "rows": "int64", "bad_lines": "int64", "first": TIME, "last": TIME, "retry": "bool"},
}
UNREAD = {"rows": 0, "bad_lines": 0, "years": "", "retry": False}


def read_files(lake: Lake, site: Site) -> pd.DataFrame:
    """Parse what changed in the site's landing folders, and return a row for each file and source that reads it.

    A file that cannot be read has its reason in `error`, and does not stop the others. One that the storage
    does not deliver keeps the rows that it gave before, and is tried again next time.
    """
    listing = Part("landed_files", site.name)
    before = {row["inputs"]: row for row in lake.read(listing).to_dict("records")}
    earlier = {(row["file"], row["source"]): row for row in before.values()}
    stored = {str(part.key) for part in lake.parts(PARSED, site.name)}
    rows = []
    for file, position, source in _assignments(lake, site):
        inputs = fingerprint(file.path, file.version, position, source, site.timezone, site.plant.capacity_kw)
        row = before.get(inputs)
        is_current = row is not None and (not row["rows"] or row["part"] in stored)
        try:
            rows.append(row if is_current else _parse(lake, site, file, source, position) | {"inputs": inputs})
        except OSError as error:
            kept = UNREAD | {"file": file.name, "source": position} | earlier.get((file.name, position), {})
            reason = f"The storage did not deliver it ({error}). The next run tries again."
            rows.append(kept | {"error": reason, "retry": True, "inputs": fingerprint(inputs, "undelivered")})
    files = pd.DataFrame(rows, columns=list(LANDED_FILES), dtype=object).astype(LANDED_FILES)
    check_not_vanished(lake, site, files)
    lake.write(listing, files)
    for key in stored - set(files["part"]):
        lake.remove(Part(PARSED, site.name, key))
    return files


def data_years(lake: Lake, site: Site) -> list[int]:
    """The site's years that hold observations or forecasts."""
    years = lake.read(Part("landed_files", site.name), ["years"]).get("years", [])
    return sorted({int(year) for listed in years for year in listed.split()})


def raw_observations(lake: Lake, site: Site, year: int) -> None:
    part = Part("raw_observations", site.name, year)
    lake.refresh(part, *_year(lake, site, part, merge_observations))


def weather_forecasts(lake: Lake, site: Site, year: int) -> None:
    """Refresh the year's forecasts, with a flag on each value that was set aside, and its `weather_findings`."""
    parts = [Part(table, site.name, year) for table in ("weather_forecasts", "weather_findings")]
    files, merged = _year(lake, site, parts[0], merge_forecasts)

    def build() -> tuple[pd.DataFrame, ...]:
        return validate_forecasts(site, rows) if len(rows := merged()) else ()

    lake.refresh_together(parts, fingerprint(files, site.latitude, site.longitude), build)


def _assignments(lake: Lake, site: Site) -> list[tuple[StoredFile, int, Source]]:
    """Files that no source names rank after the sources, and fetched files after those."""
    found = []
    for file in lake.landed(site.name):
        if is_data(file.name):
            named = [
                (file, position, source) for position, source in enumerate(site.sources) if source.matches(file.name)
            ]
            found += named or [(file, len(site.sources), ANY_FILE)]
    return found + [(file, len(site.sources) + 1, ANY_FILE) for file in lake.landed(site.name, "fetched")]


def _fetch(lake: Lake, file: StoredFile) -> bytes:
    for pause in PAUSES_SECONDS:
        with suppress(OSError):
            return lake.store.get(file.path)
        time.sleep(pause)
    return lake.store.get(file.path)


def _parse(lake: Lake, site: Site, file: StoredFile, source: Source, position: int) -> dict[str, Any]:
    row = UNREAD | {"file": file.name, "source": position}
    log.log(logging.INFO if file.size > SLOW_BYTES else logging.DEBUG, "Reading %s", file.name)
    try:
        check_size(file.size)
        reading = read(File(file.name, _fetch(lake, file), source.sheet), source, site.timezone, site.plant.capacity_kw)
    except ReadError as error:
        return row | {"error": str(error)}
    rows, times = reading.rows, reading.rows["time"]
    key = hashlib.sha256(f"{position}/{file.path}".encode()).hexdigest()[:20]
    lake.write(Part(PARSED, site.name, key), rows.assign(**reading.totals))
    return row | {
        "format": reading.format,
        "zone": reading.zone,
        "table": "weather_forecasts" if "issued_at" in rows else "raw_observations",
        "notes": " ".join(reading.notes) or None,
        "skipped": summary(reading.skipped),
        "bad_lines": len(reading.skipped),
        "years": " ".join(map(str, sorted(site.local(times).year.unique()))),
        "part": key,
        "rows": len(rows),
        "first": times.min(),
        "last": times.max(),
    }


def _year(
    lake: Lake, site: Site, part: Part, merge: Callable[[list[pd.DataFrame]], pd.DataFrame]
) -> tuple[str, Callable[[], pd.DataFrame]]:
    """The fingerprint of the files with rows for `part`, and the function that merges those rows."""
    listed = lake.read(Part("landed_files", site.name)).to_dict("records")
    files = [file for file in listed if file["table"] == part.table and str(part.key) in file["years"].split()]
    start, end = site.year_span(int(part.key))

    def rows_of(file: Any) -> pd.DataFrame:
        rows = lake.read(Part(PARSED, site.name, file["part"]), filters=[("time", ">=", start), ("time", "<", end)])
        rows.insert(rows.columns.get_loc("instant") + 1, "source", file["source"])
        if part.table == "raw_observations":
            rows.insert(rows.columns.get_loc("source") + 1, "file", file["file"])
        return rows

    def build() -> pd.DataFrame:
        sources = sorted({file["source"] for file in files})
        merged = [merge([rows_of(file) for file in files if file["source"] == source]) for source in sources]
        if not merged:
            return pd.DataFrame()
        rows = pd.concat(merged, ignore_index=True)
        return rows.sort_values([key for key in ("issued_at", "time", "source") if key in rows], ignore_index=True)

    return fingerprint([file["inputs"] for file in files]), build
