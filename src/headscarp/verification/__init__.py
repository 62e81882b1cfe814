"""Measure a model on landslides that it was not shown."""

from headscarp.verification.holdout import HeldOut, Verification, fit, verify

__all__ = ["HeldOut", "Verification", "fit", "verify"]
