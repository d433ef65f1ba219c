"""The record of issued forecasts, scored as measurements arrive."""

import pandas as pd

from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import HORIZONS
from solar_pipeline.evaluation.track_record import as_issued, measured
from solar_pipeline.lake import Lake, Part, stack
from solar_pipeline.lake.stage import PLACE, stage
from solar_pipeline.operations import archive


def _observations(horizon: str) -> str:
    """The table that has the horizon's step."""
    return "daily_observations" if HORIZONS[horizon].is_daily else "hourly_observations"


@stage(
    by="horizon",
    version=1,
    inputs=("forecasts", "hourly_observations", "daily_observations"),
    settings=(*PLACE, "altitude"),
)
def track_record(lake: Lake, site: Site, horizon: str) -> pd.DataFrame:
    """Issued forecasts beside the measurements that have arrived since.

    Only issues that are new to the record are read from the archive.
    """
    part, issued = Part("track_record", site.name, horizon), lake.parts(archive.TABLE, site.name, horizon)
    if not issued:
        return pd.DataFrame()
    kept = lake.read(part) if lake.footer(part) else pd.DataFrame(columns=["file"])
    seen = set(kept.file)
    new = [lake.read(file).assign(file=file.key) for file in issued if file.key not in seen]
    rows = as_issued(stack([kept, *new]).query("not total"))
    targets = list(rows.target.unique())
    values = lake.read_all(_observations(horizon), site.name, ["time", *targets]).reindex(columns=["time", *targets])
    values = values[targets].astype(float).set_axis(pd.DatetimeIndex(values.time, tz="UTC"))
    scored = pd.concat(measured(site, own, values[target]) for target, own in rows.groupby("target"))
    return scored.sort_values(["issued_at", "target", "valid_at"])
