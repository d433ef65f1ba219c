"""A fitted model as a table of plain arrays, and back. Nothing is unpickled: only the classes listed here are made."""

import io
import json
from typing import Any

import numpy as np
import pandas as pd

from solar_pipeline.forecasting.baselines import Climatology, ClimatologyPersistence, Persistence
from solar_pipeline.forecasting.calibration import Calibration, Record
from solar_pipeline.forecasting.climate import Climate
from solar_pipeline.forecasting.engine import Base, Fitted, Recipe
from solar_pipeline.forecasting.intraday.networks import GatingNetworks
from solar_pipeline.forecasting.intraday.nowcast import Nowcast, Uncorrected
from solar_pipeline.forecasting.outlook.analogs import Analogs
from solar_pipeline.forecasting.outlook.radiation import SourceMix
from solar_pipeline.forecasting.outlook.regression import Standardiser
from solar_pipeline.forecasting.outlook.seasonal_analogs import Regression, SeasonalAnalogs
from solar_pipeline.forecasting.outlook.weather_skill import WeatherSkill
from solar_pipeline.forecasting.power.blend import Blend
from solar_pipeline.forecasting.power.carry_over import CarryOver
from solar_pipeline.forecasting.power.consensus import Consensus, Trust
from solar_pipeline.forecasting.power.ensemble import Ensemble
from solar_pipeline.forecasting.power.experience import Experience
from solar_pipeline.forecasting.power.fading import Fading
from solar_pipeline.forecasting.power.forest import QuantileForest
from solar_pipeline.forecasting.power.networks import QuantileNetworks
from solar_pipeline.forecasting.power.pool import Pool
from solar_pipeline.forecasting.power.recent_errors import RecentErrors
from solar_pipeline.forecasting.power.specialist import Specialist
from solar_pipeline.forecasting.power.spread_skill import SpreadSkill

STRUCTURE = "structure 9"  # raise its number when a stored class changes its fields: older arrays are then not loaded
MODELS = (Nowcast, Uncorrected, Blend, SeasonalAnalogs, Climatology, Persistence, ClimatologyPersistence)
PARTS = (Fitted, Base, Recipe, Record, Calibration, Climate, Analogs, Regression, Standardiser, WeatherSkill, SourceMix)
PARTS_OF_BLEND = (Consensus, Trust, Specialist, Pool, SpreadSkill, Experience, Fading, RecentErrors, CarryOver)
LEARNERS = (Ensemble, QuantileForest, QuantileNetworks, GatingNetworks)
CLASSES = {kind.__name__: kind for kind in (*MODELS, *PARTS, *PARTS_OF_BLEND, *LEARNERS)}


def is_storable(fitted: Fitted) -> bool:
    return type(fitted.model) in MODELS


def to_arrays(fitted: Fitted) -> pd.DataFrame:
    """A row an array: its `name`, a path of attributes, and its `content` in NumPy's .npy format.

    The first row, STRUCTURE, is JSON. It holds the parameters, and says which object each array belongs to.
    """
    arrays: dict[str, bytes] = {}

    def encode(value: Any, path: str) -> Any:
        if isinstance(value, np.ndarray):
            np.save(content := io.BytesIO(), value, allow_pickle=False)
            arrays[path] = content.getvalue()
            return {"array": path}
        if isinstance(value, pd.DataFrame):
            columns = value.reset_index(names="").items()
            return {"frame": {name: encode(_without_zone(column), f"{path}.{name}") for name, column in columns}}
        if isinstance(value, pd.Timestamp):
            return {"time": value.isoformat()}
        if isinstance(value, list | tuple):
            return [encode(each, f"{path}.{position}") for position, each in enumerate(value)]
        if type(value) in CLASSES.values():
            fields = {name: encode(each, f"{path}.{name}") for name, each in vars(value).items()}
            return {"class": type(value).__name__, "fields": fields}
        return value.item() if isinstance(value, np.generic) else value

    structure = json.dumps(encode(fitted, "fitted")).encode()
    return pd.DataFrame({"name": [STRUCTURE, *arrays], "content": [structure, *arrays.values()]})


def from_arrays(rows: pd.DataFrame) -> Fitted:
    """The reverse of `to_arrays`."""
    contents = dict(zip(rows["name"], rows["content"], strict=True))

    def decode(node: dict[str, Any]) -> Any:
        if isinstance(node.get("array"), str):
            return np.load(io.BytesIO(contents[node["array"]]), allow_pickle=False)
        if isinstance(node.get("frame"), dict):
            columns = {name: _in_utc(values) for name, values in node["frame"].items()}
            return pd.DataFrame(columns).set_index("").rename_axis(None)
        if isinstance(node.get("time"), str):
            return pd.Timestamp(node["time"]).tz_convert("UTC")
        if isinstance(node.get("class"), str):
            made: Any = object.__new__(CLASSES[node["class"]])
            vars(made).update(node["fields"])
            return made
        return node

    return json.loads(contents[STRUCTURE], object_hook=decode)


def _without_zone(column: pd.Series) -> np.ndarray:
    return (column.dt.tz_localize(None) if column.dtype.kind == "M" else column).to_numpy()


def _in_utc(values: np.ndarray) -> Any:
    return pd.to_datetime(values, utc=True) if values.dtype.kind == "M" else values
