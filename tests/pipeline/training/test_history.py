from dataclasses import replace

from helpers import write_study
from helpers.landslides import yearly
from helpers.samples import samples_of
from sklearn.naive_bayes import GaussianNB

import headscarp
from headscarp.pipeline.training.history import history_helps


def test_any_classifier_can_map(folder):
    result = headscarp.run(folder, folder / "out", estimator=GaussianNB())
    assert result.scores["low"]["space"] > 0.6
    assert not (folder / "out/model.headscarp").exists()


def test_the_default_uses_history_only_where_it_helps(folder):
    yearly(folder, dict(zip(range(2001, 2009), range(8), strict=True)))
    samples = samples_of(write_study(folder, inventory='date = "year"'))
    assert not history_helps(samples)
    telling = samples.values.copy()
    telling[:, -1] = samples.is_landslide & (samples.landslide % 2 == 0)
    assert history_helps(replace(samples, values=telling))
    assert "history" not in {factor["origin"] for factor in headscarp.run(folder, folder / "out").metrics["factors"]}
