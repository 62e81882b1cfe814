"""The pages of a forecast and of a replay."""

from pathlib import Path
from typing import Any

import numpy as np
import shapely

from headscarp.core.arrays import Array
from headscarp.core.store import TiledArray
from headscarp.report.figures import replay_picture
from headscarp.report.maps import Backdrop
from headscarp.report.page import breaks_of, write_page
from headscarp.report.run import save_pictures
from headscarp.report.webmap import class_layer, ramp_layer, web_map


def write_forecast_report(
    folder: Path, metrics: dict[str, Any], backdrop: Backdrop, scores: TiledArray, rain_mm: Array, far: Array | None
) -> None:
    """`rain_mm` and `far`, the ground far from any gauge, are on the backdrop's grid."""

    def places(rows: list[dict[str, Any]]) -> Array:
        return np.array([(row["x"], row["y"]) for row in rows]).reshape(-1, 2)

    gauges = ([row for row in metrics["gauges"] if row["used"] == used] for used in (True, False))
    incidents = places(metrics["incidents"]["each"] if metrics["incidents"] else [])
    pictures = {
        "map": backdrop.classes(scores, breaks_of(metrics), incidents, far),
        "rain": backdrop.rain(rain_mm, *map(places, gauges)),
    }
    most = max(float(np.nanmax(rain_mm, initial=0)), 10)
    more = [ramp_layer("Rain", rain_mm, most, "GnBu", backdrop.grid, "{:.0f} mm")]
    if far is not None and far.any():
        more.append(
            class_layer(
                "Nearest gauge",
                np.where(np.isnan(backdrop.light), 0, 1 + far),
                (("Near", "#f7f7f7"), ("Far", "#e08214")),
                backdrop.grid,
            )
        )
    web = web_map(backdrop, scores, breaks_of(metrics), shapely.points(incidents), "Incidents", more)
    save_pictures(folder, pictures)
    write_page(folder / "report.html", "forecast.html", **metrics, web=web, pictures=pictures)


def write_replay_report(path: Path, metrics: dict[str, Any]) -> None:
    write_page(path, "replay.html", **metrics, picture=replay_picture(metrics["days"]))
