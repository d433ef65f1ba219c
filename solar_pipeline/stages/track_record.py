"""The record of issued forecasts, scored as measurements arrive."""

import pandas as pd

from solar_pipeline.evaluation.track_record import as_issued, measured
from solar_pipeline.lake import Lake, Part, fingerprint
from solar_pipeline.schema import OUTLOOK_DAYS
from solar_pipeline.sites import Site
from solar_pipeline.stages import archive


def track_record(lake: Lake, site: Site, horizon: str) -> None:
    """Each issue's intervals with what was measured. Only issues that are new to the record are read."""
    part, issued = Part("track_record", site.name, horizon), lake.parts(archive.TABLE, site.name, horizon)
    observations = "daily_observations" if horizon in OUTLOOK_DAYS else "hourly_observations"

    def build() -> pd.DataFrame:
        if not issued:
            return pd.DataFrame()
        kept = lake.read(part) if lake.footer(part) else pd.DataFrame(columns=["file"])
        seen = set(kept.file)
        new = [lake.read(file).assign(file=file.key) for file in issued if file.key not in seen]
        rows = as_issued(pd.concat([kept, *new] if len(kept) else new, ignore_index=True).query("not total"))
        targets = list(rows.target.unique())
        values = lake.read_all(observations, site.name, ["time", *targets]).reindex(columns=["time", *targets])
        values = values[targets].astype(float).set_axis(pd.DatetimeIndex(values.time, tz="UTC"))
        scored = pd.concat(measured(site, own, values[target]) for target, own in rows.groupby("target"))
        return scored.sort_values(["issued_at", "target", "valid_at"])

    lake.refresh(part, fingerprint(site, issued, lake.digests(observations, site.name)), build)
