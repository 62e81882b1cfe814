"""Read and write rasters, vectors and tables. No other package opens a user's data."""
