import numpy as np
from helpers import DATA, command, needs_data

import headscarp
from headscarp.core.notes import Notes
from headscarp.io.source import Source
from headscarp.pipeline.sampling.unit_table import read_unit_table


@needs_data
def test_real_tables_of_units(tmp_path):
    italy = headscarp.model_table(
        DATA / "unit-tables/su-italy-ebm/SUs.dbf", tmp_path, label="Landslide", group="Catchment"
    )
    assert "LND_area" in italy.notes["text"].str.cat()
    assert 0.85 < italy.scores["auc"]["random"] < 0.93
    folder = DATA / "unit-tables/su-dominica"
    done = command(
        "table",
        folder / "ULHAlandslides.csv",
        "--label",
        "LS_Maria2017",
        "--coordinates",
        folder / "ULHAcoords.csv",
        "--out",
        tmp_path,
    )
    assert "Verified in space" in done.stdout
    assert headscarp.Result(tmp_path, {}).table("scores")["slid"].sum() == 1757


def test_a_table_without_places_is_called_optimistic(tmp_path):
    rng = np.random.default_rng(0)
    rows = [
        (number, slope, "AB"[number % 2], "yes" if slope + rng.normal(0, 5) > 30 else "no")
        for number, slope in enumerate(rng.uniform(5, 45, 300))
    ]
    (tmp_path / "units.csv").write_text(
        "SU_ID;Slope;rock;slid\n" + "".join("{};{:.1f};{};{}\n".format(*row).replace(".", ",") for row in rows)
    )
    result = headscarp.model_table(tmp_path / "units.csv", tmp_path / "out", label="slid")
    assert [(factor["name"], factor["kind"]) for factor in result.metrics["factors"]] == [
        ("slope", "number"),
        ("rock", "category"),
    ]
    assert list(result.scores.index) == ["random"]
    assert result.scores["auc"]["random"] > 0.9


def test_the_column_of_groups_is_not_learned_from(tmp_path):
    rows = [f"{row % 7},{row % 4},{row % 3 == 0}" for row in range(60)]
    (tmp_path / "units.csv").write_text("\n".join(["slope,Basin,slid", *rows]))
    units = read_unit_table(Source(tmp_path / "units.csv"), "slid", [], [], "basin", None, Notes())
    assert [factor.name for factor in units.samples.factors] == ["slope"]
    np.testing.assert_array_equal(units.groups, np.arange(60) % 4)
