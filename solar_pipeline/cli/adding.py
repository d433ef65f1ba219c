"""The `add` command."""

import re
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from solar_pipeline.cli.reading_options import CapacityKw, Sets, Timezone, hints, reason, some_of
from solar_pipeline.errors import SiteError, Unsettled

if TYPE_CHECKING:
    from solar_pipeline.lake import Lake
    from solar_pipeline.sources import Source
    from solar_pipeline.stages.landing import Added


def add(
    site: str,
    files: Annotated[list[Path] | None, typer.Argument(help="Files or folders; none for a new plant.")] = None,
    latitude: Annotated[float | None, typer.Option(help="Degrees north.")] = None,
    longitude: Annotated[float | None, typer.Option(help="Degrees east.")] = None,
    timezone: Timezone = None,
    capacity_kw: CapacityKw = None,
    sets: Sets = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace landed files of the same names.")] = False,
) -> None:
    """Copy files to a site's landing folder, and write its site file from what they reveal."""
    from solar_pipeline.lake import Lake
    from solar_pipeline.stages.landing import Unplaced, add_site

    if "." in site or "/" in site:
        raise SiteError(f"Name the site before its files, as in: solar-pipeline add roof {site}")
    lake = Lake()
    answers: defaultdict[str, list[str]] = defaultdict(list)
    hints(sets)  # a wrong option stops the command before any file is read

    def hints_for(name: str) -> "Source":
        return hints([*(sets or ()), *filter(None, answers[_kind(name)])])

    given = {"latitude": latitude, "longitude": longitude, "timezone": timezone}
    settings: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    if capacity_kw is not None:
        settings["plant"] = {"capacity_kw": capacity_kw}
    while True:
        try:
            added = add_site(lake, site, files or [], settings, hints_for, replace)
        except Unplaced as error:
            if not sys.stdin.isatty():
                raise
            settings |= {key: typer.prompt(key, type=str if key == "timezone" else float) for key in error.keys}
            continue
        if not _ask(added, answers):
            break
    _show(lake, site, added)
    if added.refused:
        raise typer.Exit(1)


def _kind(name: str) -> str:
    """An answer holds for the files whose names differ only in their numbers."""
    return re.sub(r"\d+", "0", name)


def _ask(added: "Added", answers: dict[str, list[str]]) -> bool:
    """On a terminal, put open questions until one is answered. An empty answer leaves those files out."""
    for name, error in added.refused.items():
        if isinstance(error, Unsettled) and sys.stdin.isatty() and "" not in answers[_kind(name)]:
            answer = typer.prompt(f"{name}: {error.doubt}\n{error.key} ({error.example})", "", show_default=False)
            answers[_kind(name)].append(answer and f"{error.key}={answer}")
            if answer:
                return True
    return False


def _show(lake: "Lake", name: str, added: "Added") -> None:
    from solar_pipeline.ingest.values import TARGETS
    from solar_pipeline.schema import QUANTITIES

    for file, error in added.refused.items():
        print(f"Error: {file} was not added. {reason(error)}", file=sys.stderr)
    if added.refused and not added.formats:
        return
    for format_name, count in Counter(added.formats.values()).items():
        print(f"Added {count} file{'s' * (count > 1)} ({format_name}).")
    if added.formats:
        print(f"Columns: {', '.join(each for each in QUANTITIES if each in added.columns)}")
    if added.unread:
        print(f"Not read: {some_of(list(added.unread))}")
    for file, bad_lines in added.skipped.items():
        print(f"Warning: {file}: {bad_lines}")
    for note, file in list(added.notes.items())[:10]:
        print(f"Note: {file}: {note}")
    is_all = len(lake.landed(name)) == len(added.formats)
    if is_all and not TARGETS & added.columns and not lake.site(name).plant.capacity_kw:
        print("Note: there is nothing to forecast yet. Add irradiance or power, or a new plant's --capacity-kw.")
    print(f"Check {lake.store.location(f'sites/{name}.yaml')}, then: solar-pipeline run {name}")
