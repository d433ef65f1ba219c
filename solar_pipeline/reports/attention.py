"""What needs someone's attention at a site, the most urgent first."""

import re
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import pandas as pd

from solar_pipeline.evaluation.monitoring import RECENT, fresh_data
from solar_pipeline.evaluation.track_record import IN_TIME
from solar_pipeline.reports import words
from solar_pipeline.reports.trust import bases_of
from solar_pipeline.sites import Site
from solar_pipeline.sun import DAY

SEVERITIES = ("error", "warning", "info")
FILES_NAMED = 3
WEAK_BASES = {
    "older weather forecast": "rests on an older weather forecast, as the latest did not arrive",
    "physics": "rests on the sun's path alone, as there are no recent measurements to go on",
}


class Notice(NamedTuple):
    severity: Literal["error", "warning"]
    text: str


def by_urgency(notices: Iterable[Notice]) -> list[Notice]:
    return sorted(dict.fromkeys(notices), key=lambda notice: SEVERITIES.index(notice.severity))


def overdue(
    site: Site, measured_until: pd.Timestamp | None, issued: dict[str, pd.Timestamp], at: pd.Timestamp
) -> list[Notice]:
    """What should have arrived by `at`: measurements, and a new issue of each horizon. These notices come with time."""
    fresh = fresh_data(measured_until, at)
    notices = [] if fresh.passed else [Notice("warning", fresh.message)]
    late = {horizon: time for horizon, time in issued.items() if at - time > DAY + IN_TIME}
    if not issued:
        notices.append(Notice("error", "No forecast has been issued."))
    elif late == issued:
        notices.append(Notice("error", f"No forecast has been issued since {words.day(max(late.values()), site)}."))
    else:
        notices += [
            Notice("error", f"The {words.horizon_name(horizon)} was last issued on {words.day(time, site)}.")
            for horizon, time in late.items()
        ]
    return notices


def failed_checks(health: pd.DataFrame) -> list[Notice]:
    """Freshness is left to `overdue`."""
    failed = (row for row in health.itertuples() if not row.passed and row.check != "fresh_data")
    return [Notice("warning", row.message) for row in failed]


def unread_files(files: pd.DataFrame) -> list[Notice]:
    unread = files.dropna(subset="error").drop_duplicates("file") if len(files) else files
    errors = [f"{row.file} was not read. {row.error}" for row in unread.itertuples()]
    notices = [Notice("error", error) for error in errors[:FILES_NAMED]]
    if more := len(errors[FILES_NAMED:]):
        notices.append(Notice("error", f"Under Files, see {words.count(more, 'more file')} that could not be read."))
    return notices


def recent_findings(site: Site, findings: pd.DataFrame, at: pd.Timestamp) -> list[Notice]:
    """Findings that reach into the 30 days before `at`, with their lists of dates cut down to the last."""
    notices = []
    for row in findings.itertuples():
        if row.severity != "info" and row.last >= at - RECENT and row.first <= at:
            message = re.sub(r": \d{4}-\d\d-\d\d.*", f", until {words.day(row.last, site)}.", row.message)
            notices.append(Notice(row.severity, finding_text(row.column, message)))
    return notices


def weak_forecasts(forecasts: dict[str, pd.DataFrame], champions: dict[str, str], has_weather: bool) -> list[Notice]:
    """Forecasts that had less to go on than they should, or that another model issued in the champion's place."""
    notices = []
    for horizon, rows in forecasts.items():
        name = words.horizon_name(horizon) if horizon == "day_ahead" else "outlook"
        bases = bases_of(rows)
        if has_weather and "climatology" in bases:
            notices.append(Notice("warning", f"The {name} rests on climatology: no weather forecast reached that far."))
        notices += [Notice("warning", f"The {name} {why}.") for basis, why in WEAK_BASES.items() if basis in bases]
        for model in sorted(set(rows.model) - {champions[horizon]}):
            notices.append(Notice("warning", f"The {name} comes from {model}, not the champion {champions[horizon]}."))
    return notices


def finding_text(column: Any, message: str) -> str:
    """A finding about whole rows, such as a gap, has no column."""
    return message if pd.isna(column) else f"{words.name(column)}: {message}"


def ranked_findings(findings: pd.DataFrame) -> list[dict[str, Any]]:
    """Every quality finding, the gravest first and then the latest."""
    rows = findings.sort_values("last", ascending=False).to_dict("records") if len(findings) else []
    rows.sort(key=lambda row: SEVERITIES.index(row["severity"]))
    return [row | {"text": finding_text(row["column"], row["message"])} for row in rows]
