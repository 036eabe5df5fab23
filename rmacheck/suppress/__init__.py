"""Hides the findings that a project has accepted: by a comment, or in a baseline."""
