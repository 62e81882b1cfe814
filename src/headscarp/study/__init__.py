"""The study file: what to read, and which recipe to follow."""

from headscarp.study.loading import load_study
from headscarp.study.recipes import Recipe
from headscarp.study.schema import Study

__all__ = ["Recipe", "Study", "load_study"]
