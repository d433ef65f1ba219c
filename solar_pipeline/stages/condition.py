"""A plant's condition from day to day, what it could have made, and the findings on both."""

import pandas as pd

from solar_pipeline.condition.assessment import Assessment
from solar_pipeline.condition.findings import findings
from solar_pipeline.condition.plant_days import plant_days
from solar_pipeline.lake import Lake
from solar_pipeline.lake.stage import PLANT, stage
from solar_pipeline.sites import Site
from solar_pipeline.stages.history import OBSERVED, read_observed


@stage(by="site", version=1, inputs=OBSERVED, also_writes=("potential_output", "plant_findings"), settings=PLANT)
def plant_condition(lake: Lake, site: Site) -> tuple[pd.DataFrame, ...]:
    """A plant's outages, limits and level of output from day to day, and what it could have made without them.

    A site that has measured no output has none of the three tables.
    """
    if (days := plant_days(site, *read_observed(lake, site))) is None:
        return ()
    plant = Assessment.of(days)
    return plant.condition(), plant.potential(), findings(plant)
