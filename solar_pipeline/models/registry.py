"""Every model, by the name that the site file, the command line and the launchpad use."""

from collections.abc import Callable
from typing import Any

from solar_pipeline.errors import SiteError
from solar_pipeline.models import learners
from solar_pipeline.models.analogs import SeasonalAnalogs
from solar_pipeline.models.base import Forecaster
from solar_pipeline.models.baselines import Climatology, ClimatologyPersistence, Persistence
from solar_pipeline.models.blend import Blend
from solar_pipeline.settings import suggestion

MODELS: dict[str, Callable[[], Forecaster]] = {
    "blend": Blend,
    "seasonal-analogs": SeasonalAnalogs,
    "persistence": Persistence,
    "climatology": Climatology,
    "climatology-persistence": ClimatologyPersistence,
    "ridge": learners.ridge,
    "random-forest": learners.random_forest,
    "xgboost": learners.xgboost,
    "lightgbm": learners.lightgbm,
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
