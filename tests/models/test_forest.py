from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from headscarp import Forest
from headscarp.models.forest.bins import MISSING, Bins
from headscarp.models.forest.trees import CATEGORY, LEAF, SUBSET_CHILD, WHOLE_SHARE

NO_BOOTSTRAP_CAN = {
    f"check_sample_weight_equivalence_on_{kind}_data": "a bootstrap of repeated rows draws differently"
    for kind in ("dense", "sparse")
}


@parametrize_with_checks([Forest(10)], expected_failed_checks=lambda _: NO_BOOTSTRAP_CAN)
def test_scikit_learn_accepts_it(estimator, check):
    check(estimator)


def messy_table(seed, rows=300):
    rng = np.random.default_rng(seed)
    table = np.column_stack([rng.normal(size=(rows, 2)), rng.integers(0, 90, rows), rng.integers(0, 4, rows)])
    labels = table[:, 0] + table[:, 2] % 3 + rng.normal(size=rows) > 1
    table[:, 1:][rng.random((rows, 3)) < 0.15] = np.nan
    return table, labels


def leaves_reached(forest, table):
    """Walk each row down each tree, one node at a time."""
    trees, found = forest.trees_, []
    for codes in forest.bins_.encode(table.T).T.tolist():
        found.append([])
        for first, first_subset in trees.starts[:-1]:
            place = first
            while trees.nodes[place]["kind"] != LEAF:
                kind, limit, factor, link = trees.nodes[place].tolist()
                code = codes[factor]
                if kind == CATEGORY:
                    subset = trees.subsets[first_subset + link].tolist()
                    left, link = subset[code // 64] >> code % 64 & 1, subset[SUBSET_CHILD]
                else:
                    left = bool(kind) if code == MISSING else code + kind <= limit
                place = first + link + (not left)
            found[-1].append(place)
    return np.array(found)


@given(st.integers(0, 10_000), st.integers(2, 200), st.sampled_from(["gini", "entropy"]), st.integers(1, 6))
def test_packed_prediction_equals_a_plain_walk(seed, rows, criterion, leaf):
    table, labels = messy_table(seed, rows)
    labels[:2] = True, False
    forest = Forest(3, criterion=criterion, min_samples_leaf=leaf, categorical_features=[2], random_state=seed)
    unseen = messy_table(seed + 1, 70)[0]
    shares = forest.fit(table, labels).trees_.nodes["link"][leaves_reached(forest, unseen)] / WHOLE_SHARE
    assert forest.trees_.are_sound(4)
    np.testing.assert_allclose(forest.predict_proba(unseen)[:, 1], shares.mean(axis=1))


@given(st.integers(0, 10_000))
def test_an_unpruned_tree_fits_every_row_it_drew(seed):
    table, labels = messy_table(seed, 150)
    forest = Forest(1, max_samples=20_000, categorical_features=[2], random_state=seed).fit(table, labels)
    assert (forest.predict(table) == labels).all()


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("rows", [24, 200])
def test_the_first_split_is_scikit_learns(criterion, rows):
    for seed in range(8):
        table, labels = make_classification(rows, 5, flip_y=0.3, random_state=seed)
        weight = np.random.default_rng(seed).uniform(1, 3, rows)
        ours = Forest(1, criterion=criterion, max_features=None, max_samples=2_000_000, random_state=0)
        root = ours.fit(table, labels, weight).trees_.nodes[0]
        theirs = DecisionTreeClassifier(criterion=criterion, max_depth=1).fit(table, labels, weight).tree_
        assert root["factor"] == theirs.feature[0]
        assert ours.bins_.edges[root["factor"], root["limit"] - root["kind"]] == pytest.approx(theirs.threshold[0])


@pytest.mark.parametrize("settings", [{}, {"criterion": "entropy"}, {"min_samples_leaf": 5, "max_samples": 1000}])
def test_it_is_as_accurate_as_scikit_learn(settings):
    table, labels = make_classification(9000, 10, n_informative=6, flip_y=0.15, random_state=1)
    ours, theirs = (
        kind(200, random_state=0, n_jobs=-1, **settings).fit(table[:3000], labels[:3000]).predict_proba(table[3000:])
        for kind in (Forest, RandomForestClassifier)
    )
    assert roc_auc_score(labels[3000:], ours[:, 1]) > roc_auc_score(labels[3000:], theirs[:, 1]) - 0.002
    assert np.corrcoef(ours[:, 1], theirs[:, 1])[0, 1] > 0.98


def test_leaves_hold_the_fewest_rows_asked_for():
    table, labels = messy_table(0)
    forest = Forest(1, min_samples_leaf=7, max_samples=50_000, categorical_features=[2], random_state=0)
    assert np.unique(leaves_reached(forest.fit(table, labels), table), return_counts=True)[1].min() == 7


def test_rows_are_drawn_in_proportion_to_their_weights():
    forest = Forest(50, max_samples=5000, random_state=0).fit(np.zeros((4, 1)), [0, 0, 1, 1], [1, 2, 9, 0])
    assert forest.predict_proba([[0]])[0, 1] == pytest.approx(9 / 12, abs=0.005)


def test_a_category_split_finds_the_best_of_all_subsets():
    rng = np.random.default_rng(0)
    kinds = np.repeat(np.arange(7), 100)
    labels = rng.random(700) < np.array([0.9, 0.1, 0.7, 0.2, 0.8, 0.05, 0.3])[kinds]

    def impurity(subset):
        return sum(side.sum() * labels[side].var() for side in (np.isin(kinds, subset), ~np.isin(kinds, subset)))

    best = min((subset for size in range(1, 4) for subset in combinations(range(7), size)), key=impurity)
    forest = Forest(1, categorical_features=[0], max_samples=500_000, random_state=0).fit(kinds[:, None], labels)
    left = {code for code in range(7) if forest.trees_.subsets[0, 0] >> code & 1}
    assert set(best) in (left, set(range(7)) - left)


def test_unseen_categories_and_values_follow_the_larger_side():
    table = pd.DataFrame({"rock": [1] * 80 + [5] * 20})
    for categories in (["rock"], None):
        for labels in (table["rock"] == 1, table["rock"] == 5):
            forest = Forest(categorical_features=categories, random_state=0).fit(table, labels)
            unseen = pd.DataFrame({"rock": [np.nan, 9 if categories else np.nan]})
            assert (forest.predict(unseen) == labels[0]).all()


@pytest.mark.parametrize("like", [0, 1])
def test_missing_values_join_the_side_they_resemble(like):
    values = np.r_[np.arange(100.0), np.full(10, np.nan)][:, None]
    labels = np.r_[np.arange(100) >= 50, np.full(10, like)]
    forest = Forest(20, random_state=0).fit(values, labels)
    assert forest.predict_proba([[np.nan]])[0, 1] == like
    assert len(forest.trees_.nodes) == 3 * 20


def test_threads_change_nothing_and_maps_equal_tables():
    table, labels = messy_table(3, 211 * 173)
    one, many = (
        Forest(9, categorical_features=[2], n_jobs=jobs, random_state=5).fit(table[:3000], labels[:3000])
        for jobs in (1, 3)
    )
    scores = one.predict_proba(table)
    np.testing.assert_array_equal(scores, many.predict_proba(table))
    np.testing.assert_allclose(many.predict_map(table.T.reshape(4, 211, 173)).ravel(), scores[:, 1], atol=1e-7)


@given(st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), min_size=1, max_size=600))
def test_codes_equal_a_binary_search(values):
    column = np.array([values], np.float32)
    bins = Bins.fit(column.T, np.array([False]))
    codes = bins.encode(column)[0]
    np.testing.assert_array_equal(codes, np.searchsorted(bins.edges[0], column[0]))
    assert len(set(codes)) == len(set(values)) or len(set(values)) > 255


def test_too_many_draws_are_refused():
    with pytest.raises(ValueError, match="max_samples"):
        Forest(max_samples=3_000_000).fit([[0], [1]], [0, 1])
