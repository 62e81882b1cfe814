"""The forest beside scikit-learn's and oneDAL's: 100 unpruned Gini trees, 3 of 14 factors a split, all as numbers."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

import headscarp
from benchmarks.areas import synthetic
from benchmarks.timing import THREADS, header, row, seconds, versus
from headscarp.demo.landscape import noise
from headscarp.inventory import Footprints
from headscarp.notes import Notes
from headscarp.store import Workspace
from headscarp.study.schema import ModelSection
from headscarp.workflows.prepare import prepare

LANDSLIDE_ROWS = 25_000  # with the first paper's ratios of 1:1 and 1:10, this gives 50,000 and 275,000 rows


def first_papers_table():
    """Fourteen layers, and which cells slid. Smooth random fields stand in for the three of rain."""
    model = ModelSection(terrain=("elevation", "slope", "aspect", "curvature"), scales_m=())
    study = headscarp.load_study(synthetic("paper")).model_copy(update={"model": model, "rain": None, "images": []})
    with tempfile.TemporaryDirectory() as scratch:
        data = prepare(study, Workspace(Path(scratch)), Notes())
        grid = data.area.grid
        layers = np.nan_to_num(data.stack.read(grid)[:11])
    rng = np.random.default_rng(0)
    rain = np.array([noise(rng, grid.shape, 800) for _ in range(3)], np.float32)
    slid = np.zeros(grid.size, bool)
    slid[Footprints.of(data.inventory.shapes, grid).cell] = True
    return np.concatenate([layers, rain]), slid


def peers():
    found = {"scikit-learn": RandomForestClassifier}
    try:
        from sklearnex.ensemble import RandomForestClassifier as OneDal
    except ImportError:
        print("oneDAL is left out: scikit-learn-intelex is not installed.\n")
        return found
    return found | {"oneDAL": OneDal}


def mean_auc(fitted, rows, labels, test_rows, test_labels):
    """One seed alone moves the AUC by 0.001 or so."""
    forests = [fitted, *(clone(fitted).set_params(random_state=seed).fit(rows, labels) for seed in (1, 2, 3))]
    return np.mean([roc_auc_score(test_labels, forest.predict_proba(test_rows)[:, 1]) for forest in forests])


def main():
    layers, slid = first_papers_table()
    table = np.ascontiguousarray(layers.reshape(len(layers), -1).T)
    down, across = np.indices(layers.shape[1:]) // 256
    unseen = ((down + across) % 3 == 0).ravel()
    rng = np.random.default_rng(0)

    def draw(where, count):
        return rng.choice(np.flatnonzero(where), count, replace=False)

    test = np.concatenate([draw(unseen & slid, 20_000), draw(unseen & ~slid, 80_000)])
    kinds = {"Headscarp": headscarp.Forest} | peers()
    header("job", *kinds)
    for ratio in (1, 10):
        train = np.concatenate([draw(~unseen & slid, LANDSLIDE_ROWS), draw(~unseen & ~slid, ratio * LANDSLIDE_ROWS)])
        rows, labels = table[train], slid[train]
        ours, *others = forests = [kind(n_estimators=100, n_jobs=THREADS, random_state=0) for kind in kinds.values()]
        fit_s = [seconds(partial(forest.fit, rows, labels), repeats=5) for forest in forests]
        row(f"fit, {len(train):,} rows", f"{fit_s[0]:.3g} s", *(versus(time, fit_s[0]) for time in fit_s[1:]))
        map_s = seconds(partial(ours.predict_map, layers))
        others_s = [seconds(partial(forest.predict_proba, table)) for forest in others]
        row(f"map {len(table):,} cells", f"{map_s:.3g} s", *(versus(time, map_s) for time in others_s))
        rows_s = seconds(partial(ours.predict_proba, table))
        row("the same cells as a table", f"{rows_s:.3g} s", *(versus(time, rows_s) for time in others_s))
        aucs = [mean_auc(forest, rows, labels, table[test], slid[test]) for forest in forests]
        row("AUC on held-out blocks, mean of 4 seeds", *(f"{auc:.4f}" for auc in aucs))
