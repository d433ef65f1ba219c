"""Small neural networks that learn quantiles, trained all at once: one matrix product serves every network."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from solar_pipeline.forecasting.sampling import batches_of

WARM_UP_STEPS = 20  # over which the learning rate rises; it then falls linearly to zero
MOMENTUM, VARIANCE_MEMORY = 0.9, 0.99  # Adam's two decay rates (Kingma and Ba 2015)
NOISE_POOL = 4096  # rows of noise are drawn once, and each step takes them from another offset


def forward(parameters: list[np.ndarray], inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The hidden layer and the outputs, each (networks, rows, units), for `inputs` ([networks,] rows, features)."""
    hidden_weights, output_weights, hidden_bias, output_bias = parameters
    hidden = inputs @ hidden_weights
    hidden += hidden_bias
    np.maximum(hidden, 0, out=hidden)
    return hidden, hidden @ output_weights + output_bias


def backward(
    parameters: list[np.ndarray], inputs: np.ndarray, hidden: np.ndarray, at_output: np.ndarray
) -> list[np.ndarray]:
    """A loss's gradient in each of `parameters`, summed over rows, from its gradient in the outputs of `forward`."""
    at_hidden = at_output @ parameters[1].mT
    at_hidden *= hidden > 0
    over_rows = np.ones((1, inputs.shape[1]), inputs.dtype)
    return [inputs.mT @ at_hidden, hidden.mT @ at_output, over_rows @ at_hidden, over_rows @ at_output]


def pinball_gradient(errors: np.ndarray, probabilities: np.ndarray, smoothing: float) -> np.ndarray:
    """In each quantile, from its error (..., quantiles). The kink is rounded off within `smoothing` of no error."""
    return (errors / (2 * smoothing) + 0.5).clip(0, 1) - probabilities


def input_noise(batches: np.ndarray, features: int, deviation: float, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Normal noise (networks, rows, features) for each of `batches` (steps, networks, rows)."""
    size = batches[0].size
    pool = deviation * rng.standard_normal((NOISE_POOL + size, features), np.float32)
    for offset in rng.integers(NOISE_POOL, size=len(batches)):
        yield pool[offset : offset + size].reshape(*batches.shape[1:], features)


class AdamW:
    """Changes `parameters` in place: two matrices of weights, which decay, and then biases.

    Loshchilov and Hutter (2019). The schedule of the learning rate lasts for `steps`.
    """

    def __init__(self, parameters: list[np.ndarray], steps: int, learning_rate: float, weight_decay: float) -> None:
        self.parameters, self.steps, self.taken = parameters, steps, 0
        self.learning_rate, self.weight_decay = learning_rate, weight_decay
        self.moments = [np.zeros((2, *parameter.shape), np.float32) for parameter in parameters]

    def step(self, gradients: list[np.ndarray]) -> None:
        self.taken += 1
        rate = self.learning_rate * min(self.taken / WARM_UP_STEPS, 1) * (1 - (self.taken - 1) / self.steps)
        for matrix in self.parameters[:2]:
            matrix *= 1 - rate * self.weight_decay
        for parameter, gradient, (mean, square) in zip(self.parameters, gradients, self.moments, strict=True):
            mean += (1 - MOMENTUM) * (gradient - mean)
            square += (1 - VARIANCE_MEMORY) * (gradient * gradient - square)
            parameter -= rate * (1 - VARIANCE_MEMORY**self.taken) ** 0.5 * mean / (np.sqrt(square) + 1e-6)


@dataclass(repr=False, eq=False)
class QuantileNetworks(BaseEstimator):
    """Networks of one hidden ReLU layer, with an output for each quantile, trained by AdamW on the pinball loss.

    The defaults were chosen on plants and periods that the benchmarks do not score.

    Parameters
    ----------
    hidden_units, batch_size, learning_rate : as usual. The rate is the highest of the schedule.
    weight_decay : the share by which weights shrink at each step, per unit of learning rate.
    input_noise : the standard deviation of the noise added to inputs in training. It drowns those scaled down.
    smoothing : the error, as a clear-sky index, within which the pinball loss's kink is rounded off.
    rows_per_step, min_steps, max_steps : training takes a step for so many rows, as a short history is soon memorised.
    """

    hidden_units: int = 64
    batch_size: int = 128
    learning_rate: float = 0.02
    weight_decay: float = 0.7
    input_noise: float = 0.13
    smoothing: float = 0.02
    rows_per_step: int = 25
    min_steps: int = 80
    max_steps: int = 300

    def fit(
        self,
        inputs: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray,
        input_scales: np.ndarray,
        probabilities: np.ndarray,
        rng: np.random.Generator,
    ) -> Self:
        """Train one network for each row of `targets`.

        Parameters
        ----------
        inputs : (rows, features), standardised, float32.
        targets, weights : (networks, rows). Batches are drawn in proportion to `weights`.
        input_scales : (networks, features), by which each network multiplies its inputs.
        probabilities : (quantiles,), of the quantiles to learn.
        """
        networks, features = input_scales.shape
        self.input_scales_, self.probabilities_ = input_scales, probabilities.astype(np.float32)
        shapes = (networks, features, self.hidden_units), (networks, self.hidden_units, len(probabilities))
        hidden, output = ((rng.standard_normal(shape) / np.sqrt(shape[1])).astype(np.float32) for shape in shapes)
        climatology = np.quantile(targets, probabilities, axis=1).T[:, None].astype(np.float32)
        # Small output weights make each network start from the climatology that its biases hold.
        self.parameters_ = [hidden, 0.3 * output, np.zeros((networks, 1, self.hidden_units), np.float32), climatology]

        steps = int(np.clip(len(inputs) / self.rows_per_step, self.min_steps, self.max_steps))
        batches = np.stack([batches_of(row, (steps, self.batch_size), rng) for row in weights], axis=1)
        targets, network = targets.astype(np.float32), np.arange(networks)[:, None]
        scales = input_scales[:, None].repeat(self.batch_size, axis=1)  # in a batch's shape, which multiplies faster
        optimiser = AdamW(self.parameters_, steps, self.learning_rate, self.weight_decay)
        for batch, noise in zip(batches, input_noise(batches, features, self.input_noise, rng), strict=True):
            noisy = inputs.take(batch, axis=0)
            noisy *= scales
            noisy += noise
            optimiser.step(self.gradients(noisy, targets[network, batch]))
        return self

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        """Ascending quantiles (networks, rows, quantiles) for `inputs` (rows, features)."""
        return np.sort(forward(self.parameters_, inputs * self.input_scales_[:, None])[1])

    def gradients(self, scaled: np.ndarray, targets: np.ndarray) -> list[np.ndarray]:
        """For each of `parameters_`, the gradient of the smoothed pinball loss, summed over rows and quantiles."""
        hidden, outputs = forward(self.parameters_, scaled)
        at_output = pinball_gradient(outputs - targets[..., None], self.probabilities_, self.smoothing)
        return backward(self.parameters_, scaled, hidden, at_output)
