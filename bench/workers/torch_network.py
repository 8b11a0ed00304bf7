"""PyTorch on attention, and on Adam steps of a whole network."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch
import torch.nn.functional as F

from worker import Form

# The same as in internal/suite/network.go.
RATE, BETA1, BETA2, EPSILON, DECAY = 1e-3, 0.9, 0.999, 1e-8, 0.01


def read(name: str, *shape: int) -> torch.Tensor:
    return torch.from_numpy(np.fromfile(name, np.float32)).reshape(shape).clone()


def attention(size: str, queries: str, keys: str, causal: str) -> dict[str, Form]:
    """The fused kernel, on operands that have been laid out head by head beforehand."""

    def heads(name: str, count: str) -> torch.Tensor:
        return read(name, 1, -1, int(count), int(size)).transpose(1, 2).contiguous()

    q, k, v = heads("q", queries), heads("k", keys), heads("v", keys)
    tokens, seen, group = q.shape[2], k.shape[2], int(queries) // int(keys)
    masks = causal == "true" and tokens > 1
    mask = torch.full((tokens, seen), -torch.inf).triu(seen - tokens + 1) if masks else None
    is_causal = masks and tokens == seen
    q_by_group = q.view(1, int(keys), group * tokens, -1)
    mask_by_group = None if mask is None else mask.repeat(group, 1)

    def form(call: Callable[[], torch.Tensor]) -> Form:
        return Form(call, lambda: call().reshape(q.shape).transpose(1, 2))

    fused = F.scaled_dot_product_attention
    return {
        "by-head": form(lambda: fused(q, k, v, None if is_causal else mask, is_causal=is_causal, enable_gqa=True)),
        "by-group": form(lambda: fused(q_by_group, k, v, mask_by_group)),
    }


def fused_adam(w: torch.Tensor, m: torch.Tensor, v: torch.Tensor, grad: torch.Tensor, step: torch.Tensor) -> None:
    """The kernel of AdamW(fused=True), without the optimizer's Python."""
    torch._fused_adamw_(
        [w], [grad], [m], [v], [], [step],
        lr=RATE, beta1=BETA1, beta2=BETA2, weight_decay=DECAY, eps=EPSILON, amsgrad=False, maximize=False,
    )


def adam_steps(sizes: str, batch: str, steps: str) -> dict[str, Form]:
    """Each call starts afresh, takes the batches in turn, and returns each step's loss."""
    widths, rows = [int(n) for n in sizes.split("-")], int(batch)
    start, xs, labels = read("w", -1), read("x", -1, rows, widths[0]), read("labels", -1, rows).long()
    batches = [(xs[i % len(xs)], labels[i % len(xs)]) for i in range(int(steps))]
    flat, grad, m, v = (torch.zeros_like(start) for _ in range(4))

    def layers_of(values: torch.Tensor) -> list[tuple[torch.Tensor, torch.Tensor]]:
        parts = values.split([n for inputs, outputs in pairwise(widths) for n in (outputs * inputs, outputs)])
        return [(w.view(len(bias), -1), bias) for w, bias in zip(parts[::2], parts[1::2])]

    def forward(layers: list[tuple[torch.Tensor, torch.Tensor]], x: torch.Tensor) -> list[torch.Tensor]:
        stages = [x]
        for w, bias in layers[:-1]:
            stages.append(F.linear(stages[-1], w, bias).relu_())
        return [*stages, F.linear(stages[-1], *layers[-1])]

    layers, gradients = layers_of(flat), layers_of(grad)
    leaves = [(w.detach().requires_grad_(), bias.detach().requires_grad_()) for w, bias in layers]
    optimizer = torch.optim.AdamW([p for layer in leaves for p in layer], RATE, (BETA1, BETA2), EPSILON, DECAY, fused=True)
    every_row = torch.arange(rows)

    @torch.enable_grad()
    def autograd() -> torch.Tensor:
        flat.copy_(start)
        for state in optimizer.state.values():
            for tensor in state.values():
                tensor.zero_()
        losses = []
        for x, label in batches:
            optimizer.zero_grad()
            loss = F.cross_entropy(forward(leaves, x)[-1], label)
            loss.backward()
            optimizer.step()
            losses.append(loss.detach())
        return torch.stack(losses)

    def written_out() -> torch.Tensor:
        flat.copy_(start)
        m.zero_()
        v.zero_()
        losses, step = [], torch.tensor(0.0)
        for x, label in batches:
            *stages, logits = forward(layers, x)
            logs = logits.log_softmax(1)
            losses.append(F.nll_loss(logs, label))
            dy = logs.exp_()
            dy[every_row, label] -= 1
            dy /= rows
            for i in reversed(range(len(layers))):
                torch.mm(dy.T, stages[i], out=gradients[i][0])
                torch.sum(dy, 0, out=gradients[i][1])
                if i > 0:
                    dy = torch.ops.aten.threshold_backward(dy @ layers[i][0], stages[i], 0)
            fused_adam(flat, m, v, grad, step.add_(1))
        return torch.stack(losses)

    return {"autograd": Form(autograd), "written-out": Form(written_out)}
