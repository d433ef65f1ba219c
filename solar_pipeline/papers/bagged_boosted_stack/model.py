"""`bagged-boosted-stack`: seven learners on two principal components, under a linear support vector regressor.

Where this departs from the paper, and why:

- The second level trains on three chronological out-of-fold blocks, because in-sample predictions reward memorising. It
  uses squared loss, because the plain loss converges slowly.
- It learns the ratio to a clear sky, and chooses among all the task's features by the size of the correlation. The
  paper's inputs lack the time of day. The comparison models get the same.
- Gaps are filled after selection, as only the selected features are needed.
- `bagging` is bagged trees, `boosting` the mean of the three boosters, and `bagging-boosting` bagged gradient boosting.
  The paper defines none of them.
"""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin, clone

from solar_pipeline.core.errors import DataError
from solar_pipeline.forecasting import learners
from solar_pipeline.forecasting.forecaster import features_of
from solar_pipeline.forecasting.point import PointForecaster
from solar_pipeline.forecasting.selection import most_correlated
from solar_pipeline.forecasting.table import Feature
from solar_pipeline.papers import comparators
from solar_pipeline.papers.inputs import check_settings, having_values

BASE_LEARNERS = {
    "elastic-net": comparators.elastic_net,
    "random-forest": learners.random_forest,
    "linear": comparators.linear,
    "lasso": comparators.lasso,
    "adaboost": comparators.adaboost,
    "gradient-boosting": comparators.gradient_boosting,
    "xgboost": learners.xgboost,
}
FOLDS = 3


class Components:
    """Keeps the `keep` most correlated features, fills them by Bayesian ridge, scales to [-1, 1] and applies PCA."""

    def __init__(self, features: pd.DataFrame, target: pd.Series, keep: int, components: int) -> None:
        from sklearn.decomposition import PCA
        from sklearn.experimental import enable_iterative_imputer  # noqa: F401
        from sklearn.impute import IterativeImputer
        from sklearn.linear_model import BayesianRidge
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import MinMaxScaler

        ranking = most_correlated(features, target, keep)
        self.correlations = ranking[ranking.selected].set_index("feature").importance
        if self.correlations.empty:
            raise DataError("no feature varies, so there are no principal components")
        filler = IterativeImputer(BayesianRidge(), tol=1e9)  # content with one round of regressions
        self.steps = make_pipeline(filler, MinMaxScaler((-1, 1)), PCA(min(components, len(self.correlations))))
        self.steps.fit(features[self.correlations.index].astype(float))

    def of(self, features: pd.DataFrame) -> np.ndarray:
        return self.steps.transform(features[self.correlations.index].astype(float))


class OnComponents(RegressorMixin, BaseEstimator):
    """The paper's first level: each of `regressors` on the same components. It predicts a column for each."""

    def __init__(self, regressors: list[Any], keep: int = 5, components: int = 2, random_state: int = 0) -> None:
        self.regressors = regressors
        self.keep = keep
        self.components = components
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: pd.Series) -> Self:
        self.components_ = Components(features_of(X), y, self.keep, self.components)
        inputs, self.fitted_ = self.components_.of(features_of(X)), clone(self.regressors)
        for regressor in self.fitted_:
            seeds = {name: self.random_state for name in regressor.get_params() if "random_state" in name}
            regressor.set_params(**seeds).fit(inputs, y.to_numpy())
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        inputs = self.components_.of(features_of(X))
        return np.column_stack([regressor.predict(inputs) for regressor in self.fitted_])


class Stack:
    """The second level learns from predictions that the first made of times after those that it was fitted to."""

    def __init__(self, first: OnComponents, X: pd.DataFrame, target: pd.Series) -> None:
        from sklearn.svm import LinearSVR

        fold = np.ceil(X.valid_at.rank(method="dense", pct=True) * (FOLDS + 1)).to_numpy() - 1
        self.out_of_fold = np.full((len(X), len(first.regressors)), np.nan)
        for number in np.unique(fold)[1:]:
            earlier = fold < number
            self.out_of_fold[fold == number] = clone(first).fit(X[earlier], target[earlier]).predict(X[fold == number])
        # The squared form of the loss is solved directly. The plain one does not converge on inputs so alike.
        second = LinearSVR(loss="squared_epsilon_insensitive", dual=False)
        self.second = second.fit(self.out_of_fold[fold > fold.min()], target[fold > fold.min()])
        self.first = clone(first).fit(X, target)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.second.predict(self.first.predict(X))


class BaggedBoostedStack(PointForecaster):
    """`keep` features are reduced to `components` principal components."""

    def __init__(self, keep: int = 5, components: int = 2, random_state: int = 0) -> None:
        self.keep = keep
        self.components = components
        self.random_state = random_state

    def inputs(self, X: pd.DataFrame, features: list[Feature]) -> list[str]:
        return having_values(X, features)

    def fit(self, X: pd.DataFrame, y: pd.Series) -> Self:
        check_settings(self, keep=(1, 1000), components=(1, 1000))
        return super().fit(X, y)

    def importances(self) -> pd.Series:
        return self.model_.first.components_.correlations

    def _fit_index(self, X: pd.DataFrame, ratio: pd.Series) -> Stack:
        regressors = [make().regressor for make in BASE_LEARNERS.values()]
        return Stack(OnComponents(regressors, self.keep, self.components, self.random_state), X, ratio)

    def _predict_index(self, model: Stack, X: pd.DataFrame) -> np.ndarray:
        return model.predict(X)
