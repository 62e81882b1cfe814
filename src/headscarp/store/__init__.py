"""Keep arrays on disk while a run works, and put its results in place all at once."""

from headscarp.store.results import results_folder
from headscarp.store.workspace import TiledArray, Workspace

__all__ = ["TiledArray", "Workspace", "results_folder"]
