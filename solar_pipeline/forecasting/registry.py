"""Every model, by the name that the site file, the command line and the launchpad use."""

from collections.abc import Callable
from typing import Any

from solar_pipeline.core.errors import SiteError
from solar_pipeline.core.settings import suggestion
from solar_pipeline.forecasting import learners
from solar_pipeline.forecasting.baselines import Climatology, ClimatologyPersistence, Persistence
from solar_pipeline.forecasting.estimate.same_day_blend import SameDayBlend
from solar_pipeline.forecasting.forecaster import Forecaster
from solar_pipeline.forecasting.intraday.nowcast import Nowcast, Uncorrected
from solar_pipeline.forecasting.outlook.seasonal_analogs import SeasonalAnalogs
from solar_pipeline.forecasting.power.blend import Blend
from solar_pipeline.papers import comparators
from solar_pipeline.papers.bagged_boosted_stack.model import BaggedBoostedStack
from solar_pipeline.papers.dropout_lstm.model import DropoutLSTM
from solar_pipeline.papers.rfe_lags.model import RfeLags
from solar_pipeline.papers.stacked_gp.model import StackedGP
from solar_pipeline.papers.two_stage_mlp.model import TwoStageMLP

MODELS: dict[str, Callable[[], Forecaster]] = {
    "nowcast": Nowcast,
    "day-ahead": Uncorrected,
    "blend": Blend,
    "seasonal-analogs": SeasonalAnalogs,
    "same-day-blend": SameDayBlend,
    "persistence": Persistence,
    "climatology": Climatology,
    "climatology-persistence": ClimatologyPersistence,
    "ridge": learners.ridge,
    "random-forest": learners.random_forest,
    "xgboost": learners.xgboost,
    "lightgbm": learners.lightgbm,
    "stacked-gp": StackedGP,
    "rfe-lags": RfeLags,
    "two-stage-mlp": TwoStageMLP,
    "bagged-boosted-stack": BaggedBoostedStack,
    "dropout-lstm": DropoutLSTM,
    "lstm": lambda: DropoutLSTM(dropout=0),
    "linear": comparators.linear,
    "lasso": comparators.lasso,
    "elastic-net": comparators.elastic_net,
    "cart": comparators.cart,
    "chaid": comparators.chaid,
    "svr": comparators.svr,
    "tanh-network": comparators.tanh_network,
    "adaboost": comparators.adaboost,
    "gradient-boosting": comparators.gradient_boosting,
    "bagging": comparators.bagging,
    "boosting": comparators.boosting,
    "bagging-boosting": comparators.bagging_boosting,
}
TUNED = ("nowcast", "blend", "seasonal-analogs", "same-day-blend")  # their settings are all positive numbers


def models_for(task: str) -> list[str]:
    return [name for name, make in MODELS.items() if task in make().tasks]


def make_model(name: str, task: str, settings: dict[str, Any]) -> Forecaster:
    """An unfitted model. `settings` are its scikit-learn parameters."""
    if name not in MODELS or task not in (model := MODELS[name]()).tasks:
        raise SiteError(f"There is no {task} model {name!r}; {suggestion(name, models_for(task))}")
    defaults = model.get_params()
    for key, value in settings.items():
        if key not in defaults:
            raise SiteError(f"The model {name} has no setting {key!r}; {suggestion(key, defaults)}")
        if name in TUNED and key != "random_state" and not _is_like(value, defaults[key]):
            raise SiteError(f"The setting {key} is {value!r}. Give a positive value like its default, {defaults[key]}.")
    return model.set_params(**settings)


def _is_like(value: Any, default: Any) -> bool:
    return type(value) in (int, type(default)) and isinstance(default, int | float) and 0 < value < float("inf")
