"""Portfolios: the total of the plants that name one in their site files, from the latest forecasts of each."""

import re
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from solar_pipeline.core.errors import SiteError
from solar_pipeline.core.settings import suggestion
from solar_pipeline.core.sites import NAME, Site
from solar_pipeline.core.specification import HORIZONS, Rolling
from solar_pipeline.core.sun import DAY, HOUR
from solar_pipeline.forecasting.day_figures import ADOPTED, agreeing
from solar_pipeline.lake import Lake, Part, fingerprint, stack
from solar_pipeline.lake.cache import cached
from solar_pipeline.operations import archive
from solar_pipeline.reports import words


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


def named(lake: Lake, name: str) -> Portfolio:
    known = portfolios(lake)
    if name not in known:
        hint = suggestion(name, known) if known else f"add `portfolios: [{name}]` to its plants' site files"
        raise SiteError(f"No portfolio {name!r}; {hint}")
    return known[name]


def current_total(lake: Lake, portfolio: Portfolio, horizon: str, by: pd.Timestamp | None = None) -> pd.DataFrame:
    """Of the latest forecasts, or the last issued `by` a time. Every row sums the same plants.

    `missing` names the members that none of them holds. An outlook agrees with a day-ahead total issued with it.
    """
    from solar_pipeline.forecasting.portfolio.total import Member, total

    forecasts = _current_forecasts(lake, portfolio, horizon, by)
    sites = [site for site in portfolio.sites if site.name in forecasts]
    members = [Member(site, forecasts[site.name], _errors(lake, site, forecasts[site.name])) for site in sites]
    rows = total(members) if members else pd.DataFrame()
    if rows.empty:
        return rows
    rows.insert(rows.columns.get_loc("total"), "horizon", horizon)
    rows.insert(rows.columns.get_loc("plants") + 1, "missing", " ".join(sorted({*portfolio.members} - {*forecasts})))
    if not all(ADOPTED in set(own.get("basis", ())) for own in forecasts.values()):
        return rows
    finer = (current_total(lake, portfolio, name, rows.issued_at[0]) for name in HORIZONS if HORIZONS[name].first_day)
    return agreeing(rows, *(own for own in finer if len(own) and own.missing[0] == rows.missing[0]))


def _current_forecasts(
    lake: Lake, portfolio: Portfolio, horizon: str, by: pd.Timestamp | None
) -> dict[str, pd.DataFrame]:
    """Of the plants that are not overdue: the latest, or for an outlook those of the last day that all have begun."""

    def issued(site: Site, by: pd.Timestamp | None) -> pd.DataFrame:
        rows = archive.latest(lake, site.name, horizon, by)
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


def _errors(lake: Lake, site: Site, forecast: pd.DataFrame) -> pd.DataFrame:
    """Of the issuing model's backtest, and then the track record. They change once a night, and are read as often."""
    from solar_pipeline.forecasting.portfolio.total import errors_of

    issue = forecast.iloc[0]
    parts = (
        Part("backtests", site.name, f"{issue.horizon}/{issue.model}"),
        Part("track_record", site.name, issue.horizon),
    )

    def build() -> pd.DataFrame:
        return errors_of(site, stack(rows[rows.target == issue.target] for rows in map(lake.read, parts) if len(rows)))

    inputs = fingerprint(site.timezone, issue.target, *map(lake.digest, parts))
    return cached((lake.store.location(), site.name, "portfolio errors", issue.horizon), inputs, build)
