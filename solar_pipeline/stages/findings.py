"""All that is wrong with a site's data: each year's findings, and what belongs to no validated year."""

import pandas as pd

from solar_pipeline.lake import Lake
from solar_pipeline.quality.checks import CHECKS
from solar_pipeline.reports.attention import SEVERITIES
from solar_pipeline.sites import Site
from solar_pipeline.stages.clock import now
from solar_pipeline.stages.file_findings import file_findings
from solar_pipeline.stages.measured import future_rows

COLUMNS = ["check", "column", "first", "last", "count", "share", "action", "severity", "message", "advice"]


def site_findings(lake: Lake, site: Site) -> pd.DataFrame:
    """The gravest first, and then in order of time."""
    yearly = lake.read_all("quality_findings", site.name).to_dict("records")
    ahead = future_rows(lake, site, now())
    found = pd.DataFrame([*file_findings(lake, site), *_empty_years(lake, site), *ahead, *yearly], columns=COLUMNS)
    found = found.assign(**{name: pd.to_datetime(found[name], utc=True) for name in ("first", "last")})
    ranked = found.assign(rank=found["severity"].map(SEVERITIES.index))
    return ranked.sort_values(["rank", "first"], kind="stable", ignore_index=True)[COLUMNS]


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
