"""NumPy's side of the `kernels` suite. Reads {"rows": N}; prints a list of {name, seconds, value}."""

import json
import sys
import timeit

import numpy as np


def measure(name, work):
    calls = max(1, int(0.005 / timeit.timeit(work, number=1)))
    seconds = min(timeit.repeat(work, number=calls, repeat=5)) / calls
    return {"name": name, "seconds": seconds, "value": float(work())}


row = np.arange(json.load(sys.stdin)["rows"])
y = np.sin(0.37 * row) + 0.25
x = 0.8 * y + 0.5 * np.cos(1.13 * row)


def mse():
    error = x - y
    return error @ error / len(error)


def emc():
    product = x * y
    return product.sum() / np.abs(product).sum()


timings = [
    measure("NumPy mse", mse),
    measure("NumPy emc", emc),
    measure("NumPy cc", lambda: np.corrcoef(x, y)[0, 1]),
]
json.dump(timings, sys.stdout)
