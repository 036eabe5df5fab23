"""Runs IR abstractly, all ranks together, to get their events."""
