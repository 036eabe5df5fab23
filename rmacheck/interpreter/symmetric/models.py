"""Importing this registers the models."""

from rmacheck.interpreter.symmetric import collectives, operations, synchronization  # noqa: F401
