"""Every check, by name."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from solar_pipeline.quality.timeline import NEVER, to_seconds


@dataclass(frozen=True)
class Check:
    description: str
    excludes: bool = True


CHECKS = {"range": Check("Values lie within what is physically possible.")}


def excluded_at(readings: pd.DataFrame, column: str) -> np.ndarray:
    """When each reading of `column` was ruled out, in seconds, or `NEVER`."""
    if f"{column}_flag" not in readings:
        return np.full(len(readings), NEVER)
    excluded = readings[f"{column}_flag"].isin([name for name, check in CHECKS.items() if check.excludes])
    return np.where(excluded, to_seconds(readings[f"{column}_known_at"]), NEVER)
