import shutil

import pytest
from helpers.caching import computed

import headscarp
from headscarp.core.errors import OutputError


def test_a_run_that_cannot_fit_is_refused_before_any_work(mosaic_study, monkeypatch):
    usage = shutil.disk_usage(mosaic_study.parent)._replace(free=1000)
    monkeypatch.setattr("shutil.disk_usage", lambda _: usage)
    with pytest.raises(OutputError, match="GiB of disk"):
        computed(mosaic_study)
    assert headscarp.cache(mosaic_study.parent / "out") == 0
