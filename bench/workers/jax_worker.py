"""JAX as a peer. The whole run is one compiled loop."""

from functools import partial

import jax
import jax.numpy as jnp

import ensemble
from worker import serve

jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)

COMPILER_OPTIONS = {"xla_cpu_prefer_vector_width": 512}


def gradients(case, layers, x, y):
    """The backward pass written out."""
    activations = [x]
    for w in layers[:-1]:
        activations.append(jnp.maximum(w @ activations[-1], 0))
    dz = layers[-1] @ activations[-1] - y
    if case.bounded:
        dz *= jnp.exp(-0.5 * dz * dz)
    found = [dz @ activations[-1].mT]
    for w, a, below in zip(layers[:0:-1], activations[:0:-1], activations[-2::-1]):
        dz = jnp.where(a > 0, w.mT @ dz, 0)
        found.insert(0, dz @ below.mT)
    return [gradient / case.examples for gradient in found]


def autodiff_gradients(case, layers, x, y):
    def total_risk(layers):
        a = x
        for w in layers[:-1]:
            a = jax.nn.relu(w @ a)
        half_square = 0.5 * (layers[-1] @ a - y) ** 2
        return jnp.sum(1 - jnp.exp(-half_square) if case.bounded else half_square) / case.examples

    return jax.grad(total_risk)(layers)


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

        return jax.lax.scan(step, case.layers(start), (jax.random.split(key, case.steps), rates, sigmas))[0]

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


serve(jax.__version__, sgd=sgd)
