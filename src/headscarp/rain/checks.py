"""Quality control of gauges: where they stand, and which of them their neighbours contradict."""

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

NEIGHBOURS = 3
NEIGHBOUR_M = 30_000
WET_MM = 30  # at every neighbour, before a dry gauge is doubted
REACH_M = 200_000  # gauges further from the area say nothing of it
_DOWNPOUR_MM = 80  # in a day, before a gauge among dry neighbours is doubted
_MOST_RATIO = 5  # between a gauge's total and its neighbours'
_LEAST_COMPARED_MM = 200  # in the larger of those totals, for their ratio to mean anything


def locate(network: Network, grid: Grid, notes: Notes) -> tuple[Network, Array]:
    """Keep the gauges within 200 km of a grid, and project them to its CRS.

    Parameters
    ----------
    network : Network
        The gauges.
    grid : Grid
        The study area, in metres.
    notes : Notes
        Told of the gauges left out.

    Returns
    -------
    network : Network
        The gauges that have coordinates and are within reach.
    points : ndarray, shape (gauges, 2)
        Their x and y in the grid's CRS.

    Raises
    ------
    DataError
        If no gauge is left.
    """
    located, elsewhere = [], []
    for source, points in network.places:
        try:
            projected = place(gpd.GeoDataFrame(geometry=points), source, grid, notes, REACH_M)
            located.append(projected.geometry.centroid)
        except OverlapError as error:
            elsewhere.append(error)
    if not located:
        if elsewhere:
            raise elsewhere[0]
        raise DataError(
            f"The gauges in {network.name} have no coordinates.\n"
            f"List {listed(network.names, 3)} with coordinates in `stations` under [rain], or `stations=`."
        )
    locations = pd.concat(located)
    locations = locations[~locations.index.duplicated(keep="last")]
    locations = locations.reindex(map(station_key, network.names))
    names = np.array(network.names)
    placed = locations.notna().to_numpy()
    near = shapely.dwithin(locations.array, shapely.box(*grid.bounds), REACH_M)
    far = placed & ~near
    notes.tally("left out", network.name, (~placed).sum(), "gauge", f"without coordinates: {listed(names[~placed])}")
    notes.tally("left out", network.name, far.sum(), "gauge", f"over {REACH_M // 1000} km away: {listed(names[far])}")
    if not near.any():
        raise DataError(
            f"No gauge in {network.name} ({listed(names, 5)}) has a place near the area.\n"
            "List them by those ids, with coordinates, in `stations` under [rain] or `stations=`."
        )
    return network.where(near), shapely.get_coordinates(locations.array[near])


def nearest_neighbours(points: Array) -> Array:
    """Find each gauge's three nearest other gauges within 30 km.

    Parameters
    ----------
    points : ndarray, shape (gauges, 2)
        x and y in metres.

    Returns
    -------
    ndarray of int, shape (gauges, 3)
        Rows of `points`, nearest first. The number of gauges stands for a neighbour that is lacking.
    """
    _, nearest = KDTree(points).query(points, NEIGHBOURS + 1, distance_upper_bound=NEIGHBOUR_M)
    return np.asarray(nearest[:, 1:])  # the nearest of all is the gauge itself


def contradictions(network: Network, points: Array, notes: Notes) -> dict[str, str]:
    """Find the gauges whose daily totals disagree with those of their three nearest neighbours.

    A gauge is in doubt if it was dry on a day when all had 30 mm, had 80 mm on a day when all were dry, or differs
    fivefold in its total. Only days known at the gauge and at two or more of its neighbours are compared.

    Parameters
    ----------
    network : Network
        The gauges.
    points : ndarray, shape (gauges, 2)
        Their x and y in metres.
    notes : Notes
        Gains a warning for each gauge in doubt.

    Returns
    -------
    dict of str to str
        What is doubtful, by station.
    """
    daily = network.daily()
    dates = daily.index.strftime("%F").to_numpy()
    daily_mm = np.column_stack([daily, np.full(len(daily), np.nan)])  # a lacking neighbour is the last column
    doubts_of = {}
    for name, own_mm, neighbours in zip(network.names, daily_mm.T, nearest_neighbours(points), strict=False):
        known_neighbours = np.isfinite(daily_mm[:, neighbours]).sum(axis=1)
        compared = ~np.isnan(own_mm) & (known_neighbours >= 2)
        if doubts := _doubts(own_mm[compared], daily_mm[compared][:, neighbours], dates[compared]):
            doubts_of[name] = "; ".join(doubts)
            notes.add("warning", f"gauge {name}", doubts_of[name])
    return doubts_of


def _doubts(own_mm: Array, neighbours_mm: Array, dates: Array) -> list[str]:
    """The ways in which one gauge's days disagree with its neighbours', which are days x neighbours."""
    doubts = []
    dry_alone = (own_mm == 0) & (np.nanmin(neighbours_mm, axis=1) >= WET_MM)
    if dry_alone.any():
        doubts.append(f"dry while its neighbours had {WET_MM} mm or more on {listed(dates[dry_alone], 3)}")
    wet_alone = (own_mm >= _DOWNPOUR_MM) & (np.nanmax(neighbours_mm, axis=1) < 1)
    if wet_alone.any():
        doubts.append(f"{_DOWNPOUR_MM} mm or more while its neighbours were dry on {listed(dates[wet_alone], 3)}")
    own_total_mm = own_mm.sum()
    neighbours_total_mm = np.nanmedian(neighbours_mm, axis=1).sum() if own_mm.size else 0
    low_mm, high_mm = sorted([own_total_mm, neighbours_total_mm])
    if high_mm >= max(_LEAST_COMPARED_MM, _MOST_RATIO * low_mm):
        doubts.append(f"{own_total_mm:,.0f} mm in all, against its neighbours' {neighbours_total_mm:,.0f} mm")
    return doubts


def review(network: Network, notes: Notes, points: Array | None = None) -> pd.DataFrame:
    """Tabulate each gauge's coverage and what its neighbours make doubtful.

    Parameters
    ----------
    network : Network
        The gauges.
    notes : Notes
        Told of gauges with only daily totals, and of those in doubt.
    points : ndarray, shape (gauges, 2), optional
        x and y in metres. Without them, no gauge is compared with its neighbours.

    Returns
    -------
    DataFrame
        `Network.coverage`, and a column `doubt` that is empty text for a gauge without any.
    """
    table = network.coverage()
    consequence = "with daily totals, so the wettest day is used and not the wettest hour"
    notes.tally("assumed", network.name, (table["step"] == "daily").sum(), "gauge", consequence)
    doubts = {} if points is None else contradictions(network, points, notes)
    return table.assign(doubt=[doubts.get(name, "") for name in network.names])
