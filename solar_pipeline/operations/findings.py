"""All that is wrong with a site's data: each year's findings, and what belongs to no validated year."""

import pandas as pd

from solar_pipeline.lake import Lake
from solar_pipeline.operations.landing.file_findings import file_findings
from solar_pipeline.operations.measured import future_rows
from solar_pipeline.operations.timing import now
from solar_pipeline.quality.check import findings_table
from solar_pipeline.quality.checks import CHECKS
from solar_pipeline.reports.attention import SEVERITIES
from solar_pipeline.sites import Site

TABLES = ("quality_findings", "weather_findings", "plant_findings")


def site_findings(lake: Lake, site: Site) -> pd.DataFrame:
    """The gravest first, and then in order of time."""
    stored = [row for table in TABLES for row in lake.read_all(table, site.name).to_dict("records")]
    ahead = future_rows(lake, site, now())
    found = findings_table([*file_findings(lake, site), *_empty_years(lake, site), *ahead, *stored])
    ranked = found.assign(rank=found["severity"].map(SEVERITIES.index))
    return ranked.sort_values(["rank", "first"], kind="stable", ignore_index=True).drop(columns="rank")


def _empty_years(lake: Lake, site: Site) -> list[dict[str, object]]:
    years = {int(part.key) for part in lake.parts("raw_observations", site.name)}
    gap = CHECKS["gap"]
    finding = {"check": "gap", "count": 0, "share": 1.0, "action": gap.action, "severity": gap.severity}
    found = []
    for year in sorted(years)[1:]:
        if (first := max(other for other in years if other < year) + 1) < year:
            period = str(first) if first == year - 1 else f"{first} to {year - 1}"
            span = {"first": site.year_span(first)[0], "last": site.year_span(year)[0]}
            found.append(finding | span | {"message": f"No readings in {period}.", "advice": gap.advice})
    return found
