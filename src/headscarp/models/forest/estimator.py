"""The random forest as a scikit-learn classifier."""

from collections.abc import Sequence
from numbers import Integral, Real
from queue import SimpleQueue
from typing import Any, ClassVar, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, RealNotInt, StrOptions

from headscarp.core.arrays import Array
from headscarp.models.forest.bins import Bins, columns_of
from headscarp.models.forest.growing import Grower
from headscarp.models.forest.splits import MAX_DRAWS
from headscarp.models.forest.trees import MAX_FACTORS, MAX_TREES, Trees
from headscarp.models.forest.voter import Voter

_COUNT = Interval(Integral, 1, None, closed="left")


class Forest(Voter):
    """A random forest for two classes, with weighted bootstraps, category splits and missing values.

    Numbers are binned at up to 254 quantiles, and a category is split by its best subset. At each split, missing
    values go to the better side. Missing values and categories that a split never saw go to the larger side.

    Parameters
    ----------
    n_estimators : int, default 100
        The number of trees.
    criterion : {"gini", "entropy"}, default "gini"
        The impurity that a split lowers.
    max_features : int, float, {"sqrt", "log2"} or None, default "sqrt"
        Factors tried at each split: a count, a share, a function of their number, or None for all.
    min_samples_leaf : int, default 1
        The fewest distinct rows in a leaf.
    max_samples : int or float, optional
        Rows drawn for each tree, with replacement and in proportion to `sample_weight`: a count, a multiple of
        the number of rows, or None for as many as there are rows. At most 2,097,151.
    categorical_features : array_like, optional
        Columns that hold category codes, as positions, names or a mask. A column keeps its 255 commonest codes;
        any other code counts as missing.
    n_jobs : int or None, default -1
        Threads; -1 uses all cores. The result does not depend on it.
    random_state : int or numpy.random.RandomState, optional
        The seed.

    Attributes
    ----------
    classes_ : ndarray
        The labels seen in `fit`, in sorted order.
    bins_ : Bins
        Turns values into one-byte codes.
    trees_ : Trees
        The fitted trees.

    References
    ----------
    Breiman, L. (2001). Random forests. Machine Learning 45(1), 5-32.

    Examples
    --------
    >>> slope_and_rock = [[5, 0], [8, 1], [35, 1], [40, 0]] * 5
    >>> forest = Forest(categorical_features=[1], random_state=0).fit(slope_and_rock, [0, 0, 1, 1] * 5)
    >>> forest.predict([[38, 1], [6, 0]]).tolist()
    [1, 0]

    A susceptibility map, from one raster for each factor:

    >>> import numpy as np
    >>> slope_deg, rock = [[6, 38], [36, 7]], [[0, 0], [1, 1]]
    >>> forest.predict_map(np.array([slope_deg, rock])).round(1).tolist()
    [[0.0, 1.0], [1.0, 0.0]]
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_estimators": [Interval(Integral, 1, MAX_TREES, closed="both")],
        "criterion": [StrOptions({"gini", "entropy"})],
        "max_features": [_COUNT, Interval(RealNotInt, 0, 1, closed="right"), StrOptions({"sqrt", "log2"}), None],
        "min_samples_leaf": [_COUNT],
        "max_samples": [Interval(Real, 0, None, closed="neither"), None],
        "categorical_features": ["array-like", None],
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_features: int | float | str | None = "sqrt",
        min_samples_leaf: int = 1,
        max_samples: int | float | None = None,
        categorical_features: Sequence[int | str | bool] | Array | None = None,
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.criterion = criterion
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.max_samples = max_samples
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the trees.

        Parameters
        ----------
        X : array_like of shape (rows, factors)
            Numbers or category codes. NaN is a missing value.
        y : array_like of shape (rows,)
            Labels of at most two classes, such as 1 for a landslide and 0 for a non-landslide sample.
        sample_weight : array_like of shape (rows,), optional
            A row's weight sets how often it is drawn; a row of weight 0 has no effect at all.

        Returns
        -------
        self

        Raises
        ------
        ValueError
            If there are more than two classes, more than 65,536 factors, or too many rows to draw for one tree.
        """
        self._validate_params()
        table, labels, weights = self._training_data(X, y, sample_weight)
        draws = self._draws(len(table))
        if draws > MAX_DRAWS or table.shape[1] > MAX_FACTORS:
            raise ValueError(
                f"A tree can draw at most {MAX_DRAWS:,} rows of {MAX_FACTORS:,} columns, not {draws:,} of "
                f"{table.shape[1]:,}. Set `max_samples=` lower, or use fewer columns."
            )
        columns = columns_of(table)
        self.bins_ = Bins.fit(columns.T, self._category_mask())
        unequal_weights = weights if np.ptp(weights) else None
        self.trees_ = self._grow(self.bins_.encode(columns), labels, unequal_weights, draws)
        return self

    def _grow(self, codes: Array, labels: Array, weights: Array | None, draws: int) -> Trees:
        """Each tree has its own seed, so it does not matter which thread, or which idle `Grower`, grows it."""
        idle: SimpleQueue[Grower] = SimpleQueue()
        for _ in range(min(effective_n_jobs(self.n_jobs), self.n_estimators)):
            idle.put(
                Grower(
                    codes,
                    labels,
                    self.bins_.is_category,
                    weights,
                    draws=draws,
                    tries=self._tries(),
                    min_rows=int(self.min_samples_leaf),
                    entropy=self.criterion == "entropy",
                )
            )

        def grow(seed: int) -> tuple[Array, Array]:
            grower = idle.get()
            try:
                return grower.grow(seed)
            finally:
                idle.put(grower)

        seeds = check_random_state(self.random_state).randint(2**63 - 1, size=self.n_estimators, dtype=np.int64)
        return Trees.join(self._in_threads(grow, seeds.tolist()))

    def _draws(self, rows: int) -> int:
        """The size of each tree's bootstrap sample."""
        if isinstance(self.max_samples, Integral):
            return int(self.max_samples)
        return max(1, round(rows * (self.max_samples or 1)))

    def _tries(self) -> int:
        """The number of factors tried at each split."""
        factors = self.n_features_in_
        if self.max_features is None:
            return int(factors)
        if isinstance(self.max_features, Integral):
            return int(self.max_features)
        if self.max_features == "sqrt":
            return max(1, int(np.sqrt(factors)))
        if self.max_features == "log2":
            return max(1, int(np.log2(factors)))
        return max(1, int(factors * self.max_features))
