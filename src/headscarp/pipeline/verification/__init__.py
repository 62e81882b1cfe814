"""Measure a model on landslides that it was not shown."""
