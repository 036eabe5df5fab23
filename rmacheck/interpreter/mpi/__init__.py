"""What each MPI call does in an abstract run, in any binding."""
