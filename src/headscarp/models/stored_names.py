"""The names that a model file gives to classes and their attributes.

They are part of the file format, so they never change. To rename a class or an attribute in the code, change only
its side of these tables. To add a model, add a row.
"""

from typing import Any

from headscarp.models.bayes import BayesNetwork
from headscarp.models.cost import CostSensitive
from headscarp.models.forest import Forest
from headscarp.models.forest.bins import Bins
from headscarp.models.forest.trees import Trees
from headscarp.models.logistic import Logistic
from headscarp.models.smooth import Surface
from headscarp.models.susceptibility import SusceptibilityModel
from headscarp.models.tree import Tree
from headscarp.models.trigger import TriggerModel

#: By its name in a file, each class that a file can ask for. No other is ever built.
CLASSES: dict[str, Any] = {
    "BayesNetwork": BayesNetwork,
    "Bins": Bins,
    "CostSensitive": CostSensitive,
    "Forest": Forest,
    "GroundModel": SusceptibilityModel,
    "Logistic": Logistic,
    "Surface": Surface,
    "Tree": Tree,
    "Trees": Trees,
    "TriggerModel": TriggerModel,
}

#: By its name in a file, each parameter or fitted attribute that the code calls something else.
ATTRIBUTES = {"ground": "susceptibility", "ground_": "susceptibility_"}

STORED_CLASSES = {kind: name for name, kind in CLASSES.items()}
STORED_ATTRIBUTES = {own: stored for stored, own in ATTRIBUTES.items()}
