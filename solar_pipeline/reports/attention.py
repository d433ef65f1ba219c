"""A site's problems and their words, which the terminal, `status`, the report and the fleet page all use."""

import re
from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple

import pandas as pd

from solar_pipeline.core.plurals import counted
from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import HORIZONS, Rolling
from solar_pipeline.core.sun import DAY, HOUR
from solar_pipeline.evaluation.monitoring import RECENT, LastMeasurement, fresh_data
from solar_pipeline.evaluation.track_record import IN_TIME
from solar_pipeline.reports import words
from solar_pipeline.reports.trust import bases_of

Severity = Literal["error", "warning"]
SEVERITIES = ("error", "warning", "info")
FILES_NAMED = 3
_SPAN = r"\d{4}-\d\d-\d\d( to \d{4}-\d\d-\d\d)?"
DATES = rf"(:|, from) {_SPAN}(, {_SPAN})*( and [\d,]+ other periods?)?"  # as a finding's message lists them
LASTING = ("capacity_step", "wrong_capacity")  # these findings hold after the days that showed them
WEAK_BASES = {
    "older weather forecast": "rests on an older weather forecast, as the latest did not arrive",
    "physics": "rests on the sun's path alone, as there are too few recent {readings} to go on",
}


class Problem(NamedTuple):
    """An `error` needs action now. `check` names what found the problem, and `subject` tells it from that check's
    others. Both stay the same while its words change. A fault that `is_over` is told for 30 days after its end.
    """

    severity: Severity
    check: str
    message: str
    subject: str = ""
    is_over: bool = False


def by_urgency(problems: Iterable[Problem]) -> list[Problem]:
    return sorted(dict.fromkeys(problems), key=lambda problem: (SEVERITIES.index(problem.severity), problem.is_over))


def stale_data(last: LastMeasurement, at: pd.Timestamp) -> list[Problem]:
    fresh = fresh_data(last, at)
    return [] if fresh.passed else [Problem("error", "fresh_data", fresh.message)]


def late_issues(issued: dict[str, pd.Timestamp], at: pd.Timestamp, site: Site | None = None) -> dict[str, pd.Timestamp]:
    """Those of the horizons' last issue times that should have been followed by another by `at`."""

    def allowed(horizon: str) -> pd.Timedelta:
        """A rolling forecast may miss two issues, and has an hour at least. Without the site, it has a day."""
        kind = HORIZONS[horizon].for_site(site) if site else None
        return max(3 * kind.every, HOUR) if isinstance(kind, Rolling) else DAY + IN_TIME

    return {horizon: time for horizon, time in issued.items() if at - time > allowed(horizon)}


def overdue_forecasts(site: Site, issued: dict[str, pd.Timestamp], at: pd.Timestamp) -> list[Problem]:
    late = late_issues(issued, at, site)
    if not issued:
        return [Problem("error", "overdue", "No forecast has been issued.")]
    if late == issued:
        return [
            Problem("error", "overdue", f"No forecast has been issued since {words.day(max(late.values()), site)}.")
        ]
    when = {name: (words.moment if HORIZONS[name].is_rolling else words.day)(late[name], site) for name in late}
    return [
        Problem("error", "overdue", f"The {HORIZONS[name].title} was last issued on {when[name]}.", name)
        for name in late
    ]


def expired_forecasts(forecasts: pd.DataFrame, at: pd.Timestamp) -> list[str]:
    """A sentence for each horizon whose rows had ended by `at`, or should have been replaced by a newer issue."""
    sentences = []
    for horizon, rows in forecasts.groupby("horizon", sort=False).indices.items():
        issued, end = forecasts.issued_at.array[rows].max(), forecasts.valid_until.array[rows].max()
        if end <= at or late_issues({horizon: issued}, at):
            why = f"it ended on {end:%Y-%m-%d %H:%M} UTC" if end <= at else "a newer one is overdue"
            sentences.append(f"The {HORIZONS[horizon].title} of {issued:%Y-%m-%d %H:%M} UTC has expired: {why}.")
    return sentences


def failed_checks(health: pd.DataFrame) -> list[Problem]:
    """Freshness changes with time, and is left to `stale_data`."""
    failed = (row for row in health.to_dict("records") if not row["passed"] and row["check"] != "fresh_data")
    return [Problem(row.get("severity", "warning"), row["check"], row["message"]) for row in failed]


def unread_files(files: pd.DataFrame) -> list[Problem]:
    messages = words.unread_files(files)
    problems = [Problem("error", "readable", message, message) for message in messages[:FILES_NAMED]]
    if more := len(messages[FILES_NAMED:]):
        message = f"{counted(more, 'more file')} could not be read. The report lists them."
        problems.append(Problem("error", "readable", message, "more files"))
    return problems


def recent_findings(
    site: Site, findings: pd.DataFrame, at: pd.Timestamp, last_reading: Callable[[Any], pd.Timestamp | None]
) -> list[Problem]:
    """The findings that reach into the 30 days before `at` as warnings, and grave ones that go on as errors.

    A fault goes on if it reaches into the day before the `last_reading` of its column: the night shows no fault.
    """
    problems = []
    for row in findings[(findings.severity != "info") & (findings["first"] <= at)].itertuples():
        is_recent = row.last >= at - RECENT
        end = last_reading(row.column) if is_recent or row.severity == "error" else None
        goes_on = end is not None and row.last > end - DAY and row.check != "gap"
        needs_action = goes_on and row.severity == "error"
        if is_recent or needs_action:
            message = re.sub(f"{DATES}.*", f", {_when(site, row, goes_on)}.", row.message)
            text = finding_text(row.column, f"{message} {row.advice}" if needs_action else message)
            is_over = not goes_on and row.check not in LASTING
            problems.append(Problem("error" if needs_action else "warning", row.check, text, str(row.column), is_over))
    return problems


def _when(site: Site, finding: Any, goes_on: bool) -> str:
    """In place of a finding's list of dates: the start of a spell that goes on, and else its last day."""
    periods = getattr(finding, "periods", None)
    spell = periods.split(", ")[-1][:10] if isinstance(periods, str) else finding.first.tz_convert(site.timezone)
    since, last = words.date(pd.Timestamp(spell)), words.day(finding.last, site)
    return f"since {since} and still going on" if goes_on and since != last else f"last on {last}"


def weak_forecasts(forecasts: dict[str, pd.DataFrame], champions: dict[str, str], has_weather: bool) -> list[Problem]:
    """Forecasts that had less to go on than they should, or that another model issued in the champion's place."""
    problems = []
    for horizon, rows in forecasts.items():
        name = HORIZONS[horizon].task if HORIZONS[horizon].totals else HORIZONS[horizon].title  # outlooks share one
        bases = bases_of(rows)
        readings = "measurements" if HORIZONS[horizon].is_daily else "readings of an hour or less"
        reasons = [why.format(readings=readings) for basis, why in WEAK_BASES.items() if basis in bases]
        if has_weather and "climatology" in bases:
            reasons.insert(0, "rests on climatology: no weather forecast reached that far")
        problems += [Problem("warning", "basis", f"The {name} {why}.", f"{name} {why}") for why in reasons]
        for model in sorted(set(rows.model) - {champions[horizon]}):
            message = f"The {name} comes from {model}, not the champion {champions[horizon]}."
            problems.append(Problem("warning", "stand_in", message, name))
    return problems


def finding_text(column: Any, message: str) -> str:
    """A finding about whole rows, such as a gap, has no column."""
    return message if pd.isna(column) else f"{words.name(column)}: {message}"
