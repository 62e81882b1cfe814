"""scikit-learn estimators, and the file that they are saved in. They know arrays, not geography."""

from headscarp.models.forest import Forest
from headscarp.models.ground import GroundModel
from headscarp.models.trigger import TriggerModel

__all__ = ["Forest", "GroundModel", "TriggerModel"]
