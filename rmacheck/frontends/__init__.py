"""Source text to IR, one package for each language."""
