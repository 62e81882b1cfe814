import numpy as np

from headscarp.models import Tree


def test_pruning_keeps_the_rule_and_drops_the_noise():
    rng = np.random.default_rng(0)
    table = np.c_[rng.integers(0, 100, 3000), rng.integers(0, 6, 3000), rng.random(3000)]
    truth = (table[:, 0] > 40) & np.isin(table[:, 1], [1, 4])
    tree = Tree(categorical_features=[1]).fit(table, truth ^ (rng.random(3000) < 0.08))
    assert tree.score(table, truth) > 0.995
    assert len(tree.trees_.nodes) < 15
