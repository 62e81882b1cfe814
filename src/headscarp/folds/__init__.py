"""Split rows into training and test sets that share no landslide, block or period. scikit-learn accepts them."""

from headscarp.folds.blocks import BlockFolds, spatial_blocks
from headscarp.folds.periods import ForwardFolds, LaterFolds, PeriodFolds

__all__ = ["BlockFolds", "ForwardFolds", "LaterFolds", "PeriodFolds", "spatial_blocks"]
