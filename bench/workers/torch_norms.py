"""Matrix norms in PyTorch, each in the ways that are the fastest on some shape."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from worker import Form

Ways = dict[str, Callable[[], Tensor]]


def load(name: str, precision: str, *shape: str | int) -> Tensor:
    """Copies the operand, so that it is aligned as PyTorch's own tensors are."""
    return torch.tensor(np.fromfile(name, precision).reshape([int(side) for side in shape]))


def spectral(a: Tensor) -> Ways:
    wide = a if a.shape[-2] <= a.shape[-1] else a.mT
    return {
        "eigvalsh": lambda: torch.linalg.eigvalsh(wide @ wide.mT)[..., -1].sqrt(),
        "svdvals": lambda: torch.linalg.svdvals(a)[..., 0],
    }


def power(a: Tensor, start: Tensor) -> Ways:
    """One step, which leaves both unit vectors, as spectral normalisation needs."""

    def step(times: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
        u = times(a, start)
        v = times(transposed, u.div_(u.dot(u).sqrt_()))
        value = v.dot(v).sqrt_()
        v.div_(value)
        return value

    transposed = a.T
    return {"mv": partial(step, torch.mv), "sum": partial(step, lambda m, x: (m * x).sum(1))}


def frobenius(a: Tensor) -> Ways:
    flat = a.view(-1)
    return {"vector_norm": lambda: torch.linalg.vector_norm(flat), "dot": lambda: flat.dot(flat).sqrt_()}


def pq(a: Tensor, p: float, q: float) -> Ways:
    """Takes the norms of a's rows."""
    ones = torch.ones(a.shape[1], dtype=a.dtype)

    def outer(norms: Tensor) -> Tensor:
        return norms.sum() if q == 1 else torch.linalg.vector_norm(norms, q)

    def by_powers(powers: Callable[[], Tensor], add: Callable[[Tensor], Tensor]) -> Tensor:
        return outer(add(powers()).pow_(1 / p))

    raised: Ways = {"square": a.square} if p == 2 else {"pow": lambda: a.abs().pow_(p)}
    if not p.is_integer():
        raised["log"] = lambda: a.abs().log_().mul_(p).exp_()
    ways: Ways = {"vector_norm": lambda: outer(torch.linalg.vector_norm(a, p, dim=1))}
    for name, powers in raised.items():
        ways[f"{name}-sum"] = partial(by_powers, powers, lambda x: x.sum(1))
        ways[f"{name}-mv"] = partial(by_powers, powers, lambda x: x.mv(ones))
    return ways


def spectral_batch(precision: str, count: str, rows: str, columns: str, _accuracy: str) -> dict[str, Form]:
    return {name: Form(way) for name, way in spectral(load("matrices", precision, count, rows, columns)).items()}
