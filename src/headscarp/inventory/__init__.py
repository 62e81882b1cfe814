"""Landslide inventories: reading them, sorting them into periods and finding their cells."""

from headscarp.inventory.cells import Footprints
from headscarp.inventory.periods import Inventory, Period, by_date, by_event
from headscarp.inventory.reading import read_landslides

__all__ = ["Footprints", "Inventory", "Period", "by_date", "by_event", "read_landslides"]
