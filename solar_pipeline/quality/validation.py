"""Raw observations in; flags, findings and the results of expectations out."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from solar_pipeline.quality.timeline import NEVER, spans, to_times
from solar_pipeline.schema import QUANTITIES
from solar_pipeline.sites import Site


class Validation(NamedTuple):
    readings: pd.DataFrame
    findings: pd.DataFrame
    checks: pd.DataFrame


def validate(site: Site, raw: pd.DataFrame, year: int) -> Validation:
    start, end = site.year_span(year)
    rows = raw[(raw["time"] >= start) & (raw["time"] < end)].reset_index(drop=True)
    results = []
    for name in [name for name in QUANTITIES if name in rows]:
        bad = (rows[name] < QUANTITIES[name].low) | (rows[name] > QUANTITIES[name].high)
        rows[f"{name}_flag"] = pd.Series("range", rows.index).where(bad)
        rows[f"{name}_known_at"] = to_times(np.where(bad, spans(rows)[1], NEVER))
        times = rows["time"][bad]
        results.append(("range", name, not bad.any(), int(bad.sum()), times.min(), times.max()))
    checks = pd.DataFrame(results, columns=["check", "column", "passed", "count", "first", "last"])
    findings = checks[~checks["passed"]].drop(columns="passed")
    findings = findings.assign(share=findings["count"] / len(rows), action="excluded", severity="warning")
    return Validation(rows, findings.assign(message="Impossible values were left out."), checks)
