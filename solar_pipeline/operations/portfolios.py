"""Portfolios: the total of the plants that name one in their site files, from the latest forecasts of each."""

import re
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from solar_pipeline.core.errors import LakeError, SiteError
from solar_pipeline.core.settings import NAME, suggestion
from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import HORIZONS, Rolling
from solar_pipeline.core.sun import DAY, HOUR
from solar_pipeline.forecasting.day_figures import ADOPTED, agreeing
from solar_pipeline.lake import Lake, Part, fingerprint, stack
from solar_pipeline.lake.cache import cached
from solar_pipeline.lake.fingerprints import NUMERICS, library_version
from solar_pipeline.operations import archive
from solar_pipeline.operations.naming.changes import UNFINISHED, changes_in
from solar_pipeline.reports import words

CURRENT = "portfolio_forecasts"
VERSION = 3  # of the stage of that name
INPUTS = ("forecasts", "backtests", "track_record")


@dataclass(frozen=True)
class Portfolio:
    """`broken` are the sites that mention the portfolio in a site file that cannot be read."""

    name: str
    sites: tuple[Site, ...]
    broken: tuple[str, ...]

    @property
    def members(self) -> list[str]:
        return sorted([*(site.name for site in self.sites), *self.broken])


def portfolios(lake: Lake) -> dict[str, Portfolio]:
    groups: dict[str, list[Site]] = {}
    mentions = {}
    for name in lake.site_names():
        try:
            site = lake.site(name)
        except SiteError:
            with suppress(OSError):  # then nothing says which portfolios it is in
                mentions[name] = re.findall(NAME, lake.store.get(f"sites/{name}.yaml").decode(errors="replace"))
        else:
            for group in set(site.portfolios):
                groups.setdefault(group, []).append(site)
    return {
        group: Portfolio(group, tuple(sites), tuple(name for name in mentions if group in mentions[name]))
        for group, sites in sorted(groups.items())
    }


def require_whole(lake: Lake, name: str) -> None:
    """Raises during a `rename` or `remove` that touches the portfolio, whose total would then lack a plant."""
    for change in changes_in(lake, UNFINISHED):
        if name in change.portfolios:
            raise LakeError(f"{name} cannot be summed now. {change.unfinished}")


def named(lake: Lake, name: str) -> Portfolio:
    require_whole(lake, name)
    known = portfolios(lake)
    if name not in known:
        hint = suggestion(name, known) if known else f"add `portfolios: [{name}]` to its plants' site files"
        raise SiteError(f"No portfolio {name!r}; {hint}")
    return known[name]


def store_total(lake: Lake, portfolio: Portfolio, horizon: str) -> None:
    """Bring the current total up to date. Each is archived before it is shown as current. Hold the portfolio's lock."""
    name = portfolio.name

    def build() -> pd.DataFrame:
        if len(earlier := unarchived_total(lake, portfolio, horizon)):
            rows = earlier.drop(columns=["revision", "written_at"])
            archive.add(lake, name, rows, archive.TOTALS, earlier.written_at[0])
        if len(rows := current_total(lake, portfolio, horizon)):
            archive.add(lake, name, with_members(portfolio, rows), archive.TOTALS)
        if HORIZONS[horizon].is_rolling:
            archive.compact(lake, name, horizon, archive.TOTALS)
        return rows

    lake.refresh([Part(CURRENT, name, horizon)], _inputs(lake, portfolio, horizon), build)


def latest_total(lake: Lake, portfolio: Portfolio, horizon: str) -> pd.DataFrame:
    """What `store_total` would leave as the current total. Nothing is written."""
    part = Part(CURRENT, portfolio.name, horizon)
    is_current = lake.is_current(part, _inputs(lake, portfolio, horizon))
    return lake.read(part) if is_current else current_total(lake, portfolio, horizon)


def unarchived_total(lake: Lake, portfolio: Portfolio, horizon: str) -> pd.DataFrame:
    """The stored total of a release that kept no archive of them, as the archive would hold it. Mostly empty."""
    part = Part(CURRENT, portfolio.name, horizon)
    if not lake.footer(part) or lake.parts(archive.TOTALS, portfolio.name, horizon):
        return pd.DataFrame()
    written_at = pd.Timestamp(lake.store.modified(part.path), unit="s", tz="UTC").floor("us").as_unit("us")
    return with_members(portfolio, lake.read(part)).assign(revision=1, written_at=written_at)


def with_members(portfolio: Portfolio, total: pd.DataFrame) -> pd.DataFrame:
    """One `total` with the `members` that it sums. They are blank if the portfolio has since gained or lost some."""
    summed = [name for name in portfolio.members if name not in total.missing.iloc[0].split()]
    return total.assign(members=" ".join(summed) if len(summed) == total.plants.iloc[0] else "")


def _inputs(lake: Lake, portfolio: Portfolio, horizon: str) -> str:
    libraries = [library_version(name) for name in (*NUMERICS, "scipy")]
    read = [lake.digests(table, site.name, horizon) for site in portfolio.sites for table in INPUTS]
    return fingerprint(VERSION, libraries, portfolio.members, portfolio.sites, read)


def current_total(
    lake: Lake,
    portfolio: Portfolio,
    horizon: str,
    by: pd.Timestamp | None = None,
    known_at: pd.Timestamp | None = None,
) -> pd.DataFrame:
    """Of the latest forecasts, or the last issued `by` a time, in the revisions `known_at` one. Every row sums the same
    plants.

    `missing` names the members that none of them holds. An outlook agrees with a day-ahead total issued with it.
    """
    from solar_pipeline.forecasting.portfolio.total import Member, total

    forecasts = _current_forecasts(lake, portfolio, horizon, by, known_at)
    sites = [site for site in portfolio.sites if site.name in forecasts]
    members = [
        Member(site, rows, past_errors(lake, site, horizon, rows.model.iloc[0], rows.target.iloc[0]))
        for site, rows in zip(sites, forecasts.values(), strict=True)
    ]
    rows = total(members) if members else pd.DataFrame()
    if rows.empty:
        return rows
    rows.insert(rows.columns.get_loc("total"), "horizon", horizon)
    rows.insert(rows.columns.get_loc("plants") + 1, "missing", " ".join(sorted({*portfolio.members} - {*forecasts})))
    if not all(ADOPTED in set(own.get("basis", ())) for own in forecasts.values()):
        return rows
    days_ahead = (name for name in HORIZONS if HORIZONS[name].first_day)
    finer = (current_total(lake, portfolio, name, rows.issued_at[0], known_at) for name in days_ahead)
    return agreeing(rows, *(own for own in finer if len(own) and own.missing[0] == rows.missing[0]))


def _current_forecasts(
    lake: Lake, portfolio: Portfolio, horizon: str, by: pd.Timestamp | None, known_at: pd.Timestamp | None
) -> dict[str, pd.DataFrame]:
    """Of the plants that are not overdue: the latest, or for an outlook those of the last day that all have begun."""

    def issued(site: Site, by: pd.Timestamp | None) -> pd.DataFrame:
        rows = archive.latest(lake, site.name, horizon, by, known_at)
        return rows[rows.target.isin(words.PLANT)] if len(rows) else rows

    found = [(site, rows) for site in portfolio.sites if len(rows := issued(site, by))]
    newest = max((rows.issued_at.iloc[0] for _, rows in found), default=None)
    found = [(site, rows) for site, rows in found if not _is_overdue(site, rows, newest)]
    if found and HORIZONS[horizon].is_daily:
        day = min(site.dates(rows.issued_at)[0] for site, rows in found)
        earlier = [(site, issued(site, site.utc([day])[0])) for site, _ in found]
        if all(len(rows) and site.dates(rows.issued_at)[0] == day for site, rows in earlier):
            found = earlier
    return {site.name: rows for site, rows in found}


def _is_overdue(site: Site, forecast: pd.DataFrame, newest: pd.Timestamp) -> bool:
    """Whether, by the `newest` member's issue, the plant's next was over an hour late, or its forecast had ended."""
    kind = HORIZONS[forecast.horizon.iloc[0]].for_site(site)
    every = kind.every if isinstance(kind, Rolling) else DAY  # the hour also covers a day of 25
    return newest - forecast.issued_at.iloc[0] > every + HOUR or forecast.valid_until.max() <= newest


def past_errors(lake: Lake, site: Site, horizon: str, model: str, target: str) -> pd.DataFrame:
    """`errors_of` the model's backtest, and then the track record. They change once a night, and are read as often."""
    from solar_pipeline.forecasting.portfolio.total import errors_of

    parts = Part("backtests", site.name, f"{horizon}/{model}"), Part("track_record", site.name, horizon)

    def build() -> pd.DataFrame:
        return errors_of(site, stack(rows[rows.target == target] for rows in map(lake.read, parts) if len(rows)))

    inputs = fingerprint(site.timezone, *map(lake.digest, parts))
    return cached((lake.store.location(), site.name, "portfolio errors", horizon, target), inputs, build)
