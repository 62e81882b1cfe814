"""Hold a forecast against assets and reported incidents."""
