"""NumPy and SciPy as peers."""

from functools import partial

import numpy as np
import scipy

from worker import Form, serve


def normal(precision, count):
    out = np.empty(int(count), precision)
    return {
        bits.__name__: Form(partial(np.random.Generator(bits(1)).standard_normal, out=out, dtype=out.dtype))
        for bits in (np.random.PCG64DXSM, np.random.SFC64)
    }


serve(f"NumPy {np.__version__}, SciPy {scipy.__version__}", normal=normal)
