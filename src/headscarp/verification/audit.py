"""Look for faults that make a landslide map seem better than it is. Each check says what it found and what to do."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import KDTree

from headscarp.core.arrays import Array
from headscarp.core.errors import listed
from headscarp.models.roc import Ranking
from headscarp.sampling import Samples
from headscarp.verification.holdout import HeldOut
from headscarp.verification.learner import Learner

STEEP_DEG, ROADSIDE_M, ENOUGH_LANDSLIDES = 10, 100, 30


@dataclass(frozen=True)
class Finding:
    check: str
    is_fault: bool
    text: str
    advice: str


def audit(learner: Learner, samples: Samples, tests: dict[str, HeldOut]) -> list[Finding]:
    """Faults first. A check that the data give no way to make is left out."""
    found = [
        *enough_landslides(samples, tests),
        *roads(samples),
        *coverage(samples),
        *periods(samples),
        *scars(samples),
    ]
    found += gain_over_slope(tests)
    if "space" in tests:
        found += [*random_gap(learner, samples, tests["space"]), *steep_ground(samples, tests["space"])]
    return sorted(found, key=lambda finding: not finding.is_fault)


def enough_landslides(samples: Samples, tests: dict[str, HeldOut]) -> Iterator[Finding]:
    count, auc = samples.landslides_per_period().sum(), tests["space"].summary.model.auc if "space" in tests else None
    width = auc.high - auc.low if auc else 1
    yield Finding(
        "few landslides",
        bool(count < ENOUGH_LANDSLIDES or width > 0.25),
        f"There are {count:,} landslides, and the AUC is known to within {width / 2:.2f} either way.",
        "Draw no conclusion yet. Map more landslides, or widen the area.",
    )


def gain_over_slope(tests: dict[str, HeldOut]) -> Iterator[Finding]:
    weak = [name for name, test in tests.items() if test.summary.gain.low <= 0]
    if tests:
        yield Finding(
            "no gain over slope",
            bool(weak),
            f"The map is not clearly better than slope alone in the {' or '.join(weak)} test."
            if weak
            else "The map beats slope alone in every test.",
            "For that use, a slope map may serve as well. Add geology, soil or rain, or a finer DEM.",
        )


def random_gap(learner: Learner, samples: Samples, space: HeldOut) -> Iterator[Finding]:
    third = np.random.default_rng(0).random(space.rows.size) < 1 / 3
    train, test = samples.where(space.rows[~third]), samples.where(space.rows[third])
    if all(0 < part.is_landslide.sum() < part.is_landslide.size for part in (train, test)):
        random = Ranking(
            learner.fit(train).predict_proba(test.values)[:, 1], test.is_landslide, test.weight, test.period * 0
        ).auc
        honest = space.summary.model.auc.value
        yield Finding(
            "random split flatters",
            random - honest > 0.05,
            f"A random split, as many papers use, would give an AUC of {random:.2f}, against {honest:.2f} on unseen "
            "ground.",
            "Quote the second figure, and do not hold it against published random splits.",
        )


def steep_ground(samples: Samples, space: HeldOut) -> Iterator[Finding]:
    rows = samples.where(space.rows)
    steep = rows.column("slope") > STEEP_DEG
    if (steep & rows.is_landslide).any() and (steep & ~rows.is_landslide).sum() >= 30:
        whole, auc = (
            space.summary.model.auc.value,
            Ranking(space.scores[steep], rows.is_landslide[steep], rows.weight[steep], rows.period[steep] * 0).auc,
        )
        yield Finding(
            "only tells steep from flat",
            auc < 0.65 and whole - auc > 0.05,
            f"On slopes over {STEEP_DEG} degrees the AUC is {auc:.2f}, against {whole:.2f} on all ground.",
            "Use the map to rule out flat ground, not to choose between slopes.",
        )


def roads(samples: Samples) -> Iterator[Finding]:
    for factor in samples.factors:
        if (
            factor.kind == "number"
            and not factor.of
            and re.search("road|highway|street|道路", factor.name, re.IGNORECASE)
        ):
            slides, land = _shares(samples, samples.column(factor.name) <= ROADSIDE_M)
            yield Finding(
                "hugs roads",
                slides > 0.3 and slides > 2.5 * land,
                f"{slides:.0%} of the landslides lie within {ROADSIDE_M} m of {factor.name}, on {land:.0%} of the "
                "land.",
                "If they were mapped from the road, set `surveyed` to the ground that can be seen from it.",
            )


def coverage(samples: Samples) -> Iterator[Finding]:
    steep = ~samples.is_landslide & (
        samples.column("slope") >= np.quantile(samples.column("slope")[samples.is_landslide], 0.25)
    )
    if steep.any():
        share = _inside(samples, samples.is_landslide)[steep].mean()
        yield Finding(
            "covers part of the area",
            bool(share < 0.5),
            f"The landslides' outer bounds take in {share:.0%} of the steep ground that counts as surveyed.",
            "If the rest was not mapped, set `surveyed`: it is now being learned as stable.",
        )


def periods(samples: Samples) -> Iterator[Finding]:
    counts = samples.landslides_per_period()
    if np.count_nonzero(counts) < 2:
        return
    share = counts.max() / counts.sum()
    yield Finding(
        "one event dominates",
        bool(share > max(0.5, 1.5 / np.count_nonzero(counts))),
        f"{samples.periods[counts.argmax()].name} has {share:.0%} of the landslides.",
        "The map is mostly of that event and its trigger. Judge it by the tests on other periods.",
    )
    if not samples.rain_columns and (counts >= 20).sum() >= 2:  # storms are expected to strike different ground
        apart = [
            samples.periods[period].name
            for period in np.flatnonzero(counts >= 20)
            if _inside(samples, samples.is_landslide & (samples.period == period))[
                samples.is_landslide & (samples.period != period)
            ].mean()
            < 0.3
        ]
        yield Finding(
            "years cover different ground",
            bool(apart),
            f"The landslides of {listed(apart)} lie on a small part of the others' ground."
            if apart
            else "All periods cover much the same ground.",
            "If their images covered less, set `surveyed` to the ground that all covered.",
        )


def scars(samples: Samples) -> Iterator[Finding]:
    """Geology is much the same just beside a landslide. A map that shows the scar itself is not."""
    own = [
        (index, factor) for index, factor in enumerate(samples.factors) if factor.origin == "study" and not factor.of
    ]
    slides, ground, suspects = samples.where(samples.is_landslide), samples.where(~samples.is_landslide), []
    beside = ground.values[
        KDTree(np.column_stack([ground.x, ground.y])).query(np.column_stack([slides.x, slides.y]))[1]
    ]
    for index, factor in own:
        on, off = slides.values[:, index], beside[:, index]
        if factor.kind == "category":
            for code in np.unique(on[~np.isnan(on)]):
                here, near = (np.average(values == code, weights=slides.weight) for values in (on, off))
                differ = np.average((on == code) != (off == code), weights=slides.weight)
                if here - near > max(0.05, 4 * np.sqrt(differ / slides.weight.sum())):  # large, and beyond chance
                    suspects.append(
                        f"{factor.name} is {factor.label(code)} on {here:.0%} of the landslides but {near:.0%} of the "
                        "ground beside them"
                    )
        elif abs(lean := np.average(np.nan_to_num(np.sign(on - off)), weights=slides.weight)) > 0.7:
            suspects.append(
                f"{factor.name} is {'higher' if lean > 0 else 'lower'} on {(1 + abs(lean)) / 2:.0%} of the landslides "
                "than just beside them"
            )
    if own:
        yield Finding(
            "a factor shows the scars",
            bool(suspects),
            f"{'; '.join(suspects)}." if suspects else "No map changes sharply at the landslides' edges.",
            "If that map was made after they fell, it gives the answer away: use an older one, or remove it.",
        )


def _shares(samples: Samples, where: Array) -> tuple[float, float]:
    slides, land = (
        float(np.average(where[rows], weights=samples.weight[rows]))
        for rows in (samples.is_landslide, ~samples.is_landslide)
    )
    return slides, land


def _inside(samples: Samples, rows: Array) -> Array:
    """Which rows lie within the convex hull of some."""
    points = np.column_stack([samples.x, samples.y])[rows][:: -(-rows.sum() // 20_000)]
    hull = shapely.convex_hull(shapely.linestrings(np.vstack([points, points[:1]])))
    shapely.prepare(hull)
    return np.asarray(shapely.intersects_xy(hull, samples.x, samples.y))
