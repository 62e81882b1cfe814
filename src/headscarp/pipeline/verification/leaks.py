"""Find factors that give the landslides away."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from headscarp.core.arrays import Array
from headscarp.pipeline.factors.factor import Factor
from headscarp.pipeline.sampling.samples import Samples
from headscarp.pipeline.verification.finding import Finding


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
    return list(_scars(samples))


def _scars(samples: Samples) -> Iterator[Finding]:
    """Geology is much the same just beside a landslide. A map that shows the scar itself is not."""
    maps = [factor for factor in samples.factors if factor.origin == "study" and not factor.of]
    if not maps:
        return
    slides, stable = samples.where(samples.is_landslide), samples.where(~samples.is_landslide)
    _, nearest = KDTree(np.column_stack([stable.x, stable.y])).query(np.column_stack([slides.x, slides.y]))
    suspects: list[str] = []
    for factor in maps:
        differences = _class_differences if factor.kind == "category" else _number_differences
        suspects += differences(factor, slides.column(factor.name), stable.column(factor.name)[nearest], slides.weight)
    yield Finding(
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
