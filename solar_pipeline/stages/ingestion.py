"""From the landing folders to `raw_observations` and `weather_forecasts`. A file is parsed once, until it changes."""

import hashlib
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

import pandas as pd

from solar_pipeline.errors import NoValues, ReadError
from solar_pipeline.ingest.bad_lines import summary
from solar_pipeline.ingest.devices import EXPECTED_FOR, merge_source
from solar_pipeline.ingest.files import Content, File, check_size, is_data, unpacked
from solar_pipeline.ingest.issues import one_issue_as_many
from solar_pipeline.ingest.merging import merge_forecasts
from solar_pipeline.ingest.reader import read
from solar_pipeline.lake import Lake, Part, StoredFile, fingerprint
from solar_pipeline.quality.weather import validate_forecasts
from solar_pipeline.sites import Site
from solar_pipeline.sources import ANY_FILE, Source
from solar_pipeline.stages import clock
from solar_pipeline.stages.membership import Membership
from solar_pipeline.stages.vanished import check_not_vanished

log = logging.getLogger(__name__)

PARSED = "parsed_files"
SLOW_BYTES = 20_000_000
PAUSES_SECONDS = (0.1, 1)  # before each further attempt to fetch a file from storage
TIME = "datetime64[us, UTC]"
# `table` is where the rows go, `years` the site's years that they touch, and `part` their key in `parsed_files`.
# `skipped` names the `bad_lines`. `retry` says that the `error` is the storage's, and not the file's.
# `doubt` is about the issue times of a forecast that was read all the same.
LANDED_FILES = {
    **dict.fromkeys(
        ["file", "format", "zone", "table", "error", "notes", "skipped", "doubt", "years", "part", "inputs"], "str"
    ),
    **{"source": "int64", "rows": "int64", "bad_lines": "int64", "first": TIME, "last": TIME, "retry": "bool"},
}
UNREAD = {"rows": 0, "bad_lines": 0, "years": "", "retry": False}


def read_files(lake: Lake, site: Site) -> pd.DataFrame:
    """Parse what changed in the site's landing folders, and return a row for each file and source that reads it.

    A file that cannot be read has its reason in `error`, and does not stop the others. One that the storage
    does not deliver keeps the rows that it gave before, and is tried again next time.
    """
    listing = Part("landed_files", site.name)
    before = lake.read(listing).to_dict("records")
    by_inputs: dict[str, list[Any]] = {}
    for row in before:
        by_inputs.setdefault(row["inputs"], []).append(row)
    stored = {str(part.key) for part in lake.parts(PARSED, site.name)}
    landed = [file for file in lake.landed(site.name) if is_data(file.name)]
    membership = Membership(site, {file.name: partial(_fetch, lake, file) for file in landed})
    rows = []
    for file in landed + lake.landed(site.name, "fetched"):
        inputs = fingerprint(
            file.path, file.version, _sources_at_stake(file, membership), site.timezone, site.plant.capacity_kw
        )
        known = by_inputs.get(inputs)
        if known and all(not row["rows"] or row["part"] in stored for row in known):
            rows += known
            continue
        try:
            rows += [row | {"inputs": inputs} for row in _parse_all(lake, site, file, membership)]
        except OSError as error:
            earlier = [row for row in before if f"{row['file']}/".startswith(f"{file.name}/")]
            reason = f"The storage did not deliver it ({error}). The next run tries again."
            failure = {"error": reason, "retry": True, "inputs": fingerprint(inputs, "undelivered")}
            rows += [UNREAD | row | failure for row in earlier or [{"file": file.name, "source": len(site.sources)}]]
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
    def merge(files: list[pd.DataFrame]) -> pd.DataFrame:
        return merge_source(files, _sum_over(site, files[0]["source"].iloc[0]))

    part = Part("raw_observations", site.name, year)
    lake.refresh(part, *_year(lake, site, part, merge))


def weather_forecasts(lake: Lake, site: Site, year: int) -> None:
    """Refresh the year's forecasts, with a flag on each value that was set aside, and its `weather_findings`."""
    parts = [Part(table, site.name, year) for table in ("weather_forecasts", "weather_findings")]
    files, merged = _year(lake, site, parts[0], merge_forecasts)

    def build() -> tuple[pd.DataFrame, ...]:
        return validate_forecasts(site, rows) if len(rows := merged()) else ()

    lake.refresh_together(parts, fingerprint(files, site.latitude, site.longitude), build)


def _sources_at_stake(file: StoredFile, membership: Membership) -> object:
    """What of the site's sources decides how a file is read: those that name it, or else all."""
    if _is_fetched(file):
        return len(membership.sources)
    named = () if file.name.lower().endswith(".zip") else membership.named(file.name)
    return [(position, membership.sources[position]) for position in named] or (membership.sources, membership.in_use)


def _sum_over(site: Site, position: int) -> str | None:
    return site.sources[position].sum_over if position < len(site.sources) else None


def _is_fetched(file: StoredFile) -> bool:
    return file.path.startswith("fetched/")


def _fetch(lake: Lake, file: StoredFile) -> bytes:
    check_size(file.size)
    for pause in PAUSES_SECONDS:
        with suppress(OSError):
            return lake.store.get(file.path)
        time.sleep(pause)
    return lake.store.get(file.path)


def _parse_all(lake: Lake, site: Site, file: StoredFile, membership: Membership) -> list[dict[str, Any]]:
    """A row for each table in the file and each source that reads it.

    Files without a source rank after the sources, and fetched files after those.
    """
    log.log(logging.INFO if file.size > SLOW_BYTES else logging.DEBUG, "Reading %s", file.name)
    rows, unnamed = [], len(site.sources) + _is_fetched(file)
    for name, content in unpacked(file.name, cache(partial(_fetch, lake, file))).items():
        try:
            positions = () if _is_fetched(file) else membership.of(name, content)
        except ReadError as error:
            rows.append(UNREAD | {"file": name, "source": unnamed, "error": str(error)})
            continue
        sources = {position: site.sources[position] for position in positions} or {unnamed: ANY_FILE}
        parsed = [_parse(lake, site, name, content, source, position) for position, source in sources.items()]
        rows += [row for row in parsed if not row.get("is_blank")] or parsed  # tomorrow has no measurements yet
    return rows


def _parse(lake: Lake, site: Site, name: str, content: Content, source: Source, position: int) -> dict[str, Any]:
    row = UNREAD | {"file": name, "source": position}
    try:
        reading = read(File(name, content(), source.sheet), source, site.timezone, site.plant.capacity_kw)
    except ReadError as error:
        return row | {"error": str(error), "is_blank": isinstance(error, NoValues)}
    rows, times = reading.rows, reading.rows["time"]
    doubt = one_issue_as_many(name, rows, reading.source.forecast, clock.now())
    key = hashlib.sha256(f"{position}/{name}".encode()).hexdigest()[:20]
    lake.write(Part(PARSED, site.name, key), rows.assign(**reading.totals))
    return row | {
        "format": reading.format,
        "zone": reading.zone,
        "table": "weather_forecasts" if "issued_at" in rows else "raw_observations",
        "notes": " ".join(reading.notes) or None,
        "skipped": summary(reading.skipped),
        "doubt": doubt and str(doubt),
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
    start, end = site.year_span(int(part.key))

    def span(file: Any) -> tuple[pd.Timestamp, pd.Timestamp]:
        """The year and, where devices are added up, the days around it that show how many there are."""
        margin = EXPECTED_FOR if _sum_over(site, file["source"]) else pd.Timedelta(0)
        return start - margin, end + margin

    files = [file for file in listed if file["table"] == part.table]
    files = [file for file in files if file["first"] < span(file)[1] and file["last"] >= span(file)[0]]

    def rows_of(file: Any) -> pd.DataFrame:
        first, last = span(file)
        rows = lake.read(Part(PARSED, site.name, file["part"]), filters=[("time", ">=", first), ("time", "<", last)])
        rows.insert(rows.columns.get_loc("instant") + 1, "source", file["source"])
        if part.table == "raw_observations":
            rows.insert(rows.columns.get_loc("source") + 1, "file", file["file"])
        return rows

    def build() -> pd.DataFrame:
        sources = sorted({file["source"] for file in files})
        by_source = ([rows_of(file) for file in files if file["source"] == source] for source in sources)
        merged = [merge(filled) for own in by_source if (filled := [rows for rows in own if len(rows)])]
        if not merged:
            return pd.DataFrame()
        rows = pd.concat(merged, ignore_index=True)
        rows = rows[rows["time"].between(start, end, inclusive="left")]
        return rows.sort_values([key for key in ("issued_at", "time", "source") if key in rows], ignore_index=True)

    return fingerprint([file["inputs"] for file in files]), build
