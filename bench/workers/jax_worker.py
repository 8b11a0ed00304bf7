"""JAX as a peer. The whole run is one compiled loop."""

from functools import partial

import jax
import jax.numpy as jnp

import ensemble
from jax_minibatch import minibatch
from jax_network import COMPILER_OPTIONS, autodiff_gradients, gradients
from worker import serve

jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


def descend(case, gradients, group, start, x, y, key, rates, sigmas):
    """Takes each group of replicas through all its steps, so that its data stay in cache."""
    shared = len(x) < case.replicas

    def run_group(operands):
        start, key, *data = operands

        def step(layers, inputs):
            key, rate, sigma = inputs
            noise = case.layers(jax.random.normal(key, start.shape))
            moves = zip(layers, gradients(case, layers, *(data or (x, y))), noise)
            return [jnp.clip(w - rate * g + sigma * z, -case.box, case.box) for w, g, z in moves], None

        def matched_step(layers, inputs):
            key, rate, sigma = inputs
            z = jax.random.normal(key, (len(start), 1, case.examples))
            importances = rate + sigma * case.examples**0.5 * (z - z.mean(axis=-1, keepdims=True))
            moves = zip(layers, gradients(case, layers, *(data or (x, y)), importances))
            return [jnp.clip(w - move, -case.box, case.box) for w, move in moves], None

        inputs = jax.random.split(key, case.steps), rates, sigmas
        return jax.lax.scan(matched_step if case.matched else step, case.layers(start), inputs)[0]

    start, *data = [a.reshape(-1, group, *a.shape[1:]) for a in ([start] if shared else [start, x, y])]
    return jax.lax.map(run_group, (start, jax.random.split(key, len(start)), *data))


def sgd(*request):
    case = ensemble.Case(*request)
    operands = jax.device_put((case.start, case.x, case.y, jax.random.key(1)))

    def form(gradients, group):
        compiled = jax.jit(partial(descend, case, gradients, group), compiler_options=COMPILER_OPTIONS)
        return case.form(lambda rates, sigmas: jax.block_until_ready(compiled(*operands, rates, sigmas)))

    groups = {max(1, case.replicas // share) for share in (1, 4, 16)}
    forms = {f"groups-of-{group}": form(gradients, group) for group in sorted(groups)}
    forms["autodiff"] = form(autodiff_gradients, max(1, case.replicas // 4))
    return forms


serve(jax.__version__, sgd=sgd, minibatch=minibatch)
