"""The study file: what to read, and which recipe to follow."""
