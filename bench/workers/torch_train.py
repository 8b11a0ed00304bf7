"""An epoch of minibatch SGD on Fashion-MNIST in PyTorch, with the data already in memory."""

import gzip
from itertools import pairwise

import numpy as np
import torch
from torch.nn.functional import cross_entropy, linear, one_hot

from worker import Form

CLASSES = 10


def load(folder, part):
    """Returns the images, scaled to [0, 1] and with a constant input as in basin, and the labels."""

    def read(name, header):
        with gzip.open(f"{folder}/{part}-{name}-ubyte.gz") as file:
            return torch.tensor(np.frombuffer(file.read(), np.uint8, offset=header))

    labels = read("labels-idx1", 8).long()
    images = read("images-idx3", 16).reshape(len(labels), -1) / 255
    return torch.hstack([images, torch.ones(len(labels), 1)]), labels


def activations(layers, x):
    """Returns each layer's input, and last the logits."""
    found = [x]
    for w in layers[:-1]:
        found.append(linear(found[-1], w).relu_())
    return found + [linear(found[-1], layers[-1])]


def with_autograd(layers, rate):
    """A step as it is usually written, with the fused optimizer."""
    optimizer = torch.optim.SGD([w.requires_grad_() for w in layers], lr=rate, fused=True)

    @torch.enable_grad()
    def step(x, labels):
        optimizer.zero_grad()
        cross_entropy(activations(layers, x)[-1], labels).backward()
        optimizer.step()

    return step


def written_out(layers, rate):
    """A step with no autograd, whose weight gradients go straight into the weights."""

    def step(x, labels):
        *inputs, logits = activations(layers, x)
        dz = logits.softmax(1).sub_(one_hot(labels, CLASSES))
        for w, a in zip(reversed(layers), reversed(inputs)):
            below = None if a is x else torch.ops.aten.threshold_backward(dz @ w, a, 0)
            w.addmm_(dz.T, a, alpha=-rate / len(x))
            dz = below

    return step


def train(folder, hidden, batch, rate):
    (x, labels), (test_x, test_labels) = load(folder, "train"), load(folder, "t10k")
    widths = [x.shape[1], *map(int, hidden.split(",")), CLASSES]

    def form(stepper):
        layers = [torch.randn(outputs, inputs) / inputs**0.5 for inputs, outputs in pairwise(widths)]
        step = stepper(layers, float(rate))

        def epoch():
            for rows in torch.randperm(len(x)).split(int(batch)):
                step(x.index_select(0, rows), labels.index_select(0, rows))

        return Form(epoch, lambda: (activations(layers, test_x)[-1].argmax(1) == test_labels).double().mean())

    return {"autograd": form(with_autograd), "written-out": form(written_out)}
