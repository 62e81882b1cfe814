"""From an inventory and a stack of factors to rows of unit x period."""

from headscarp.sampling.samples import Samples, draw_samples

__all__ = ["Samples", "draw_samples"]
