"""Tell whether a map follows the very places of the landslides more closely than a cause of them could.

A cause, however strong, says only where landslides are likely. Move each landslide to another place where the map has
the same value, and a cause resembles the moved inventory as much as the real one. A map that was drawn from the real
inventory resembles only that.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.special import chdtr

from headscarp.core.arrays import Array
from headscarp.models.roc import auc

_MOST_PROBES = 3000  # places where a map is compared with a pattern
_STEPS = 40  # of the curve from a pattern to a map, so that any rescaling or classing of it fits
_BANDWIDTHS = 0.25 * 2 ** (-np.arange(13) / 2)  # as shares of the area's width; narrower ones act like a distance
_CELLS_PER_BANDWIDTH = 1.5
_NEIGHBOURS = 5  # that join a place to its patch
_PATTERNS_TRIED = 3  # the closest ones
_MOVES = 12
_NEAR_IN_VALUE = 15  # places on either side, in the order of the map's values, that a landslide may move to
_LEAST_EXPLAINED = 0.6
_MOST_MISFIT = 0.7  # of what moved landslides leave unexplained; for a cause it is about 1, or more
_LEAST_DEVIATIONS = 4  # standard ones, among moved inventories: a wide density may match a smooth cause by luck
_ROUNDING = 0.01  # of the variance: misfits this small differ by the grid and the steps alone
_FEWEST_LEVELS = 5  # of a count or a density, for a match to be no accident
# Signs of a model's map. The first two are AUCs against the land, the last against land of the same value.
_LEAST_AUC_OF_MODEL, _LEAST_AUC_OF_ITS_TERRAIN, _MOST_AUC_OF_SETTING = 0.85, 0.7, 0.42


@dataclass(frozen=True)
class _Pattern:
    words: str
    draw: Callable[
        [Array], Array
    ]  # from the landslides' places, as positions in the ground's, to a value at each probe


class Ground:
    """Places that stand for the surveyed land, and the landslides among them.

    Parameters
    ----------
    land : ndarray of float, shape (places, 2)
        The x and y in metres of an even sample of the land, in random order. At least six are needed.
    landslides : ndarray of float, shape (landslides, 2)
        The x and y in metres of one place on each landslide.
    sizes : ndarray, shape (landslides,)
        Each landslide's area, in any unit.
    """

    def __init__(self, land: Array, landslides: Array, sizes: Array) -> None:
        places = np.vstack([land, landslides])
        self._places = places - places.min(axis=0)
        self._land_count = len(land)
        self._landslides = np.arange(len(land), len(places))
        self._probes = self._places[: min(len(land), _MOST_PROBES)]
        self._sizes = sizes

    def pattern_in(self, values: Array) -> str | None:
        """Look for a density of the landslides or a distance to them, however it was rescaled or classed.

        Parameters
        ----------
        values : ndarray, shape (places + landslides,)
            A map on the land and then on the landslides, with no NaN. Only their order counts.

        Returns
        -------
        str or None
            What was found, in words that follow the map's name; None if nothing was.
        """
        ranks = self._ranks(values)[: len(self._probes)]
        if not np.ptp(ranks):
            return None
        drawn = self._smooth_patterns + self._as_mapped(self._patch_patterns(values))
        fits = [(_explained(ranks, steps), pattern) for pattern, steps in drawn]
        fits = sorted((fit for fit in fits if fit[0] >= _LEAST_EXPLAINED), key=lambda fit: -fit[0])
        moves = self._moved(values) if fits else []
        for explained, pattern in fits[:_PATTERNS_TRIED]:
            if _is_beyond_chance(explained, (_explained(ranks, _steps(pattern.draw(moved))) for moved in moves)):
                return f"follows {pattern.words} more closely than a cause could (that explains {explained:.0%} of it)"
        return None

    def tally_in(self, values: Array) -> str | None:
        """Look for values that are the very count or density of the landslides in each window or polygon.

        Parameters
        ----------
        values : ndarray, shape (places + landslides,)
            A map on the land and then on the landslides, as it is stored. No data counts as 0.

        Returns
        -------
        str or None
            What was found, in words that follow the map's name; None if nothing was.
        """
        values = np.nan_to_num(values.astype(float))
        on_landslides = values[self._landslides]
        is_possible = values.min() >= 0 and np.mean(on_landslides > 0) > 0.8
        if not is_possible or np.unique(on_landslides).size < _FEWEST_LEVELS or not self._is_patchy(values):
            return None

        patch = self._patches(values)[self._landslides]
        is_count = np.abs(np.bincount(patch)[patch] - on_landslides) <= 0.2 * on_landslides
        is_telling = on_landslides > 1  # a lone landslide matches any class 1
        if np.unique(on_landslides[is_count & is_telling]).size >= _FEWEST_LEVELS and is_count[is_telling].mean() > 0.6:
            return "is the number of landslides in each of its patches"

        # Even if a cause set their rate exactly, the counts would scatter about it as Poisson's law says.
        levels, level = np.unique(values, return_inverse=True)
        area, found = (np.bincount(part, minlength=levels.size) for part in np.split(level, [self._land_count]))
        is_used = (levels > 0) & (area > 0)
        area, found, rate = area[is_used], found[is_used], (levels * area)[is_used]
        if found.size < _FEWEST_LEVELS or np.median(found) < 1:
            return None
        expected = rate * found.sum() / rate.sum()
        scatter = np.sum((found - expected) ** 2 / (expected + expected**2 / area))  # the area is a sample too
        if scatter < 0.6 * found.size and chdtr(found.size - 1, scatter) < 1e-4:
            return "is the density of landslides in each of its patches"
        return None

    def fit_in(self, values: Array, terrain: Array) -> str | None:
        """Look for a model's map: one made from terrain, but raised at the landslides that it was fitted to.

        Among places with the same value of a cause, landslides lie in no poorer a setting than the rest. A model owes
        its high values elsewhere to the terrain and the surroundings, but on its own landslides partly to memory.

        Parameters
        ----------
        values : ndarray, shape (places + landslides,)
            A map on the land and then on the landslides, with no NaN. Only their order counts.
        terrain : ndarray, shape (places + landslides, factors)
            The factors made from the DEM, at the same places.

        Returns
        -------
        str or None
            What was found, in words that follow the map's name; None if nothing was.
        """
        probes, landslides = np.arange(len(self._probes)), self._landslides
        ranks = self._ranks(values)
        ranks = ranks if ranks[landslides].mean() > 0.5 else 1 - ranks
        alone = ranks[landslides].mean()  # which is its AUC
        if alone < _LEAST_AUC_OF_MODEL:
            return None
        from_terrain = _regressed(ranks, terrain, probes)
        is_of_terrain = np.var((ranks - from_terrain)[probes]) < ranks[probes].var() / 2
        terrain_auc = _auc_between(from_terrain, probes, landslides)
        if not is_of_terrain or not _LEAST_AUC_OF_ITS_TERRAIN < terrain_auc < alone - 0.1:
            return None
        around = np.append(*(ranks[near].mean(axis=1) for near in self._others_around))
        alike = np.concatenate(self._moved(values))
        limit = min(_MOST_AUC_OF_SETTING, 0.5 - 3 / np.sqrt(12 * landslides.size))  # three standard errors
        if max(_auc_between(setting, alike, landslides) for setting in (from_terrain, around)) > limit:
            return None
        return (
            f"looks like a model that was fitted to these landslides: it is mostly terrain, yet its AUC is {alone:.2f} "
            f"where that terrain gives {terrain_auc:.2f}"
        )

    def _ranks(self, values: Array) -> Array:
        """The share of the land below each value, with ties halved."""
        on_probes = np.sort(values[: len(self._probes)])
        below, not_above = (np.searchsorted(on_probes, values, side) for side in ("left", "right"))
        return np.asarray((below + not_above) / (2 * on_probes.size))

    def _moved(self, values: Array) -> list[Array]:
        """Several inventories in which each landslide lies at another place with the same value, or nearly."""
        on_land, on_landslides = np.split(values, [self._land_count])
        order = np.argsort(on_land, kind="stable")
        first, end = (np.searchsorted(on_land[order], on_landslides, side) for side in ("left", "right"))
        enough = 1 if self._is_patchy(values) else _NEAR_IN_VALUE  # a class's order came from its own landslides
        reach = np.where(end - first < enough, _NEAR_IN_VALUE, 0)
        first, end = np.maximum(first - reach, 0), np.minimum(end + reach, order.size)
        return list(order[np.random.default_rng(0).integers(first, end, (_MOVES, first.size))])

    def _as_mapped(self, patterns: Iterator[_Pattern]) -> list[tuple[_Pattern, Array]]:
        return [(pattern, _steps(pattern.draw(self._landslides))) for pattern in patterns]

    @cached_property
    def _smooth_patterns(self) -> list[tuple[_Pattern, Array]]:
        """They are the same for every map."""

        def patterns() -> Iterator[_Pattern]:
            yield _Pattern("the distance to the nearest landslide", self._distance)
            for bandwidth_m in _BANDWIDTHS * max(self._places.max(), 1):
                within = f"within about {float(f'{2 * bandwidth_m:.1g}'):,.0f} m"
                yield _Pattern(f"the density of landslides {within}", partial(self._density, bandwidth_m, None))
                if np.ptp(self._sizes):
                    yield _Pattern(f"the area of landslides {within}", partial(self._density, bandwidth_m, self._sizes))

        return self._as_mapped(patterns())

    def _distance(self, landslides: Array) -> Array:
        return np.asarray(KDTree(self._places[landslides]).query(self._probes)[0])

    def _density(self, bandwidth_m: float, weights: Array | None, landslides: Array) -> Array:
        """A Gaussian kernel density, by way of a grid that is just fine enough for it."""
        cell_m = bandwidth_m / _CELLS_PER_BANDWIDTH
        position = self._places[landslides] / cell_m
        corner = position.astype(int)
        counts = np.zeros((self._extent_m / cell_m).astype(int) + 2, np.float32)
        for step in ((0, 0), (0, 1), (1, 0), (1, 1)):  # shared among four nodes, so that no landslide is displaced
            share = (1 - np.abs(corner + step - position)).prod(axis=1) * (1 if weights is None else weights)
            np.add.at(counts, tuple((corner + step).T), share.astype(np.float32))
        smooth = ndimage.gaussian_filter(counts, _CELLS_PER_BANDWIDTH, mode="constant")
        return np.asarray(ndimage.map_coordinates(smooth, self._probes.T / cell_m, order=1))

    @cached_property
    def _extent_m(self) -> Array:
        return np.asarray(self._places.max(axis=0))

    @cached_property
    def _neighbours(self) -> Array:
        """For each place, the nearest places of the land."""
        land = KDTree(self._places[: self._land_count], balanced_tree=False)
        return np.asarray(land.query(self._places, _NEIGHBOURS + 1)[1])

    @property
    def _others_around(self) -> tuple[Array, Array]:
        """As many neighbours for the land as for the landslides. A place on the land is its own nearest."""
        return self._neighbours[: self._land_count, 1:], self._neighbours[self._land_count :, :-1]

    def _is_patchy(self, values: Array) -> bool:
        return np.unique(values[: self._land_count]).size <= self._land_count / 4

    def _patches(self, values: Array) -> Array:
        """Number the patches of one value, which are the map's own windows or polygons."""
        land_count = self._land_count
        is_alike = values[self._neighbours] == values[:, None]
        place, which = np.nonzero(is_alike[:land_count])
        links = sparse.coo_array((np.ones(place.size), (place, self._neighbours[place, which])), (values.size,) * 2)
        _, patch = connected_components(links, directed=False)
        joined = self._landslides[is_alike[land_count:].any(axis=1)]  # each to one patch, so that it bridges none
        patch[joined] = patch[self._neighbours[joined, is_alike[joined].argmax(axis=1)]]
        return np.asarray(patch)

    def _patch_patterns(self, values: Array) -> Iterator[_Pattern]:
        if not self._is_patchy(values):
            return
        patch = self._patches(values)
        of_probe = patch[: len(self._probes)]
        area = np.bincount(patch[: self._land_count])[of_probe]

        def count(landslides: Array) -> Array:
            return np.bincount(patch[landslides], minlength=patch.size)[of_probe]

        yield _Pattern("the number of landslides in each of its patches", count)
        yield _Pattern("the density of landslides in each of its patches", lambda landslides: count(landslides) / area)


def _is_beyond_chance(explained: float, if_moved: Iterator[float]) -> bool:
    """Whether the real landslides explain a map far better than moved ones do. It stops at one that comes near."""
    log_ratios = []
    for share in if_moved:
        misfit = (1 + _ROUNDING - explained) / (1 + _ROUNDING - share)
        if misfit > _MOST_MISFIT:
            return False
        log_ratios.append(-np.log(misfit))
    return bool(np.mean(log_ratios) > _LEAST_DEVIATIONS * np.std(log_ratios, ddof=1))


def _regressed(ranks: Array, terrain: Array, fitted_on: Array) -> Array:
    """The part of some ranks that terrain explains, by ridge regression with a bend at each factor's mean."""
    known = np.nan_to_num(terrain.astype(float))
    standard = ((known - known[fitted_on].mean(axis=0)) / (known[fitted_on].std(axis=0) + 1e-9)).clip(-3, 3)
    terms = np.column_stack([standard, np.abs(standard), np.ones(len(standard))])
    rows = terms[fitted_on]
    return np.asarray(terms @ np.linalg.solve(rows.T @ rows + np.eye(rows.shape[1]), rows.T @ ranks[fitted_on]))


def _auc_between(values: Array, others: Array, landslides: Array) -> float:
    return auc(values[np.append(others, landslides)], np.arange(others.size + landslides.size) >= others.size)


def _steps(pattern: Array) -> Array:
    """Number a pattern's values by their quantiles. Equal values share a step."""
    edges = np.sort(pattern)[np.arange(1, _STEPS) * pattern.size // _STEPS]
    return np.searchsorted(edges, pattern)


def _explained(ranks: Array, steps: Array) -> float:
    """The correlation ratio: the share of the ranks' variance that lies between the steps."""
    means = np.bincount(steps, ranks) / np.maximum(np.bincount(steps), 1)
    return float(means[steps].var() / ranks.var())
