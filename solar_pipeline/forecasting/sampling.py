"""Drawing training rows in proportion to their weights."""

import numpy as np


def systematic_sample(weights: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """The positions of `size` rows, ascending. Each row comes within one of its expected number of times.

    Systematic resampling (Kitagawa 1996). Independent draws would add noise, and cost a search each.
    """
    weight_so_far = np.cumsum(weights, dtype=float)
    drawn_so_far = (weight_so_far / weight_so_far[-1] * size + rng.random(dtype=np.float32)).astype(int)
    return np.repeat(np.arange(len(weights)), np.diff(drawn_so_far, prepend=0))


def batches_of(weights: np.ndarray, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """A systematic sample in random order, laid out in `shape`."""
    return rng.permutation(systematic_sample(weights, int(np.prod(shape)), rng)).reshape(shape)
