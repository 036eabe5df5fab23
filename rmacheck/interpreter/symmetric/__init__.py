"""The models of calls on symmetric memory."""
