"""Score every mapping unit, and write the rasters."""
