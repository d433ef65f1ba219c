"""Copy files to a site's landing folder, and write its site file from what they reveal."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import pandas as pd

from solar_pipeline.core.errors import PipelineError, ReadError, SiteError, Unsettled
from solar_pipeline.core.sites import Site, checked_name, parse_site
from solar_pipeline.core.sources import ANY_FILE
from solar_pipeline.ingest import site_file
from solar_pipeline.ingest.descriptions import grouped
from solar_pipeline.ingest.files import Content, File, by_name
from solar_pipeline.ingest.formats import ANY_TABLE, recognise
from solar_pipeline.ingest.providers import provider_format
from solar_pipeline.ingest.providers.reader import delivered
from solar_pipeline.lake import Lake
from solar_pipeline.operations.landing.intake import Accepted, Ask, Hints, Intake
from solar_pipeline.operations.landing.weather_timing import needed_issue_time, too_late

PLACE = ("latitude", "longitude", "timezone")


class Unplaced(SiteError):
    """Neither the settings nor the files give these `keys`."""

    def __init__(self, keys: list[str]) -> None:
        super().__init__(f"No file states the site's {', '.join(keys)}. Give {' '.join(f'--{key}' for key in keys)}.")
        self.keys = keys


@dataclass
class Added:
    """Files by their names in the landing folder: those read, why others were left out, and all to ask about these."""

    accepted: dict[str, Accepted]
    refused: dict[str, ReadError]
    questions: dict[str, list[Unsettled]]
    notes: list[str] = field(default_factory=list)  # about the site


def add_site(
    lake: Lake,
    name: str,
    paths: Iterable[Path],
    settings: dict[str, Any],
    hints: Hints = lambda _: ANY_FILE,
    replace: bool = False,
    ask: Ask = lambda *_: False,
) -> Added:
    """Create or extend a site. `settings` are keys of its site file; `hints` describe a file that no source does.

    A file that cannot be read is left out. A landed file of the same name and other content stays, unless `replace`,
    which also lets `hints` change the sources that name the files.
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
    landed: dict[str, Content] = {file.name: partial(lake.store.get, file.path) for file in lake.landed(name)}
    kept = [] if replace else [each for each in files if each in landed]
    taken = [each for each in kept if landed[each]() != files[each]()]
    fresh, point = {each: file for each, file in files.items() if each not in taken}, (site.latitude, site.longitude)
    placed = site.model_copy(update={"sources": tuple(source.at(*point) for source in site.sources)})
    intake = Intake(placed, fresh, landed, lambda each: hints(each).at(*point), replace)
    intake.read_all(ask)
    refused = dict.fromkeys(taken, ReadError("Another file of that name has landed. Rename it, or use --replace."))
    added = Added(intake.accepted, intake.refused | refused, intake.questions)
    if files and not added.accepted:
        return added
    place = next((each.place for each in added.accepted.values() if "altitude" in each.place), None)
    if place and not before:
        keys = {key: (place | keys)[key] for key in (*PLACE, "altitude")} | keys
    keys |= _wait_for_weather(lake, site, added)
    unsettled = [each for each, error in added.refused.items() if isinstance(error, Unsettled)]
    described = {file: (each.format, each.new) for file, each in added.accepted.items() if each.new}
    others = [each for each in [*landed, *unsettled, *added.accepted] if each not in described]
    sources = given + grouped(described, others)
    changed = {position: source for each in added.accepted.values() for position, source in each.changed.items()}
    text = site_file.edited(before, keys, sources, changed) if keys or sources or changed else before
    parse_site(name, text)
    copies = {f"landing/{name}/{each}": files[each] for each in added.accepted if each not in kept}
    _land(lake, copies, {path: text} if text != before else {})
    return added


def _stated_place(files: dict[str, Content], wanted: list[str], hints: Hints) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, content in files.items():
        with suppress(ReadError):
            file = File(name, content(), hints(name).sheet)
            found = (delivered(file, hints(name)) if provider_format(file) else recognise(file)[1]).place | found
        if set(wanted) <= set(found):
            return {key: found[key] for key in wanted}
    raise Unplaced([key for key in wanted if key not in found])


def _wait_for_weather(lake: Lake, site: Site, added: Added) -> dict[str, Any]:
    """The keys that make a site wait for the added weather, if it has neither chosen nor used an issue time yet."""
    issues = [each.issues for each in added.accepted.values() if each.issues is not None]
    if not issues or not (needed := needed_issue_time(site, pd.concat(issues))):
        return {}
    if "issue_time" in site.day_ahead.model_fields_set or site.open_meteo or lake.parts("forecasts", site.name):
        added.notes.append(
            f"{too_late(site, needed)} Set it with: solar-pipeline add {site.name} --issue-time {needed}"
        )
        return {}
    added.notes.append(f"Tomorrow's weather arrives by {needed}, so that is now the site's `issue_time`.")
    return {"day_ahead": {"issue_time": needed}}


def _check_longitude(site: Site) -> None:
    """A sign is easily lost, and a new plant has no readings that would show it."""
    zone = (datetime.now(ZoneInfo(site.timezone)).utcoffset() or timedelta()) / timedelta(hours=1)
    as_given, mirrored = (abs((zone - sign * site.longitude / 15 + 12) % 24 - 12) for sign in (1, -1))
    if mirrored < 2.5 and as_given > 4:
        raise SiteError(f"Longitude {site.longitude} is far from {site.timezone}. West is negative: {-site.longitude}?")


def _land(lake: Lake, copies: dict[str, Content], texts: dict[str, str]) -> None:
    """The site file is written last. On failure, the files that are new are taken back."""
    new = [path for path in copies if not lake.store.exists(path)]
    try:
        for path, content in copies.items():
            lake.store.put(path, content())
        for path, text in texts.items():
            lake.store.put(path, text.encode())
    except (PipelineError, OSError, KeyboardInterrupt):
        for path in new:
            lake.store.remove(path)
        raise
