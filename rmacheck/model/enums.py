"""The base of the enumerations that serve as keys."""

from enum import Enum


class KeyEnum(Enum):
    __hash__ = object.__hash__  # that of `Enum` is written in Python, and takes several times as long
