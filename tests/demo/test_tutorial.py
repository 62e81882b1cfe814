import re

from helpers import REPOSITORY


def test_the_tutorial_runs(tmp_path, monkeypatch):
    text = (REPOSITORY / "docs" / "tutorial.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), names := {})
    assert names["storm"].metrics["expected_landslides"] > 0
    assert (tmp_path / "storm" / "assets.csv").exists()
