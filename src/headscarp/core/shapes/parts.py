"""The points, lines and edges inside any geometries, as arrays."""

import numpy as np
import shapely

from headscarp.core.arrays import Array

POINT, LINE, POLYGON = 0, 1, 2


def parts_of(geometries: Array, dimension: int) -> tuple[Array, Array]:
    """The single points, lines or polygons inside any geometries.

    Parameters
    ----------
    geometries : array of shapely.Geometry
        Multi-part geometries and collections are opened, however deeply they are nested.
    dimension : {POINT, LINE, POLYGON}
        The kind of part to keep.

    Returns
    -------
    parts : array of shapely.Geometry
        The parts of that kind.
    owners : array of int
        The position of the geometry that each came from.
    """
    parts = np.asarray(geometries)
    owners = np.arange(len(geometries))
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts, inside = shapely.get_parts(parts, return_index=True)
        owners = owners[inside]
    wanted = shapely.get_dimensions(parts) == dimension
    return parts[wanted], owners[wanted]


def segments_of(lines: Array) -> tuple[Array, Array]:
    """The straight segments of lines.

    Parameters
    ----------
    lines : array of shapely.LineString or shapely.LinearRing
        Each in one part.

    Returns
    -------
    segments : array
        Rows of x0, y0, x1, y1.
    owners : array of int
        The position of the line that each came from.
    """
    points, line = shapely.get_coordinates(lines, return_index=True)
    joined = np.flatnonzero(line[:-1] == line[1:])
    return np.hstack([points[joined], points[joined + 1]]), line[joined]


def edges_of(geometries: Array) -> tuple[Array, Array]:
    """The straight segments round all polygons and their holes.

    Parameters
    ----------
    geometries : array of shapely.Geometry
        Points and lines among them are ignored.

    Returns
    -------
    segments : array
        Rows of x0, y0, x1, y1.
    owners : array of int
        The position of the geometry that each came from.
    """
    polygons, owners = parts_of(geometries, POLYGON)
    rings, polygon = shapely.get_rings(polygons, return_index=True)
    segments, ring = segments_of(rings)
    return segments, owners[polygon[ring]]
