"""Rain between the gauges, by inverse distance or by kriging. Coordinates are in a plane."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from scipy import linalg
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError
from headscarp.rain.sums import inverse_distance, sum_covariances
from headscarp.rain.variogram import MODELS, Model, Variogram

MAX_GAUGES = 5000
_SAME_PLACE = 1e-4  # of the network's width


class Field(ABC):
    """Gauges that share a place count as one, with their mean."""

    def __init__(self, x: Array, y: Array, values: Array) -> None:
        points, values = np.column_stack([x, y]).astype(float), np.asarray(values, float)
        if not (0 < len(values) <= MAX_GAUGES and np.isfinite(points).all() and np.isfinite(values).all()):
            raise DataError(f"A field needs from 1 to {MAX_GAUGES:,} gauges, each with a place and a value.")
        self._origin, self._width = points.mean(axis=0), float(np.ptp(points, axis=0).max()) or 1.0
        tree = KDTree(points)
        near = tree.sparse_distance_matrix(tree, _SAME_PLACE * self._width, output_type="coo_matrix")
        near.data[:] = 1
        self.place_of: Array = connected_components(near, directed=False)[1]
        self.points, self.values = self._merged(points), self._merged(values[:, None])[:, 0]

    @abstractmethod
    def at(self, x: Array, y: Array) -> Array:
        """Rain at any points, never negative. `x` and `y` broadcast, so a row and a column give a grid."""

    @abstractmethod
    def left_out(self) -> Array:
        """What the other gauges predict at each of `points`."""

    def leave_one_out_rmse(self) -> float:
        """NaN if there is only one place."""
        return float(np.sqrt(np.mean((self.left_out() - self.values) ** 2))) if len(self.values) > 1 else np.nan

    def _merged(self, columns: Array) -> Array:
        sums = np.zeros((self.place_of.max() + 1, columns.shape[1]))
        np.add.at(sums, self.place_of, columns)
        return sums / np.bincount(self.place_of)[:, None]

    def _local(self, x: Array, y: Array, unit: float, weights: Array) -> tuple[Array, Array, Array]:
        """Cells and gauges measured from the network's centre, which single precision can hold."""
        axes = (
            ((np.asarray(axis) - centre) / unit).astype(np.float32)
            for axis, centre in zip((x, y), self._origin, strict=True)
        )
        xs, ys = (axis.flatten() for axis in np.broadcast_arrays(*axes))
        return xs, ys, np.column_stack([(self.points - self._origin) / unit, weights]).astype(np.float32)


class Idw(Field):
    """Inverse distance weighting. More rain at any gauge never gives less anywhere.

    >>> Idw([0, 30], [0, 0], [10, 60]).at(np.array([0, 10, 15]), 0).round(3).tolist()
    [10.0, 20.0, 35.0]
    """

    def __init__(self, x: Array, y: Array, values: Array, power: float = 2) -> None:
        super().__init__(x, y, values)
        self.power = float(power)

    def at(self, x: Array, y: Array) -> Array:
        out = np.empty(np.broadcast_shapes(np.shape(x), np.shape(y)), np.float32)
        unit = self._width if len(self.values) > 1 else 1e5
        inverse_distance(*self._local(x, y, unit, self.values), self.power, out.reshape(-1))
        return np.maximum(out, 0, out=out)

    def left_out(self) -> Array:
        weights = (
            cdist(self.points, self.points) / self._width + np.diag(np.full(len(self.values), np.inf))
        ) ** -self.power
        return np.asarray(weights @ self.values / weights.sum(axis=1))


class Kriging(Field):
    """Ordinary kriging; given `drift` (a value such as elevation, or several, for each gauge), universal kriging.

    `variogram` is a `Variogram`, or the names of the models to fit. The system is solved once, for its dual
    weights, so each cell is only a short sum over the gauges. A nugget is taken as noise in the gauges.
    """

    def __init__(
        self,
        x: Array,
        y: Array,
        values: Array,
        variogram: Variogram | Sequence[Model] = MODELS[:2],
        drift: Array | None = None,
    ) -> None:
        super().__init__(x, y, values)
        count = len(self.values)
        terms = self._merged(
            np.empty((len(self.place_of), 0)) if drift is None else np.reshape(drift, (len(self.place_of), -1))
        )
        self._drift_centre, self._drift_spread = terms.mean(axis=0), np.maximum(terms.std(axis=0), 1e-300)
        basis = self._basis(terms)
        self.uses_drift = bool(
            terms.size and count > basis.shape[1] + 1 and np.linalg.matrix_rank(basis) == basis.shape[1]
        )
        basis = basis if self.uses_drift else basis[:, :1]
        self.variogram = (
            variogram if isinstance(variogram, Variogram) else Variogram.fit(self.points, self.values, basis, variogram)
        )
        shape = self.variogram
        correlation = (shape.covariance(cdist(self.points, self.points)) + shape.nugget * np.eye(count)) / shape.sill
        self._inverse = linalg.pinvh(np.block([[correlation, basis], [basis.T, np.zeros((basis.shape[1],) * 2)]]))
        self._weights, self._trend = np.split(self._inverse[:, :count] @ self.values, [count])

    def at(self, x: Array, y: Array, drift: Array | None = None) -> Array:
        """`drift` has the cells' shape, or a last axis more for several terms."""
        out = np.full(np.broadcast_shapes(np.shape(x), np.shape(y)), self._trend[0], np.float32)
        if self.uses_drift:
            out[...] = (self._basis_at(drift, out.size) @ self._trend).reshape(out.shape)
        model = MODELS.index(self.variogram.model)
        sum_covariances(*self._local(x, y, self.variogram.range, self._weights), model, out.reshape(-1))
        return np.maximum(out, 0, out=out)

    def variance(self, x: Array, y: Array, drift: Array | None = None) -> Array:
        """The variance of the error in predicting what a gauge there would read."""
        x, y = np.broadcast_arrays(x, y)
        cells, shape = np.column_stack([x.ravel(), y.ravel()]), self.variogram
        basis = self._basis_at(drift, len(cells)) if self.uses_drift else np.ones((len(cells), 1))
        explained = np.empty(len(cells))
        for start in range(0, len(cells), 2048):
            part = slice(start, start + 2048)
            sides = np.hstack([shape.covariance(cdist(cells[part], self.points)) / shape.sill, basis[part]])
            explained[part] = np.einsum("ij,ij->i", sides @ self._inverse, sides)
        return np.maximum(shape.sill * (1 - explained) + shape.nugget, 0).reshape(x.shape).astype(np.float32)

    def left_out(self) -> Array:
        """In closed form (Dubrule, 1983), with the variogram held as it was fitted."""
        return np.asarray(np.maximum(self.values - self._weights / np.diag(self._inverse)[: len(self.values)], 0))

    def _basis(self, terms: Array) -> Array:
        return np.column_stack([np.ones(len(terms)), (terms - self._drift_centre) / self._drift_spread])

    def _basis_at(self, drift: Array | None, cells: int) -> Array:
        if drift is None:
            raise ValueError("This field was fitted with a drift, so it needs the drift at each cell.")
        return self._basis(np.reshape(drift, (cells, -1)))
