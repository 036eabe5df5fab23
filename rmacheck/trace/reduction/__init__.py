"""Picks, in bulk, the records of a large trace that the rules need to see. It judges nothing itself."""
