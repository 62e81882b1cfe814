"""A site with three storms and three gauges."""

import numpy as np
import pandas as pd

from helpers import NORTH, WEST, hills, steep_points, write_raster, write_vector

STORMS = {"Ann": ("2020-01-10", 100, 10), "Bob": ("2020-02-10", 200, 40), "Cat": ("2020-03-10", 400, 160)}
RAIN = '[rain]\nrecords = ["rain.csv"]\nstations = "stations.csv"\n'
EVENTS = "".join(f'[[events]]\nname = "{name}"\nstart = {day}\nend = {day}\n' for name, (day, *_) in STORMS.items())
BOB = {"start": "2020-02-10", "end": "2020-02-10"}


def write_storms(folder):
    """Landslides go as the square of the rain, which is the same at all three gauges."""
    write_raster(folder / "dem.tif", hills())
    names = np.repeat(list(STORMS), [count for *_, count in STORMS.values()])
    write_vector(
        folder / "slides.gpkg", steep_points(hills(), len(names)), storm=names, day=[STORMS[name][0] for name in names]
    )
    rain = pd.Series({pd.Timestamp(day): mm for day, mm, _ in STORMS.values()}).reindex(
        pd.date_range("2020-01-01", "2020-03-31"), fill_value=0
    )
    pd.DataFrame(dict.fromkeys("ABC", rain)).to_csv(folder / "rain.csv", index_label="date")
    pd.DataFrame(
        {"id": list("ABC"), "x": WEST + np.array([100, 1900, 1000]), "y": NORTH - np.array([100, 100, 1500])}
    ).to_csv(folder / "stations.csv")
    return folder
