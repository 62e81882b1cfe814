"""Spatial and temporal cross-validation: training and test sets that share no landslide, block or period.

scikit-learn accepts the splitters as ``cv=``, with each row's block or period as ``groups=``.

Examples
--------
>>> import numpy as np
>>> from sklearn.linear_model import LogisticRegression
>>> from sklearn.model_selection import cross_val_score
>>> from headscarp.folds import BlockFolds
>>> slope_deg = np.array([[5], [35], [12], [28], [31], [24]])
>>> is_landslide, block = [0, 1, 0, 1, 0, 1], [0, 0, 1, 1, 2, 2]
>>> aucs = cross_val_score(
...     LogisticRegression(), slope_deg, is_landslide, groups=block, cv=BlockFolds(3), scoring="roc_auc"
... )
>>> sorted(aucs.tolist())
[0.0, 1.0, 1.0]
"""

from headscarp.folds.blocks import BlockFolds, spatial_blocks
from headscarp.folds.periods import ForwardFolds, LaterFolds, PeriodFolds

__all__ = ["BlockFolds", "ForwardFolds", "LaterFolds", "PeriodFolds", "spatial_blocks"]
