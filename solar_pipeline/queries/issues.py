"""The issues of a site or a portfolio that count as of a time, read from the archives."""

from typing import NamedTuple

import pandas as pd

from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import HORIZONS
from solar_pipeline.core.sun import DAY
from solar_pipeline.lake import Lake, stack
from solar_pipeline.operations import archive, portfolios
from solar_pipeline.operations.naming.changes import FINISHED, changes_in, present_name
from solar_pipeline.operations.portfolios import Portfolio
from solar_pipeline.queries.subjects import Subject

LONGEST_REACH = 9 * DAY  # of a day-ahead forecast, whatever the site file said when it was issued
EVER = pd.Timestamp("2200-01-01", tz="UTC")


class AsOf(NamedTuple):
    """Issues count up to the time `issued`, and their revisions up to the time `written`. None is no limit."""

    issued: pd.Timestamp | None = None
    written: pd.Timestamp | None = None


class Span(NamedTuple):
    """Whole days of a clock. The times are in UTC, and the dates have no zone."""

    start: pd.Timestamp
    end: pd.Timestamp
    first_day: pd.Timestamp
    last_day: pd.Timestamp

    @classmethod
    def of(cls, clock: Site, first_day: pd.Timestamp, last_day: pd.Timestamp) -> "Span":
        start, end = clock.utc([first_day, last_day + DAY])
        return cls(start, end, first_day, last_day)

    @property
    def days(self) -> int:
        return (self.last_day - self.first_day).days + 1


def latest(lake: Lake, subject: Subject, horizons: tuple[str, ...], as_of: AsOf) -> pd.DataFrame:
    """The rows of each horizon's last issue. Empty without one."""
    if subject.portfolio:
        return stack(_latest_total(lake, subject.portfolio, horizon, as_of) for horizon in horizons)
    if any(as_of):
        return stack(archive.latest(lake, subject.name, horizon, *as_of) for horizon in horizons)
    return lake.read_parts(filter(None, (archive.latest_part(lake, subject.name, horizon) for horizon in horizons)))


def reaching(lake: Lake, subject: Subject, horizon: str, as_of: AsOf, span: Span) -> pd.DataFrame:
    """The rows of every issue that may be the newest to have a part of `span`."""
    last = min(as_of.issued or EVER, span.end + DAY)  # the day is for a site on another clock
    if HORIZONS[horizon].is_daily:  # its reach never changes, so each issue hides all earlier ones
        first = min(last, span.start) - 2 * DAY
        first = archive.last_issue_by(lake, subject.name, horizon, first, _table(subject)) or first
    else:
        first = span.start - (DAY if HORIZONS[horizon].is_rolling else LONGEST_REACH)
    if subject.portfolio is None:
        return archive.as_known(archive.issued_between(lake, subject.name, horizon, first, last), as_of.written)

    rows = _archived_totals(lake, subject.portfolio, horizon, first, last, as_of.written)
    newest = _latest_total(lake, subject.portfolio, horizon, as_of)
    if len(rows) and len(newest):
        rows = rows[rows.issued_at < newest.issued_at.iloc[0]]
    return stack([rows, newest])


def _table(subject: Subject) -> str:
    return archive.TOTALS if subject.portfolio else archive.TABLE


def _latest_total(lake: Lake, portfolio: Portfolio, horizon: str, as_of: AsOf) -> pd.DataFrame:
    """As of a time it is the archived one, unless members had issued since and no run had summed those issues.

    They are then summed here. But a plant that has joined or left since does not change a total of the past.
    """
    if as_of.issued is None:
        rows = portfolios.latest_total(lake, portfolio, horizon)
        return portfolios.with_members(portfolio, rows) if len(rows) else rows

    time = archive.last_issue_by(lake, portfolio.name, horizon, as_of.issued, archive.TOTALS)
    kept = _archived_totals(lake, portfolio, horizon, time or as_of.issued - DAY, as_of.issued, as_of.written)
    issued = (archive.last_issue_by(lake, site.name, horizon, as_of.issued) for site in portfolio.sites)
    if len(kept) and all(own is None or own <= kept.issued_at[0] for own in issued):
        return kept
    if (summed := portfolios.current_total(lake, portfolio, horizon, *as_of)).empty:
        return kept
    summed = portfolios.with_members(portfolio, summed)
    if kept.empty or kept.valid_until.max() <= as_of.issued:
        return summed
    is_past = archive.last_issue_by(lake, portfolio.name, horizon, EVER, archive.TOTALS) != time
    has_other_members = _all_members_now(lake, kept) != _all_members(summed)
    return kept if summed.issued_at[0] <= kept.issued_at[0] or (is_past and has_other_members) else summed


def _all_members(total: pd.DataFrame) -> set[str]:
    return {*total.members[0].split(), *total.missing[0].split()}


def _all_members_now(lake: Lake, kept: pd.DataFrame) -> set[str | None]:
    """Of an archived total, by the names that they have now."""
    changes = changes_in(lake, FINISHED)
    return {present_name(changes, name, kept.written_at[0]) for name in _all_members(kept)}


def _archived_totals(
    lake: Lake,
    portfolio: Portfolio,
    horizon: str,
    first: pd.Timestamp,
    last: pd.Timestamp,
    written: pd.Timestamp | None,
) -> pd.DataFrame:
    """Those issued from `first` to `last`, as they stood when what was `written` by a time was known."""
    rows = portfolios.unarchived_total(lake, portfolio, horizon)
    if len(rows):
        return rows[rows.issued_at.between(first, last)]
    return archive.as_known(archive.issued_between(lake, portfolio.name, horizon, first, last, archive.TOTALS), written)
