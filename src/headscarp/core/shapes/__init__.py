"""Between vector shapes and cells, in both directions."""

from headscarp.core.shapes.outlines import outlines_of
from headscarp.core.shapes.parts import LINE, POINT, POLYGON, edges_of, parts_of, segments_of
from headscarp.core.shapes.spans import Spans, count_up

__all__ = ["LINE", "POINT", "POLYGON", "Spans", "count_up", "edges_of", "outlines_of", "parts_of", "segments_of"]
