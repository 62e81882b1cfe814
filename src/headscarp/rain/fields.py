"""Spatial interpolation of rain between the gauges, by inverse distance weighting (IDW) or by kriging."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from scipy import linalg
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from typing_extensions import override

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError
from headscarp.rain.sums import inverse_distance, sum_covariances
from headscarp.rain.variogram import MODELS, Model, Variogram

MAX_GAUGES = 5000
_SAME_PLACE = 1e-4  # of the network's width
_VARIANCE_CHUNK = 2048  # cells whose covariances with every gauge are in memory at once


class Field(ABC):
    """A rain field interpolated from gauges. Gauges that share a location count as one, with their mean.

    Parameters
    ----------
    x, y : array_like, shape (gauges,)
        Coordinates in a plane, such as metres in a projected CRS.
    values : array_like, shape (gauges,)
        What each gauge measured, such as a storm's total in mm.

    Attributes
    ----------
    points : ndarray, shape (locations, 2)
        The distinct locations.
    values : ndarray, shape (locations,)
        The mean of the gauges at each.
    place_of : ndarray of int, shape (gauges,)
        The row of `points` for each gauge as given.

    Raises
    ------
    DataError
        If there are no gauges or over 5,000, or one lacks a coordinate or a value.
    """

    def __init__(self, x: Array, y: Array, values: Array) -> None:
        points = np.column_stack([x, y]).astype(float)
        values = np.asarray(values, float)
        if not (0 < len(values) <= MAX_GAUGES and np.isfinite(points).all() and np.isfinite(values).all()):
            raise DataError(f"A field needs from 1 to {MAX_GAUGES:,} gauges, each with a place and a value.")
        self._origin = points.mean(axis=0)
        self._width = float(np.ptp(points, axis=0).max()) or 1.0
        tree = KDTree(points)
        near = tree.sparse_distance_matrix(tree, _SAME_PLACE * self._width, output_type="coo_matrix")
        near.data[:] = 1  # a distance of 0 is a link too
        self.place_of: Array = connected_components(near, directed=False)[1]
        self.points = self._mean_by_place(points)
        self.values = self._mean_by_place(values[:, None])[:, 0]

    @abstractmethod
    def at(self, x: Array, y: Array) -> Array:
        """Interpolate the rain at any points.

        Parameters
        ----------
        x, y : array_like
            In the gauges' coordinates. They broadcast, so a row and a column give a grid.

        Returns
        -------
        ndarray of float32
            In the unit of the gauges' values, and never negative.
        """

    @abstractmethod
    def left_out(self) -> Array:
        """Cross-validate the field, leaving out one location at a time.

        Returns
        -------
        ndarray, shape (locations,)
            What the other gauges predict at each of `points`.
        """

    def leave_one_out_rmse(self) -> float:
        """Give the root mean square error of leave-one-out cross-validation.

        Returns
        -------
        float
            In the unit of the gauges' values; NaN if there is only one location.
        """
        if len(self.values) == 1:
            return np.nan
        errors = self.left_out() - self.values
        return float(np.sqrt(np.mean(errors**2)))

    def _mean_by_place(self, columns: Array) -> Array:
        sums = np.zeros((self.place_of.max() + 1, columns.shape[1]))
        np.add.at(sums, self.place_of, columns)
        return sums / np.bincount(self.place_of)[:, None]

    def _kernel_inputs(self, x: Array, y: Array, unit: float, weights: Array) -> tuple[Array, Array, Array]:
        """Cells and gauges measured in `unit` from the network's centre, which single precision can hold."""
        local_x = ((np.asarray(x) - self._origin[0]) / unit).astype(np.float32)
        local_y = ((np.asarray(y) - self._origin[1]) / unit).astype(np.float32)
        cell_x, cell_y = np.broadcast_arrays(local_x, local_y)
        gauges = np.column_stack([(self.points - self._origin) / unit, weights]).astype(np.float32)
        return cell_x.flatten(), cell_y.flatten(), gauges


class Idw(Field):
    """Inverse distance weighting over all gauges. More rain at any gauge never gives less anywhere.

    Parameters
    ----------
    x, y, values : array_like, shape (gauges,)
        The gauges' coordinates in a plane, and what each measured; see `Field`.
    power : float
        A gauge's weight is its distance to the power -`power`.

    Examples
    --------
    >>> Idw([0, 30], [0, 0], [10, 60]).at(np.array([0, 10, 15]), 0).round(3).tolist()
    [10.0, 20.0, 35.0]
    """

    def __init__(self, x: Array, y: Array, values: Array, power: float = 2) -> None:
        super().__init__(x, y, values)
        self.power = float(power)

    @override
    def at(self, x: Array, y: Array) -> Array:
        out = np.empty(np.broadcast_shapes(np.shape(x), np.shape(y)), np.float32)
        unit = self._width if len(self.values) > 1 else 1e5  # one gauge has no width to scale distances by
        inverse_distance(*self._kernel_inputs(x, y, unit, self.values), self.power, out.reshape(-1))
        return np.maximum(out, 0, out=out)

    @override
    def left_out(self) -> Array:
        distance = cdist(self.points, self.points) / self._width
        np.fill_diagonal(distance, np.inf)  # so that a gauge has no weight at itself
        weights = distance**-self.power
        return np.asarray(weights @ self.values / weights.sum(axis=1))


class Kriging(Field):
    """Ordinary kriging over all gauges; given `drift`, universal kriging (kriging with external drift).

    The system is solved once, for its dual weights, so each cell is only a short sum over the gauges. A nugget is taken
    as noise in the gauges, so with one the field does not pass through their values.

    Parameters
    ----------
    x, y, values : array_like, shape (gauges,)
        The gauges' coordinates in a plane, and what each measured; see `Field`.
    variogram : Variogram, or sequence of {"spherical", "exponential", "gaussian"}
        The variogram to use, or the models to fit with `Variogram.fit`; by default the first two.
    drift : array_like, shape (gauges,) or (gauges, terms), optional
        A value such as elevation, or several, that the mean follows linearly.

    Attributes
    ----------
    variogram : Variogram
        As given or fitted.
    uses_drift : bool
        False without a drift, and where the gauges are too few or too alike in it to fit one.

    Examples
    --------
    Midway between two gauges 10 km apart, and at one of them:

    >>> variogram = Variogram("spherical", sill=400, range=20_000)
    >>> field = Kriging([0, 10_000], [0, 0], [100, 160], variogram)
    >>> field.at([5_000, 0], 0).round().tolist()
    [130.0, 100.0]
    >>> field.variance([5_000, 0], 0).round().tolist()
    [156.0, 0.0]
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
        gauges = len(self.place_of)
        locations = len(self.values)
        drift = np.empty((gauges, 0)) if drift is None else np.reshape(drift, (gauges, -1))
        terms = self._mean_by_place(drift)
        self._drift_centre = terms.mean(axis=0)
        self._drift_spread = np.maximum(terms.std(axis=0), 1e-300)
        basis = self._basis(terms)
        unknowns = basis.shape[1]
        self.uses_drift = bool(terms.size and locations > unknowns + 1 and np.linalg.matrix_rank(basis) == unknowns)
        if not self.uses_drift:
            basis = basis[:, :1]

        if not isinstance(variogram, Variogram):
            variogram = Variogram.fit(self.points, self.values, basis, variogram)
        self.variogram = variogram

        covariance = variogram.covariance(cdist(self.points, self.points)) + variogram.nugget * np.eye(locations)
        corner = np.zeros((basis.shape[1], basis.shape[1]))
        system = np.block([[covariance / variogram.sill, basis], [basis.T, corner]])
        self._inverse = linalg.pinvh(system)
        solution = self._inverse[:, :locations] @ self.values
        self._weights = solution[:locations]
        self._trend = solution[locations:]

    def at(self, x: Array, y: Array, drift: Array | None = None) -> Array:
        """Interpolate the rain at any points.

        Parameters
        ----------
        x, y : array_like
            In the gauges' coordinates. They broadcast, so a row and a column give a grid.
        drift : array_like, optional
            The drift at those points: of their shape, or with a last axis more for several terms.

        Returns
        -------
        ndarray of float32
            In the unit of the gauges' values, and never negative.

        Raises
        ------
        ValueError
            If the field `uses_drift` and none is given.
        """
        out = np.full(np.broadcast_shapes(np.shape(x), np.shape(y)), self._trend[0], np.float32)
        if self.uses_drift:
            out[...] = (self._basis_at(drift, out.size) @ self._trend).reshape(out.shape)
        model = MODELS.index(self.variogram.model)
        sum_covariances(*self._kernel_inputs(x, y, self.variogram.range, self._weights), model, out.reshape(-1))
        return np.maximum(out, 0, out=out)

    def variance(self, x: Array, y: Array, drift: Array | None = None) -> Array:
        """Give the kriging variance: that of the error in predicting what a gauge at each point would read.

        Parameters
        ----------
        x, y, drift : array_like
            As in `at`.

        Returns
        -------
        ndarray of float32
            In the values' unit squared. It includes the nugget.
        """
        variogram = self.variogram
        x, y = np.broadcast_arrays(x, y)
        cells = np.column_stack([x.ravel(), y.ravel()])
        basis = self._basis_at(drift, len(cells)) if self.uses_drift else np.ones((len(cells), 1))
        explained = np.empty(len(cells))  # as a share of the sill
        for start in range(0, len(cells), _VARIANCE_CHUNK):
            chunk = slice(start, start + _VARIANCE_CHUNK)
            correlation = variogram.covariance(cdist(cells[chunk], self.points)) / variogram.sill
            right_sides = np.hstack([correlation, basis[chunk]])
            explained[chunk] = np.einsum("ij,ij->i", right_sides @ self._inverse, right_sides)
        variance = np.maximum(variogram.sill * (1 - explained) + variogram.nugget, 0)
        return variance.reshape(x.shape).astype(np.float32)

    def left_out(self) -> Array:
        """Cross-validate the field in closed form, leaving out one location at a time, with the variogram held fixed.

        Returns
        -------
        ndarray, shape (locations,)
            What the other gauges predict at each of `points`.

        References
        ----------
        Dubrule, O. (1983). Cross validation of kriging in a unique neighborhood. Mathematical Geology 15, 687-699.
        """
        errors = self._weights / np.diag(self._inverse)[: len(self.values)]
        return np.asarray(np.maximum(self.values - errors, 0))

    def _basis(self, terms: Array) -> Array:
        """The columns that the mean is made of: a constant, and each drift term standardised."""
        return np.column_stack([np.ones(len(terms)), (terms - self._drift_centre) / self._drift_spread])

    def _basis_at(self, drift: Array | None, cells: int) -> Array:
        if drift is None:
            raise ValueError("This field was fitted with a drift, so it needs the drift at each cell.")
        return self._basis(np.reshape(drift, (cells, -1)))
