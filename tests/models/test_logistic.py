import numpy as np
from helpers.models import SLID, TABLE
from sklearn.linear_model import LogisticRegression

from headscarp.models import Logistic


def test_logistic_equals_scikit_learns_on_flags():
    kind = np.digitize(TABLE[:, 0], [-1, 0, 1])
    ours = (
        Logistic(categorical_features=[0])
        .fit(np.c_[kind * 10, TABLE[:, 1:4] * 1000], SLID)
        .predict_proba(np.c_[kind * 10, TABLE[:, 1:4] * 1000])
    )
    design = np.c_[np.eye(4)[kind], TABLE[:, 1:4]]
    np.testing.assert_allclose(
        ours, LogisticRegression(C=1e8, tol=1e-9, max_iter=999).fit(design, SLID).predict_proba(design), atol=1e-4
    )
