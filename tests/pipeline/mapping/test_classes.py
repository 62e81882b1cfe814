import numpy as np
import pytest
from helpers import command, hills, read_raster, write_study

import headscarp
from headscarp import terrain


@pytest.mark.usefixtures("without_report")
@pytest.mark.parametrize(
    ("model", "key", "shares"),
    [
        ('classes = "land"', "land_share", [0.5, 0.2, 0.15, 0.1, 0.05]),
        ('classes = "land"\nclass_shares = [0.2, 0.2, 0.2, 0.2, 0.2]', "land_share", [0.2] * 5),
        ("class_shares = [0.1, 0.1, 0.2, 0.3, 0.3]", "unseen_landslide_share", [0.1, 0.1, 0.2, 0.3, 0.3]),
    ],
)
def test_classes_hold_the_shares_that_were_asked_for(folder, model, key, shares):
    classes = headscarp.run(write_study(folder, rest=f"[model]\n{model}"), folder / "out").metrics["classes"]
    np.testing.assert_allclose([row[key] for row in classes], shares, atol=0.02)


@pytest.mark.usefixtures("without_report")
def test_own_breaks_cut_the_score(folder):
    breaks = [0.1, 0.3, 0.35, 0.7]
    result = headscarp.run(write_study(folder, rest=f"[model]\nclass_breaks = {breaks}"), folder / "out")
    assert np.mean(result.read("classes") == np.digitize(result.read(), breaks) + 1) > 0.999


@pytest.mark.parametrize(
    "model",
    [
        "class_breaks = [0.4, 0.3, 0.5, 0.6]",
        "class_shares = [0.5, 0.5, 0.5, 0.5, 0.5]",
        'classes = "land"\nclass_breaks = [0.1, 0.3, 0.5, 0.6]',
    ],
)
def test_shares_and_breaks_that_make_no_classes_are_refused(folder, model):
    with pytest.raises(headscarp.HeadscarpError, match="class_"):
        headscarp.load_study(write_study(folder, rest=f"[model]\n{model}"))


def test_without_an_inventory_slope_is_classed_and_every_output_says_unverified(folder):
    (folder / "study.toml").write_text('[area]\ndem = "dem.tif"\n')
    assert headscarp.check(folder).factors == ["slope"]
    done = command("run", folder / "study.toml", "--out", out := folder / "out")
    assert "unverified" in done.output.lower()
    expected = np.digitize(terrain.slope(hills(), 20), [5, 10, 20, 30]) + 1
    assert np.mean(read_raster(out / "classes.tif") == expected) > 0.999
    assert not {"probability.tif", "model.headscarp"} & {file.name for file in out.iterdir()}
    for name in ("report.html", "metrics.json", "classes.tif", "classes.qml", "susceptibility.tif"):
        assert b"unverified" in (out / name).read_bytes().lower(), name
    with pytest.raises(headscarp.HeadscarpError, match=r"screening|inventory"):
        headscarp.apply(out, folder / "dem.tif", folder / "other")
