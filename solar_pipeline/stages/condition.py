"""A plant's condition from day to day, what it could have made, and the findings on both."""

import pandas as pd

from solar_pipeline.condition.assessment import Assessment
from solar_pipeline.condition.findings import findings
from solar_pipeline.condition.plant_days import plant_days
from solar_pipeline.lake import Lake, Part, fingerprint
from solar_pipeline.sites import Site
from solar_pipeline.stages.history import OBSERVED, read_observed

TABLES = ("plant_condition", "potential_output", "plant_findings")


def plant_condition(lake: Lake, site: Site) -> None:
    """Refresh all three tables. A site that has measured no output has none of them."""

    def build() -> tuple[pd.DataFrame, ...]:
        if (days := plant_days(site, *read_observed(lake, site))) is None:
            return ()
        plant = Assessment.of(days)
        return plant.condition(), plant.potential(), findings(plant)

    inputs = fingerprint(site, [lake.digests(table, site.name) for table in OBSERVED])
    lake.refresh_together([Part(table, site.name) for table in TABLES], inputs, build)
