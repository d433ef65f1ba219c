"""What differs between forecasts, as data: the step, the reach, the issue times and the targets."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from solar_pipeline.core.errors import SiteError
from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import DAY, HOUR

QUARTER_HOUR = HOUR / 4


@dataclass(frozen=True)
class Specification:
    """One kind of forecast. Days are those of the site's calendar, without a zone; times are in UTC.

    A site's file may set the step and the reach, so read `step`, `reach`, `days` and `every` from `for_site`. The
    methods that take a site do so themselves.
    """

    task: str  # whose table and models make it: a block of the site file, and a choice of `--task`
    title: str  # as a report names it
    step: pd.Timedelta  # the length of one interval
    targets: tuple[str, ...]  # the lake's columns that it may predict
    reach: pd.DateOffset  # from the midnight that begins the issue's day, to the end of the last interval
    first_day: int = 0  # days after the issue's own, from which intervals are learned from and scored
    at_midnight: bool = True  # or else at the site's `day_ahead.issue_time`, and on request at any other time
    issue_days: str = "D"  # a pandas frequency
    backtest_days: str = "D"  # the same, for the issues that a backtest replays
    totals: tuple[int, ...] = ()  # spans, in days from the issue, whose sums are forecast too
    span: str = ""  # its reach, as a report says it
    follows_site: bool = True  # whether the task's block of the site file sets its fields

    def for_site(self, site: Site) -> Self:
        """With the step and the reach that the site's file gives it."""
        return replace(self, **getattr(site, self.task).specified) if self.follows_site else self

    @property
    def days(self) -> int:
        """The most days that a forecast touches, its own included."""
        new_year = pd.Timestamp("2001-01-01")
        return (new_year + self.reach - new_year).days

    @property
    def later_days(self) -> int:
        """The days that a daily issue reaches beyond its `first_day`, and that later issues will forecast again."""
        return max(self.days - self.first_day - 1, 0) if self.issue_days == "D" else 0

    @property
    def is_rolling(self) -> bool:
        """Whether it is issued again through the day, from a model that is fitted once."""
        return isinstance(self, Rolling)

    @property
    def is_daily(self) -> bool:
        return self.step == DAY

    def issue_times(self, site: Site, days: pd.DatetimeIndex) -> pd.DatetimeIndex:
        """The regular issue time on each of `days`."""
        return site.utc(days if self.at_midnight else days + site.day_ahead.after_midnight)

    def last_issue(self, site: Site, at: pd.Timestamp) -> pd.Timestamp:
        """The last regular issue time by `at`."""
        times = self.issue_times(site, pd.date_range(end=site.dates([at])[0], periods=2, freq=self.issue_days))
        return times[times <= at][-1]

    def next_issue(self, site: Site, at: pd.Timestamp) -> pd.Timestamp:
        """The first regular issue time after `at`."""
        times = self.issue_times(site, pd.date_range(site.dates([at])[0], periods=2, freq=self.issue_days))
        return times[times > at][0]

    def last_night(self, site: Site, at: pd.Timestamp) -> pd.Timestamp:
        """When the last daily fit by `at` was due."""
        return self.last_fit(site, self.last_issue(site, at))

    def next_night(self, site: Site, at: pd.Timestamp) -> pd.Timestamp:
        """When the first daily fit after `at` is due. An hour is added for the longest day of the clock."""
        return self.last_night(site, self.last_night(site, at) + DAY + HOUR)

    def issue_as_of(self, site: Site, at: pd.Timestamp) -> pd.Timestamp:
        """The issue time of a forecast that is asked for at `at`: that time, or else the midnight before it."""
        return self.last_issue(site, at) if self.at_midnight else at

    def last_fit(self, site: Site, issued_at: pd.Timestamp) -> pd.Timestamp:
        """The cut-off of the model that makes the forecast of `issued_at`: each has a fit of its own."""
        return issued_at

    def issues_covering(self, site: Site, days: pd.DatetimeIndex) -> pd.DatetimeIndex:
        """The regular issues that are the last to forecast each of the ascending `days`."""
        due = days - self.first_day * DAY
        regular = (
            pd.date_range(due[0] - self.for_site(site).days * DAY, due[-1], freq=self.issue_days) if len(due) else due
        )
        return self.issue_times(site, regular[regular.searchsorted(due, side="right") - 1].unique())

    def backtest_issues(self, site: Site, first: pd.Timestamp, last: pd.Timestamp) -> pd.DatetimeIndex:
        """The issues whose scored spans lie within the days from `first` to `last`. There is at least one."""
        start = first - self.first_day * DAY
        end = max(start, last + DAY - self.for_site(site).reach)
        return self.issue_times(site, pd.date_range(start, end, freq=self.backtest_days))

    def sampled_issues(self, site: Site, first: pd.Timestamp, last: pd.Timestamp) -> pd.DatetimeIndex:
        """The issues that the standing backtest and the hindcasts replay."""
        return self.backtest_issues(site, first, last)

    def scored_span(self, site: Site, issues: pd.DatetimeIndex) -> tuple[pd.DatetimeIndex, pd.DatetimeIndex]:
        """For each of `issues`, when its `first_day` begins and when its last interval ends."""
        days = site.dates(issues)
        return site.utc(days + self.first_day * DAY), site.utc(days + self.for_site(site).reach)

    def cut(self, forecasts: pd.DataFrame) -> pd.DataFrame:
        """Of a longer forecast by the same task, the intervals within this one's reach, and its own total."""
        if not self.totals:
            return forecasts
        days = ((forecasts.valid_until - forecasts.issued_at) / DAY).round()
        return forecasts[(days == self.days) | ((days < self.days) & ~forecasts.total)].reset_index(drop=True)


@dataclass(frozen=True)
class Rolling(Specification):
    """A forecast that is issued again through the day. Its `reach` counts from the issue, and all of it is scored."""

    every: pd.Timedelta = HOUR  # from midnight of the site's clock

    def issue_times(self, site: Site, days: pd.DatetimeIndex) -> pd.DatetimeIndex:
        """Every regular issue time on the ascending `days`. When the clocks go back, those that repeat count twice."""
        if days.empty:
            return site.utc(days)
        times = pd.date_range(*site.utc([days[0], days[-1] + DAY]), freq=QUARTER_HOUR, inclusive="left", unit="us")
        dates = site.dates(times)
        return times[dates.isin(days) & ((site.local(times) - dates) % self.for_site(site).every == pd.Timedelta(0))]

    def issue_as_of(self, site: Site, at: pd.Timestamp) -> pd.Timestamp:
        """The start of the interval that holds `at`."""
        return at.floor(self.step)

    def last_fit(self, site: Site, issued_at: pd.Timestamp) -> pd.Timestamp:
        """The midnight before: a day's issues share a fit."""
        return site.utc(site.dates([issued_at]))[0]

    def backtest_issues(self, site: Site, first: pd.Timestamp, last: pd.Timestamp) -> pd.DatetimeIndex:
        return self.issue_times(site, pd.date_range(first, last, freq=self.backtest_days))

    def sampled_issues(self, site: Site, first: pd.Timestamp, last: pd.Timestamp) -> pd.DatetimeIndex:
        """Those of every third hour of the clock, whichever the site issues: the others would say nearly the same."""
        return replace(self, follows_site=False, every=3 * HOUR).backtest_issues(site, first, last)

    def scored_span(self, site: Site, issues: pd.DatetimeIndex) -> tuple[pd.DatetimeIndex, pd.DatetimeIndex]:
        return issues, issues + self.for_site(site).reach


INTRADAY = Rolling(
    task="intraday",
    title="intraday forecast",
    step=QUARTER_HOUR,
    targets=("ac_power", "ghi"),
    reach=pd.offsets.Hour(6),
    at_midnight=False,
    span="next hours",
)
DAY_AHEAD = Specification(
    task="day_ahead",
    title="day-ahead forecast",
    step=HOUR,
    targets=("ac_power", "ghi"),
    reach=pd.offsets.Day(2),
    first_day=1,
    at_midnight=False,
    span="day ahead",
)
# As GEFCom2014 asked: a whole month of hours, issued on its first day.
MONTH_AHEAD = replace(
    DAY_AHEAD,
    title="month-ahead forecast",
    span="month ahead",
    reach=pd.offsets.MonthBegin(),
    first_day=0,
    issue_days="MS",
    backtest_days="MS",
    follows_site=False,
)
OUTLOOK = Specification(
    task="outlook",
    title="outlook",
    step=DAY,
    targets=("insolation", "energy"),
    reach=pd.offsets.Day(28),
    backtest_days="7D",
    totals=(7, 14, 21, 28),
)
ESTIMATE = Specification(
    task="estimate",
    title="estimate",
    step=HOUR,
    targets=("ac_power", "energy", "ghi", "insolation"),
    reach=pd.offsets.Day(1),
)

#: What is issued and archived, by name. The outlooks are cut from one forecast, so they agree on every day.
HORIZONS = {"day_ahead": DAY_AHEAD} | {
    f"{days}d": replace(
        OUTLOOK, title=f"{days}-day outlook", span=f"{days} days", reach=pd.offsets.Day(days), totals=(days,)
    )
    for days in OUTLOOK.totals
}
HORIZONS["intraday"] = INTRADAY
#: By task, the names of its shortest and of its longest horizon.
LONGEST = {horizon.task: name for name, horizon in HORIZONS.items()}
SHORTEST = {task: next(name for name in HORIZONS if HORIZONS[name].task == task) for task in LONGEST}


def checked_horizons(names: Iterable[str] | None) -> tuple[str, ...]:
    """`names` in their usual order, or all horizons when there are none."""
    wanted = {name.lower() for name in names or HORIZONS}
    if unknown := wanted - set(HORIZONS):
        raise SiteError(f"There is no horizon {min(unknown)!r}; choose from {', '.join(HORIZONS)}")
    return tuple(name for name in HORIZONS if name in wanted)


def site_horizons(site: Site) -> tuple[str, ...]:
    """The horizons that a site issues: `intraday` only if its file has that block."""
    return tuple(name for name, horizon in HORIZONS.items() if horizon is not INTRADAY or site.issues_intraday)
