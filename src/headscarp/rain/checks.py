"""Where the gauges stand, and which of them their neighbours contradict."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError, OverlapError, listed
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.io.vectors import place
from headscarp.rain.network import Network, station_key

NEIGHBOURS, NEIGHBOUR_M = 3, 30_000
WET_MM = 30  # at every neighbour, before a dry gauge is doubted
REACH_M = 200_000  # gauges further from the area say nothing of it
_DOWNPOUR_MM, _LEAST_COMPARED_MM, _MOST_RATIO = 80, 200, 5


def locate(network: Network, grid: Grid, notes: Notes) -> tuple[Network, Array]:
    """The gauges that have a place within reach of the grid, and their x and y on it."""
    found, elsewhere = [], []
    for source, points in network.places:
        try:
            found.append(place(gpd.GeoDataFrame(geometry=points), source, grid, notes, REACH_M).geometry.centroid)
        except OverlapError as error:
            elsewhere.append(error)
    if not found:
        advice = f"List {listed(network.names, 3)} with coordinates in `stations` under [rain], or `stations=`."
        raise elsewhere[0] if elsewhere else DataError(f"The gauges in {network.name} have no coordinates.\n{advice}")
    places = pd.concat(found)
    places = places[~places.index.duplicated(keep="last")].reindex(map(station_key, network.names))
    names, placed = np.array(network.names), places.notna().to_numpy()
    near = shapely.dwithin(places.array, shapely.box(*grid.bounds), REACH_M)
    notes.tally("left out", network.name, (~placed).sum(), "gauge", f"without coordinates: {listed(names[~placed])}")
    notes.tally(
        "left out",
        network.name,
        (placed & ~near).sum(),
        "gauge",
        f"over {REACH_M // 1000} km away: {listed(names[placed & ~near])}",
    )
    if not near.any():
        raise DataError(
            f"No gauge in {network.name} ({listed(names, 5)}) has a place near the area.\n"
            "List them by those ids, with coordinates, in `stations` under [rain] or `stations=`."
        )
    return network.where(near), shapely.get_coordinates(places.array[near])


def nearest_neighbours(points: Array) -> Array:
    """The three nearest other gauges within 30 km; the number of gauges stands for one that is lacking."""
    return np.asarray(KDTree(points).query(points, NEIGHBOURS + 1, distance_upper_bound=NEIGHBOUR_M)[1][:, 1:])


def contradictions(network: Network, points: Array, notes: Notes) -> dict[str, str]:
    """What is doubtful about each gauge that disagrees with its three nearest neighbours. Coordinates are metres."""
    daily, found = network.daily(), {}
    mm = np.column_stack([daily, np.full(len(daily), np.nan)])
    dates = daily.index.strftime("%F").to_numpy()
    for name, own, neighbours in zip(network.names, mm.T, nearest_neighbours(points), strict=False):
        compared = ~np.isnan(own) & (np.isfinite(mm[:, neighbours]).sum(axis=1) >= 2)
        own, around, days = own[compared], mm[compared][:, neighbours], dates[compared]
        doubts = []
        if (dry := (own == 0) & (np.nanmin(around, axis=1) >= WET_MM)).any():
            doubts.append(f"dry while its neighbours had {WET_MM} mm or more on {listed(days[dry], 3)}")
        if (alone := (own >= _DOWNPOUR_MM) & (np.nanmax(around, axis=1) < 1)).any():
            doubts.append(f"{_DOWNPOUR_MM} mm or more while its neighbours were dry on {listed(days[alone], 3)}")
        low, high = sorted([own.sum(), np.nanmedian(around, axis=1).sum() if own.size else 0])
        if high >= max(_LEAST_COMPARED_MM, _MOST_RATIO * low):
            doubts.append(f"{own.sum():,.0f} mm in all, against its neighbours' {low + high - own.sum():,.0f} mm")
        if doubts:
            found[name] = "; ".join(doubts)
            notes.add("warning", f"gauge {name}", found[name])
    return found


def review(network: Network, notes: Notes, points: Array | None = None) -> pd.DataFrame:
    """Each gauge's coverage and, given places, its `doubt`. Daily gauges are noted."""
    table = network.coverage()
    rest = "with daily totals, so the wettest day is used and not the wettest hour"
    notes.tally("assumed", network.name, (table["step"] == "daily").sum(), "gauge", rest)
    doubts = {} if points is None else contradictions(network, points, notes)
    return table.assign(doubt=[doubts.get(name, "") for name in network.names])
