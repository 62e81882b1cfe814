import numpy as np
from helpers.models import SLID, TABLE
from sklearn.naive_bayes import CategoricalNB

from headscarp.models import BayesNetwork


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
