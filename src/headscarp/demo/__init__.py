"""A synthetic watershed, written as the ordinary files that a real study has."""

from headscarp.demo.files import make_demo

__all__ = ["make_demo"]
