"""Portfolios: the total of the plants that name one in their site files, from the latest forecasts of each."""

import re
from dataclasses import dataclass

import pandas as pd

from solar_pipeline.core.errors import SiteError
from solar_pipeline.core.settings import suggestion
from solar_pipeline.core.sites import NAME, Site
from solar_pipeline.core.specification import HORIZONS
from solar_pipeline.lake import Lake, Part, stack
from solar_pipeline.operations import archive
from solar_pipeline.reports import words

OVERDUE = pd.Timedelta(hours=25)  # behind the newest member. Plants issue daily, and a day can have 25 hours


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


def current_total(lake: Lake, portfolio: Portfolio, horizon: str) -> pd.DataFrame:
    """Every row sums the same plants. `missing` names the members that none of them holds."""
    from solar_pipeline.forecasting.portfolio.total import Member, total

    forecasts = _current_forecasts(lake, portfolio, horizon)
    sites = [site for site in portfolio.sites if site.name in forecasts]
    members = [Member(site, forecasts[site.name], _verified(lake, site, forecasts[site.name])) for site in sites]
    rows = total(members) if members else pd.DataFrame()
    if len(rows):
        rows.insert(rows.columns.get_loc("total"), "horizon", horizon)
        rows.insert(
            rows.columns.get_loc("plants") + 1, "missing", " ".join(sorted({*portfolio.members} - {*forecasts}))
        )
    return rows


def _current_forecasts(lake: Lake, portfolio: Portfolio, horizon: str) -> dict[str, pd.DataFrame]:
    """Of the plants that are not overdue: the latest, or for an outlook those of the last day that all have begun."""
    target = next(name for name in HORIZONS[horizon].targets if name in words.PLANT)

    def issued(site: Site, by: pd.Timestamp | None = None) -> pd.DataFrame:
        rows = archive.latest(lake, site.name, horizon, by)
        return rows[rows.target == target] if len(rows) else rows

    found = [(site, rows) for site in portfolio.sites if len(rows := issued(site))]
    newest = max((rows.issued_at.iloc[0] for _, rows in found), default=None)
    found = [(site, rows) for site, rows in found if newest - rows.issued_at.iloc[0] <= OVERDUE]
    if found and HORIZONS[horizon].is_daily:
        day = min(site.dates(rows.issued_at)[0] for site, rows in found)
        earlier = [(site, issued(site, site.utc([day])[0])) for site, _ in found]
        if all(len(rows) and site.dates(rows.issued_at)[0] == day for site, rows in earlier):
            found = earlier
    return {site.name: rows for site, rows in found}


def _verified(lake: Lake, site: Site, forecast: pd.DataFrame) -> pd.DataFrame:
    """The issuing model's backtest, and then the track record."""
    issue = forecast.iloc[0]
    parts = (
        Part("backtests", site.name, f"{issue.horizon}/{issue.model}"),
        Part("track_record", site.name, issue.horizon),
    )
    return stack(rows[rows.target == issue.target] for rows in map(lake.read, parts) if len(rows))
