"""The keys of [factors]."""

from typing import Literal

from headscarp.pipeline.study.sections.base import OneFile


class FactorSection(OneFile):
    """An entry of [factors]: a map in any CRS and on any grid, with the keys of `OneFile`.

    Attributes
    ----------
    kind : {"category", "number", "distance"}
        Whether the factor is the map's class, its value, or the distance in metres to its features. The features of a
        raster are its cells that are neither 0 nor no data.
    field : str, optional
        The field with the class or value of each polygon, for a vector file.
    role : {"geology", "river", "road", "none"}, optional
        What it shows. A river map takes the place of streams drawn from the DEM, the audit takes a road map for the
        distance to roads in metres, and a recipe may use only some roles. By default it is guessed from the map's name
        and kind.
    """

    kind: Literal["category", "number", "distance"]
    field: str | None = None
    role: Literal["geology", "river", "road", "none"] | None = None
