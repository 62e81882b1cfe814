"""The study file: what to read, and which recipe to follow."""

from headscarp.pipeline.study.loading import load_study
from headscarp.pipeline.study.recipes import Recipe
from headscarp.pipeline.study.schema import Study

__all__ = ["Recipe", "Study", "load_study"]
