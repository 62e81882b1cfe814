"""Measure a model on landslides that it was not shown."""

from headscarp.verification.holdout import Verification, fit, verify

__all__ = ["Verification", "fit", "verify"]
