"""Look at, or clear, the factors kept in a results folder."""

from pathlib import Path

from headscarp.core.errors import OutputError
from headscarp.core.store.cache import Cache
from headscarp.core.store.results import CACHE, PRIVATE, locked


def cache(out: str | Path, *, clear: bool = False) -> int:
    """Measure, or clear, the factors that a results folder keeps to make its next run faster.

    The results themselves are never touched.

    Parameters
    ----------
    out : str or Path
        The folder of a `run` or of a `compare`.
    clear : bool, default False
        Whether to delete the cache.

    Returns
    -------
    int
        The cache's size in bytes, before any clearing.

    Raises
    ------
    HeadscarpError
        If the folder holds no results, or a job is writing there.
    """
    if not Path(out, PRIVATE).is_dir():
        raise OutputError(f"{out} is not a folder of Headscarp's results.")
    with locked(Path(out)):
        factor_cache = Cache(Path(out, PRIVATE, CACHE))
        size_bytes = factor_cache.size_bytes()
        if clear:
            factor_cache.prune()  # it keeps only what has been used through it, which is nothing
    return size_bytes
