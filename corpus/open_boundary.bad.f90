! ranks: 2
! modes: scan trace
! Values move one rank to the right along a line that does not wrap round.
! The last rank puts to a rank that does not exist.
program open_boundary
  use mpi_f08
  implicit none
  integer(MPI_ADDRESS_KIND), parameter :: bytes = 4, ghost_cell = 0
  integer, allocatable, asynchronous :: ghost(:)
  integer, asynchronous :: edge
  integer :: rank, ranks, right
  type(MPI_Win) :: win

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  right = rank + 1
  edge = rank + 1
  allocate(ghost(1))
  ghost = 0
  call MPI_Win_create(ghost, bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win)

  call MPI_Win_fence(0, win)
  call MPI_Put(edge, 1, MPI_INTEGER, right, ghost_cell, 1, MPI_INTEGER, win)  ! expect: invalid-argument
  call MPI_Win_fence(0, win)
  if (ghost(1) /= rank) error stop 'the ghost cell is wrong'

  call MPI_Win_free(win)
  deallocate(ghost)
  call MPI_Finalize()
end program open_boundary
