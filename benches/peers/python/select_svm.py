"""Times scikit-learn's grid searches on one thread, with the settings and folds that stagefit ran.

Reads JSON with `file`, `settings` (pairs of C and gamma) and `fold_of_row`.
Prints a JSON list with each search's name, seconds, fits and choice, and that choice's error
in the full grid.
"""

import json
import sys
import time

import pandas as pd
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.model_selection import GridSearchCV, HalvingGridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def main():
    job = json.load(sys.stdin)
    table = pd.read_csv(job["file"])
    features, labels = table.iloc[:, :-1].to_numpy(), table.iloc[:, -1].to_numpy()
    learner = make_pipeline(StandardScaler(), SVC())
    grid = [{"svc__C": [c], "svc__gamma": [gamma]} for c, gamma in job["settings"]]
    common = {"cv": PredefinedSplit(job["fold_of_row"]), "refit": False}
    full = GridSearchCV(learner, grid, **common)
    halving = HalvingGridSearchCV(learner, grid, return_train_score=False, random_state=0, **common)
    results = []
    for search in (full, halving):
        start = time.perf_counter()
        search.fit(features, labels)
        seconds = time.perf_counter() - start
        choice = [search.best_params_["svc__C"], search.best_params_["svc__gamma"]]
        best = job["settings"].index(choice)
        results.append(
            {
                "name": type(search).__name__,
                "seconds": seconds,
                "fits": len(search.cv_results_["params"]) * search.n_splits_,
                "best": best,
                "error": 1 - full.cv_results_["mean_test_score"][best],
            }
        )
    print(json.dumps(results))


if __name__ == "__main__":
    main()
