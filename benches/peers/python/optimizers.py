"""Runs one optimizer on one problem, from fresh starts, until it reaches the target or a limit.

Reads JSON with the problem, `optimizer`, `seeds`, and a limit in `seconds` or `evaluations`.
Prints a JSON list with `reached`, `seconds` and `evaluations` for each seed. It stops once more
than half of the seeds have missed, since that settles the median.
"""

import json
import sys
import time
import warnings

import numpy as np
from models import MODELS, TAU
from scipy import fft, optimize

with warnings.catch_warnings(action="ignore"):
    import cma


class Stop(Exception):
    """Ends a run from inside the objective. Its argument says whether the target was reached."""


class Run:
    """One seed's objective, which counts evaluations and watches the target and the limits."""

    def __init__(self, job, model):
        self.job, self.model = job, model
        self.lower, self.upper = np.array(job["bounds"]).T
        observed = np.array(job["observed"], dtype=float)
        missing = np.isnan(observed)
        self.rows = np.flatnonzero(~missing) if missing.any() else slice(None)
        self.observed = observed[self.rows]
        self.evaluations = 0
        self.began = time.perf_counter()

    def seconds(self):
        return time.perf_counter() - self.began

    def evaluate(self, values):
        self.evaluations += 1
        residuals = self.model.predict(values)[self.rows] - self.observed
        mse = residuals @ residuals / len(residuals)
        if mse <= self.job["target_mse"]:
            raise Stop(True)
        spent = self.evaluations >= self.job.get("evaluations", np.inf)
        if spent or self.seconds() >= self.job.get("seconds", np.inf):
            raise Stop(False)
        return residuals, mse

    def residuals(self, values):
        return self.evaluate(values)[0]

    def mse(self, values):
        return self.evaluate(values)[1]


def differential_evolution(run, rng, _attempt):
    optimize.differential_evolution(run.mse, run.job["bounds"], rng=rng)


def dual_annealing(run, rng, _attempt):
    optimize.dual_annealing(run.mse, run.job["bounds"], rng=rng)


def least_squares(run, rng, _attempt):
    start = rng.uniform(run.lower, run.upper)
    optimize.least_squares(run.residuals, start, bounds=(run.lower, run.upper), x_scale="jac")


def marquardt(run, rng, _attempt):
    start = run.model.start(rng)
    optimize.least_squares(run.residuals, start, run.model.jacobian, method="lm", max_nfev=200)


def pycma(run, rng, attempt):
    """IPOP: each attempt doubles the population. A model with its own starts needs no box."""
    size = len(run.lower)
    population = int(4 + 3 * np.log(size)) * 2**attempt
    options = {"popsize": population, "seed": int(rng.integers(1, 2**31)), "verbose": -9}
    if hasattr(run.model, "start"):
        strategy = cma.CMAEvolutionStrategy(run.model.start(rng), 0.3, options)
        offset, scale = 0, 1
    else:
        strategy = cma.CMAEvolutionStrategy(rng.random(size), 0.25, options | {"bounds": [0, 1]})
        offset, scale = run.lower, run.upper - run.lower
    while not strategy.stop():
        points = strategy.ask()
        strategy.tell(points, [run.mse(offset + scale * point) for point in points])


def prewhitening(run, _rng, attempt):
    """Adds the residual's highest FFT peak as a term, takes Gauss-Newton steps, and repeats."""
    x, y, sines = run.model.x, run.observed, run.job["model"]
    size = fft.next_fast_len(8 * len(x), real=True)
    grid = np.fft.rfftfreq(size, (x[-1] - x[0]) / (len(x) - 1))
    band = np.flatnonzero((grid >= sines["band"][0]) & (grid <= sines["band"][1]))
    values, residuals = np.array([y.mean()]), y.mean() - y
    for _ in range(sines["terms"]):
        spectrum = np.fft.rfft(-residuals, size)
        peak = band[np.argmax(np.abs(spectrum[band]))]
        phase = np.angle(spectrum[peak]) + TAU / 4 - TAU * grid[peak] * x[0]
        term = [2 * np.abs(spectrum[peak]) / len(x), grid[peak], phase % TAU]
        values = np.append(values[0], np.column_stack([values[1:].reshape(3, -1), term]))
        residuals = run.residuals(values)
        for _ in range(3 + attempt):
            slopes = run.model.jacobian(values)
            values = values - np.linalg.solve(slopes.T @ slopes, slopes.T @ residuals)
            residuals = run.residuals(values)


OPTIMIZERS = [differential_evolution, dual_annealing, least_squares, marquardt, pycma, prewhitening]


def race(job, model, seed):
    optimizer = next(each for each in OPTIMIZERS if each.__name__ == job["optimizer"])
    rng, run = np.random.default_rng(seed), Run(job, model)
    try:
        for attempt in range(sys.maxsize):
            optimizer(run, rng, attempt)
    except Stop as stop:
        return {"reached": stop.args[0], "seconds": run.seconds(), "evaluations": run.evaluations}


def main():
    job = json.load(sys.stdin)
    model = MODELS[job["model"]["kind"]](np.array(job["inputs"]))
    errors = model.predict(np.array(job["best"])) - np.array(job["observed"], dtype=float)
    assert abs(np.nanmean(errors**2) / job["best_mse"] - 1) < 1e-6, "the model is wrong"
    runs = []
    while len(runs) < job["seeds"] and 2 * sum(not run["reached"] for run in runs) <= job["seeds"]:
        runs.append(race(job, model, seed=len(runs)))
    print(json.dumps(runs))


if __name__ == "__main__":
    main()
