"""The largest singular values of a few matrices, for the NumPy and PyTorch workers."""

import numpy as np

from worker import Form


def load(count, rows, columns):
    return list(np.fromfile("matrices", np.float64).reshape(int(count), int(rows), int(columns)))


def wide(a):
    """Returns whichever of a and its transpose has the smaller product with its own transpose."""
    return a if a.shape[0] <= a.shape[1] else a.T


def form(largest, matrices):
    return Form(lambda: [float(largest(a)) for a in matrices])
