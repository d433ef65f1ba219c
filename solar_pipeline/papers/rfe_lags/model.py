"""`rfe-lags`: predict the difference from a year before, from those lags of differences that elimination leaves.

Each variable is differenced from a year before, standardised and lagged twelve times. A ranker eliminates lags by
scikit-learn's `RFE`, and a regressor of the same kind is tuned by grid.

Where this departs from the paper, and why:

- Lags are days, and the difference spans 365 of them. The paper speaks of months but has daily rows, and an outlook is
  daily. The monthly form is a study only.
- `linear` stands for its logistic regression, since the target is continuous. It also fits Pearson's lags, since a
  correlation predicts nothing.
- Tuning is chronological. Shuffled folds learn from the future, so they appear only in the study, labelled.
- For speed, each round drops a third of the lags, and LightGBM grows the trees from histograms of 31 bins. The forest
  has 30 trees of 24 leaves and the booster 50 of 8. Each sees 2,000 rows at most, and tries a third of the lags at a
  split.
- The lead is an input, because an outlook reaches 28 days and the paper one step.
"""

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
STEP = 1 / 3  # of all lags, which each round of the elimination drops
# Each tree of a forest or a booster sees as many different rows as a bootstrap sample holds, but no more than this.
TREE_SHARE, TREE_ROWS = 0.63, 2000
TREES: dict[str, dict[str, Any]] = {
    "forest": {"boosting_type": "rf", "n_estimators": 30, "num_leaves": 24, "feature_fraction_bynode": 0.33},
    "tree": {"n_estimators": 1, "learning_rate": 1, "max_depth": 8, "num_leaves": 2**8},
    "boosting": {"n_estimators": 50, "learning_rate": 0.1, "num_leaves": 8, "feature_fraction_bynode": 0.33},
}
HISTOGRAMS: dict[str, Any] = {
    "max_bin": 31,
    "subsample_for_bin": 1000,
    "force_row_wise": True,
    "n_jobs": 1,
    "verbose": -1,
}
#: Each ranker, with the settings among which its regressor is tuned. Pearson's features go to a linear regression.
GRIDS: dict[str, dict[str, list[Any]]] = {
    "forest": {"min_child_samples": [5, 20, 80]},
    "tree": {"max_depth": [2, 4, 8]},
    "boosting": {"learning_rate": [0.02, 0.06, 0.2]},
    "linear": {"fit_intercept": [True, False]},
    "pearson": {"fit_intercept": [True, False]},
}


def regressor_of(ranker: str, rows: int, seed: int = 0) -> Any:
    """LightGBM grows the trees, from histograms. A lag's importance is the squared error that its splits save."""
    from lightgbm import LGBMRegressor
    from sklearn.linear_model import LinearRegression

    if ranker not in TREES:
        return LinearRegression()
    settings = HISTOGRAMS | TREES[ranker]
    if settings["n_estimators"] > 1:
        settings |= {"subsample": min(TREE_SHARE, TREE_ROWS / rows), "subsample_freq": 1}
    return LGBMRegressor(min_child_samples=5, importance_type="gain", random_state=seed, **settings)


def rank_lags(lags: pd.DataFrame, difference: pd.Series, ranker: str, keep: int = KEEP, seed: int = 0) -> pd.DataFrame:
    """The table of `eliminate`, under one of the paper's five rankers."""
    if ranker == "pearson":  # a correlation does not depend on the other lags, so one round settles it
        return most_correlated(lags, difference, keep)
    return eliminate(lags, difference, keep, regressor_of(ranker, len(lags), seed), STEP)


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
