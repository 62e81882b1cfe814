"""Measure a model on landslides that it was not shown."""

from headscarp.verification.holdout import HeldOut, Verification, verify
from headscarp.verification.learner import Learner

__all__ = ["HeldOut", "Learner", "Verification", "verify"]
