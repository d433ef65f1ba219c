"""Findings about a site's files as files: what was not read, and what may not be read as it was meant."""

from itertools import pairwise

import pandas as pd

from solar_pipeline.ingest.devices import contradict
from solar_pipeline.lake import Lake, Part
from solar_pipeline.operations.landing.weather_timing import needed_issue_time, too_late
from solar_pipeline.sites import Site

Finding = dict[str, object]
REPORTED = {"count": 1, "share": 1.0, "action": "reported", "severity": "warning"}
RECENT_PAIRS = 10  # of overlapping files that are compared


def file_findings(lake: Lake, site: Site) -> list[Finding]:
    files = lake.read(Part("landed_files", site.name))
    return [
        *_unreadable(files),
        *_bad_lines(files),
        *_doubts(files),
        *_unsummed(lake, site, files),
        *_late_weather(lake, site),
    ]


def _unreadable(files: pd.DataFrame) -> list[Finding]:
    finding = {
        "check": "readable",
        "count": 1,
        "share": 1 / max(len(files), 1),
        "action": "skipped",
        "severity": "error",
        "advice": "Correct the file or its `sources` entry, or take it out of the landing folder.",
    }
    unread = files.reindex(columns=["file", "error"]).dropna().drop_duplicates().itertuples()
    return [finding | {"message": f"{row.file}: {row.error}"} for row in unread]


def _bad_lines(files: pd.DataFrame) -> list[Finding]:
    finding = {
        "check": "bad_lines",
        "action": "lines skipped",
        "severity": "warning",
        "advice": "Correct or delete those lines in the landing folder, or export the file again.",
    }
    spoilt = files.reindex(columns=["file", "skipped", "bad_lines", "rows", "first", "last"]).dropna()
    return [
        finding
        | {"first": row.first, "last": row.last, "message": f"{row.file}: {row.skipped}"}
        | {"count": row.bad_lines, "share": row.bad_lines / (row.bad_lines + row.rows)}
        for row in spoilt.drop_duplicates(["file", "skipped"]).itertuples()
    ]


def _doubts(files: pd.DataFrame) -> list[Finding]:
    finding = REPORTED | {"check": "issue_times", "advice": "Say when it was issued, under its source's `forecast`."}
    doubted = files.reindex(columns=["file", "doubt", "first", "last"]).dropna().itertuples()
    return [finding | {"first": row.first, "last": row.last, "message": f"{row.file}: {row.doubt}"} for row in doubted]


def _unsummed(lake: Lake, site: Site, files: pd.DataFrame) -> list[Finding]:
    """Files of one source that give other power for the same hours, of which only one counts."""
    settled = [position for position, source in enumerate(site.sources) if source.sum_over]
    files = files.reindex(columns=["file", "source", "table", "part", "first", "last"]).dropna()
    files = files[(files["table"] == "raw_observations") & ~files["source"].isin(settled)]
    neighbours = pairwise(files.sort_values(["source", "first"]).itertuples())
    pairs = [(a, b) for a, b in neighbours if a.source == b.source and b.first < a.last]
    advice = (
        "If each is a device's, set `sum_over: files` for their source; if one corrects the other, `sum_over: none`."
    )
    return [
        REPORTED
        | {"check": "devices", "column": "ac_power", "first": b.first, "last": min(a.last, b.last), "advice": advice}
        | {"message": f"{a.file} and {b.file} give different power for the same hours. Only one counts."}
        for a, b in sorted(pairs, key=lambda pair: pair[1].first)[-RECENT_PAIRS:]
        if contradict(*(lake.read(Part("parsed_files", site.name, each.part)) for each in (a, b)))
    ]


def _late_weather(lake: Lake, site: Site) -> list[Finding]:
    parts = lake.parts("weather_forecasts", site.name)[-1:]
    weather = lake.read(parts[0], ["issued_at", "time", "duration"]) if parts else pd.DataFrame()
    if site.open_meteo or not (needed := needed_issue_time(site, weather)):  # fetching follows the issue time
        return []
    span = {"first": weather["issued_at"].min(), "last": weather["issued_at"].max()}
    advice = f"Run `solar-pipeline add {site.name} --issue-time {needed}`."
    return [REPORTED | span | {"check": "late_weather", "message": too_late(site, needed), "advice": advice}]
