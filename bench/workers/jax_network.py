"""The gradients of many replicas of a network in JAX, in the layout of ensemble.py."""

import jax
import jax.numpy as jnp

import ensemble

COMPILER_OPTIONS = {"xla_cpu_prefer_vector_width": 512}

Layers = list[jax.Array]


def activate(case: ensemble.Case, z: jax.Array) -> jax.Array:
    if case.linear:
        return z
    return jnp.tanh(z) if case.tanh else jax.nn.relu(z)


def through(case: ensemble.Case, dz: jax.Array, a: jax.Array) -> jax.Array:
    """Carries deltas back through units whose values are a."""
    if case.linear:
        return dz
    return dz * (1 - a * a) if case.tanh else jnp.where(a > 0, dz, 0)


def forward(case: ensemble.Case, layers: Layers, x: jax.Array) -> Layers:
    """Gives each layer's input, and last the outputs."""
    depth, values = len(case.shapes), [x]
    for i, w in enumerate(layers[:depth]):
        z = w @ values[-1] + layers[depth + i] if case.bias else w @ values[-1]
        values.append(activate(case, z) if i < depth - 1 else z)
    return values


def is_class(y: jax.Array, classes: int) -> jax.Array:
    return y == jnp.arange(classes, dtype=y.dtype)[:, None]


def gradients(case: ensemble.Case, layers: Layers, x: jax.Array, y: jax.Array, importances: jax.Array | float = 1.0) -> Layers:
    """The backward pass written out. Each example's gradient is multiplied by its importance."""
    *activations, f = forward(case, layers, x)
    dz = jax.nn.softmax(f, axis=-2) - is_class(y, f.shape[-2]) if case.classes else f - y
    if case.hinge:
        dz = jnp.where(y * f <= 1, -y, 0)
    if case.bounded:
        dz *= jnp.exp(-0.5 * dz * dz)
    deltas = [dz * importances]
    for w, a in zip(layers[len(activations) - 1 : 0 : -1], activations[:0:-1]):
        deltas.insert(0, through(case, w.mT @ deltas[0], a))
    found = [dz @ below.mT for dz, below in zip(deltas, activations)]
    if case.bias:
        found += [dz.sum(axis=-1, keepdims=True) for dz in deltas]
    return [gradient / x.shape[-1] for gradient in found]


def autodiff_gradients(
    case: ensemble.Case, layers: Layers, x: jax.Array, y: jax.Array, importances: jax.Array | float = 1.0
) -> Layers:
    def total_risk(layers: Layers) -> jax.Array:
        f = forward(case, layers, x)[-1]
        if case.classes:
            losses = -jax.nn.log_softmax(f, axis=-2) * is_class(y, f.shape[-2])
        elif case.hinge:
            losses = jax.nn.relu(1 - y * f)
        else:
            half_square = 0.5 * (f - y) ** 2
            losses = 1 - jnp.exp(-half_square) if case.bounded else half_square
        return jnp.sum(importances * losses) / x.shape[-1]

    return jax.grad(total_risk)(layers)
