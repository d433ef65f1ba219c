"""A one-layer LSTM in JAX that gives a number for each step of a sequence. Imported only to fit or to predict."""

from functools import partial

import numpy as np

from solar_pipeline.core.errors import DataError

try:
    import jax
    import jax.numpy as jnp
    from jax.example_libraries import optimizers
except ImportError:
    raise DataError("the LSTM needs JAX. In your clone of solar-pipeline, run `pip install '.[lstm]'`.") from None

BATCH = 32  # sequences. Every batch has this shape, so that JAX compiles once
LEARNING_RATE = 0.01  # at first; it falls to 0 along a cosine

Weights = dict[str, np.ndarray]
State = optimizers.OptimizerState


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
    adam = optimizers.adam(LEARNING_RATE)
    state = adam.init_fn(jax.tree.map(jnp.asarray, weights))
    for number, rate in enumerate(LEARNING_RATE * (1 + np.cos(np.linspace(0, np.pi, steps))) / 2):
        batch = random.integers(len(inputs), size=BATCH)
        kept = random.random(inputs[batch].shape) >= drop
        state = _step(state, inputs[batch] * kept, target[batch], number, rate)
    return jax.tree.map(np.asarray, adam.params_fn(state))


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
def _step(state: State, inputs: jax.Array, target: jax.Array, number: int, rate: float) -> State:
    def loss(weights: Weights) -> jax.Array:
        return jnp.mean(~jnp.isnan(target) * (_forward(weights, inputs) - jnp.nan_to_num(target)) ** 2)

    adam = optimizers.adam(lambda _: rate)
    return adam.update_fn(number, jax.grad(loss)(adam.params_fn(state)), state)
