import pytest
from helpers import command
from helpers.caching import change_a_mosaic_tile_but_not_its_date, computed

import headscarp


@pytest.mark.usefixtures("without_report")
def test_the_cache_holds_one_study_and_can_be_cleared(mosaic_study):
    out = mosaic_study.parent / "out"
    computed(mosaic_study)
    size = headscarp.cache(out)
    change_a_mosaic_tile_but_not_its_date(mosaic_study.parent)
    computed(mosaic_study)
    assert headscarp.cache(out) == size > 0
    assert "Cleared" in command("cache", out, "--clear").output
    assert headscarp.cache(out) == 0
    assert (out / "susceptibility.tif").exists()
