"""What the table of any task needs to know of a plant's condition."""

from dataclasses import replace

import pandas as pd

from solar_pipeline.condition.delivery import delivery_terms
from solar_pipeline.condition.snow_forecast import snow_terms
from solar_pipeline.forecasting.history import History


def plant_terms(history: History, rows: pd.DataFrame, asked: pd.DatetimeIndex) -> pd.DataFrame:
    """`delivery.TERMS` for each of `rows`, as known at its `issued_at`. Only the issues `asked` are delivered."""
    snow = snow_terms(history.site, history.snow, history.weather, rows, asked)
    return pd.concat([delivery_terms(history.site, history.condition, rows), snow], axis=1)


def with_recognised_mount(history: History, asked: pd.DatetimeIndex, memory: pd.DataFrame | None) -> History:
    """With the mount that the measurements had shown by the cut-off of `memory`, or else by the first issue `asked`."""
    known, at = history.condition, asked.min() if memory is None else memory.index[0]
    if "is_tracker" not in known or not known.is_tracker[known.known_at <= at].eq(True).any():
        return history
    plant = history.site.plant.model_copy(update={"mount": "tracker", "tilt": None, "azimuth": None})
    return replace(history, site=history.site.model_copy(update={"plant": plant}))
