"""The points, lines and edges inside any geometries, as arrays."""

import numpy as np
import shapely

from headscarp.core.arrays import Array

POINT, LINE, POLYGON = 0, 1, 2


def parts_of(geometries: Array, dimension: int) -> tuple[Array, Array]:
    """The single points, lines or polygons inside any geometries, and the position of the one each came from."""
    parts, owners = np.asarray(geometries), np.arange(len(geometries))
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts, inside = shapely.get_parts(parts, return_index=True)
        owners = owners[inside]
    wanted = shapely.get_dimensions(parts) == dimension
    return parts[wanted], owners[wanted]


def segments_of(lines: Array) -> tuple[Array, Array]:
    """Rows of x0, y0, x1, y1 for lines or rings, and the position of the line each came from."""
    points, line = shapely.get_coordinates(lines, return_index=True)
    joined = np.flatnonzero(line[:-1] == line[1:])
    return np.hstack([points[joined], points[joined + 1]]), line[joined]


def edges_of(geometries: Array) -> tuple[Array, Array]:
    """The segments round all polygons and their holes, and the position of the geometry each came from."""
    polygons, owners = parts_of(geometries, POLYGON)
    rings, polygon = shapely.get_rings(polygons, return_index=True)
    segments, ring = segments_of(rings)
    return segments, owners[polygon[ring]]
