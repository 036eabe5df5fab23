"""Repairs that are certain, as new text for a file."""
