"""The gradients of many replicas of a network in JAX, in the layout of ensemble.py."""

import jax
import jax.numpy as jnp

import ensemble

COMPILER_OPTIONS = {"xla_cpu_prefer_vector_width": 512}

Layers = list[jax.Array]


def activate(case: ensemble.Case, z: jax.Array) -> jax.Array:
    return jnp.tanh(z) if case.tanh else jax.nn.relu(z)


def gradients(case: ensemble.Case, layers: Layers, x: jax.Array, y: jax.Array, importances: jax.Array | float = 1.0) -> Layers:
    """The backward pass written out. Each example's gradient is multiplied by its importance."""
    activations = [x]
    for w in layers[:-1]:
        activations.append(activate(case, w @ activations[-1]))
    dz = layers[-1] @ activations[-1] - y
    if case.bounded:
        dz *= jnp.exp(-0.5 * dz * dz)
    dz *= importances
    found = [dz @ activations[-1].mT]
    for w, a, below in zip(layers[:0:-1], activations[:0:-1], activations[-2::-1]):
        dz = (w.mT @ dz) * (1 - a * a) if case.tanh else jnp.where(a > 0, w.mT @ dz, 0)
        found.insert(0, dz @ below.mT)
    return [gradient / x.shape[-1] for gradient in found]


def autodiff_gradients(
    case: ensemble.Case, layers: Layers, x: jax.Array, y: jax.Array, importances: jax.Array | float = 1.0
) -> Layers:
    def total_risk(layers: Layers) -> jax.Array:
        a = x
        for w in layers[:-1]:
            a = activate(case, w @ a)
        half_square = 0.5 * (layers[-1] @ a - y) ** 2
        return jnp.sum(importances * (1 - jnp.exp(-half_square) if case.bounded else half_square)) / x.shape[-1]

    return jax.grad(total_risk)(layers)
