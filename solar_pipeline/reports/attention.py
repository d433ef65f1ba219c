"""A site's problems and their words, which the terminal, `status`, the report and the fleet page all use."""

import re
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import pandas as pd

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
WEAK_BASES = {
    "older weather forecast": "rests on an older weather forecast, as the latest did not arrive",
    "physics": "rests on the sun's path alone, as there are too few recent {readings} to go on",
}


class Problem(NamedTuple):
    """An `error` needs action now. `check` names what found the problem, and `subject` tells it from that check's
    others. Both stay the same while its words change.
    """

    severity: Severity
    check: str
    message: str
    subject: str = ""


def by_urgency(problems: Iterable[Problem]) -> list[Problem]:
    return sorted(dict.fromkeys(problems), key=lambda problem: SEVERITIES.index(problem.severity))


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
    for horizon, rows in forecasts.groupby("horizon", sort=False):
        issued, end = rows.issued_at.max(), rows.valid_until.max()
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
        message = f"{words.count(more, 'more file')} could not be read. The report lists them."
        problems.append(Problem("error", "readable", message, "more files"))
    return problems


def recent_findings(site: Site, findings: pd.DataFrame, at: pd.Timestamp) -> list[Problem]:
    """Findings that `needs_action` marks, as errors, and others that reach into the 30 days before `at`, as warnings.

    Their lists of dates are cut down to the last.
    """
    problems = []
    for row in findings.itertuples():
        if row.severity != "info" and row.first <= at and (row.needs_action or row.last >= at - RECENT):
            message = re.sub(r": \d{4}-\d\d-\d\d.*", f", until {words.day(row.last, site)}.", row.message)
            text = finding_text(row.column, f"{message} {row.advice}" if row.needs_action else message)
            problems.append(Problem("error" if row.needs_action else "warning", row.check, text, str(row.column)))
    return problems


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


def ranked_findings(findings: pd.DataFrame) -> list[dict[str, Any]]:
    """Every quality finding, the gravest first and then the latest."""
    rows = findings.sort_values("last", ascending=False).to_dict("records") if len(findings) else []
    rows.sort(key=lambda row: SEVERITIES.index(row["severity"]))
    return [row | {"text": finding_text(row["column"], row["message"])} for row in rows]
