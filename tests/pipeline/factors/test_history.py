import numpy as np
import pytest
from helpers import write_study
from helpers.landslides import yearly
from helpers.samples import prepared, samples_of

import headscarp
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace


@pytest.mark.parametrize("outlines", ["true", "false"])
@pytest.mark.parametrize("units", ["cell", "slope"])
def test_a_periods_factors_depend_on_none_of_its_own_or_later_landslides(folder, outlines, units):
    study = write_study(
        folder,
        inventory=f'date = "year"\noutlines = {outlines}',
        rest=f'[units]\nkind = "{units}"\n[model]\nhistory = true',
    )
    earlier, maps = {2001: 1, 2002: 2, 2003: 3, 2004: 4}, []
    for later in ({2005: 5, 2006: 6}, {2005: 50, 2006: 60, 2007: 70}):
        yearly(folder, earlier | later)
        data = prepared(headscarp.load_study(study), Workspace(folder), Notes())
        maps.append(
            {
                period.name: data.table.stack.as_known(period.start).read(data.table.grid)
                for period in data.samples.periods
            }
        )
        for number, period in enumerate(data.samples.periods):
            rows = data.samples.where(data.samples.period == number)
            np.testing.assert_array_equal(
                rows.values, maps[-1][period.name].reshape(len(rows.factors), -1).T[rows.unit]
            )
    for year in ("2003", "2004", "2005"):
        np.testing.assert_array_equal(maps[0][year], maps[1][year])
    assert not np.array_equal(maps[0]["2006"], maps[1]["2006"], equal_nan=True)


def test_a_year_that_was_not_surveyed_is_unknown(folder):
    yearly(folder, {2001: 1, 2003: 2, 2004: 3})
    for years, expected in (("[]", np.nan), ("[2002]", 0)):
        samples = samples_of(
            write_study(folder, inventory=f'date = "year"\nyears = {years}', rest="[model]\nhistory = true")
        )
        last = samples.where(samples.period == len(samples.periods) - 1)
        np.testing.assert_array_equal(last.column("new_2y_before"), expected)
        assert set(last.column("new_1y_before")) == {0, 1}
        assert np.isnan(last.column("new_4y_before")).all()
