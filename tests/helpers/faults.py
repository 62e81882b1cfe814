"""A full disk, and what a folder holds afterwards."""

import sys

import pytest

from headscarp.core.errors import HeadscarpError

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it caps a process as Linux does")


def files_in(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


def with_files_up_to(size, job):
    """Whether a job succeeds when a write past some size fails, as it does on a full disk."""
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        job()
    except HeadscarpError:
        return False
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    return True
