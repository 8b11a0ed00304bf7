"""NumPy and SciPy as peers."""

from functools import partial

import numpy as np
import scipy
from scipy.linalg import blas, eigvalsh
from scipy.sparse.linalg import LinearOperator, eigsh, svds

import spectral
from worker import Form, serve


def normal(precision, count):
    out = np.empty(int(count), precision)
    return {
        bits.__name__: Form(partial(np.random.Generator(bits(1)).standard_normal, out=out, dtype=out.dtype))
        for bits in (np.random.PCG64DXSM, np.random.SFC64)
    }


def gram(a):
    """Returns the upper triangle of the smaller Gram matrix, in Fortran order."""
    return blas.dsyrk(1.0, a.T, trans=int(a.shape[0] <= a.shape[1]))


def by_numpy_eigvalsh(a):
    return np.linalg.eigvalsh(gram(a), "U")[-1] ** 0.5


def by_scipy_eigvalsh(a):
    top = min(a.shape) - 1
    return eigvalsh(gram(a), lower=False, overwrite_a=True, check_finite=False, subset_by_index=(top, top))[0] ** 0.5


def by_arpack(product, size, tolerance):
    operator = LinearOperator((size, size), product, dtype=np.float64)
    start = np.random.default_rng(1).standard_normal(size)
    return eigsh(operator, 1, which="LA", tol=tolerance, v0=start, return_eigenvectors=False)[0] ** 0.5


def by_eigsh(a, tolerance):
    a = spectral.wide(a)
    return by_arpack(lambda v: a @ (v @ a), len(a), tolerance)


def by_eigsh_of_gram(a, tolerance):
    return by_arpack(partial(blas.dsymv, 1.0, gram(a)), min(a.shape), tolerance)


def by_propack(a, tolerance):
    return svds(a, 1, tol=tolerance**0.5, solver="propack", maxiter=200, rng=1, return_singular_vectors=False)[0]


def loosest(method, matrices, truths, accuracy):
    """Gives an iterative method the loosest tolerance that happens to reach the accuracy here."""
    for tolerance in 10.0 ** -np.arange(1, 10, 0.5):
        if all(abs(method(a, tolerance) / truth - 1) <= accuracy for a, truth in zip(matrices, truths)):
            break
    return partial(method, tolerance=tolerance)


def largest_singular_values(count, rows, columns, accuracy):
    matrices = spectral.load(count, rows, columns)
    truths = [by_numpy_eigvalsh(a) for a in matrices]
    methods = {"numpy-eigvalsh": by_numpy_eigvalsh, "scipy-eigvalsh": by_scipy_eigvalsh}
    for name, method in {"eigsh": by_eigsh, "eigsh-of-gram": by_eigsh_of_gram, "svds-propack": by_propack}.items():
        methods[name] = loosest(method, matrices, truths, float(accuracy))
    methods["svd"] = lambda a: np.linalg.svdvals(a)[0]
    return {name: spectral.form(method, matrices) for name, method in methods.items()}


serve(f"NumPy {np.__version__}, SciPy {scipy.__version__}", normal=normal, spectral=largest_singular_values)
