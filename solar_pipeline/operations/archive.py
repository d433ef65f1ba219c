"""Issued forecasts: files that are written once, by site, horizon, issue time and revision."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from solar_pipeline.core.errors import SiteError
from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import HORIZONS
from solar_pipeline.evaluation.track_record import was_live
from solar_pipeline.lake import Lake, Part

TABLE = "forecasts"
STAMP = "%Y%m%dT%H%M%SZ"


def issued_at(part: Part) -> pd.Timestamp:
    return pd.Timestamp(str(part.key).split("/")[1].split("-")[0]).as_unit("us")


def latest_part(lake: Lake, site: str, horizon: str, at: pd.Timestamp | None = None) -> Part | None:
    """The last revision of the last forecast, or of the last one issued by `at`."""
    return next(_newest_first(lake, site, horizon, at), None)


def latest(lake: Lake, site: str, horizon: str, at: pd.Timestamp | None = None) -> pd.DataFrame:
    """The rows of `latest_part`. Empty when there is none."""
    part = latest_part(lake, site, horizon, at)
    return lake.read(part) if part else pd.DataFrame()


def latest_issue(lake: Lake, site: str, horizon: str) -> pd.Timestamp | None:
    part = latest_part(lake, site, horizon)
    return issued_at(part) if part else None


def has_issued_since(lake: Lake, site: str, horizon: str, time: pd.Timestamp) -> bool:
    """Whether `latest_issue` is at or after `time`. For a regular issue time, it mostly takes one look at one file."""
    if lake.store.exists(_part(site, horizon, time, 1).path):
        return True
    latest = latest_issue(lake, site, horizon)
    return latest is not None and latest >= time


def latest_issues(lake: Lake, site: str) -> dict[str, pd.Timestamp]:
    """For each horizon that has one, the last issue time."""
    return {horizon: time for horizon in HORIZONS if (time := latest_issue(lake, site, horizon))}


def last_live_issues(lake: Lake, site: str, horizons: Iterable[str] = HORIZONS) -> dict[str, pd.Timestamp]:
    """For each horizon that has one, the last issue time that was no replay's."""
    found = {}
    for horizon in horizons:
        for part in _newest_first(lake, site, horizon):
            if was_live(lake.read(part, ["issued_at", "written_at"])).any():
                found[horizon] = issued_at(part)
                break
    return found


def _newest_first(lake: Lake, name: str, horizon: str, at: pd.Timestamp | None = None) -> Iterator[Part]:
    """The forecasts issued by `at`. One that was issued under another `timezone` stays in the archive, but its days
    are not the site's: such an outlook is left out, and such hours of a day ahead come after all others.
    """
    parts = [part for part in reversed(lake.parts(TABLE, name, horizon)) if at is None or issued_at(part) <= at]
    try:
        site = lake.site(name)
    except SiteError:
        yield from parts
        return
    off_the_clock = []
    for part in parts:
        if _keeps_clock(lake, site, horizon, part):
            yield part
        elif not HORIZONS[horizon].is_daily:
            off_the_clock.append(part)
    yield from off_the_clock


def _keeps_clock(lake: Lake, site: Site, horizon: str, part: Part) -> bool:
    """An outlook starts with a day of the site's calendar, and a day-ahead forecast ends with one."""
    if HORIZONS[horizon].at_midnight:
        return bool(site.utc(site.dates([issued_at(part)]))[0] == issued_at(part))
    footer = lake.footer(part)
    if footer is None or footer.last is None:
        return True
    last = pd.Timestamp(footer.last)
    return site.dates([last, last + HORIZONS[horizon].step]).is_unique


def add(lake: Lake, site: str, forecast: pd.DataFrame) -> None:
    """Archive one issue of one horizon as a new revision, unless its last revision says the same."""
    horizon, at = forecast.horizon.iloc[0], forecast.issued_at.iloc[0]
    earlier = [part for part in lake.parts(TABLE, site, horizon) if f"/{at:{STAMP}}-" in str(part.key)]
    last = lake.read(earlier[-1]) if earlier else None
    if last is not None and _same(last.drop(columns=["revision", "written_at"]), forecast):
        return
    revision = 1 if last is None else int(last.revision.iloc[0]) + 1
    rows = forecast.assign(revision=revision, written_at=pd.Timestamp.now("UTC"))
    try:
        lake.write(_part(site, horizon, at, revision), rows, overwrite=False)
    except FileExistsError:  # another run took this revision
        add(lake, site, forecast)


def _part(site: str, horizon: str, at: pd.Timestamp, revision: int) -> Part:
    return Part(TABLE, site, f"{horizon}/{at:{STAMP}}-r{revision:04d}")


def _same(old: pd.DataFrame, new: pd.DataFrame) -> bool:
    """Equal but for the rounding that differs between machines."""
    if list(old) != list(new) or len(old) != len(new):
        return False
    numbers = new.select_dtypes("float").columns
    labels_agree = (old.drop(columns=numbers).to_numpy() == new.drop(columns=numbers).to_numpy()).all()
    return bool(labels_agree) and np.allclose(old[numbers], new[numbers], rtol=1e-6, atol=1e-9, equal_nan=True)
