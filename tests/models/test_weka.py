"""The four models of Lai and Tsai (2019) and their costs, against WEKA."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import example, needs_data
from helpers.models import SLID, TABLE, TEST, TRAIN
from helpers.samples import prepared
from sklearn.metrics import roc_auc_score

import headscarp
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace
from headscarp.models import CostSensitive, Forest
from headscarp.pipeline.training.algorithms import CLASSIFIERS

WEKA = Path("/usr/share/java/weka.jar")
needs_weka = pytest.mark.skipif(not (WEKA.exists() and shutil.which("java")), reason="needs Debian's weka")


def weka(folder, classifier, train, test, categories=()):
    """WEKA's chance of a landslide for each test row."""
    classes = {index: np.unique(np.r_[train[0][:, index], test[0][:, index]]) for index in categories}
    kinds = [
        f"{{{','.join(f'{code:.9g}' for code in classes[index] if code == code)}}}" if index in classes else "numeric"
        for index in range(train[0].shape[1])
    ]
    head = (
        "@relation r\n"
        + "".join(f"@attribute a{index} {kind}\n" for index, kind in enumerate([*kinds, "{0,1}"]))
        + "@data\n"
    )
    for name, rows in (("train", train), ("test", test)):
        lines = (",".join(f"{value:.9g}" for value in row).replace("nan", "?") for row in np.column_stack(rows))
        (folder / f"{name}.arff").write_text(head + "\n".join(lines))
    name, *options = classifier.split()
    files = ["-t", folder / "train.arff", "-T", folder / "test.arff", "-p", "0", "-distribution"]
    printed = subprocess.run(
        ["java", "-cp", WEKA, f"weka.classifiers.{name}", *files, *options], capture_output=True, text=True, check=True
    ).stdout
    return np.array(re.findall(r",\*?([\d.]+)\s*$", printed, re.MULTILINE), float)


WEKAS = {
    "forest": "trees.RandomForest -I 100",
    "tree": "trees.J48",
    "bayes": "bayes.BayesNet -D",
    "logistic": "functions.Logistic",
}


@needs_weka
@needs_data
@pytest.mark.parametrize("area", ["czech", "balakot", "taiwan-2025"])
def test_each_model_is_as_good_as_wekas_on_real_tables(tmp_path, area):
    study = headscarp.load_study(
        example(area, tmp_path, '[model]\nrecipe = "cost-sensitive"\ncells_per_landslide = 30')
    )
    samples = prepared(study, Workspace(tmp_path), Notes()).samples.at_ratio(1, 10, 0)
    order = np.random.default_rng(0).permutation(len(samples.unit))[:6000]
    train, test = (
        (samples.values[rows], samples.is_landslide[rows]) for rows in np.split(order, [2 * len(order) // 3])
    )
    categories = [index for index, factor in enumerate(samples.factors) if factor.kind == "category"]
    for algorithm, theirs in WEKAS.items():
        recipe = study.model_copy(update={"model": study.model.model_copy(update={"algorithm": algorithm})}).recipe
        ours = CLASSIFIERS[algorithm](recipe, samples.factors).fit(*train).predict_proba(test[0])[:, 1]
        aucs = [roc_auc_score(test[1], scores) for scores in (ours, weka(tmp_path, theirs, train, test, categories))]
        print(area, algorithm, np.round(aucs, 3))
        assert aucs[0] >= aucs[1] - 0.01, algorithm


@needs_weka
def test_reweighting_moves_the_scores_as_weka_does(tmp_path):
    (tmp_path / "costs").write_text("2 2\n0 1\n50 0\n")
    theirs = weka(
        tmp_path,
        f"meta.CostSensitiveClassifier -C {tmp_path / 'costs'} -W weka.classifiers.trees.RandomForest -- -I 100",
        *((TABLE[rows], SLID[rows]) for rows in (TRAIN, TEST)),
    )
    forest = Forest(criterion="entropy", max_features=4, random_state=0)
    plain, ours = (
        CostSensitive(forest, cost).fit(TABLE[TRAIN], SLID[TRAIN]).predict_proba(TABLE[TEST])[:, 1] for cost in (1, 50)
    )
    plain, ours, theirs = (
        np.histogram(scores[SLID[TEST] == 1], 5, (0, 1))[0] / SLID[TEST].sum() for scores in (plain, ours, theirs)
    )
    np.testing.assert_allclose(ours, theirs, atol=0.04)
    assert ours[4] > plain[4] + 0.4
