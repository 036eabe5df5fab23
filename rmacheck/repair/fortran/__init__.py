"""Repairs of Fortran arguments that are narrower than an address."""
