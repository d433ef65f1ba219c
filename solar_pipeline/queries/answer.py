"""The answer to a query for forecasts."""

from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from solar_pipeline.core.errors import DataError, QueryError
from solar_pipeline.core.schema import TOTAL_OF
from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import HORIZONS
from solar_pipeline.core.sun import DAY
from solar_pipeline.lake import Lake, stack
from solar_pipeline.operations import portfolios, timing
from solar_pipeline.operations.portfolios import Portfolio
from solar_pipeline.queries import caveats, issues, layout, subjects, sums, timeline
from solar_pipeline.queries.issues import AsOf, Span
from solar_pipeline.queries.metered import metered
from solar_pipeline.queries.query import STEPS, Query
from solar_pipeline.queries.subjects import Subject
from solar_pipeline.reports.words import PLANT


@dataclass(frozen=True)
class Answer:
    """`rows` have times with a zone: UTC, or the site's where `local` was asked. `warnings` are sentences."""

    rows: pd.DataFrame
    warnings: list[str]
    local: bool = False

    def text(self, kind: Literal["csv", "json"]) -> str:
        return layout.as_text(self.rows, kind, with_offset=self.local)


def forecasts(lake: Lake, query: Query, most_days: int | None = None) -> Answer:
    """The forecasts of the query's sites and portfolios. Several plants come with their total, unless a portfolio is
    named. Days and times go by the clock of the first name.

    Raises `SiteError` for a name that the lake does not have, `DataError` for one without such a forecast, and
    `QueryError` for a column that there is not, or for a period that has over `most_days`, counted for each name
    and for each plant that has to be summed.
    """
    named = [subjects.named(lake, name, query.portfolio) for name in query.names]
    reading = _Reading.of(lake, query, named[0].clock, most_days)
    if most_days and reading.span and (days := reading.span.days * len(named)) > most_days:
        raise QueryError(f"That is {days} days, counted for each name. Ask for {most_days} at most at a time.")
    issued = {subject: reading.issued(subject) for subject in named}
    step = reading.step(list(issued.values()))
    found = {subject: reading.shaped(subject, rows, step) for subject, rows in issued.items()}
    for subject, rows in found.items():
        if rows.empty:
            raise reading.nothing_for(subject, step)
    if len(named) > 1 and not any(subject.portfolio for subject in named):
        found |= reading.total(found, step)
    if query.actuals:
        found = {subject: rows.assign(metered=metered(lake, subject, rows)) for subject, rows in found.items()}

    warnings = [
        sentence
        for subject, rows in found.items()
        for sentence in caveats.about(subject.name, rows, reading.as_of, reading.span, reading.at)
    ]
    if query.has_period or query.as_of or query.local:
        warnings += caveats.other_clocks(reading.clock, [site for subject in named for site in subject.sites])
    rows = layout.laid_out({subject.name: rows for subject, rows in found.items()}, query, reading.clock)
    return Answer(rows, warnings, query.local)


@dataclass(frozen=True)
class _Reading:
    """A query whose days and times have been placed on a `clock`. `at` is the present, or else `as_of`."""

    lake: Lake
    query: Query
    clock: Site
    at: pd.Timestamp
    as_of: AsOf
    span: Span | None
    most_days: int | None

    @classmethod
    def of(cls, lake: Lake, query: Query, clock: Site, most_days: int | None) -> "_Reading":
        time = timing.parse_time(query.as_of, clock) if query.as_of else None
        days = query.days(clock, time or timing.now())
        span = days and Span.of(clock, *days)
        at = min(filter(None, [time, timing.now()]))
        return cls(lake, query, clock, at, AsOf(time, None if query.revised else time), span, most_days)

    def issued(self, subject: Subject) -> pd.DataFrame:
        """The rows of the issues that the answer may draw on, of the targets that it gives."""
        lake, query, horizons = self.lake, self.query, self.query.horizon or subject.horizons
        if query.is_timeline and not self._is_daily:
            horizons = tuple(name for name in horizons if not HORIZONS[name].is_daily)
        elif query.is_timeline:
            horizons = tuple(name for name in horizons if not HORIZONS[name].is_rolling)
        if self.span:
            rows = stack(issues.reaching(lake, subject, name, self.as_of, self.span) for name in horizons)
        else:
            rows = issues.latest(lake, subject, horizons, self.as_of)
        target = query.target
        if len(rows) and target is None and (query.has_period or query.wide):
            target = "ac_power" if rows.target.isin(PLANT).any() else "ghi"
        return rows[rows.target.isin([target, TOTAL_OF[target]])] if len(rows) and target else rows

    def step(self, issued: list[pd.DataFrame]) -> pd.Timedelta | None:
        """Of the timeline, if one is asked for. By default it is the longest that the day ahead was last issued at."""
        if not self.query.is_timeline:
            return None
        if self.query.step or self._is_daily:
            return STEPS[self.query.step or "1d"]
        return max((_last_step(rows) for rows in issued if len(rows)), default=self.clock.day_ahead.specified["step"])

    def shaped(self, subject: Subject, issued: pd.DataFrame, step: pd.Timedelta | None) -> pd.DataFrame:
        """The rows to give, of those `issued`."""
        if issued.empty:
            rows = issued
        elif step is None:  # the days' totals of a forecast of hours are for the step of a day
            rows = issued[~issued.total | issued.horizon.map(lambda name: HORIZONS[name].is_daily)]
        elif step == DAY:
            rows = timeline.days(subject, issued, self.span)
        else:
            rows = timeline.intervals(self.lake, subject, issued, self.span, step, self.clock)
        if subject.portfolio and self.span and self.query.target != "ghi":
            rows = stack([self._before_its_totals(subject, issued, rows, step), rows])
        return rows.reset_index(drop=True)

    def total(self, found: dict[Subject, pd.DataFrame], step: pd.Timedelta | None) -> dict[Subject, pd.DataFrame]:
        """Of the plants among the sites `found`, if there are several."""
        plants = [(subject.clock, rows) for subject, rows in found.items() if rows.target.isin(PLANT).any()]
        if len(plants) < 2:
            return {}
        name = "total"
        while name in self.query.names:
            name += "_"
        group = Portfolio(name, tuple(site for site, _ in plants), ())
        if step is None:
            horizons = dict.fromkeys(name for _, rows in plants for name in rows.horizon.unique())
            totals = (portfolios.current_total(self.lake, group, horizon, *self.as_of) for horizon in horizons)
            issued = stack(portfolios.with_members(group, rows) for rows in totals if len(rows))
            rows = self.shaped(Subject.of_portfolio(group), issued, step)
        else:
            rows = sums.total_of(self.lake, plants)
        return {Subject.of_portfolio(group): rows} if len(rows) else {}

    def nothing_for(self, subject: Subject, step: pd.Timedelta | None) -> DataError:
        if not self.span and not self.as_of.issued:
            sites = subject.portfolio.members if subject.portfolio else [subject.name]
            return DataError(f"{subject.name} has no such forecast yet. Run `solar-pipeline run {' '.join(sites)}`.")
        days = " to ".join(dict.fromkeys(f"{day:%Y-%m-%d}" for day in self.span[2:])) if self.span else ""
        as_of = f" that was issued by {self.as_of.issued:%Y-%m-%d %H:%M} UTC" if self.as_of.issued else ""
        hint = " An outlook may have it, at the step 1d." if days and step != DAY else ""
        return DataError(f"{subject.name} has no such forecast{days and ' for '}{days}{as_of}.{hint}")

    @property
    def _is_daily(self) -> bool:
        """Whether a timeline is one of days."""
        horizons = self.query.horizon
        return self.query.step == "1d" or (bool(horizons) and all(HORIZONS[name].is_daily for name in horizons))

    def _before_its_totals(
        self, subject: Subject, issued: pd.DataFrame, rows: pd.DataFrame, step: pd.Timedelta | None
    ) -> pd.DataFrame:
        """The sum of a portfolio's present members, for the times before the first of the totals `issued`."""
        first = rows.valid_at.min() if len(rows) else issued.issued_at.min() if len(issued) else issues.EVER
        if self.span is None or first <= self.span.start:
            return pd.DataFrame()
        span = Span.of(self.clock, self.span.first_day, min(self.span.last_day, self.clock.dates([first])[0]))
        members, before = [Subject.of_site(site) for site in subject.sites], replace(self, span=span)
        if self.most_days and span.days > (allowed := max(1, self.most_days // len(members))):
            raise QueryError(
                f"{subject.name} has no archived total for the first {span.days} days, so its {len(members)} plants "
                f"would be summed now. Ask for {allowed} of those days at a time."
            )
        timelines = [(one.clock, before.shaped(one, before.issued(one), step)) for one in members]
        earlier = sums.total_of(self.lake, timelines)
        if earlier.empty or subject.portfolio is None:
            return earlier
        missing = sorted({*earlier.missing[0].split(), *subject.portfolio.broken})
        return earlier[earlier.valid_at < first].assign(missing=" ".join(missing))


def _last_step(issued: pd.DataFrame) -> pd.Timedelta:
    """Of the newest day-ahead forecast among `issued`, or else of the newest intraday one."""
    rows = issued.loc[~issued.total, ["horizon", "issued_at", "valid_at", "valid_until"]]
    days_ahead = rows[~timeline.is_rolling(rows)]
    newest = (days_ahead if len(days_ahead) else rows).sort_values("issued_at").iloc[-1]
    return newest.valid_until - newest.valid_at
