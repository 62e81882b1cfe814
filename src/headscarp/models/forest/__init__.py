"""A random forest on factors binned to one byte."""

from headscarp.models.forest.estimator import Forest

__all__ = ["Forest"]
