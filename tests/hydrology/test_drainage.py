import numpy as np
from helpers.terrain import awkward
from hypothesis import given
from hypothesis import strategies as st

from headscarp.hydrology.drainage import OUTLET, offsets_of
from headscarp.units import Drainage

ROWS, COLUMNS = np.indices((80, 100))


@given(st.integers(0, 1000))
def test_every_land_cell_drains_to_the_edge_or_the_sea(seed):
    dem = awkward(seed)
    drainage = Drainage.of(dem, (20, 20))
    place = np.full(drainage.direction.size, -1)
    place[drainage.order] = np.arange(drainage.order.size)
    inner = drainage.order[drainage.direction[drainage.order] < OUTLET]
    assert (place[inner + offsets_of(102)[drainage.direction[inner]]] < place[inner]).all()
    outlets = drainage.inner(drainage.direction) == OUTLET
    assert drainage.inner(drainage.flow_accumulation)[outlets].sum() == np.isfinite(dem).sum() + 48
    assert not outlets[1:-1, 16:-1].any()


def test_water_takes_the_steepest_way_and_leaves_a_pit_by_its_sill():
    valley = np.abs(COLUMNS - 50) * 8.0 - ROWS * 2.0
    valley[40, 50] -= 30
    flow_accumulation = (drainage := Drainage.of(valley, (20, 20))).inner(drainage.flow_accumulation)
    assert flow_accumulation[-1, 50] == 8000
    np.testing.assert_array_equal(flow_accumulation[10, :50], np.arange(1, 51))
