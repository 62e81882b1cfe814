"""The keys of [area]."""

from typing import Annotated, Literal

from pydantic import Field

from headscarp.pipeline.study.sections.base import Crs, File, FileOrPath, Readable


class AreaSection(Readable):
    """[area]: the DEM, and the grid to work on. The keys of `Readable` apply to the DEM.

    Attributes
    ----------
    dem : Path
        Any raster of heights that GDAL reads.
    surveyed : OneFile or path, optional
        Polygons round the area where landslides were looked for; by default the whole DEM. Samples come only from
        here, while maps cover the whole DEM.
    cell_size : float, optional
        In metres. By default the DEM's.
    crs : str or int, optional
        The CRS to work in, which must measure true metres to within 2%. By default the DEM's if it does, and else the
        UTM zone at its centre.
    height_unit : {"m", "ft", "cm"}, optional
        By default what the file or its CRS states, and else metres. Required if distances are in feet and nothing is
        stated.
    water : bool, OneFile or path, default True
        Whether to find seas, lakes and fills that the DEM stores as level surfaces, and leave them out; or the study's
        own mask of them.
    """

    dem: File
    surveyed: FileOrPath | None = None
    cell_size: Annotated[float, Field(gt=0)] | None = None
    crs: Crs | None = None
    height_unit: Literal["m", "ft", "cm"] | None = None
    water: bool | FileOrPath = True
