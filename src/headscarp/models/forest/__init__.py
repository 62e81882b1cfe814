"""A random forest on factors binned to one byte.

`estimator` is the scikit-learn classifier. In training, `bins` turns values into one-byte codes, `splits` finds a
node's best cut, and `growing` builds a tree in the layout of `trees`. In prediction, `voter` has `packing` arrange rows
in packs of 64, which `voting` sends down the trees. `lanes` holds the vector instructions that both use.
"""

from headscarp.models.forest.estimator import Forest

__all__ = ["Forest"]
