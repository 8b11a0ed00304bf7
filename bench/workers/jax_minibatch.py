"""Minibatch SGD and Adam on many replicas of a ReLU network, in JAX."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

import ensemble
from jax_network import COMPILER_OPTIONS, Layers, gradients
from worker import Form

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8


def draw_rows(case: ensemble.Case, size: int, key: jax.Array, replicas: int) -> jax.Array:
    """Gives [step, replica, example]. It takes half the bits of randint, for a bias under n/2³²."""
    return jax.random.bits(key, (case.steps, replicas, size), jnp.uint32) % case.examples


def descend(case: ensemble.Case, size: int, adam: bool, start: jax.Array, table: jax.Array, keys: jax.Array) -> Layers:
    """Takes each group of replicas, one for each key, through all its steps.

    The table is [replica, example, column], with y in the last column, so that one gather fetches a batch.
    """

    def run_group(operands: tuple[jax.Array, jax.Array, jax.Array]) -> Layers:
        start, table, key = operands
        rows = draw_rows(case, size, key, len(start)) + case.examples * jnp.arange(len(start), dtype=jnp.uint32)[:, None]
        table = table.reshape(-1, table.shape[-1])

        def step(state: list[Layers], inputs: tuple[jax.Array, jax.Array]) -> tuple[list[Layers], None]:
            (layers, *moments), (rows, t) = state, inputs
            batch = table.at[rows].get(mode="promise_in_bounds").mT
            moves = gradients(case, layers, batch[:, :-1], batch[:, -1:])
            if adam:
                means = [BETA1 * m + (1 - BETA1) * g for m, g in zip(moments[0], moves)]
                squares = [BETA2 * v + (1 - BETA2) * g * g for v, g in zip(moments[1], moves)]
                unbias1, unbias2 = 1 / (1 - BETA1**t), jax.lax.rsqrt(1 - BETA2**t)
                moves = [unbias1 * m / (jnp.sqrt(v) * unbias2 + EPSILON) for m, v in zip(means, squares)]
                moments = [means, squares]
            return [[jnp.clip(w - case.rate * g, -case.box, case.box) for w, g in zip(layers, moves)], *moments], None

        state = [case.layers(start)] + [case.layers(jnp.zeros_like(start))] * (2 if adam else 0)
        return jax.lax.scan(step, state, (rows, jnp.arange(1.0, case.steps + 1)))[0][0]

    start, table = [a.reshape(len(keys), -1, *a.shape[1:]) for a in (start, table)]
    return jax.lax.map(run_group, (start, table, keys))


def minibatch(size: str, optimizer: str, *request: str) -> dict[str, Form]:
    """Answers "minibatch SIZE OPTIMIZER", followed by the arguments of an ensemble.Case.

    The check gives the final weights of the first and the last replica, each followed by the rows that it drew.
    """
    case = ensemble.Case(*request)
    start, table = jax.device_put((case.start, np.concatenate([case.x, case.y], axis=1).swapaxes(1, 2).copy()))

    def form(group: int) -> Form:
        keys = jax.random.split(jax.random.key(1), case.replicas // group)
        compiled = jax.jit(partial(descend, case, int(size), optimizer == "adam"), compiler_options=COMPILER_OPTIONS)

        def run() -> Layers:
            return jax.block_until_ready(compiled(start, table, keys))

        def check() -> np.ndarray:
            weights = case.flat(run())
            rows = jax.jit(lambda keys: [draw_rows(case, int(size), keys[i], group)[:, i].ravel() for i in (0, -1)])(keys)
            return np.concatenate([weights[0], rows[0], weights[-1], rows[-1]], dtype=np.float32)

        run()  # compiles
        return Form(run, check)

    # Smaller groups, the units or the replicas on the last axis, and the "rbg" generator are all slower.
    return {f"groups-of-{group}": form(group) for group in (16, case.replicas)}
