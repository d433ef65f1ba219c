"""Every model, by the name that the site file, the command line and the launchpad use."""

from collections.abc import Callable
from typing import Any

from sklearn.linear_model import Ridge

from solar_pipeline.errors import SiteError
from solar_pipeline.models.base import Forecaster
from solar_pipeline.models.blend import Blend
from solar_pipeline.models.point import PointForecaster
from solar_pipeline.settings import suggestion

MODELS: dict[str, Callable[[], Forecaster]] = {
    "blend": Blend,
    "ridge": lambda: PointForecaster(Ridge(alpha=100)),
}

REFERENCE = "climatology-persistence"  # skill is measured against this one
BASELINES = ("persistence", "climatology", REFERENCE)


def models_for(task: str) -> list[str]:
    return [name for name, make in MODELS.items() if task in make().tasks]


def make_model(name: str, task: str, settings: dict[str, Any]) -> Forecaster:
    """An unfitted model. `settings` are its scikit-learn parameters."""
    if name not in MODELS or task not in (model := MODELS[name]()).tasks:
        raise SiteError(f"There is no {task} model {name!r}; {suggestion(name, models_for(task))}")
    for key in settings:
        if key not in model.get_params():
            raise SiteError(f"The model {name} has no setting {key!r}; {suggestion(key, model.get_params())}")
    return model.set_params(**settings)
