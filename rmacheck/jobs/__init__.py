"""A typed function for each job, which the commands and the Python API share."""
