from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from headscarp.core.errors import DataError
from headscarp.io.numbers import parse_numbers
from headscarp.io.source import Source

SOURCE = Source(Path("table.csv"))


def test_numbers():
    column = pd.Series(["1.234,5", "1 000", "\u22122,5", "n/a", "", "1e3", "inf"])
    np.testing.assert_array_equal(parse_numbers(column, SOURCE), [1234.5, 1000, -2.5, np.nan, np.nan, 1000, np.nan])
    with pytest.raises(DataError, match="decimal comma or a thousands comma"):
        parse_numbers(pd.Series(["1,234", "12"]), SOURCE)
