"""`dropout-lstm`: an LSTM over a day's hours, which is made to do without its least important input at random.

Temperature, humidity, wind speed and direction, precipitation, the sky code and the sun's altitude go in hour by hour;
the task interpolates three-hourly forecasts. A support vector machine ranks them in four sky classes. The weakest is
zeroed with probability p in training, and a prediction weights the two cases by p.

Where this departs from the paper, and why:

- p is chosen on the latest fifth of the training days. The paper chooses it on the test days, and finds 0.3.
- Importance is the change in the machine's output, not in its weight, by which a planted input of noise ranked first.
- A day's sky class follows from its measured yield, and the network has one layer of 32 units. The text that we had
  gives neither.
"""

from typing import Self

import numpy as np
import pandas as pd

from solar_pipeline.forecasting.forecaster import MAX_INDEX, latest_rows
from solar_pipeline.forecasting.point import PointForecaster
from solar_pipeline.forecasting.table import Feature, Group
from solar_pipeline.papers.inputs import WEATHER, check_settings, having_values, sky_column, standardise, standardiser

PROBABILITIES = (0, 0.1, 0.3, 0.5, 0.7, 1)
# The least share of a clear day's yield in each class: midway between the paper's class means of 1, 0.9, 0.72, 0.34.
SKY_CLASSES = {"overcast": 0, "cloudy": 0.53, "slightly cloudy": 0.81, "clear": 0.95}
CLEAR_QUANTILE = 0.85  # of the days' yields, which stands for a clear day's
SVM_ROWS = 1000
NIGHT = pd.Timedelta(hours=4)  # a gap this long between hours of daylight begins a new day
STEPS = 24


def lstm_inputs(X: pd.DataFrame, sky: str) -> pd.DataFrame:
    """The paper's seven inputs. Those that the site lacks are null."""
    return X.reindex(columns=[*WEATHER, "precipitation", sky]).assign(solar_altitude=90 - X.zenith)


def sequences(X: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each row's sequence and its step in it. A sequence is one issue's hours from a sunrise to a sunset."""
    runs = ((X.issued_at != X.issued_at.shift()) | (X.valid_at.diff() >= NIGHT)).cumsum()
    step = runs.groupby(runs).cumcount().to_numpy() % STEPS
    return (step == 0).cumsum() - 1, step


def sky_classes(X: pd.DataFrame, y: pd.Series) -> pd.Series:
    """The kind of day that each row turned out to be in, going by the day's yield."""
    day = sequences(X)[0]
    yields = y.groupby(day).transform("sum") / X.scale.groupby(day).transform("sum")
    shares = (yields / (yields.quantile(CLEAR_QUANTILE) or 1)).clip(lower=0)
    return pd.cut(shares, [*SKY_CLASSES.values(), np.inf], labels=list(SKY_CLASSES), right=False)


def svm_importances(inputs: pd.DataFrame, y: pd.Series, classes: pd.Series) -> pd.DataFrame:
    """For each input that varies (rows) and sky class (columns), a score that sums to 1 over the inputs.

    The score is how far an RBF machine's output moves when the input is held at its mean. The paper takes the change
    in the machine's weight, but that is greatest for an input that serves only to fit noise.
    """
    from sklearn.svm import SVR

    inputs, scores = inputs.loc[:, inputs.std() > 0], {}
    for name, rows in classes.groupby(classes, observed=True).indices.items():
        rows = np.random.default_rng(0).permutation(rows)[:SVM_ROWS]
        scaled, target = standardiser().fit_transform(inputs.iloc[rows]), y.iloc[rows]
        machine = SVR().fit(scaled, target / (target.std(ddof=0) or 1))
        whole = machine.predict(scaled)
        scores[name] = [np.std(machine.predict(scaled * kept) - whole) for kept in 1 - np.eye(inputs.shape[1])]
    table = pd.DataFrame(scores, inputs.columns)
    return table / table.sum()


class DroppingNetwork:
    """An LSTM fitted with the input `weakest` zeroed, hour by hour, with probability `dropout`."""

    def __init__(self, X: pd.DataFrame, y: pd.Series, dropout: float, model: "DropoutLSTM") -> None:
        from solar_pipeline.papers.dropout_lstm import lstm

        inputs = lstm_inputs(X, model.sky_)
        self.sky, self.dropout, self.dropped = model.sky_, dropout, inputs.columns == model.weakest_
        self.standardiser, self.peak = standardiser().fit(inputs), y.max() or 1
        target = _by_sequence(X, y.to_numpy() / self.peak, np.nan)
        steps = model.epochs * max(10, len(target) // lstm.BATCH)
        drop = dropout * self.dropped
        self.weights = lstm.train(self._inputs(X), target, drop, model.units, steps, model.random_state)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """The outputs without and with the input, weighted by how often training saw each."""
        from solar_pipeline.papers.dropout_lstm import lstm

        inputs = self._inputs(X)
        without, intact = (lstm.run(self.weights, each) for each in (inputs * ~self.dropped, inputs))
        return self.peak * (self.dropout * without + (1 - self.dropout) * intact)[sequences(X)].clip(0)

    def _inputs(self, X: pd.DataFrame) -> np.ndarray:
        return _by_sequence(X, standardise(self.standardiser, lstm_inputs(X, self.sky)), 0)


class DropoutLSTM(PointForecaster):
    """`dropout` is the paper's p. Left unset, it is whichever of PROBABILITIES does best on earlier days.

    `sky` names the feature that stands for the sky code.
    """

    tasks = ("day_ahead",)

    def __init__(
        self,
        dropout: float | None = None,
        sky: str | None = None,
        units: int = 32,
        epochs: int = 40,
        random_state: int = 0,
    ) -> None:
        self.dropout = dropout
        self.sky = sky
        self.units = units
        self.epochs = epochs
        self.random_state = random_state

    def inputs(self, X: pd.DataFrame, features: list[Feature]) -> list[str]:
        return having_values(X, features, Group.CLOCK, Group.WEATHER)

    def fit(self, X: pd.DataFrame, y: pd.Series) -> Self:
        check_settings(self, dropout=(0.0, 1), units=(1, 1024), epochs=(1, 1000))
        late = latest_rows(X)
        self.sky_ = sky_column(X, self.sky)
        self.scores_ = svm_importances(lstm_inputs(X[~late], self.sky_), y[~late], sky_classes(X[~late], y[~late]))
        self.weakest_ = min(self.scores_.index.drop("solar_altitude"), key=self.importances().get, default=None)

        def error(dropout: float) -> float:
            return ((DroppingNetwork(X[~late], y[~late], dropout, self).predict(X[late]) - y[late]) ** 2).sum()

        undecided = self.dropout is None and self.weakest_ is not None
        self.dropout_ = min(PROBABILITIES, key=error) if undecided else self.dropout or 0
        return super().fit(X, y)

    def importances(self) -> pd.Series:
        return self.scores_.mean(axis=1)

    def _fit_index(self, X: pd.DataFrame, ratio: pd.Series) -> DroppingNetwork:
        return DroppingNetwork(X, ratio * X.scale, self.dropout_, self)

    def _predict_index(self, model: DroppingNetwork, X: pd.DataFrame) -> np.ndarray:
        return np.minimum(model.predict(X) / X.scale.to_numpy(), MAX_INDEX)


def _by_sequence(X: pd.DataFrame, values: np.ndarray, padding: float) -> np.ndarray:
    sequence, step = sequences(X)
    laid_out = np.full((sequence[-1] + 1, STEPS, *values.shape[1:]), padding, np.float32)
    laid_out[sequence, step] = values
    return laid_out
