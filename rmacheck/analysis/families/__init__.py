"""Window families: the variables that a handle can flow through, and the calls that are made on them.

They are read from listings, since most files that name a handle need not be lowered for anything else.
"""
