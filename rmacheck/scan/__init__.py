"""The static half: from files to findings."""
