import geopandas as gpd
import numpy as np
import shapely
from helpers import NORTH, WEST, make_grid, write_vector
from helpers.storms import BOB

import headscarp


def test_assets_and_incidents(storm_run, tmp_path):
    plain = headscarp.forecast(storm_run.folder, tmp_path / "plain", **BOB, report=False)
    scores, grid = plain.read(), make_grid()
    worst, safest = (shapely.Point(grid.centres(*np.divmod(pick(scores), 100))) for pick in (np.argmax, np.argmin))
    assets = write_vector(
        tmp_path / "assets.gpkg", [safest, shapely.Point(WEST - 900, NORTH), worst], name=["Safe", "Away", "<b>Worst"]
    )
    reports = write_vector(
        tmp_path / "reports.gpkg", [worst, safest, worst], date=["2020-02-10", "2020-02-10 15:00", "2020-02-12"]
    )
    storm = headscarp.forecast(storm_run.folder, tmp_path / "out", **BOB, assets=assets, reach_m=5, incidents=reports)
    ranked, incidents = storm.table("assets"), storm.metrics["incidents"]
    assert ranked["name"].tolist() == ["<b>Worst", "Safe", "Away"]
    np.testing.assert_allclose(ranked["highest_score"], [scores.max(), scores.min(), np.nan], atol=1e-5)
    flagged = gpd.GeoSeries.from_xy(*grid.centres(*np.nonzero(scores >= storm_run.metrics["alert"]["score"])))
    assert (incidents["hits"], incidents["misses"], incidents["median_miss_m"]) == (
        1,
        1,
        round(flagged.distance(safest).min()),
    )
    assert storm.metrics["flagged_share"] == len(flagged) / 8000
    assert "<b>Worst" not in (storm.folder / "report.html").read_text(encoding="utf-8")
