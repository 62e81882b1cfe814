"""A comparison at Lai and Tsai's size, beside a scikit-learn script that makes the same fits.

The script is too slow for all of it, so both do a subset: the random split, at 1:1 and 1:4, with four models and ten
costs. Headscarp starts from the files and also picks a cost, fits its default, draws maps and writes its report. The
script is handed the finished samples.
"""

import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import geopandas as gpd
import numpy as np
from joblib import Parallel, delayed
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, roc_auc_score
from sklearn.naive_bayes import CategoricalNB
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import headscarp
from benchmarks.areas import KEPT, synthetic
from benchmarks.timing import THREADS, header, row, seconds, versus
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace
from headscarp.core.tasks import watched_by
from headscarp.pipeline.preparation.data import prepare
from headscarp.pipeline.preparation.plan import plan

SUBSET = {"ratios": [1, 4], "verifications": ["random"]}


def papers_study(model=""):
    """The synthetic watershed with 16 storms, about 37,500 landslide cells and the paper's 14 factors."""
    source, study = synthetic("paper"), KEPT / "paper" / "first.toml"
    slides = gpd.read_file(source.with_name("landslides.gpkg"))
    slides = slides[slides["date"].isin(sorted(set(slides["date"]))[:16])].sample(frac=1, random_state=0)
    slides[slides.area.cumsum() <= 3_800_000].to_file(study.with_name("first.gpkg"))
    text = source.read_text().replace("landslides.gpkg", "first.gpkg").replace("soil_depth =", "#")
    study.write_text(f'{text}[model]\nrecipe = "cost-sensitive"\n{model}')
    return study


def script(samples, costs):
    categories = [factor.kind == "category" for factor in samples.factors]
    third, jobs = np.random.default_rng(0).random(samples.is_landslide.size) < 1 / 3, []
    for ratio in SUBSET["ratios"]:
        train, test = (samples.where(rows).at_ratio(ratio, 10, 0) for rows in (~third, third))
        raw = [np.nan_to_num(part.values) for part in (train, test)]
        flags = make_column_transformer(
            (OneHotEncoder(handle_unknown="ignore"), categories), remainder=StandardScaler()
        )
        with warnings.catch_warnings(action="ignore"):
            scaled, binned = (
                [step.fit(raw[0]).transform(part) for part in raw]
                for step in (flags, KBinsDiscretizer(10, encode="ordinal"))
            )
        models = [
            (RandomForestClassifier(100, criterion="entropy", max_features=4), raw),
            (DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2), raw),
            (CategoricalNB(alpha=0.5), binned),
            (LogisticRegression(C=5e7, max_iter=500), scaled),
        ]
        jobs += [
            delayed(fit_and_test)(model, tables, train.is_landslide, test.is_landslide, cost)
            for model, tables in models
            for cost in costs
        ]
    return Parallel(THREADS)(jobs)


def fit_and_test(model, tables, train_labels, test_labels, cost):
    scores = model.fit(tables[0], train_labels, sample_weight=np.where(train_labels, cost, 1)).predict_proba(tables[1])[
        :, 1
    ]
    return roc_auc_score(test_labels, scores), confusion_matrix(test_labels, scores >= 0.5)


def main(_):
    study, ticks = headscarp.load_study(papers_study("ratio = 4")), []
    with tempfile.TemporaryDirectory() as scratch:
        samples = prepare(plan(study, study.recipe), Workspace(Path(scratch)), Notes()).samples
        with watched_by(lambda label, *_: ticks.append(time.perf_counter()) if label == "Comparing" else None):
            ours_s = seconds(partial(headscarp.compare, study, Path(scratch, "out"), **SUBSET), repeats=1)
    header("job", "landslide cells", "Headscarp", "scikit-learn")
    peer_s = seconds(partial(script, samples, study.compare.costs), repeats=1)
    for job, time_s in (("80 fits, from finished samples", ticks[-1] - ticks[0]), ("from files to report", ours_s)):
        row(job, f"{samples.is_landslide.sum():,}", f"{time_s:.3g} s", versus(peer_s, time_s))
