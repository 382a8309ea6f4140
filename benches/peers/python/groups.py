"""Times a loop of SciPy's curve_fit over many small fits, from rule-of-thumb starts."""

import json
import sys
import time
import warnings
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import curve_fit

Array = NDArray[np.float64]
# Enough for a steady mean, in a second or two.
GROUPS = 2000


def nearest(x: Array, y: Array, level: float) -> float:
    """The x of the row that is nearest to a level."""
    return float(x[np.abs(y - level).argmin()])


FAMILIES: dict[str, tuple[Callable[..., Array], Callable[[Array, Array], list[float]]]] = {
    "logistic": (
        lambda x, bottom, top, ec50, hill: bottom + (top - bottom) / (1 + (x / ec50) ** hill),
        lambda x, y: [y.min(), y.max(), nearest(x, y, (y.min() + y.max()) / 2), 1],
    ),
    "decay": (
        lambda x, a, k, c: a * np.exp(-k * x) + c,
        lambda x, y: [y[0] - y[-1], 1 / nearest(x[1:], y[1:], 0.37 * y[0] + 0.63 * y[-1]), y[-1]],
    ),
    "saturation": (
        lambda x, vmax, km: vmax * x / (km + x),
        lambda x, y: [y.max(), nearest(x, y, y.max() / 2)],
    ),
    "gompertz": (
        lambda x, top, rate, middle: top * np.exp(-np.exp(-rate * (x - middle))),
        lambda x, y: [y.max(), 10 / x[-1], nearest(x, y, 0.37 * y.max())],
    ),
    "peak": (
        lambda x, c, a, m, w: c + a * np.exp(-(((x - m) / w) ** 2)),
        lambda x, y: [y.min(), np.ptp(y), x[y.argmax()], (x[-1] - x[0]) / 10],
    ),
}


def main() -> None:
    planted = json.load(sys.stdin)
    curve, start = FAMILIES[planted["name"]]
    all_x, all_y = np.array(planted["x"]), np.array(planted["y"])
    groups = [slice(rows["start"], rows["end"]) for rows in planted["groups"][:GROUPS]]
    warnings.simplefilter("ignore")
    fits: list[Array | None] = []
    began = time.perf_counter()
    for rows in groups:
        x, y = all_x[rows], all_y[rows]
        try:
            values, covariance = curve_fit(curve, x, y, start(x, y))
            np.sqrt(np.diag(covariance))
            fits.append(values)
        except RuntimeError:
            fits.append(None)
    seconds = (time.perf_counter() - began) / len(groups)
    squares = [
        np.nan if values is None else np.sum((curve(all_x[rows], *values) - all_y[rows]) ** 2)
        for rows, values in zip(groups, fits, strict=True)
    ]
    finite = [float(own) if np.isfinite(own) else None for own in squares]
    json.dump({"seconds": seconds, "squares": finite}, sys.stdout)


if __name__ == "__main__":
    main()
