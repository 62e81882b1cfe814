"""The forest beside scikit-learn's and oneDAL's: 100 unpruned Gini trees, 3 of 14 factors a split, all as numbers."""

import tempfile
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np

import headscarp
from benchmarks.areas import KEPT, synthetic
from benchmarks.stages import Stage, needs, print_stages
from benchmarks.timing import THREADS, header, row

ROWS = {"small": (2500, 2500), "medium": (25_000, 25_000), "large": (25_000, 250_000)}  # landslide cells, and others
KINDS = {
    "Headscarp": "headscarp.Forest",
    "scikit-learn": "sklearn.ensemble.RandomForestClassifier",
    "oneDAL": "sklearnex.ensemble.RandomForestClassifier",
}


def first_papers_layers():
    """Fourteen layers, and then which cells slid. Smooth random fields stand in for the three of rain."""
    if not (path := KEPT / "layers.npy").exists():
        from headscarp.core.notes import Notes
        from headscarp.core.store import Workspace
        from headscarp.demo.landscape import noise
        from headscarp.inventory import Footprints
        from headscarp.pipeline.preparation.data import prepare
        from headscarp.pipeline.preparation.plan import plan
        from headscarp.pipeline.study.sections.model import ModelSection

        model = ModelSection(terrain=("elevation", "slope", "aspect", "curvature"), scales_m=())
        study = headscarp.load_study(synthetic("paper")).model_copy(update={"model": model, "rain": None, "images": []})
        with tempfile.TemporaryDirectory() as scratch:
            data = prepare(plan(study, study.recipe), Workspace(Path(scratch)), Notes())
            layers = np.nan_to_num(data.table.stack.read(grid := data.table.grid)[:11])
        rng, is_landslide = np.random.default_rng(0), np.zeros(grid.shape)
        is_landslide.flat[Footprints.of(data.observed.inventory.shapes, grid).cell] = 1
        np.save(path, np.array([*layers, *(noise(rng, grid.shape, 800) for _ in range(3)), is_landslide], np.float32))
    return np.load(path, mmap_mode="r")


def rows_of(counts, unseen=False):
    """Rows and labels, from the blocks that are held out or from the others."""
    layers, rng = first_papers_layers(), np.random.default_rng(0)
    down, across = np.indices(layers.shape[1:], sparse=True)
    allowed = ((down // 256 + across // 256) % 3 == 0) == unseen
    pools = (np.flatnonzero(allowed & (layers[-1] == is_landslide)) for is_landslide in (1, 0))
    cells = np.concatenate([rng.choice(pool, count, replace=False) for pool, count in zip(pools, counts, strict=True)])
    table = layers.reshape(len(layers), -1)[:, cells]
    return np.ascontiguousarray(table[:-1].T), table[-1] == 1


def forest_of(kind, seed=0):
    module, _, name = KINDS[kind].rpartition(".")
    return getattr(import_module(module), name)(n_estimators=100, n_jobs=THREADS, random_state=seed)


def fitting(kind, site):
    return partial(forest_of(kind).fit, *rows_of(ROWS[site.size]))


def mapping(kind, site):
    """The forest of that size maps as many cells as the site has; the large site is the same layers ten times."""
    forest, (rows, columns) = fitting(kind, site)(), site.grid.shape
    layers = np.array(first_papers_layers()[:-1, :rows, :columns])
    cells = layers if kind == "Headscarp" else np.ascontiguousarray(layers.reshape(len(layers), -1).T)
    predict = forest.predict_map if kind == "Headscarp" else forest.predict_proba
    return lambda: [predict(cells).size for _ in range(round(site.grid.size / layers[0].size))]


def fit(site, _):
    return fitting("Headscarp", site)


def sklearn_fit(site, _):
    return fitting("scikit-learn", site)


@needs("sklearnex")
def onedal_fit(site, _):
    return fitting("oneDAL", site)


def predict(site, _):
    return mapping("Headscarp", site)


def sklearn_predict(site, _):
    return mapping("scikit-learn", site)


@needs("sklearnex")
def onedal_predict(site, _):
    return mapping("oneDAL", site)


def main(sizes):
    from sklearn.metrics import roc_auc_score

    first_papers_layers()
    stages = [
        Stage(
            "forest fit",
            fit,
            {"scikit-learn": sklearn_fit, "oneDAL": onedal_fit},
            amount=lambda site: f"{sum(ROWS[site.size]):,} rows",
        ),
        Stage("its map", predict, {"scikit-learn": sklearn_predict, "oneDAL": onedal_predict}),
    ]
    print_stages(stages, sizes)
    print()
    header("forest of 50,000 rows", "AUC on held-out blocks, mean of 4 seeds")
    train, (table, is_landslide) = rows_of(ROWS["medium"]), rows_of((20_000, 80_000), unseen=True)
    for kind in ("Headscarp", "scikit-learn"):
        scores = (forest_of(kind, seed).fit(*train).predict_proba(table)[:, 1] for seed in range(4))
        row(kind, f"{np.mean([roc_auc_score(is_landslide, score) for score in scores]):.4f}")
