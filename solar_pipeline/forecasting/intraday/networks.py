"""Small networks that learn how far to move and stretch a first guess. All are trained at once, in one matrix product.

A network that gave quantiles itself would blur them: its inputs must be drowned in noise, or it memorises the few
hundred days that a site has. These give only *gates*, each of which says how much of a proposed move to make. The
moves themselves, such as the last measurement's error, reach the forecast free of noise.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri
from sklearn.base import BaseEstimator

from solar_pipeline.forecasting.power.ensemble import PROBABILITIES
from solar_pipeline.forecasting.power.networks import AdamW, backward, forward, input_noise, pinball_gradient
from solar_pipeline.forecasting.sampling import batches_of

SCORES = ndtri(PROBABILITIES).astype(np.float32)
MEDIAN = [len(PROBABILITIES) // 2]
SIDE = np.tanh(SCORES)  # from -1 in the lower tail to 1 in the upper
STRETCHES = np.array([np.ones_like(SIDE), SIDE / 2])  # the log of the spread changes on both sides, or on one
TAIL_MOVES = np.array([SIDE, np.abs(SIDE) - 0.5]) / 2  # the first move also widens, or skews
LEAST_DEVIATION = 0.02  # added to the first guess's, so that there is always a spread to stretch
OFFSET_SCALE = 0.1  # makes each quantile's own offset learn slowly


class Guess(NamedTuple):
    """For each row, in clear-sky indices: `quantiles` (..., PROBABILITIES), and the `moves` (..., moves) to weigh."""

    quantiles: np.ndarray
    moves: np.ndarray


@dataclass(repr=False, eq=False)
class GatingNetworks(BaseEstimator):
    """Networks of one hidden ReLU layer, trained by AdamW on the pinball loss. Untrained, they keep the first guess.

    The defaults were chosen on plants and periods that the benchmarks do not score.

    Parameters
    ----------
    networks : how many are trained, from different seeds. Their quantiles are averaged.
    hidden_units, batch_size, learning_rate, weight_decay, input_noise, smoothing : as for `QuantileNetworks`.
    """

    networks: int = 4
    hidden_units: int = 48
    batch_size: int = 256
    learning_rate: float = 0.01
    weight_decay: float = 0.3
    input_noise: float = 0.5
    smoothing: float = 0.01

    def fit(
        self,
        inputs: np.ndarray,
        guess: Guess,
        target: np.ndarray,
        weights: np.ndarray,
        steps: int,
        rng: np.random.Generator,
    ) -> Self:
        """`inputs` (rows, features) are standardised. All is float32 but `weights`, by which rows are drawn."""
        features, outputs = inputs.shape[1], guess.moves.shape[1] + len(STRETCHES) + len(TAIL_MOVES) + len(SCORES)
        self.parameters_ = [
            rng.standard_normal((self.networks, features, self.hidden_units), np.float32) / np.float32(features**0.5),
            rng.standard_normal((self.networks, self.hidden_units, outputs), np.float32) / 100,
            np.zeros((self.networks, 1, self.hidden_units), np.float32),
            np.zeros((self.networks, 1, outputs), np.float32),
        ]
        batches = batches_of(weights, (steps, self.networks, self.batch_size), rng)
        optimiser = AdamW(self.parameters_, steps, self.learning_rate, self.weight_decay)
        for batch, noise in zip(batches, input_noise(batches, features, self.input_noise, rng), strict=True):
            noisy = inputs.take(batch, axis=0)
            noisy += noise
            optimiser.step(self.gradients(noisy, Guess(*(each.take(batch, axis=0) for each in guess)), target[batch]))
        return self

    def predict(self, inputs: np.ndarray, guess: Guess) -> np.ndarray:
        """Ascending quantiles (rows, PROBABILITIES)."""
        return np.sort(self.forward(inputs, guess)[0]).mean(axis=0)

    def forward(self, inputs: np.ndarray, guess: Guess) -> tuple[np.ndarray, ...]:
        """Each network's quantiles, hidden layer, stretch, and deviations from its median: (networks, rows, any)."""
        hidden, outputs = forward(self.parameters_, inputs)
        edges = np.cumsum([guess.moves.shape[-1], len(STRETCHES), len(TAIL_MOVES)])
        gates, log_stretches, tail_gates, offsets = np.split(outputs, edges, axis=-1)

        median, stretch = guess.quantiles[..., MEDIAN], np.exp(log_stretches @ STRETCHES)
        deviations = stretch * (guess.quantiles - median + LEAST_DEVIATION * SCORES + OFFSET_SCALE * offsets)
        moved = (gates * guess.moves).sum(axis=-1, keepdims=True) + (tail_gates @ TAIL_MOVES) * guess.moves[..., :1]
        return median + moved + deviations, hidden, stretch, deviations

    def gradients(self, inputs: np.ndarray, guess: Guess, target: np.ndarray) -> list[np.ndarray]:
        """For each of `parameters_`, the gradient of the smoothed pinball loss, summed over rows and quantiles."""
        quantiles, hidden, stretch, deviations = self.forward(inputs, guess)
        probabilities, widths = PROBABILITIES.astype(np.float32), np.gradient(PROBABILITIES).astype(np.float32)
        at_quantiles = pinball_gradient(quantiles - target[..., None], probabilities, self.smoothing) * widths
        at_output = np.concatenate(
            [
                at_quantiles.sum(axis=-1, keepdims=True) * guess.moves,
                (at_quantiles * deviations) @ STRETCHES.T,
                (at_quantiles @ TAIL_MOVES.T) * guess.moves[..., :1],
                at_quantiles * stretch * OFFSET_SCALE,
            ],
            axis=-1,
        )
        return backward(self.parameters_, inputs, hidden, at_output)
