# ranks: 2
# modes: scan trace
# A window is named after its field, for debuggers and profilers.
# The name is the field's whole description.
from mpi4py import MPI

FIELD = {
    "key": "ice.thickness",
    "description": "thickness of the sea ice, averaged over the part of each grid cell that is covered by ice "
    "and over one coupling interval, without the snow that lies on it",
}

name = FIELD["description"]
win = MPI.Win.Allocate(64, 8, comm=MPI.COMM_WORLD)
win.Set_name(name)  # expect: name-truncated
kept = win.Get_name()
win.Free()
assert kept == name
