"""Times SciPy's curve_fit from 5% off the answer, or NumPy's lstsq on known periods.

Prints the best time with standard errors, or null if the fit is worse than the truth.
"""

import json
import sys
import time

import numpy as np
from scipy.optimize import curve_fit

SHORTEST_TIMING = 0.05


def nonlinear(job, x):
    names, truth = zip(*job["truth"])
    source = f"lambda x, {', '.join(names)}: {job['formula'].replace('^', '**')}"
    model = eval(source, {"exp": np.exp, "sin": np.sin, "pi": np.pi})
    start = [value * (1 + 0.05 * (-1) ** at) for at, value in enumerate(truth)]

    def fit(y):
        values, covariance = curve_fit(model, x, y, p0=start)
        return lambda: model(x, *values), np.sqrt(np.diag(covariance))

    return model(x, *truth), fit


def linear(job, x):
    def fit(y):
        angles = np.outer(x, 2 * np.pi / np.array(job["periods"]))
        design = np.column_stack([np.ones_like(x), np.sin(angles), np.cos(angles)])
        values, squares, *_ = np.linalg.lstsq(design, y, rcond=None)
        variances = np.diag(np.linalg.inv(design.T @ design)) * squares / (len(y) - len(values))
        return lambda: design @ values, np.sqrt(variances)

    waves = (np.sin(2 * np.pi * x / period + k) / k for k, period in enumerate(job["periods"], 1))
    return sum(waves), fit


def main():
    job = json.load(sys.stdin)
    x = np.linspace(*job["range"], job["rows"], endpoint=False)
    truth, fit = (linear if job["periods"] else nonlinear)(job, x)
    y = truth + job["noise"] * truth.std() * np.random.default_rng(0).standard_normal(len(x))
    times = []
    while len(times) < job["runs"] or sum(times) < SHORTEST_TIMING:
        began = time.perf_counter()
        predict, _ = fit(y)
        times.append(time.perf_counter() - began)
    is_right = np.sum((predict() - y) ** 2) <= 1.001 * np.sum((truth - y) ** 2)
    json.dump(min(times) if is_right else None, sys.stdout)


if __name__ == "__main__":
    main()
