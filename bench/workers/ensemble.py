"""The case of SGD on many replicas of a network, for JAX and PyTorch.

A layer is [replica, output, input] and activations are [replica, width, example]:
with the examples last, every loop over them is contiguous.
"""

from itertools import pairwise

import numpy as np

from worker import Form


class Case:
    """The operands of a request "sgd WIDTHS LOSS EXAMPLES REPLICAS STEPS RATE SIGMA BOX ACTIVATION NOISE BIAS"."""

    def __init__(self, widths, loss, examples, replicas, steps, rate, sigma, box, activation, noise, bias):
        widths = [int(width) for width in widths.split("-")]
        self.shapes = [(outputs, inputs) for inputs, outputs in pairwise(widths)]
        self.bounded, self.tanh, self.matched = loss == "bounded", activation == "tanh", noise == "matched"
        self.linear, self.hinge = activation == "linear", loss == "hinge"
        self.classes, self.bias = loss == "cross-entropy", bias == "true"
        self.examples, self.replicas, self.steps = int(examples), int(replicas), int(steps)
        self.rate, self.sigma, self.box = float(rate), float(sigma), float(box)
        # There is one data set for each replica, or one for all.
        self.x = np.fromfile("x", np.float32).reshape(-1, self.examples, widths[0]).swapaxes(1, 2).copy()
        self.y = np.fromfile("y", np.float32).reshape(-1, 1, self.examples)
        self.start = np.tile(np.fromfile("start", np.float32), (self.replicas, 1))
        self.weights = self.start.shape[1]

    def layers(self, flat):
        """Splits [replica, weight] into layers. Their biases, if any, follow as layers of one input."""
        shapes = [(outputs, inputs + self.bias) for outputs, inputs in self.shapes]
        ends = np.cumsum([0] + [outputs * inputs for outputs, inputs in shapes]).tolist()
        layers = [flat[:, a:b].reshape(-1, *shape) for (a, b), shape in zip(pairwise(ends), shapes)]
        return [w[..., :-1] for w in layers] + [w[..., -1:] for w in layers] if self.bias else layers

    def flat(self, layers):
        """Joins the layers of all replicas into [replica, weight]."""
        depth = len(self.shapes)
        joined = [np.concatenate([np.asarray(part) for part in layers[i::depth]], axis=-1) for i in range(depth)]
        return np.hstack([layer.reshape(self.replicas, -1) for layer in joined])

    def form(self, run):
        """Makes a form of run(rates, sigmas), which takes a step for each pair and returns the layers.

        The check puts the very code that is timed through one noiseless step, and
        through a whole run of noise alone.
        """
        rates, sigmas = np.full(self.steps, self.rate, np.float32), np.full(self.steps, self.sigma, np.float32)
        zeros, first_only = np.zeros_like(rates), rates * (np.arange(self.steps) == 0)

        run(rates, sigmas)  # compiles
        return Form(lambda: run(rates, sigmas), lambda: [self.flat(run(first_only, zeros)), self.flat(run(zeros, sigmas))])
