"""Keeps the results of a scan for as long as all that they rest on stays the same."""
