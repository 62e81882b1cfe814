"""A study's own data on one grid: the DEM, the surveyed area, landslides by period, and images."""
