"""The decision tree and the Bayesian network, under scikit-learn's own checks."""

from sklearn.utils.estimator_checks import parametrize_with_checks

from headscarp.models import BayesNetwork, Tree

BINNED = {
    f"check_sample_weight_equivalence_on_{kind}_data": "weights are normalised, as in WEKA"
    for kind in ("dense", "sparse")
}


@parametrize_with_checks([Tree(), BayesNetwork(), BayesNetwork(max_parents=2)], expected_failed_checks=lambda _: BINNED)
def test_scikit_learn_accepts_them(estimator, check):
    check(estimator)
