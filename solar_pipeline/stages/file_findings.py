"""Findings about a site's files as files, from `landed_files`."""

import pandas as pd

from solar_pipeline.lake import Lake, Part
from solar_pipeline.sites import Site

Finding = dict[str, object]


def file_findings(lake: Lake, site: Site) -> list[Finding]:
    files = lake.read(Part("landed_files", site.name))
    return [*_unreadable(files), *_bad_lines(files)]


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
