"""Finds the repair for a fault by trying candidates on the events of its run."""
