"""SciPy's side of the `functions` suite. Reads the arguments; prints a list of [seconds, sum]."""

import json
import sys
import timeit

import numpy as np
from scipy import special

x = np.array(json.load(sys.stdin))
calls = [lambda: special.erf(1.1 * x), lambda: special.erfc(1.1 * x), lambda: special.voigt_profile(x, 1.1, 0.5)]
timings = [[min(timeit.repeat(call, number=10, repeat=10)) / 10, call().sum()] for call in calls]
json.dump(timings, sys.stdout)
