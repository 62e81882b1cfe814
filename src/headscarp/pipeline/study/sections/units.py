"""The keys of [units]."""

from typing import Annotated, Literal

from pydantic import Field

from headscarp.pipeline.study.sections.base import File, Readable


class UnitsSection(Readable):
    """[units]: the mapping units. The keys of `Readable` apply to `path`.

    Attributes
    ----------
    kind : {"cell", "slope"}, optional
        Grid cells or slope units. By default the recipe's.
    path : Path, optional
        The study's own polygons, which are used whatever `kind` is.
    min_area : float, optional
        The smallest slope unit, in square metres. By default the size at which the circular variance of aspect inside
        units reaches 0.15.
    variance : float, default 0.1
        A larger slope stays one unit while the circular variance of its aspect is below this.
    min_share : float, optional
        The share of a unit that landslide polygons must cover for it to have failed. A point inside it is enough.
        By default any share, or 0.05 in the papers' recipes.
    """

    kind: Literal["cell", "slope"] | None = None
    path: File | None = None
    min_area: Annotated[float, Field(gt=0)] | None = None
    variance: Annotated[float, Field(ge=0, lt=1)] = 0.1
    min_share: Annotated[float, Field(ge=0, le=1)] | None = None
