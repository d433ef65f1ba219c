"""All that is wrong with a site's data, in one table. Dagster's checks, the report and `status` read it."""

import pandas as pd

from solar_pipeline.core.sites import Site
from solar_pipeline.lake import Lake, Part
from solar_pipeline.lake.stage import stage
from solar_pipeline.operations.findings import STORED, site_findings
from solar_pipeline.quality.check import findings_table
from solar_pipeline.stages.validation import refusal, refusals

REFUSED = {
    "check": "expectations",
    "count": 0,
    "share": 1.0,
    "action": "stopped",
    "severity": "error",
    "advice": "Until then, forecasts go on from what had passed.",
}


@stage(
    by="site",
    version=1,
    inputs=(*STORED, "landed_files", "parsed_files", "raw_observations", "weather_forecasts", "refused_years"),
    settings=tuple(Site.model_fields),
    writes_itself=True,
)
def findings(lake: Lake, site: Site) -> pd.DataFrame:
    """What is wrong in the site's files, readings, weather forecasts and plant, over all of its years.

    Rows dated in the future make it depend on the present time, so it is always made anew. Returns the table.
    """
    for part in lake.parts("refused_years", site.name):
        if not refusal(lake, site, int(part.key)):
            lake.remove(part)
    rows = current_findings(lake, site)
    lake.write(Part("findings", site.name), rows)
    return rows


def current_findings(lake: Lake, site: Site) -> pd.DataFrame:
    """The rows of `findings`, without storing them. Refused years come first."""
    refused = [
        REFUSED | dict(zip(("first", "last"), site.year_span(year), strict=True)) | {"message": reason}
        for year, reason in refusals(lake, site).items()
    ]
    return pd.concat([findings_table(refused), site_findings(lake, site)], ignore_index=True)
