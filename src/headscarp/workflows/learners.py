"""From a recipe to the learner that it names."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from headscarp.core.errors import StudyError
from headscarp.factors import Factor
from headscarp.models import BayesNetwork, CostSensitive, Forest, Logistic, SusceptibilityModel, Tree, TriggerModel
from headscarp.study import Recipe
from headscarp.verification.learner import Learner


def build_learner(
    recipe: Recipe, factors: Sequence[Factor], estimator: Any = None, period: int | None = None
) -> Learner:
    """`estimator` is any scikit-learn classifier, to stand in for the recipe's algorithm."""
    categories = [index for index, factor in enumerate(factors) if factor.kind == "category"]
    rain = sum(factor.kind == "rain" for factor in factors)
    # One thread each: folds and tiles already fill the cores.
    trees: dict[str, Any] = {
        "min_samples_leaf": recipe.min_leaf,
        "n_jobs": 1,
        "random_state": recipe.seed,
        "categorical_features": categories,
    }
    if estimator is None and recipe.algorithm == "ground":
        ground = SusceptibilityModel(recipe.trees, **trees)
        return Learner(TriggerModel(ground, rain) if rain else ground, tries_history=recipe.history == "auto")
    if estimator is None:
        estimator = {
            "forest": Forest(recipe.trees, criterion="entropy", max_features=int(np.log2(len(factors))) + 1, **trees),
            "tree": Tree(categorical_features=categories),
            "bayes": BayesNetwork(categorical_features=categories),
            "logistic": Logistic(categorical_features=categories),
        }[recipe.algorithm]
    if not hasattr(estimator, "predict_proba"):
        raise StudyError(f"{type(estimator).__name__} has no predict_proba, so it cannot score ground.")
    model = CostSensitive(estimator, recipe.cost, form=recipe.cost_form, aim=recipe.cost_aim, random_state=recipe.seed)
    return Learner(
        model, recipe.ratio or 1, recipe.min_slope_deg, rain > 0, recipe.seed, period, recipe.history == "auto"
    )
