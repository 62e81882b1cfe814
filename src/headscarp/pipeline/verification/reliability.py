"""Whether chances come true on held-out ground."""

from dataclasses import dataclass

import numpy as np

from headscarp.models.calibration import Calibration
from headscarp.pipeline.sampling.samples import Samples
from headscarp.pipeline.verification.cross_validation import HeldOut

_BINS = 10


@dataclass(frozen=True)
class Reliability:
    """`bins` has the mean chance and the observed rate in tenths of the expected landslides. Lower Brier is better."""

    expected: float
    observed: float
    brier: float
    brier_of_base_rate: float
    bins: list[tuple[float, float]]


def reliability(samples: Samples, test: HeldOut) -> Reliability:
    """Each fold's chances come from a calibration on the other folds alone."""
    is_landslide, weight, chance = samples.is_landslide[test.rows], samples.weight[test.rows], np.empty(test.rows.size)
    for fold in np.unique(test.fold):
        own = test.fold == fold
        others = ~own if (~own).any() else own
        chance[own] = Calibration.fit(test.scores[others], is_landslide[others], weight[others]).chance(
            test.scores[own]
        )
    order = np.argsort(chance, kind="stable")
    mass = (chance * weight)[order]
    tenth = np.minimum((np.cumsum(mass) - mass) / mass.sum() * _BINS, _BINS - 1).astype(int)
    units, expected, observed = (
        np.bincount(tenth, values[order]) for values in (weight, chance * weight, is_landslide * weight)
    )
    rate, used = observed.sum() / units.sum(), units > 0
    return Reliability(
        float(expected.sum()),
        float(observed.sum()),
        float(np.average((chance - is_landslide) ** 2, weights=weight)),
        float(rate * (1 - rate)),
        list(zip((expected[used] / units[used]).tolist(), (observed[used] / units[used]).tolist(), strict=True)),
    )
