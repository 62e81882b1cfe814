"""Training samples, from a study or made up."""

import numpy as np

import headscarp
from headscarp import load_study
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace
from headscarp.inventory import Period
from headscarp.pipeline.preparation.data import prepare
from headscarp.pipeline.preparation.plan import plan
from headscarp.pipeline.sampling.samples import Samples


def prepared(study, workspace, notes):
    return prepare(plan(study, study.recipe), workspace, notes)


def samples_of(study):
    return prepared(headscarp.load_study(study), Workspace(study.parent), Notes()).samples


def made_up_samples(factors, values, landslides):
    rows = np.arange(len(values))
    landslide = np.where(rows < landslides, rows, -1)
    return Samples(tuple(factors), (Period("undated"),), values, rows, rows * 0, landslide, rows * 0 + 1.0, rows, rows)


def tiled_samples_of(study):
    return prepared(load_study(study), Workspace(study.parent, 32), Notes()).samples
