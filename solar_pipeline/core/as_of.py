"""Measurements as they stood at the time, before later findings withdrew some."""

import pandas as pd

from solar_pipeline.schema import TIME


def as_first_known(observations: pd.DataFrame, column: str) -> pd.DataFrame:
    """`observed`, the value of `column` as its interval ended, and `withdrawn_at`, when it ceased to count."""
    names = [column, f"{column}_provisional", f"{column}_withdrawn_at"]
    final, provisional, withdrawn_at = (values for _, values in observations.reindex(columns=names).items())
    observed = final.astype(float).fillna(provisional.astype(float))
    withdrawn_at = pd.to_datetime(withdrawn_at, utc=True).dt.as_unit(TIME.unit)
    return pd.DataFrame({"observed": observed, "withdrawn_at": withdrawn_at})
