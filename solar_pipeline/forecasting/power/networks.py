"""Small ReLU networks trained on pinball loss, all at once: one matrix product serves every member."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

HIDDEN = (64,)
BATCH = 128
LEARNING_RATE = 0.02
WEIGHT_DECAY = 0.7
NOISE = 0.13  # added to the inputs in training: it drowns those that were scaled down as less relevant
SMOOTHING = 0.02  # the pinball loss is rounded off over errors this small


@dataclass
class QuantileNetworks:
    """Arrays have the member as their first axis. Each member scales the inputs by its own row of `gains`."""

    levels: np.ndarray
    gains: np.ndarray
    steps: int

    def fit(self, inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> Self:
        """Adam on batches drawn by `weights`. `targets` and `weights` have a row for each member."""
        members, width = self.gains.shape
        sizes = [width, *HIDDEN, len(self.levels)]
        shapes = [(members, *pair) for pair in pairwise(sizes)] + [(members, 1, size) for size in sizes[1:]]
        ends = np.cumsum([np.prod(shape) for shape in shapes])
        flat, gradient, momentum, variance = np.zeros((4, ends[-1]), np.float32)
        parameters, gradients = (
            [part.reshape(shape) for part, shape in zip(np.split(whole, ends[:-1]), shapes, strict=True)]
            for whole in (flat, gradient)
        )
        depth = len(sizes) - 1
        self.matrices_, self.biases_ = parameters[:depth], parameters[depth:]
        for matrix in self.matrices_:
            matrix[:] = rng.standard_normal(matrix.shape) / np.sqrt(matrix.shape[1])
        self.matrices_[-1] *= 0.3
        self.biases_[-1][:, 0] = np.quantile(targets, self.levels, axis=1).T

        batches = np.stack([rng.choice(len(row), (self.steps, BATCH), p=row / row.sum()) for row in weights], axis=1)
        noise = NOISE * rng.standard_normal((4096 + members * BATCH, width), np.float32)
        member, ones, levels = np.arange(members)[:, None], np.ones((1, BATCH), np.float32), np.float32(self.levels)
        scaled, targets = inputs * self.gains[:, None], targets.astype(np.float32)
        for step, (batch, start) in enumerate(zip(batches, rng.integers(4096, size=self.steps), strict=True), 1):
            noisy = scaled[member, batch]
            noisy += noise[start : start + members * BATCH].reshape(noisy.shape)
            layers = self._forward(noisy)
            slope = ((layers[-1] - targets[member, batch, None]) / (2 * SMOOTHING) + 0.5).clip(0, 1) - levels
            for layer in reversed(range(depth)):
                np.matmul(layers[layer].mT, slope, out=gradients[layer])
                np.matmul(ones, slope, out=gradients[depth + layer])
                if layer:
                    slope = slope @ self.matrices_[layer].mT
                    slope *= layers[layer] > 0
            rate = LEARNING_RATE * min(step / 20, 1) * (1 - (step - 1) / self.steps)
            momentum += 0.1 * (gradient - momentum)
            variance += 0.01 * (gradient * gradient - variance)
            flat[: ends[depth - 1]] *= 1 - rate * WEIGHT_DECAY
            flat -= rate * (1 - 0.99**step) ** 0.5 * momentum / (np.sqrt(variance) + 1e-6)
        return self

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        """Each member's ascending quantiles for each row."""
        return np.sort(self._forward(inputs * self.gains[:, None])[-1])

    def importances(self) -> np.ndarray:
        """How strongly each input drives the first layer."""
        return (np.linalg.norm(self.matrices_[0], axis=2) * self.gains).mean(axis=0)

    def _forward(self, inputs: np.ndarray) -> list[np.ndarray]:
        layers = [inputs]
        for matrix, bias in zip(self.matrices_, self.biases_, strict=True):
            layer = layers[-1] @ matrix
            layer += bias
            layers.append(layer if matrix is self.matrices_[-1] else np.maximum(layer, 0, out=layer))
        return layers
