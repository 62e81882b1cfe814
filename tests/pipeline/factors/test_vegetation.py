import numpy as np
from helpers import command, write_raster, write_study
from helpers.images import COLUMNS, patchy, picture
from helpers.samples import prepared

import headscarp
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace


def test_each_period_gets_the_latest_clear_image_from_before_it(folder):
    def ndvi_by_period(last_seed):
        for day, seed in (("2009-06-01", 1), ("2011-12-31", 2), ("2012-01-01", last_seed)):
            write_raster(
                folder / f"image_{day}.tif", np.where((seed == 2) & (COLUMNS < 50), np.nan, picture(patchy(seed)))
            )
        rest = '[[images]]\npath = "image_*.tif"\nred = 1\nnir = 2'
        data = prepared(
            headscarp.load_study(write_study(folder, inventory='date = "year"', rest=rest)), Workspace(folder), Notes()
        )
        plane = data.table.stack.names.index("ndvi")
        maps = [data.table.stack.as_known(period.start).read(data.table.grid)[plane] for period in data.samples.periods]
        np.testing.assert_array_equal(
            data.samples.column("ndvi"), np.reshape(maps, (3, -1))[data.samples.period, data.samples.unit]
        )
        return maps

    (in_2010, in_2012, in_2015), changed = ndvi_by_period(3), ndvi_by_period(4)
    np.testing.assert_array_equal([in_2010, in_2012], changed[:2])
    np.testing.assert_array_equal(in_2012[:, :50], in_2010[:, :50])
    assert np.nanmean(np.abs(in_2012 - in_2010)[:, 50:]) > 0.02
    assert np.nanmean(np.abs(in_2015 - changed[2])) > 0.02


def test_images_need_dated_landslides(folder):
    write_raster(folder / "2020-01-01.tif", picture(patchy()))
    done = command(
        "run",
        write_study(folder, rest='[[images]]\npath = "2020-01-01.tif"\nred = 1\nnir = 2'),
        "--out",
        folder / "out",
    )
    assert (done.exit_code, "would show their scars" in done.stderr) == (2, True)
