"""Copy files to a site's landing folder, and write its site file from what they reveal."""

import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import pandas as pd

from solar_pipeline.errors import PipelineError, ReadError, SiteError, Unsettled
from solar_pipeline.ingest import site_file
from solar_pipeline.ingest.bad_lines import summary
from solar_pipeline.ingest.files import by_name, open_path
from solar_pipeline.ingest.formats import ANY_TABLE, recognise
from solar_pipeline.ingest.reader import read
from solar_pipeline.lake import Lake
from solar_pipeline.sites import Site, checked_name, parse_site
from solar_pipeline.sources import ANY_FILE, Source

log = logging.getLogger(__name__)

PLACE = ("latitude", "longitude", "timezone")
Hints = Callable[[str], Source]
NEARBY = 1.5  # degrees; a file from farther away is another site's, or a sign is wrong


class Unplaced(SiteError):
    """Neither the settings nor the files give these `keys`."""

    def __init__(self, keys: list[str]) -> None:
        super().__init__(f"No file states the site's {', '.join(keys)}. Give {' '.join(f'--{key}' for key in keys)}.")
        self.keys = keys


@dataclass
class Added:
    """Files by their names in the landing folder: the format of those read, and why others were left out."""

    formats: dict[str, str] = field(default_factory=dict)
    refused: dict[str, ReadError] = field(default_factory=dict)
    columns: set[str] = field(default_factory=set)
    unread: dict[str, None] = field(default_factory=dict)  # headers, in order
    notes: dict[str, str] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # what is said of each file's bad lines
    outputs: dict[tuple[date, date], tuple[str, float]] = field(default_factory=dict)  # a period's file and mean
    described: dict[str, tuple[str, dict[str, Any]]] = field(default_factory=dict)
    place: dict[str, Any] = field(default_factory=dict)


def add_site(
    lake: Lake,
    name: str,
    paths: Iterable[Path],
    settings: dict[str, Any],
    hints: Hints = lambda _: ANY_FILE,
    replace: bool = False,
) -> Added:
    """Create or extend a site. `settings` are keys of its site file; `hints` describe a file that no source does.

    A file that cannot be read is left out. A landed file of the same name and other content stays, unless `replace`.
    """
    path, files = f"sites/{checked_name(name)}.yaml", by_name(paths)
    before = lake.store.get(path).decode("utf-8-sig") if lake.store.exists(path) else ""
    if before:
        parse_site(name, before)
    elif unplaced := [key for key in PLACE if key not in settings]:
        settings = _stated_place(files, unplaced, hints) | settings
    given = [(ANY_TABLE, source) for source in settings.get("sources", ())]
    keys = {key: settings[key] for key in Site.model_fields if key in settings and key != "sources"}
    site = parse_site(name, site_file.edited(before, keys, given))
    if "longitude" in settings:
        _check_longitude(site)
    landed = [file.name for file in lake.landed(name)]
    kept = [] if replace else [each for each in files if each in landed]
    taken = [each for each in kept if lake.store.get(f"landing/{name}/{each}") != files[each].read_bytes()]
    added = _read_all(site, {each: file for each, file in files.items() if each not in taken}, hints)
    added.refused |= dict.fromkeys(
        taken, ReadError("Another file of that name has landed. Rename it, or use --replace.")
    )
    if files and not added.formats:
        return added
    if not before and "altitude" in added.place:
        keys = {key: (added.place | keys)[key] for key in (*PLACE, "altitude")} | keys
    unsettled = [each for each, error in added.refused.items() if isinstance(error, Unsettled)]
    sources = given + site_file.grouped(added.described, landed + unsettled)
    text = site_file.edited(before, keys, sources) if keys or sources else before
    parse_site(name, text)
    copies = {f"landing/{name}/{each}": files[each] for each in added.formats if each not in kept}
    _land(lake, copies, {path: text} if text != before else {})
    return added


def _stated_place(files: dict[str, Path], wanted: list[str], hints: Hints) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, path in files.items():
        with suppress(ReadError):
            found = recognise(open_path(path, hints(name).sheet))[1].place | found
        if set(wanted) <= set(found):
            return {key: found[key] for key in wanted}
    raise Unplaced([key for key in wanted if key not in found])


def _read_all(site: Site, files: dict[str, Path], hints: Hints) -> Added:
    """A file too short to show its order of dates takes that of the others with its headers."""

    @cache
    def headers(name: str) -> list[str]:
        return open_path(files[name], hints(name).sheet).table.headers

    added = Added()
    if len(files) > 1:
        log.info("Reading %d files", len(files))
    for name, path in files.items():
        _read_one(site, name, path, hints(name), added)
    orders = {
        name: order for name, (_, keys) in added.described.items() if (order := keys.get("time", {}).get("order"))
    }
    for name, error in list(added.refused.items()):
        if isinstance(error, Unsettled) and error.key == "time.order":
            alike = {order for other, order in orders.items() if headers(other) == headers(name)}
            if len(alike) == 1:
                time = hints(name).time.model_copy(update={"order": alike.pop()})
                del added.refused[name]
                _read_one(site, name, files[name], hints(name).model_copy(update={"time": time}), added)
    return added


def _read_one(site: Site, name: str, path: Path, hints: Source, added: Added) -> None:
    sources = [source for source in site.sources if source.matches(name)]
    try:
        for source in sources or [hints]:
            reading = read(open_path(path, source.sheet), source, site.timezone, site.plant.capacity_kw)
            _check_place(site, reading.place)
            _note_twins(name, reading.rows, added)
            added.columns |= set(reading.rows)
            if reading.format == ANY_TABLE and not sources:
                added.unread |= dict.fromkeys(reading.unread)
            if bad_lines := summary(reading.skipped):
                added.skipped[name] = bad_lines
            added.notes |= {note: name for note in reading.notes if note not in added.notes}
    except ReadError as error:
        added.refused[name] = ReadError(str(error)) if sources else error  # only the site file can settle those
        return
    added.formats[name], added.place = reading.format, reading.place | added.place
    if not sources:
        added.described[name] = reading.format, site_file.description(reading, hints)
    elif not _agrees(hints.model_dump(exclude_defaults=True, exclude={"files"}), reading.source.model_dump()):
        added.notes.setdefault("A source in the site file names it, so that was followed and not the options.", name)


def _agrees(asked: Any, used: Any) -> bool:
    if isinstance(asked, dict) and isinstance(used, dict):
        return all(_agrees(value, used.get(key)) for key, value in asked.items())
    return asked == used


def _check_longitude(site: Site) -> None:
    """A sign is easily lost, and a new plant has no readings that would show it."""
    zone = (datetime.now(ZoneInfo(site.timezone)).utcoffset() or timedelta()) / timedelta(hours=1)
    as_given, mirrored = (abs((zone - sign * site.longitude / 15 + 12) % 24 - 12) for sign in (1, -1))
    if mirrored < 2.5 and as_given > 4:
        raise SiteError(f"Longitude {site.longitude} is far from {site.timezone}. West is negative: {-site.longitude}?")


def _note_twins(name: str, rows: pd.DataFrame, added: Added) -> None:
    if "ac_power" in rows and "issued_at" not in rows:
        days, output = (rows["time"].min().date(), rows["time"].max().date()), rows["ac_power"].mean()
        twin, its_output = added.outputs.setdefault(days, (name, output))
        if twin != name and abs(output - its_output) > 0.01 * output:
            note = f"{twin} gives other output for the same days. Only one counts: files are never added up."
            added.notes.setdefault(f"{note} Make each inverter a site, and join them in a portfolio.", name)


def _check_place(site: Site, place: dict[str, Any]) -> None:
    latitude, longitude = place.get("latitude", site.latitude), place.get("longitude", site.longitude)
    if max(abs(latitude - site.latitude), abs((longitude - site.longitude + 180) % 360 - 180)) > NEARBY:
        raise ReadError(
            f"It is from {latitude}, {longitude}, far from the site at {site.latitude}, {site.longitude}. "
            "Correct the site's coordinates, or add it to another site."
        )


def _land(lake: Lake, copies: dict[str, Path], texts: dict[str, str]) -> None:
    """The site file is written last. On failure, the files that are new are taken back."""
    new = [path for path in copies if not lake.store.exists(path)]
    try:
        for path, file in copies.items():
            lake.store.put(path, file.read_bytes())
        for path, text in texts.items():
            lake.store.put(path, text.encode())
    except (PipelineError, OSError, KeyboardInterrupt):
        for path in new:
            lake.store.remove(path)
        raise
