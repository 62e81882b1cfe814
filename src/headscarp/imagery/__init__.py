"""Satellite images: reading them, making them comparable, and finding new scars between two of them."""

from headscarp.imagery.correction import CorrectedScene, correct
from headscarp.imagery.scene import Image, Scene

__all__ = ["CorrectedScene", "Image", "Scene", "correct"]
