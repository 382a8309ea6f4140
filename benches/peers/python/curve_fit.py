"""Fits a*exp(-k*x) + c to a CSV file with SciPy, from starting values near the answer."""

import json
import sys

import numpy as np
from scipy.optimize import curve_fit

x, y = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1, unpack=True)
values, covariance = curve_fit(lambda x, a, k, c: a * np.exp(-k * x) + c, x, y, p0=[4, 1, 1])
json.dump({"k": values[1], "stderr": np.sqrt(covariance[1, 1])}, sys.stdout)
