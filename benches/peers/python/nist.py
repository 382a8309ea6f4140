"""Times lmfit, with its default settings, on NIST's regressions from their official starts.

Reads a JSON list of regressions. Prints a JSON list with `seconds` and `values` for each start.
"""

import json
import sys
import timeit

import lmfit
import numpy as np

NAMES = {"exp": np.exp, "ln": np.log, "sin": np.sin, "cos": np.cos, "atan": np.arctan, "pi": np.pi}


def measure(regression, start):
    names = NAMES | {name: np.array(column) for name, column in regression["columns"]}
    observed = eval(regression["response"], names)
    model = eval(f"lambda {', '.join(start)}: {regression['formula'].replace('^', '**')}", names)
    parameters = lmfit.create_params(**start)

    def residuals(parameters):
        return model(**parameters.valuesdict()) - observed

    def fit():
        return lmfit.minimize(residuals, parameters, nan_policy="propagate")

    values = [value if np.isfinite(value) else 0 for value in fit().params.valuesdict().values()]
    return {"seconds": min(timeit.repeat(fit, number=1, repeat=3)), "values": values}


def main():
    np.seterr(all="ignore")
    regressions = json.load(sys.stdin)
    print(json.dumps([measure(each, start) for each in regressions for start in each["starts"]]))


if __name__ == "__main__":
    main()
