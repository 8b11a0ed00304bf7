"""The Python side of the worker protocol, which internal/worker describes."""

import gc
import sys
import time
from typing import Callable, NamedTuple

import numpy as np


class Form(NamedTuple):
    """One way in which a library can do the work of a case."""

    call: Callable  # what is timed
    check: Callable | None = None  # gives the array to be checked, where call does not


def timed(call, calls):
    gc.disable()
    start = time.perf_counter_ns()
    for _ in range(calls):
        result = call()
    elapsed = time.perf_counter_ns() - start
    gc.enable()
    return elapsed, result


def serve(version, **kinds):
    """Answers requests. Each of kinds turns a case's arguments into a dict of named forms."""
    forms = []

    def answer(verb, *args):
        nonlocal forms
        if verb == "version":
            return version
        if verb == "setup":
            named = kinds[args[0]](*args[1:])
            forms = list(named.values())
            return " ".join(named)
        form = forms[int(args[0])]
        if verb == "time":
            return timed(form.call, int(args[1]))[0]
        elapsed, result = timed(form.call, 1)
        np.ascontiguousarray(form.check() if form.check else result).tofile("result")
        return elapsed

    for request in sys.stdin:
        try:
            print("ok", answer(*request.split()), flush=True)
        except Exception as error:  # whatever it is, the driver reports it beside the case
            print("error", repr(error).replace("\n", " ")[:300], flush=True)
