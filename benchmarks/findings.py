"""What a run works out beside its map: the importance of factors, and where the model applies."""

from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.areas import site as site_of
from benchmarks.stages import Stage, print_stages
from benchmarks.timing import THREADS


def verified(site, folder):
    """The site's samples and its test in space. The large site has no more rows than the medium one."""
    import headscarp
    from headscarp.core.notes import Notes
    from headscarp.core.store import Workspace
    from headscarp.pipeline.preparation.data import prepare
    from headscarp.pipeline.preparation.plan import plan
    from headscarp.pipeline.training.learner import Learner
    from headscarp.pipeline.verification.cross_validation import cross_validate
    from headscarp.pipeline.verification.splits import run_schemes

    study = headscarp.load_study(site_of("small" if site.size == "small" else "medium").study)
    data = prepare(plan(study, replace(study.recipe, history=False)), Workspace(folder), Notes())
    samples = replace(data.samples, period=data.samples.period * 0)
    return data, cross_validate(Learner.of(study.recipe), samples, *run_schemes(samples, None, False, Notes()))["space"]


def importance(site, folder):
    """Each factor alone, as the peer does; a run shuffles groups, of which there are fewer."""
    from headscarp.pipeline.verification.importance import importances

    data, test = verified(site, folder)
    return partial(importances, data.samples, test, [[index] for index in range(len(data.samples.factors))])


def sklearn_importance(site, folder):
    """Of its own forests, with as many trees, draws and tested rows."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.inspection import permutation_importance

    (data, test), rng, folds = verified(site, folder), np.random.default_rng(0), []
    is_landslide, values, draws = data.samples.is_landslide, data.samples.values, 2 * test.summary.folds[0].trained_on
    for fold in range(len(test.models)):
        train, tested = (
            np.concatenate([rng.choice(rows[is_landslide[rows] == kind], count) for kind in (True, False)])
            for rows, count in ((test.rows[test.fold != fold], draws // 2), (test.rows[test.fold == fold], 1200))
        )
        forest = RandomForestClassifier(min_samples_leaf=5, n_jobs=THREADS).fit(values[train], is_landslide[train])
        folds.append((forest, values[tested], is_landslide[tested]))
    return lambda: [permutation_importance(*fold, scoring="roc_auc", n_repeats=1) for fold in folds]


def envelope_and_tiles(site, folder):
    """Tiles as a map has them in hand: some of the site's own, again and again."""
    from headscarp.pipeline.mapping.calibration import envelope_of

    data = verified(site, folder)[0]
    tiles = [data.table.stack.read(tile) for tile in data.table.grid.tiles((512, 512))[:4]]
    return envelope_of(data.samples), [tiles[index % len(tiles)] for index in range(-(-site.grid.size // 512**2))]


def applicability(site, folder):
    from headscarp.core.tasks import run_tasks

    envelope, tiles = envelope_and_tiles(site, folder)
    return partial(run_tasks, envelope.is_outside, tiles, "")


def numpy_applicability(site, folder):
    envelope, tiles = envelope_and_tiles(site, folder)
    low, high = np.array([span or (-np.inf, np.inf) for span in envelope.ranges], np.float32).T[..., None, None]
    return lambda: [((layers < low) | (layers > high)).any(axis=0) for layers in tiles]


def main(sizes):
    stages = [
        Stage("importance", importance, {"scikit-learn": sklearn_importance}),
        Stage("applicability", applicability, {"NumPy": numpy_applicability}),
    ]
    print_stages(stages, sizes)
