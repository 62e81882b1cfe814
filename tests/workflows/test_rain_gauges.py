import numpy as np
import pandas as pd

import headscarp


def test_neighbours_expose_a_blocked_gauge_and_a_wrong_unit(tmp_path):
    mm = np.tile([0, 60, 5, 90.0], 5)[:, None] * [1, 1.1, 0.9, 1, 1.2, 1 / 25.4]
    mm[3, 0] = 0
    pd.DataFrame(mm, pd.Index(pd.date_range("2020-01-01", periods=20), name="date"), list("ABCDEF")).to_csv(
        tmp_path / "rain.csv"
    )
    pd.DataFrame({"station": list("ABCDEF"), "lon": 15 + np.arange(6) ** 1.2 / 50, "lat": 45}).to_csv(
        tmp_path / "stations.csv"
    )
    doubts = headscarp.rain_gauges(tmp_path / "rain.csv", stations=tmp_path / "stations.csv").set_index("station")[
        "doubt"
    ]
    assert doubts[doubts != ""].index.tolist() == ["A", "F"]
    assert "2020-01-04" in doubts["A"]
