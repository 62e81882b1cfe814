import shapely
from helpers.terrain import SIDE

from headscarp.hydrology import stream_lines


def test_streams_run_on_across_squares(large_dem):
    parts, whole = (set(shapely.to_wkb(stream_lines(*large_dem[1:], 200_000, side))) for side in (SIDE, 1000))
    assert len(parts & whole) > 0.97 * len(parts | whole)
