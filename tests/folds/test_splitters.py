import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from headscarp.folds import BlockFolds, ForwardFolds, spatial_blocks


@given(st.integers(0, 10_000), st.integers(5, 300), st.sampled_from([30, 1000]))
def test_folds_keep_landslides_whole_and_all_get_some(seed, count, reach):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, 4, count)
    corners = (
        np.repeat(
            np.divmod(rng.choice((reach // 2) ** 2, min(count, 225), replace=False), reach // 2), sizes[:225], axis=1
        )
        * 2
    )
    landslide = np.r_[np.repeat(np.arange(min(count, 225)), sizes[:225]), np.full(3000, -1)]
    x, y = np.hstack([corners + rng.integers(0, 2, corners.shape), rng.integers(0, 1000, (2, 3000))])
    unit = y * 1001 + x
    splits = list(BlockFolds().split(None, landslide >= 0, spatial_blocks(x * 10.0, y * 10.0, landslide, unit)[0]))
    assert len(splits) == 5
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(landslide.size))
    for train, test in splits:
        assert set(landslide[train]) & set(landslide[test]) == {-1}
        assert not set(unit[train]) & set(unit[test])


def test_forward_folds_never_train_on_the_future():
    period, is_landslide = np.repeat(np.arange(12), 10), np.tile([True, False], 60)
    splits = list(ForwardFolds().split(None, is_landslide, period))
    assert len(splits) == 5
    assert all(period[train].max() < period[test].min() for train, test in splits)
    assert not list(ForwardFolds().split(None, is_landslide, period * 0))


def test_scikit_learn_accepts_the_splitters():
    table = np.random.default_rng(0).normal(size=(200, 2))
    for splitter in (BlockFolds(), ForwardFolds()):
        assert (
            cross_val_score(
                LogisticRegression(), table, table[:, 0] > 0, groups=np.arange(200) // 20, cv=splitter
            ).min()
            > 0.8
        )
