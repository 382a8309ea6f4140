"""Times lmfit's 95% profile intervals for a four-parameter logistic curve."""

import json
import sys
import timeit

import lmfit
import numpy as np

x, y, values = map(np.array, json.load(sys.stdin))


def residual(p):
    return p["low"] + (p["high"] - p["low"]) / (1 + (x / p["middle"]) ** p["slope"]) - y


start = lmfit.create_params(**dict(zip(["low", "high", "middle", "slope"], values)))
minimizer = lmfit.Minimizer(residual, start)
result = minimizer.minimize()


def intervals():
    return lmfit.conf_interval(minimizer, result, sigmas=[0.95])


ends = [[found[0][1], found[-1][1]] for found in intervals().values()]
json.dump([min(timeit.repeat(intervals, number=1, repeat=7)), ends], sys.stdout)
