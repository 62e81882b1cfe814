"""The first paper's four models and its costs, against WEKA and by hand."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import example, needs_data
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import cohen_kappa_score, precision_score, recall_score, roc_auc_score
from sklearn.naive_bayes import CategoricalNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import headscarp
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace
from headscarp.models import BayesNetwork, CostSensitive, Forest, Logistic, Tree
from headscarp.models.file import SavedModel
from headscarp.verification.trials import measures
from headscarp.workflows.learners import build_learner
from headscarp.workflows.prepare import prepare

WEKA = Path("/usr/share/java/weka.jar")
needs_weka = pytest.mark.skipif(not (WEKA.exists() and shutil.which("java")), reason="needs Debian's weka")
TABLE, SLID = make_classification(6000, 8, n_informative=4, flip_y=0.35, class_sep=0.6, random_state=0)
TRAIN, TEST = slice(4000), slice(4000, None)
BINNED = {
    f"check_sample_weight_equivalence_on_{kind}_data": "weights are normalised, as in WEKA"
    for kind in ("dense", "sparse")
}


@parametrize_with_checks([Tree(), BayesNetwork(), BayesNetwork(max_parents=2)], expected_failed_checks=lambda _: BINNED)
def test_scikit_learn_accepts_them(estimator, check):
    check(estimator)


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
    samples = prepare(study, Workspace(tmp_path), Notes()).samples.at_ratio(1, 10, 0)
    order = np.random.default_rng(0).permutation(len(samples.unit))[:6000]
    train, test = (
        (samples.values[rows], samples.is_landslide[rows]) for rows in np.split(order, [2 * len(order) // 3])
    )
    categories = [index for index, factor in enumerate(samples.factors) if factor.kind == "category"]
    for algorithm, theirs in WEKAS.items():
        recipe = study.model_copy(update={"model": study.model.model_copy(update={"algorithm": algorithm})}).recipe
        ours = build_learner(recipe, samples.factors).estimator.estimator.fit(*train).predict_proba(test[0])[:, 1]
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


def test_the_threshold_form_leaves_the_scores():
    plain, costly = (CostSensitive(Logistic(), cost, form="threshold").fit(TABLE, SLID) for cost in (1, 3))
    np.testing.assert_array_equal(plain.predict_proba(TABLE), costly.predict_proba(TABLE))
    np.testing.assert_array_equal(costly.predict(TABLE), plain.predict_proba(TABLE)[:, 1] >= 0.25)
    assert CostSensitive(Logistic(), 3).fit(TABLE, SLID).threshold_ == 0.5


@pytest.mark.parametrize("form", ["reweight", "threshold"])
def test_an_automatic_cost_meets_its_aim_on_new_data(form):
    table, is_landslide = make_classification(
        20_000, 6, weights=[10 / 11], flip_y=0, class_sep=0.5, n_clusters_per_class=1, random_state=1
    )
    balanced, catching = (
        CostSensitive(Logistic(), "auto", form=form, aim=aim).fit(table[::2], is_landslide[::2])
        for aim in ("balanced", 0.95)
    )
    np.testing.assert_allclose(
        *recall_score(is_landslide[1::2], balanced.predict(table[1::2]), average=None), atol=0.07
    )
    assert 0.94 < recall_score(is_landslide[1::2], catching.predict(table[1::2])) < 0.995


def test_any_classifier_can_be_made_cost_sensitive():
    table = np.where(TABLE > 3, np.nan, TABLE)
    plain, costly = (
        CostSensitive(KNeighborsClassifier(), cost).fit(table[TRAIN], SLID[TRAIN]).predict(table[TEST])
        for cost in (1, 20)
    )
    assert costly.mean() > plain.mean() + 0.3


def test_logistic_equals_scikit_learns_on_flags():
    kind = np.digitize(TABLE[:, 0], [-1, 0, 1])
    ours = (
        Logistic(categorical_features=[0])
        .fit(np.c_[kind * 10, TABLE[:, 1:4] * 1000], SLID)
        .predict_proba(np.c_[kind * 10, TABLE[:, 1:4] * 1000])
    )
    design = np.c_[np.eye(4)[kind], TABLE[:, 1:4]]
    np.testing.assert_allclose(
        ours, LogisticRegression(C=1e8, tol=1e-9, max_iter=999).fit(design, SLID).predict_proba(design), atol=1e-4
    )


def test_one_parent_is_naive_bayes_and_two_learn_a_pair():
    kinds = np.digitize(TABLE[:, :3], [-1, 0, 1])
    ours = BayesNetwork(categorical_features=[0, 1, 2]).fit(kinds, SLID)
    np.testing.assert_allclose(
        ours.predict_proba(kinds), CategoricalNB(alpha=0.5).fit(kinds, SLID).predict_proba(kinds), atol=1e-4
    )
    either = (kinds[:, 0] + kinds[:, 1]) % 2
    assert BayesNetwork(max_parents=2, categorical_features=[0, 1, 2]).fit(kinds, either).score(kinds, either) == 1


def test_intervals_are_cut_only_where_the_class_changes():
    rng = np.random.default_rng(0)
    table = rng.integers(0, 90, (3000, 2))
    network = BayesNetwork().fit(table, rng.random(3000) < np.where(table[:, 0] // 30 == 1, 0.9, 0.1))
    assert network.states_[:, :90].tolist() == [[0] * 30 + [1] * 30 + [2] * 30, [0] * 90]


def test_pruning_keeps_the_rule_and_drops_the_noise():
    rng = np.random.default_rng(0)
    table = np.c_[rng.integers(0, 100, 3000), rng.integers(0, 6, 3000), rng.random(3000)]
    truth = (table[:, 0] > 40) & np.isin(table[:, 1], [1, 4])
    tree = Tree(categorical_features=[1]).fit(table, truth ^ (rng.random(3000) < 0.08))
    assert tree.score(table, truth) > 0.995
    assert len(tree.trees_.nodes) < 15


@pytest.mark.parametrize("model", [Forest(5), Tree(), BayesNetwork(max_parents=2), Logistic()])
def test_each_is_saved_and_maps_like_its_rows(tmp_path, model):
    table = np.c_[np.digitize(TABLE[:, 0], [-1, 0, 1]), np.where(TABLE[:, 1:] > 3, np.nan, TABLE[:, 1:])]
    fitted = CostSensitive(model.set_params(categorical_features=[0]), 5).fit(table, SLID)
    SavedModel(fitted, {}).save(tmp_path / "model.headscarp")
    scores = headscarp.load_model(tmp_path).estimator.predict_map(table.T.reshape(8, 60, 100).astype("f4"))
    np.testing.assert_allclose(scores.ravel(), fitted.predict_proba(table)[:, 1], atol=1e-6)


def test_measures_equal_scikit_learns():
    score = (SLID * 0.2 + np.random.default_rng(0).random(6000) * 0.8).round(1)
    found, flagged = measures(score, SLID == 1, 0.5), score >= 0.5
    assert found["auc"] == pytest.approx(roc_auc_score(SLID, score))
    assert found["kappa"] == pytest.approx(cohen_kappa_score(SLID, flagged))
    for name, label in (("landslide", 1), ("other", 0)):
        assert found[f"users_accuracy_{name}"] == pytest.approx(precision_score(SLID, flagged, pos_label=label))
        assert found[f"producers_accuracy_{name}"] == pytest.approx(recall_score(SLID, flagged, pos_label=label))
