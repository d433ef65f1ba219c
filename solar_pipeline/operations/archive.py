"""Issued forecasts: files that are written once, by site, horizon, issue time and revision.

A forecast that is issued all day long would leave 35,000 files a year. So `compact` moves its older issues, every row
as it was, into a file for each month in UTC, such as `intraday/2024-06.parquet`. The newest issue is never moved.

A portfolio's totals are kept in the same way, in the `table` TOTALS.
"""

from bisect import bisect
from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np
import pandas as pd

from solar_pipeline.core.errors import SiteError
from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import HORIZONS
from solar_pipeline.core.sun import DAY, HOUR
from solar_pipeline.evaluation.track_record import was_live
from solar_pipeline.lake import Lake, Part, stack

TABLE, TOTALS = "forecasts", "portfolio_archive"
STAMP, MONTH = "%Y%m%dT%H%M%SZ", "%Y-%m"
ROW = ["issued_at", "revision", "target", "valid_at", "valid_until"]  # what identifies a row of a horizon
WRITTEN = ["issued_at", "written_at"]  # what tells a replay
CLOCKS_DIFFER = HOUR  # at most, between the storage and whoever wrote to it


def issued_at(part: Part) -> pd.Timestamp:
    return pd.Timestamp(_stamp_of(part)).as_unit("us")


def issue_files(lake: Lake, site: str, horizon: str = "", table: str = TABLE) -> list[Part]:
    """The files that hold one revision of one issue each, in order of horizon and then of time."""
    return [Part(table, site, key) for key in _issue_keys(lake, site, horizon, table)]


def latest_part(lake: Lake, site: str, horizon: str, at: pd.Timestamp | None = None) -> Part | None:
    """Of `issue_files`: the last revision of the last forecast, or of the last one issued by `at`."""
    keys = _issue_keys(lake, site, horizon, TABLE, at)
    return _first_on_the_clock(lake, site, horizon, (Part(TABLE, site, key) for key in reversed(keys)))


def latest(
    lake: Lake, site: str, horizon: str, at: pd.Timestamp | None = None, known_at: pd.Timestamp | None = None
) -> pd.DataFrame:
    """The rows of the last forecast, or of the last one issued by `at`. Empty without one.

    They are its last revision, or the one that counted at `known_at`: see `as_known`.
    """
    if at is not None and HORIZONS[horizon].is_rolling:
        time = last_issue_by(lake, site, horizon, at)
    elif (part := latest_part(lake, site, horizon, at)) and known_at is None:
        return lake.read(part)
    else:
        time = issued_at(part) if part else None
    return as_known(issued_between(lake, site, horizon, time, time), known_at) if time else pd.DataFrame()


def issued_between(
    lake: Lake, site: str, horizon: str, first: pd.Timestamp, last: pd.Timestamp, table: str = TABLE
) -> pd.DataFrame:
    """Every revision of the issues from `first` to `last`, both included, wherever `compact` has left them."""
    keys, first_key = _issue_keys(lake, site, horizon, table, last), f"{horizon}/{first:{STAMP}}"
    found = [lake.read_parts(Part(table, site, key) for key in keys if key > first_key)]
    if HORIZONS[horizon].is_rolling:  # the months are listed last, so that an issue that is moved meanwhile is found
        months = _month_files(lake, site, horizon, table)
        within = [("issued_at", ">=", first), ("issued_at", "<=", last)]
        wanted = (month for month in months if f"{first:{MONTH}}" <= _month_of(month) <= f"{last:{MONTH}}")
        found += [lake.read(month, filters=within) for month in wanted]
    rows = stack(found)
    return rows.drop_duplicates(ROW, ignore_index=True) if len(rows) else rows


def last_issue_by(lake: Lake, site: str, horizon: str, at: pd.Timestamp, table: str = TABLE) -> pd.Timestamp | None:
    """The last issue time by `at`, among the files and the months."""
    times = [issued_at(Part(table, site, key)) for key in _issue_keys(lake, site, horizon, table, at)[-1:]]
    for month in reversed(_month_files(lake, site, horizon, table)):
        if _month_of(month) <= f"{at:{MONTH}}":
            compacted = lake.read(month, ["issued_at"]).issued_at
            if (compacted <= at).any():
                return max([*times, compacted[compacted <= at].max()])
    return max(times, default=None)


def as_known(issues: pd.DataFrame, at: pd.Timestamp | None) -> pd.DataFrame:
    """Of each of `issues`, the last revision written by `at`, or the very last without a time.

    An issue that was written only later, by a late run or a replay, counts as it first stood. For a portfolio whose
    members were run one by one, that is the first total that had as many of their issues as any.
    """
    if issues.empty:
        return issues
    if (issues.revision == issues.revision.iloc[0]).all():  # no issue has a second
        return issues.reset_index(drop=True)
    revisions = issues.drop_duplicates(["issued_at", "revision"])
    completeness = [name for name in ("plants", "oldest_issued_at") if name in issues]
    order = revisions.sort_values([*completeness, "revision"], ascending=[*(False for _ in completeness), True])
    written = revisions if at is None else revisions[revisions.written_at <= at]
    counts = written.groupby("issued_at").revision.max().combine_first(order.groupby("issued_at").revision.first())
    return issues[issues.revision == issues.issued_at.map(counts)].reset_index(drop=True)


def unseen(lake: Lake, site: str, horizon: str, seen: pd.DataFrame) -> pd.DataFrame:
    """At least all rows that are newer than the `seen` ones. Both have `file`, the key that a row was issued under."""
    keys, since = set(seen.get("file", [])), seen.written_at.max() if len(seen) else None
    found = [lake.read(part).assign(file=part.key) for part in issue_files(lake, site, horizon) if part.key not in keys]
    for month in _month_files(lake, site, horizon):
        if since is None or lake.store.modified(month.path) > (since - CLOCKS_DIFFER).timestamp():
            rows = lake.read(month, filters=[("written_at", ">", since)] if since else None)
            stamps = rows.issued_at.dt.strftime(STAMP) + "-r" + rows.revision.astype(str).str.zfill(4)
            found.append(rows.assign(file=f"{horizon}/" + stamps))
    rows = stack(found)
    return rows.drop_duplicates(ROW) if len(rows) else rows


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
    parts = {name: _first_on_the_clock(lake, site, name, _live_files(lake, site, name)) for name in horizons}
    return {horizon: issued_at(part) for horizon, part in parts.items() if part}


def _live_files(lake: Lake, site: str, horizon: str) -> Iterator[Part]:
    """Those of `issue_files` that no replay wrote, the newest first.

    Mostly the newest is all that is wanted. Once a replay is met, the track record saves reading the many others.
    """
    replays: set[str] | None = None
    for part in reversed(issue_files(lake, site, horizon)):
        if replays and _stamp_of(part) in replays:
            continue
        if was_live(lake.read(part, WRITTEN)).any():
            yield part
        elif replays is None:
            replays = _recorded_replays(lake, site, horizon)


def _recorded_replays(lake: Lake, site: str, horizon: str) -> set[str]:
    """The STAMP of each issue that the track record knows for a replay. It holds a live revision if there is one."""
    record = Part("track_record", site, horizon)
    footer = lake.footer(record)
    if footer is None or not footer.columns.keys() >= set(WRITTEN):
        return set()
    issues = lake.read(record, WRITTEN).drop_duplicates()
    return set(issues.issued_at[~was_live(issues)].dt.strftime(STAMP))


def _first_on_the_clock(lake: Lake, name: str, horizon: str, parts: Iterator[Part]) -> Part | None:
    """The first of `parts`. A forecast that was issued under another `timezone` stays in the archive, but its days
    are not the site's: such an outlook is left out, and such hours of a day ahead come after all others.
    """
    try:
        site = lake.site(name)
    except SiteError:
        return next(parts, None)
    off_the_clock = None
    for part in parts:
        if _keeps_clock(lake, site, horizon, part):
            return part
        off_the_clock = off_the_clock or part
    return None if HORIZONS[horizon].is_daily else off_the_clock


def _keeps_clock(lake: Lake, site: Site, horizon: str, part: Part) -> bool:
    """An outlook starts with a day of the site's calendar, and a day-ahead forecast ends with one."""
    if HORIZONS[horizon].at_midnight:
        return bool(site.utc(site.dates([issued_at(part)]))[0] == issued_at(part))
    footer = None if HORIZONS[horizon].is_rolling else lake.footer(part)
    if footer is None or footer.last is None:
        return True
    last = pd.Timestamp(footer.last)
    return site.dates([last, last + HORIZONS[horizon].step]).is_unique


def add(
    lake: Lake, site: str, forecast: pd.DataFrame, table: str = TABLE, written_at: pd.Timestamp | None = None
) -> None:
    """Archive one issue of one horizon as a new revision, unless its last revision says the same.

    `written_at` is now, unless the rows were first stored elsewhere.
    """
    horizon, at = forecast.horizon.iloc[0], forecast.issued_at.iloc[0]
    earlier = [part for part in issue_files(lake, site, horizon, table) if f"/{at:{STAMP}}-" in str(part.key)]
    compacted = Part(table, site, f"{horizon}/{at:{MONTH}}")
    last = (
        lake.read(earlier[-1]) if earlier else _last_revision(lake.read(compacted, filters=[("issued_at", "==", at)]))
    )
    if len(last) and _same(last.drop(columns=["revision", "written_at"]), forecast):
        return
    revision = int(last.revision.iloc[0]) + 1 if len(last) else 1
    rows = forecast.assign(revision=revision, written_at=written_at or pd.Timestamp.now("UTC"))
    try:
        lake.write(_part(site, horizon, at, revision, table), rows, overwrite=False)
    except FileExistsError:  # another run took this revision
        add(lake, site, forecast, table, written_at)


def compact(lake: Lake, site: str, horizon: str, table: str = TABLE) -> None:
    """Move the issues from before the day before the newest into their months' files. Hold the site's lock.

    A month is replaced at once, and then the files that it has taken in are removed. After a kill between the two,
    their rows stand twice until the next call.
    """
    if not (files := issue_files(lake, site, horizon, table)):
        return
    first_kept = f"{horizon}/{issued_at(files[-1]).floor('D') - DAY:{STAMP}}"
    old = (part for part in files if str(part.key) < first_kept)
    for month, group in groupby(old, lambda part: f"{issued_at(part):{MONTH}}"):
        whole, parts = Part(table, site, f"{horizon}/{month}"), list(group)
        rows = lake.read_parts([whole, *parts]).drop_duplicates(ROW)
        lake.write(whole, rows.sort_values(["issued_at", "revision"], kind="stable"))
        for part in parts:
            lake.remove(part)


def _issue_keys(lake: Lake, site: str, horizon: str, table: str, last: pd.Timestamp | None = None) -> list[str]:
    """The keys of `issue_files`: all, or those of one horizon that were issued by the time `last`."""
    keys = [key for key in lake.part_keys(table, site, horizon) if not _is_month(key)]
    if last is None:
        return keys
    return keys[: bisect(keys, f"{horizon}/{last.tz_convert('UTC'):{STAMP}}-s")]  # a key goes on with `-r`


def _month_files(lake: Lake, site: str, horizon: str, table: str = TABLE) -> list[Part]:
    return [Part(table, site, key) for key in lake.part_keys(table, site, horizon) if _is_month(key)]


def _is_month(key: str) -> bool:
    return "Z-r" not in key


def _stamp_of(part: Part) -> str:
    return str(part.key).split("/")[1].split("-")[0]


def _month_of(part: Part) -> str:
    return str(part.key).rpartition("/")[2]


def _last_revision(issue: pd.DataFrame) -> pd.DataFrame:
    if issue.empty:
        return issue
    return issue[issue.revision == issue.revision.max()].drop_duplicates(ROW).reset_index(drop=True)


def _part(site: str, horizon: str, at: pd.Timestamp, revision: int, table: str = TABLE) -> Part:
    return Part(table, site, f"{horizon}/{at:{STAMP}}-r{revision:04d}")


def _same(old: pd.DataFrame, new: pd.DataFrame) -> bool:
    """Equal but for the rounding that differs between machines."""
    old, new = old.dropna(axis=1, how="all"), new.dropna(axis=1, how="all")  # a month has all of its issues' columns
    if set(old) != set(new) or len(old) != len(new):
        return False
    old = old[list(new)]
    numbers = new.select_dtypes("float").columns
    labels = [rows.drop(columns=numbers).astype(object).where(rows.notna(), None).to_numpy() for rows in (old, new)]
    labels_agree = (labels[0] == labels[1]).all()
    return bool(labels_agree) and np.allclose(old[numbers], new[numbers], rtol=1e-6, atol=1e-9, equal_nan=True)
