"""scikit-learn estimators, and the file that they are saved in. They know arrays, not geography."""

from headscarp.models.bayes import BayesNetwork
from headscarp.models.cost import CostSensitive
from headscarp.models.forest import Forest
from headscarp.models.logistic import Logistic
from headscarp.models.susceptibility import SusceptibilityModel
from headscarp.models.tree import Tree
from headscarp.models.trigger import TriggerModel

__all__ = ["BayesNetwork", "CostSensitive", "Forest", "Logistic", "SusceptibilityModel", "Tree", "TriggerModel"]
