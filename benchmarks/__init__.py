"""Measures rmacheck's speed and memory against its targets. Run `python -m benchmarks --help`."""
