"""Scores the columns `observed` and `predicted` of a CSV file with pandas and NumPy."""

import json
import sys

import numpy as np
import pandas as pd

table = pd.read_csv(sys.argv[1], usecols=["observed", "predicted"])
x, y = table["predicted"].to_numpy(), table["observed"].to_numpy()
scores = {"cc": np.corrcoef(x, y)[0, 1], "rmse": np.sqrt(np.mean((x - y) ** 2))}
json.dump({"rows": len(table), "scores": scores}, sys.stdout)
