"""Where the rules stay silent for want of a value: one module for each check."""
