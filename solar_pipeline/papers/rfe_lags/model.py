"""`rfe-lags`: predict the difference from a year before, from those lags of differences that elimination leaves."""

from typing import Any, Self

import numpy as np
import pandas as pd

from solar_pipeline.core.errors import DataError, SiteError
from solar_pipeline.core.settings import suggestion
from solar_pipeline.forecasting.forecaster import MIN_DAYS, features_of
from solar_pipeline.forecasting.point import PointForecaster
from solar_pipeline.forecasting.selection import eliminate, most_correlated
from solar_pipeline.forecasting.table import Feature
from solar_pipeline.papers.inputs import check_settings, having_values, standardiser

KEEP = 24  # the paper's forest keeps as many
TREE_ROWS = 3000  # a tree of the forest sees at most this many, however long the history
#: Each ranker, with the settings among which its regressor is tuned. Pearson's features go to a linear regression.
GRIDS: dict[str, dict[str, list[Any]]] = {
    "forest": {"min_samples_leaf": [5, 20, 80]},
    "tree": {"max_depth": [2, 4, 8]},
    "boosting": {"learning_rate": [0.01, 0.03, 0.1]},
    "linear": {"fit_intercept": [True, False]},
    "pearson": {"fit_intercept": [True, False]},
}


def regressor_of(ranker: str, rows: int, seed: int = 0) -> Any:
    from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
    from sklearn.linear_model import LinearRegression
    from sklearn.tree import DecisionTreeRegressor

    trees = {"min_samples_leaf": 5, "random_state": seed}
    sample = min(rows, TREE_ROWS)
    return {
        "forest": RandomForestRegressor(50, max_features=0.2, max_samples=sample, **trees),
        "tree": DecisionTreeRegressor(max_depth=8, **trees),
        "boosting": GradientBoostingRegressor(max_features=0.2, subsample=sample / rows / 2, **trees),
    }.get(ranker, LinearRegression())


def rank_lags(lags: pd.DataFrame, difference: pd.Series, ranker: str, keep: int = KEEP, seed: int = 0) -> pd.DataFrame:
    """The table of `eliminate`, under one of the paper's five rankers."""
    if ranker == "pearson":  # a correlation does not depend on the other lags, so one round settles it
        return most_correlated(lags, difference, keep)
    return eliminate(lags, difference, keep, regressor_of(ranker, len(lags), seed))


class Selected:
    """A ranker's regressor on `columns`, with the settings that did best on the latest fifth of the rows.

    `trials` holds the root mean squared error of each setting there.
    """

    def __init__(self, inputs: pd.DataFrame, difference: pd.Series, ranker: str, seed: int = 0) -> None:
        from sklearn.model_selection import GridSearchCV

        self.columns, self.standardiser = list(inputs), standardiser().fit(inputs)
        earlier, later = np.split(np.arange(len(inputs)), [len(inputs) * 4 // 5])
        regressor = regressor_of(ranker, len(earlier), seed)
        search = GridSearchCV(regressor, GRIDS[ranker], scoring="neg_root_mean_squared_error", cv=[(earlier, later)])
        search.fit(self.standardiser.transform(inputs), difference)
        self.regressor, results = search.best_estimator_, search.cv_results_
        self.trials = pd.DataFrame({"settings": results["params"], "rmse": -results["mean_test_score"]})

    def predict(self, inputs: pd.DataFrame) -> np.ndarray:
        return self.regressor.predict(self.standardiser.transform(inputs[self.columns]))


class RfeLags(PointForecaster):
    """`ranker` is one of GRIDS. It keeps `keep` lags, by how they predict an outlook's first day."""

    tasks = ("outlook",)

    def __init__(self, ranker: str = "forest", keep: int = KEEP, random_state: int = 0) -> None:
        self.ranker = ranker
        self.keep = keep
        self.random_state = random_state

    def inputs(self, X: pd.DataFrame, features: list[Feature]) -> list[str]:
        return ["lead", "year_ago", *having_values(X, [each for each in features if each.view == "difference"])]

    def fit(self, X: pd.DataFrame, y: pd.Series) -> Self:
        check_settings(self, keep=(1, 1000))
        if str(self.ranker) not in GRIDS:
            raise SiteError(f"rfe-lags has no ranker {self.ranker!r}; {suggestion(str(self.ranker), GRIDS)}")
        return super().fit(X, y)

    def importances(self) -> pd.Series:
        return self.model_.ranking.query("selected").set_index("feature").importance

    def _fit_index(self, X: pd.DataFrame, ratio: pd.Series) -> "Differenced":
        return Differenced(X, ratio, self)

    def _predict_index(self, model: "Differenced", X: pd.DataFrame) -> np.ndarray:
        return model.predict(X) / X.scale.to_numpy()


class Differenced:
    """Learns the target less its value a year before, and adds that back. A gap a year before is a usual day."""

    def __init__(self, X: pd.DataFrame, ratio: pd.Series, model: RfeLags) -> None:
        self.usual_ratio = ratio.mean()
        difference = (ratio * X.scale - X.get("year_ago", np.nan)).dropna()
        X = X.loc[difference.index]
        first_days = features_of(X[X.lead == 0]).drop(columns=["lead", "year_ago"], errors="ignore").dropna(how="all")
        if len(first_days) < MIN_DAYS:
            raise DataError("this model takes differences from a year before, so it needs about 16 months of days")
        self.ranking = rank_lags(first_days, difference[first_days.index], model.ranker, model.keep, model.random_state)
        kept = self.ranking.feature[self.ranking.selected]
        self.selected = Selected(X[[*kept, "lead"]], difference, model.ranker, model.random_state)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return (X.year_ago.fillna(self.usual_ratio * X.scale) + self.selected.predict(X)).clip(lower=0).to_numpy()
