"""The stages that lead from a study file to maps. Each package imports only from those listed before it.

study          the study file, and recipes
rainfall       where rain comes from: gauges, a raster or a what-if
inputs         the DEM, the surveyed area, and landslides sorted into periods
factors        conditioning factors on one grid
sampling       rows of mapping unit x period
training       from a recipe to a fitted model
mapping_units  grid cells, or polygons such as slope units
preparation    the plan of a study, and the training data that it leads to
verification   cross-validation, the audit, and comparisons of models
mapping        scores, classes and rasters
impact         assets and incidents under a forecast
runs           jobs, their metrics, and saved runs
"""
