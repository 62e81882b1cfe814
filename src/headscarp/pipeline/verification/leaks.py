"""Find factors that give the landslides away."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from headscarp.core.arrays import Array
from headscarp.pipeline.factors.factor import Factor
from headscarp.pipeline.sampling.samples import Samples
from headscarp.pipeline.verification.finding import Finding
from headscarp.pipeline.verification.likeness import Ground

_LEAST_LAND, _MOST_LAND = 400, 16_000  # places: fewer show no pattern, and more take too long


def leaks(samples: Samples) -> list[Finding]:
    """Check the study's own maps and images for signs that they were made from the landslides, or after them.

    Parameters
    ----------
    samples : Samples
        All of a run's rows.

    Returns
    -------
    list of Finding
        None, if the study has no factor of its own.
    """
    maps = [factor for factor in samples.factors if factor.origin == "study" and not factor.of]
    return [_scars(samples, maps), *_made_from_inventory(samples, maps)] if maps else []


def _made_from_inventory(samples: Samples, maps: list[Factor]) -> Iterator[Finding]:
    land, (slides, sizes) = _even_land(samples), _middle_rows(samples)
    if land.size < _LEAST_LAND:
        return
    rows = samples.where(np.append(land, slides))
    places = np.column_stack([rows.x, rows.y])
    ground = Ground(places[: land.size], places[land.size :], sizes)
    terrain = rows.with_factors(lambda factor: factor.origin == "recipe" and not factor.is_rain).values
    suspects = []
    for factor in maps:
        values = rows.column(factor.name)
        ordered = _ordered(factor, values, land.size)
        if sign := ground.tally_in(values) or ground.pattern_in(ordered) or ground.fit_in(ordered, terrain):
            suspects.append(f"{factor.name} {sign}")
    nothing = "No map looks like a density of these landslides, a distance to them, or a close fit to them."
    yield Finding(
        "a factor is made from the inventory",
        bool(suspects),
        f"{'; '.join(suspects)}." if suspects else f"{nothing} A smooth model of them would not show.",
        "A map that was made from these landslides has seen those of every test, so all the figures are too high. "
        "Remove it from [factors], and run again.",
    )


def _even_land(samples: Samples) -> Array:
    """Rows of units that stand for the land alike, each once and in random order. Failed polygons are much of it."""
    rng = np.random.default_rng(0)
    usual_weight = np.median(samples.weight[~samples.is_landslide])
    rows = np.flatnonzero(~samples.is_landslide | (rng.random(samples.weight.size) < samples.weight / usual_weight))
    _, first = np.unique(samples.unit[rows], return_index=True)
    return rng.permutation(rows[first])[:_MOST_LAND]


def _middle_rows(samples: Samples) -> tuple[Array, Array]:
    """The row nearest to the middle of each landslide, and how many rows that landslide has."""
    rows = np.flatnonzero(samples.is_landslide)
    _, landslide, sizes = np.unique(samples.landslide[rows], return_inverse=True, return_counts=True)
    east, north = (
        axis[rows] - (np.bincount(landslide, axis[rows]) / sizes)[landslide] for axis in (samples.x, samples.y)
    )
    middle_first = np.lexsort((np.hypot(east, north), landslide))
    return rows[middle_first[np.cumsum(sizes) - sizes]], sizes


def _ordered(factor: Factor, values: Array, land_count: int) -> Array:
    """A map's values on the land and then the landslides, with any classes in the order of their landslide density."""
    values = np.where(np.isnan(values), -np.inf, values)  # a density is often stored with no data for none
    if factor.kind == "category":
        _, code = np.unique(values, return_inverse=True)
        share_of_landslides = np.bincount(code[land_count:], minlength=code.max() + 1) / np.bincount(code)
        values = np.argsort(np.argsort(share_of_landslides, kind="stable"))[code]
    return values


def _scars(samples: Samples, maps: list[Factor]) -> Finding:
    """Geology is much the same just beside a landslide. A map that shows the scar itself is not."""
    slides, stable = samples.where(samples.is_landslide), samples.where(~samples.is_landslide)
    _, nearest = KDTree(np.column_stack([stable.x, stable.y])).query(np.column_stack([slides.x, slides.y]))
    suspects: list[str] = []
    for factor in maps:
        differences = _class_differences if factor.kind == "category" else _number_differences
        suspects += differences(factor, slides.column(factor.name), stable.column(factor.name)[nearest], slides.weight)
    return Finding(
        "a factor shows the scars",
        bool(suspects),
        f"{'; '.join(suspects)}." if suspects else "No map changes sharply at the landslides' edges.",
        "If that map was made after they fell, it gives the answer away: use an older one, or remove it.",
    )


def _class_differences(factor: Factor, on: Array, beside: Array, weight: Array) -> Iterator[str]:
    for code in np.unique(on[~np.isnan(on)]):
        share_on, share_beside = np.average(on == code, weights=weight), np.average(beside == code, weights=weight)
        discordant = np.average((on == code) != (beside == code), weights=weight)
        standard_error = np.sqrt(discordant / weight.sum())  # of paired shares, as in McNemar's test
        if share_on - share_beside > max(0.05, 4 * standard_error):
            yield (
                f"{factor.name} is {factor.label(code)} on {share_on:.0%} of the landslides but {share_beside:.0%} of "
                "the land beside them"
            )


def _number_differences(factor: Factor, on: Array, beside: Array, weight: Array) -> Iterator[str]:
    mean_sign = np.average(np.nan_to_num(np.sign(on - beside)), weights=weight)
    if abs(mean_sign) > 0.7:
        way, share = "higher" if mean_sign > 0 else "lower", (1 + abs(mean_sign)) / 2
        yield f"{factor.name} is {way} on {share:.0%} of the landslides than just beside them"
