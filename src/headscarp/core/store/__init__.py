"""Keep arrays on disk while a run works, and put its results in place all at once."""

from headscarp.core.store.results import results_folder
from headscarp.core.store.single import result_file
from headscarp.core.store.workspace import TiledArray, Workspace

__all__ = ["TiledArray", "Workspace", "result_file", "results_folder"]
