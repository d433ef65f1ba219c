"""A guard for a landing folder that was emptied or is no longer mounted: the lake must not follow it into nothing."""

import pandas as pd

from solar_pipeline.core.errors import DataError
from solar_pipeline.core.sites import Site
from solar_pipeline.lake import Lake, Part
from solar_pipeline.reports import words

FILES_NAMED = 3


def check_not_vanished(lake: Lake, site: Site, files: pd.DataFrame) -> None:
    """Refuse `files`, a new `landed_files`, when the files that the forecasts rest on are all gone or unreadable.

    Those are the files that measure the target or, at a site that has none, those that give any rows. Some of them
    may go, and others may take their place.
    """
    listing = Part("landed_files", site.name)
    before = lake.read(listing)
    if before.empty:
        return
    fetched = [file.name for file in lake.landed(site.name, "fetched")]
    before, after = (rows[(rows.rows > 0) & ~rows.file.isin(fetched)] for rows in (before, files))
    if before.file.isin(after.file).all():
        return
    had, has = _by_content(lake, site, before), _by_content(lake, site, after)
    content = next(content for content, names in had.items() if names)
    if has[content] or not had[content].isdisjoint(after.file):
        return
    lost = sorted(had[content])
    more = f" and {len(lost) - FILES_NAMED} more" if len(lost) > FILES_NAMED else ""
    unread = words.unread_files(files[files.file.isin(lost)])[:FILES_NAMED]
    sentences = [
        f"Every file with {content} has vanished from {lake.store.location(f'landing/{site.name}')} or cannot be read: "
        f"{', '.join(lost[:FILES_NAMED])}{more}.",
        *unread,
        "Nothing was changed or issued. Put the files back or, to start afresh without them, delete "
        f"{lake.store.location(listing.path)} and run again.",
    ]
    raise DataError(" ".join(sentences))


def _by_content(lake: Lake, site: Site, files: pd.DataFrame) -> dict[str, set[str]]:
    """The names of `files` by what they hold, with what a forecast needs most first."""
    measurements = files[files.table == "raw_observations"]
    footers = [(row.file, lake.footer(Part("parsed_files", site.name, row.part))) for row in measurements.itertuples()]
    return {
        "power": {name for name, footer in footers if footer and "ac_power" in footer.columns},
        "irradiance": {name for name, footer in footers if footer and "ghi" in footer.columns},
        "measurements": set(measurements.file),
        "weather forecasts": set(files.file),
    }
