"""PyTorch and NumPy on each call of internal/suite/sweep_calls.go, in the ways that are the fastest on some shape."""

from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any

import numpy as np
import safetensors.numpy
import torch
import torch.nn.functional as F
from torch import Tensor

import torch_norms
from torch_network import fused_adam
from torch_norms import load
from worker import Form

aten = torch.ops.aten
EPS = 1e-5

Way = Callable[[], Any]  # gives a call's results: a tensor, or a tuple of them
Calls = dict[str, Iterable[Way]]


class Operands:
    """Those of internal/suite/sweep_operands.go."""

    def __init__(self, precision: str, m: int, n: int, k: int) -> None:
        self.x, self.w, self.dy = load("x", precision, m, k), load("w", precision, -1, k), load("dy", precision, m, n)
        self.start = load("start", precision, -1)
        self.out = self.start.clone()
        self.gain, self.bias = load("vectors", precision, 2, n)
        self.y, self.dx, self.dw, self.xt = (
            self.out[: rows * cols].view(rows, cols) for rows, cols in [(m, n), (m, k), self.w.shape, (k, m)]
        )
        self.m, self.v, self.labels = torch.zeros_like(self.y), torch.zeros_like(self.y), torch.arange(m) * 7 % k

    def result(self, way: Way, collect: Callable[[Any], Any]) -> Tensor:
        self.out.copy_(self.start)
        self.m.zero_()
        self.v.zero_()
        results = collect(way())
        parts = results if isinstance(results, tuple) else [results]
        flat = torch.cat([torch.as_tensor(part).reshape(-1) for part in parts])
        self.out[: len(flat)] = flat
        return self.out


def elements(o: Operands) -> Calls:
    x, y, dy, step = o.x, o.y, o.dy, torch.tensor(1.0)
    flat_x, flat_dy, array, spare = x.view(-1), dy.view(-1), y.numpy(), torch.empty_like(y)
    generator, integers = np.random.Generator(np.random.SFC64(1)), torch.empty(y.shape, dtype=torch.int64)
    normal = partial(generator.standard_normal, dtype=array.dtype)

    def adam() -> Tensor:
        fused_adam(y, o.m, o.v, x, step)
        return y

    return {
        "Exp": [lambda: torch.exp(x, out=y)],
        "Log": [lambda: torch.log(dy, out=y)],
        "Scale": [lambda: torch.mul(x, 0.5, out=y)],
        "AddScaled": [lambda: y.add_(x, alpha=0.5)],
        "Mul": [lambda: torch.mul(x, dy, out=y)],
        "AddMul": [lambda: y.addcmul_(x, dy)],
        "Dot": [lambda: flat_x.dot(flat_dy)],
        "AdamStep": [adam],
        "Activate.relu": [lambda: torch.clamp_min(x, 0, out=y)],
        "Activate.gelu": [lambda: aten.gelu.out(x, out=y), lambda: F.gelu(x)],
        "Activate.gelu-tanh": [lambda: aten.gelu.out(x, approximate="tanh", out=y)],
        "Activate.silu": [lambda: aten.silu.out(x, out=y), lambda: F.silu(x)],
        "Activate.sigmoid": [lambda: torch.sigmoid(x, out=y)],
        "Activate.tanh": [lambda: torch.tanh(x, out=y)],
        "ActivateGrad.relu": [lambda: aten.threshold_backward.grad_input(dy, x, 0, grad_input=y)],
        "ActivateGrad.gelu": [lambda: aten.gelu_backward.grad_input(dy, x, grad_input=y)],
        "ActivateGrad.gelu-tanh": [lambda: aten.gelu_backward.grad_input(dy, x, approximate="tanh", grad_input=y)],
        "ActivateGrad.silu": [lambda: aten.silu_backward.grad_input(dy, x, grad_input=y)],
        "ActivateGrad.sigmoid": [lambda: aten.sigmoid_backward.grad_input(dy, torch.sigmoid(x, out=y), grad_input=y)],
        "ActivateGrad.tanh": [lambda: aten.tanh_backward.grad_input(dy, torch.tanh(x, out=y), grad_input=y)],
        "Normal": [y.normal_, lambda: normal(out=array)],
        "AddNormal": [
            lambda: y.add_(spare.normal_(), alpha=0.5),
            lambda: y.add_(torch.from_numpy(normal(out=spare.numpy())), alpha=0.5),
        ],
        "Uniform": [y.uniform_, lambda: generator.random(out=array, dtype=array.dtype)],
        "Integers": [lambda: integers.random_(1000), lambda: generator.integers(1000, size=array.shape)],
        "Dropout": [lambda: F.dropout(x, 0.25), lambda: torch.mul(x, spare.uniform_().ge_(0.25), out=y).mul_(4 / 3)],
    }


def rows(o: Operands) -> Calls:
    x, y, dy, gain, bias, labels = o.x, o.y, o.dy, o.gain, o.bias, o.labels
    # As under autograd, the gradients get the statistics of the forward call.
    moments = cache(lambda: torch.native_layer_norm(x, gain.shape, gain, bias, EPS)[1:])
    scale = cache(lambda: x.square().mean(1, True).add_(EPS).rsqrt_())
    less_one, half = x.new_full((len(x), 1), -1), min(x.shape[1] // 2, 32)
    frequencies, positions = 0.75 ** torch.arange(half).double(), torch.arange(len(x)).double()

    def cross_entropy_grad() -> tuple[Tensor, Tensor]:
        logs = torch.log_softmax(x, 1, out=y)
        loss = F.nll_loss(logs, labels)
        return logs.exp_().scatter_add_(1, labels[:, None], less_one).div_(len(x)), loss

    def rms_norm() -> Tensor:
        size = torch.linalg.vector_norm(x, dim=1, keepdim=True).square_().div_(len(gain)).add_(EPS)
        return torch.mul(x, size.rsqrt_(), out=y).mul_(gain)

    def rms_norm_grad() -> tuple[Tensor, Tensor]:
        normal = x * scale()
        product = normal * dy
        along = product.mv(gain).div_(len(gain))[:, None]
        return torch.mul(dy, gain, out=y).addcmul_(normal, along, value=-1).mul_(scale()), product.sum(0)

    def rotary() -> Tensor:
        angles = positions.outer(frequencies)[:, None]
        sin, cos = angles.sin().to(x.dtype), angles.cos_().to(x.dtype)
        used = len(gain) - len(gain) % (2 * half)
        (a, b), (c, d) = (m[:, :used].unflatten(1, (-1, 2, half)).unbind(2) for m in (x, y))
        torch.mul(a, cos, out=c).addcmul_(b, sin, value=-1)
        torch.mul(b, cos, out=d).addcmul_(a, sin)
        return y

    return {
        "Softmax": [
            lambda: torch.softmax(x, 1, out=y),
            lambda: torch.sub(x, x.amax(1, True), out=y).exp_().div_(y.sum(1, True)),
        ],
        "SoftmaxGrad": [lambda: aten._softmax_backward_data.out(x, dy, 1, x.dtype, grad_input=y)],
        "CrossEntropy": [
            lambda: F.cross_entropy(x, labels),
            lambda: x.logsumexp(1).mean() - x.gather(1, labels[:, None]).mean(),
        ],
        "CrossEntropyGrad": [cross_entropy_grad],
        "LayerNorm": [lambda: torch.layer_norm(x, gain.shape, gain, bias, EPS)],
        "LayerNormGrad": [
            lambda: aten.native_layer_norm_backward(dy, x, gain.shape, *moments(), gain, bias, [True] * 3),
        ],
        "RMSNorm": [lambda: torch.rms_norm(x, gain.shape, gain, EPS), rms_norm],
        "RMSNormGrad": [rms_norm_grad],
        "Rotary": [rotary],
        "TransposeInto": [lambda: o.xt.copy_(x.T), lambda: x.numpy().T.copy()],
    }


def products(o: Operands) -> Calls:
    x, w, y, dy, dx, dw, bias = o.x, o.w, o.y, o.dy, o.dx, o.dw, o.bias
    wt, dyt, prepared = w.T, dy.T, cache(w.T.contiguous)
    q, k = x[None, None], w[None, None]
    calls: Calls = {
        "InputGrad": [lambda: torch.mm(dy, w, out=dx)],
        "InputGradReLU": [lambda: aten.threshold_backward.grad_input(torch.mm(dy, w, out=dx), x, 0, grad_input=dx)],
        "WeightGrad": [lambda: (torch.mm(dyt, x, out=dw), dy.sum(0))],
        "Gemm": [lambda: dw.addmm_(dyt, x, alpha=0.5)],
        "Attention": [
            lambda: F.scaled_dot_product_attention(q, k, k),
            lambda: (x @ wt).mul_(x.shape[1] ** -0.5).softmax(1) @ w,
        ],
        "Pack": [lambda: wt.clone(memory_format=torch.contiguous_format)],
        "PackBFloat16": [lambda: wt.to(torch.bfloat16, memory_format=torch.contiguous_format)],
        "PackInt8": [lambda: torch.ops.quantized.linear_prepack(quantized(w), bias)],
    }
    finishes: dict[str, Callable[[Tensor], Tensor]] = {
        "Linear": lambda z: z, "LinearReLU": torch.relu_, "LinearActivate": partial(F.silu, inplace=True),
    }

    def layer(finish: Callable[[Tensor], Tensor], weights: Callable[[], Tensor]) -> Way:
        return lambda: finish(torch.addmm(bias, x, weights(), out=y))

    for name, finish in finishes.items():
        calls[name] = [layer(finish, lambda: wt)]
        calls["Packed." + name] = [layer(finish, lambda: wt), layer(finish, prepared)]
    return calls


def quantized(w: Tensor) -> Tensor:
    return torch.quantize_per_channel(w, w.abs().amax(1) / 127, torch.zeros(len(w), dtype=torch.int64), 0, torch.qint8)


def norms(o: Operands) -> Calls:
    x, y = o.x, o.y
    spectral, frobenius = torch_norms.spectral(x)["eigvalsh"], torch_norms.frobenius(x)["dot"]
    of_dy, of_y = torch_norms.spectral(o.dy)["eigvalsh"], torch_norms.spectral(y)["eigvalsh"]
    wide = x if len(x) <= x.shape[1] else x.T

    def with_vectors() -> Tensor:
        return torch.linalg.vector_norm(torch.linalg.eigh(wide @ wide.T).eigenvectors[:, -1] @ wide)

    def both(first: Way, second: Way) -> Way:
        return lambda: first() + second()

    return {
        "Spectral": [spectral],
        "SpectralUpper": [spectral],
        "Solver.Spectral": [with_vectors],
        "Solver.Power": torch_norms.power(x, o.gain).values(),
        "StableRank": [lambda: (frobenius() / spectral()).square_()],
        "Rescale": [lambda: y.div_(of_y())],
        "SpectralProduct": [lambda: spectral() * of_dy()],
        "Frobenius": torch_norms.frobenius(x).values(),
        "L21": torch_norms.pq(x, 2.0, 1).values(),
        "NetworkL21.columns": map(both, *(torch_norms.pq(a.T, 2.0, 1).values() for a in (x, o.dy))),
        "PQ.3-2": torch_norms.pq(x, 3.0, 2).values(),
        "PQ.1.5-3-columns": torch_norms.pq(x.T, 1.5, 3).values(),
    }


def read(file: str) -> np.ndarray:
    if file.endswith(".safetensors"):
        return safetensors.numpy.load_file(file)["x"]
    return np.load(file)["x"] if file.endswith(".npz") else np.load(file)


def files(o: Operands) -> Calls:
    x = o.x.numpy()
    return {
        "WriteNPY+FromMatrix+FromFunc": [lambda: np.save("theirs.npy", x)],
        "WriteNPZ+FromSlice": [lambda: np.savez("theirs.npz", x=x)],
        "WriteSafetensors": [lambda: safetensors.numpy.save_file({"x": x}, "theirs.safetensors")],
    } | {f"Open+Read.{kind}": [partial(read, f"x.{kind}")] for kind in ("npy", "npz", "safetensors")}


def collector(o: Operands, name: str) -> Callable[[Any], Any]:
    """What turns the product of a call into its results, outside the timing."""
    if name.startswith("Write"):
        return lambda _: read("theirs." + name.split("+")[0].removeprefix("Write").lower())
    if name == "PackInt8":
        return lambda packed: o.x @ torch.ops.quantized.linear_unpack(packed)[0].dequantize().T + o.bias
    if name in ("Pack", "PackBFloat16"):
        return lambda packed: o.x @ packed.to(o.x.dtype) + o.bias
    return lambda results: results


def sweep(name: str, precision: str, *shape: str) -> dict[str, Form]:
    o = Operands(precision, *map(int, shape))
    families = (family(o) for family in (elements, rows, products, norms, files))
    ways = next(calls[name] for calls in families if name in calls)
    return {f"way-{i + 1}": Form(way, partial(o.result, way, collector(o, name))) for i, way in enumerate(ways)}
