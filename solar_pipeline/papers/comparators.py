"""The models that the published methods compare themselves with. The papers give no settings for them."""

from typing import Any

import pandas as pd

from solar_pipeline.forecasting import learners
from solar_pipeline.forecasting.point import PointForecaster

PENALTY = 0.002  # for standardised features and a ratio that deviates by about 0.25


class SampledForecaster(PointForecaster):
    """For a regressor that is slow on many rows: it learns from a random `max_rows` of them."""

    def __init__(self, regressor: Any = None, max_rows: int = 6000, random_state: int = 0) -> None:
        super().__init__(regressor, random_state)
        self.max_rows = max_rows

    def _fit_index(self, X: pd.DataFrame, ratio: pd.Series) -> Any:
        rows = X.sample(min(len(X), self.max_rows), random_state=self.random_state)
        return super()._fit_index(rows, ratio[rows.index])


def linear() -> PointForecaster:
    from sklearn.linear_model import LinearRegression

    return PointForecaster(LinearRegression())


def lasso() -> PointForecaster:
    from sklearn.linear_model import Lasso

    return PointForecaster(Lasso(PENALTY, precompute=True, max_iter=20_000))


def elastic_net() -> PointForecaster:
    from sklearn.linear_model import ElasticNet

    return PointForecaster(ElasticNet(PENALTY, precompute=True, max_iter=20_000))


def cart() -> PointForecaster:
    from sklearn.tree import DecisionTreeRegressor

    return PointForecaster(DecisionTreeRegressor(max_depth=8, min_samples_leaf=50))


def chaid() -> PointForecaster:
    from solar_pipeline.papers.dropout_lstm.chaid import ChaidRegressor

    return PointForecaster(ChaidRegressor())


def svr() -> PointForecaster:
    from sklearn.svm import SVR

    return SampledForecaster(SVR(C=0.3, epsilon=0.1))


def tanh_network() -> PointForecaster:
    from sklearn.neural_network import MLPRegressor

    training = {"alpha": 0.1, "learning_rate_init": 0.005, "early_stopping": True, "validation_fraction": 0.2}
    return PointForecaster(MLPRegressor(hidden_layer_sizes=(32,), activation="tanh", max_iter=500, **training))


def adaboost() -> PointForecaster:
    from sklearn.ensemble import AdaBoostRegressor
    from sklearn.tree import DecisionTreeRegressor

    tree = DecisionTreeRegressor(max_depth=4, min_samples_leaf=10, max_features=0.5)
    return SampledForecaster(AdaBoostRegressor(tree, n_estimators=30, learning_rate=0.1))


def gradient_boosting() -> PointForecaster:
    from sklearn.ensemble import HistGradientBoostingRegressor

    shape = {"max_depth": 3, "max_features": 0.5, "max_bins": 63, "early_stopping": False}
    return PointForecaster(HistGradientBoostingRegressor(learning_rate=0.05, **shape))


def bagging() -> PointForecaster:
    """The mean of regression trees, each grown on its own bootstrap sample."""
    from sklearn.ensemble import BaggingRegressor
    from sklearn.tree import DecisionTreeRegressor

    return SampledForecaster(BaggingRegressor(DecisionTreeRegressor(min_samples_leaf=10), 20))


def boosting() -> PointForecaster:
    """The mean of AdaBoost, gradient boosting and XGBoost."""
    from sklearn.ensemble import VotingRegressor

    members = [(make.__name__, make().regressor) for make in (adaboost, gradient_boosting, learners.xgboost)]
    return SampledForecaster(VotingRegressor(members))


def bagging_boosting() -> PointForecaster:
    """The mean of gradient-boosted models, each fitted to its own bootstrap sample."""
    from sklearn.ensemble import BaggingRegressor

    return SampledForecaster(BaggingRegressor(gradient_boosting().regressor, 10))
