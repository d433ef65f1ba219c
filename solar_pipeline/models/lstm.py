"""A one-layer LSTM in JAX that gives a number for each step of a sequence. Imported only to fit or to predict."""

from functools import partial

import numpy as np

from solar_pipeline.errors import DataError

try:
    import jax
    import jax.numpy as jnp
    import optax
except ImportError:
    raise DataError("the LSTM needs JAX. Install it with `pip install 'solar-pipeline[lstm]'`.") from None

BATCH = 32  # sequences. Every batch has this shape, so that JAX compiles once
LEARNING_RATE = 0.01  # at first; it falls to 0 along a cosine
ADAM = optax.scale_by_adam()

Weights = dict[str, np.ndarray]


def train(inputs: np.ndarray, target: np.ndarray, drop: np.ndarray, units: int, steps: int, seed: int) -> Weights:
    """Fit `inputs` (sequence, step, input) to `target` (sequence, step; null to skip) by Adam on squared error.

    Whenever an observation is shown, each of its inputs is zeroed with that input's probability in `drop`.
    """
    random, width = np.random.default_rng(seed), inputs.shape[-1] + units
    weights = {
        "gates": random.normal(0, width**-0.5, (width, 4 * units)),
        "gate_bias": np.repeat([0.0, 1, 0, 0], units),  # the forget gate starts open (Jozefowicz et al. 2015)
        "output": random.normal(0, units**-0.5, units),
        "output_bias": np.zeros(()),
    }
    state = ADAM.init(weights := jax.tree.map(jnp.asarray, weights))
    for rate in LEARNING_RATE * (1 + np.cos(np.linspace(0, np.pi, steps))) / 2:
        batch = random.integers(len(inputs), size=BATCH)
        kept = random.random(inputs[batch].shape) >= drop
        weights, state = _step(weights, state, inputs[batch] * kept, target[batch], rate)
    return jax.tree.map(np.asarray, weights)


def run(weights: Weights, inputs: np.ndarray) -> np.ndarray:
    """The output at each step of each sequence."""
    padded = np.pad(inputs, [(0, -len(inputs) % BATCH), (0, 0), (0, 0)])
    outputs = [_forward(weights, batch) for batch in np.split(padded, len(padded) // BATCH)]
    return np.concatenate(outputs, dtype=float)[: len(inputs)]


def _cell(weights: Weights, state: tuple[jax.Array, jax.Array], inputs: jax.Array) -> tuple[tuple, jax.Array]:
    hidden, memory = state
    gates = jnp.hstack([inputs, hidden]) @ weights["gates"] + weights["gate_bias"]
    admit, retain, reveal, news = jnp.split(gates, 4, axis=1)
    memory = jax.nn.sigmoid(retain) * memory + jax.nn.sigmoid(admit) * jnp.tanh(news)
    hidden = jax.nn.sigmoid(reveal) * jnp.tanh(memory)
    return (hidden, memory), hidden


@jax.jit
def _forward(weights: Weights, inputs: jax.Array) -> jax.Array:
    blank = jnp.zeros((len(inputs), len(weights["output"])))
    _, hidden = jax.lax.scan(partial(_cell, weights), (blank, blank), inputs.swapaxes(0, 1))
    return (hidden @ weights["output"] + weights["output_bias"]).T


@jax.jit
def _step(weights: Weights, state: optax.OptState, inputs: jax.Array, target: jax.Array, rate: float) -> tuple:
    def loss(weights: Weights) -> jax.Array:
        return jnp.mean(~jnp.isnan(target) * (_forward(weights, inputs) - jnp.nan_to_num(target)) ** 2)

    direction, state = ADAM.update(jax.grad(loss)(weights), state)
    return jax.tree.map(lambda weight, move: weight - rate * move, weights, direction), state
