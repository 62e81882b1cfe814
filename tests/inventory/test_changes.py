import numpy as np
from helpers import make_grid
from helpers.landslides import strip

from headscarp.inventory import Footprints
from headscarp.inventory.changes import changes_between


def test_the_five_kinds_of_change():
    old, now = (
        Footprints.of(np.array(shapes), make_grid())
        for shapes in ([strip(0, 2), strip(10, 14)], [strip(12, 16), strip(30, 31)])
    )
    found = {kind: part.cell.tolist() for kind, part in changes_between(old, now, make_grid()).items()}
    assert found == {"recovered": [0, 1], "shrunk": [10, 11], "enlarged": [14, 15], "new": [30], "persisting": [12, 13]}
