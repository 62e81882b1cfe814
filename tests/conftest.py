import numpy as np
import pytest
from helpers import hills, steep_points, write_raster, write_study, write_vector
from hypothesis import settings

import headscarp

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture
def folder(tmp_path):
    """A small study: dem.tif, slides.gpkg with a `year`, and study.toml."""
    write_raster(tmp_path / "dem.tif", hills())
    write_vector(tmp_path / "slides.gpkg", steep_points(hills()), year=np.repeat([2010, 2012, 2015], 40))
    write_study(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """A small demo watershed's study file and its finished run."""
    study = headscarp.make_demo(tmp_path_factory.mktemp("demo"), shape=(240, 280))
    return study, headscarp.run(study, study.parent / "results")
