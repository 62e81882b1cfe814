"""Give a model the factors of another area, in its own order and with its own class codes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError, listed
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.io.labels import key_of
from headscarp.pipeline.factors.factor import Factor
from headscarp.pipeline.factors.stack import FactorStack, Layer
from headscarp.pipeline.factors.summaries import MOST_SHARES


@dataclass(frozen=True)
class _Match:
    plane: int | None  # in this area's stack; None for the share of a class that it lacks
    constant: float = np.nan  # stands in for that share
    recoding: Array | None = None  # the model's code for each of this area's, and NaN last


def match_factors(stack: FactorStack, wanted: Sequence[Factor], notes: Notes) -> FactorStack:
    """Arrange another area's factors as a trained model expects them.

    Classes are matched by name, and one that the model never saw is unknown. The share of a class that this area lacks
    is 0; it is unknown if the class may only be too rare here to have a share.

    Parameters
    ----------
    stack : FactorStack
        The other area's factors.
    wanted : sequence of Factor
        The model's static factors.
    notes : Notes
        Gets a warning for a map that has none of the model's classes.

    Returns
    -------
    FactorStack
        The `wanted` factors, in their order and with the model's class codes.

    Raises
    ------
    DataError
        If a factor is missing, or a category comes from polygons in one area and from a raster in the other.
    """
    absent = [factor.name for factor in wanted if factor.name not in stack.names and not factor.of]
    if absent:
        raise DataError(f"This area gives no {listed(absent)}.\nUse a DEM and maps like those of the model's study.")
    matches = [_match(factor, stack) for factor in wanted]
    strange = [
        factor.name
        for factor, match in zip(wanted, matches, strict=True)
        if match.recoding is not None and np.isnan(match.recoding).all()
    ]
    if strange:
        notes.add("warning", listed(strange), "none of its classes is one that the model knows, so it tells nothing")

    def read(tile: Grid, out: Array) -> None:
        planes = stack.read(tile)
        for plane, match in zip(out, matches, strict=True):
            plane[:] = match.constant if match.plane is None else planes[match.plane]
            if match.recoding is not None:
                plane[:] = match.recoding[np.nan_to_num(plane, nan=-1).astype(int)]

    return FactorStack([Layer(tuple(wanted), read)])


def _match(factor: Factor, stack: FactorStack) -> _Match:
    by_name = {name: plane for plane, name in enumerate(stack.names)}
    by_any_spelling = {key_of(name): plane for name, plane in by_name.items()} | by_name
    plane = by_any_spelling.get(factor.name, by_any_spelling.get(key_of(factor.name)))
    if plane is None:
        # Where every class has a share, this one is absent. Else it may only be too rare here to have one.
        every_class_has_a_share = sum(other.of == factor.of for other in stack.factors) < MOST_SHARES
        return _Match(None, constant=0 if every_class_has_a_share else np.nan)
    here = stack.factors[plane]
    if bool(factor.classes) != bool(here.classes):
        kind = "polygons" if factor.classes else "a raster"
        raise DataError(
            f"The model learned {factor.name} from {kind}, so its classes cannot be matched.\nGive {kind} here too."
        )
    if not factor.classes:
        return _Match(plane)
    models_codes = {key_of(name): code for code, name in enumerate(factor.classes)}
    recoded = [models_codes.get(key_of(name), np.nan) for name in here.classes]
    return _Match(plane, recoding=np.array([*recoded, np.nan]))
