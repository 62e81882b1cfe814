"""A synthetic watershed, written as the ordinary files that a real study has.

Every part draws from one random generator in turn, so adding or moving a draw changes all that a seed gives after it.
"""

from headscarp.demo.files import make_demo

__all__ = ["make_demo"]
