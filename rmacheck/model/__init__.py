"""What a run of an MPI program is made of, whoever observed it."""
