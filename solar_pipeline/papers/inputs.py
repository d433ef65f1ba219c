"""What the published methods are given: their settings, and the few plain inputs that they name."""

import re

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from solar_pipeline.core.arrays import middles_of
from solar_pipeline.core.errors import SiteError
from solar_pipeline.core.settings import suggestion
from solar_pipeline.forecasting.forecaster import Forecaster, features_of
from solar_pipeline.forecasting.table import Feature, Group, names

WEATHER = ["temp_air", "relative_humidity", "wind_speed", "wind_direction"]


def check_settings(model: Forecaster, **ranges: tuple[float, float]) -> None:
    """Each named setting is within its range, and whole if the range is. One that the model can choose may be unset."""
    defaults = type(model)().get_params()
    for name, (low, high) in ranges.items():
        value, whole = getattr(model, name), isinstance(low, int)
        usable = isinstance(value, int if whole else int | float) and low <= float(value) <= high
        if not usable and not (value is None and defaults[name] is None):
            raise SiteError(f"The setting {name} is {value!r}. Give a {'whole ' * whole}number from {low} to {high}.")


def having_values(X: pd.DataFrame, features: list[Feature], *groups: Group) -> list[str]:
    """The features of `groups`, or of all, that have a value in some row of `X`."""
    return [name for name in names(features, *groups) if X[name].notna().any()]


def sky_column(X: pd.DataFrame, given: str | None = None) -> str:
    """The feature that tells how cloudy it is: cloud cover, else a source's own sky code, else irradiance."""
    offered = list(features_of(X).dropna(axis=1, how="all"))
    if given is not None and given not in offered:
        raise SiteError(
            f"The setting sky names {given!r}, which the site's weather lacks; {suggestion(given, offered)}"
        )
    codes = sorted((name for name in offered if re.fullmatch("(?i)[^:]*(cloud|sky)[^:]*", name)), key=len)
    return given or next((name for name in ("cloud_cover", *codes, "ghi") if name in offered), "cloud_cover")


def day_of(X: pd.DataFrame) -> pd.Series:
    """The UTC date of each interval's middle, which for a whole day is the site's date."""
    return middles_of(X).dt.tz_localize(None).dt.normalize()


def standardiser() -> Pipeline:
    """Gives each input zero mean and unit variance. A missing value, or an input that the site lacks, becomes 0."""
    return make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())


def standardise(fitted: Pipeline, inputs: pd.DataFrame) -> np.ndarray:
    """As `fitted.transform`, but an input that never varied in training stays 0, as nothing was learned of it."""
    return fitted.transform(inputs) * (fitted[-1].var_ > 0)
