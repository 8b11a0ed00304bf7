"""Noiseless steps of PyTorch's own optimizers, on the gradients of autograd."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np
import torch

from worker import Form

OPTIMIZERS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    "sgd": torch.optim.SGD,
    "momentum": partial(torch.optim.SGD, momentum=0.9),
    "nesterov": partial(torch.optim.SGD, momentum=0.9, nesterov=True),
    "adam": torch.optim.AdamW,
}


def load(name: str) -> torch.Tensor:
    return torch.from_numpy(np.fromfile(name, np.float64))


def descend(name: str, shape: str, steps: str, rate: str, decay: str) -> dict[str, Form]:
    """Trains a ReLU network with biases under cross-entropy. As in basin, a bias ends its row."""
    widths = [int(width) for width in shape.split("-")]
    x, labels = load("x").reshape(-1, widths[0]), load("y").long()
    pieces = load("start").split([(inputs + 1) * outputs for inputs, outputs in pairwise(widths)])

    @torch.enable_grad()
    def run() -> torch.Tensor:
        layers = [piece.reshape(outputs, -1).clone().requires_grad_() for piece, outputs in zip(pieces, widths[1:])]
        optimizer = OPTIMIZERS[name](layers, lr=float(rate), weight_decay=float(decay))
        for _ in range(int(steps)):
            optimizer.zero_grad()
            z = x
            for depth, layer in enumerate(layers):
                z = torch.nn.functional.linear(z.relu() if depth else z, layer[:, :-1], layer[:, -1])
            torch.nn.functional.cross_entropy(z, labels).backward()
            optimizer.step()
        return torch.cat([layer.detach().flatten() for layer in layers])

    return {"autograd": Form(run)}
